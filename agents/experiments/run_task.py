"""What a worker process does for a sweep: validate a job, or train it."""

import os
import random
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import replace
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np

from agents.evaluation.pool_task import FractionCallback
from agents.experiments.planning import find_initial_agent
from agents.storage.agent_file import read_card
from agents.training.job import Job
from game.core.errors import ArenaError
from game.gym_games.record import GymRecord, get_record_path, read_record, write_record
from game.runtime.code_importer import PACKAGE_PREFIX
from game.runtime.code_store import Sources
from game.runtime.files import replace_path, write_atomically
from game.runtime.user_code import pack_code, unpack_code

type Files = dict[str, bytes]  # contents by relative path

UNFINISHED_DIRECTORY = ".unfinished"  # in a sweep's directory; a run leaves it by an atomic rename


@dataclass(frozen=True)
class RemoteInputs:
    """What a job reads from the data directory, for a worker on another computer."""

    code: Sequence[Sources]
    gym_record: GymRecord | None
    initial_agent: Files
    settings: dict[str, Any]  # detects a worker whose recipe has other defaults

    @classmethod
    def from_job(cls, job: Job) -> Self:
        spec, agent_path = job.spec, find_initial_agent(job)
        agent_references = read_card(agent_path).code_references if agent_path else ()
        return cls(
            pack_code([*spec.code_references, *job.changes.values(), *agent_references]),
            read_record(get_record_path(spec.id)) if spec.is_gym_game else None,
            {agent_path.name: agent_path.read_bytes()} if agent_path else {},
            job.settings.to_dict(),
        )

    def install_files(self, job: Job, data_directory: Path) -> Job:
        """Make `data_directory` that of this process, and return `job` adapted to it."""
        os.environ["ARENA_HOME"] = str(data_directory)
        unpack_code(self.code)
        if self.gym_record:
            write_record(self.gym_record)
        _write_files(data_directory, self.initial_agent)
        for name in self.initial_agent:
            job = replace(job, initial_agent=str(data_directory / name))
        if job.settings.to_dict() != self.settings:
            raise ArenaError(
                "A worker has other recipes. Install this version of Kiko Arena on it."
            )
        return job


def validate_job(job: Job, inputs: RemoteInputs | None, on_progress: FractionCallback) -> None:
    """Construct the learner, which refuses some jobs that `plan_job` accepts."""
    from agents.training.run import TrainingRun

    with _isolate_job(job, inputs) as isolated_job:
        TrainingRun(isolated_job)


def train_job(job: Job, inputs: RemoteInputs | None, on_progress: FractionCallback) -> Files:
    """Train `job` into `job.run_directory` or, if `inputs` is given, return that one's files."""
    from agents.training.run import TrainingRun

    with _isolate_job(job, inputs) as isolated_job:
        if inputs is None:
            isolated_job = replace(job, directory=_get_unfinished_path(job.run_directory))
        TrainingRun(isolated_job).train(lambda progress: on_progress(progress.fraction))
        directory = isolated_job.run_directory
        if inputs is None:
            replace_path(directory, job.run_directory)
            return {}
        paths = filter(Path.is_file, directory.rglob("*"))
        return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}


def save_remote_run(run_directory: Path, files: Files) -> None:
    unfinished_path = _get_unfinished_path(run_directory)
    _write_files(unfinished_path, files)
    replace_path(unfinished_path, run_directory)


@contextmanager
def _isolate_job(job: Job, inputs: RemoteInputs | None) -> Iterator[Job]:
    """Yield `job` in a temporary directory, with no state left by this process's earlier jobs."""
    for module_name in [name for name in sys.modules if name.startswith(PACKAGE_PREFIX)]:
        del sys.modules[module_name]  # a user's module can have global variables
    with TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        job = inputs.install_files(job, Path(directory)) if inputs else job
        random.seed(job.seed)  # a user's env or function can use the global generators
        np.random.seed(job.seed)
        yield replace(job, directory=Path(directory, "run"))


def _get_unfinished_path(run_directory: Path) -> Path:
    return run_directory.parent / UNFINISHED_DIRECTORY / run_directory.name


def _write_files(directory: Path, files: Files) -> None:
    for name, content in files.items():
        if not (path := directory / name).resolve().is_relative_to(directory.resolve()):
            raise ArenaError(f"The cluster sent the path {name!r:.80}, outside {directory}.")
        with write_atomically(path) as temporary_path:
            temporary_path.write_bytes(content)
