"""The duel's batch and simulation."""

from collections.abc import Sequence
from itertools import batched

import numpy as np
from gymnasium import spaces

from game.core.options import Options
from game.envs.batch import Batch
from game.envs.simulation import BatchSimulation
from game.snake.duel import observations, rules
from game.snake.duel.risk import mask_risky_moves
from game.snake.duel.snapshots import export_bodies
from game.snake.duel.spec import DUEL
from game.snake.duel.state import DuelSnake, DuelState
from game.snake.movement import (
    NO_APPLE,
    TURN_DIRECTIONS,
    create_boards,
    export_body,
    get_cell,
    get_position,
)
from game.snake.snapshots import split_bodies
from game.snake.state import Cell

_SEATS = np.arange(2)
_ABSOLUTE_CHOICES = np.tile(np.arange(4), (len(TURN_DIRECTIONS), 1))  # by heading, then action


class DuelBatch(Batch):
    """Rule options and rewards are read from the first of `seat_options`."""

    spec = DUEL
    ending_type = rules.Ending
    first_truncation = rules.Ending.TIME.value

    def __init__(self, board_count: int, *seat_options: Options) -> None:
        options = DUEL.resolve_options(seat_options[0])
        super().__init__(board_count, rules.GAME, options)
        self.size = options["size"]
        self._rewards = options["apple_reward"], options["draw_reward"]
        self.snakes = np.zeros((board_count, self.seat_count), rules.SNAKE)
        self.snakes["size"] = self.size
        self.cells = create_boards(board_count, self.size)
        self.seat_options = [
            DUEL.resolve_options({**options, "size": self.size}) for options in seat_options
        ]
        self._encoders = [ObservationEncoder(self.size, options) for options in self.seat_options]
        self.seat_options *= self.seat_count // len(seat_options)
        self._encoders *= self.seat_count // len(seat_options)
        seats = range(self.seat_count)
        self._relative_seats = [s for s in seats if self._encoders[s].has_relative_controls]
        self._cautious_seats = [s for s in seats if self.seat_options[s]["mask"] == "risky"]
        self.action_space = spaces.Discrete(self._encoders[0].choices.shape[1])
        self.reset(self.all_indices)

    def reset(self, indices: np.ndarray) -> None:
        rules.reset_boards(self.games, self.snakes, self.cells, indices)

    def step_all(self, actions: np.ndarray) -> np.ndarray:
        directions = actions.copy()
        for seat in self._relative_seats:
            directions[:, seat] = TURN_DIRECTIONS[self.snakes["heading"][:, seat], actions[:, seat]]
        return self._step_absolute(directions)

    def step_first_absolute(self, actions: Sequence[int]) -> int:
        self._step_absolute(np.array([actions]))
        return self.games["ending"].item()

    def _step_absolute(self, directions: np.ndarray) -> np.ndarray:
        rewards = np.zeros(directions.shape)
        rules.step_boards(self.games, self.snakes, self.cells, directions, *self._rewards, rewards)
        return rewards

    def get_observations(self, indices: np.ndarray, seat: int = 0) -> np.ndarray:
        return self._encoders[seat].encode_boards(self, indices, _SEATS[seat : seat + 1])[:, 0]

    def get_joint_observations(self, indices: np.ndarray) -> np.ndarray:
        return self._encoders[0].encode_boards(self, indices, _SEATS)

    def get_legal_actions(self, indices: np.ndarray) -> np.ndarray:
        masks = np.zeros((*self.snakes.shape, self.action_count), bool)
        rules.write_action_masks(self.snakes, self.cells, masks)
        for seat in self._cautious_seats:
            mask_risky_moves(self.snakes, self.cells, seat, masks)
        return masks if indices is self.all_indices else masks.take(indices, axis=0)

    def get_choices(self, indices: np.ndarray, seat: int = 0) -> np.ndarray:
        return self._encoders[seat].choices.take(self.snakes["heading"][indices, seat], axis=0)

    def get_action_masks(self, indices: np.ndarray, seat: int = 0) -> np.ndarray:
        return np.take_along_axis(
            self.get_legal_actions(indices)[:, seat], self.get_choices(indices, seat), axis=1
        )

    def get_joint_masks(self, indices: np.ndarray) -> np.ndarray:
        masks = self.get_legal_actions(indices)
        if not self._encoders[0].has_relative_controls:
            return masks
        choices = TURN_DIRECTIONS.take(self.snakes["heading"][indices], axis=0)
        return np.take_along_axis(masks, choices, axis=2)

    def get_points(self) -> np.ndarray:
        points = np.empty(self.snakes.shape, np.int64)
        rules.write_scores(self.snakes, points)
        return points

    def get_endings(self) -> np.ndarray:
        return self.snakes["ending"]

    def get_state(self, index: int) -> DuelState:
        snakes, records, cells = [], self.snakes[index], self.cells[index]
        for seat, (_, _, _, heading, length, ending) in enumerate(records.tolist()):
            body = np.empty((length, 2), np.int16)
            export_body(records, seat, cells, body)
            snakes.append(DuelSnake(body, heading, self.ending_names.get(ending)))
        apples = self._locate_apples(self.games["apples"][index].tolist())
        return DuelState(self.size, tuple(snakes), apples, self.games["moves"].item(index))

    def get_states(self, indices: np.ndarray, is_writeable: bool = True) -> list[DuelState]:
        lengths, headings, endings = (
            self.snakes[name].take(indices, axis=0).ravel()
            for name in ("length", "heading", "ending")
        )
        segments = np.empty((lengths.sum(), 2), np.int16)
        export_bodies(self.snakes, self.cells, indices, segments)
        segments.flags.writeable = is_writeable
        ending_names = map(self.ending_names.get, endings.tolist())
        bodies = split_bodies(segments, lengths)
        snakes = map(DuelSnake, bodies, headings.tolist(), ending_names, strict=True)
        return [
            DuelState(self.size, pair, self._locate_apples(apple_cells), moves)
            for pair, apple_cells, moves in zip(
                batched(snakes, self.seat_count, strict=True),
                self.games["apples"].take(indices, axis=0).tolist(),
                self.games["moves"].take(indices).tolist(),
                strict=True,
            )
        ]

    def _locate_apples(self, cells: list[int]) -> tuple[tuple[int, int], ...]:
        return tuple([get_position(self.size, cell) for cell in cells if cell != NO_APPLE])

    def orient_states(self, states: list[DuelState], seat: int) -> list[DuelState]:
        """Return `states` with the snake of `seat` first, so that one function serves both."""
        if seat == 0:
            return states
        return [DuelState(s.size, s.snakes[::-1], s.apples, s.moves) for s in states]

    def load_state(self, state: DuelState) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Copy the non-terminal `state` to board 0, and return its apples, snakes and cells."""
        apples, snakes, cells = self.games["apples"][0], self.snakes[0], self.cells[0]
        cells[cells != Cell.WALL.value] = Cell.EMPTY.value
        apples[:] = NO_APPLE
        for slot, (x, y) in enumerate(state.apples):
            apples[slot] = cell = get_cell(self.size, x, y)
            cells[cell] = Cell.APPLE.value
        self.games["moves"][0] = state.moves
        for seat, snake in enumerate(state.snakes):
            rules.import_body(snakes, seat, cells, snake.body)
        return apples, snakes, cells


class ObservationEncoder:
    """The observation kernel and the controls that one seat's resolved options select."""

    def __init__(self, size: int, options: Options) -> None:
        self.has_relative_controls = options["controls"] == "relative"
        self.choices = TURN_DIRECTIONS if self.has_relative_controls else _ABSOLUTE_CHOICES
        self._observation_name = options["observation"]
        self._search_depth = options["foresight"]
        self._shape = DUEL.get_observation_shape(options)
        self._dtype = DUEL.observation_space(options).dtype
        self._workspace = observations.create_workspace(size)

    def encode_boards(self, batch: DuelBatch, indices: np.ndarray, seats: np.ndarray) -> np.ndarray:
        """Return a new array of observations, with leading axes for `indices` and `seats`."""
        out = np.zeros((len(indices), len(seats), *self._shape), self._dtype)
        arguments = batch.games, batch.snakes, batch.cells, indices, seats, out
        if self._observation_name == "features":
            observations.encode_features(*arguments, self._search_depth, *self._workspace)
        else:
            getattr(observations, f"encode_{self._observation_name}")(*arguments)
        return out


def make_simulation(rule_options: Options, seat_options: Sequence[Options]) -> BatchSimulation:
    rule_options = DUEL.rules(rule_options)
    return BatchSimulation(DuelBatch(1, *({**options, **rule_options} for options in seat_options)))
