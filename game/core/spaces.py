"""The spaces of a Gymnasium env, and the flat observations that the arena's networks read."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise, starmap
from operator import getitem
from typing import Any, cast

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.spaces import Box, Discrete, Space

from game.core.errors import ArenaError

STANDARD_RENDER_MODES = ("rgb_array", "ansi")  # in order of preference
CAPTURED_RENDER_MODE = "captured"  # see `game.gym_games.capture`

_ARRAY_SPACES = (Box, Discrete, spaces.MultiDiscrete, spaces.MultiBinary)


@dataclass(frozen=True)
class EnvDescription:
    """An env as `GymnasiumAdapter` presents it, and its own spaces."""

    action_space: Space  # a Discrete space starts at 0
    observation_space: Box  # other spaces are flattened, so Discrete becomes one-hot
    render_mode: str | None  # the preferred one among those that the env declares
    source_action_space: Space
    source_observation_space: Space


def describe_env(env: gymnasium.Env) -> EnvDescription:
    action_space = env.action_space
    if isinstance(action_space, Discrete) and action_space.start:
        action_space = Discrete(action_space.n)
    declared_modes = env.metadata.get("render_modes", ())
    modes = (m for m in (*STANDARD_RENDER_MODES, CAPTURED_RENDER_MODE) if m in declared_modes)
    return EnvDescription(
        action_space,
        ObservationFlattener(env.observation_space).flat_space,
        next(modes, None),
        env.action_space,
        env.observation_space,
    )


def get_mask_slices(action_space: Space) -> list[slice]:
    """Return each action component's slice of a flat action mask. A Box has none."""
    if isinstance(action_space, Discrete):
        return [slice(0, int(action_space.n))]
    if isinstance(action_space, spaces.MultiDiscrete):
        return list(starmap(slice, pairwise([0, *action_space.nvec.cumsum().tolist()])))
    return []


def flatten_mask(mask: Any) -> np.ndarray:
    """Return a new flat mask from an array, or from one (nested) sequence per component."""
    if isinstance(mask, tuple | list) and not np.isscalar(mask[0]):
        return np.concatenate([flatten_mask(part) for part in mask])
    return np.array(mask, bool).ravel()


class ObservationFlattener:
    """Like `gymnasium.spaces.flatten`, but it keeps a Box's shape and omits text."""

    def __init__(self, space: Space) -> None:
        self._space = space
        self._leaves = list(_list_array_spaces(space))
        if not self._leaves:
            raise ArenaError(
                "observation_space must contain a Box, Discrete, MultiDiscrete or MultiBinary, "
                f"got {space!r:.80}."
            )
        if isinstance(space, Box):
            self.flat_space = space
        else:
            flat = cast(Box, spaces.flatten_space(spaces.Tuple(leaf for _, leaf in self._leaves)))
            self.flat_space = Box(*np.array([flat.low, flat.high], np.float32))
        self._shape, self._dtype = self.flat_space.shape, self.flat_space.dtype

    def __call__(self, observation: Any) -> np.ndarray:
        """Return `observation` as a new element of `flat_space`."""
        if self._space is self.flat_space:
            array = np.array(observation, self._dtype)
        elif type(self._space) is Discrete:
            return _flatten_leaf(self._space, observation)
        else:
            parts = [
                _flatten_leaf(leaf, reduce(getitem, path, observation))
                for path, leaf in self._leaves
            ]
            array = np.concatenate(parts, dtype=np.float32)
        if array.shape == self._shape:
            return array
        if array.squeeze().shape != self.flat_space.low.squeeze().shape:
            raise ValueError(
                f"the observation has shape {array.shape}, but observation_space declares "
                f"{self._shape}."
            )
        return array.reshape(self._shape)  # only axes of length 1 differ


def _flatten_leaf(space: Space, value: Any) -> np.ndarray:
    if not isinstance(space, Discrete):
        return cast(np.ndarray, spaces.flatten(space, value))
    index = int(value) - int(space.start)
    if not 0 <= index < space.n:  # a negative index would select another state
        raise ValueError(f"the observation {value!r:.40} is not in {space}.")
    one_hot = np.zeros(space.n, np.float32)
    one_hot[index] = 1
    return one_hot


def _list_array_spaces(space: Space, path: tuple = ()) -> Iterator[tuple[tuple, Space]]:
    """Yield each numeric subspace of `space`, with the keys that lead to it."""
    if isinstance(space, _ARRAY_SPACES):
        yield path, space
    elif isinstance(space, (spaces.Dict, spaces.Tuple)):
        items = space.items() if isinstance(space, spaces.Dict) else enumerate(space)
        for key, subspace in items:
            yield from _list_array_spaces(subspace, (*path, key))
