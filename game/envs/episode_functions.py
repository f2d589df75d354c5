"""Users' observation and reward functions for one env that is not a `Batch`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from game.core.options import Options
from game.core.player import Action
from game.core.spec import GameSpec
from game.envs.user_functions import (
    format_location,
    load_observation_function,
    load_reward_function,
)


class EpisodeFunctions:
    """Follows an env's resets and steps. Each function may be None."""

    def __init__(self, spec: GameSpec, options: Options) -> None:
        self.observation_function = load_observation_function(spec, options)
        self.reward_function = load_reward_function(spec, options)
        self._seed: int | None = None
        self._unseeded_reset_count = 0
        self._state: Any = None  # the latest snapshot, which only a reward function needs

    def start_episode(self, seed: int | None, get_state: Callable[[], Any]) -> None:
        """Record a reset. Without a `seed`, the env continues its previous seed's generator."""
        self._unseeded_reset_count += 1
        if seed is not None:
            self._seed, self._unseeded_reset_count = seed, 0
        self._state = get_state() if self.reward_function else None

    def compute_reward(self, action: Action, next_state: Any) -> float:
        assert self.reward_function
        state, self._state = self._state, next_state
        return self.reward_function.compute_rewards(
            [state], [action], [next_state], lambda _: self._format_location(next_state)
        )[0]

    def compute_observation(self, get_state: Callable[[], Any]) -> np.ndarray:
        assert self.observation_function
        state = self._state if self.reward_function else get_state()
        return self.observation_function.compute_observations(
            [state], lambda _: self._format_location(state)
        )[0]

    def _format_location(self, state: Any) -> str:
        seed = str(self._seed)
        if self._seed is not None and self._unseeded_reset_count:
            seed += f", episode {self._unseeded_reset_count + 1}"
        return format_location(seed, state.moves)
