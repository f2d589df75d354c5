"""Insertion heuristics for the animals' routes through the items, for the `routes` observation.

The nodes are the items, then Kiko, then Kay. An animal's route is a cycle through its own node,
which stands for its cell as a source and for the route's end as a destination.
    walk_counts  (node, node) the walks on grass between two nodes, or UNREACHABLE
    successors   (node,) the next node of a route; NO_INDEX for an item that is in none
"""

import numpy as np

from game.park.escape_paths import INFINITY
from game.park.features import UNREACHABLE
from game.park.route_layout import WALK_COST
from game.park.rules import NO_INDEX
from game.runtime.jit import jit, jit_allocating


@jit_allocating
def estimate_route_cost(walk_counts: np.ndarray, rewards: np.ndarray, is_farthest: bool) -> int:
    """Return the cost of the walks less the items' `rewards`, or INFINITY if Kiko has no route.

    Kiko's route starts as his shortest one. Items are inserted into either route, the cheapest or
    the farthest first, and finally those that do not repay their detour are skipped.
    """
    kiko, kay = len(rewards), len(rewards) + 1
    successors = _find_shortest_route(walk_counts)
    if successors[kiko] == NO_INDEX:
        return INFINITY
    successors[kay] = kay
    while _insert_item(walk_counts, rewards, successors, is_farthest):
        pass
    cost = 0
    for animal in (kiko, kay):
        cost += _compute_pruned_cost(walk_counts, rewards, successors, animal)
    return cost


@jit_allocating
def _find_shortest_route(walk_counts: np.ndarray) -> np.ndarray:
    """Return the `successors` of Kiko's shortest route to the exit, by Dijkstra's algorithm."""
    kiko = len(walk_counts) - 2
    successors = np.full(len(walk_counts), NO_INDEX)
    distances, predecessors = walk_counts[kiko, : kiko + 1].copy(), np.full(kiko + 1, kiko)
    is_settled = np.zeros(kiko + 1, np.bool_)
    while True:
        node = kiko
        for item in range(kiko):
            if not is_settled[item] and distances[item] < distances[node]:
                node = item
        if node == kiko:
            break
        is_settled[node] = True
        for goal in range(kiko + 1):
            if distances[node] + walk_counts[node, goal] < distances[goal]:
                distances[goal] = distances[node] + walk_counts[node, goal]
                predecessors[goal] = node
    while distances[kiko] < UNREACHABLE and successors[kiko] == NO_INDEX:
        successors[predecessors[node]] = node
        node = predecessors[node]
    return successors


@jit
def _insert_item(
    walk_counts: np.ndarray, rewards: np.ndarray, successors: np.ndarray, is_farthest: bool
) -> bool:
    """Insert one item where its detour is shortest. Return False if no item can be inserted."""
    best_priority, best_item, best_predecessor = -INFINITY, NO_INDEX, NO_INDEX
    for item in range(len(rewards)):
        if successors[item] != NO_INDEX:
            continue
        min_detour, predecessor = INFINITY, NO_INDEX
        for node in range(len(successors)):
            successor = successors[node]
            if successor == NO_INDEX:
                continue
            length = walk_counts[node, item] + walk_counts[item, successor]
            if length < UNREACHABLE and length - walk_counts[node, successor] < min_detour:
                min_detour, predecessor = length - walk_counts[node, successor], node
        priority = min_detour if is_farthest else rewards[item] - WALK_COST * min_detour
        if predecessor != NO_INDEX and priority > best_priority:
            best_priority, best_item, best_predecessor = priority, item, predecessor
    if best_item == NO_INDEX:
        return False
    successors[best_item], successors[best_predecessor] = successors[best_predecessor], best_item
    return True


@jit_allocating
def _compute_pruned_cost(
    walk_counts: np.ndarray, rewards: np.ndarray, successors: np.ndarray, animal: int
) -> int:
    """Return the lowest cost of any subsequence of the route of the node `animal`."""
    costs = np.zeros(len(successors), np.int64)  # of the best subsequence that ends at each node
    node = successors[animal]
    while True:
        cost, previous = INFINITY, animal
        while True:
            if walk_counts[previous, node] < UNREACHABLE:
                cost = min(cost, costs[previous] + WALK_COST * walk_counts[previous, node])
            previous = successors[previous]
            if previous == node:
                break
        if node == animal:
            return cost
        costs[node] = cost - rewards[node]
        node = successors[node]
