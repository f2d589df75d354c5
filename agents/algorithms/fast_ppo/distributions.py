"""Selects the policy's action distribution for an action space."""

from gymnasium import spaces

from agents.algorithms.fast_ppo.categorical import Categorical
from agents.algorithms.fast_ppo.gaussian import DiagonalGaussian


def make_distribution(action_space: spaces.Space) -> Categorical | DiagonalGaussian:
    """Return a distribution. Its `set_parameters` must precede sampling or evaluation."""
    if isinstance(action_space, spaces.Discrete | spaces.MultiDiscrete):
        return Categorical(action_space)
    if isinstance(action_space, spaces.Box):
        return DiagonalGaussian(action_space)
    raise ValueError(f"action_space must be Discrete, MultiDiscrete or Box, got {action_space}.")
