"""The shipped agents. They share one search, and differ in its weights and limits."""

from pathlib import Path

import numpy as np

from agents.battlesnake.evaluation import LAYER_SIZES
from agents.battlesnake.features import SharedFeature, SideFeature, build_weights
from agents.battlesnake.player import SearchPlayer
from agents.policies.network import Network
from agents.storage.agent_file import open_agent_file
from game.core.options import Options

_NETWORK_NODE_BUDGET = 1400  # takes as long as the solver's larger budget

# A value network learns a correction to these, so a change requires retraining the champion.
SOLVER_WEIGHTS = build_weights(
    {
        SideFeature.TERRITORY: 2.0,
        SideFeature.EMPTY_CELLS: 0.6,
        SideFeature.HAZARD_CELLS: -0.9,
        SideFeature.EDGE_CELLS: -0.3,
        SideFeature.CELLS_WITHIN_4: 0.2,
        SideFeature.ENCLOSURE: -2.0,
        SideFeature.FOOD_COUNT: 0.3,
        SideFeature.FOOD_PROXIMITY: 0.3,
        SideFeature.HEALTH: 0.2,
        SideFeature.HUNGER: -1.5,
        SideFeature.CENTER_DISTANCE: -0.2,
        SideFeature.IS_ON_HAZARD: -0.2,
    },
    {
        SharedFeature.LENGTH_LEAD: 1.4,
        SharedFeature.RIVAL_COMPARISON: 0.1,
        SharedFeature.OPPONENT_COUNT: -1.0,
    },
)


def create_rookie(rules: Options) -> SearchPlayer:
    weights = build_weights(
        {
            SideFeature.FOOD_PROXIMITY: 1.0,
            SideFeature.HEALTH: 1.0,
            SideFeature.CELLS_WITHIN_4: -0.3,
        },
        {SharedFeature.LENGTH_LEAD: 4.0},
        opponent_factor=0.0,
    )
    return SearchPlayer(weights, max_turns=1)


def create_skilled(rules: Options) -> SearchPlayer:
    weights = build_weights(
        {SideFeature.FOOD_PROXIMITY: 1.0, SideFeature.HEALTH: 1.0, SideFeature.ENCLOSURE: -2.0},
        {SharedFeature.LENGTH_LEAD: 4.0},
        opponent_factor=0.0,
    )
    return SearchPlayer(weights, max_turns=1)


def create_expert(rules: Options) -> SearchPlayer:
    return SearchPlayer(SOLVER_WEIGHTS, max_turns=2)


def create_solver(rules: Options) -> SearchPlayer:
    return SearchPlayer(SOLVER_WEIGHTS)


def load_search_player(path: Path) -> SearchPlayer:
    """Return the player for an agent file that `value_learner` wrote, such as the champion's."""
    layers = load_value_network(path).layers
    return SearchPlayer(SOLVER_WEIGHTS, layers, node_budget=_NETWORK_NODE_BUDGET)


def load_value_network(path: Path) -> Network:
    with open_agent_file(path) as (_, file):
        network = Network(
            (file.get_tensor(f"actor.{index}.weights"), file.get_tensor(f"actor.{index}.biases"))
            for index in range(len(LAYER_SIZES) - 1)
        )
        if (
            network.layer_sizes != LAYER_SIZES
            or not np.isfinite(network.flatten_parameters()).all()
        ):
            raise ValueError(f"The layers must be finite and have the sizes {LAYER_SIZES}.")
    return network
