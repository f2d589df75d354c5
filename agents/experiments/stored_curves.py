"""Resolves the names of sweeps and runs to an Experiment, without PyTorch or compiled code."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from agents.experiments.planning import format_cell
from agents.experiments.sweep_record import get_job_parameters, read_sweep_record
from agents.specs.settings import encode_setting
from agents.storage import paths, sweep_paths
from agents.storage.names import casefold_name
from agents.training.job import Job, JobRecord, read_job_file
from agents.training.stored_runs import read_run
from game.analysis.curves import Configuration, Experiment, format_configuration
from game.catalog import get_game
from game.core.errors import ArenaError, make_unknown_value_error
from game.core.options import Options
from game.core.spec import get_file_id
from game.runtime.paths import get_data_directory
from game.services.training import RunHistory

# They get no column of their own, unless `--vary` named them.
_BUDGET_KEYS = ("steps", "seconds", "threads")


@dataclass
class _Group:
    """Runs that differ only in their seeds."""

    job: JobRecord
    runs: dict[str, RunHistory]  # by name
    sweep_name: str | None = None
    varied_values: Options = field(default_factory=dict)
    missing_run_count: int = 0


def load_experiment(names: Sequence[str]) -> Experiment:
    """Return the curves of `names`: sweeps, runs, GAME/RUN, SWEEP/RUN or directories."""
    directories = list(dict.fromkeys(_find_directory(name).resolve() for name in names))
    groups: list[_Group] = []
    for directory in directories:
        if (directory / sweep_paths.RECORD_FILE).is_file():
            groups += _read_sweep(directory)
        elif directory.parent not in directories:
            _add_run(groups, directory)
    game_ids = list(dict.fromkeys(group.job.game_id for group in groups))
    if len(game_ids) > 1:
        raise ArenaError(f"Cannot compare runs of different games: {' and '.join(game_ids)}.")
    parameters = [_resolve_parameters(group.job) for group in groups]
    keys = [key for group in groups for key in group.varied_values]
    if len(directories) > 1:
        keys += _find_differing_keys(groups, parameters)
    configurations = tuple(
        Configuration(
            _make_label(group, len(directories) > 1),
            {key: format_cell(values[key]) if key in values else "" for key in keys}
            | dict(group.varied_values),
            group.runs,
            values,
            group.missing_run_count,
        )
        for group, values in zip(groups, parameters, strict=True)
    )
    title = ", ".join(map(_format_name, directories))
    if not any(configuration.runs for configuration in configurations):
        raise ArenaError(f"No run of {title} has finished. Repeat its command to resume it.")
    return _add_game_properties(Experiment(title, game_ids[0], configurations))


def _find_directory(name: str) -> Path:
    """A sweep takes precedence over a run of the same name, which GAME/NAME selects."""
    if directory := sweep_paths.find_sweep_directory(name) or sweep_paths.find_sweep_run(name):
        return directory
    run_paths = sorted((get_data_directory() / "runs").glob(f"*/*/{paths.JOB_FILE}"))
    run_directories = [path.parent for path in run_paths]
    game_id, _, run_name = name.strip().rpartition("/")
    matches = [
        directory
        for directory in run_directories
        if casefold_name(directory.name) == casefold_name(run_name)
        and (not game_id or directory.parent.name in (get_file_id(game_id), game_id.lower()))
    ]
    if len(matches) > 1:
        game_ids = (read_job_file(match / paths.JOB_FILE).game_id for match in matches)
        choices = " or ".join(f"{game_id}/{run_name}" for game_id in game_ids)
        raise ArenaError(f"Several games have a run named {name!r}. Write {choices}.")
    if matches:
        return matches[0]
    with suppress(OSError):  # the name is too long for a path
        if any(Path(name, file).is_file() for file in (sweep_paths.RECORD_FILE, paths.JOB_FILE)):
            return Path(name)
    known_names = [path.name for path in (*sweep_paths.list_sweep_directories(), *run_directories)]
    known_names = known_names or ["(none yet; see `arena sweep` and `arena train`)"]
    raise make_unknown_value_error("sweep or run", name, dict.fromkeys(known_names))


def _read_sweep(directory: Path) -> list[_Group]:
    record, groups = read_sweep_record(directory), []
    for index, configuration in enumerate(record.configurations):
        run_paths = (sweep_paths.get_sweep_run_directory(directory, index, s) for s in record.seeds)
        runs = {_format_name(path): _read_curve(path) for path in run_paths if path.exists()}
        values, missing_run_count = configuration.varied_values, record.seed_count - len(runs)
        groups.append(_Group(configuration.job, runs, directory.name, values, missing_run_count))
    return groups


def _add_run(groups: list[_Group], directory: Path) -> None:
    """Add the run to the group that differs only in seed, or else as a new group."""
    run, job = _read_curve(directory), read_job_file(directory / paths.JOB_FILE)
    name, parameters = _format_name(directory), _resolve_parameters(job)
    if any(name in group.runs for group in groups):
        name = str(directory)
    for group in groups:
        if (
            group.sweep_name is None
            and _resolve_parameters(group.job) == parameters
            # A repeated seed is not an independent sample.
            and all(other.seed != run.seed for other in group.runs.values())
            # An interrupted run has had a smaller budget.
            and all(other.is_complete for other in (run, *group.runs.values()))
        ):
            group.runs[name] = run
            return
    groups.append(_Group(job, {name: run}))


def _read_curve(directory: Path) -> RunHistory:
    run = read_run(directory)
    if not run.checkpoints:
        raise ArenaError(f"The run in {directory} has no checkpoint with a finite score.")
    return run


def _format_name(directory: Path) -> str:
    is_in_sweep = (directory.parent / sweep_paths.RECORD_FILE).is_file()
    return sweep_paths.format_sweep_run_name(directory) if is_in_sweep else directory.name


def _make_label(group: _Group, has_other_sources: bool) -> str:
    if group.sweep_name is None:
        return "+".join(group.runs)
    label = format_configuration(group.varied_values)
    return f"{group.sweep_name} {label}".strip() if has_other_sources or not label else label


def _resolve_parameters(record: JobRecord) -> dict[str, Any]:
    """Return the parameters of `record`, with its recipe's defaults if these are available."""
    parameters = get_job_parameters(record)
    with suppress(ArenaError):  # its game, recipe or code is not on this computer
        job = Job(**asdict(record))
        settings = {key: encode_setting(value) for key, value in job.settings.to_dict().items()}
        return job.options | settings | parameters
    return parameters


def _find_differing_keys(groups: Sequence[_Group], parameters: Sequence[Options]) -> list[str]:
    """Return the keys that some job sets, and whose value is not the same for all."""
    keys = dict.fromkeys(key for group in groups for key in get_job_parameters(group.job))
    return [
        key
        for key in keys
        if key not in _BUDGET_KEYS
        and any(values.get(key) != parameters[0].get(key) for values in parameters)
    ]


def _add_game_properties(experiment: Experiment) -> Experiment:
    with suppress(ArenaError):  # the game is not on this computer
        spec = get_game(experiment.game_id)
        if spec.is_multiplayer:  # its validation score is a rating, which has no bounds
            return replace(experiment, is_multiplayer=True)
        rule_sets = (next(iter(group.runs.values())).rules for group in experiment.ranking)
        lows, highs = zip(*(spec.score_bounds(spec.rules(r)) for r in rule_sets), strict=True)
        return replace(experiment, score_bounds=(min(lows), max(highs)))
    return experiment
