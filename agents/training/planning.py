"""Validates the arguments of `arena train` and builds a Job, without importing PyTorch."""

from contextlib import suppress
from copy import replace
from pathlib import Path
from typing import Any

import safetensors
from msgspec.structs import asdict

from agents.catalog import get_agent_specs
from agents.loading import find_source
from agents.specs.agent_specs import Recipe
from agents.specs.learners.tabular import QLearningSettings
from agents.specs.settings import FUNCTION_OPTIONS, encode_setting, list_user_functions
from agents.storage import names, paths
from agents.storage.agent_file import read_card
from agents.training.job import (
    MAX_SECONDS,
    MAX_TRAINING_SEED,
    OPTION_PREFIX,
    SB3_PPO_RECIPE,
    Job,
    find_recipe,
    get_recipe_defaults,
    make_corruption_error,
    read_job_file,
)
from agents.training.requirements import require_train_extra
from agents.training.stored_runs import list_run_directories
from game.core.errors import ArenaError, make_unknown_value_error
from game.core.options import Options
from game.core.spec import GameSpec
from game.runtime.shell_quoting import format_command
from game.runtime.user_code import MissingCodeError, format_code_name, is_code_name, store_code


def plan_job(
    spec: GameSpec,
    recipe_name: str | None = None,
    changes: Options | None = None,
    *,
    options: Options | None = None,
    name: str | None = None,
    seed: int | None = None,
    seconds: float | None = None,
    steps: int | None = None,
    start_from: str | None = None,
    resume: bool = False,
    overwrite: bool = False,
    directory: Path | None = None,
) -> Job:
    """Validate a job and reserve its name, until `Job.release_names` or the end of the process.

    `changes` holds settings and env options. A key in `options` is first looked up as an option.
    `directory`, instead of `name`, holds a run that creates no named agent.
    """
    _validate_budget(seconds, steps)
    options, changes = _store_functions(options or {}), _store_functions(changes or {})
    if resume:
        if overwrite:
            raise ArenaError("Give --resume or --overwrite, not both.")
        job = _load_job(spec, name, directory)
        changes = _merge_changes(spec, job.recipe, options, changes)
        job = _update_functions(job, changes)
        _validate_recipe(job)
        _validate_unchanged(job, recipe_name, changes, seed, start_from)
        reservation = (
            names.reserve_directory(directory)
            if directory
            else names.NameReservation(spec, job.name)
        )
        return replace(
            job,
            is_resumed=True,
            extra_seconds=seconds,
            extra_steps=steps,
            reservations=(reservation,),
        )
    inputs = _read_input_options(spec, start_from) if start_from else {}
    functions = {name: inputs[name] for name in list_user_functions(inputs)}
    recipe = find_recipe(spec, recipe_name, functions | changes | options)
    if start_from and not recipe_name and isinstance(recipe.settings, QLearningSettings):
        recipe = find_recipe(spec, "ppo", functions | changes | options)  # a table has no weights
    changes = _merge_changes(spec, recipe, options, changes)
    if seed and not 0 <= seed <= MAX_TRAINING_SEED:
        raise ArenaError(
            f"--seed must be a training seed, from 0 to {MAX_TRAINING_SEED:,}, not {seed}."
        )
    if "steps" in changes and (seconds or steps):
        raise ArenaError("Give one budget: --seconds, --steps or --set steps.")
    changes |= {"steps": steps} if steps else {}
    defaults = get_recipe_defaults(spec, recipe)
    for key in changes:
        if key.removeprefix(OPTION_PREFIX) not in defaults:
            raise make_unknown_value_error(f"setting of {recipe.name}:", key, defaults)
    job = Job(
        game_id=spec.id,
        recipe_name=recipe.name,
        name="",
        changes=functions | changes,
        seed=seed or 0,
        budget_seconds=seconds,
        initial_agent=start_from,
    )
    _validate_recipe(job)
    inputs = {key: value for key, value in inputs.items() if value != job.options.get(key)}
    job = replace(job, changes=inputs | job.changes)
    job = _resolve_changes(job, list(changes))
    if directory:
        return _reserve_directory(job, directory, overwrite)
    return _reserve_names(job, name, overwrite)


