"""An example position for any rule options. Importing this module loads no compiled code."""

import random
from dataclasses import replace
from functools import lru_cache

import numpy as np

from game.snake.state import START_LENGTH, Direction, Modes, Position, SnakeState

_BLOCK_SPACING = 3  # in cells, which satisfies the rules for blocks


@lru_cache(maxsize=32)
def build_example_state(size: int, modes: Modes, move_limit: int | None) -> SnakeState:
    """Return a position a few apples into a game, in which each of `modes` is visible."""
    score = min(size // 2, (modes.goal or size) // 2)
    state = _build_snake(size, modes, START_LENGTH + score)
    body = {(x, y) for x, y in state.body.tolist()}
    free_positions = [position for position in np.ndindex(size, size) if position not in body]
    random.Random(size).shuffle(free_positions)
    blocks = _select_blocks(size, free_positions, score // 2) if modes.walls else ()
    apples = [position for position in free_positions if position not in blocks]
    apples = apples[: modes.slot_count]
    return replace(
        state,
        apple=apples[0],
        score=score,
        hunger=len(body),
        move_limit=move_limit,
        blocks=blocks,
        apple_slots=tuple(apples),
    )


def _build_snake(size: int, modes: Modes, length: int) -> SnakeState:
    """Return a snake with two bends. With `wrap`, it crosses the right edge."""
    head = (length // 6 if modes.wrap else 2 * size // 3, size // 2 - 1)
    state = SnakeState(size, np.empty(0), Direction.RIGHT, None, modes=modes)
    directions = [Direction.RIGHT] * length
    directions[length // 2 : length // 2 + 2] = [Direction.UP] * 2
    body = [head]
    for direction in directions[: length - 1]:
        body.append(state.get_neighbor(body[-1], direction ^ 1))
    return replace(state, body=np.array(body, np.int16), directions=tuple(directions[:-1]))


def _select_blocks(size: int, positions: list[Position], count: int) -> tuple[Position, ...]:
    blocks: list[Position] = []
    for x, y in positions:
        is_isolated = all(max(abs(x - bx), abs(y - by)) >= _BLOCK_SPACING for bx, by in blocks)
        if len(blocks) < count and is_isolated and 0 < min(x, y) <= max(x, y) < size - 1:
            blocks.append((x, y))
    return tuple(blocks)
