"""Decides whether a snake is trapped, for the review of a lost game.

A snake that enters a cell which its body has vacated can follow that cycle indefinitely, unless
the cycle includes a jump through a portal. So the search looks for a path to such a cell. It
accounts for the current apples and blocks, but not for future ones.
"""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from game.core.options import Options
from game.runtime.jit import jit, jit_allocating
from game.snake.board_graph import NO_EXIT, BoardGraph, build_board_graph
from game.snake.movement import INFINITY, compute_release_times, reverse_direction
from game.snake.state import SnakeState

DEFAULT_NODE_BUDGET = 2_000_000  # cells that the search may visit for one action

# One element per move of the current path. Element 0 is the initial state.
_NODE = np.dtype(
    [
        ("cell", np.int64),  # of the head
        ("entrance", np.int64),  # the cell that the move targets; `cell`, except at a portal
        ("direction", np.int64),
        ("untried", np.int64),  # a bit mask of directions
        ("eaten_count", np.int64),  # each apple delays the tail by one move
        ("cycle_time", np.int64),  # the least release time of a cell that closes a cycle
        ("saved_release_time", np.int64),  # of `cell`, for backtracking
    ]
)


class SearchResult(IntEnum):
    """Ordered from best to worst."""

    ESCAPES = 0
    UNKNOWN = 1
    TRAPPED = 2


_VALUES = {SearchResult.ESCAPES: 0.0, SearchResult.TRAPPED: -1.0, SearchResult.UNKNOWN: np.nan}


class SnakeOracle:
    """Values an action at 0 if the snake can survive it, -1 if it cannot, and NaN if unknown."""

    def __init__(self, rules: Options | None = None) -> None:
        """Ignore `rules`: each state includes its own."""

    def move_values(self, state: SnakeState) -> np.ndarray | None:
        if state.ending:
            return None
        return np.array([_VALUES[search_escape(state, action)[0]] for action in range(4)])

    def find_escape(self, state: SnakeState, action: int) -> tuple[int, ...]:
        """Return a surviving action sequence that starts with `action`, or () if none is found."""
        return search_escape(state, action)[1]


def search_escape(
    state: SnakeState,
    action: int,
    node_budget: int = DEFAULT_NODE_BUDGET,
    other_bodies: Sequence[np.ndarray] = (),
) -> tuple[SearchResult, tuple[int, ...]]:
    """Return the result of `action` under optimal play, and the escape's actions if one exists.

    `other_bodies` are obstacles that release a cell on each move, from their tails.
    """
    direction = state.heading if action == reverse_direction(state.heading) else action
    horizon = state.move_limit - state.moves if state.move_limit else INFINITY
    graph = build_board_graph(state)
    for body in other_bodies:
        other_times = compute_release_times(state.size, body)
        np.maximum(graph.release_times, other_times, out=graph.release_times)
    target = graph.neighbors[graph.head, direction]
    if graph.exits[target] == target:
        # If each later apple spawns directly ahead, the board is full after this many moves.
        horizon = min(horizon, state.size**2 - len(state.body) - len(state.blocks))
    nodes = np.zeros(3 * state.size**2 + 2, _NODE)
    # A state without an apple has just eaten, and the next apple may be anywhere on the path.
    eaten_count, cycle_time = int(not state.apple), _find_cycle_time(state)
    nodes[0] = (graph.head, graph.head, state.heading, 1 << direction, eaten_count, cycle_time, 0)
    goal_count = state.modes.goal - state.score + eaten_count if state.modes.goal else INFINITY
    result, depth = _search_paths(graph, nodes, goal_count, horizon, node_budget)
    return SearchResult(result), tuple(nodes["direction"][1 : depth + 1].tolist())


def _find_cycle_time(state: SnakeState) -> int:
    """Return the release time of the newest segment that left a portal, or else of the tail."""
    if not state.modes.portals:
        return 1
    body = [(x, y) for x, y in state.body.tolist()]
    for index, direction in enumerate(state.directions):
        if state.get_neighbor(body[index + 1], direction) != body[index]:
            return len(body) - index
    return 1


