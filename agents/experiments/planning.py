"""Validates the arguments of `arena sweep`, and expands its grid into a SweepRecord."""

import math
from collections.abc import Mapping, Sequence
from copy import replace
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec

from agents.experiments.sweep_record import (
    MAX_CONFIGURATION_COUNT,
    MAX_RUN_COUNT,
    MAX_SEED_COUNT,
    RECIPE_KEY,
    ConfigurationRecord,
    SweepRecord,
)
from agents.loading import find_source
from agents.storage.versions import get_file_version
from agents.training.job import MAX_TRAINING_SEED, Job, JobRecord
from agents.training.planning import plan_job
from game.analysis.curves import format_configuration
from game.core.errors import ArenaError
from game.core.options import Options
from game.core.rule_text import format_value
from game.core.spec import GameSpec
from game.runtime.user_code import is_code_reference


def plan_sweep(
    spec: GameSpec,
    variations: Mapping[str, Sequence[Any]],
    recipe_name: str | None = None,
    changes: Options | None = None,
    *,
    options: Options | None = None,
    first_seed: int = 0,
    seed_count: int = 3,
    seconds: float | None = None,
    steps: int | None = None,
    start_from: str | None = None,
) -> SweepRecord:
    """Return a configuration for each combination of `variations`, which lists values by key.

    The other arguments are those of `plan_job`, and apply to every configuration.
    """
    changes, options = dict(changes or {}), dict(options or {})
    _validate_keys(variations, [*changes, *options, *([RECIPE_KEY] if recipe_name else [])])
    _validate_size(math.prod(map(len, variations.values())), first_seed, seed_count)
    configurations: dict[bytes, ConfigurationRecord] = {}  # by resolved job
    for combination in product(*variations.values()):
        values = dict(zip(variations, combination, strict=True))
        varied_changes = {key: value for key, value in values.items() if key != RECIPE_KEY}
        try:
            with TemporaryDirectory() as directory:
                job = plan_job(
                    spec,
                    values.get(RECIPE_KEY, recipe_name),
                    changes | varied_changes,
                    options=options,
                    seconds=seconds,
                    steps=steps,
                    start_from=start_from,
                    directory=Path(directory),
                )
                job.release_names()
        except ArenaError as error:
            error.args = (describe_invalid_configuration(values, str(error)),)
            raise
        configuration = _make_configuration(job, values)
        key = msgspec.json.encode(configuration.job, order="sorted")
        if (duplicate := configurations.setdefault(key, configuration)) is not configuration:
            raise ArenaError(
                f"--vary gives {format_configuration(duplicate.varied_values):.200} twice. "
                "To repeat a run, use --seeds."
            )
    initial_agent_path = find_initial_agent(job)
    return SweepRecord(
        configurations=list(configurations.values()),
        first_seed=first_seed,
        seed_count=seed_count,
        rules_version=spec.rules_version,
        initial_agent_version=get_file_version(initial_agent_path) if initial_agent_path else None,
    )


def find_initial_agent(job: Job) -> Path | None:
    """Return the file of `job.initial_agent`, if it has one."""
    source = job.initial_agent and find_source(job.spec, job.initial_agent, job.rules)[1]
    return source if isinstance(source, Path) else None


def describe_invalid_configuration(varied_values: Options, message: str) -> str:
    if not varied_values:
        return message
    has_list = any("," in str(value) and repr(value) in message for value in varied_values.values())
    hint = " Repeat --vary for each value." * has_list
    return f"With {format_configuration(varied_values):.200}: {message}{hint}"


def _validate_keys(variations: Mapping[str, Sequence[Any]], fixed_keys: Sequence[str]) -> None:
    for key, values in variations.items():
        if key in ("seed", "seeds"):
            raise ArenaError(f"--vary cannot take {key}. Use --seeds N, and --seed for the first.")
        if key in fixed_keys:
            raise ArenaError(f"{key} is both fixed and varied. Give it only with --vary.")
        if isinstance(values, str) or not values:
            raise ArenaError(f"The values of {key} must be a non-empty list, not {values!r:.60}.")


def _validate_size(configuration_count: int, first_seed: int, seed_count: int) -> None:
    if not 1 <= seed_count <= MAX_SEED_COUNT:
        raise ArenaError(f"--seeds must be from 1 to {MAX_SEED_COUNT}, not {seed_count}.")
    if not 0 <= first_seed <= (max_seed := MAX_TRAINING_SEED + 1 - seed_count):
        raise ArenaError(f"--seed must be from 0 to {max_seed:,}, not {first_seed}.")
    run_count = configuration_count * seed_count
    if configuration_count > MAX_CONFIGURATION_COUNT or run_count > MAX_RUN_COUNT:
        raise ArenaError(
            f"The grid has {configuration_count:,} configurations and {run_count:,} runs. The "
            f"limits are {MAX_CONFIGURATION_COUNT:,} and {MAX_RUN_COUNT:,}. Vary fewer values."
        )


def _make_configuration(job: Job, typed_values: Options) -> ConfigurationRecord:
    parsed_values = job.changes | {RECIPE_KEY: job.recipe_name}
    values = {key: format_cell(parsed_values[key], typed) for key, typed in typed_values.items()}
    # The runs occupy the cores, so a recipe's own thread count would oversubscribe them.
    thread_changes = {"threads": 1} if job.settings.thread_count > 1 else {}
    job = replace(job, name="", changes=thread_changes | job.changes)
    record = JobRecord(**{name: getattr(job, name) for name in JobRecord.__struct_fields__})
    return ConfigurationRecord(varied_values=values, job=record)


def format_cell(value: Any, typed_value: Any = None) -> str | int | float:
    """Return a number unchanged, and any other value as text. A file keeps its typed path."""
    if type(value) in (int, float):
        return value
    is_file = is_code_reference(value) or "\n" in str(value)
    return format_value(typed_value if is_file and typed_value is not None else value)
