"""A greedy duel agent that moves to the nearest apple and avoids dead ends. It has no lookahead."""

import numpy as np

from game.core.options import Options
from game.core.player import Turn
from game.runtime.jit import jit
from game.snake import bitboard
from game.snake.duel.batch import DuelBatch
from game.snake.duel.territory import UNREACHABLE
from game.snake.movement import (
    NO_APPLE,
    TURN_DIRECTIONS,
    get_bit_index,
    get_cell,
    get_target,
    is_safe,
)


class DuelBaseline:
    def __init__(self, rules: Options) -> None:
        self._batch = DuelBatch(1, rules)
        self._entry_masks = bitboard.build_entry_masks(rules["size"])
        self._bitboards = np.zeros_like(self._entry_masks[:2])

    def act(self, turn: Turn) -> int:
        apples, snakes, cells = self._batch.load_state(turn.state)
        workspace = self._entry_masks, self._bitboards
        return _select_move(apples, snakes, cells, *workspace, turn.seat, turn.luck)


@jit
def _select_move(
    apples: np.ndarray,
    snakes: np.ndarray,
    cells: np.ndarray,
    entry_masks: np.ndarray,
    bitboards: np.ndarray,
    seat: int,
    tiebreak_seed: int,
) -> int:
    """Maximize the reachable area, capped at the snake's length, then minimize apple distance."""
    snake, visited, passable = snakes[seat], bitboards[0], bitboards[1]
    size = snake.size
    passable[:] = 0
    for y in range(size):
        for x in range(size):
            if is_safe(snake, cells, get_cell(size, x, y)):
                bitboard.set_bit(passable, y * size + x)
    best_move, best_key = snake.heading, (-1, 0)
    for index in range(3):
        move = TURN_DIRECTIONS[snake.heading, (index + tiebreak_seed) % 3]
        if not is_safe(snake, cells, get_target(snake, move)):
            continue
        bitboard.set_only_bit(visited, get_bit_index(size, get_target(snake, move)))
        apple_distance, distance, has_grown = UNREACHABLE, 0, True
        while has_grown:
            for apple in apples:
                if apple != NO_APPLE and bitboard.has_bit(visited, get_bit_index(size, apple)):
                    apple_distance = min(apple_distance, distance)
            has_grown = bitboard.expand_region(visited, passable, entry_masks, size)
            distance += 1
        reaches_tail = bitboard.has_bit(visited, get_bit_index(size, snake.tail))
        area = snake.length if reaches_tail else min(bitboard.count_bits(visited), snake.length)
        if (area, -apple_distance) > best_key:
            best_move, best_key = move, (area, -apple_distance)
    return best_move
