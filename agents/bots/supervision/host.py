"""The entry point of a `SupervisedBot`'s process.

Requests and replies are `(tag, payload)` pairs. The replies are those of `agents.bots.host`, but
"error" ends only the episode, and there are two more:

    "finished", None     the episode of a "play" request is over
    "shipped", label     the bot has loaded a shipped agent

Sending a turn to another process costs several times as much as playing it. So a "play" request
runs a whole episode here, on a copy of the game, and appends each action to a file. The supervisor
watches that file grow, and computes the score from it with its own simulation.
"""

import os
import sys
import tempfile
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from gymnasium.spaces import Discrete

from agents.bots.runner import BotRunner
from agents.bots.supervision.processes import mark_as_host
from agents.bots.supervision.shipped_use import ShippedAgents, watch_shipped_agents
from game.core.match import hash_turn
from game.core.options import Options
from game.core.player import Turn
from game.core.spec import GameSpec
from game.records.replay import get_action_dtype


@dataclass(frozen=True)
class HostConfig:
    spec: GameSpec
    rules: Options
    path: Path
    class_name: str
    scratch_directory: Path  # private to this bot
    shipped_agents: ShippedAgents

    @property
    def output_path(self) -> Path:
        """The file that receives stdout and stderr."""
        return self.scratch_directory / "output"

    @property
    def action_path(self) -> Path:
        """The actions of the current "play" request, one byte each."""
        return self.scratch_directory / "actions"

    @property
    def can_play_in_host(self) -> bool:
        return can_play_in_host(self.spec, self.rules)


def can_play_in_host(spec: GameSpec, rules: Options) -> bool:
    """Return whether the game has one seat and one-byte actions, and is not a user's env.

    A user's env may be slow or irreproducible, or share its state with its observations.
    """
    if spec.is_gym_game or spec.seat_count(rules) > 1:
        return False
    space = spec.action_space(rules)
    return isinstance(space, Discrete) and get_action_dtype(space).itemsize == 1


def run_host(config: HostConfig, connection: Connection, supervisor_end: Connection) -> None:
    supervisor_end.close()
    mark_as_host()
    _redirect_output(config.output_path)
    action_space = config.spec.action_space(config.rules)
    if config.can_play_in_host:  # imports the rules, before the bot's modules can shadow any
        config.spec.make_simulation(config.rules)
    # A file that one bot writes must not reach another bot, nor the user's data.
    for name in ("ARENA_HOME", "TMPDIR", "TEMP", "TMP"):
        os.environ[name] = str(config.scratch_directory)
    tempfile.tempdir = None
    _Host(config, connection, BotRunner(config.path, config.class_name, action_space)).serve()


def _redirect_output(path: Path) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(descriptor, stream.fileno())
        stream.reconfigure(  # type: ignore[union-attr]
            encoding="utf-8", errors="backslashreplace", line_buffering=True
        )


class _Host:
    def __init__(self, config: HostConfig, connection: Connection, runner: BotRunner) -> None:
        self._config, self._connection, self._runner = config, connection, runner
        self._pid = os.getpid()
        self._report_pending = partial(self._send_reply, "pending")
        watch_shipped_agents(config.shipped_agents, partial(self._send_reply, "shipped"))

    def serve(self) -> None:
        handlers: dict[str, Any] = {
            "load": lambda: self._send_reply("loaded", self._runner.read_options()),
            "act": self._select_action,
            "play": self._play_episode,
        }
        while True:
            tag, arguments = self._connection.recv()
            try:
                handlers[tag](*arguments)
            except BaseException as error:
                self._send_reply("error", self._runner.describe_failure(error))
            self._exit_if_forked()

    def _select_action(self, turn: Turn) -> None:
        if turn.move == 0:
            self._start_episode(turn)
        self._send_reply("action", self._runner.get_action(turn, self._report_pending))

    def _play_episode(self, seed: int, options: Options) -> None:
        simulation = self._config.spec.make_simulation(self._config.rules, [options])
        simulation.reset(seed)
        with self._config.action_path.open("ab", buffering=0) as action_file:
            move = 0
            while not simulation.finished:
                turn = simulation.get_turn(0)
                turn.move, turn.luck = move, hash_turn(seed, 0, move)
                if move == 0:
                    self._start_episode(turn)
                action = self._runner.get_action(turn, partial(self._report_pending, move))
                self._exit_if_forked()
                action_file.write(action.to_bytes())
                simulation.step({0: action})
                move += 1
        self._send_reply("finished")

    def _start_episode(self, first_turn: Turn) -> None:
        self._runner.start_episode(first_turn)
        self._send_reply("ready")

    def _send_reply(self, tag: str, payload: object = None) -> None:
        if os.getpid() == self._pid:
            self._connection.send((tag, payload))

    def _exit_if_forked(self) -> None:
        """End a copy of this process that has returned from the bot's `os.fork`."""
        if os.getpid() != self._pid:
            os._exit(0)
