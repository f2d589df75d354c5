"""Splits episodes into chunks and runs them on threads, processes or a Dask cluster."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from threading import Thread
from typing import Any, Literal

import gymnasium
import joblib

from agents.catalog import get_agent_specs
from game.catalog import get_game
from game.core.errors import ArenaError
from game.core.spec import GameSpec
from game.runtime.extras import require_extra
from game.runtime.paths import get_data_directory

type Backend = Literal["threading", "loky", "dask"]

MIN_CHUNK_SIZE = 10
_TARGET_CHUNK_COUNT = 4
_PARENT_POLL_SECONDS = 0.5
CONNECT_TIMEOUT_SECONDS = 10


def split_chunks[Item](
    items: Sequence[Item], min_size: int = MIN_CHUNK_SIZE, max_size: int = 20
) -> list[Sequence[Item]]:
    """Split `items` into chunks whose size depends on `len(items)`, never on the machine."""
    size = max(min_size, min(max_size, -(-len(items) // _TARGET_CHUNK_COUNT)))
    return [items[start : start + size] for start in range(0, len(items), size)]


def run_tasks[Result](
    tasks: Sequence[Callable[[], Result]],
    backend: Backend,
    worker_count: int | None = None,
    on_result: Callable[[Result], None] = lambda result: None,
) -> list[Result]:
    """Return each task's result, in order. An exception cancels the remaining tasks.

    `worker_count` defaults to the CPU count. The "dask" backend requires `connect_cluster`.
    """
    backend_options: dict[str, Any] = {
        "threading": {"backend": backend},
        "loky": {"backend": backend, "initializer": _initialize_worker, "initargs": (os.getpid(),)},
        "dask": {},
    }
    if backend != "dask" and len(tasks) <= 1:
        worker_count = 1  # runs in this thread
    parallel = joblib.Parallel(
        worker_count or -1, return_as="generator", batch_size=1, **backend_options[backend]
    )
    if backend == "loky":
        tasks = [partial(_run_in_data_directory, get_data_directory(), task) for task in tasks]
    outputs = parallel(joblib.delayed(task)() for task in tasks)
    results = []
    try:
        for result in outputs:
            on_result(result)
            results.append(result)
    except BaseException as error:
        outputs.throw(error)  # stops the workers and re-raises
    return results


def _run_in_data_directory[Result](data_directory: Path, task: Callable[[], Result]) -> Result:
    """Run `task` in a worker, which is reused and so may have started under another ARENA_HOME."""
    if get_data_directory() != data_directory:
        os.environ["ARENA_HOME"] = str(data_directory)
    return task()


def _initialize_worker(parent_pid: int) -> None:
    os.dup2(2, 1)  # what users' code prints must not corrupt the output of `--json`
    _exit_with_parent(parent_pid)


def _exit_with_parent(parent_pid: int) -> None:
    """Terminate this worker if its parent is killed before it can stop the pool."""
    if os.name != "posix":  # only POSIX reassigns an orphan's parent
        return

    def poll_parent() -> None:
        while os.getppid() == parent_pid:
            time.sleep(_PARENT_POLL_SECONDS)
        os._exit(1)

    Thread(target=poll_parent, daemon=True).start()


@contextmanager
def connect_cluster(address: str, spec: GameSpec) -> Iterator[Any]:
    """Yield a client of the scheduler at `address`, and run `joblib.Parallel` on its workers."""
    require_extra("cluster", "--cluster", "distributed")
    from distributed import Client, KilledWorker

    try:
        client = Client(address.strip(), timeout=CONNECT_TIMEOUT_SECONDS)
    except OSError, ValueError, RuntimeError:
        raise ArenaError(
            f"No Dask scheduler answers at {address!r:.80}. "
            "Start one with `dask scheduler`, and give the address that it prints."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_TIMEOUT_SECONDS)
        except TimeoutError:
            raise ArenaError(
                f"The cluster has no workers. Start some with `dask worker {address}`."
            ) from None
        # A worker has not added a `gym:` game, whose spec is sent with each task.
        game_id = None if spec.is_gym_game else spec.id
        for worker, versions in client.run(_get_versions, game_id, on_error="return").items():
            if versions != _get_versions(game_id):
                package = "Kiko Arena and Gymnasium" if spec.is_gym_game else "Kiko Arena"
                raise ArenaError(f"Install this version of {package} on the worker {worker}.")
        try:
            with joblib.parallel_config(backend="dask"):
                yield client
        except KilledWorker:
            raise ArenaError("A game keeps killing its worker. See the workers' logs.") from None


def _get_versions(game_id: str | None) -> tuple[object, ...]:
    """Return the versions that determine a worker's episodes. Agent files are sent with tasks."""
    if game_id is None:
        return (gymnasium.__version__,)
    spec = get_game(game_id)
    agent_versions = {
        agent.name: agent.version for agent in get_agent_specs(game_id).scripted_agents
    }
    return spec.rules_version, spec.observation_version, agent_versions
