"""Lets FrozenLake's `model` recipes plan on a user's observation that identifies the cell."""

from dataclasses import replace
from typing import Any

import numpy as np

from agents.specs.learners.tabular import TabularModelSettings
from game.catalog import get_game
from game.core.errors import ArenaError, PlayerError
from game.core.options import Options

_MAX_TABLE_SIZE = 2**20  # cells × numbers in an observation


class LakeModelSettings(TabularModelSettings, frozen=True, kw_only=True):
    def resolve_changes(self, changes: Options, options: Options) -> dict[str, Any]:
        if options.get("observation") and list_cell_observations(options) is None:
            raise ArenaError(
                "This recipe can use --observation only if it depends on the cell alone, and "
                "differs between cells. Use --recipe ppo-explore."
            )
        return super().resolve_changes(changes, options)


def select_observation_recipe(options: Options) -> str:
    """On a long map, PPO's undirected exploration may never reach the only reward."""
    return "ppo-explore" if list_cell_observations(options) is None else "model"


def list_cell_observations(options: Options) -> np.ndarray | None:
    """Return the flat observation of each non-terminal cell, or None unless that is one-to-one."""
    from game.envs.user_functions import load_observation_function  # imports Gymnasium

    spec = get_game("frozenlake")
    options = spec.resolve_options(options)
    function = load_observation_function(spec, options)
    assert function
    simulation = spec.make_simulation(spec.split_options(options)[0])
    simulation.reset(0)
    start = simulation.get_turn(0).state
    cells = [cell for cell, letter in enumerate("".join(start.rows)) if letter in "SF"]
    if len(cells) * np.prod(spec.get_observation_shape(options)) > _MAX_TABLE_SIZE:
        return None
    histories: list[dict[str, Any]] = [{}] + [
        {"action": index % 4, "moves": moves, "moves_left": start.moves_left - moves}
        | {"came_from": cells[index % len(cells)]}
        for index, moves in enumerate((1, 2, start.moves_left // 2, start.moves_left - 1))
    ]
    states = [replace(start, cell=cell, **history) for history in histories for cell in cells]
    try:
        observations = function.compute_observations(states, lambda _: "")
    except PlayerError:  # some of these states are unreachable; training reports a real error
        return None
    tables = observations.reshape(len(histories), len(cells), -1)
    is_one_to_one = (tables == tables[0]).all() and len(np.unique(tables[0], axis=0)) == len(cells)
    return tables[0] if is_one_to_one else None
