"""An AND-OR search for a forced win, which may leave the lanes.

On an odd board, an apple on a twin costs up to one lap of the lanes. This saves the last laps.
"""

import numpy as np

from game.snake.state import STEP_X, STEP_Y, SnakeState

type Position = tuple[int, int]

MAX_EMPTY_COUNT = 5  # including the apple's cell
MAX_ROUTE_LENGTH = 12  # moves to each apple


def find_winning_route(state: SnakeState) -> list[int] | None:
    """Return a shortest route to the apple that wins wherever later apples spawn, or None."""
    if state.size**2 - len(state.body) > MAX_EMPTY_COUNT or not state.apple:
        return None
    is_empty = np.ones((state.size, state.size), bool)
    is_empty[state.body[:, 0], state.body[:, 1]] = False
    empty_cells = {(x, y) for x, y in np.argwhere(is_empty).tolist()}
    trail = [(x, y) for x, y in state.body[::-1].tolist()]
    routes = (
        _search_route(trail, 0, empty_cells, state.apple, max_length)
        for max_length in range(1, MAX_ROUTE_LENGTH + 1)
    )
    return next(filter(None, routes), None)


def _search_route(
    trail: list[Position],
    tail_index: int,
    empty_cells: set[Position],
    apple: Position,
    max_length: int,
) -> list[int] | None:
    """Search depth first from the body `trail[tail_index:]`, whose head is last."""
    (x, y), tail = trail[-1], trail[tail_index]
    if abs(x - apple[0]) + abs(y - apple[1]) > max_length:
        return None
    route: list[int] | None
    for action in range(4):
        target = (x + STEP_X[action], y + STEP_Y[action])
        if target not in empty_cells and target != tail:
            continue
        trail.append(target)
        if target == apple:
            route = [] if _wins_for_every_apple(trail, tail_index, empty_cells - {apple}) else None
        else:
            next_empty_cells = (empty_cells | {tail}) - {target}
            route = _search_route(trail, tail_index + 1, next_empty_cells, apple, max_length - 1)
        trail.pop()
        if route is not None:
            return [action, *route]
    return None


def _wins_for_every_apple(
    trail: list[Position], tail_index: int, empty_cells: set[Position]
) -> bool:
    return all(
        _search_route(trail, tail_index, empty_cells, apple, MAX_ROUTE_LENGTH)
        for apple in empty_cells
    )
