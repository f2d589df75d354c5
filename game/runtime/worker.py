"""Runs a long job in a child process, which cannot block the window and can be killed."""

import ctypes
import gc
import os
import sys
import traceback
from collections.abc import Callable
from typing import Any

from game.core.errors import ArenaError
from game.runtime.ipc import ChildProcess, ConnectionClosed, ParentConnection

_BELOW_NORMAL_PRIORITY_CLASS = 0x4000
_LOW_PRIORITY_NICENESS = 10


class WorkerContext:
    """A job's connection to the parent process."""

    def __init__(self, parent: ParentConnection) -> None:
        self._parent = parent

    def report_progress(self, message: Any) -> None:
        self._parent.send(("progress", message))

    def is_stop_requested(self) -> bool:
        return not self._parent.inbox.empty()


class WorkerProcess:
    """Runs `job(context, *arguments)`. `job` must be a module-level function."""

    def __init__(self, job: Callable[..., Any], *arguments: Any) -> None:
        self.result: Any = None
        self.error_message: str | None = None
        self._is_running = True
        self._progress_messages: list[Any] = []
        self._child = ChildProcess(__name__)
        self._child.send((job, arguments))

    @property
    def is_running(self) -> bool:
        self._receive_messages(timeout=0)
        return self._is_running

    def poll(self) -> list[Any]:
        """Return the messages that the job has reported since the last call."""
        self._receive_messages(timeout=0)
        messages, self._progress_messages = self._progress_messages, []
        return messages

    def wait(self) -> None:
        self._receive_messages(timeout=None)

    def stop(self) -> None:
        """Request a graceful stop, without blocking."""
        self._child.send("stop")

    def kill(self) -> None:
        self._child.kill()

    def _receive_messages(self, timeout: float | None) -> None:
        while self._is_running and (message := self._child.receive(timeout)) is not None:
            match message:
                case ("progress", progress):
                    self._progress_messages.append(progress)
                    continue
                case ("result", result):
                    self.result = result
                case ("error", error):
                    self.error_message = error
                case ConnectionClosed():
                    self.error_message = "Its process was ended from outside, or ran out of memory."
            self._is_running = False
            self.kill()


def lower_priority() -> None:
    """Let other processes preempt this one."""
    if sys.platform == "win32":
        kernel32 = ctypes.windll.kernel32
        kernel32.SetPriorityClass(ctypes.c_void_p(-1), _BELOW_NORMAL_PRIORITY_CLASS)  # -1 is self
    else:
        os.nice(_LOW_PRIORITY_NICENESS)


def main() -> None:
    gc.set_threshold(50_000)  # imports and compilation make many objects but little garbage
    parent = ParentConnection()
    job, arguments = parent.inbox.get()
    try:
        parent.send(("result", job(WorkerContext(parent), *arguments)))
    except ArenaError as error:
        for note in getattr(error, "__notes__", ()):  # the traceback of a user's code
            print(note, file=sys.stderr)
        parent.send(("error", str(error)))
    except Exception as error:
        traceback.print_exc()
        parent.send(("error", f"It failed with {type(error).__name__}: {error!s:.200}"))


if __name__ == "__main__":
    main()
