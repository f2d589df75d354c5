"""Detects from a zip's last observations that its model was trained behind `VecNormalize`.

An off-policy algorithm stores two observations. Without normalization, they are a transition of
the env, or the second is that of a reset. With it, the second is the first one standardized.
"""

from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium.spaces import Box, flatdim

from agents.importers.env_sample import EnvSample, is_integral
from agents.importers.matching import SpaceMatch
from agents.importers.random_episode import RandomEpisode
from agents.policies.preprocessing import NO_KEY, get_subspaces
from game.core.errors import PlayerError

_EPISODE_COUNT = 30
_MAX_EVENT_COUNT = 100  # per episode; a step has two events
_MAX_SAMPLE_SIZE = 2**22  # in numbers


class NormalizationDetector:
    def __init__(self, match: SpaceMatch) -> None:
        self._match = match

    def is_normalized(
        self, key: str, last: np.ndarray, original: np.ndarray, *, is_off_policy: bool
    ) -> bool:
        """Return whether the part `key` of `last` was normalized. Rows are parallel envs."""
        space = get_subspaces(self._match.observation_space).get(key)
        if not isinstance(space, Box) or np.array_equal(last, original):
            return False
        if last.shape != original.shape:  # frames were stacked or transposed outside `VecNormalize`
            return True
        if last.dtype != original.dtype and original.dtype == space.dtype:
            return True  # `VecNormalize` returns float32
        if not is_off_policy:
            # The wrapper was present, but with `norm_obs=False` it leaves these values intact.
            if is_integral(original):
                return not is_integral(last)
            return not ((original == 1).any() and (last == 1).any())
        if (frame_count := self._match.request.frame_stack) > 1:
            return not any(_is_shifted(last, original, frame_count, axis) for axis in (1, -1))
        if last.dtype.kind != "f" or not self._episodes:
            return False
        sample = EnvSample([episode[key] for episode in self._episodes])
        last, original = (rows.reshape(len(rows), -1).astype(float) for rows in (last, original))
        is_impossible = [
            not sample.has_exact_values(row, previous)
            and (
                sample.has_foreign_values(row, previous)
                or _leaves_bounds(space, row, previous)
                or (not sample.is_initial(row) and sample.has_jump(row, previous))
            )
            for row, previous in zip(last, original, strict=True)
        ]
        return bool(np.mean(is_impossible) >= 0.5)

    @cached_property
    def _episodes(self) -> list[dict[str, np.ndarray]]:
        """The observations of episodes of a random policy, by key."""
        episodes = []
        max_episode_size = _MAX_EVENT_COUNT // 2 * flatdim(self._match.observation_space)
        for seed in range(min(_EPISODE_COUNT, 1 + _MAX_SAMPLE_SIZE // max_episode_size)):
            batches: list[Any] = []
            with suppress(PlayerError):  # the user's code may not expect random play
                episode = RandomEpisode(self._match.base, self._match.wrappers, seed)
                batches.extend(episode.iterate_observations(_MAX_EVENT_COUNT))
            rows = [batch if isinstance(batch, dict) else {NO_KEY: batch} for batch in batches]
            if rows:
                episodes.append({key: np.concatenate([r[key] for r in rows]) for key in rows[0]})
        return episodes


def _leaves_bounds(space: Box, row: np.ndarray, previous: np.ndarray) -> bool:
    """Return whether several features leave their bounds. One alone may be declared too narrow."""
    low, high = space.low.ravel(), space.high.ravel()
    was_inside = np.all((low <= previous) & (previous <= high))
    return bool(was_inside and np.count_nonzero((row < low) | (row > high)) > 1)


def _is_shifted(last: np.ndarray, previous: np.ndarray, frame_count: int, axis: int) -> bool:
    """Return whether the older frames of each row are those of `previous`, or a reset's zeros."""
    if last.shape[axis] % frame_count:
        return False
    older = np.stack(np.split(last, frame_count, axis)[:-1], axis=1)
    newer = np.stack(np.split(previous, frame_count, axis)[1:], axis=1)
    return all(np.array_equal(a, b) or not a.any() for a, b in zip(older, newer, strict=True))
