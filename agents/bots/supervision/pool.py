"""Worker processes that may supervise bots, and that leave no process behind.

joblib's workers do not suit: when one is killed, every running task fails.
"""

import uuid
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager

from agents.bots.isolation import DETERMINISTIC_ENVIRONMENT
from agents.bots.supervision import processes
from game.analysis.ladder import ProgressCallback
from game.core.errors import ArenaError
from game.runtime.ipc import ChildProcess, ConnectionClosed

_POLL_TIMEOUT_SECONDS = 0.01


class WorkerError(ArenaError):
    """A task failed, or its worker was killed."""


class _Worker:
    def __init__(self) -> None:
        self._id = uuid.uuid4().hex
        environment = DETERMINISTIC_ENVIRONMENT | {processes.OWNER_VARIABLE: self._id}
        self.process = ChildProcess("agents.bots.supervision.worker", environment)

    def kill(self) -> None:
        processes.kill_worker_children(self.process.pid, self._id)
        self.process.kill()
        processes.kill_worker_children(self.process.pid, self._id)  # any that it has just started


class WorkerPool(AbstractContextManager["WorkerPool"]):
    """Starts up to `worker_count` workers on demand, and kills them on exit."""

    def __init__(self, worker_count: int) -> None:
        self._worker_count = worker_count
        self._workers: list[_Worker] = []

    def run_tasks[Result](
        self,
        tasks: Sequence[Callable[[], Result]],
        on_progress: ProgressCallback | None = None,
    ) -> list[Result | WorkerError]:
        """Start `tasks` in order, and return their results, none of which may be None."""
        queue, results = deque(enumerate(tasks)), dict[int, Result | WorkerError]()
        task_indices: dict[_Worker, int] = {}
        while len(results) < len(tasks):
            while queue and len(task_indices) < self._worker_count:
                worker = next((w for w in self._workers if w not in task_indices), None)
                if worker is None:
                    self._workers.append(worker := _Worker())
                task_indices[worker], task = queue.popleft()
                worker.process.send(task)
            if on_progress:
                on_progress(len(results), len(tasks))
            for worker in list(task_indices):
                result = worker.process.receive(_POLL_TIMEOUT_SECONDS)
                if isinstance(result, ConnectionClosed):
                    worker.kill()
                    self._workers.remove(worker)
                    result = WorkerError("The process that ran it was killed.")
                if result is not None:
                    results[task_indices.pop(worker)] = result
        return [results[index] for index in range(len(tasks))]

    def __exit__(self, *exception_info: object) -> None:
        for worker in self._workers:
            worker.kill()