def _store_functions(changes: Options) -> dict[str, Any]:
    """Replace each `FILE.py:NAME` with a reference to a stored copy, which edits cannot change."""
    changes = dict(changes)
    for name in changes.keys() & FUNCTION_OPTIONS:
        if callable(changes[name]):
            raise ArenaError(f"A run stores its {name} function, so give it as FILE.py:NAME.")
        if is_code_name(changes[name]):
            changes[name] = store_code(changes[name])
    return changes


def _merge_changes(
    spec: GameSpec, recipe: Recipe, options: Options, changes: Options
) -> dict[str, Any]:
    ambiguous_keys = recipe.settings.to_dict().keys() & {o.name for o in spec.rule_options}
    return {
        OPTION_PREFIX + key if key in ambiguous_keys else key: value
        for key, value in options.items()
    } | dict(changes)


def _validate_recipe(job: Job) -> None:
    """Refuse a recipe that is not installed, or that would ignore one of the user's arguments."""
    settings, functions = job.settings, list_user_functions(job.changes)
    for name in functions:
        if not settings.accepts_function(name):
            raise ArenaError(f"The recipe {job.recipe_name} cannot use --{name}. Use --recipe ppo.")
    mix_keys = {key for variant in getattr(settings, "mix_variants", ()) for key in variant}
    for key in mix_keys & {*_list_input_options(job.spec), *FUNCTION_OPTIONS}:
        raise ArenaError(f"mix cannot vary {key}, because an agent has only one. Set it directly.")
    for key in (*job.changes, *mix_keys):
        if "reward" in functions and key.endswith("_reward") and _is_learner_option(job.spec, key):
            raise ArenaError(
                f"--reward replaces every built-in reward, so {key} has no effect. "
                "Leave out one of the two."
            )
    if settings.uses_torch:
        require_train_extra(f"The recipe {job.recipe.name}")


def _is_learner_option(spec: GameSpec, key: str) -> bool:
    return any(option.name == key for option in spec.learner_options)


def _validate_budget(seconds: float | None, steps: int | None) -> None:
    if seconds is not None and steps is not None:
        raise ArenaError("Give --seconds or --steps, not both.")
    if seconds is not None and not 0 < seconds <= MAX_SECONDS:
        raise ArenaError(f"--seconds must be above 0 and at most {MAX_SECONDS:,}, not {seconds:g}.")
    if steps is not None and steps < 1:
        raise ArenaError(f"--steps must be 1 or more, not {steps}.")


def _resolve_changes(job: Job, explicit_keys: list[str]) -> Job:
    """Return `job` with parsed changes, and those that let `explicit_keys` take effect."""
    settings, options = job.settings, job.options
    # Parsed values are stored, so that job.json holds a level's text and not its path.
    values = options | {OPTION_PREFIX + key: value for key, value in options.items()}
    values |= {key: encode_setting(value) for key, value in settings.to_dict().items()}
    changes = {key: values[key] for key in job.changes}
    changes |= settings.resolve_changes({key: values[key] for key in explicit_keys}, options)
    if (job.budget_seconds or "steps" in changes) and settings.target_score is not None:
        changes.setdefault("target", None)  # the recipe's target would truncate an explicit budget
    return replace(job, changes=changes)


def _reserve_names(job: Job, name: str | None, overwrite: bool) -> Job:
    reservation = names.reserve_name(job.spec, name, stem=job.recipe_name, overwrite=overwrite)
    job = replace(job, name=reservation.name, reservations=(reservation,))
    if not names.is_name_used(job.spec, job.name):
        return job
    staging = names.reserve_name(job.spec, None, stem=job.name)
    return replace(job, staging_name=staging.name, reservations=(reservation, staging))


def _reserve_directory(job: Job, directory: Path, overwrite: bool) -> Job:
    reservations = (names.reserve_directory(directory),)
    job = replace(job, name=directory.name, directory=directory, reservations=reservations)
    if not overwrite and names.has_progress(directory, job.agent_path):
        job.release_names()
        raise ArenaError(f"{directory} already holds a run. Resume it, or overwrite it.")
    return job


def _list_input_options(spec: GameSpec) -> list[str]:
    """Return the learner options that define the meaning of a network's inputs and outputs."""
    return [option.name for option in spec.learner_options if not option.name.endswith("reward")]


