"""The scores of greedy play: the baseline that a daily puzzle must defeat.

A greedy strategy ranks the routes to the items, and always takes the first. Its score here is the
maximum over every way to break a tie and every point at which to leave for the exit, so it does not
depend on an arbitrary order.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

from game.park.rules import KAY, KIKO, NO_INDEX, build_move_targets, classify_move
from game.park.solver import NEGATIVE_INFINITY
from game.park.state import MOVES_PER_ANIMAL, REWARD_TENTHS, Cell, Event, ParkState


class Route(NamedTuple):
    """A shortest path that ends in collecting an item or in escaping."""

    animal: int
    origin: int
    target: int
    move_count: int
    reward_tenths: int  # of its last move
    net_tenths: int  # of all its moves


type Strategy = Callable[[Route], Any]  # returns the route's priority

STRATEGIES: dict[str, Strategy] = {
    "largest net gain": lambda route: route.net_tenths,
    "nearest item": lambda route: -route.move_count,
    "nearest item with a net gain": lambda route: (route.net_tenths > 0, -route.move_count),
    "largest reward": lambda route: (route.net_tenths > 0, route.reward_tenths, -route.move_count),
    "largest reward per move": lambda route: Fraction(route.reward_tenths, route.move_count),
    "Kay first": lambda route: (route.net_tenths > 0, route.animal == KAY, -route.move_count),
    "Kiko first": lambda route: (route.net_tenths > 0, route.animal == KIKO, -route.move_count),
}


def iterate_greedy_tenths(state: ParkState) -> Iterator[int]:
    """Yield the score of each of STRATEGIES. It is negative if the strategy cannot escape."""
    targets = build_move_targets(state.cells.shape, state.wrap).tolist()
    exit_cell = state.exit_cell

    @cache
    def list_routes(cells: bytes) -> list[Route]:
        return [
            r for animal in (KIKO, KAY) for r in _find_routes(cells, targets, exit_cell, animal)
        ]

    @cache
    def compute_value(cells: bytes, strategy: Strategy) -> int:
        routes = list_routes(cells)
        values = [route.net_tenths for route in routes if route.target == exit_cell]
        priorities = {route: strategy(route) for route in routes if route.target != exit_cell}
        max_priority = max(priorities.values(), default=None)
        for route, priority in priorities.items():
            if priority == max_priority:
                successor = bytearray(cells)
                successor[route.target], successor[route.origin] = cells[route.origin], Cell.GRASS
                values.append(route.net_tenths + compute_value(bytes(successor), strategy))
        return max(values, default=NEGATIVE_INFINITY)

    return (compute_value(state.cells.tobytes(), strategy) for strategy in STRATEGIES.values())


def _find_routes(
    cells: bytes, targets: list[list[int]], exit_cell: int, animal: int
) -> Iterator[Route]:
    """Yield the route of `animal` to each item and to the exit, by BFS over the grass."""
    origin = cells.index(Cell.KIKO if animal == KIKO else Cell.KAY)
    events = _build_event_table(animal)
    walk_event, escape_event = Event.WALK.value, Event.ESCAPE.value  # enum lookups are slow
    visited, queue = {origin, NO_INDEX}, [(origin, 0)]
    for cell, walk_count in queue:
        for move, target in enumerate(targets[cell]):
            if target in visited:
                continue
            event = events[target == exit_cell][cells[target]][move]
            if event == walk_event:
                visited.add(target)
                queue.append((target, walk_count + 1))
            elif event <= escape_event:
                visited.add(target)
                net_tenths = REWARD_TENTHS[event] + walk_count * REWARD_TENTHS[walk_event]
                yield Route(
                    animal, origin, target, walk_count + 1, REWARD_TENTHS[event], net_tenths
                )


@cache
def _build_event_table(animal: int) -> list[list[list[int]]]:
    """Tabulate `classify_move` by [is_exit][content][move]."""
    moves = range(MOVES_PER_ANIMAL)
    return [
        [
            [classify_move(animal, move, content.value, is_exit) for move in moves]
            for content in Cell
        ]
        for is_exit in (False, True)
    ]
