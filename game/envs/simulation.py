"""A simulation for any number of seats, over a batch of one board."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from game.core.errors import ArenaError
from game.core.player import Action, Turn
from game.core.simulation import Outcome, Simulation
from game.envs.batch import Batch
from game.envs.function_batch import apply_observation_functions
from game.envs.validation import EpisodeNotRunningError, validate_action


class BatchSimulation(Simulation):
    def __init__(self, batch: Batch) -> None:
        self.batch = apply_observation_functions(batch)
        self._action_space = Discrete(batch.action_count)
        self.active_seats: tuple[int, ...] = ()

    def reset(self, seed: int) -> None:
        self.batch.set_seeds(self.batch.all_indices, [seed])
        self.batch.reset(self.batch.all_indices)
        self.active_seats = tuple(range(self.batch.seat_count))

    def get_turn(self, seat: int) -> Turn:
        return self._build_turn(seat, self.batch.get_observations(self.batch.all_indices, seat)[0])

    def get_unobserved_turn(self, seat: int) -> Turn:
        return self._build_turn(seat, np.empty(0))

    def step(self, actions: Mapping[int, Action]) -> None:
        batch = self.batch
        if not self.active_seats:
            raise EpisodeNotRunningError
        if actions.keys() != set(self.active_seats):
            raise ArenaError(f"actions must have the keys {self.active_seats}, got {[*actions]}.")
        joint_action = [
            validate_action(actions.get(seat, 0), self._action_space)
            for seat in range(batch.seat_count)
        ]
        if batch.step_first_absolute(joint_action):
            self.active_seats = ()
        elif batch.seat_count > 1:
            endings = batch.get_endings()[0]
            self.active_seats = tuple(seat for seat in self.active_seats if not endings[seat])

    def get_state(self) -> Any:
        return self.batch.get_state(0)

    def get_outcomes(self) -> tuple[Outcome, ...]:
        return tuple(self.batch.get_outcome(0, seat) for seat in range(self.batch.seat_count))

    def _build_turn(self, seat: int, observation: np.ndarray) -> Turn:
        batch, indices = self.batch, self.batch.all_indices
        choices = tuple(batch.get_choices(indices, seat)[0].tolist())
        legal = batch.get_legal_actions(indices)[0, seat]
        return Turn(seat, observation, legal, self.get_state(), choices)
