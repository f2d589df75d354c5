"""Runs a user's bot in a subprocess, so that it cannot hang or crash the application."""

import math
import os
import sys
import time
from pathlib import Path
from typing import Any

from agents.bots.isolation import DETERMINISTIC_ENVIRONMENT
from game.core.errors import ArenaError, PlayerError
from game.core.options import Options, resolve_options
from game.core.player import Action, ManagedPlayer, Turn
from game.core.spec import GameSpec
from game.runtime.ipc import ChildProcess, ConnectionClosed

MOVE_TIMEOUT_SECONDS = 1.0  # the default of `--move-timeout`
LOAD_TIMEOUT_SECONDS = 30.0  # for imports, and again for each episode's instantiation
_POLL_TIMEOUT_SECONDS = 0.002  # lets a fast bot reply within the same frame


def parse_bot_name(name: str) -> tuple[Path, str] | None:
    """Return the path and class name of `file.py:Class`, or None for any other `name`."""
    file_name, _, class_name = name.strip().rpartition(":")
    return (Path(file_name), class_name) if file_name.lower().endswith(".py") else None


def validate_move_timeout(move_timeout: float | None) -> float | None:
    if move_timeout is not None and not 0 < move_timeout < math.inf:
        raise ArenaError(f"--move-timeout must be a positive number, not {move_timeout}.")
    return move_timeout


def describe_timeout(timeout: float, is_loading: bool, has_returned_none: bool) -> str:
    if is_loading:
        return f"took more than {timeout:g} s to load"
    if has_returned_none:
        return "returned None instead of an action. Check act for a missing `return`"
    return f"took more than {timeout:g} s to return an action. See --move-timeout"


class SubprocessBot(ManagedPlayer):
    """The proxy of a class in a user's file. `agents.bots.host` defines the protocol."""

    def __init__(
        self,
        spec: GameSpec,
        path: Path,
        class_name: str,
        move_timeout: float | None = None,
        print_tracebacks: bool = False,
        rules: Options | None = None,
    ) -> None:
        """A traceback goes to stderr if `print_tracebacks`, and otherwise into an error's notes."""
        self.name = f"{path.name}:{class_name}"
        if not path.is_file():
            raise ArenaError(f"There is no file {path} for the bot {self.name}.")
        self._move_timeout = MOVE_TIMEOUT_SECONDS if move_timeout is None else move_timeout
        self._print_tracebacks = print_tracebacks
        self._load_request = (path.resolve(), class_name, spec.action_space(rules or spec.rules()))
        self._pending_turn: Turn | None = None
        self._process: ChildProcess | None = self._start_process()
        while (reply := self._receive_reply(self._process)) is None:
            pass
        self.declared_options: Options = reply[1]  # the class attribute, without defaults
        try:
            self.options: Options = resolve_options(spec.learner_options, self.declared_options)
        except ArenaError as error:
            raise ArenaError(f"The options of the bot {self.name} are invalid. {error}") from None

    def reset(self, seed: int) -> None:
        self._needs_instance = True

    def act(self, turn: Turn) -> Action | None:
        process = self._process = self._process or self._start_process()
        if self._pending_turn is None:
            process.send((turn, self._needs_instance))
            self._restart_timer(is_loading=self._needs_instance)
            self._pending_turn, self._needs_instance = turn, False
        # False if an episode was abandoned during a move. That move's reply is discarded.
        is_current_turn = self._pending_turn is turn
        try:
            while reply := self._receive_reply(process):
                tag, payload = reply
                if tag == "action":
                    self._pending_turn = None
                    return payload if is_current_turn else None
                if tag == "pending":
                    self._has_returned_none = True
                else:
                    self._restart_timer(is_loading=tag == "loaded")
        except PlayerError:
            if is_current_turn:
                raise
        return None

    def close(self) -> None:
        """Kill the subprocess. The next `act` starts another."""
        if self._process:
            self._process.kill()
        self._process = self._pending_turn = None

    def _start_process(self) -> ChildProcess:
        environment = dict(DETERMINISTIC_ENVIRONMENT)
        if home := os.environ.get("ARENA_HOME"):  # the bot has another working directory
            environment["ARENA_HOME"] = str(Path(home).expanduser().absolute())
        process = ChildProcess("agents.bots.host", environment)
        process.send(self._load_request)
        self._needs_instance = True
        self._restart_timer(is_loading=True)
        return process

    def _restart_timer(self, *, is_loading: bool) -> None:
        self._is_loading, self._has_returned_none = is_loading, False
        self._timeout = LOAD_TIMEOUT_SECONDS if is_loading else self._move_timeout
        self._deadline = time.monotonic() + self._timeout

    def _receive_reply(self, process: ChildProcess) -> tuple[str, Any] | None:
        """Return the next reply, or None if there is none yet. Raise PlayerError on failure."""
        match process.receive(_POLL_TIMEOUT_SECONDS):
            case ConnectionClosed():
                raise self._handle_failure("ended its own process")
            case None if time.monotonic() > self._deadline:
                message = describe_timeout(self._timeout, self._is_loading, self._has_returned_none)
                raise self._handle_failure(message)
            case "error", (message, traceback, involves_other_file):
                raise self._handle_failure(message, traceback if involves_other_file else "")
            case reply:
                return reply

    def _handle_failure(self, message: str, traceback: str = "") -> PlayerError:
        """Kill the subprocess, report `traceback`, and return the error to raise."""
        self.close()
        error = PlayerError(f"The bot {self.name} {message}.")
        if traceback and self._print_tracebacks:
            print(traceback, file=sys.stderr)
        elif traceback:
            error.add_note(traceback)
        return error
