"""A child process that exchanges pickled messages with its parent, and exits with it."""

import os
import pickle
import signal
import subprocess
import sys
import weakref
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread
from typing import IO, Any


class ConnectionClosed:
    """The final message of a connection, generated when the peer closes its pipe."""


class ChildProcess:
    """Runs `python -m module`. Only `receive` blocks."""

    def __init__(self, module: str, environment: Mapping[str, str] | None = None) -> None:
        # -P and PYTHONPATH prevent a user's game.py or agents.py from shadowing these packages.
        paths = filter(None, [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")])
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **(environment or {}), "PYTHONPATH": os.pathsep.join(paths)},
        )
        self.pid = process.pid
        self._inbox: SimpleQueue[Any] = SimpleQueue()
        self._outbox: SimpleQueue[bytes] = SimpleQueue()
        Thread(target=_read_messages, args=(process.stdout, self._inbox.put), daemon=True).start()
        Thread(target=_write_messages, args=(process.stdin, self._outbox), daemon=True).start()
        self.kill = weakref.finalize(self, _kill_process, process, self._outbox)

    def send(self, message: Any) -> None:
        self._outbox.put(pickle.dumps(message))

    def receive(self, timeout: float | None) -> Any:
        """Return the next message, or None after `timeout` seconds. None disables the timeout."""
        try:
            return self._inbox.get(timeout=timeout)
        except Empty:
            return None


class ParentConnection:
    """The child's end of the connection."""

    def __init__(self) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
        # The pipes get private descriptors, so that print() and input() cannot corrupt them.
        incoming, self._outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self.inbox: SimpleQueue[Any] = SimpleQueue()
        Thread(target=_read_messages, args=(incoming, self._handle_message), daemon=True).start()

    def send(self, message: Any) -> None:
        sys.stdout.flush()
        pickle.dump(message, self._outgoing)
        self._outgoing.flush()

    def _handle_message(self, message: Any) -> None:
        if isinstance(message, ConnectionClosed):
            os._exit(0)
        self.inbox.put(message)


def _read_messages(pipe: IO[bytes], on_message: Callable[[Any], None]) -> None:
    try:
        with pipe, suppress(EOFError, pickle.UnpicklingError):
            while True:
                on_message(pickle.load(pipe))
    finally:
        on_message(ConnectionClosed())


def _write_messages(pipe: IO[bytes], outbox: SimpleQueue[bytes]) -> None:
    with suppress(OSError), pipe:
        while message := outbox.get():
            pipe.write(message)
            pipe.flush()


def _kill_process(process: subprocess.Popen[bytes], outbox: SimpleQueue[bytes]) -> None:
    process.kill()
    process.wait()
    outbox.put(b"")
