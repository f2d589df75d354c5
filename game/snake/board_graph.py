"""A SnakeState as a graph over padded cells, so that a search needs no code for each mode."""

from functools import cache
from typing import NamedTuple

import numpy as np

from game.snake.movement import (
    BORDER,
    DX,
    DY,
    INFINITY,
    compute_release_times,
    encode_positions,
)
from game.snake.state import SnakeState

NO_EXIT = 0  # cell 0 is a wall


class BoardGraph(NamedTuple):
    neighbors: np.ndarray  # (cells, 4), by Direction; shared between graphs
    release_times: np.ndarray  # (cells,) as in `compute_release_times`; INFINITY for a block
    exits: np.ndarray  # (cells,) for an apple, the cell that its eater occupies; else NO_EXIT
    head: int
    apple_count: int
    has_portals: bool


def build_board_graph(state: SnakeState) -> BoardGraph:
    size, apples, portals = state.size, state.apples, state.portals
    release_times = compute_release_times(size, state.body)
    release_times[encode_positions(size, state.blocks)] = INFINITY
    exits = np.full(len(release_times), NO_EXIT)
    exit_positions = tuple(portals.get(apple, apple) for apple in apples)
    exits[encode_positions(size, apples)] = encode_positions(size, exit_positions)
    neighbors = _build_neighbors(size, state.modes.wrap)
    head = encode_positions(size, state.body[0]).item()
    return BoardGraph(neighbors, release_times, exits, head, len(apples), state.modes.portals)


@cache
def _build_neighbors(size: int, wraps: bool) -> np.ndarray:
    """Return each cell's four neighbors. Those of a padding cell are cell 0."""
    positions = np.indices((size, size)).reshape(2, -1).T
    targets = positions[:, None] + np.column_stack([DX, DY])
    neighbors = np.zeros(((size + 2 * BORDER) ** 2, 4), np.int64)
    target_cells = encode_positions(size, targets % size if wraps else targets)
    neighbors[encode_positions(size, positions)] = target_cells.reshape(-1, 4)
    return neighbors
