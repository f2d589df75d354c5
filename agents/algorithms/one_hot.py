"""One-hot encoding of integer observations, and its equivalent as a ReLU layer."""

from collections.abc import Sequence

import numpy as np

from agents.policies.network import Layer


def encode_one_hot(observations: np.ndarray, value_count: int) -> np.ndarray:
    """Return `value_count - 1` indicators per element. The value 0 has none, so rows are sparse."""
    codes = np.eye(value_count, dtype=np.float32)[:, 1:]
    return codes.take(observations, axis=0).reshape(len(observations), -1)


def fold_one_hot(layers: Sequence[Layer], value_count: int) -> list[Layer]:
    """Return ReLU layers that compute `layers(encode_one_hot(observations, value_count))`.

    For an integer x, the indicator of x = k is relu(x − k + 1) − 2 relu(x − k) + relu(x − k − 1).
    A new first layer computes those ramps, and the next layer absorbs their combination.
    """
    (weights, biases), *other_layers = layers
    code_size = value_count - 1
    element_count = len(weights) // code_size
    ramp_layer = (
        np.eye(element_count).repeat(code_size, axis=1),
        -np.tile(np.arange(code_size), element_count),
    )
    differences = np.eye(code_size) - 2 * np.eye(code_size, k=-1) + np.eye(code_size, k=-2)
    ramp_weights = differences @ weights.reshape(element_count, code_size, -1)
    return [ramp_layer, (ramp_weights.reshape(weights.shape), biases), *other_layers]
