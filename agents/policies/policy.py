"""The interface of a learned mapping from observations to actions."""

from typing import Any, NamedTuple, Protocol

import numpy as np

from agents.specs.card import Card


class Prediction(NamedTuple):
    """Each array has a row per observation."""

    actions: np.ndarray  # in the policy's controls, which may be relative
    # Logits or Q-values, -inf where masked, or the means of Box actions. None if there are none.
    action_scores: np.ndarray | None
    state: Any = None  # the recurrent state to pass to the next `predict`
    inputs: Any = None  # the network's inputs, if the policy preprocesses its observations


class Policy(Protocol):
    """A policy is stateless. `PolicyPlayer` holds the state of an episode.

    Observations are batched elements of `card.observation_space`, so an array or a dict of arrays.
    A class in `POLICY_TYPES` also has the class method `from_tensors(card, tensors)`.
    """

    @property
    def card(self) -> Card: ...

    @property
    def action_count(self) -> int:
        """The `flatdim` of the action space."""

    @property
    def is_batch_invariant(self) -> bool:
        """Whether `predict` needs no state, and a row's result is independent of the others."""

    def predict(
        self,
        observations: Any,
        masks: np.ndarray | None = None,
        state: Any = None,
        rng: np.random.Generator | None = None,
    ) -> Prediction:
        """Return the greedy actions, or with `rng` a sample. `masks` apply only if `card.masked`.

        `state` is None at the start of an episode.
        """

    def estimate_values(self, observations: Any, state: Any = None) -> np.ndarray | None:
        """Return the critic's value of each observation, or None if there is no critic."""

    def get_tensors(self) -> dict[str, np.ndarray]:
        """Return the tensors of the agent file."""
