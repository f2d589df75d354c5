"""Value iteration over a given or learned transition model."""

from collections.abc import Callable

import numpy as np

from game.runtime.jit import jit

# Maps states (n, 2) to next states (n, actions, 2) and termination flags (n, actions).
TransitionModel = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]

_CONVERGENCE_TOLERANCE = 1e-4


class GridPlanner:
    """Minimum steps to termination over a 2-D state space, interpolated from a grid."""

    def __init__(
        self,
        model: TransitionModel,
        low: np.ndarray,
        high: np.ndarray,
        grid_size: int,
        horizon: int,
    ) -> None:
        self._model, self._low, self._grid_size = model, low, grid_size
        self._spacing = (high - low) / (grid_size - 1)
        states = low + np.indices((grid_size, grid_size)).reshape(2, -1).T * self._spacing
        next_states, terminated = model(states)
        corners, weights = self._get_bilinear_weights(next_states)
        weights[terminated] = 0
        self._values = np.zeros(grid_size * grid_size)
        for _ in range(horizon):
            if _sweep_values(self._values, corners, weights) < _CONVERGENCE_TOLERANCE:
                break

    def compute_action_values(self, states: np.ndarray) -> np.ndarray:
        """Return (states, actions) Q-values: the negated number of remaining steps."""
        next_states, terminated = self._model(states)
        corners, weights = self._get_bilinear_weights(next_states)
        return np.where(terminated, 0, (self._values[corners] * weights).sum(axis=-1)) - 1

    def _get_bilinear_weights(self, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the indices and weights of the four grid points around each of `states`."""
        grid_size = self._grid_size
        coordinates = ((states - self._low) / self._spacing).clip(0, grid_size - 1 - 1e-9)
        cell = coordinates.astype(np.int32)
        x, y = np.moveaxis(coordinates - cell, -1, 0)
        first_corner = cell[..., :1] * grid_size + cell[..., 1:]
        weights = np.stack([(1 - x) * (1 - y), (1 - x) * y, x * (1 - y), x * y], axis=-1)
        return first_corner + np.array([0, 1, grid_size, grid_size + 1], np.int32), weights.astype(
            np.float32
        )


@jit
def _sweep_values(values: np.ndarray, corners: np.ndarray, weights: np.ndarray) -> float:
    """Run one in-place sweep of value iteration and return the largest change."""
    max_change = 0.0
    for state in range(len(values)):
        best_value = -np.inf
        for action in range(corners.shape[1]):
            value = -1.0
            for corner in range(4):
                value += weights[state, action, corner] * values[corners[state, action, corner]]
            best_value = max(best_value, value)
        max_change = max(max_change, abs(best_value - values[state]))
        values[state] = best_value
    return max_change
