"""Where apples and blocks appear. Each one's candidate cells depend only on the seed and its index.

So two boards on one seed get the same apples and blocks, unless a candidate is unavailable.
"""

import numpy as np

from game.runtime.jit import Record, jit, jit_inline
from game.runtime.rng import hash_random_int
from game.snake import movement
from game.snake.movement import NO_APPLE, get_cell, get_position, get_stride
from game.snake.state import Cell
from game.snake.topology import get_distance, resolve_cell

APPLES_PER_BLOCK = 2
MIN_BLOCK_DISTANCE = 4  # moves from the head, so that a person has time to react

_FIRST_BLOCK_STREAM = -2  # block i uses this random stream - i; apples use streams from 0
_PRIORITY_COUNT = 2**31
# The 8 cells around a cell, in cyclic order. The even indices share an edge with it.
_RING_X = np.array([1, 1, 0, -1, -1, -1, 0, 1])
_RING_Y = np.array([0, 1, 1, 1, 0, -1, -1, -1])


@jit_inline
def count_free_cells(game: Record) -> int:
    """Return the number of cells that are empty or hold an apple."""
    return game.size * game.size - game.length - game.block_count


@jit_inline
def spawn_initial_apples(game: Record, cells: np.ndarray) -> None:
    for slot in range(game.slot_count):
        game.apples[slot] = movement.spawn_apple(game.size, cells, game.seed, slot)


@jit
def replace_apple(game: Record, cells: np.ndarray, eaten_slot: int) -> None:
    """Refill `eaten_slot`, and with portals its partner's slot, if enough cells are empty."""
    group_size = 2 if game.has_portals else 1
    first_slot = eaten_slot - eaten_slot % group_size
    for slot in range(first_slot, first_slot + group_size):
        game.apples[slot] = NO_APPLE
    free_count = empty_count = count_free_cells(game)
    for slot in range(game.slot_count):
        empty_count -= game.apples[slot] != NO_APPLE
    # The last free cell gets an unpaired apple, so that a board with portals can be filled.
    spawn_count = group_size if empty_count >= group_size else int(empty_count == free_count == 1)
    first_index = game.slot_count + (game.points - 1) * group_size
    for i in range(spawn_count):
        game.apples[first_slot + i] = movement.spawn_apple(
            game.size, cells, game.seed, first_index + i
        )


@jit_inline
def find_nearest_apple(game: Record) -> int:
    """Return the apple with the least distance from the head, or NO_APPLE."""
    nearest = game.apples[0]
    for slot in range(1, game.slot_count):
        apple = game.apples[slot]
        if nearest == NO_APPLE or (
            apple != NO_APPLE
            and get_distance(game, game.head, apple) < get_distance(game, game.head, nearest)
        ):
            nearest = apple
    return nearest


@jit
def spawn_block(game: Record, cells: np.ndarray) -> None:
    """Add a block on the allowed cell with the highest random priority, if any cell is allowed."""
    stream = _FIRST_BLOCK_STREAM - game.points // APPLES_PER_BLOCK
    best_cell, best_priority = 0, -1
    for y in range(game.size):
        for cell in range(get_cell(game.size, 0, y), get_cell(game.size, game.size, y)):
            priority = hash_random_int(game.seed, stream, cell, _PRIORITY_COUNT)
            if priority > best_priority and _allows_block(game, cells, cell):
                best_cell, best_priority = cell, priority
    if best_cell:
        cells[best_cell] = Cell.WALL
        game.block_count += 1


@jit_inline
def _allows_block(game: Record, cells: np.ndarray, cell: int) -> bool:
    return (
        cells[cell] == Cell.EMPTY
        and get_distance(game, game.head, cell) >= MIN_BLOCK_DISTANCE
        and _keeps_biconnectivity(game, cells, cell)
        and not _splits_free_cells(game, cells, cell)
    )


@jit
def _keeps_biconnectivity(game: Record, cells: np.ndarray, cell: int) -> bool:
    """Return whether the board has no cut vertex, and so no dead end, after a block on `cell`.

    It suffices that blocks never touch, even diagonally; that two blocks on the edge are three
    cells apart; and that no block shares a side with a corner cell.
    """
    size = game.size
    x, y = get_position(size, cell)
    if not game.wraps and min(x, size - 1 - x) + min(y, size - 1 - y) == 1:
        return False
    for dy in range(-2, 3):
        for dx in range(-2, 3):
            other_cell = resolve_cell(game, get_cell(size, x + dx, y + dy))
            edge_distance = _get_edge_distance(size, other_cell)
            if cells[other_cell] != Cell.WALL or edge_distance < 0:
                continue
            are_on_edge = not game.wraps and edge_distance == _get_edge_distance(size, cell) == 0
            if are_on_edge or max(abs(dx), abs(dy)) == 1:
                return False
    return True


@jit_inline
def _get_edge_distance(size: int, cell: int) -> int:
    """Return 0 for a cell on the edge of the board, and a negative number in the padding."""
    x, y = get_position(size, cell)
    return min(x, y, size - 1 - x, size - 1 - y)


@jit
def _splits_free_cells(game: Record, cells: np.ndarray, cell: int) -> bool:
    """Return whether `cell` is the only local connection of two free neighbors.

    The body counts as an obstacle here, so a block never closes a corridor beside it.
    """
    free_bits = 0
    for i in range(8):
        ring_cell = resolve_cell(game, cell + _RING_Y[i] * get_stride(game.size) + _RING_X[i])
        free_bits |= (cells[ring_cell] <= Cell.APPLE) << i
    free_bits |= free_bits << 8
    component_count = 0
    for i in range(0, 8, 2):
        # A free neighbor ends a component unless the next corner and neighbor are free too.
        component_count += free_bits >> i & 1 and free_bits >> i & 0b111 != 0b111
    return component_count > 1
