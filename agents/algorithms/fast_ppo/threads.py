"""Runs tasks concurrently. NumPy's matrix products and compiled functions release the GIL."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait


class ThreadPool:
    """The calling thread is one of the `thread_count` threads."""

    def __init__(self, thread_count: int) -> None:
        if thread_count < 1:
            raise ValueError(f"thread_count must be at least 1, got {thread_count}.")
        self._thread_count = thread_count
        self._executor = ThreadPoolExecutor(max(1, thread_count - 1), "ppo")

    def run_tasks[Result](self, tasks: Sequence[Callable[[], Result]]) -> list[Result]:
        """Return the results in the order of `tasks`. No task is running when this exits."""
        pending, results = list(enumerate(tasks))[::-1], {}

        def run_pending_tasks() -> None:
            while True:
                try:
                    index, task = pending.pop()  # atomic
                except IndexError:
                    return
                results[index] = task()

        worker_count = min(self._thread_count, len(tasks)) - 1
        futures = [self._executor.submit(run_pending_tasks) for _ in range(worker_count)]
        try:
            run_pending_tasks()
        finally:
            # On a busy machine, the tasks can be finished before a worker has started.
            if futures := [future for future in futures if not future.cancel()]:
                wait(futures)
        for future in futures:
            future.result()  # raises a task's exception
        return [results[index] for index in range(len(tasks))]

    def close(self) -> None:
        self._executor.shutdown()
