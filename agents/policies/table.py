"""A greedy policy over an imported Q-table."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from agents.policies.actions import select_actions
from agents.policies.features import iterate_observations, list_features
from agents.policies.policy import Prediction
from agents.specs.card import Card
from game.core.errors import PlayerError


@dataclass(frozen=True)
class TablePolicy:
    """Values stay float64, because rounding them would create ties."""

    card: Card
    values: np.ndarray  # the last axis is the action
    # The features of each row of `values`. If None, the features are indices into `values`.
    states: np.ndarray | None = None

    is_batch_invariant = True

    @classmethod
    def from_tensors(cls, card: Card, tensors: Mapping[str, np.ndarray]) -> Self:
        values, states = tensors["values"], tensors.get("states")
        if values.ndim < 2 or (
            states is not None and (states.ndim, len(states)) != (2, len(values))
        ):
            raise ValueError(f"values has the invalid shape {values.shape}")
        return cls(card, values, states)

    @property
    def action_count(self) -> int:
        return self.values.shape[-1]

    def predict(
        self,
        observations: Any,
        masks: np.ndarray | None = None,
        state: Any = None,
        rng: np.random.Generator | None = None,
    ) -> Prediction:
        rows = [self._get_row(row) for row in iterate_observations(self.card, observations)]
        return select_actions(self.card, np.array(rows))

    def estimate_values(self, observations: Any, state: Any = None) -> None:
        return None

    def get_tensors(self) -> dict[str, np.ndarray]:
        return {"values": self.values} | ({} if self.states is None else {"states": self.states})

    @cached_property
    def _row_indices(self) -> dict[tuple[int, ...], int]:
        states = [] if self.states is None else self.states.tolist()
        return {tuple(state): index for index, state in enumerate(states)}

    def _get_row(self, observation: Any) -> np.ndarray:
        features = list_features(self.card.decoded_observation_space, observation)
        if not all(feature.is_integer() for feature in features):
            raise PlayerError(
                f"A Q-table needs integers, but the observation is {np.round(features, 3)!s:.80}. "
                "Import it with the --observation function or the --wrapper that discretizes it."
            )
        state = tuple(map(int, features))
        if self.states is not None:
            index = self._row_indices.get(state)
            # An unlisted state has zeros, as in the `defaultdict` that such a table comes from.
            return np.zeros(self.action_count) if index is None else self.values[index]
        with suppress(IndexError):
            if len(state) == self.values.ndim - 1:
                return self.values[state]
        raise PlayerError(
            f"The state {state} is outside the Q-table, whose shape is {self.values.shape}."
        )
