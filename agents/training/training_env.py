"""Seeds the episodes of a vector env for training.

Default seeding starts env i on seed + i, so nearby training seeds would share episodes, and
autoreset may draw a validation seed. Here, one generator draws them below `FIRST_VALIDATION_SEED`.
"""

from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper

from game.core.seeds import FIRST_VALIDATION_SEED


class TrainingEnv(VectorWrapper):
    """`reset` must be given a seed, from which all episode seeds are derived."""

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        self._rng = np.random.default_rng(seed)
        observations = reset_episodes(self.env, self._rng)
        assign_next_seeds(self.env, self._rng)
        return observations, {}

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        result = self.env.step(actions)
        assign_next_seeds(self.env, self._rng)
        return result

    def action_masks(self) -> np.ndarray:
        return self.env.action_masks()  # type: ignore[attr-defined]


def reset_episodes(env: VectorEnv, rng: np.random.Generator) -> np.ndarray:
    """Reset `env` with seeds from `rng`, and return its observations."""
    if batch := getattr(env, "batch", None):
        batch.set_seeds(batch.all_indices, _draw_seeds(rng, len(batch.all_indices)))
        return env.reset()[0]
    # A Gymnasium env accepts only an initial seed: autoreset continues that seed's generator.
    return env.reset(seed=_draw_seeds(rng, env.num_envs))[0]  # type: ignore[arg-type]


def assign_next_seeds(env: VectorEnv, rng: np.random.Generator) -> None:
    """Set the seed that autoreset will use, on each board that has just begun an episode."""
    if batch := getattr(env, "batch", None):
        indices = batch.games["episodes"].nonzero()[0]
        if len(indices):
            batch.set_seeds(indices, _draw_seeds(rng, len(indices)))


def _draw_seeds(rng: np.random.Generator, count: int) -> list[int]:
    return rng.integers(FIRST_VALIDATION_SEED, size=count).tolist()
