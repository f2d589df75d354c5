"""The base class of batches: any number of boards of one game, stored in arrays."""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Sequence
from enum import IntEnum
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces

from game.core.errors import ArenaError
from game.core.options import Options
from game.core.seeds import FIRST_TEST_SEED
from game.core.simulation import Outcome
from game.core.spec import GameSpec
from game.envs.game_record import RUNNING

MAX_BOARDS = 65_536
_SKIPPED = -1  # a temporary `ending`: compiled rules step only the boards that are RUNNING


class Batch(ABC):
    """The interface from a game's compiled rules to its single env, vector env and simulation.

    A subclass is built from a board count and its game's options: one mapping for all seats,
    or one per seat. Array axes are (board, seat, ...). Observations and controls can differ by
    seat, so the methods that depend on them take a `seat` and omit that axis.
    """

    spec: ClassVar[GameSpec]
    ending_type: ClassVar[type[IntEnum]]
    first_truncation: ClassVar[int]  # endings from this value upward are truncations
    points_per_score: ClassVar[int] = 1

    action_space: spaces.Discrete  # of seat 0
    # If not empty, the rows at one index are that board's whole state, and can be overwritten.
    board_arrays: tuple[np.ndarray, ...] = ()

    def __init__(self, board_count: int, record_dtype: np.dtype, options: Options) -> None:
        """`options` holds every rule option, and the learner options of seat 0."""
        if not isinstance(board_count, int | np.integer) or not 1 <= board_count <= MAX_BOARDS:
            raise ArenaError(f"num_envs must be from 1 to {MAX_BOARDS:,}, got {board_count!r}.")
        self.seat_count = self.spec.seat_count(options)
        self.seat_options = [options] * self.seat_count  # a game whose seats differ replaces this
        self.action_count = self.spec.count_actions(options)  # of absolute actions
        self.observation_space = self.spec.observation_space(options)
        self.games = np.zeros(board_count, record_dtype)
        self.all_indices = np.arange(board_count)
        self.ending_names = {e.value: e.name.lower() for e in self.ending_type if e != RUNNING}
        self.games["first_seed"] = secrets.randbelow(FIRST_TEST_SEED) + self.all_indices
        self.games["episodes"] = 1

    def set_seeds(self, indices: np.ndarray, seeds: Sequence[int]) -> None:
        self.games["first_seed"][indices] = seeds
        self.games["episodes"][indices] = 0

    def convert_points(self, points: Any) -> Any:
        return points if self.points_per_score == 1 else points / self.points_per_score

    def get_points(self) -> np.ndarray:
        """Return (boards, seats) points. A game with several seats overrides this."""
        return self.games["points"][:, None]

    def get_endings(self) -> np.ndarray:
        """Return (boards, seats) endings. A game with several seats overrides this."""
        return self.games["ending"][:, None]

    def get_outcome(self, index: int, seat: int = 0) -> Outcome:
        game = self.games[index]
        ending = self.ending_names.get(self.get_endings().item(index, seat))
        score = self.convert_points(self.get_points().item(index, seat))
        return Outcome(score, int(game["moves"]), ending, int(game["tiebreak"]))

    def get_choices(self, indices: np.ndarray, seat: int = 0) -> np.ndarray:
        """Return, per board, the absolute action for each action of the seat's controls."""
        return np.arange(self.action_count)[None].repeat(len(indices), axis=0)

    def get_action_masks(self, indices: np.ndarray, seat: int = 0) -> np.ndarray:
        """Return `get_legal_actions` for `seat`, indexed by the actions of its controls."""
        return self.get_legal_actions(indices)[:, seat]

    def get_joint_masks(self, indices: np.ndarray) -> np.ndarray:
        """Return (boards, seats, actions) masks. All seats must have the same controls."""
        return np.stack(
            [self.get_action_masks(indices, seat) for seat in range(self.seat_count)], axis=1
        )

    def get_joint_observations(self, indices: np.ndarray) -> np.ndarray:
        """Return (boards, seats, ...) observations. All seats must have the same options."""
        return np.stack(
            [self.get_observations(indices, seat) for seat in range(self.seat_count)], axis=1
        )

    def get_states(self, indices: np.ndarray, is_writeable: bool = True) -> list[Any]:
        """Return a snapshot of each board at `indices`.

        A game can override this with one compiled call. Unless `is_writeable`, the override
        makes the snapshots' arrays read-only.
        """
        return [self.get_state(index) for index in indices.tolist()]

    def orient_states(self, states: list[Any], seat: int) -> list[Any]:
        """Return `states` as the user's functions of `seat` receive them."""
        return states

    def step_except(self, actions: np.ndarray, skipped_indices: np.ndarray) -> np.ndarray:
        """Like `step_all`, but `skipped_indices` do not change and have zero reward."""
        endings = self.games["ending"]
        saved_endings = endings[skipped_indices]
        endings[skipped_indices] = _SKIPPED
        rewards = self.step_all(actions)
        endings[skipped_indices] = saved_endings
        return rewards

    def step_first(self, action: int) -> tuple[float, int, int]:
        """Step a batch of one board and one seat, and return its reward, points and ending.

        A game can override this with a single compiled call.
        """
        reward = self.step_all(np.array([[action]])).item()
        return reward, self.get_points().item(), self.get_endings().item()

    @abstractmethod
    def reset(self, indices: np.ndarray) -> None:
        """Start the next episode on the boards at `indices`."""

    @abstractmethod
    def step_all(self, actions: np.ndarray) -> np.ndarray:
        """Step every running board by (boards, seats) `actions`, each in its seat's controls.

        Return rewards of the same shape. For a one-seat game, the seat axis is optional.
        """

    @abstractmethod
    def step_first_absolute(self, actions: Sequence[int]) -> int:
        """Step a batch of one board by an absolute action per seat, and return its ending."""

    @abstractmethod
    def get_observations(self, indices: np.ndarray, seat: int = 0) -> np.ndarray:
        """Return a new array with the observation of `seat` on each board at `indices`."""

    @abstractmethod
    def get_legal_actions(self, indices: np.ndarray) -> np.ndarray:
        """Return (boards, seats, actions) masks of the legal, non-fatal absolute actions."""

    @abstractmethod
    def get_state(self, index: int) -> Any:
        """Return a snapshot of one board. Its `str` is the `ansi` rendering."""
