"""Adapters that give Gymnasium's three envs named endings and typed states."""

from typing import Any

import numpy as np

from game.classic.lake_maps import get_map_rows, get_move_limit
from game.classic.state import (
    MAX_CAR_SPEED,
    MAX_CART_POSITION,
    CartPoleState,
    LakeState,
    MountainCarState,
)
from game.core.player import Action
from game.core.spec import GameSpec
from game.envs.gymnasium_adapter import GymnasiumAdapter


class CartPoleEnv(GymnasiumAdapter):
    supports_deepcopy = True

    def get_ending(self, terminated: bool) -> str:
        if not terminated:
            return "balanced"
        return "track" if abs(self.get_state().position) >= MAX_CART_POSITION else "fell"

    def get_state(self) -> CartPoleState:
        position, speed, angle, spin = self.observation.tolist()
        return CartPoleState(position, speed, angle, spin, self.action, self.moves, self.ending)


class MountainCarEnv(GymnasiumAdapter):
    """`speed_reward` shapes the reward. The score is always Gymnasium's return."""

    supports_deepcopy = True

    def __init__(self, game: GameSpec, /, render_mode: str | None = None, **options: Any) -> None:
        super().__init__(game, render_mode, **options)
        self._speed_weight = game.resolve_options(options)["speed_reward"] / MAX_CAR_SPEED

    def step(self, action: Action) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = super().step(action)
        if self._speed_weight and not self._functions.reward_function:
            reward += self._speed_weight * abs(float(self.observation[1]))
        return observation, reward, terminated, truncated, info

    def get_ending(self, terminated: bool) -> str:
        return "flag" if terminated else "time"

    def get_state(self) -> MountainCarState:
        position, speed = self.observation.tolist()
        return MountainCarState(position, speed, self.action, self.moves, self.ending)


class FrozenLakeEnv(GymnasiumAdapter):
    """The observation is the one-hot cell index, which is also SB3's encoding of it."""

    supports_deepcopy = True

    def __init__(self, game: GameSpec, /, render_mode: str | None = None, **options: Any) -> None:
        super().__init__(game, render_mode, **options)
        self._rows = get_map_rows(self.rules)
        self._move_limit = get_move_limit(self._rows)
        self._cell_count = len(self._rows) * len(self._rows[0])

    def get_observation(self) -> np.ndarray:
        one_hot = np.zeros(self._cell_count, np.float32)  # faster than the generic `flatten`
        one_hot[self.observation] = 1
        return one_hot

    def get_ending(self, terminated: bool) -> str:
        return "frisbee" if self.score else "hole" if terminated else "time"

    def get_state(self) -> LakeState:
        return LakeState(
            self._rows,
            self.rules["is_slippery"],
            cell=self.observation,
            moves_left=self._move_limit - self.moves,
            came_from=self.previous_observation,
            action=self.action,
            moves=self.moves,
            ending=self.ending,
        )
