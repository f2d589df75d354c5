"""Running normalization of observations and returns.

Both are affine and unclipped, so they can be folded into a network's first and last layers.
"""

from collections.abc import Sequence

import numpy as np

from agents.policies.network import Layer

_MIN_STD = 1e-4  # a column with a lower standard deviation counts as constant, and is not scaled


class RunningMoments:
    """The mean and standard deviation of each column of all rows so far; initially 0 and 1."""

    def __init__(self, column_count: int) -> None:
        self.state = np.zeros((3, column_count))  # count, mean, sum of squared deviations

    @property
    def mean(self) -> np.ndarray:
        return self.state[1]

    @property
    def std(self) -> np.ndarray:
        std = np.sqrt(self.state[2] / np.maximum(self.state[0], 1))
        return np.where(std > _MIN_STD, std, 1)

    def add_rows(self, rows: np.ndarray) -> None:
        """Merge the moments of `rows`, by the parallel algorithm of Chan et al."""
        count, mean, squared_deviations = self.state
        rows = rows.reshape(-1, len(mean))
        shift = rows.mean(axis=0, dtype=np.float64) - mean
        weight = len(rows) / (count + len(rows))
        squared_deviations += len(rows) * rows.var(axis=0, dtype=np.float64)
        squared_deviations += shift**2 * count * weight
        mean += shift * weight
        count += len(rows)


def fold_normalization(
    layers: Sequence[Layer], mean: np.ndarray, std: np.ndarray, output_scale: float = 1.0
) -> list[Layer]:
    """Return new layers that compute `output_scale * layers((inputs - mean) / std)`.

    `mean` and `std` are repeated if the inputs consist of several rows of their size.
    """
    (weights, biases), *other_layers = layers
    weights = weights / np.resize(std, len(weights))[:, None]
    folded = [(weights, biases - np.resize(mean, len(weights)) @ weights), *other_layers]
    folded[-1] = (folded[-1][0] * output_scale, folded[-1][1] * output_scale)
    return [(weights.astype(np.float32), biases.astype(np.float32)) for weights, biases in folded]


def unfold_normalization(
    layers: Sequence[Layer], mean: np.ndarray, std: np.ndarray, output_scale: float = 1.0
) -> list[Layer]:
    """Invert `fold_normalization`."""
    return fold_normalization(layers, -mean / std, 1 / std, 1 / output_scale)
