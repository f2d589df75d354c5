"""Generates solvable training levels of up to 8 × 8, with hedges in three kinds of layout."""

import numpy as np

from game.park.coach import is_exit_reachable
from game.park.state import FIRST_ATTACK, STEP_X, STEP_Y, Cell, ParkState

_DIMENSIONS = (2, 3, 4, 5, 5, 6, 6, 6, 7, 7, 7, 8, 8, 8, 8)
_KAY_PROBABILITY = 0.8
# Each further item doubles the solver's time, so levels with many are rare.
_ITEM_COUNT_WEIGHTS = np.array([1, 2, 4, 6, 8, 10, 12, 12, 12, 10, 6, 3, 1, 0.3])


def generate_level(rng: np.random.Generator, wrap: bool = False) -> ParkState:
    while True:
        shape = tuple(rng.choice(_DIMENSIONS, size=2))
        draw_layout = (_scatter_hedges, _draw_hedge_lines, _carve_corridors)[rng.integers(3)]
        hedges = draw_layout(rng, shape)
        item_count = rng.choice(
            len(_ITEM_COUNT_WEIGHTS), p=_ITEM_COUNT_WEIGHTS / _ITEM_COUNT_WEIGHTS.sum()
        )
        if level := populate_level(rng, hedges, item_count, wrap):
            return level


def populate_level(
    rng: np.random.Generator, hedges: np.ndarray, item_count: int, wrap: bool = False
) -> ParkState | None:
    """Put the animals, the exit and the items on random cells outside the mask `hedges`.

    Return None if they do not fit, or if the level is unsolvable.
    """
    robot_count = rng.binomial(item_count, rng.uniform(0.15, 0.7))
    contents = [Cell.GRASS, Cell.KIKO] + [Cell.KAY] * (rng.random() < _KAY_PROBABILITY)
    contents += [Cell.ROBOT] * robot_count + [Cell.BONE] * (item_count - robot_count)
    free_cells = rng.permutation(np.flatnonzero(~hedges))
    if len(free_cells) < len(contents):
        return None
    cells = np.where(hedges, Cell.HEDGE, Cell.GRASS).astype(np.uint8)
    cells.flat[free_cells[: len(contents)]] = contents
    exit_y, exit_x = divmod(int(free_cells[0]), hedges.shape[1])
    level = ParkState(cells, (exit_x, exit_y), wrap)
    return level if is_exit_reachable(level) else None


def _scatter_hedges(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    return rng.random(shape) < rng.uniform(0.05, 0.5)


def _draw_hedge_lines(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """Return straight and diagonal lines with gaps. Only a pounce crosses a diagonal one."""
    hedges = np.zeros(shape, bool)
    for _ in range(rng.integers(2, 7)):
        (y, x), move = rng.integers(shape), rng.integers(len(STEP_X))
        offsets = np.arange(-rng.integers(8), rng.integers(2, 8))
        ys, xs = y + offsets * STEP_Y[move], x + offsets * STEP_X[move]
        is_drawn = (ys >= 0) & (ys < shape[0]) & (xs >= 0) & (xs < shape[1])
        is_drawn &= rng.random(len(offsets)) < 0.9
        hedges[ys[is_drawn], xs[is_drawn]] = True
    return hedges


def _carve_corridors(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """Return hedges around a network of corridors one cell wide, with dead ends and some loops."""
    is_open = np.zeros((shape[0] + 2, shape[1] + 2), bool)  # with a border that stays closed
    open_cells = [tuple(rng.integers(shape) + 1)]
    is_open[open_cells[0]] = True
    loop_probability = rng.uniform(0, 0.2)
    for _ in range(is_open.size):
        (y, x), move = open_cells[rng.integers(len(open_cells))], rng.integers(FIRST_ATTACK)
        for _ in range(rng.integers(1, 6)):
            y, x = y + STEP_Y[move], x + STEP_X[move]
            if not (1 <= y <= shape[0] and 1 <= x <= shape[1]) or is_open[y, x]:
                break
            neighbors = is_open[y - 1, x], is_open[y + 1, x], is_open[y, x - 1], is_open[y, x + 1]
            if sum(neighbors) > 1 and rng.random() >= loop_probability:
                break
            is_open[y, x] = True
            open_cells.append((y, x))
    return ~is_open[1:-1, 1:-1]
