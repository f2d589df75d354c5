"""Background threads whose callbacks run on the UI thread."""

import sys
import threading
from collections.abc import Callable
from contextvars import Context
from typing import Any

from game.core.errors import ArenaError
from game.runtime.compile_worker import compile_in_worker

type ResultCallback = Callable[[Any], object]
type ErrorCallback = Callable[[ArenaError], object]


def print_traceback(error: object) -> None:
    """Print the notes of `error`, which hold the traceback of a user's code, if it has any."""
    for note in getattr(error, "__notes__", ()):
        print(note, file=sys.stderr)


class TaskRunner:
    """Starts one scene's tasks. Results that arrive after the scene has closed are discarded.

    A scene's components reference this object instead of the scene, because a reference cycle
    would keep the scene's surfaces alive until the next garbage collection.
    """

    def __init__(self, tasks: list[Task], on_error: ErrorCallback) -> None:
        self.active = True
        self._tasks = tasks
        self._on_error = on_error

    def run(
        self,
        function: Callable[[], Any],
        on_result: ResultCallback,
        on_error: ErrorCallback | None = None,
    ) -> None:
        self._tasks.append(Task(self, function, on_result, on_error or self._on_error))


class Task(threading.Thread):
    """Calls `function` in a thread. The main loop calls `run_callback` once it has exited."""

    def __init__(
        self,
        runner: TaskRunner,
        function: Callable[[], Any],
        on_result: ResultCallback,
        on_error: ErrorCallback,
    ) -> None:
        super().__init__(
            target=self._call_function, args=(function,), daemon=True, context=Context()
        )
        self._runner, self._on_result, self._on_error = runner, on_result, on_error
        self._result: Any = None
        self._error: Exception | None = None
        self.start()

    def run_callback(self) -> None:
        """Pass on the result or an ArenaError. Re-raise any other exception."""
        error, self._error = self._error, None  # its traceback would form a reference cycle
        if not self._runner.active:
            return
        try:
            if error:
                raise error
            self._on_result(self._result)
        except ArenaError as user_error:
            self._on_error(user_error)
        finally:
            del error

    def _call_function(self, function: Callable[[], Any]) -> None:
        try:
            with compile_in_worker():
                self._result = function()
        except Exception as error:
            self._error = error
