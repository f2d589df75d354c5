"""Restarts lost episodes from an earlier state of the same episode.

A good policy fails once in thousands of steps. Restarts spend more steps where it still fails.
"""

from typing import Any

import numpy as np
from gymnasium.vector import VectorWrapper

from agents.training.training_env import TrainingEnv
from game.core.errors import ArenaError


class RestartingEnv(VectorWrapper):
    """With `probability`, an episode that ends on a negative reward resumes from a snapshot.

    The snapshot is `interval` to 2 × `interval` steps old, and gets the next episode's seed.
    """

    env: TrainingEnv

    def __init__(self, env: TrainingEnv, probability: float, interval: int) -> None:
        super().__init__(env)
        self._batch: Any = getattr(env.unwrapped, "batch", None)
        if not self._batch or not self._batch.board_arrays:
            raise ArenaError("These episodes cannot be restarted. Add --set restart=0.")
        self._probability, self._interval = probability, interval

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        result = self.env.reset(seed=seed)
        self._rng = np.random.default_rng(seed).spawn(1)[0]
        self._step_count = 0
        self._older, self._newer = self._take_snapshot(), self._take_snapshot()
        return result

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        if len(finished := (terminated | truncated).nonzero()[0]):
            lost = finished[rewards[finished] < 0]
            if len(restarted := lost[self._rng.random(len(lost)) < self._probability]):
                self._restore_boards(restarted)
                observations[restarted] = self._batch.get_observations(restarted)
            for array, older, newer in zip(
                self._batch.board_arrays, self._older, self._newer, strict=True
            ):
                older[finished] = newer[finished] = array[finished]
        self._step_count += 1
        if self._step_count % self._interval == 0:
            self._older, self._newer = self._newer, self._take_snapshot()
        return observations, rewards, terminated, truncated, info

    def action_masks(self) -> np.ndarray:
        return self.env.action_masks()

    def _take_snapshot(self) -> list[np.ndarray]:
        return [array.copy() for array in self._batch.board_arrays]

    def _restore_boards(self, indices: np.ndarray) -> None:
        games = self._batch.games
        seeds = {name: games[name][indices] for name in ("seed", "first_seed", "episodes")}
        for array, older in zip(self._batch.board_arrays, self._older, strict=True):
            array[indices] = older[indices]
        for name, values in seeds.items():
            games[name][indices] = values