@jit_allocating
def _search_paths(
    graph: BoardGraph, nodes: np.ndarray, goal_count: int, horizon: int, node_budget: int
) -> tuple[int, int]:
    """Run a depth-first search, pruned by flood fills. Return its result and the escape's length.

    Eating `goal_count` apples, or lasting `horizon` moves, is also an escape.
    """
    release_times, exits = graph.release_times, graph.exits
    length = release_times[graph.head]
    queue = np.empty(len(release_times), np.int64)
    arrival_times, entry_directions = np.zeros_like(queue), np.zeros_like(queue)
    depth, result = 0, SearchResult.TRAPPED.value
    while depth or nodes[0].untried:
        node = nodes[depth]
        if not node.untried:
            release_times[node.cell] = node.saved_release_time
            if node.eaten_count > nodes[depth - 1].eaten_count:
                exits[node.entrance], exits[node.cell] = node.cell, node.entrance
            depth -= 1
            continue
        direction = _select_direction(graph, node.cell, node.untried)
        node.untried ^= 1 << direction
        entrance = graph.neighbors[node.cell, direction]
        if release_times[entrance] and release_times[entrance] + node.eaten_count > depth + 1:
            continue
        depth += 1
        child, is_eating = nodes[depth], exits[entrance] != NO_EXIT
        cell = exits[entrance] if is_eating else entrance
        child.cell, child.entrance, child.direction = cell, entrance, direction
        child.eaten_count = eaten_count = node.eaten_count + is_eating
        child.cycle_time = node.cycle_time if cell == entrance else length + depth
        if release_times[cell] >= node.cycle_time or depth == horizon or eaten_count == goal_count:
            return SearchResult.ESCAPES.value, depth
        child.saved_release_time, release_times[cell] = release_times[cell], length + depth
        exits[entrance] = exits[cell] = NO_EXIT
        area, apple_count, earliest_release, escape_length = _fill_region(
            graph, nodes, depth, queue, arrival_times, entry_directions
        )
        if escape_length:
            return SearchResult.ESCAPES.value, depth + escape_length
        can_apples_rescue = graph.has_portals or eaten_count + area >= goal_count
        if can_apples_rescue and eaten_count:
            result = SearchResult.UNKNOWN.value  # the replacement of an eaten apple is unknown
        is_feasible = depth + area >= min(earliest_release + eaten_count - 1, horizon)
        is_feasible |= can_apples_rescue and apple_count > 0
        child.untried = 0b1111 ^ 1 << reverse_direction(direction) if is_feasible else 0
        node_budget -= area + 1
        if node_budget < 0 or 3 * depth >= 2 * len(nodes) - 6:  # leaves room for an escape
            return SearchResult.UNKNOWN.value, 0
    return result, 0


@jit
def _fill_region(
    graph: BoardGraph,
    nodes: np.ndarray,
    depth: int,
    queue: np.ndarray,
    arrival_times: np.ndarray,
    entry_directions: np.ndarray,
) -> tuple[int, int, int, int]:
    """Run a BFS over the free cells from `nodes[depth]`. It does not pass portals.

    Return the region's area, its apple count, the earliest release time in it or on its boundary,
    and the number of moves appended to `nodes`, which is 0 unless a shortest path closes a cycle.
    """
    node, release_times = nodes[depth], graph.release_times
    # Without portals, the snake may eat every apple on this path.
    tail_delay = node.eaten_count if graph.has_portals else max(graph.apple_count, 1)
    queue[0], arrival_times[node.cell] = node.cell, depth
    entry_directions[node.cell] = node.direction
    front, back, apple_count, earliest_release, escape_length = 0, 1, 0, INFINITY, 0
    while front < back and not escape_length:
        cell = queue[front]
        front += 1
        move = arrival_times[cell] + 1
        for direction in range(4):
            neighbor = graph.neighbors[cell, direction]
            if direction == reverse_direction(entry_directions[cell]) and cell == node.cell:
                continue
            release_time = release_times[neighbor]
            if release_time:
                earliest_release = min(earliest_release, release_time)
                if release_time + tail_delay > move:
                    continue
                if release_time >= node.cycle_time:
                    nodes[move].direction = direction
                    escape_length = move - depth
                    _write_path(graph, entry_directions, cell, nodes[depth + 1 : move])
                    break
            if arrival_times[neighbor]:
                continue
            apple_count += graph.exits[neighbor] != NO_EXIT
            if graph.exits[neighbor] == NO_EXIT or not graph.has_portals:
                queue[back], arrival_times[neighbor] = neighbor, move
                entry_directions[neighbor] = direction
                back += 1
    for cell in queue[:back]:
        arrival_times[cell] = 0
    return back - 1, apple_count, earliest_release, escape_length


@jit
def _write_path(
    graph: BoardGraph, entry_directions: np.ndarray, cell: int, nodes: np.ndarray
) -> None:
    """Write the directions of the last moves on the BFS path to `cell` into `nodes`."""
    for move in range(len(nodes) - 1, -1, -1):
        nodes[move].direction = entry_directions[cell]
        cell = graph.neighbors[cell, reverse_direction(entry_directions[cell])]


@jit
def _select_direction(graph: BoardGraph, cell: int, direction_mask: int) -> int:
    """Return the direction in `direction_mask` whose target has the fewest empty neighbors.

    This is Warnsdorff's heuristic, which avoids fragmenting the empty region.
    """
    best_direction, min_degree = 0, INFINITY
    for direction in range(4):
        if direction_mask >> direction & 1:
            target, degree = graph.neighbors[cell, direction], 0
            for next_direction in range(4):
                degree += not graph.release_times[graph.neighbors[target, next_direction]]
            if degree < min_degree:
                best_direction, min_degree = direction, degree
    return best_direction
