"""Finite-horizon dynamic programming on FrozenLake's transition table."""

from functools import lru_cache
from typing import Any

import numpy as np
from gymnasium.envs.toy_text.frozen_lake import FrozenLakeEnv

from game.classic.lake_maps import get_map_rows, get_move_limit
from game.classic.state import LakeAction, LakeState
from game.core.options import Options

# Too close to 1 to change a displayed probability. It breaks ties in favor of shorter paths.
_DISCOUNT = 1 - 1e-10


class LakeOracle:
    def __init__(self, rules: Options) -> None:
        self._action_values = _compute_action_values(get_map_rows(rules), rules["is_slippery"])

    def move_values(self, state: LakeState) -> np.ndarray:
        return self._action_values[state.moves_left, state.cell].copy()


def build_transition_model(
    rows: tuple[str, ...], is_slippery: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Return transition probabilities (cell, action, next cell) and mean rewards (cell, action)."""
    desc: Any = [list(row) for row in rows]  # Gymnasium misreads a list of one-letter strings
    lake = FrozenLakeEnv(desc=desc, is_slippery=is_slippery)
    rewards = np.zeros((len(lake.P), len(LakeAction)))
    transitions = np.zeros((*rewards.shape, len(lake.P)))
    for cell, action in np.ndindex(rewards.shape):
        for probability, next_cell, reward, _ in lake.P[cell][action]:
            transitions[cell, action, next_cell] += probability
            rewards[cell, action] += probability * reward
    return transitions, rewards


@lru_cache(maxsize=8)
def _compute_action_values(rows: tuple[str, ...], is_slippery: bool) -> np.ndarray:
    """Return the optimal success probabilities, indexed by (remaining moves, cell, action)."""
    transitions, rewards = build_transition_model(rows, is_slippery)
    values = np.zeros((get_move_limit(rows) + 1, *rewards.shape))
    transitions *= _DISCOUNT
    for horizon in range(1, len(values)):
        values[horizon] = rewards + transitions @ values[horizon - 1].max(axis=1)
    return values
