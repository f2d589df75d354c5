"""Shortest paths by walks and pounces, for the `routes` observation.

`terrain` is a board without its animals. It is static: a search does not remove the robots that
it pounces on. That is exact for one animal, whose shortest path enters each cell once.
"""

import numpy as np

from game.park.rules import KAY, KIKO, NO_INDEX, classify_move
from game.park.state import MAX_SOLVER_CELLS, MOVES_PER_ANIMAL, Event
from game.runtime.jit import jit_allocating, jit_inline

INFINITY = 100_000
_MAX_JOINT_STATES = MAX_SOLVER_CELLS**2  # bounds the time of a search on a larger level


@jit_allocating
def compute_move_counts(
    terrain: np.ndarray,
    targets: np.ndarray,
    exit_cell: int,
    source: int,
    removal_costs: np.ndarray,
) -> np.ndarray:
    """Return the number of moves from `source` to each cell, or INFINITY.

    A walk onto a robot's cell takes `removal_costs[cell]` further moves.
    """
    cell_count = len(terrain)
    move_counts = np.full(cell_count, INFINITY)
    if source == NO_INDEX:
        return move_counts
    # Bellman-Ford with a circular queue, which holds each cell at most once.
    queue, is_queued = np.empty(cell_count, np.int64), np.zeros(cell_count, np.bool_)
    queue[0], move_counts[source] = source, 0
    head, tail = 0, 1
    while head != tail:
        cell = queue[head]
        head = head + 1 if head + 1 < cell_count else 0
        is_queued[cell] = False
        for move in range(MOVES_PER_ANIMAL):
            target = targets[cell, move]
            if target == NO_INDEX:
                continue
            event = classify_move(KIKO, move, terrain[target], False)
            if event == Event.ILLEGAL:
                continue
            count = move_counts[cell] + 1 + (removal_costs[target] if event == Event.CAUGHT else 0)
            if count < move_counts[target]:
                move_counts[target] = count
                if not is_queued[target] and target != exit_cell:
                    queue[tail], is_queued[target] = target, True
                    tail = tail + 1 if tail + 1 < cell_count else 0
    return move_counts


@jit_allocating
def count_joint_escape_moves(
    terrain: np.ndarray, targets: np.ndarray, exit_cell: int, animals: np.ndarray, upper_bound: int
) -> int:
    """Return the fewest moves of both animals that take Kiko to the exit, by BFS over their cells.

    Return `upper_bound` if the search finds nothing shorter within `_MAX_JOINT_STATES` states.
    """
    is_visited = np.zeros((len(terrain), len(terrain)), np.bool_)
    queue = np.empty((_MAX_JOINT_STATES, 3), np.int32)  # Kiko's cell, Kay's cell, move count
    _set_entry(queue[0], animals[KIKO], animals[KAY], 0)
    head, tail = 0, 1
    while head < tail and queue[head, 2] + 1 < upper_bound:
        for animal in (KIKO, KAY):
            origin, partner = queue[head, animal], queue[head, 1 - animal]
            for move in range(MOVES_PER_ANIMAL):
                target = targets[origin, move]
                if target == NO_INDEX or target == partner:  # noqa: SIM109 (mixed integer types)
                    continue
                event = classify_move(animal, move, terrain[target], target == exit_cell)
                if event == Event.ESCAPE:
                    return queue[head, 2] + 1
                kiko, kay = (target, partner) if animal == KIKO else (partner, target)
                if event < Event.ESCAPE and not is_visited[kiko, kay] and tail < len(queue):
                    is_visited[kiko, kay] = True
                    _set_entry(queue[tail], kiko, kay, queue[head, 2] + 1)
                    tail += 1
        head += 1
    return upper_bound


@jit_inline
def _set_entry(entry: np.ndarray, kiko: int, kay: int, move_count: int) -> None:
    entry[KIKO], entry[KAY], entry[2] = kiko, kay, move_count
