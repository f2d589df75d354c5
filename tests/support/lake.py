"""Exact policy evaluation on FrozenLake."""

from dataclasses import replace

import numpy as np

from game.classic.lake_maps import get_map_rows
from game.classic.lake_oracle import build_transition_model
from game.classic.spec import FROZENLAKE
from game.core.options import Options
from game.core.player import Player


def compute_success_probability(player: Player, rules: Options) -> float:
    """Return the success probability of a `player` that depends only on `cell` and `moves_left`."""
    transitions, rewards = build_transition_model(get_map_rows(rules), rules["is_slippery"])
    simulation = FROZENLAKE.make_simulation(rules)
    simulation.reset(0)
    start, cells = simulation.get_state(), np.arange(len(rewards))
    values = np.zeros(len(cells))
    for horizon in range(1, start.moves_left + 1):
        turns = [replace(start, cell=cell, moves_left=horizon).as_turn() for cell in cells]
        policy_index = (cells, np.array([player.act(turn) for turn in turns]))
        values = rewards[policy_index] + transitions[policy_index] @ values
    return float(values[start.cell])
