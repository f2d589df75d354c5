"""A ring buffer of a vector env's transitions, sampled as n-step transitions."""

from typing import NamedTuple

import numpy as np


class Transitions(NamedTuple):
    """Each array has a row per transition."""

    observations: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray
    next_observations: np.ndarray
    next_masks: np.ndarray
    discounts: np.ndarray  # the weight of the next observation's value; 0 after termination
    dones: np.ndarray


class ReplayBuffer:
    """Its arrays have the axes (step, env, ...), and are allocated by the first `append_step`."""

    def __init__(self, max_step_count: int) -> None:
        self._max_step_count = max_step_count
        self.step_count = 0

    def append_step(self, step: Transitions) -> None:
        """Store one transition for each env."""
        if not self.step_count:
            self._arrays = Transitions(
                *(np.empty((self._max_step_count, *array.shape), array.dtype) for array in step)
            )
        for stored, array in zip(self._arrays, step, strict=True):
            stored[self.step_count % self._max_step_count] = array
        self.step_count += 1

    def sample_transitions(self, count: int, horizon: int, rng: np.random.Generator) -> Transitions:
        """Merge up to `horizon` consecutive steps of an episode into each transition."""
        arrays, capacity = self._arrays, self._max_step_count
        steps = rng.integers(max(0, self.step_count - capacity), self.step_count, count)
        envs = rng.integers(arrays.dones.shape[1], size=count)
        first = last = steps % capacity, envs
        rewards, discounts = arrays.rewards[first], arrays.discounts[first]
        for _ in range(horizon - 1):
            is_extended = ~arrays.dones[last] & (steps + 1 < self.step_count)
            steps += is_extended
            last = steps % capacity, envs
            rewards += is_extended * discounts * arrays.rewards[last]
            discounts *= np.where(is_extended, arrays.discounts[last], 1)
        return Transitions(
            arrays.observations[first],
            arrays.actions[first],
            rewards,
            arrays.next_observations[last],
            arrays.next_masks[last],
            discounts,
            arrays.dones[last],
        )
