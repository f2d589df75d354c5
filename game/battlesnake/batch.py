"""Battlesnake's batch and simulation."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from game.battlesnake import kernels
from game.battlesnake.boards import create_boards, export_state
from game.battlesnake.encoding import compute_action_masks, encode_observations
from game.battlesnake.rules import GAME, NO_SEAT, Ending
from game.battlesnake.script import Script, decode_script, get_timeline_cells
from game.battlesnake.spawning import spawn_snake
from game.battlesnake.spec import BATTLESNAKE, get_settings
from game.battlesnake.state import BattlesnakeState
from game.core.options import Options
from game.core.simulation import Outcome
from game.envs.batch import Batch
from game.envs.simulation import BatchSimulation


class BattlesnakeBatch(Batch):
    """Rule options are read from the first of `seat_options`. A score is the turns survived."""

    spec = BATTLESNAKE
    ending_type = Ending
    first_truncation = Ending.TIME.value

    def __init__(self, board_count: int, *seat_options: Options) -> None:
        resolved_options: list[Options] = [*map(BATTLESNAKE.resolve_options, seat_options)]
        options = resolved_options[0]
        super().__init__(board_count, GAME, options)
        self.seat_options = resolved_options * (self.seat_count // len(seat_options))
        self.action_space = BATTLESNAKE.action_space(options)  # type: ignore[assignment]
        self.settings = settings = get_settings(options)
        size = options["size"]
        self.boards = create_boards(board_count, size, size, self.seat_count, settings)
        for name in ("first_seed", "episodes"):
            self.boards.games[name] = self.games[name]
        self.games = self.boards.games
        self._script = decode_script(options)
        self._seats = np.arange(self.seat_count)
        self._step_parameters = (
            options["move_limit"],
            0 if settings.is_constrictor else settings.food_spawn_chance,
            0 if settings.is_constrictor else settings.minimum_food,
            settings.shrink_interval if settings.ruleset == "royale" else 0,
        )
        self.reset(self.all_indices)

    def reset(self, indices: np.ndarray) -> None:
        games, snakes, cells, trails, _ = self.boards
        kernels.reset_boards(games, snakes, cells, trails, indices)
        if self._script:
            cells["owner"][indices] = NO_SEAT
            for index in indices:
                for seat, head in enumerate(self._script.heads):
                    spawn_snake(snakes[index], cells[index], trails[index], seat, head)
            self._apply_script(self._script, indices)

    def step_all(self, actions: np.ndarray) -> np.ndarray:
        directions = np.ascontiguousarray(actions, np.int64).reshape(self.boards.snakes.shape)
        rewards = np.zeros(directions.shape)
        kernels.step_boards(*self.boards, directions, rewards, *self._step_parameters)
        if self._script:
            self._apply_script(self._script, self.all_indices)
        return rewards.reshape(actions.shape)

    def step_first_absolute(self, actions: Sequence[int]) -> int:
        self.step_all(np.array([actions]))
        return self.games["ending"].item()

    def _apply_script(self, script: Script, indices: np.ndarray) -> None:
        for index in indices:
            cells, turn = self.boards.cells[index], self.games["moves"].item(index)
            food_counts, hazard_counts = (
                np.bincount(np.array(get_timeline_cells(timeline, turn), int), None, len(cells))
                for timeline in (script.food, script.hazards)
            )
            cells["has_food"], cells["hazard_count"] = food_counts > 0, hazard_counts.clip(max=255)
            self.games["food_count"][index] = np.count_nonzero(food_counts)

    def get_observations(self, indices: np.ndarray, seat: int = 0) -> np.ndarray:
        name, seats = self.seat_options[seat]["observation"], self._seats[seat : seat + 1]
        return encode_observations(self.boards, name, indices, seats)[:, 0]

    def get_joint_observations(self, indices: np.ndarray) -> np.ndarray:
        name = self.seat_options[0]["observation"]
        return encode_observations(self.boards, name, indices, self._seats)

    def get_legal_actions(self, indices: np.ndarray) -> np.ndarray:
        return compute_action_masks(self.boards, indices)

    get_joint_masks = get_legal_actions

    def get_points(self) -> np.ndarray:
        points = np.empty(self.boards.snakes.shape, np.int64)
        kernels.write_scores(self.boards.snakes, points)
        return points

    def get_endings(self) -> np.ndarray:
        return self.boards.snakes["ending"]

    def get_outcome(self, index: int, seat: int = 0) -> Outcome:
        moves = self.boards.snakes["moves"].item(index, seat)
        return replace(super().get_outcome(index, seat), moves=moves)

    def get_state(self, index: int) -> BattlesnakeState:
        return export_state(self.boards, index, self.settings)

    def orient_states(self, states: list[BattlesnakeState], seat: int) -> list[BattlesnakeState]:
        """Return `states` with the snake of `seat` first, so that one function serves all."""
        return [state.rotate_seats(seat) for state in states] if seat else states


def make_simulation(rule_options: Options, seat_options: Sequence[Options]) -> BatchSimulation:
    rule_options = BATTLESNAKE.rules(rule_options)
    return BatchSimulation(
        BattlesnakeBatch(1, *({**options, **rule_options} for options in seat_options))
    )
