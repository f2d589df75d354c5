"""The entry point of a process in `agents.bots.supervision.pool`."""

import os
import sys
from typing import Any

from agents.bots.supervision import processes
from agents.bots.supervision.pool import WorkerError
from game.core.errors import ArenaError
from game.runtime.ipc import ConnectionClosed, ParentConnection


class _WorkerConnection(ParentConnection):
    def __init__(self) -> None:
        super().__init__()
        if sys.platform != "win32":  # a forked host must not keep the pipe open
            descriptor = self._outgoing.fileno()
            os.register_at_fork(after_in_child=lambda: os.dup2(2, descriptor, inheritable=False))

    def _handle_message(self, message: Any) -> None:
        if isinstance(message, ConnectionClosed):  # the parent was killed
            processes.kill_worker_children(os.getpid(), os.environ[processes.OWNER_VARIABLE])
        super()._handle_message(message)


def main() -> None:
    processes.adopt_orphans()
    parent = _WorkerConnection()
    while True:
        task = parent.inbox.get()
        try:
            parent.send(task())
        except ArenaError as error:
            parent.send(WorkerError(str(error)))
        except Exception as error:
            parent.send(WorkerError(f"It failed with {type(error).__name__}: {error!s:.200}"))


if __name__ == "__main__":
    main()
