"""Level sets on which to test the park's agents. None of their levels is a training level."""

from collections.abc import Callable
from datetime import date, timedelta

import numpy as np

from agents.park.level_generator import generate_level, populate_level
from game.core.seeds import FIRST_TEST_SEED
from game.park.state import MAX_SOLVER_ITEMS, ParkState

type LayoutGenerator = Callable[[np.random.Generator, int, int], np.ndarray]


def _divide_into_rooms(rng: np.random.Generator, height: int, width: int) -> np.ndarray:
    """Return hedges by recursive division, with one door in each wall."""
    hedges = np.zeros((height, width), bool)
    rooms = [hedges]
    while rooms:
        room = rooms.pop()
        room = room if room.shape[0] >= room.shape[1] else room.T
        if len(room) >= 4 and (room.size == hedges.size or rng.random() < 0.7):
            row = rng.integers(1, len(room) - 1)
            room[row] = np.arange(room.shape[1]) != rng.integers(room.shape[1])
            rooms += [room[:row], room[row + 1 :]]
    return hedges


def _carve_maze(rng: np.random.Generator, height: int, width: int) -> np.ndarray:
    """Return a depth-first maze on the even cells, with up to three hedges removed."""
    hedges, stack = np.ones((height, width), bool), [(0, 0)]
    while stack:
        y, x = stack[-1]
        hedges[y, x] = False
        neighbors = [
            (next_y, next_x)
            for next_y, next_x in ((y - 2, x), (y + 2, x), (y, x - 2), (y, x + 2))
            if 0 <= next_y < height and 0 <= next_x < width and hedges[next_y, next_x]
        ]
        if neighbors:
            stack.append(neighbors[rng.integers(len(neighbors))])
            hedges[(y + stack[-1][0]) // 2, (x + stack[-1][1]) // 2] = False
        else:
            stack.pop()
    hedges.flat[rng.permutation(np.flatnonzero(hedges))[: rng.integers(4)]] = False
    return hedges


def _place_blocks(rng: np.random.Generator, height: int, width: int) -> np.ndarray:
    """Return rectangles of up to 3 × 3 hedges, mirrored from left to right in half the levels."""
    hedges = np.zeros((height, width), bool)
    for y, x in rng.integers((height, width), size=(rng.integers(1, 6), 2)):
        hedges[y : y + rng.integers(1, 4), x : x + rng.integers(1, 4)] = True
    return hedges | hedges[:, ::-1] if rng.random() < 0.5 else hedges


def _generate_with_layout(rng: np.random.Generator, draw_layout: LayoutGenerator) -> ParkState:
    while True:
        hedges = draw_layout(rng, *rng.integers(4, 9, size=2).tolist())
        if level := populate_level(rng, hedges, int(rng.integers(1, MAX_SOLVER_ITEMS + 1))):
            return level


LEVEL_GENERATORS: dict[str, Callable[[np.random.Generator], ParkState]] = {
    "varied": generate_level,  # the training distribution; training uses none of the others
    "rooms": lambda rng: _generate_with_layout(rng, _divide_into_rooms),
    "mazes": lambda rng: _generate_with_layout(rng, _carve_maze),
    "blocks": lambda rng: _generate_with_layout(rng, _place_blocks),
}


def generate_levels(name: str, count: int, seed: int = FIRST_TEST_SEED) -> list[ParkState]:
    rng = np.random.default_rng(seed)
    return [LEVEL_GENERATORS[name](rng) for _ in range(count)]


def list_daily_levels(count: int) -> list[str]:
    return [f"daily-{date(2027, 1, 1) + timedelta(days)}" for days in range(count)]
