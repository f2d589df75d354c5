"""Generates a date's puzzle by rejection sampling, with the solver as the acceptance test.

The result depends only on the date, the integer RNG and optimal *values*, never on an agent or on
which of several optimal plans is found. Stored games name a puzzle by its date, so this algorithm
is frozen, and tests pin its output.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import cache

import numpy as np

from game.park.coach import Solution
from game.park.difficulty import Difficulty, get_difficulty
from game.park.greedy import iterate_greedy_tenths
from game.park.rules import NO_INDEX, build_move_targets
from game.park.state import FIRST_ATTACK, REWARD_TENTHS, Cell, Event, ParkState
from game.runtime.rng import hash_random_int

_HEDGE_LENGTHS = (2, 3, 4)
_MIN_KAY_GAIN_TENTHS = 6  # by which par exceeds the best score without her
# One solution covers every pair of start cells, so trying several amortizes its cost.
_STARTS_PER_TERRAIN = 8


class _Sampler:
    """The random stream of one date."""

    def __init__(self, day: date) -> None:
        self._seed, self._index = day.toordinal(), 0

    def choose_value(self, values: Sequence[int]) -> int:
        self._index += 1
        return values[hash_random_int(self._seed, 0, self._index, len(values))]


def generate_puzzle(day: date) -> ParkState:
    """Return the initial state of the puzzle of `day`."""
    difficulty, sampler = get_difficulty(day), _Sampler(day)
    while True:
        terrain = _sample_terrain(difficulty, sampler)
        if _is_connected(terrain) and (puzzle := _find_puzzle(terrain, difficulty, sampler)):
            return puzzle


def _sample_terrain(difficulty: Difficulty, sampler: _Sampler) -> ParkState:
    """Return a park without animals: the exit on its border, straight hedges, and items."""
    targets = _get_walk_targets(difficulty.shape)
    cells = np.zeros(len(targets), np.uint8)
    exit_cell = sampler.choose_value([c for c in range(cells.size) if NO_INDEX in targets[c]])
    free_cells = [cell for cell in range(cells.size) if cell != exit_cell]

    def fill_cell(cell: int, content: Cell) -> None:
        cells[cell] = content
        free_cells.remove(cell)

    remaining_count = difficulty.hedge_count
    while remaining_count:
        cell, move = sampler.choose_value(free_cells), sampler.choose_value(range(FIRST_ATTACK))
        for _ in range(min(sampler.choose_value(_HEDGE_LENGTHS), remaining_count)):
            if cell in free_cells:
                fill_cell(cell, Cell.HEDGE)
                cell, remaining_count = targets[cell][move], remaining_count - 1
    for item in [Cell.BONE] * difficulty.bone_count + [Cell.ROBOT] * difficulty.robot_count:
        fill_cell(sampler.choose_value(free_cells), item)
    exit_y, exit_x = divmod(exit_cell, difficulty.shape[1])
    return ParkState(cells.reshape(difficulty.shape), (exit_x, exit_y))


def _sample_starts(terrain: ParkState, sampler: _Sampler) -> Iterator[ParkState]:
    """Yield `terrain` with Kiko far from the exit, and Kay anywhere."""
    (height, width), (exit_x, exit_y) = terrain.cells.shape, terrain.exit
    free_cells = np.flatnonzero(terrain.cells == Cell.GRASS).tolist()
    free_cells.remove(terrain.exit_cell)
    distant_cells = [
        c for c in free_cells if abs(c // width - exit_y) + abs(c % width - exit_x) >= height
    ]
    for _ in range(_STARTS_PER_TERRAIN if distant_cells else 0):
        kiko_cell = sampler.choose_value(distant_cells)
        kay_cell = sampler.choose_value([cell for cell in free_cells if cell != kiko_cell])
        cells = terrain.cells.copy()
        cells.flat[[kiko_cell, kay_cell]] = Cell.KIKO, Cell.KAY
        yield replace(terrain, cells=cells)


def _find_puzzle(terrain: ParkState, difficulty: Difficulty, sampler: _Sampler) -> ParkState | None:
    """Return the first sampled start on `terrain` that passes every check, cheapest first."""
    solution = Solution(terrain)
    solve_without_hedges = cache(lambda: Solution(_clear_cells(terrain, Cell.HEDGE)))
    # Only an escape within the move limit can score more than the sum of the items.
    item_tenths = difficulty.bone_count * REWARD_TENTHS[Event.BONE]
    item_tenths += difficulty.robot_count * REWARD_TENTHS[Event.ATTACK]
    for state in _sample_starts(terrain, sampler):
        par = _compute_par_tenths(solution, state)
        par_without_kay = _compute_par_tenths(solution, _clear_cells(state, Cell.KAY))
        if (
            par > item_tenths
            and par - par_without_kay >= _MIN_KAY_GAIN_TENTHS
            and _has_greedy_regret(state, par, difficulty.greedy_regret_tenths)
            and _compute_par_tenths(solve_without_hedges(), _clear_cells(state, Cell.HEDGE)) > par
        ):
            return state
    return None


def _has_greedy_regret(state: ParkState, par_tenths: int, regret_range: range) -> bool:
    """Return whether the regret of the best greedy strategy is in `regret_range`."""
    min_regret = regret_range.stop
    for greedy_tenths in iterate_greedy_tenths(state):
        min_regret = min(min_regret, par_tenths - greedy_tenths)
        if min_regret < regret_range.start:
            break
    return min_regret in regret_range


def _is_connected(terrain: ParkState) -> bool:
    """Return whether the cells other than hedges and the exit form one region beside the exit."""
    targets = _get_walk_targets(terrain.cells.shape)
    unvisited = set(np.flatnonzero(terrain.cells != Cell.HEDGE).tolist()) - {terrain.exit_cell}
    frontier = [cell for cell in targets[terrain.exit_cell] if cell in unvisited][:1]
    while frontier:
        unvisited.discard(cell := frontier.pop())
        frontier += unvisited.intersection(targets[cell])
    return not unvisited


@cache
def _get_walk_targets(shape: tuple[int, int]) -> list[list[int]]:
    return build_move_targets(shape, wrap=False)[:, :FIRST_ATTACK].tolist()


def _compute_par_tenths(solution: Solution, state: ParkState) -> int:
    return int(solution.compute_action_values(state.cells).max())


def _clear_cells(state: ParkState, content: Cell) -> ParkState:
    return replace(state, cells=np.where(state.cells == content, np.uint8(Cell.GRASS), state.cells))
