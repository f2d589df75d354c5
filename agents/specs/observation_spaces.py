"""Describes a game's observations as they are before flattening."""

import math

import numpy as np
from gymnasium import spaces

from agents.specs.settings import list_user_functions
from game.core.options import Options
from game.core.spec import GameSpec


def get_source_observation_space(spec: GameSpec, options: Options) -> spaces.Space:
    """Return the adapted env's own space, or else the space of the observation in `options`."""
    if spec.source_env_id and "observation" not in list_user_functions(options):
        return spec.describe_source_env(spec.split_options(options)[0]).source_observation_space
    return spec.observation_space(options)


def count_states(space: spaces.Space) -> float:
    """Return the number of elements of `space`, which is infinite unless it is discrete."""
    match space:
        case spaces.Discrete():
            return float(space.n)
        case spaces.MultiDiscrete():
            sizes = space.nvec.ravel().tolist()
        case spaces.MultiBinary():
            sizes = [2] * spaces.flatdim(space)
        case spaces.Box() if not np.issubdtype(space.dtype or float, np.floating):
            sizes = (space.high.astype(float) - space.low + 1).ravel().tolist()
        case spaces.Tuple():
            sizes = [*map(count_states, space.spaces)]
        case spaces.Dict():
            sizes = [*map(count_states, space.spaces.values())]
        case _:
            return math.inf
    return math.prod(map(float, sizes))
