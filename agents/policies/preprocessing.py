"""SB3's `VecNormalize` and `VecFrameStack`, applied by the agent to its own observations."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Dict, Space

from agents.policies.policy import Policy, Prediction
from agents.specs.card import Card

NO_KEY = ""  # the key of an observation that is not a dict

type Arrays = dict[str, np.ndarray]


def get_subspaces(space: Space) -> Mapping[str, Space]:
    return space.spaces if isinstance(space, Dict) else {NO_KEY: space}


def get_statistic_names(key: str) -> tuple[str, str]:
    """Return the names of the mean and variance tensors for the observation's `key`."""
    return f"normalization.{key}.mean", f"normalization.{key}.variance"


@dataclass(frozen=True)
class PreprocessedPolicy:
    """Its state is the stacked frames, and the state of `policy`."""

    policy: Policy
    statistics: Arrays

    is_batch_invariant = False

    @property
    def card(self) -> Card:
        return self.policy.card

    @property
    def action_count(self) -> int:
        return self.policy.action_count

    def predict(
        self,
        observations: Any,
        masks: np.ndarray | None = None,
        state: Any = None,
        rng: np.random.Generator | None = None,
    ) -> Prediction:
        inputs, frames = self.preprocess(observations, state and state[0])
        prediction = self.policy.predict(inputs, masks, state and state[1], rng)
        return prediction._replace(state=(frames, prediction.state), inputs=inputs)

    def estimate_values(self, observations: Any, state: Any = None) -> np.ndarray | None:
        inputs, _ = self.preprocess(observations, state and state[0])
        return self.policy.estimate_values(inputs, state and state[1])

    def get_tensors(self) -> Arrays:
        return self.policy.get_tensors() | self.statistics

    def preprocess(self, observations: Any, previous_frames: Arrays | None) -> tuple[Any, Arrays]:
        arrays = observations if isinstance(observations, dict) else {NO_KEY: observations}
        normalizes_last = self.card.normalization and self.card.normalization.follows_stacking
        frames = self._stack(
            arrays if normalizes_last else self._normalize(arrays), previous_frames
        )
        inputs = self._normalize(frames) if normalizes_last else frames
        return inputs.get(NO_KEY, inputs), frames

    def _normalize(self, arrays: Arrays) -> Arrays:
        if not (settings := self.card.normalization):
            return arrays
        arrays = dict(arrays)
        for key in settings.keys:
            mean, variance = (self.statistics[name] for name in get_statistic_names(key))
            scaled = (arrays[key] - mean) / np.sqrt(variance + settings.epsilon)
            arrays[key] = scaled.clip(-settings.clip, settings.clip).astype(np.float32)
        return arrays

    def _stack(self, arrays: Arrays, previous_frames: Arrays | None) -> Arrays:
        """Append `arrays` to the frames, and drop the oldest. An episode starts with zeros."""
        if not (stack := self.card.frame_stack):
            return arrays
        subspaces, frames = get_subspaces(self.card.decoded_observation_space), {}
        for key, array in arrays.items():
            axis = 1 if key in stack.channels_first_keys else -1
            space = subspaces[key]
            # `VecFrameStack` casts to its env's dtype. `VecNormalize` makes that of images float32.
            if isinstance(space, Box) and not is_image_space(space):
                array = array.astype(space.dtype)
            older = (
                np.split(previous_frames[key], stack.count, axis)[1:]
                if previous_frames
                else [np.zeros_like(array)] * (stack.count - 1)
            )
            frames[key] = np.concatenate([*older, array], axis)
        return frames


def add_preprocessing(policy: Policy, tensors: Mapping[str, np.ndarray]) -> Policy:
    """Return `policy` behind the normalization and frame stacking in its card, if there are any."""
    card = policy.card
    if not (card.normalization or card.frame_stack):
        return policy
    keys = card.normalization.keys if card.normalization else ()
    names = [name for key in keys for name in get_statistic_names(key)]
    return PreprocessedPolicy(policy, {name: tensors[name] for name in names})


def is_image_space(space: Space) -> bool:
    """Return whether SB3 treats observations in `space` as images, and divides them by 255."""
    return (
        isinstance(space, Box)
        and len(space.shape) == 3
        and space == Box(0, 255, space.shape, np.uint8)
    )
