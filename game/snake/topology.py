"""Adjacency and distance on a Snake board, which `wrap` makes a torus and `portals` reconnects.

A `game` is a record with `MODE_FIELDS`. The duel has no modes, and uses `movement` directly.
"""

import numpy as np

from game.runtime.jit import Record, jit, jit_inline
from game.snake import movement
from game.snake.movement import NO_APPLE, get_cell, get_offset, get_position
from game.snake.state import MAX_APPLE_COUNT, Cell

MODE_FIELDS = [
    ("changes_board", np.bool_),  # as in `Modes`
    ("wraps", np.bool_),
    ("has_walls", np.bool_),
    ("has_portals", np.bool_),
    ("slot_count", np.int16),
    ("goal", np.int16),  # 0 for no goal
    ("block_count", np.int16),
    ("apples", np.int16, 2 * MAX_APPLE_COUNT),  # a cell or NO_APPLE in each of `slot_count` slots
]


@jit_inline
def wrap_cell(size: int, cell: int) -> int:
    """Return the cell of the torus that corresponds to `cell`, which may be in the padding."""
    x, y = get_position(size, cell)
    return get_cell(size, x + size * ((x < 0) - (x >= size)), y + size * ((y < 0) - (y >= size)))


@jit_inline
def resolve_cell(game: Record, cell: int) -> int:
    """Return `cell`, wrapped if the board wraps."""
    return wrap_cell(game.size, cell) if game.wraps else cell


@jit_inline
def get_neighbor(game: Record, cell: int, direction: int) -> int:
    return resolve_cell(game, cell + get_offset(game.size, direction))


@jit_inline
def get_displacement(game: Record, origin: int, cell: int) -> tuple[int, int]:
    """Return the shortest (dx, dy) from `origin` to `cell`, ignoring portals."""
    size = game.size
    x, y = get_position(size, cell)
    origin_x, origin_y = get_position(size, origin)
    dx, dy = x - origin_x, y - origin_y
    if game.wraps:
        dx += size * ((2 * dx < -size) - (2 * dx > size))
        dy += size * ((2 * dy < -size) - (2 * dy > size))
    return dx, dy


@jit_inline
def get_distance(game: Record, origin: int, cell: int) -> int:
    dx, dy = get_displacement(game, origin, cell)
    return abs(dx) + abs(dy)


@jit_inline
def is_safe_move(game: Record, cells: np.ndarray, direction: int) -> bool:
    """Return whether `direction` is not fatal.

    After a portal the cell behind the head can be empty, but a reversal still goes straight on,
    so it counts as unsafe.
    """
    is_reversal = game.has_portals & (direction == movement.reverse_direction(game.heading))
    target = get_neighbor(game, game.head, direction)
    return movement.is_safe(game, cells, target) & (not is_reversal)


@jit_inline
def find_slot(game: Record, apple: int) -> int:
    slot = game.slot_count - 1
    while slot and game.apples[slot] != apple:
        slot -= 1
    return slot


@jit_inline
def get_exit(game: Record, apple: int) -> int:
    """Return the cell that the head occupies after it enters `apple`."""
    partner = game.apples[find_slot(game, apple) ^ 1] if game.has_portals else NO_APPLE
    return apple if partner == NO_APPLE else partner


@jit_inline
def get_next_segment(game: Record, cells: np.ndarray, entry_times: np.ndarray, cell: int) -> int:
    """Return the successor of the body cell `cell`, towards the head."""
    successor = get_neighbor(game, cell, cells[cell] - Cell.BODY)
    if game.has_portals and not _has_segment(cells, entry_times, successor, entry_times[cell] + 1):
        return _find_segment(cells, entry_times, entry_times[cell] + 1)
    return successor


@jit_inline
def _has_segment(cells: np.ndarray, entry_times: np.ndarray, cell: int, entry_time: int) -> bool:
    return cells[cell] >= Cell.HEAD and entry_times[cell] == entry_time


@jit
def _find_segment(cells: np.ndarray, entry_times: np.ndarray, entry_time: int) -> int:
    """Scan the board. This runs once per portal, so the exits need no array of their own."""
    cell = 0
    while not _has_segment(cells, entry_times, cell, entry_time):
        cell += 1
    return cell
