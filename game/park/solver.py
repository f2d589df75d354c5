"""Exact state values of a park, by dynamic programming.

A state is the set of remaining items (a bit mask) and the cells of both animals. Items are never
added, so subsets are solved first. Within one set the animals only walk, which is a shortest-path
problem: its `layer` of values is relaxed, as in Bellman-Ford, until it converges.

    terrain       (cells,) uint8 of Cell: the park without its animals
    items         (n,) the cell of each robot and bone; item i is bit i of an item mask
    layer         (animal, its cell, partner's cell) int16: the same values, indexed per animal
    entry_values  (item mask, item, animal, partner's cell) int16: values just after collecting the
                  item. Only these are stored, since they determine any layer in microseconds.

Kay never occupies the exit, so the exit's index encodes her absence.
"""

from typing import NamedTuple

import numpy as np

from game.park.rules import KAY, KIKO, NO_INDEX, classify_move, find_animals
from game.park.state import FIRST_ATTACK, MAX_SOLVER_CELLS, MOVES_PER_ANIMAL, Cell, Event
from game.runtime.jit import jit_allocating, jit_inline

NEGATIVE_INFINITY = -10_000  # int16 sentinel for states that cannot terminate; rewards offset it


class SolverInput(NamedTuple):
    terrain: np.ndarray
    items: np.ndarray
    targets: np.ndarray
    exit: int
    rewards: np.ndarray  # indexed by Event; the walk reward must not be positive
    min_value: int  # the value of taking no further action


@jit_allocating
def solve_park(problem: SolverInput, entry_values: np.ndarray) -> None:
    """Fill `entry_values` for every item mask."""
    layer = np.empty((2, MAX_SOLVER_CELLS, MAX_SOLVER_CELLS), np.int16)
    for item_mask in range(1 << len(problem.items)):
        _fill_layer(problem, entry_values, item_mask, layer)
        for item, cell in enumerate(problem.items):
            for animal in (KIKO, KAY):
                for partner in range(MAX_SOLVER_CELLS):
                    entry_values[item_mask, item, animal, partner] = layer[animal, cell, partner]


@jit_allocating
def compute_action_values(
    problem: SolverInput, entry_values: np.ndarray, board: np.ndarray
) -> np.ndarray:
    """Return the optimal Q-value of each action on `board`."""
    item_mask = 0
    for item, cell in enumerate(problem.items):
        if board[cell] == problem.terrain[cell]:
            item_mask |= 1 << item
    animals = np.full(2, NO_INDEX)
    find_animals(board, animals)
    layer = np.empty((2, MAX_SOLVER_CELLS, MAX_SOLVER_CELLS), np.int16)
    _fill_layer(problem, entry_values, item_mask, layer)
    values = np.empty(2 * MOVES_PER_ANIMAL, np.int64)
    for action in range(len(values)):
        animal, move = divmod(action, MOVES_PER_ANIMAL)
        origin, partner = animals[animal], animals[1 - animal]
        partner = problem.exit if partner == NO_INDEX else partner
        target = NO_INDEX if origin == NO_INDEX else problem.targets[origin, move]
        event = Event.ILLEGAL.value
        if target != NO_INDEX:
            event = classify_move(animal, move, board[target], target == problem.exit)
        values[action] = problem.rewards[event]
        if event == Event.ILLEGAL:
            values[action] += layer[animal, problem.exit if origin == NO_INDEX else origin, partner]
        elif event == Event.WALK:
            values[action] += layer[animal, target, partner]
        elif event <= Event.ATTACK:
            item = _find_item(problem, target)
            values[action] += entry_values[item_mask ^ 1 << item, item, animal, partner]
    return values


