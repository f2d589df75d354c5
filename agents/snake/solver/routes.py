"""Routes to the apple that follow the lanes.

A fork is a cell whose successors are both passable. A hole is a region of empty cells that the
body disconnects from the head.
"""

from typing import NamedTuple

import numpy as np

from game.runtime.jit import jit, jit_allocating, jit_inline
from game.snake.movement import INFINITY

NO_AXIS = -1
NO_FORK = -1
NO_ROUTE = (0, 0)


class Board(NamedTuple):
    size: int
    successors: np.ndarray  # (cells, 2) the lane graph
    predecessors: np.ndarray  # (cells, 2) the reversed lane graph
    release_times: np.ndarray  # (cells,)
    head: int
    apple: int
    length: int


class Heuristic(NamedTuple):
    """A greedy policy for selecting an axis at a fork."""

    avoids_holes: bool
    distances: np.ndarray  # (cells,) moves to the apple, or INFINITY


class Detour(NamedTuple):
    """A mutation of a route: take the other axis at one fork, go straight, then rejoin it."""

    route: np.ndarray  # cells from the head to the apple
    route_axes: np.ndarray  # (cells,) the axis that `route` takes from each cell, or NO_AXIS
    fork_index: int  # counted from the head; NO_FORK ignores `route`
    straight_length: int


@jit_inline
def _get_hole_release_time(
    successors: np.ndarray, release_times: np.ndarray, cell: int, axis: int, move: int
) -> int:
    """Return the move on which the hole made by leaving `cell` along `axis` reopens, or 0.

    The step enters a 2 × 2 block. If the far side of that block is occupied, it closes a cycle.
    """
    forward = np.int64(successors[cell, axis]) - cell
    lateral = np.int64(successors[cell, 1 - axis]) - cell
    if release_times[cell + forward + lateral] > move:
        return 0
    if successors[cell + forward, 1 - axis] == cell + forward + lateral:
        return 0  # the step enters an inserted pair, which it can fill
    if successors[cell + lateral, axis] == cell + forward + lateral:
        forward, lateral = lateral, forward  # the step skips an inserted pair
    return max(release_times[cell + 2 * forward], release_times[cell + 2 * forward + lateral])


@jit_inline
def _is_step_allowed(board: Board, avoids_holes: bool, cell: int, axis: int, move: int) -> bool:
    if board.release_times[board.successors[cell, axis]] > move:
        return False
    is_forced = board.release_times[board.successors[cell, 1 - axis]] > move
    return (
        not avoids_holes
        or is_forced
        or _get_hole_release_time(board.successors, board.release_times, cell, axis, move) <= move
    )


@jit_allocating
def build_heuristic(board: Board, avoids_holes: bool) -> Heuristic:
    """Run a forward BFS for arrival times, then a backward BFS for distances to the apple."""
    queue = np.empty(board.size**2, np.int64)
    arrival_times = np.full_like(board.release_times, INFINITY)
    queue[0], arrival_times[board.head] = board.head, 0
    front, back = 0, 1
    while front < back:
        cell = queue[front]
        front += 1
        for axis in range(2):
            successor, move = board.successors[cell, axis], arrival_times[cell] + 1
            if arrival_times[successor] == INFINITY and _is_step_allowed(
                board, avoids_holes, cell, axis, move
            ):
                queue[back], arrival_times[successor] = successor, move
                back += 1

    distances = np.full_like(board.release_times, INFINITY)
    queue[0], distances[board.apple] = board.apple, 0
    front, back = 0, 1
    while front < back:
        cell = queue[front]
        front += 1
        for axis in range(2):
            predecessor = board.predecessors[cell, axis]
            if (
                distances[predecessor] == INFINITY
                and arrival_times[predecessor] != INFINITY
                and _is_step_allowed(
                    board, avoids_holes, predecessor, axis, arrival_times[predecessor] + 1
                )
            ):
                queue[back], distances[predecessor] = predecessor, distances[cell] + 1
                back += 1
    return Heuristic(avoids_holes, distances)


@jit
def build_route(
    board: Board,
    heuristic: Heuristic,
    detour: Detour,
    max_length: int,
    route: np.ndarray,
    release_times: np.ndarray,
) -> tuple[int, int]:
    """Write a `route` to the apple and the resulting `release_times`.

    Return its move count and fork count, or NO_ROUTE if it is blocked or exceeds `max_length`.
    """
    successors = board.successors
    for cell in range(len(release_times)):
        release_times[cell] = board.release_times[cell]
    route[0] = cell = board.head
    fork_count = axis = straight_end = 0
    for move in range(1, max_length + 1):
        is_row_free = release_times[successors[cell, 0]] <= move
        is_column_free = release_times[successors[cell, 1]] <= move
        if not (is_row_free or is_column_free):  # possible only if the body violates the lanes
            break
        if is_row_free != is_column_free:
            axis = int(is_column_free)
        elif fork_count <= detour.fork_index:
            axis = int(successors[cell, 1] == detour.route[move])
            if fork_count == detour.fork_index:
                axis, straight_end = 1 - axis, move + detour.straight_length
        else:
            if move > straight_end:
                axis = _select_axis(successors, heuristic, detour, cell, axis)
            if heuristic.avoids_holes:
                hole_time = _get_hole_release_time(successors, release_times, cell, axis, move)
                if hole_time > move and hole_time > _get_hole_release_time(
                    successors, release_times, cell, 1 - axis, move
                ):
                    axis = 1 - axis
        fork_count += is_row_free and is_column_free
        route[move] = cell = successors[cell, axis]
        release_times[cell] = board.length + move
        if cell == board.apple:
            return move, fork_count
    return NO_ROUTE


@jit_inline
def _select_axis(
    successors: np.ndarray, heuristic: Heuristic, detour: Detour, cell: int, previous_axis: int
) -> int:
    if detour.fork_index != NO_FORK and detour.route_axes[cell] != NO_AXIS:
        return detour.route_axes[cell]
    row_distance = heuristic.distances[successors[cell, 0]]
    column_distance = heuristic.distances[successors[cell, 1]]
    return previous_axis if row_distance == column_distance else int(column_distance < row_distance)
