"""The `window`, `grid` and `history` observations, whose indices `observation_layout` defines.

Each `encode_*` kernel writes one row of a zeroed `out` for each of `indices`.
"""

import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple

from game.runtime.jit import Record, jit, jit_inline
from game.snake.movement import NO_APPLE, TURN_DIRECTIONS, get_cell, get_position, get_stride
from game.snake.observation_layout import (
    GRID_BLOCK_VALUE,
    HISTORY_ACTION_COUNT,
    HISTORY_ACTION_START,
    HISTORY_UNITS_PER_CELL,
    WINDOW_RADIUS,
    WINDOW_SIDE,
)
from game.snake.rules import ACTION_BUFFER_SIZE
from game.snake.state import Cell
from game.snake.topology import get_displacement, wrap_cell

# A frame maps an observation's left, right, down and up to absolute directions.
# Indexed by the absolute direction that the frame treats as up.
FRAMES = np.array([[left, right, up ^ 1, up] for left, up, right in TURN_DIRECTIONS])


@jit_inline
def copy_window(snake: Record, cells: np.ndarray, window: np.ndarray) -> None:
    """Copy the square of `cells` that is centered on the head of `snake` to `window`."""
    stride = get_stride(snake.size)
    corner = snake.head - WINDOW_RADIUS * stride - WINDOW_RADIUS
    for y in range(WINDOW_SIDE):
        # Loading the row into a tuple rules out aliasing, so LLVM vectorizes the copy.
        row = to_fixed_tuple(cells[np.uint64(corner + y * stride) :], WINDOW_SIDE)
        for x in range(WINDOW_SIDE):
            window[y, x] = row[x]


@jit
def encode_window(
    games: np.ndarray, cells: np.ndarray, indices: np.ndarray, out: np.ndarray
) -> None:
    if games[0].wraps:  # the boards share their rules
        for row, i in enumerate(indices):
            _copy_wrapped_window(games[i], cells[i], out[row])
        return
    for row, i in enumerate(indices):
        copy_window(games[i], cells[i], out[row])


@jit
def _copy_wrapped_window(game: Record, cells: np.ndarray, window: np.ndarray) -> None:
    stride = get_stride(game.size)
    corner = game.head - WINDOW_RADIUS * stride - WINDOW_RADIUS
    for y in range(WINDOW_SIDE):
        for x in range(WINDOW_SIDE):
            window[y, x] = cells[wrap_cell(game.size, corner + y * stride + x)]


@jit
def encode_grid(games: np.ndarray, cells: np.ndarray, indices: np.ndarray, out: np.ndarray) -> None:
    """Write planes for the head, the body (1 + the direction towards the head) and the apples.

    A block is in the plane of the body. With portals, an apple holds 1 + the index of its pair.
    """
    for row, i in enumerate(indices):
        game = games[i]
        for y in range(game.size):
            row_start = get_cell(game.size, 0, y)
            for x in range(game.size):
                out[row, 1, y, x] = max(cells[i, np.uint64(row_start + x)] - Cell.HEAD.value, 0)
            for x in range(game.size if game.block_count else 0):
                if cells[i, row_start + x] == Cell.WALL:
                    out[row, 1, y, x] = GRID_BLOCK_VALUE
        x, y = get_position(game.size, game.head)
        out[row, 0, y, x] = 1
        for slot in range(game.slot_count):
            if game.apples[slot] != NO_APPLE:
                x, y = get_position(game.size, game.apples[slot])
                out[row, 2, y, x] = 1 + slot // 2 * game.has_portals


@jit
def encode_history(
    games: np.ndarray, cells: np.ndarray, indices: np.ndarray, out: np.ndarray
) -> None:
    """Write the head's position, the offset to the apple, the length and the recent actions."""
    for row, i in enumerate(indices):
        game, scale = games[i], HISTORY_UNITS_PER_CELL
        x, y = get_position(game.size, game.head)
        dx, dy = (0, 0) if game.apple == NO_APPLE else get_displacement(game, game.head, game.apple)
        out[row, 0], out[row, 1] = scale * x, scale * y
        out[row, 2], out[row, 3] = scale * dx, scale * dy
        out[row, 4] = game.length
        for slot in range(HISTORY_ACTION_COUNT):
            move = game.moves - HISTORY_ACTION_COUNT + slot
            out[row, HISTORY_ACTION_START + slot] = (
                game.recent_actions[move % ACTION_BUFFER_SIZE] if move >= 0 else -1
            )
