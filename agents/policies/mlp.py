"""A policy whose actor and critic are multilayer perceptrons, and its agent file."""

import math
from collections.abc import Mapping
from copy import replace
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from gymnasium.spaces import Box, flatdim, flatten
from gymnasium.vector.utils import batch_space, iterate

from agents.policies.actions import select_actions
from agents.policies.network import Network
from agents.policies.policy import Prediction
from agents.specs.card import Card
from agents.storage.agent_file import open_agent_file, write_agent_file
from game.core.errors import ArenaError
from game.core.options import Options
from game.core.spec import GameSpec


@dataclass(frozen=True)
class MlpPolicy:
    card: Card
    actor: Network
    critic: Network | None = None
    log_std: np.ndarray | None = None  # of the Gaussian distribution of Box actions

    is_batch_invariant = True

    @classmethod
    def from_tensors(cls, card: Card, tensors: Mapping[str, np.ndarray]) -> Self:
        has_critic = any(key.startswith("critic.") for key in tensors)
        critic = _build_network(card, tensors, "critic.") if has_critic else None
        return cls(card, _build_network(card, tensors, "actor."), critic, tensors.get("log_std"))

    @property
    def action_count(self) -> int:
        return _count_inputs(self.card) // self.actor.input_size * self.actor.output_size

    def predict(
        self,
        observations: Any,
        masks: np.ndarray | None = None,
        state: Any = None,
        rng: np.random.Generator | None = None,
    ) -> Prediction:
        outputs = self.actor(self._flatten_observations(observations))
        return select_actions(self.card, outputs, masks, rng, self.log_std)

    def estimate_values(self, observations: Any, state: Any = None) -> np.ndarray | None:
        if not self.critic:
            return None
        return self.critic(self._flatten_observations(observations)).mean(axis=1)

    def get_tensors(self) -> dict[str, np.ndarray]:
        tensors = {
            f"{prefix}.{index}.{suffix}": tensor
            for prefix, network in (("actor", self.actor), ("critic", self.critic))
            for index, layer in enumerate(network.layers if network else ())
            for suffix, tensor in zip(("weights", "biases"), layer, strict=True)
        }
        return tensors if self.log_std is None else tensors | {"log_std": self.log_std}

    def _flatten_observations(self, observations: Any) -> np.ndarray:
        """Return rows of numbers, in which a discrete value is one-hot."""
        space = self.card.decoded_observation_space
        if space is None or isinstance(space, Box):
            return observations
        return np.array([flatten(space, row) for row in iterate(batch_space(space), observations)])


def make_policy(
    spec: GameSpec,
    options: Options,
    actor: Network,
    critic: Network | None = None,
    *,
    log_std: np.ndarray | None = None,
    masked: bool = False,
    outputs: str = "probability",
    squashes_actions: bool = False,
) -> MlpPolicy:
    """Return a policy for the env `options`. The last three arguments are fields of its card."""
    if not all(np.isfinite(weights).all() for weights, _ in actor.layers):
        raise ArenaError("Training diverged. Try a lower learning rate or smaller rewards.")
    card = Card.create(
        spec,
        options,
        activation=actor.activation,
        masked=masked,
        outputs=outputs,
        squashes_actions=squashes_actions,
    )
    if log_std is not None:
        log_std = np.array(log_std, np.float32)
    elif isinstance(card.decoded_action_space, Box):
        card = replace(card, outputs="action")
    return MlpPolicy(card, actor, critic, log_std)


def save_policy(policy: MlpPolicy, path: Path, **card_changes: Any) -> None:
    write_agent_file(path, replace(policy.card, **card_changes), policy.get_tensors())


def load_policy(path: Path) -> MlpPolicy:
    """Load an MLP over the game's own observation. `policy_types.load_policy` loads any agent."""
    with open_agent_file(path) as (card, file):
        if card.policy_type != "mlp" or card.observation_space:
            raise ArenaError(f"{path} is not a plain MLP over the game's own observation.")
        return MlpPolicy.from_tensors(card, file.get_tensors())


def _count_inputs(card: Card) -> int:
    if not card.observation_space:
        return math.prod(card.observation_shape)
    frame_count = card.frame_stack.count if card.frame_stack else 1
    return flatdim(card.decoded_observation_space) * frame_count


def _build_network(card: Card, tensors: Mapping[str, np.ndarray], prefix: str) -> Network:
    layer_count = sum(key.startswith(prefix) for key in tensors) // 2
    layers = [
        (tensors[f"{prefix}{index}.weights"], tensors[f"{prefix}{index}.biases"])
        for index in range(layer_count)
    ]
    network = Network(layers, card.activation)
    is_finite = all(np.isfinite(tensor).all() for layer in network.layers for tensor in layer)
    if not is_finite or _count_inputs(card) % network.input_size:
        raise ValueError(f"{prefix}* must be finite and fit the shape {card.observation_shape}")
    return network