def _read_input_options(spec: GameSpec, agent: str) -> dict[str, Any]:
    """Return the input options in the card of `agent`."""
    _, source = find_source(spec, agent, spec.rules())
    options = read_card(source).options if isinstance(source, Path) else {}
    return {name: options[name] for name in _list_input_options(spec) if name in options}


def _find_run_directory(spec: GameSpec, name: str | None) -> Path:
    """Return the directory of the run `name`, or of the newest run if `name` is None."""
    expected_name = None if name is None else names.validate_agent_name(spec, name)
    directory = next(
        (path for path in list_run_directories(spec) if expected_name in (None, path.name)), None
    )
    if directory is None:
        qualifier = "" if name is None else f" named {name!r}"
        raise ArenaError(f"There is no {spec.id} run{qualifier} to resume. Leave out --resume.")
    if names.validate_agent_name(spec, directory.name) != directory.name:
        raise ArenaError(f"{directory} differs in spelling from its agent's file. Rename one.")
    return directory


def _load_job(spec: GameSpec, name: str | None, directory: Path | None) -> Job:
    path = (directory or _find_run_directory(spec, name)) / paths.JOB_FILE
    # The directory names the run: the stored name is stale once the directory is copied or renamed.
    job = replace(Job(**asdict(read_job_file(path))), name=path.parent.name, directory=directory)
    if job.game_id != spec.id:
        raise ArenaError(f"{path} has game={job.game_id!r:.40}, expected {spec.id!r}.")
    job = replace(job, renamed_recipe=_find_renamed_recipe(job))
    try:
        _ = job.settings, job.options
    except MissingCodeError:
        raise
    except ArenaError as error:
        raise make_corruption_error(path, error) from None
    return job


def _find_renamed_recipe(job: Job) -> str | None:
    """Return the current name of the recipe that began the run, or None if it is unchanged."""
    if job.recipe_name == "ppo" and _has_torch_checkpoint(job):  # release 0.1.0 ran it on SB3
        return SB3_PPO_RECIPE
    card_paths = (job.run_directory / paths.LATEST_FILE, job.agent_path)
    for recipe in get_agent_specs(job.game_id).recipes:
        for path in card_paths if recipe.former_name == job.recipe_name else ():
            with suppress(ArenaError):  # a run can resume without either file
                return recipe.name if read_card(path).about == recipe.about else None
    return None


def _has_torch_checkpoint(job: Job) -> bool:
    try:
        with safetensors.safe_open(job.run_directory / paths.CHECKPOINT_FILE, "numpy") as file:
            return any(key.startswith("model/") for key in file.keys())  # noqa: SIM118
    except OSError, safetensors.SafetensorError:  # TrainingRun reports a damaged checkpoint
        return False


def _update_functions(job: Job, changes: Options) -> Job:
    """Return `job` with the edited version of each of its functions that `changes` names again."""
    edited_functions = {
        name: changes[name]
        for name in list_user_functions(job.changes)
        if format_code_name(changes.get(name)) == format_code_name(job.changes[name])
    }
    updated_job = replace(job, changes=job.changes | edited_functions)
    if (latest_path := job.run_directory / paths.LATEST_FILE).exists() and edited_functions:
        shape = job.spec.get_observation_shape(updated_job.options)
        if shape != (expected_shape := tuple(read_card(latest_path).observation_shape)):
            raise ArenaError(
                f"The observation now has shape {shape}, but {job.name} was trained on "
                f"{expected_shape}. Start a new run, without --resume."
            )
    return updated_job


def _validate_unchanged(
    job: Job, recipe_name: str | None, changes: Options, seed: int | None, start_from: str | None
) -> None:
    """With --resume, the flags of the original command may be repeated, but not altered."""
    requested_job = replace(
        job,
        recipe_name=find_recipe(job.spec, recipe_name or job.recipe_name, job.changes).name,
        changes={**job.changes, **changes},
        seed=job.seed if seed is None else seed,
        initial_agent=start_from or job.initial_agent,
    )
    for attribute in ("recipe_name", "seed", "initial_agent", "settings", "options"):
        if getattr(requested_job, attribute) != getattr(job, attribute):
            raise ArenaError(
                f"--resume keeps the settings that {job.name} began with. "
                f"To change them, start a new run with {format_command('--from', job.name)}."
            )
