"""One turn of the rules, applied to a request of the HTTP protocol."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

import msgspec
import numpy as np

from game.battlesnake.boards import export_state, import_state
from game.battlesnake.protocol import parse_request, parse_state, report_invalid_request
from game.battlesnake.rules import step_board
from game.battlesnake.state import MOVE_NAMES
from game.core.errors import ArenaError


def compute_next_board(
    request: Mapping[str, Any] | bytes | str, moves: Mapping[str, str]
) -> dict[str, Any]:
    """Implement `game.battlesnake.simulate_turn`."""
    with report_invalid_request():
        fields = msgspec.json.decode(request) if isinstance(request, bytes | str) else request
    state = parse_state(parse_request(fields))
    board = deepcopy(dict(fields["board"]))
    snake_ids = [snake.get("id") for snake in board["snakes"]]
    if not isinstance(moves, Mapping):
        raise ArenaError(f"moves must be a dict from snake id to move, got {moves!r:.60}.")
    if unknown_ids := [snake_id for snake_id in moves if snake_id not in snake_ids]:
        raise ArenaError(f"moves has the key {unknown_ids[0]!r:.60}, which is not a snake's id.")
    directions = [
        MOVE_NAMES.index(moves[snake_id]) if moves.get(snake_id) in MOVE_NAMES else snake.heading
        for snake_id, snake in zip(snake_ids, state.snakes, strict=True)
    ]
    boards = import_state(state)
    step_board(*boards, 0, np.array(directions, np.int64))
    next_state = export_state(boards, 0, state.settings)

    survivors = []
    for snake_fields, snake in zip(board["snakes"], next_state.snakes, strict=True):
        if snake.is_alive:
            body = [{"x": x, "y": y} for x, y in snake.body.tolist()]
            survivors.append(
                snake_fields
                | {"health": snake.health, "body": body, "head": {**body[0]}, "length": len(body)}
            )
    food = [{"x": x, "y": y} for x, y in state.food if (x, y) in next_state.food]
    return board | {"food": food, "snakes": survivors}
