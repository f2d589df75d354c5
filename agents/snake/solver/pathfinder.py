"""A planner for the modes in which lanes are blocked or slow: blocks, portals and short sprints.

It takes the shortest route to an apple after which the snake can survive, and otherwise stalls.
It has no guarantee, and does not know where later apples and blocks appear.
"""

import math
from collections.abc import Iterator
from functools import cache
from threading import Lock

import numpy as np

from game.runtime.jit import jit_allocating
from game.runtime.rng import hash_random_int
from game.snake.board_graph import NO_EXIT, BoardGraph, build_board_graph
from game.snake.env import SnakeBatch
from game.snake.movement import INFINITY, reverse_direction
from game.snake.oracle import SearchResult, search_escape
from game.snake.rules import get_hunger_limit
from game.snake.state import Modes, SnakeState

NODE_BUDGET = 20_000  # far below the oracle's default, because the search runs in real time
MAX_PORTAL_SAMPLES = 8

_batch_lock = Lock()  # solvers in several threads share the cached batches


def find_safe_route(state: SnakeState) -> np.ndarray | None:
    """Return the directions of a route to an apple that leaves an escape, or None."""
    remaining_moves = get_hunger_limit(state.size) - state.hunger
    # A new portal can block the escape, so try several spawns; fewer as starvation approaches.
    max_sample_count = MAX_PORTAL_SAMPLES if state.modes.portals else 1
    sample_count = math.ceil(max_sample_count * remaining_moves / get_hunger_limit(state.size))
    for route in list_routes(state):
        # When starvation is imminent, an apple is worth more than an escape.
        is_last_chance = len(route) <= remaining_moves <= len(route) + 1
        futures = (_simulate_route(state, route, sample) for sample in range(sample_count))
        if is_last_chance or all(map(can_survive, futures)):
            return route
    return None


def list_routes(state: SnakeState) -> Iterator[np.ndarray]:
    """Yield a shortest route into each reachable side of each apple, by ascending length."""
    graph = build_board_graph(state)
    entries, arrival_times, entry_directions = _search_apples(graph, state.heading)
    for cell, direction in entries:
        yield _trace_route(graph, arrival_times, entry_directions, cell, direction)


def can_survive(state: SnakeState) -> bool:
    if state.ending or len(state.body) == state.size**2:
        return True
    actions = (action for action in range(4) if action != reverse_direction(state.heading))
    return any(
        search_escape(state, action, NODE_BUDGET)[0] == SearchResult.ESCAPES for action in actions
    )


def select_stalling_action(state: SnakeState, preferred_actions: tuple[int, ...] = ()) -> int:
    """Return a surviving action, from `preferred_actions` if possible."""

    def get_sort_key(action: int) -> tuple[int, bool, int]:
        result, _ = search_escape(state, action, NODE_BUDGET)
        # The pseudorandom tiebreak prevents infinite cycles.
        return result, action not in preferred_actions, hash_random_int(state.moves, action, 0, 100)

    actions = (action for action in range(4) if action != reverse_direction(state.heading))
    return min(actions, key=get_sort_key)


def _simulate_route(state: SnakeState, route: np.ndarray, sample: int) -> SnakeState:
    """Return the state after `route`. `sample` selects the new apples and block."""
    with _batch_lock:
        batch = _get_batch(state.size, state.modes)
        batch.load_state(state)
        batch.games["seed"] = -1 - sample  # no episode has a negative seed
        for direction in route.tolist():
            if batch.step_first_absolute([direction]):
                break
        return batch.get_state(0)


@cache
def _get_batch(size: int, modes: Modes) -> SnakeBatch:
    return SnakeBatch(1, {"size": size, "observation": "window", **modes._asdict()})


@jit_allocating
def _search_apples(
    graph: BoardGraph, heading: int
) -> tuple[list[tuple[int, int]], np.ndarray, np.ndarray]:
    """Run a BFS that enters a body cell only after its release, and ends at apples.

    Return the (cell, direction) of each move into an apple, and each cell's arrival time and
    entry direction.
    """
    arrival_times = np.full(len(graph.exits), INFINITY)
    entry_directions = np.zeros_like(arrival_times)
    arrival_times[graph.head], entry_directions[graph.head] = 0, heading
    queue, entries = [graph.head], []
    for cell in queue:
        for direction in range(4):
            neighbor, move = graph.neighbors[cell, direction], arrival_times[cell] + 1
            if direction == reverse_direction(entry_directions[cell]):
                continue
            if graph.exits[neighbor] != NO_EXIT:
                entries.append((cell, direction))
            elif arrival_times[neighbor] == INFINITY and graph.release_times[neighbor] <= move:
                arrival_times[neighbor], entry_directions[neighbor] = move, direction
                queue.append(neighbor)
    return entries, arrival_times, entry_directions


@jit_allocating
def _trace_route(
    graph: BoardGraph,
    arrival_times: np.ndarray,
    entry_directions: np.ndarray,
    cell: int,
    last_direction: int,
) -> np.ndarray:
    route = np.full(arrival_times[cell] + 1, last_direction)
    for move in range(len(route) - 2, -1, -1):
        route[move] = entry_directions[cell]
        cell = graph.neighbors[cell, reverse_direction(route[move])]
    return route
