"""The park's batch, Gymnasium envs and simulation."""

from collections.abc import Sequence
from dataclasses import replace
from operator import itemgetter

import numpy as np
from gymnasium import spaces

from game.core.options import Options
from game.envs.batch import Batch
from game.envs.simulation import BatchSimulation
from game.envs.single_env import SingleEnv
from game.envs.vector_env import BatchedEnv
from game.park import levels, rules
from game.park.features import compute_features
from game.park.route_features import compute_route_features
from game.park.snapshots import export_destinations
from game.park.spec import PARK
from game.park.state import Event, ParkState

_STATE_FIELDS = ("points", "moves", "ending", "last_action", "last_event")
_get_state_fields = itemgetter(*map([*(rules.GAME_DTYPE.fields or ())].index, _STATE_FIELDS))
_EVENTS = tuple(Event)
# The kernels of the observations that have a row per action.
ROW_KERNELS = {"features": compute_features, "routes": compute_route_features}


class ParkBatch(Batch):
    spec = PARK
    ending_type = rules.Ending
    first_truncation = rules.Ending.TIME.value
    points_per_score = 10

    def __init__(self, board_count: int, options: Options) -> None:
        options = PARK.resolve_options(options)
        super().__init__(board_count, rules.GAME_DTYPE, options)
        self._start_state = replace(levels.starting_state(options["level"]), wrap=options["wrap"])
        self._level = self._start_state.cells.ravel()
        self.games["exit"] = self._start_state.exit_cell
        self.games["move_limit"] = self._start_state.move_limit
        self.games["shuffles_items"] = options["level"] == levels.RANDOM
        self.cells = np.zeros((board_count, self._level.size), np.uint8)
        self.targets = rules.build_move_targets(
            self._start_state.cells.shape, self._start_state.wrap
        )
        self.action_space = spaces.Discrete(self.action_count)
        self._compute_rows = ROW_KERNELS.get(options["observation"])
        self.reset(self.all_indices)

    def reset(self, indices: np.ndarray) -> None:
        rules.reset_boards(self.games, self.cells, self._level, indices)

    def step_all(self, actions: np.ndarray) -> np.ndarray:
        rewards = np.empty(actions.shape)
        rules.step_all(self.games, self.cells, self.targets, actions.ravel(), rewards.ravel())
        return rewards

    def step_first(self, action: int) -> tuple[float, int, int]:
        return rules.step_first(self.games, self.cells, self.targets, action)

    def step_first_absolute(self, actions: Sequence[int]) -> int:
        return self.step_first(actions[0])[2]

    def get_observations(self, indices: np.ndarray, seat: int = 0) -> np.ndarray:
        if self._compute_rows:
            width = self._start_state.cells.shape[1]
            rows = self._compute_rows(self.games, self.cells, self.targets, width, indices)
            return rows.reshape(len(indices), self.action_count * rows.shape[2])
        return self.cells.take(indices, axis=0)

    def get_legal_actions(self, indices: np.ndarray) -> np.ndarray:
        masks = np.empty((len(indices), self.action_count), bool)
        rules.write_action_masks(self.games, self.cells, self.targets, indices, masks)
        return masks[:, None]

    def get_state(self, index: int) -> ParkState:
        destinations = np.empty(self.action_count, np.int64)
        rules.write_destinations(self.games, self.cells, self.targets, index, destinations)
        cells = self.cells[index].reshape(self._start_state.cells.shape).copy()
        return self._make_state(cells, self.games.item(index), destinations.tolist())

    def get_states(self, indices: np.ndarray, is_writeable: bool = True) -> list[ParkState]:
        destinations = np.empty((len(indices), self.action_count), np.int64)
        export_destinations(self.games, self.cells, self.targets, indices, destinations)
        boards = self.cells.take(indices, axis=0).reshape(-1, *self._start_state.cells.shape)
        boards.flags.writeable = is_writeable
        records = self.games.take(indices).tolist()
        return list(map(self._make_state, boards, records, destinations.tolist(), strict=True))

    def _make_state(self, cells: np.ndarray, record: tuple, destinations: list[int]) -> ParkState:
        points, moves, ending, last_action, last_event = _get_state_fields(record)
        width = cells.shape[1]
        return ParkState(
            cells,
            self._start_state.exit,
            self._start_state.wrap,
            points,
            moves,
            self.ending_names.get(ending),
            last_action if moves else None,
            _EVENTS[last_event] if moves else None,
            {
                action: (cell % width, cell // width)
                for action, cell in enumerate(() if ending else destinations)
                if cell != rules.NO_INDEX
            },
        )


class ParkEnv(SingleEnv):
    make_batch = ParkBatch


class BatchedParkEnv(BatchedEnv):
    make_batch = ParkBatch


def make_simulation(rule_options: Options, seat_options: Sequence[Options]) -> BatchSimulation:
    return BatchSimulation(ParkBatch(1, {**seat_options[0], **rule_options}))
