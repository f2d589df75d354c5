"""The kernel of `mask=risky`, which also masks moves that only some replies make fatal."""

import numpy as np

from game.runtime.jit import Record, jit, jit_inline
from game.snake.duel.rules import survives_move
from game.snake.movement import TURN_DIRECTIONS, get_target


@jit
def mask_risky_moves(snakes: np.ndarray, cells: np.ndarray, seat: int, masks: np.ndarray) -> None:
    """Restrict the masks of `seat` to the moves that survive every reply, on boards with one."""
    for i in range(len(snakes)):
        snake, opponent = snakes[i, seat], snakes[i, 1 - seat]
        safe_directions = 0  # a bit mask
        for direction in TURN_DIRECTIONS[snake.heading]:
            if _survives_every_reply(snake, opponent, cells[i], get_target(snake, direction)):
                safe_directions |= 1 << direction
        if safe_directions:
            for direction in range(masks.shape[2]):
                masks[i, seat, direction] = safe_directions >> direction & 1


@jit_inline
def _survives_every_reply(snake: Record, opponent: Record, cells: np.ndarray, target: int) -> bool:
    survives = True
    for reply in TURN_DIRECTIONS[opponent.heading]:
        survives &= survives_move(snake, opponent, cells, target, get_target(opponent, reply))
    return survives
