"""A kernel that exports the states of many boards in one call."""

from itertools import pairwise

import numpy as np

from game.runtime.jit import jit
from game.snake.rules import export_state

SCALAR_COUNT = 8  # the length of the result of `export_state`


@jit
def export_states(
    games: np.ndarray,
    cells: np.ndarray,
    entry_times: np.ndarray,
    indices: np.ndarray,
    segments: np.ndarray,
    scalars: np.ndarray,
) -> None:
    """Concatenate the bodies at `indices` in `segments`, and write a row of `scalars` for each."""
    start = 0
    for i, index in enumerate(indices):
        row = scalars[i]
        row[0], row[1], row[2], row[3], row[4], row[5], row[6], row[7] = export_state(
            games, cells, entry_times, index, segments[start:]
        )
        start += games[index].length


def split_bodies(segments: np.ndarray, lengths: np.ndarray) -> list[np.ndarray]:
    """Return a view of `segments` for each of `lengths`, several times faster than `np.split`."""
    return [segments[start:stop] for start, stop in pairwise([0, *lengths.cumsum().tolist()])]
