"""Adapts the networks of a `--from` agent to PPO."""

import numpy as np

from agents.policies.mlp import MlpPolicy
from agents.policies.network import Network

_MAX_INITIAL_LOGIT_RANGE = 0.25


def get_hidden_sizes(policy: MlpPolicy) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Return the widths of the actor and the critic. A new critic has the actor's widths."""
    return policy.actor.layer_sizes[1:-1], (policy.critic or policy.actor).layer_sizes[1:-1]


def raise_entropy(actor: Network, observations: np.ndarray) -> Network:
    """Return `actor` with its logits scaled down, which keeps their argmax.

    A cloned policy has too little entropy to explore.
    """
    logit_range = np.ptp(actor(observations), axis=1).mean()
    divisor = max(1, logit_range / _MAX_INITIAL_LOGIT_RANGE)
    *hidden_layers, (weights, biases) = actor.layers
    return Network([*hidden_layers, (weights / divisor, biases / divisor)], actor.activation)
