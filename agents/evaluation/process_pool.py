"""Runs long tasks in reusable child processes, on this computer or on a Dask cluster's workers.

Unlike in a joblib pool, a task that raises or that kills its process affects no other task.
"""

import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager, suppress
from functools import partial
from threading import Lock
from typing import Any

from agents.bots.isolation import DETERMINISTIC_ENVIRONMENT
from agents.evaluation.parallel import connect_cluster
from agents.evaluation.pool_task import FractionCallback, Task, TaskFailure
from game.core.errors import ArenaError
from game.core.spec import GameSpec
from game.runtime.ipc import ChildProcess, ConnectionClosed

_WORKER_MODULE = "agents.evaluation.pool_worker"


class ProcessPool:
    """Starts a process only if all others are busy. It is thread-safe."""

    def __init__(self) -> None:
        self._processes: set[ChildProcess] = set()
        self._idle_processes: list[ChildProcess] = []
        self._is_closed = False
        self._lock = Lock()

    def run_task(self, task: Task, on_progress: FractionCallback = lambda fraction: None) -> Any:
        """Block until `task` ends, and return its result or a TaskFailure."""
        with self._lock:
            if self._is_closed:
                return TaskFailure("It was cancelled.")
            idle = self._idle_processes
            process = (
                idle.pop() if idle else ChildProcess(_WORKER_MODULE, DETERMINISTIC_ENVIRONMENT)
            )
            self._processes.add(process)
        process.send(task)
        while True:
            match process.receive(timeout=None):
                case ("progress", fraction):
                    on_progress(fraction)
                case ("result", result):
                    with self._lock:
                        self._idle_processes.append(process)
                    return result
                case ConnectionClosed():
                    process.kill()
                    return TaskFailure("Its process crashed, was killed, or ran out of memory.")

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
        for process in self._processes:
            process.kill()


class LocalExecutor:
    def __init__(self, worker_count: int) -> None:
        self._threads, self._pool = ThreadPoolExecutor(worker_count), ProcessPool()

    def run_tasks(
        self, tasks: Sequence[Task], on_progress: Callable[[int, float], None]
    ) -> Iterator[tuple[int, Any]]:
        """Yield each task's index and its result or TaskFailure, in order of completion."""
        indices = {
            self._threads.submit(self._pool.run_task, task, partial(on_progress, index)): index
            for index, task in enumerate(tasks)
        }
        for future in as_completed(indices):
            yield indices[future], future.result()

    def close(self) -> None:
        self._pool.close()
        self._threads.shutdown(cancel_futures=True)


class ClusterExecutor:
    """Gives each task a process of its own, because a worker's threads share global state."""

    def __init__(self, client: Any) -> None:
        self._client, self._pool_id = client, uuid.uuid4().hex

    def run_tasks(
        self, tasks: Sequence[Task], on_progress: Callable[[int, float], None]
    ) -> Iterator[tuple[int, Any]]:
        """Like `LocalExecutor.run_tasks`, but `on_progress` is never called."""
        import distributed

        indices = {
            self._client.submit(_run_on_worker, self._pool_id, task, pure=False): index
            for index, task in enumerate(tasks)
        }
        for future in distributed.as_completed(list(indices)):
            try:
                result = future.result()
            except distributed.KilledWorker:
                result = TaskFailure("Its workers keep dying. See their logs.")
            except CancelledError, OSError:
                raise ArenaError("The connection to the Dask scheduler was lost.") from None
            yield indices.pop(future), result
            future.release()  # frees the result's memory on its worker

    def close(self) -> None:
        with suppress(CancelledError, OSError, RuntimeError):  # the scheduler is unreachable
            self._client.run(_close_worker_pool, self._pool_id, on_error="ignore")


@contextmanager
def open_executor(
    spec: GameSpec, worker_count: int, cluster: str | None
) -> Iterator[LocalExecutor | ClusterExecutor]:
    """Yield an executor for tasks of `spec`. On exit, any unfinished task is killed."""
    if cluster is None:
        with closing(LocalExecutor(worker_count)) as local_executor:
            yield local_executor
    else:
        with connect_cluster(cluster, spec) as client, closing(ClusterExecutor(client)) as executor:
            yield executor


# On a Dask worker, by client. A closed pool stays, to refuse the tasks that were still queued.
_worker_pools: dict[str, ProcessPool] = {}


def _run_on_worker(pool_id: str, task: Task) -> Any:
    return _worker_pools.setdefault(pool_id, ProcessPool()).run_task(task)


def _close_worker_pool(pool_id: str) -> None:
    _worker_pools.setdefault(pool_id, ProcessPool()).close()
