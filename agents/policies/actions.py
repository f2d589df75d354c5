"""Selects actions from a network's outputs, for Discrete, MultiDiscrete and Box action spaces."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box, MultiDiscrete

from agents.policies.policy import Prediction
from agents.specs.card import Card


def select_actions(
    card: Card,
    outputs: np.ndarray,
    masks: np.ndarray | None = None,
    rng: np.random.Generator | None = None,
    log_std: np.ndarray | None = None,
) -> Prediction:
    """Return the greedy action for each row of `outputs`, or a sample if `rng` is given.

    A row holds logits or Q-values, concatenated for MultiDiscrete, or the mean of a Box action.
    """
    space = card.decoded_action_space
    if isinstance(space, Box):
        if rng and log_std is not None:
            outputs = rng.normal(outputs, np.exp(log_std))
        actions = outputs.reshape(-1, *space.shape)
        if card.squashes_actions:
            actions = rescale_actions(np.tanh(actions), space)
        return Prediction(actions.clip(space.low, space.high).astype(space.dtype), outputs)
    if card.masked and masks is not None and masks.size:
        outputs = np.where(masks, outputs, -np.inf)
    # The argmax of logits plus Gumbel noise is a sample of their softmax.
    scores = outputs + rng.gumbel(size=outputs.shape) if rng else outputs
    if isinstance(space, MultiDiscrete):
        indices = np.stack([part.argmax(axis=1) for part in _split_scores(card, scores)], axis=1)
        actions = indices.reshape(-1, *space.shape) + space.start
        return Prediction(actions.astype(space.dtype), outputs)
    return Prediction(scores.argmax(axis=1), outputs)


def rescale_actions(actions: np.ndarray, space: Box) -> np.ndarray:
    """Map a batch of `actions` from [-1, 1] to the bounds of `space`."""
    return space.low + (actions.reshape(-1, *space.shape) + 1) / 2 * (space.high - space.low)


def compute_probabilities(card: Card, logits: np.ndarray) -> np.ndarray:
    """Return the softmax of one row of `logits`, for each dimension of a MultiDiscrete action."""
    weights = [np.exp(part - part.max()) for part in _split_scores(card, logits)]
    return np.concatenate([part / part.sum() for part in weights])


def _split_scores(card: Card, scores: np.ndarray) -> list[np.ndarray]:
    space = card.decoded_action_space
    boundaries: Any = space.nvec.cumsum()[:-1] if isinstance(space, MultiDiscrete) else []
    return np.split(scores, boundaries, axis=-1)
