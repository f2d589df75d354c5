"""The supervisor's proxy of a bot. `agents.bots.supervision.host` defines the protocol."""

import multiprocessing
import os
import sys
from dataclasses import dataclass
from typing import Any

from agents.bots.subprocess_bot import LOAD_TIMEOUT_SECONDS, describe_timeout
from agents.bots.supervision.host import HostConfig, run_host
from agents.bots.supervision.processes import kill_bot_children
from agents.bots.supervision.usage import SAMPLE_INTERVAL_SECONDS, UsageMeter
from game.core.errors import ArenaError, PlayerError
from game.core.options import Options, resolve_options
from game.core.player import Action, ManagedPlayer, Turn
from game.runtime.user_code import is_code_name

MEMORY_LIMIT_MEGABYTES = 1024  # the default of `--memory-limit`
MAX_OUTPUT_BYTES = 500_000
# A bot whose process fails this often before it has made any move is not started again.
MAX_FAILED_STARTS = 10
# A forked host inherits the loaded rules, which saves a second. Only Linux forks safely.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"


@dataclass(frozen=True)
class BotLimits:
    move_timeout: float
    memory_megabytes: int  # of all its processes
    load_timeout: float = LOAD_TIMEOUT_SECONDS


class SupervisedBot(ManagedPlayer):
    """Its methods block, and raise PlayerError if the bot fails. Call `load_options` first."""

    def __init__(self, config: HostConfig, limits: BotLimits) -> None:
        self.config, self._limits = config, limits
        self.name = f"{config.path.name}:{config.class_name}"
        self.options: Options = {}
        self.shipped_labels: set[str] = set()  # of the shipped agents that it has loaded
        self._process: Any = None
        self._message_count = self._failed_start_count = 0
        self._has_moved = self._is_loading = False
        self._pending_move: int | None = None  # the move on which `act` last returned None
        self._last_failure_message = ""
        config.output_path.touch()
        config.action_path.touch()

    def load_options(self) -> None:
        declared_options = self._send_request("load", is_loading=True)
        if any(map(is_code_name, declared_options.values())):
            raise PlayerError(
                f"The options of the bot {self.name} name a function. Call it from act instead."
            )
        try:
            self.options = resolve_options(
                self.config.spec.learner_options, declared_options, read_files=False
            )
        except ArenaError as error:
            raise PlayerError(f"The options of the bot {self.name} are invalid. {error}") from None

    def act(self, turn: Turn) -> Action:
        action = self._send_request("act", turn, is_loading=turn.move == 0)
        self._has_moved = True
        return action

    def play_episode(self, seed: int) -> tuple[bytes, PlayerError | None]:
        """Return the actions of an episode that runs in the host, and any error that ended it."""
        os.truncate(self.config.action_path, 0)
        try:
            self._send_request("play", seed, self.options, is_loading=True)
        except PlayerError as error:
            return self.config.action_path.read_bytes(), error
        finally:
            self._has_moved |= self.config.action_path.stat().st_size > 0
        return self.config.action_path.read_bytes(), None

    def read_output(self) -> str:
        with self.config.output_path.open("rb") as file:
            text = file.read(MAX_OUTPUT_BYTES).decode(errors="replace")
            is_truncated = bool(file.read(1))
        return text + f"\n[Output after {MAX_OUTPUT_BYTES:,} bytes was discarded.]" * is_truncated

    def close(self) -> None:
        """Kill the host and every process that it started. The next request starts another."""
        if process := self._process:
            self._process = None
            process.kill()
            kill_bot_children(process.pid, self._meter.children)
            process.join()
            process.close()
            self._connection.close()

    def _start_host(self) -> None:
        if self._failed_start_count >= MAX_FAILED_STARTS and not self._has_moved:
            raise PlayerError(self._last_failure_message)
        context: Any = multiprocessing.get_context(START_METHOD)
        self._connection, host_end = context.Pipe()
        process = context.Process(target=run_host, args=(self.config, host_end, self._connection))
        process.start()
        host_end.close()
        self._process, self._meter = process, UsageMeter(process.pid)

    def _send_request(self, tag: str, *arguments: object, is_loading: bool) -> Any:
        """Return the payload of the final reply. `is_loading` is true at an episode's start."""
        if is_loading and self._process and self._meter.children:
            self.close()  # the previous episodes' processes must not use this one's memory
        if not self._process:
            self._start_host()
        self._is_loading, self._pending_move = is_loading, None
        try:
            self._connection.send((tag, arguments))
            return self._wait_for_result()
        except EOFError, OSError:
            raise self._abort("ended its own process") from None

    def _wait_for_result(self) -> Any:
        self._message_count += 1
        while True:
            if self._meter.is_sample_due:
                self._enforce_limits()
            if not self._connection.poll(SAMPLE_INTERVAL_SECONDS):
                # A child of the host may hold the connection open.
                if not self._process.is_alive() and not self._connection.poll():
                    raise EOFError
                continue
            match self._connection.recv():
                case "ready", _:
                    self._is_loading = False
                    self._message_count += 1
                case "pending", move:
                    self._pending_move = move or 0
                case "shipped", label:
                    self.shipped_labels.add(label)
                case "error", failure:
                    error = PlayerError(f"The bot {self.name} {failure.message}.")
                    error.__notes__ = [failure.traceback] if failure.traceback else []
                    raise error
                case _, result:
                    return result

    def _enforce_limits(self) -> None:
        limits, config = self._limits, self.config
        if config.output_path.stat().st_size > MAX_OUTPUT_BYTES:
            os.truncate(config.output_path, MAX_OUTPUT_BYTES + 1)
        move = config.action_path.stat().st_size  # stays 0 for "act" requests
        seconds = self._meter.sample_move_seconds((self._message_count, move))
        if self._meter.exceeds_memory(limits.memory_megabytes * 2**20):
            raise self._abort(
                f"used more than {limits.memory_megabytes:,} MB of memory. See --memory-limit"
            )
        timeout = limits.load_timeout if self._is_loading else limits.move_timeout
        if seconds > timeout:
            if self._is_loading:  # too slow to try repeatedly
                self._failed_start_count = MAX_FAILED_STARTS
            has_returned_none = self._pending_move == move
            raise self._abort(describe_timeout(timeout, self._is_loading, has_returned_none))

    def _abort(self, message: str) -> PlayerError:
        """Kill the bot's processes, and return the error to raise."""
        self.close()
        self._failed_start_count += 1
        self._last_failure_message = f"The bot {self.name} {message}."
        return PlayerError(self._last_failure_message)
