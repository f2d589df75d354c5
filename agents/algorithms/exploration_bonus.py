"""PPO with a count-based exploration bonus, for sparse rewards and recurring observations."""

from typing import Any
from zlib import crc32

import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper

from agents.algorithms.fast_ppo.learner import FastPPOLearner
from agents.training.job import Job
from game.core.options import Options

_BUCKET_COUNT = 2**20
_INITIAL_SCALE = 0.1
_DECAY_FRACTION = 0.5  # of the budget; the remainder optimizes the env's reward alone


class ExplorationBonus:
    """`scale` / √(visit count) for each observation. A resumed run starts new counts."""

    def __init__(self) -> None:
        self.scale = _INITIAL_SCALE
        self._visit_counts = np.zeros(_BUCKET_COUNT, np.int64)

    def record_visits(self, observations: np.ndarray) -> np.ndarray:
        """Count a visit to each of `observations`, and return their bonuses."""
        keys = [crc32(observation.tobytes()) % _BUCKET_COUNT for observation in observations]
        np.add.at(self._visit_counts, keys, 1)
        return self.scale / np.sqrt(self._visit_counts[keys])


class BonusEnv(VectorWrapper):
    def __init__(self, env: VectorEnv, bonus: ExplorationBonus) -> None:
        super().__init__(env)
        self._bonus = bonus

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        if self._bonus.scale:
            rewards = rewards + self._bonus.record_visits(observations) * ~(terminated | truncated)
        return observations, rewards, terminated, truncated, info

    def action_masks(self) -> np.ndarray:
        return self.env.action_masks()  # type: ignore[attr-defined]


class ExploringPPOLearner(FastPPOLearner):
    def __init__(self, job: Job) -> None:
        self._bonus = ExplorationBonus()
        super().__init__(job)

    def make_vector_env(self, env_count: int, options: Options) -> VectorEnv:
        return BonusEnv(super().make_vector_env(env_count, options), self._bonus)

    def train_iteration(self, progress: float) -> int:
        self._bonus.scale = _INITIAL_SCALE * max(0, 1 - progress / _DECAY_FRACTION)
        return super().train_iteration(progress)
