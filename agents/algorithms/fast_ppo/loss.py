"""PPO's loss and its gradient.

loss = policy loss + value_coefficient × value loss − entropy_coefficient × entropy
"""

from typing import NamedTuple

import numpy as np

from agents.algorithms.fast_ppo.actor_critic import ActorCritic
from game.runtime.jit import jit

# SB3's names for the elements of `compute_gradient`'s result.
LOSS_NAMES = ("policy_gradient_loss", "value_loss", "approx_kl", "clip_fraction", "entropy_loss")


class Samples(NamedTuple):
    """Transitions to train on, one per row."""

    observations: np.ndarray
    masks: np.ndarray
    actions: np.ndarray
    log_probabilities: np.ndarray  # of `actions`, under the policy that sampled them
    advantages: np.ndarray
    returns: np.ndarray  # the critic's targets


def compute_gradient(
    model: ActorCritic,
    samples: Samples,
    minibatch: np.ndarray,
    shard: slice,
    entropy_coefficient: float,
) -> np.ndarray:
    """Write `model.gradient` for the samples at `minibatch[shard]`, and return the loss's terms.

    Summed over the shards, both equal those of the whole minibatch.
    """
    settings, distribution = model.hyperparameters, model.distribution
    indices = minibatch[shard]
    actions = samples.actions.take(indices, axis=0)
    outputs, values = model.compute_outputs(samples.observations.take(indices, axis=0))
    distribution.set_parameters(outputs, model.log_std, samples.masks.take(indices, axis=0))

    advantages = samples.advantages.take(indices)
    if settings.normalizes_advantages and len(minibatch) > 1:
        _standardize(advantages, samples.advantages.take(minibatch))

    log_probability_gradients, value_gradients = np.empty((2, len(indices)), np.float32)
    sums = _differentiate_losses(
        samples.log_probabilities.take(indices),
        advantages,
        samples.returns.take(indices),
        distribution.compute_log_probabilities(actions),
        values,
        len(minibatch),
        float(settings.clip_range),
        float(settings.value_coefficient),
        log_probability_gradients,
        value_gradients,
    )
    entropy_gradient = -entropy_coefficient / len(minibatch)
    output_gradients, entropy_sum = distribution.backpropagate(
        actions, log_probability_gradients, entropy_gradient, model.log_std_gradient
    )
    model.backpropagate(output_gradients, value_gradients)
    return np.array([*sums, -entropy_sum]) / len(minibatch)


@jit
def _differentiate_losses(
    old_log_probabilities: np.ndarray,
    advantages: np.ndarray,
    returns: np.ndarray,
    log_probabilities: np.ndarray,
    values: np.ndarray,
    batch_size: int,
    clip_range: float,
    value_coefficient: float,
    log_probability_gradients: np.ndarray,
    value_gradients: np.ndarray,
) -> tuple[float, float, float, float]:
    """Write the two gradients, and return the sums of the first four `LOSS_NAMES`."""
    policy_loss = value_loss = kl_divergence = clip_count = 0.0
    for row in range(len(values)):
        advantage = advantages[row]
        log_ratio = log_probabilities[row] - old_log_probabilities[row]
        ratio = np.exp(log_ratio)
        objective = advantage * ratio
        clipped_objective = advantage * min(max(ratio, 1 - clip_range), 1 + clip_range)
        policy_loss -= min(objective, clipped_objective)
        # The clipped objective is constant, so a ratio that has moved far enough has no gradient.
        is_clipped = ratio > 1 + clip_range if advantage > 0 else ratio < 1 - clip_range
        log_probability_gradients[row] = 0 if is_clipped else -objective / batch_size

        error = values[row] - returns[row]
        value_loss += error * error
        value_gradients[row] = 2 * value_coefficient * error / batch_size

        kl_divergence += ratio - 1 - log_ratio
        clip_count += abs(ratio - 1) > clip_range
    return policy_loss, value_loss, kl_divergence, clip_count


@jit
def _standardize(values: np.ndarray, population: np.ndarray) -> None:
    """Subtract the mean of `population` from `values`, and divide by its standard deviation."""
    total = squared_error = 0.0
    for value in population:
        total += value
    mean = total / len(population)
    for value in population:
        squared_error += (value - mean) ** 2
    std = np.sqrt(squared_error / (len(population) - 1)) + 1e-8
    for i in range(len(values)):
        values[i] = (values[i] - mean) / std
