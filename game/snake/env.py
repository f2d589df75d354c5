"""Snake's batch, Gymnasium environments and simulation."""

from collections.abc import Callable, Sequence

import numpy as np
from gymnasium import spaces

from game.core.options import Options
from game.envs.batch import Batch
from game.envs.key_map import KeyMap, build_key_map
from game.envs.simulation import BatchSimulation
from game.envs.single_env import SingleEnv
from game.envs.vector_env import BatchedEnv
from game.snake import features, observations, rules, snapshots, state_conversion
from game.snake.movement import TURN_DIRECTIONS, create_boards
from game.snake.raw_observation import encode_raw
from game.snake.search_features import create_bitboards
from game.snake.spec import SNAKE, get_modes
from game.snake.state import SnakeState

# A batch stores the key, because an unpickled Numba function loses its on-disk cache.
_ENCODERS: dict[str, Callable[..., None]] = {
    "window": observations.encode_window,
    "grid": observations.encode_grid,
    "history": observations.encode_history,
    "features": features.encode_features,
    "raw": encode_raw,
}


class SnakeBatch(Batch):
    spec = SNAKE
    ending_type = rules.Ending
    first_truncation = rules.Ending.STARVED.value

    def __init__(self, board_count: int, options: Options) -> None:
        options = SNAKE.resolve_options(options)
        super().__init__(board_count, rules.GAME, options)
        self._size = options["size"]
        self._move_limit = options["moves"]
        self.has_relative_controls = options["controls"] == "relative"
        self.games["size"] = self._size
        self.games["move_limit"] = self._move_limit or 0
        self.games["has_relative_controls"] = self.has_relative_controls
        has_odd_lanes = options["odd_lanes"] and self._size % 2 == 1
        self.games["has_odd_lanes"] = has_odd_lanes
        self._modes = modes = get_modes(options)
        self._changes_board = self.games["changes_board"] = modes.changes_board
        self.games["wraps"] = modes.wrap
        self.games["has_walls"] = modes.walls
        self.games["has_portals"] = modes.portals
        self.games["slot_count"] = modes.slot_count
        self.games["goal"] = modes.goal or 0
        for name in rules.REWARD_NAMES:
            self.games[name] = options[name]
        self.cells = create_boards(board_count, self._size)
        self.entry_times = np.zeros(self.cells.shape, np.int32)
        self.board_arrays = (self.games, self.cells, self.entry_times)
        self.action_space = spaces.Discrete(3 if self.has_relative_controls else 4)
        self._shape = SNAKE.get_observation_shape(options)
        self._dtype = self.observation_space.dtype
        self._observation_name = options["observation"]
        self._encoder_arguments: tuple[np.ndarray, ...] = ()
        if self._observation_name == "features":
            bitboards = create_bitboards(self._size, has_odd_lanes)
            self._encoder_arguments = (self.entry_times, bitboards)
        elif self._observation_name == "raw":
            self._encoder_arguments = (self.entry_times,)
        self.reset(self.all_indices)

    def reset(self, indices: np.ndarray) -> None:
        rules.reset_boards(self.games, self.cells, self.entry_times, indices)

    def step_all(self, actions: np.ndarray) -> np.ndarray:
        rewards = np.empty(actions.shape)
        rules.step_boards(
            self.games, self.cells, self.entry_times, actions.ravel(), rewards.ravel()
        )
        return rewards

    def step_first(self, action: int) -> tuple[float, int, int]:
        return rules.step_first_board(self.games, self.cells, self.entry_times, action)

    def step_first_absolute(self, actions: Sequence[int]) -> int:
        return rules.step_first_board_absolute(self.games, self.cells, self.entry_times, actions[0])

    def get_observations(self, indices: np.ndarray, seat: int = 0) -> np.ndarray:
        # Only `window` writes every element.
        allocate = np.empty if self._observation_name == "window" else np.zeros
        out = allocate((len(indices), *self._shape), self._dtype)
        _ENCODERS[self._observation_name](
            self.games, self.cells, indices, out, *self._encoder_arguments
        )
        return out

    def get_legal_actions(self, indices: np.ndarray) -> np.ndarray:
        masks = np.empty((len(indices), 4), bool)
        rules.write_action_masks(self.games, self.cells, indices, masks)
        return masks[:, None]

    def get_choices(self, indices: np.ndarray, seat: int = 0) -> np.ndarray:
        if self.has_relative_controls:
            return TURN_DIRECTIONS[self.games["heading"][indices]]
        return super().get_choices(indices)

    def get_action_masks(self, indices: np.ndarray, seat: int = 0) -> np.ndarray:
        masks = self.get_legal_actions(indices)[:, seat]
        if self.has_relative_controls:
            return np.take_along_axis(masks, self.get_choices(indices), axis=1)
        return masks

    def get_state(self, index: int) -> SnakeState:
        body = np.empty((self._size**2, 2), np.int16)
        scalars = rules.export_state(self.games, self.cells, self.entry_times, index, body)
        state = self._make_state(body[: scalars[0]], scalars)
        if self._changes_board:
            state_conversion.fill_mode_fields(state, self.games[index], self.cells[index])
        return state

    def load_state(self, state: SnakeState) -> None:
        """Set board 0 to the running `state`, which must have this batch's rules."""
        state_conversion.write_state(state, self.games[0], self.cells[0], self.entry_times[0])

    def get_states(self, indices: np.ndarray, is_writeable: bool = True) -> list[SnakeState]:
        lengths = self.games["length"][indices]
        segments = np.empty((lengths.sum(), 2), np.int16)
        scalars = np.empty((len(indices), snapshots.SCALAR_COUNT), np.int64)
        snapshots.export_states(
            self.games, self.cells, self.entry_times, indices, segments, scalars
        )
        segments.flags.writeable = is_writeable
        bodies = snapshots.split_bodies(segments, lengths)
        states = list(map(self._make_state, bodies, scalars.tolist(), strict=True))
        if self._changes_board:
            for state, index in zip(states, indices.tolist(), strict=True):
                state_conversion.fill_mode_fields(state, self.games[index], self.cells[index])
        return states

    def _make_state(self, body: np.ndarray, scalars: Sequence[int]) -> SnakeState:
        _, heading, x, y, score, moves, hunger, ending = scalars
        return SnakeState(
            self._size,
            body,
            heading,
            None if x < 0 else (x, y),
            score,
            moves,
            hunger,
            self._move_limit,
            self.ending_names.get(ending),
            self._modes,
        )


class SnakeEnv(SingleEnv):
    batch: SnakeBatch
    make_batch = SnakeBatch

    def get_keys_to_action(self) -> KeyMap:
        if self.batch.has_relative_controls:
            return build_key_map({"left": 0, "up": 1, "right": 2})
        return super().get_keys_to_action()


class BatchedSnakeEnv(BatchedEnv):
    make_batch = SnakeBatch


def make_simulation(rule_options: Options, seat_options: Sequence[Options]) -> BatchSimulation:
    return BatchSimulation(SnakeBatch(1, {**seat_options[0], **rule_options}))
