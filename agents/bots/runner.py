"""Loads and calls a bot's class, within the bot's own process."""

import os
import runpy
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Discrete, Space

from agents.bots.isolation import GeneratorSeeder, ModuleUnloader, is_library_path
from game.core.errors import ArenaError
from game.core.options import Options
from game.core.player import Action, Turn
from game.envs.validation import validate_action


class BotFailure(NamedTuple):
    message: str  # a predicate that follows "The bot NAME"
    traceback: str = ""  # from the bot's first frame
    involves_other_file: bool = False


class _InterfaceError(Exception):
    """The bot lacks `act`, or returned an invalid action. The message is a `BotFailure`'s."""


class BotRunner:
    """It changes the process's module path, working directory and random generators."""

    def __init__(self, path: Path, class_name: str, action_space: Space) -> None:
        self._path, self._class_name, self._action_space = path, class_name, action_space
        self._bot: Any = None
        sys.path.insert(0, str(path.parent))  # a bot may import modules from its directory
        self._unloader, self._seeder = ModuleUnloader(), GeneratorSeeder()

    def read_options(self) -> Options:
        return dict(getattr(self._load_class(seed=0), "options", {}))

    def start_episode(self, first_turn: Turn) -> None:
        self._bot = None  # releases the previous episode's objects before the next import
        self._bot = self._load_class(seed=first_turn.luck)()

    def get_action(self, turn: Turn, on_pending: Callable[[], None]) -> Action:
        """Call `act` until it returns an action. `on_pending` is called after the first None."""
        if (result := self._bot.act(turn)) is None:
            on_pending()
            while (result := self._bot.act(turn)) is None:  # the parent enforces the timeout
                pass
        space = self._action_space
        is_plain_index = type(result) is int and isinstance(space, Discrete)
        try:
            action = result if is_plain_index else _convert_action(result, space)
            return validate_action(action, space)
        except ArenaError:
            message = f"returned {result!r:.40}, but an action is {_describe_actions(space)}"
            raise _InterfaceError(message) from None

    def describe_failure(self, error: BaseException) -> BotFailure:
        """Describe an exception from one of the other methods."""
        if isinstance(error, _InterfaceError):
            return BotFailure(" ".join(str(error).split()))
        report = traceback.TracebackException.from_exception(error)
        while report.stack and report.stack[0].filename != str(self._path):
            del report.stack[0]
        filenames = {frame.filename for frame in report.stack}
        if isinstance(error, SyntaxError) and error.filename:
            filenames.add(error.filename)
        return BotFailure(
            " ".join(_describe_exception(error, self._path).split()),
            "".join(report.format()).rstrip(),
            bool(filenames - {str(self._path)}),
        )

    def _load_class(self, seed: int) -> Any:
        path, name = self._path, self._class_name
        self._unloader.unload_user_modules()
        os.chdir(path.parent)  # a bot may open files by relative path
        self._seeder.seed_generators(seed)
        bot_class = runpy.run_path(str(path), run_name=path.stem).get(name)
        if not hasattr(bot_class, "act"):
            raise _InterfaceError(
                f"was not found: {path.name} needs a class {name} with a method act(turn)"
            )
        return bot_class


def _convert_action(value: Any, action_space: Space) -> Any:
    """Give a tensor, an array or a scalar the shape of `action_space`, if it has that size."""
    if hasattr(value, "detach"):
        value = value.detach().numpy(force=True)
    if action_space.shape is not None and isinstance(value, np.ndarray | np.generic | int | float):
        with suppress(ValueError):
            return np.reshape(value, action_space.shape)
    return value


def _describe_actions(action_space: Space) -> str:
    if isinstance(action_space, Discrete):
        return f"an integer from 0 to {action_space.n - 1}"
    return f"an element of {action_space}"


def _describe_exception(error: BaseException, path: Path) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    line_numbers = [frame.lineno for frame in frames if frame.filename == str(path)]
    location = f" on line {line_numbers[-1]}" if line_numbers else ""
    user_frames = [
        frame
        for frame in frames
        if not frame.filename.startswith("<") and not is_library_path(frame.filename)
    ]
    if user_frames and (innermost := user_frames[-1]).filename != str(path):
        location += f" (in {Path(innermost.filename).name}, line {innermost.lineno})"
    return f"raised {type(error).__name__}{location}: {error!s:.200}".removesuffix(": ")
