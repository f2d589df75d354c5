"""The `features` observation, whose indices `observation_layout` defines.

A `frame` maps the observation's left, right, down and up to absolute directions.
"""

import numpy as np

from game.runtime.jit import Record, jit, jit_inline
from game.snake.movement import DX, DY, NO_APPLE, get_offset, get_position, is_lane_step
from game.snake.observation_layout import (
    GLOBAL_START,
    MOVE_FEATURE_COUNT,
    PATCH_RADIUS,
    PATCH_SIDE,
    PATCH_START,
    GlobalFeature,
    MoveFeature,
)
from game.snake.observations import FRAMES
from game.snake.rules import get_hunger_limit
from game.snake.search_features import write_search_features
from game.snake.state import Cell, Direction
from game.snake.topology import get_displacement, get_neighbor, is_safe_move, wrap_cell

_CELL_BITS = 3  # enough for any value of Cell
_PATCH_DISTANCES = abs(np.indices((PATCH_SIDE,) * 2) - PATCH_RADIUS).sum(0, np.int32).ravel()


@jit
def encode_features(
    games: np.ndarray,
    cells: np.ndarray,
    indices: np.ndarray,
    out: np.ndarray,
    entry_times: np.ndarray,
    bitboards: np.ndarray,
) -> None:
    """Write one row of a zeroed `out` for each of `indices`."""
    for row, i in enumerate(indices):
        game = games[i]
        frame = FRAMES[game.heading if game.has_relative_controls else Direction.UP.value]
        _write_global_features(game, frame, out[row, GLOBAL_START:])
        # A constant `wraps` keeps its test out of the inner loops.
        if game.wraps:
            _write_board_features(game, cells[i], entry_times[i], frame, True, bitboards, out[row])
        else:
            _write_board_features(game, cells[i], entry_times[i], frame, False, bitboards, out[row])


@jit_inline
def _write_board_features(
    game: Record,
    cells: np.ndarray,
    entry_times: np.ndarray,
    frame: np.ndarray,
    wraps: bool,
    bitboards: np.ndarray,
    out: np.ndarray,
) -> None:
    _write_patch(game, cells, entry_times, frame, wraps, out[PATCH_START:])
    if game.apple != NO_APPLE:
        _write_move_features(game, cells, frame, out)
        write_search_features(game, cells, entry_times, frame, wraps, bitboards, out)


@jit_inline
def _write_global_features(game: Record, frame: np.ndarray, out: np.ndarray) -> None:
    size, head = game.size, game.head
    x, y = get_position(size, head)
    apple_dx, apple_dy = get_displacement(
        game, head, head if game.apple == NO_APPLE else game.apple
    )
    tail_dx, tail_dy = get_displacement(game, head, game.tail)
    for axis in range(2):
        dx, dy = DX[frame[Direction.RIGHT + axis]], DY[frame[Direction.RIGHT + axis]]
        apple_offset = apple_dx * dx + apple_dy * dy
        out[GlobalFeature.APPLE_OFFSET + axis] = apple_offset / size
        out[GlobalFeature.CLIPPED_APPLE_OFFSET + axis] = min(max(apple_offset, -3), 3) / 3
        out[GlobalFeature.TAIL_OFFSET + axis] = (tail_dx * dx + tail_dy * dy) / size
    wall_distances = (x + 1, size - x, size - y, y + 1)
    if not game.wraps:
        for slot in range(4):
            out[GlobalFeature.WALL_PROXIMITY + slot] = 1 / wall_distances[frame[slot]]
    out[GlobalFeature.OCCUPANCY.value] = (game.length + game.block_count) / (size * size)
    out[GlobalFeature.HUNGER.value] = game.hunger / get_hunger_limit(size)
    out[GlobalFeature.IS_ODD_SIZE.value] = size % 2


@jit_inline
def _write_patch(
    game: Record,
    cells: np.ndarray,
    entry_times: np.ndarray,
    frame: np.ndarray,
    wraps: bool,
    out: np.ndarray,
) -> None:
    x_stride = get_offset(game.size, frame[Direction.RIGHT.value])
    y_stride = get_offset(game.size, frame[Direction.DOWN.value])
    head, tail_time, scale = game.head, entry_times[game.tail], np.float32(0.5 / game.length)
    # The first loop only gathers into `out`, so that LLVM can vectorize the second.
    codes = out.view(np.int32)
    for y in range(PATCH_SIDE):
        for x in range(PATCH_SIDE):
            padded_cell = head + (y - PATCH_RADIUS) * y_stride + (x - PATCH_RADIUS) * x_stride
            cell = np.uint64(wrap_cell(game.size, padded_cell) if wraps else padded_cell)
            codes[y * PATCH_SIDE + x] = (entry_times[cell] - tail_time) << _CELL_BITS | cells[cell]
    for index in range(PATCH_SIDE**2):
        content = np.int32(codes[index] & (1 << _CELL_BITS) - 1)
        tail_distance = np.int32(codes[index] >> _CELL_BITS)
        is_blocked = (content > Cell.HEAD.value) & (tail_distance >= _PATCH_DISTANCES[index])
        value = np.float32(0.5) + np.float32(tail_distance) * scale
        out[index] = value if is_blocked else np.float32(content == Cell.WALL.value)


@jit_inline
def _write_move_features(
    game: Record, cells: np.ndarray, frame: np.ndarray, out: np.ndarray
) -> None:
    x, y = get_position(game.size, game.head)
    apple_dx, apple_dy = get_displacement(game, game.head, game.apple)
    for slot in range(4):
        direction, features = frame[slot], out[slot * MOVE_FEATURE_COUNT :]
        is_safe = is_safe_move(game, cells, direction)
        target = get_neighbor(game, game.head, direction)
        features[MoveFeature.IS_SAFE.value] = is_safe
        features[MoveFeature.FOLLOWS_LANE.value] = is_safe & is_lane_step(
            x, y, direction, game.has_odd_lanes
        )
        features[MoveFeature.EATS_APPLE.value] = is_safe & (cells[target] == Cell.APPLE)
        features[MoveFeature.APPROACHES_APPLE.value] = is_safe & (
            apple_dx * DX[direction] + apple_dy * DY[direction] > 0
        )
