"""The action distribution for a Discrete or MultiDiscrete space."""

import numpy as np
from gymnasium import spaces

from game.runtime.jit import jit


class Categorical:
    """One softmax per component of the action, over consecutive slices of the actor's logits.

    Masks have the layout of the logits. A slice whose mask excludes every action is not masked.
    """

    action_dtype = np.int64
    log_std_size = 0

    def __init__(self, space: spaces.Discrete | spaces.MultiDiscrete) -> None:
        self._space = space
        sizes = np.ravel(space.n if isinstance(space, spaces.Discrete) else space.nvec)
        self._offsets = np.array([0, *np.cumsum(sizes)], np.int64)
        self.action_size = len(sizes)
        self.output_size = int(self._offsets[-1])

    def set_parameters(self, outputs: np.ndarray, log_std: np.ndarray, masks: np.ndarray) -> None:
        self._probabilities, self._log_probabilities = np.empty((2, *outputs.shape), np.float32)
        _apply_softmax(outputs, masks, self._offsets, self._probabilities, self._log_probabilities)

    def sample_actions(self, rng: np.random.Generator) -> np.ndarray:
        actions = np.empty((len(self._probabilities), self.action_size), np.int64)
        _invert_cdf(self._probabilities, self._offsets, rng.random(actions.shape), actions)
        return actions

    def convert_actions(self, actions: np.ndarray) -> np.ndarray:
        """Return `actions` as elements of the space."""
        space = self._space
        return np.add(actions.reshape(-1, *space.shape or ()), space.start).astype(space.dtype)

    def compute_log_probabilities(self, actions: np.ndarray) -> np.ndarray:
        totals = np.empty(len(actions), np.float32)
        _sum_selected(self._log_probabilities, self._offsets, actions, totals)
        return totals

    def backpropagate(
        self,
        actions: np.ndarray,
        log_probability_gradients: np.ndarray,
        entropy_gradient: float,
        log_std_gradient: np.ndarray,
    ) -> tuple[np.ndarray, float]:
        """Return the logits' gradients and the sum of the entropies."""
        logit_gradients = np.empty_like(self._probabilities)
        entropy_sum = _backpropagate_softmax(
            self._probabilities,
            self._log_probabilities,
            self._offsets,
            actions,
            log_probability_gradients,
            entropy_gradient,
            logit_gradients,
        )
        return logit_gradients, entropy_sum


@jit
def _apply_softmax(
    logits: np.ndarray,
    masks: np.ndarray,
    offsets: np.ndarray,
    probabilities: np.ndarray,
    log_probabilities: np.ndarray,
) -> None:
    """A masked action gets probability 0 and a finite log-probability, so that p log p is 0."""
    for row in range(len(logits)):
        for component in range(len(offsets) - 1):
            start, stop = offsets[component], offsets[component + 1]
            has_allowed_action = False
            for j in range(start, stop):
                has_allowed_action |= masks[row, j]
            maximum = np.float32(-np.inf)  # subtracted, so that `exp` cannot overflow
            for j in range(start, stop):
                if masks[row, j] or not has_allowed_action:
                    maximum = max(maximum, logits[row, j])
            total = np.float32(0)
            for j in range(start, stop):
                is_allowed = masks[row, j] or not has_allowed_action
                probabilities[row, j] = np.exp(logits[row, j] - maximum) if is_allowed else 0
                total += probabilities[row, j]
            log_total = np.log(total)
            for j in range(start, stop):
                probabilities[row, j] /= total
                log_probabilities[row, j] = logits[row, j] - maximum - log_total


@jit
def _invert_cdf(
    probabilities: np.ndarray, offsets: np.ndarray, quantiles: np.ndarray, actions: np.ndarray
) -> None:
    for row in range(len(actions)):
        for component in range(len(offsets) - 1):
            start, remainder = offsets[component], quantiles[row, component]
            action = 0
            for j in range(start, offsets[component + 1]):
                # The probabilities may sum to just under 1, so never select a masked action.
                if remainder >= 0 and probabilities[row, j] > 0:
                    action = j - start
                remainder -= probabilities[row, j]
            actions[row, component] = action


@jit
def _sum_selected(
    values: np.ndarray, offsets: np.ndarray, actions: np.ndarray, totals: np.ndarray
) -> None:
    for row in range(len(actions)):
        totals[row] = 0
        for component in range(len(offsets) - 1):
            totals[row] += values[row, offsets[component] + actions[row, component]]


@jit
def _backpropagate_softmax(
    probabilities: np.ndarray,
    log_probabilities: np.ndarray,
    offsets: np.ndarray,
    actions: np.ndarray,
    log_probability_gradients: np.ndarray,
    entropy_gradient: float,
    logit_gradients: np.ndarray,
) -> float:
    """For logit j: ∂ log p(a) = [j = a] − p(j), and ∂ entropy = −p(j) (log p(j) + entropy)."""
    entropy_sum = 0.0
    for row in range(len(actions)):
        gradient = log_probability_gradients[row]
        for component in range(len(offsets) - 1):
            start, stop = offsets[component], offsets[component + 1]
            entropy = 0.0
            for j in range(start, stop):
                entropy -= probabilities[row, j] * log_probabilities[row, j]
            for j in range(start, stop):
                entropy_term = entropy_gradient * (log_probabilities[row, j] + entropy)
                logit_gradients[row, j] = -probabilities[row, j] * (gradient + entropy_term)
            logit_gradients[row, start + actions[row, component]] += gradient
            entropy_sum += entropy
    return entropy_sum
