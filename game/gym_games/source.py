"""Imports and creates the env of a record."""

import sys
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec, load_env_creator
from gymnasium.wrappers import TimeLimit

from game.core.env_errors import EnvError
from game.core.errors import ArenaError
from game.core.options import Options
from game.core.rule_text import format_rules
from game.core.spaces import CAPTURED_RENDER_MODE
from game.gym_games.capture import FrameCapture, capture_opencv_windows
from game.gym_games.keywords import STEP_LIMIT_OPTION, get_changed_keywords
from game.gym_games.record import GymRecord
from game.runtime.env_guard import guard_env
from game.runtime.user_code import load_code


def import_env_module(record: GymRecord) -> None:
    """Import the module that registers the env, if `record` names one."""
    if record.module:
        if record.directory and record.directory not in sys.path:
            sys.path.append(record.directory)  # last, so that it hides no installed module
        with guard_env(record.title, f"to import {record.module}"), redirect_stdout(sys.stderr):
            import_module(record.module)


def load_env_spec(record: GymRecord) -> EnvSpec:
    import_env_module(record)
    try:
        return gymnasium.spec(record.env_id)
    except gymnasium.error.Error as error:
        hint = "" if record.module else f" If a package registers it: gym:MODULE:{record.env_id}"
        raise ArenaError(f"Unknown game {record.id}. {error}{hint}") from None


def load_factory(record: GymRecord) -> Callable[..., Any]:
    """Return the class or function that creates the env."""
    if record.reference:
        return load_code(record.reference, Path(record.directory))
    entry_point = load_env_spec(record).entry_point
    with guard_env(record.title, "to load"):
        return entry_point if callable(entry_point) else load_env_creator(str(entry_point))


def make_env(record: GymRecord, rules: Options, render_mode: str | None = None) -> gymnasium.Env:
    """Return the env under `rules`, with a step limit. It has Gymnasium's own spaces."""
    changed_keywords = get_changed_keywords(record, rules)
    keywords = dict(changed_keywords)
    env_render_mode = None if render_mode == CAPTURED_RENDER_MODE else render_mode
    if record.accepts_render_mode:
        keywords["render_mode"] = env_render_mode  # the default may be "human"
    factory = load_factory(record)
    location = f"to start with {format_rules(changed_keywords) or 'its defaults'}"
    try:
        with guard_env(record.title, location), capture_opencv_windows():
            if record.reference:
                env = factory(**keywords)
            else:
                env_spec = gymnasium.spec(record.env_id)
                env_spec = replace(env_spec, kwargs=env_spec.kwargs | keywords)
                env = gymnasium.make(env_spec, max_episode_steps=-1, disable_env_checker=True)
    except EnvError as error:
        # In an installed env, the cause is a keyword's value or the installation, not the code.
        is_import_error = isinstance(error.__cause__, ImportError)
        if not record.directory and (changed_keywords or is_import_error):
            error.__notes__ = []
        raise
    _validate_env(record, env)
    if not record.accepts_render_mode:
        with suppress(AttributeError):  # a read-only property
            env.unwrapped.render_mode = env_render_mode
    if record.directory:  # the user's own code
        env = FrameCapture(env, render_mode)
    return TimeLimit(env, rules[STEP_LIMIT_OPTION])


def _validate_env(record: GymRecord, env: object) -> None:
    if not isinstance(env, gymnasium.Env):
        raise ArenaError(
            f"{record.title} must return a gymnasium.Env, but its type is {type(env).__name__}. "
            "Derive the class from gymnasium.Env."
        )
    for name in ("observation_space", "action_space"):
        if not isinstance(getattr(env, name, None), gymnasium.Space):
            raise ArenaError(f"{record.title} must set self.{name} to a gymnasium.spaces.Space.")
    space = env.action_space
    if not space.shape and not isinstance(space, gymnasium.spaces.Discrete):
        raise ArenaError(
            f"The action_space of {record.title} must be Discrete, MultiDiscrete, or a Box with "
            f"at least one axis, not {space!r:.80}."
        )
