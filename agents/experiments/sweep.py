"""Starts or resumes a sweep: every configuration's run on every seed."""

import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import replace
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Self

import joblib
from msgspec.structs import asdict

from agents.evaluation.pool_task import Task, TaskFailure
from agents.evaluation.process_pool import ClusterExecutor, LocalExecutor, open_executor
from agents.experiments import run_task
from agents.experiments.planning import describe_invalid_configuration
from agents.experiments.run_task import UNFINISHED_DIRECTORY, RemoteInputs
from agents.experiments.sweep_record import (
    SweepRecord,
    get_job_parameters,
    read_sweep_record,
    write_sweep_record,
)
from agents.storage import names, sweep_paths
from agents.storage.paths import JOB_FILE
from agents.training.job import Job, read_job_file
from game.analysis.curves import format_configuration
from game.catalog import get_game
from game.core.errors import ArenaError
from game.core.rule_text import format_value
from game.runtime.files import replace_path
from game.runtime.paths import get_data_directory
from game.services.sweeps import SweepProgress


@dataclass(frozen=True)
class _Run:
    configuration_index: int
    job: Job


class Sweep:
    """A context manager that holds the lock on its name. It writes nothing before `run_jobs`."""

    def __init__(self, plan: SweepRecord, name: str | None = None, overwrite: bool = False) -> None:
        """If `name` is None, resume the sweep that has this `plan`, or else take a new name."""
        name = _select_name(plan) if name is None else names.normalize_name(name, "a sweep")
        self._reservation = names.Reservation(
            get_data_directory() / "locks" / f"{names.casefold_name(name)}.sweep.lock",
            f"Another command is running the sweep {name!r}. Wait for it to finish.",
        )
        stored_directory = sweep_paths.find_sweep_directory(name)
        self.directory = stored_directory or sweep_paths.get_sweep_directory(name)
        self.name, self.record, self._overwrite = self.directory.name, plan, overwrite
        try:
            if stored_directory and not overwrite:
                self.record = _merge_records(self.name, read_sweep_record(self.directory), plan)
            self._runs = self._list_runs()
            if not overwrite:
                self._validate_finished_runs()
        except BaseException:
            self._reservation.release()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self._reservation.release()

    def run_jobs(
        self,
        worker_count: int | None = None,
        cluster: str | None = None,
        on_progress: Callable[[SweepProgress], None] = lambda progress: None,
    ) -> None:
        """Train each run that has not finished. A run's failure is reported to `on_progress`.

        `worker_count` defaults to the number of runs that the cores can hold. With `cluster`, the
        address of a Dask scheduler, each thread of its workers takes one run instead.
        """
        runs = [run for run in self._runs if self._overwrite or not run.job.run_directory.exists()]
        progress = SweepProgress(len(self._runs), len(self._runs) - len(runs))
        on_progress(progress)
        if not runs:
            write_sweep_record(self.directory, self.record)
            return
        first_runs = {run.configuration_index: run for run in reversed(runs)}
        inputs = {
            index: None if cluster is None else RemoteInputs.from_job(run.job)
            for index, run in first_runs.items()
        }
        thread_count = max(run.job.settings.thread_count for run in first_runs.values())
        worker_count = worker_count or max(1, joblib.cpu_count() // thread_count)
        try:
            with open_executor(get_game(self.record.game_id), worker_count, cluster) as executor:
                self._validate_jobs(executor, [first_runs[i] for i in sorted(first_runs)], inputs)
                self._prepare_directory()
                self._train_jobs(executor, runs, inputs, progress, on_progress)
        finally:
            shutil.rmtree(self.directory / UNFINISHED_DIRECTORY, ignore_errors=True)

    def _list_runs(self) -> list[_Run]:
        """Order the runs by seed, so that an interrupted sweep has covered the grid evenly."""
        runs = []
        for seed in self.record.seeds:
            for index, configuration in enumerate(self.record.configurations):
                directory = sweep_paths.get_sweep_run_directory(self.directory, index, seed)
                job = Job(**asdict(configuration.job), directory=directory)
                runs.append(_Run(index, replace(job, name=directory.name, seed=seed)))
        return runs

    def _validate_finished_runs(self) -> None:
        """Refuse a run of other settings, which remains if sweep.json has been deleted."""
        for job in (run.job for run in self._runs if run.job.run_directory.exists()):
            stored_job = read_job_file(job.run_directory / JOB_FILE)
            # On a cluster, the agent of --from has another path.
            stored_job = replace(stored_job, initial_agent=job.initial_agent)
            if get_job_parameters(stored_job) != get_job_parameters(job):
                raise _make_conflict_error(self.name, f"those of {job.name} differ")

    def _validate_jobs(
        self,
        executor: LocalExecutor | ClusterExecutor,
        runs: Sequence[_Run],
        inputs: dict[int, RemoteInputs | None],
    ) -> None:
        tasks = _make_tasks(run_task.validate_job, runs, inputs)
        results = dict(executor.run_tasks(tasks, lambda index, fraction: None))
        for index, run in enumerate(runs):
            if isinstance(failure := results[index], TaskFailure):
                values = self.record.configurations[run.configuration_index].varied_values
                error = ArenaError(describe_invalid_configuration(values, failure.message))
                error.__notes__ = list(failure.tracebacks)
                raise error

    def _prepare_directory(self) -> None:
        unfinished_directory = self.directory / UNFINISHED_DIRECTORY
        try:
            if self._overwrite:
                # The rename is atomic, so a partly deleted run never counts as finished.
                shutil.rmtree(unfinished_directory, ignore_errors=True)
                for path in sweep_paths.list_sweep_run_directories(self.directory):
                    unfinished_directory.mkdir(exist_ok=True)
                    replace_path(path, unfinished_directory / path.name)
            if unfinished_directory.exists():
                shutil.rmtree(unfinished_directory)
        except OSError as error:
            raise ArenaError(f"Cannot write {self.directory}: {error.strerror or error}.") from None
        write_sweep_record(self.directory, self.record)
        self._overwrite = False

    def _train_jobs(
        self,
        executor: LocalExecutor | ClusterExecutor,
        runs: Sequence[_Run],
        inputs: dict[int, RemoteInputs | None],
        progress: SweepProgress,
        on_progress: Callable[[SweepProgress], None],
    ) -> None:
        fractions = [0.0] * len(runs)

        def report_fraction(index: int, fraction: float) -> None:
            fractions[index] = fraction
            on_progress(replace(progress, new_run_count=sum(fractions)))

        tasks = _make_tasks(run_task.train_job, runs, inputs)
        for index, result in executor.run_tasks(tasks, report_fraction):
            job, configuration_index = runs[index].job, runs[index].configuration_index
            failure = result if isinstance(result, TaskFailure) else None
            if result and not failure:
                run_task.save_remote_run(job.run_directory, result)
            fractions[index] = 1
            values = self.record.configurations[configuration_index].varied_values
            name = sweep_paths.format_sweep_run_name(job.run_directory)
            on_progress(
                replace(
                    progress,
                    new_run_count=sum(fractions),
                    ended_run=f"{name} ({format_configuration(values)})" if values else name,
                    error_message=failure.message if failure else None,
                    tracebacks=failure.tracebacks if failure else (),
                )
            )


def _make_tasks(
    function: Callable[..., object], runs: Sequence[_Run], inputs: dict[int, RemoteInputs | None]
) -> list[Task]:
    return [partial(function, run.job, inputs[run.configuration_index]) for run in runs]


def _select_name(plan: SweepRecord) -> str:
    for number in count(1):
        if not (directory := sweep_paths.find_sweep_directory(name := f"sweep-{number}")):
            break
        with suppress(ArenaError):
            _merge_records(name, read_sweep_record(directory), plan)
            break
    return name


def _merge_records(name: str, stored: SweepRecord, plan: SweepRecord) -> SweepRecord:
    """Return `stored` with the seeds of `plan`, or raise if `plan` changes anything else."""
    stored_values, new_values = _collect_values(stored), _collect_values(plan)
    for key in stored_values | new_values:
        old, new = stored_values.get(key, []), new_values.get(key, [])
        if set(old) != set(new):
            old_text, new_text = _format_values(old), _format_values(new)
            difference = f"{key} was {old_text}, and is now {new_text}"
            is_edit = old_text == new_text
            raise _make_conflict_error(name, f"{new_text} was edited" if is_edit else difference)
    if stored.rules_version != plan.rules_version:
        raise _make_conflict_error(name, f"the rules of {plan.game_id} have changed")
    if stored.initial_agent_version != plan.initial_agent_version:
        raise _make_conflict_error(name, "the agent of --from has changed")
    if plan.seed_count < stored.seed_count:
        raise _make_conflict_error(name, f"it has --seeds {stored.seed_count}, which can only grow")
    return replace(stored, seed_count=plan.seed_count)


def _collect_values(record: SweepRecord) -> dict[str, list[object]]:
    """Return the distinct values of each parameter, which determine the whole grid."""
    values: dict[str, dict[object, None]] = {"--seed": {record.first_seed: None}}
    for configuration in record.configurations:
        for key, value in get_job_parameters(configuration.job).items():
            values.setdefault(key, {})[value] = None
    return {key: list(distinct_values) for key, distinct_values in values.items()}


def _format_values(values: Sequence[object]) -> str:
    return f"{' or '.join(map(format_value, values)) or 'the default':.120}"


def _make_conflict_error(name: str, difference: str) -> ArenaError:
    return ArenaError(
        f"The sweep {name!r} exists with other settings: {difference}. Repeat its command to "
        "resume it, choose another --name, or add --overwrite to replace it."
    )
