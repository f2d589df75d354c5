"""Compares a model's spaces with an env's, through the `VecEnv` wrappers between them."""

from dataclasses import dataclass

import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, Space

from agents.importers.sb3_statistics import Statistics
from agents.policies.preprocessing import get_subspaces, is_image_space
from agents.specs.card import FrameStack, Normalization
from agents.specs.spaces import is_same_space
from game.core.errors import ArenaError


@dataclass(frozen=True)
class VecEnvStack:
    """`VecFrameStack` and `VecNormalize` in either order, then SB3's `VecTransposeImage`."""

    model_space: Space
    frame_count: int
    statistics: Statistics | None
    # True for a user's observation function, whose bounds and dtype are not declared.
    compares_shapes_only: bool

    def accepts_space(self, env_space: Space) -> bool:
        subspaces = get_subspaces(env_space)
        return subspaces.keys() == get_subspaces(self.model_space).keys() and all(
            self._find_stacking_axis(key, space) is not None for key, space in subspaces.items()
        )

    def get_input_space(self, env_space: Space) -> Space:
        """Return `env_space`, with the model's type and dtype if it was only inferred."""
        model_space = self.model_space
        if not self.compares_shapes_only or isinstance(model_space, Dict):
            return env_space
        if not isinstance(model_space, Box):
            return model_space
        if model_space.dtype.kind == "f":
            return env_space
        low, high = model_space.low.min(), model_space.high.max()
        return Box(low, high, env_space.shape, model_space.dtype.type)

    def get_frame_stack(self, env_space: Space) -> FrameStack | None:
        if self.frame_count == 1:
            return None
        subspaces = get_subspaces(env_space).items()
        keys = [key for key, space in subspaces if self._find_stacking_axis(key, space) == 0]
        return FrameStack(self.frame_count, keys)

    def get_normalization(self, env_space: Space) -> Normalization | None:
        if not (statistics := self.statistics) or not statistics.means:
            return None
        subspaces = get_subspaces(env_space)
        shapes = {key: mean.shape for key, mean in statistics.means.items()}
        for follows_stacking, count in ((False, 1), (True, self.frame_count)):
            if all(
                isinstance(space := subspaces.get(key), Box)
                and shape == _stack_space(space, count, self._find_stacking_axis(key, space)).shape
                for key, shape in shapes.items()
            ):
                return Normalization(
                    [*shapes], statistics.clip, statistics.epsilon, follows_stacking
                )
        actual, expected = (
            ", ".join(f"{key} {shape}".strip() for key, shape in items.items())
            for items in (shapes, {key: space.shape for key, space in subspaces.items()})
        )
        raise ArenaError(
            f"{statistics.path} has statistics of shape {actual}, but the observation has "
            f"{expected}. Give this model's file with --vecnormalize."
        )

    def _find_stacking_axis(self, key: str, space: Space) -> int | None:
        """Return the axis, 0 or -1, on which stacking `space` gives the model's space, or None."""
        expected = get_subspaces(self.model_space)[key]
        if not (isinstance(space, Box) and isinstance(expected, Box)):
            is_equal = space == expected or (
                self.compares_shapes_only
                and space.shape == ((1,) if isinstance(expected, Discrete) else expected.shape)
            )
            return -1 if is_equal and self.frame_count == 1 else None
        if self.statistics and key in self.statistics.means and is_image_space(space):
            space = Box(-self.statistics.clip, self.statistics.clip, space.shape, np.float32)
        for axis in (-1, 0):
            stacked = _stack_space(space, self.frame_count, axis)
            variants = [stacked]
            if is_image_space(expected) and len(stacked.shape) == 3:
                low, high = (bound.transpose(2, 0, 1) for bound in (stacked.low, stacked.high))
                variants.append(Box(low, high, dtype=stacked.dtype.type))
            for variant in variants:
                if variant.shape == expected.shape and (
                    self.compares_shapes_only or is_same_space(variant, expected)
                ):
                    return axis
        return None


def _stack_space(space: Box, count: int, axis: int | None) -> Box:
    if count == 1 or not space.shape:
        return space
    low, high = (np.repeat(bound, count, axis) for bound in (space.low, space.high))
    return Box(low, high, dtype=space.dtype.type)
