"""The DAgger expert: samples parks, rolls out a policy, and labels every action exactly."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from agents.park.level_generator import generate_level
from agents.specs.learners.dagger import DaggerSettings
from game.core.options import Options
from game.park import rules
from game.park.coach import Solution
from game.park.env import ROW_KERNELS
from game.park.feature_layout import MoveFeature
from game.park.levels import RANDOM, starting_state
from game.park.solver import NEGATIVE_INFINITY
from game.park.state import REWARD_TENTHS, Cell, Event, ParkState, is_item

_MAX_EPISODE_STEPS = 40
_MAX_REGRET_TENTHS = 12  # clipping keeps outliers from dominating a minibatch
_REVISIT_PENALTY_TENTHS = 1.4  # subtracted per earlier visit, so that the policy does not cycle


class Dataset(NamedTuple):
    features: np.ndarray  # (state, action, feature)
    regrets: np.ndarray  # (state, action) regret in tenths; inf for an illegal action


# Maps feature rows and action masks to one action per state.
RolloutPolicy = Callable[[np.ndarray, np.ndarray], np.ndarray]


class ExpertLabeler:
    def __init__(self, options: Options, settings: DaggerSettings, seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        self._settings = settings
        self._compute_rows = ROW_KERNELS[options["observation"]]
        rewards = (settings.step_reward, settings.bone_reward, settings.robot_reward)
        tenths = [round(10 * reward) for reward in rewards]
        # The policy's mask excludes fatal moves, so the expert's values must not depend on them.
        self._reward_tenths = (
            *tenths,
            REWARD_TENTHS[Event.ESCAPE],
            NEGATIVE_INFINITY,
            REWARD_TENTHS[Event.ILLEGAL],
        )
        self._classic = replace(starting_state(RANDOM), wrap=options["wrap"])
        self._level = replace(starting_state(options["level"]), wrap=options["wrap"])
        self._level_solution = Solution(self._level, self._reward_tenths)

    def collect_dataset(self, policy: RolloutPolicy) -> Dataset:
        """Roll out `policy` for a batch of episodes in one park, and return the labeled states."""
        settings, sample, wrap = self._settings, self.rng.random(), self._level.wrap
        if settings.wrap_share and self.rng.random() < settings.wrap_share:
            wrap = not wrap
        if sample < settings.level_share:
            park = self._level
        elif sample < settings.level_share + settings.shaped_share:
            park = self._sample_irregular_park()
        elif sample < settings.level_share + settings.shaped_share + settings.varied_share:
            park = generate_level(self.rng, wrap)
        else:
            park = self._sample_standard_park()
        if park is self._level and wrap == park.wrap:
            return self._roll_out(park, self._level_solution, policy)
        park = replace(park, wrap=wrap)
        return self._roll_out(park, Solution(park, self._reward_tenths), policy)

    def _sample_standard_park(self) -> ParkState:
        """Return a `random` level with up to two items removed, which is faster to solve."""
        cells = self._classic.cells.flatten()
        self.rng.shuffle(cells[2:-1])
        items = self.rng.permutation(np.flatnonzero(is_item(cells)))
        cells[items[: self.rng.integers(3)]] = Cell.GRASS
        return replace(self._classic, cells=cells.reshape(self._classic.cells.shape))

    def _sample_irregular_park(self) -> ParkState:
        height, width = self.rng.integers(4, 9, size=2)
        contents = [Cell.KIKO] + [Cell.KAY] * (self.rng.random() < 0.7)
        contents += [Cell.BONE] * self.rng.integers(6) + [Cell.ROBOT] * self.rng.integers(5)
        contents += [Cell.HEDGE] * int(self.rng.random() * 0.4 * (height * width - len(contents)))
        cell_indices = self.rng.permutation(height * width)
        cells = np.zeros(height * width, np.uint8)
        cells[cell_indices[: len(contents)]] = contents
        exit_y, exit_x = divmod(int(cell_indices[-1]), int(width))
        return ParkState(cells.reshape(height, width), (exit_x, exit_y), self._level.wrap)

    def _sample_start_boards(self, park: ParkState) -> np.ndarray:
        """Return boards of `park`: about 1/16 unchanged, the rest with random animal cells."""
        boards = np.tile(park.cells.ravel(), (self._settings.board_count, 1))
        free_cells = np.flatnonzero(~is_item(boards[0]) & (boards[0] != Cell.HEDGE))
        free_cells = free_cells[free_cells != park.exit_cell]
        for board in boards[1 + len(boards) // 16 :]:
            board[free_cells] = self.rng.permutation(board[free_cells])
        return boards

    def _clip_regrets(self, regrets: np.ndarray) -> np.ndarray:
        """Clip the finite `regrets`. A move that makes the exit unreachable gets `trap_regret`."""
        is_trap = regrets > -NEGATIVE_INFINITY / 2
        clipped = np.where(
            is_trap, 10 * self._settings.trap_regret, regrets.clip(max=_MAX_REGRET_TENTHS)
        )
        return np.where(np.isinf(regrets), np.inf, clipped)

    def _roll_out(self, park: ParkState, solution: Solution, policy: RolloutPolicy) -> Dataset:
        cells = self._sample_start_boards(park)
        targets = rules.build_move_targets(park.cells.shape, park.wrap)
        games = np.zeros(len(cells), rules.GAME_DTYPE)
        games["exit"], games["move_limit"] = park.exit_cell, _MAX_EPISODE_STEPS
        for game, board in zip(games, cells, strict=True):
            rules.find_animals(board, game["animals"])
        actions, rewards = np.zeros(len(cells), np.int64), np.empty(len(cells))
        step_datasets = []
        while len(running_indices := np.flatnonzero(games["ending"] == rules.Ending.RUNNING)):
            rows = self._compute_rows(games, cells, targets, park.cells.shape[1], running_indices)
            masks = rows[:, :, : Event.ESCAPE + 1].sum(axis=2) > 0
            values = np.array(
                [solution.compute_action_values(cells[board]) for board in running_indices]
            )
            values = np.where(
                masks,
                values - _REVISIT_PENALTY_TENTHS * rows[:, :, MoveFeature.VISIT_COUNT],
                -np.inf,
            )
            best_values = values.max(axis=1)
            is_solvable = best_values > NEGATIVE_INFINITY / 2
            games["ending"][running_indices[~is_solvable]] = rules.Ending.TIME
            regrets = self._clip_regrets(best_values[is_solvable, None] - values[is_solvable])
            step_datasets.append(Dataset(rows[is_solvable], regrets.astype(np.float32)))
            actions[running_indices] = policy(rows, masks)
            rules.step_all(games, cells, targets, actions, rewards)
        return Dataset(*(np.concatenate(arrays) for arrays in zip(*step_datasets, strict=True)))
