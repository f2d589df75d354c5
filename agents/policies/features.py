"""Splits a batch into observations, and an observation into its numbers."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from gymnasium.spaces import Dict, Space, Tuple
from gymnasium.vector.utils import batch_space, iterate

from agents.specs.card import Card


def iterate_observations(card: Card, observations: Any) -> Iterable[Any]:
    if isinstance(observations, np.ndarray):
        return observations
    return iterate(batch_space(card.decoded_observation_space), observations)


def list_features(space: Space, observation: Any) -> list[float]:
    """Return the numbers in `observation`. Unlike `flatten`, this one-hot encodes nothing."""
    if isinstance(space, Dict | Tuple):
        keys: Iterable[Any] = space.keys() if isinstance(space, Dict) else range(len(space))
        return [value for key in keys for value in list_features(space[key], observation[key])]
    return np.asarray(observation, float).ravel().tolist()
