"""A kernel that exports the legal moves of many boards in one call."""

import numpy as np

from game.park.rules import write_destinations
from game.runtime.jit import jit


@jit
def export_destinations(
    games: np.ndarray,
    cells: np.ndarray,
    targets: np.ndarray,
    indices: np.ndarray,
    destinations: np.ndarray,
) -> None:
    """Apply `write_destinations` to each board at `indices`, with a row of `destinations`."""
    for row, index in enumerate(indices):
        write_destinations(games, cells, targets, index, destinations[row])
