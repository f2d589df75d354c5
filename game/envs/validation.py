"""Argument validation that all envs and simulations share."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Discrete, Space

from game.core.errors import ArenaError
from game.core.player import Action


class EpisodeNotRunningError(ArenaError, ResetNeeded):
    def __init__(self, message: str = "No episode is running. Call reset() first.") -> None:
        super().__init__(message)


def validate_action(action: Any, action_space: Space) -> Action:
    """Return `action` as an element of `action_space` (an int if Discrete), or raise ArenaError."""
    if not isinstance(action_space, Discrete):
        return _validate_structured_action(action, action_space)
    if type(action) is int and 0 <= action < action_space.n and not action_space.start:
        return action  # the hot path of single envs
    if isinstance(action, np.ndarray) and action.size == 1:
        action = action.item()  # SB3's `predict` returns arrays
    start = int(action_space.start)
    stop = start + int(action_space.n)
    if isinstance(action, (int, np.integer)) and start <= int(action) < stop:
        return int(action)
    raise ArenaError(f"action must be an integer from {start} to {stop - 1}, got {action!r:.40}.")


def _validate_structured_action(action: Any, action_space: Space) -> Action:
    with suppress(TypeError, ValueError):
        element = action
        if action_space.shape is not None:  # an array space: convert lists and other dtypes
            is_float = np.issubdtype(action_space.dtype, np.floating)
            element = np.asarray(action).astype(
                action_space.dtype, casting="same_kind" if is_float else "same_value"
            )
        if element in action_space:
            return element
    raise ArenaError(f"action must be in {action_space}, got {action!r:.40}.")


def validate_actions(actions: Any, shape: tuple[int, ...], action_count: int) -> np.ndarray:
    """Return `actions` as a contiguous int64 array of `shape` with values below `action_count`."""
    actions = np.asarray(actions)
    if actions.shape != shape or actions.dtype.kind not in "iu":
        axes = "board" if len(shape) == 1 else "board and seat"
        raise ArenaError(
            f"actions must be integers of shape {shape}, one for each {axes}, "
            f"got {actions.dtype} of shape {actions.shape}."
        )
    actions = np.ascontiguousarray(actions, np.int64)
    if actions.view(np.uint64).max() >= action_count:  # the unsigned view also catches negatives
        for action in actions.ravel().tolist():
            validate_action(action, Discrete(action_count))
    return actions


def validate_reset_options(
    options: Mapping[str, Any] | None, accepted_keys: Collection[str] = ()
) -> None:
    """Raise ArenaError if `options` has a key outside `accepted_keys`."""
    for key in options or ():
        if key not in accepted_keys:
            raise ArenaError(
                f"reset() does not accept the option {key!r:.40}. "
                "Pass rule and learner options as keyword arguments when creating the env."
            )
