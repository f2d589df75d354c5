"""The `raw` observation: only what a person sees, with no path search or lane feature.

`observation_layout` defines its indices.
"""

import numpy as np

from game.runtime.jit import Record, jit, jit_inline
from game.snake.movement import DX, DY, NO_APPLE, get_offset, get_position
from game.snake.observation_layout import (
    RAW_OFFSET_RANGE,
    RAW_OFFSET_SIZE,
    RAW_WALL_RANGE,
    RAW_WALL_VALUE,
    WINDOW_RADIUS,
    WINDOW_SIDE,
)
from game.snake.observations import FRAMES
from game.snake.rules import get_hunger_limit
from game.snake.state import Cell, Direction
from game.snake.topology import get_displacement, wrap_cell


@jit
def encode_raw(
    games: np.ndarray,
    cells: np.ndarray,
    indices: np.ndarray,
    out: np.ndarray,
    entry_times: np.ndarray,
) -> None:
    """Write one row of a zeroed `out` for each of `indices`."""
    for row, i in enumerate(indices):
        game, values = games[i], out[row]
        size = game.size
        frame = FRAMES[game.heading if game.has_relative_controls else Direction.UP.value]
        right, down = frame[Direction.RIGHT.value], frame[Direction.DOWN.value]
        if game.wraps:  # a constant argument keeps the test out of the inner loop
            _write_window(game, cells[i], entry_times[i], right, down, True, values)
        else:
            _write_window(game, cells[i], entry_times[i], right, down, False, values)

        start = WINDOW_SIDE**2
        for direction in frame:
            distance = _get_wall_distance(size, game.head, direction)
            if distance < RAW_WALL_RANGE:
                values[start + distance] = RAW_WALL_VALUE
            start += RAW_WALL_RANGE
        for cell in (game.apple, game.tail):
            for axis in (right, down):
                if cell != NO_APPLE:
                    dx, dy = get_displacement(game, game.head, cell)
                    _write_offset(size, dx * DX[axis] + dy * DY[axis], values[start:])
                start += RAW_OFFSET_SIZE
        values[start] = game.length / size**2
        values[start + 1] = game.hunger / get_hunger_limit(size)


@jit_inline
def _get_wall_distance(size: int, cell: int, direction: int) -> int:
    """Return the number of cells between `cell` and the board's edge in `direction`."""
    x, y = get_position(size, cell)
    coordinate = x if DX[direction] else y
    return size - 1 - coordinate if DX[direction] + DY[direction] > 0 else coordinate


@jit_inline
def _write_offset(size: int, offset: int, values: np.ndarray) -> None:
    values[min(max(offset, -RAW_OFFSET_RANGE), RAW_OFFSET_RANGE) + RAW_OFFSET_RANGE] = 1
    values[RAW_OFFSET_SIZE - 2] = np.sign(offset)
    values[RAW_OFFSET_SIZE - 1] = offset / size


@jit_inline
def _write_window(
    game: Record,
    cells: np.ndarray,
    entry_times: np.ndarray,
    right: int,
    down: int,
    wraps: bool,
    values: np.ndarray,
) -> None:
    x_step, y_step = get_offset(game.size, right), get_offset(game.size, down)
    corner = game.head - WINDOW_RADIUS * (x_step + y_step)
    decrement = np.float32(0.5 / game.length)
    for y in range(WINDOW_SIDE):
        for x in range(WINDOW_SIDE):
            padded_cell = corner + y * y_step + x * x_step
            cell = np.uint64(wrap_cell(game.size, padded_cell) if wraps else padded_cell)
            age = game.moves - entry_times[cell] if cells[cell] > Cell.WALL else 0
            is_blocked = cells[cell] >= Cell.WALL
            values[y * WINDOW_SIDE + x] = is_blocked * (np.float32(1) - np.float32(age) * decrement)
