"""The policy network (actor) and the value network (critic), in one parameter vector."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from gymnasium import spaces

from agents.algorithms.fast_ppo.distributions import make_distribution
from agents.algorithms.fast_ppo.hyperparameters import Hyperparameters
from agents.algorithms.fast_ppo.mlp import Mlp, count_parameters
from agents.policies.network import Layer

# SB3's gains for orthogonal initialization. The actor's makes the initial policy nearly uniform.
_HIDDEN_GAIN, _ACTOR_GAIN, _CRITIC_GAIN = math.sqrt(2), 0.01, 1.0


@dataclass
class ActorCritic:
    """With a shared torso, both are one MLP, whose last output is the value."""

    observation_size: int
    action_space: spaces.Space
    hyperparameters: Hyperparameters
    shared_parameters: np.ndarray | None = None

    def __post_init__(self) -> None:
        settings = self.hyperparameters
        self.distribution = make_distribution(self.action_space)
        self.actor_input_size = self._get_actor_input_size()
        mlp_sizes = self._list_mlp_sizes()
        stops = np.cumsum([count_parameters(sizes) for sizes in mlp_sizes]).tolist()
        self.gradient = np.zeros(stops[-1] + self.distribution.log_std_size, np.float32)
        self.parameters = (
            np.zeros_like(self.gradient)
            if self.shared_parameters is None
            else self.shared_parameters
        )
        self._mlps = [
            Mlp(sizes, settings.activation, self.parameters[start:], self.gradient[start:])
            for sizes, start in zip(mlp_sizes, [0, *stops[:-1]], strict=True)
        ]
        self.log_std = self.parameters[stops[-1] :]
        self.log_std_gradient = self.gradient[stops[-1] :]
        self.actor_layers, self.critic_layers = self._mlps[0].layers, self._mlps[-1].layers
        if settings.shares_torso:
            *torso, (weights, biases) = self.actor_layers
            self.actor_layers = [*torso, (weights[:, :-1], biases[:-1])]
            self.critic_layers = [*torso, (weights[:, -1:], biases[-1:])]

    def _get_actor_input_size(self) -> int:
        if not self.hyperparameters.scores_action_rows:
            return self.observation_size
        row_size, remainder = divmod(self.observation_size, self.distribution.output_size)
        if remainder or not isinstance(self.action_space, spaces.Discrete):
            raise ValueError(
                "scores_action_rows needs a Discrete action space and an observation row per "
                f"action, got {self.action_space} and {self.observation_size} inputs."
            )
        return row_size

    def _list_mlp_sizes(self) -> list[list[int]]:
        settings, output_size = self.hyperparameters, self.distribution.output_size
        if settings.shares_torso:
            return [[self.observation_size, *settings.hidden_sizes, output_size + 1]]
        if settings.scores_action_rows:
            output_size = 1
        critic_sizes = settings.critic_hidden_sizes
        if critic_sizes is None:
            critic_sizes = settings.hidden_sizes
        return [
            [self.actor_input_size, *settings.hidden_sizes, output_size],
            [self.observation_size, *critic_sizes, 1],
        ]

    def create_replica(self) -> Self:
        """Return a model for another thread: the same parameters, its own buffers and gradient."""
        return type(self)(
            self.observation_size, self.action_space, self.hyperparameters, self.parameters
        )

    def initialize_parameters(self, rng: np.random.Generator) -> None:
        for layers, gain in ((self.actor_layers, _ACTOR_GAIN), (self.critic_layers, _CRITIC_GAIN)):
            for index, (weights, _) in enumerate(layers, start=1):
                matrix = _draw_orthogonal_matrix(weights.shape, rng)
                weights[:] = matrix * (gain if index == len(layers) else _HIDDEN_GAIN)
        self.log_std[:] = self.hyperparameters.initial_log_std

    def compute_outputs(self, observations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the actor's outputs (logits or means) and the values of `observations`."""
        if self.hyperparameters.shares_torso:
            outputs = self._mlps[0].compute_outputs(observations)
            return outputs[:, :-1].copy(), outputs[:, -1].copy()
        return self.compute_actor_outputs(observations), self.compute_values(observations)

    def compute_actor_outputs(self, observations: np.ndarray) -> np.ndarray:
        outputs = self._mlps[0].compute_outputs(observations.reshape(-1, self.actor_input_size))
        return outputs.reshape(len(observations), -1)[:, : self.distribution.output_size]

    def compute_values(self, observations: np.ndarray) -> np.ndarray:
        return self._mlps[-1].compute_outputs(observations)[:, -1]

    def backpropagate(self, actor_gradients: np.ndarray, value_gradients: np.ndarray) -> None:
        """Write `gradient`, given the loss's gradients with respect to the latest outputs."""
        if self.hyperparameters.shares_torso:
            self._mlps[0].backpropagate(np.column_stack((actor_gradients, value_gradients)))
            return
        actor, critic = self._mlps
        actor.backpropagate(actor_gradients.reshape(-1, len(actor.layers[-1][1])))
        critic.backpropagate(value_gradients.reshape(-1, 1))


def copy_layers(source: Sequence[Layer], destination: Sequence[Layer]) -> None:
    for source_layer, (weights, biases) in zip(source, destination, strict=True):
        weights[:], biases[:] = source_layer


def _draw_orthogonal_matrix(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    q, r = np.linalg.qr(rng.standard_normal((max(shape), min(shape))))
    q *= np.sign(np.diag(r))  # makes the distribution uniform
    return q if q.shape == shape else q.T
