"""A kernel that exports the snakes of many duels in one call."""

import numpy as np

from game.runtime.jit import jit
from game.snake.movement import export_body


@jit
def export_bodies(
    snakes: np.ndarray, cells: np.ndarray, indices: np.ndarray, segments: np.ndarray
) -> None:
    """Concatenate the bodies on the boards at `indices` in `segments`, by board and then seat."""
    start = 0
    for index in indices:
        for seat in range(snakes.shape[1]):
            export_body(snakes[index], seat, cells[index], segments[start:])
            start += snakes[index, seat].length
