"""Self-play with reward shaping for entering enclosed regions.

The policy still pursues apples, but traps itself sooner as `enclosure_reward` increases. That sets
the strength of the ladder's weakest agents without random actions.
"""

from typing import Any

import numpy as np

from agents.algorithms.sb3_self_play import SB3SelfPlayLearner
from agents.algorithms.seat_envs import SelfPlayEnv
from agents.duel.settings import EnclosureShapingSettings
from agents.policies.mlp import MlpPolicy
from game.core.options import Options
from game.snake.duel.observation_layout import MEAN_START, SnakeFeature
from game.snake.duel.spec import DUEL

_FREE_AREA_INDEX = MEAN_START + SnakeFeature.FREE_AREA


class EnclosureShapingEnv(SelfPlayEnv):
    def __init__(
        self,
        env_count: int,
        pool_share: float,
        pool: list[MlpPolicy],
        options: Options,
        enclosure_reward: float,
    ) -> None:
        super().__init__(DUEL, env_count, pool_share, pool, options)
        self._enclosure_reward = enclosure_reward

    def step(self, actions: np.ndarray) -> tuple[Any, ...]:
        rows = self._joint_observations[self._is_learner]
        enclosure = 1 - rows[np.arange(self.num_envs), actions, _FREE_AREA_INDEX]
        observations, rewards, *remainder = super().step(actions)
        return observations, rewards + self._enclosure_reward * enclosure, *remainder


class EnclosureShapingLearner(SB3SelfPlayLearner):
    settings: EnclosureShapingSettings

    def make_vector_env(self, env_count: int, options: Options) -> SelfPlayEnv:
        settings = self.settings
        return EnclosureShapingEnv(
            env_count, settings.pool_share, self._pool, options, settings.enclosure_reward
        )
