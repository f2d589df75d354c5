"""The lane graph: a directed graph over the cells, in which a snake cannot be trapped.

Each cell has two successors: axis 0 along its row, and axis 1 along its column. Either may be a
wall.
"""

from functools import cache

import numpy as np

from game.runtime.jit import jit, jit_allocating
from game.snake.movement import (
    DX,
    DY,
    get_cell,
    get_offset,
    get_stride,
    is_lane_step,
    reverse_direction,
)

# On an odd board these have the same predecessor and successor, so a cycle passes only one.
TWIN_POSITIONS = ((0, 0), (1, 1))


@cache
@jit_allocating
def build_lane_graph(size: int, is_reversed: bool) -> np.ndarray:
    """Return each cell's successors. Reversing all lanes preserves the safety invariant."""
    successors = np.zeros((get_stride(size) ** 2, 2), np.uint16)  # cell 0 is a wall
    for y in range(size):
        for x in range(size):
            for direction in range(4):
                step = (x, y, direction)
                if is_reversed:
                    step = (x + DX[direction], y + DY[direction], reverse_direction(direction))
                if is_lane_step(step[0], step[1], step[2], size % 2 == 1):
                    cell = get_cell(size, x, y)
                    successors[cell, direction // 2] = cell + get_offset(size, direction)
    return successors


@jit
def count_lane_violations(size: int, successors: np.ndarray, body: np.ndarray) -> int:
    """Return the number of steps along `body` that are not edges of `successors`."""
    violation_count = 0
    for segment in range(1, len(body)):
        cell = get_cell(size, body[segment, 0], body[segment, 1])
        next_cell = get_cell(size, body[segment - 1, 0], body[segment - 1, 1])
        violation_count += next_cell != successors[cell, 0] and next_cell != successors[cell, 1]
    return violation_count