@jit_allocating
def _fill_layer(
    problem: SolverInput, entry_values: np.ndarray, item_mask: int, layer: np.ndarray
) -> None:
    """Write the state values for `item_mask` to `layer`."""
    cells = problem.terrain.copy()
    for item, cell in enumerate(problem.items):
        if not item_mask >> item & 1:
            cells[cell] = Cell.GRASS
    layer[:] = problem.min_value
    walk_targets = np.full((2, len(cells), FIRST_ATTACK), NO_INDEX, np.int16)
    for animal in (KIKO, KAY):
        _initialize_layer(
            problem, entry_values, item_mask, cells, animal, layer[animal], walk_targets[animal]
        )
    animal = KIKO
    _relax_walks(layer[KAY], walk_targets[KAY], problem.rewards[Event.WALK.value])
    _merge_transposed(layer[KAY], layer[KIKO], len(cells))
    _relax_walks(layer[KIKO], walk_targets[KIKO], problem.rewards[Event.WALK.value])
    while True:
        _merge_transposed(layer[animal], layer[1 - animal], len(cells))
        animal = 1 - animal
        if not _relax_walks(layer[animal], walk_targets[animal], problem.rewards[Event.WALK.value]):
            return


@jit_inline
def _initialize_layer(
    problem: SolverInput,
    entry_values: np.ndarray,
    item_mask: int,
    cells: np.ndarray,
    animal: int,
    values: np.ndarray,
    walk_targets: np.ndarray,
) -> None:
    """Back up the moves of `animal` that collect an item or terminate; fill `walk_targets`."""
    for origin in range(len(cells)):
        if cells[origin] != Cell.GRASS or origin == problem.exit:
            continue
        for move in range(MOVES_PER_ANIMAL):
            target = problem.targets[origin, move]
            if target == NO_INDEX:
                continue
            event = classify_move(animal, move, cells[target], target == problem.exit)
            if event == Event.WALK:
                walk_targets[origin, move] = target
            elif event <= Event.ATTACK:
                item = _find_item(problem, target)
                successor_values = entry_values[item_mask ^ 1 << item, item, animal]
                _relax_row(values[origin], successor_values, problem.rewards[event], origin)
            elif event != Event.ILLEGAL:
                for partner in range(values.shape[1]):
                    values[origin, partner] = max(values[origin, partner], problem.rewards[event])


@jit_inline
def _relax_walks(values: np.ndarray, walk_targets: np.ndarray, reward: int) -> bool:
    """Relax one animal's walks to convergence, and return whether any value increased."""
    sweep_count = 0
    previous_total = total = _sum_values(values, len(walk_targets))
    while sweep_count == 0 or total != previous_total:
        for i in range(len(walk_targets)):
            # Alternating the sweep direction propagates values in fewer sweeps.
            origin = i if sweep_count % 2 else len(walk_targets) - 1 - i
            for move in range(FIRST_ATTACK):
                target = walk_targets[origin, move]
                if target != NO_INDEX:
                    _relax_row(values[origin], values[target], reward, target)
        previous_total, total = total, _sum_values(values, len(walk_targets))
        sweep_count += 1
    return sweep_count > 1


@jit_inline
def _relax_row(
    row: np.ndarray, successor_values: np.ndarray, reward: int, blocked_cell: int
) -> None:
    """Back up one move for every partner cell except `blocked_cell`, which prevents it."""
    blocked_value = row[blocked_cell]
    for partner in range(len(row)):  # branchless, so it vectorizes
        row[partner] = max(row[partner], np.int16(successor_values[partner] + reward))
    row[blocked_cell] = blocked_value


@jit_inline
def _sum_values(values: np.ndarray, cell_count: int) -> np.int32:
    """Return a convergence checksum: values only increase, so an equal sum means no change."""
    total = np.int32(0)
    for cell in range(cell_count):
        for partner in range(values.shape[1]):
            total = np.int32(total + values[cell, partner])
    return total


@jit_inline
def _merge_transposed(source: np.ndarray, values: np.ndarray, cell_count: int) -> None:
    """Merge one animal's values, `source`, into its partner's `values`."""
    for cell in range(cell_count):
        for partner in range(cell_count):
            values[cell, partner] = max(values[cell, partner], source[partner, cell])


@jit_inline
def _find_item(problem: SolverInput, cell: int) -> int:
    item = 0
    while problem.items[item] != cell:
        item += 1
    return item
