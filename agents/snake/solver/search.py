"""Stochastic hill climbing over routes: start greedily, and accept each detour that is no worse.

A route's cost is in moves: its length plus an estimate of its future cost.
"""

import numpy as np

from agents.snake.solver.routes import NO_AXIS, NO_FORK, Board, Detour, build_heuristic, build_route
from game.runtime.jit import jit, jit_allocating, jit_inline
from game.runtime.rng import hash_random_int
from game.snake.movement import (
    INFINITY,
    compute_release_times,
    get_cell,
    get_path_directions,
    get_stride,
)

# Budgets count cells instead of seconds, so that the search is deterministic. One detour costs
# about one pass over the board.
EXTRA_BUDGET_PER_MOVE = 600  # in addition to one detour per move; significant on small boards
MAX_BUDGET = 400_000  # per apple; bounds the latency of a move
STRAIGHT_LENGTH_COUNT = 7  # a detour's `straight_length` is uniform below this value

# A cell beyond DISTANCE_THRESHOLD board widths is also slow to reach for later apples, so each
# move past the threshold has a penalty. All three values were tuned empirically.
DISTANCE_THRESHOLD = 1.5
DISTANCE_PENALTY = 0.5
VARIATION_WEIGHT = 0.07


@jit_allocating
def find_route(
    size: int,
    successors: np.ndarray,
    predecessors: np.ndarray,
    body: np.ndarray,
    apple: tuple[int, int],
    max_moves: int,
) -> np.ndarray:
    """Return the directions of a route to `apple` along the lanes, or an empty array.

    The route is either the direct one, or no longer than `max_moves` and the cell count.
    """
    head, cell_count = get_cell(size, body[0, 0], body[0, 1]), size * size
    initial_times, apple_cell = compute_release_times(size, body), get_cell(size, *apple)
    board = Board(size, successors, predecessors, initial_times, head, apple_cell, len(body))
    heuristics = (build_heuristic(board, False), build_heuristic(board, True))
    best_route, route = np.zeros(cell_count + 1, np.int64), np.zeros(cell_count + 1, np.int64)
    best_axes = np.full(len(successors), NO_AXIS, np.int8)
    release_times, queue = np.empty_like(board.release_times), np.empty(cell_count + 1, np.uint16)

    best_length, best_fork_count, best_cost, max_length = 0, 0, np.inf, cell_count
    iteration, iteration_count = 0, len(heuristics)
    while iteration < iteration_count:
        sample = hash_random_int(head, iteration, 0, best_fork_count * STRAIGHT_LENGTH_COUNT)
        fork_index = NO_FORK if iteration < len(heuristics) else sample // STRAIGHT_LENGTH_COUNT
        detour = Detour(best_route, best_axes, fork_index, sample % STRAIGHT_LENGTH_COUNT)
        length, fork_count = build_route(
            board, heuristics[iteration % len(heuristics)], detour, max_length, route, release_times
        )
        cost = (
            _compute_route_cost(board, length, release_times, queue, best_cost)
            if length
            else np.inf
        )
        if length and cost <= best_cost:
            best_route, route = route, best_route
            best_length, best_fork_count, best_cost = length, fork_count, cost
            max_length = min(cell_count, max_moves, int(cost))
            _write_route_axes(successors, best_route[: length + 1], best_axes)
        iteration += 1
        if iteration == len(heuristics) and best_fork_count:
            iteration_count += (
                min(best_length * (cell_count + EXTRA_BUDGET_PER_MOVE), MAX_BUDGET) // cell_count
            )
    return get_path_directions(best_route[: best_length + 1])


@jit_inline
def _write_route_axes(successors: np.ndarray, route: np.ndarray, route_axes: np.ndarray) -> None:
    route_axes[:] = NO_AXIS
    for move in range(len(route) - 1):
        route_axes[route[move]] = successors[route[move], 1] == route[move + 1]


@jit
def _compute_route_cost(
    board: Board, move_count: int, release_times: np.ndarray, queue: np.ndarray, max_cost: float
) -> float:
    """Return the cost of a route, given the `release_times` after it, which this overwrites.

    If the cost exceeds `max_cost`, return early with some value above `max_cost`.
    """
    if board.length + 1 == board.size**2:
        return move_count
    cost = move_count + VARIATION_WEIGHT * _compute_variation(board, move_count, release_times)
    return cost + _compute_next_apple_cost(board, move_count, release_times, queue, max_cost - cost)


@jit_inline
def _compute_variation(board: Board, move_count: int, release_times: np.ndarray) -> float:
    """Return the total variation of `release_times` over adjacent cells, divided by the size.

    A low variation means that the tail releases cells in compact regions.
    """
    start, stop = get_cell(board.size, -1, -1), get_cell(board.size, 0, board.size)
    times, right_times = release_times[start:stop], release_times[start + 1 :]
    lower_times = release_times[start + get_stride(board.size) :]
    min_time, max_time = np.int16(move_count - 1), np.int16(move_count + board.length)
    total = np.int32(0)  # the narrow types let LLVM vectorize over 16 cells
    for i in range(len(times)):
        time = min(max(times[i], min_time), max_time)
        x_difference = np.int16(time - min(max(right_times[i], min_time), max_time))
        y_difference = np.int16(time - min(max(lower_times[i], min_time), max_time))
        total = np.int32(total + np.int16(abs(x_difference) + abs(y_difference)))
    return total / board.size


@jit_inline
def _compute_next_apple_cost(
    board: Board, move_count: int, release_times: np.ndarray, queue: np.ndarray, max_cost: float
) -> float:
    """Return the expected penalized BFS distance to the next apple, which spawns uniformly."""
    empty_count = unvisited_count = board.size**2 - board.length - 1
    queue[0], release_times[board.apple] = board.apple, INFINITY
    front, back, distance, total = np.uint32(0), np.uint32(1), 0, 0.0
    while unvisited_count and total <= max_cost * empty_count:
        if front == back:  # cells are unreachable only if the body violates the lanes
            return total / empty_count + board.size**2 * unvisited_count / empty_count
        total += unvisited_count * (
            1 + DISTANCE_PENALTY * (distance >= DISTANCE_THRESHOLD * board.size)
        )
        distance += 1
        frontier_end = back
        while front < frontier_end:
            for axis in range(2):
                # This loop dominates the solver's run time, so it is branchless.
                successor = board.successors[queue[front], axis]
                time = release_times[successor]
                is_reached = time < move_count + distance
                queue[back] = successor
                back = np.uint32(back + is_reached)
                unvisited_count -= time < move_count
                release_times[successor] = INFINITY if is_reached else time
            front = np.uint32(front + 1)
    return total / empty_count
