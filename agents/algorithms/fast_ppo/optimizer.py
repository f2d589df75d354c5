"""Adam with gradient clipping, on a flat parameter vector."""

import math

import numpy as np

from game.runtime.jit import jit

_BETA_1, _BETA_2 = 0.9, 0.999
# The moments of an unused weight decay to subnormal numbers, which are slow on many processors.
_MIN_MOMENT = 1e-30


class Adam:
    def __init__(
        self, parameters: np.ndarray, max_gradient_norm: float, epsilon: float = 1e-5
    ) -> None:
        self._epsilon = np.float32(epsilon)
        self._parameters = parameters
        self._max_gradient_norm = max_gradient_norm
        self.moments = np.zeros((2, len(parameters)), np.float32)
        self.step_count = np.zeros(1, np.int64)

    def apply_gradient(self, gradient: np.ndarray, learning_rate: float) -> None:
        norm = math.sqrt(gradient @ gradient)
        if not math.isfinite(norm):
            raise FloatingPointError(
                f"The gradient's norm is {norm}. Check that observations and rewards are finite, "
                "or lower learning_rate."
            )
        self.step_count += 1
        step_count = self.step_count.item()
        # The moments start at 0, so dividing by 1 − β^t removes their bias.
        _update_parameters(
            self._parameters,
            gradient,
            self.moments[0],
            self.moments[1],
            np.float32(min(1, self._max_gradient_norm / (norm + 1e-6))),
            np.float32(learning_rate / (1 - _BETA_1**step_count)),
            np.float32(1 / (1 - _BETA_2**step_count)),
            self._epsilon,
        )


@jit
def _update_parameters(
    parameters: np.ndarray,
    gradient: np.ndarray,
    first_moments: np.ndarray,
    second_moments: np.ndarray,
    gradient_scale: np.float32,
    step_size: np.float32,
    second_moment_scale: np.float32,
    epsilon: np.float32,
) -> None:
    for i in range(len(parameters)):
        value = gradient[i] * gradient_scale
        first = first_moments[i] + np.float32(1 - _BETA_1) * (value - first_moments[i])
        second = second_moments[i] + np.float32(1 - _BETA_2) * (value * value - second_moments[i])
        first_moments[i] = first if abs(first) > np.float32(_MIN_MOMENT) else np.float32(0)
        second_moments[i] = max(second, np.float32(_MIN_MOMENT))
        denominator = np.sqrt(second * second_moment_scale) + epsilon
        parameters[i] -= step_size * first / denominator
