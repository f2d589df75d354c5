"""A proxy that replaces a batch's observations and rewards with those of users' functions."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numpy as np

from game.envs.batch import Batch
from game.envs.game_record import RUNNING
from game.envs.user_functions import (
    ObservationFunction,
    RewardFunction,
    format_location,
    load_observation_function,
    load_reward_function,
)


def apply_observation_functions(batch: Batch) -> Batch:
    """Return `batch` with its seats' observation functions. Play never loads a reward function."""
    return _wrap_batch(batch, None)


def apply_user_functions(batch: Batch) -> Batch:
    """Return `batch` with its seats' observation functions and its reward function."""
    return _wrap_batch(batch, load_reward_function(batch.spec, batch.seat_options[0]))


def _wrap_batch(batch: Batch, reward_function: RewardFunction | None) -> Batch:
    functions = [load_observation_function(batch.spec, options) for options in batch.seat_options]
    if not any(functions) and not reward_function:
        return batch
    return cast(Batch, FunctionBatch(batch, functions, reward_function))


class FunctionBatch:
    """Has the interface of `Batch`. Functions receive snapshots, so they cannot change a game.

    With a reward function, one read-only snapshot serves as a step's `next_state`, as the argument
    of its observation, and as the next step's `state`.
    """

    board_arrays = ()  # overwriting a board would leave its shared snapshot stale

    def __init__(
        self,
        batch: Batch,
        observation_functions: list[ObservationFunction | None],
        reward_function: RewardFunction | None,
    ) -> None:
        self._batch = batch
        self._observation_functions = observation_functions  # by seat
        self._reward_function = reward_function
        self._shared_states = np.empty(len(batch.games), object)
        self._update_shared_states(batch.all_indices)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # `copy` and `pickle` query an instance that has no `_batch` yet
            raise AttributeError(name)
        return getattr(self._batch, name)

    def reset(self, indices: np.ndarray) -> None:
        self._batch.reset(indices)
        self._update_shared_states(indices)

    def step_all(self, actions: np.ndarray) -> np.ndarray:
        return self._step_boards(self._batch.step_all, actions)

    def step_except(self, actions: np.ndarray, skipped_indices: np.ndarray) -> np.ndarray:
        step = partial(self._batch.step_except, skipped_indices=skipped_indices)
        return self._step_boards(step, actions)

    def step_first(self, action: int) -> tuple[float, int, int]:
        if not self._reward_function:
            return self._batch.step_first(action)
        return Batch.step_first(cast(Batch, self), action)

    def get_observations(self, indices: np.ndarray, seat: int = 0) -> np.ndarray:
        if not (function := self._observation_functions[seat]):
            return self._batch.get_observations(indices, seat)
        if self._reward_function:
            states = self._shared_states[indices].tolist()
        elif len(indices) == 1:  # faster, and the window compiles no further kernel
            states = [self._batch.get_state(indices.item())]
        else:
            states = self._batch.get_states(indices)
        return function.compute_observations(
            self._batch.orient_states(states, seat), partial(self._format_location, indices)
        )

    def get_joint_observations(self, indices: np.ndarray) -> np.ndarray:
        if not any(self._observation_functions):
            return self._batch.get_joint_observations(indices)
        return Batch.get_joint_observations(cast(Batch, self), indices)

    def _step_boards(
        self, step: Callable[[np.ndarray], np.ndarray], actions: np.ndarray
    ) -> np.ndarray:
        """Call `step`, and replace the rewards of the seats that it moves."""
        if not self._reward_function:
            return step(actions)
        batch = self._batch
        move_counts, was_active = batch.games["moves"].copy(), batch.get_endings() == RUNNING
        rewards = step(actions)
        moved_indices = np.flatnonzero(batch.games["moves"] != move_counts)
        previous_states = self._shared_states.copy()
        self._update_shared_states(moved_indices)
        seat_actions, seat_rewards = (a.reshape(-1, batch.seat_count) for a in (actions, rewards))
        for seat in range(batch.seat_count):
            indices = moved_indices[was_active[moved_indices, seat]]
            seat_rewards[indices, seat] = self._reward_function.compute_rewards(
                batch.orient_states(previous_states[indices].tolist(), seat),
                seat_actions[indices, seat].tolist(),
                batch.orient_states(self._shared_states[indices].tolist(), seat),
                partial(self._format_location, indices),
            )
        return rewards

    def _update_shared_states(self, indices: np.ndarray) -> None:
        if self._reward_function and len(indices):
            states = self._batch.get_states(indices, is_writeable=False)
            self._shared_states[indices] = np.fromiter(states, object, len(states))

    def _format_location(self, indices: np.ndarray, row: int) -> str:
        game = self._batch.games[indices[row]]
        return format_location(game["seed"], game["moves"])
