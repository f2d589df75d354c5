"""Statistics of the episodes that span consecutive rollouts."""

from collections import deque
from statistics import fmean

import numpy as np

from agents.algorithms.fast_ppo.advantages import accumulate_episodes

_WINDOW_SIZE = 100  # in episodes


class EpisodeStatistics:
    def __init__(self, env_count: int, gamma: float) -> None:
        self._discounts = (1.0, 1.0, float(gamma))
        self._totals = np.zeros((3, env_count))  # return, length and discounted return so far
        self._returns: deque[float] = deque(maxlen=_WINDOW_SIZE)
        self._lengths: deque[float] = deque(maxlen=_WINDOW_SIZE)

    def record_rollout(self, rewards: np.ndarray, dones: np.ndarray) -> np.ndarray:
        """Record finished episodes, and return the discounted sum of past rewards at each step."""
        returns, lengths, discounted_returns = sums = np.empty((3, *rewards.shape))
        for i, values in enumerate((rewards, np.ones_like(rewards), rewards)):
            accumulate_episodes(values, dones, self._discounts[i], self._totals[i], sums[i])
        self._returns.extend(returns[dones].tolist())
        self._lengths.extend(lengths[dones].tolist())
        return discounted_returns

    def get_metrics(self) -> dict[str, float]:
        if not self._returns:
            return {}
        return {
            "rollout/ep_rew_mean": fmean(self._returns),
            "rollout/ep_len_mean": fmean(self._lengths),
        }
