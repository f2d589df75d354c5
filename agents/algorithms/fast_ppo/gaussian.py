"""The action distribution for a Box space."""

import math

import numpy as np
from gymnasium import spaces

_LOG_SQRT_TWO_PI = math.log(2 * math.pi) / 2


class DiagonalGaussian:
    """The actor outputs the means. `log_std` is a parameter that is independent of the state."""

    action_dtype = np.float32

    def __init__(self, space: spaces.Box) -> None:
        self._space = space
        self.output_size = self.action_size = self.log_std_size = math.prod(space.shape)

    def set_parameters(self, outputs: np.ndarray, log_std: np.ndarray, masks: np.ndarray) -> None:
        self._means, self._std = outputs, np.exp(log_std)
        self._log_normalizer = float(log_std.sum()) + self.action_size * _LOG_SQRT_TWO_PI

    def sample_actions(self, rng: np.random.Generator) -> np.ndarray:
        return self._means + self._std * rng.standard_normal(self._means.shape, np.float32)

    def convert_actions(self, actions: np.ndarray) -> np.ndarray:
        """Return `actions` as elements of the space. The loss uses the unclipped actions."""
        space = self._space
        return actions.reshape(-1, *space.shape).clip(space.low, space.high).astype(space.dtype)

    def compute_log_probabilities(self, actions: np.ndarray) -> np.ndarray:
        z_scores = (actions - self._means) / self._std
        return -0.5 * np.vecdot(z_scores, z_scores) - self._log_normalizer

    def backpropagate(
        self,
        actions: np.ndarray,
        log_probability_gradients: np.ndarray,
        entropy_gradient: float,
        log_std_gradient: np.ndarray,
    ) -> tuple[np.ndarray, float]:
        """Write `log_std_gradient`. Return the means' gradients and the sum of the entropies."""
        z_scores = (actions - self._means) / self._std
        log_std_gradient[:] = log_probability_gradients @ (z_scores * z_scores - 1)
        log_std_gradient += entropy_gradient * len(actions)
        entropy = self._log_normalizer + self.action_size / 2
        return log_probability_gradients[:, None] * z_scores / self._std, entropy * len(actions)
