"""Reads the JSON lines that the official engine writes with `--output`.

A log has the board of each turn but no moves. A survivor's move follows from its head. For an
eliminated snake, the reader selects a move that gives the next board. It prefers one that was fatal
only because of another head, then straight ahead.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import product

import numpy as np

from game.battlesnake import protocol
from game.battlesnake.script import encode_script
from game.battlesnake.spec import BATTLESNAKE
from game.battlesnake.state import SnakeState, infer_heading
from game.core.errors import ArenaError
from game.core.game_log import GameLog
from game.core.player import Turn
from game.core.simulation import Simulation


def is_log_header(line: bytes) -> bool:
    """Return whether `line` is a `game` object, with which a log starts."""
    with suppress(ValueError, RecursionError):
        return isinstance(header := json.loads(line), dict) and "ruleset" in header
    return False


def parse_log(text: str) -> GameLog:
    requests = list(_parse_requests(text))
    if not requests or [request.turn for request in requests] != list(range(len(requests))):
        raise ArenaError("A log must have one line for each turn from 0.")
    states = [protocol.parse_state(request) for request in requests]
    first_state, first_snakes = states[0], requests[0].board.snakes
    if first_state.width != first_state.height:
        raise ArenaError(f"The board must be square, not {first_state.width}x{first_state.height}.")
    rules = BATTLESNAKE.resolve_stored_rules(
        first_state.settings._asdict()
        | {"size": first_state.width, "snakes": len(first_snakes), "script": encode_script(states)}
        | {"shrink_interval": first_state.settings.shrink_interval or 1}
        | {"move_limit": max(len(states), BATTLESNAKE.rules()["move_limit"])}
    )
    seat_ids = [snake.id for snake in first_snakes]
    frames = [
        dict(zip((snake.id for snake in request.board.snakes), state.snakes, strict=True))
        for request, state in zip(requests, states, strict=True)
    ]
    simulation, joint_actions = BATTLESNAKE.make_simulation(rules), []
    simulation.reset(0)
    for turn, next_frame in enumerate(frames[1:], 1):
        if simulation.finished:
            break
        actions = _infer_actions(simulation, [*map(next_frame.get, seat_ids)])
        if actions is None:
            raise ArenaError(f"Turn {turn} does not follow from turn {turn - 1} under these rules.")
        joint_actions.append({seat: actions[seat] for seat in simulation.active_seats})
        simulation.step(joint_actions[-1])
    return GameLog(rules, [snake.name for snake in first_snakes], joint_actions)


def _parse_requests(text: str) -> Iterator[protocol.Request]:
    lines = text.rstrip().split("\n")
    for number, line in enumerate(lines[1:], 2):
        is_result = number == len(lines) and '"isDraw"' in line and '"board"' not in line
        try:
            if line.strip() and not is_result:
                yield protocol.parse_request(line)
        except ArenaError as error:
            raise ArenaError(f"Line {number}: {error}") from None


def _infer_actions(
    simulation: Simulation, next_snakes: list[SnakeState | None]
) -> tuple[int, ...] | None:
    """Return each seat's action that gives `next_snakes`, in which None is an eliminated snake."""
    # Imported here, because `is_log_header` must load no compiled code.
    from game.battlesnake.boards import export_state, import_state
    from game.battlesnake.rules import step_board

    state = simulation.get_state()
    candidates = [
        _sort_last_moves(simulation.get_turn(seat))
        if snake.is_alive and not next_snake
        else [infer_heading((next_snake or snake).body)]
        for seat, (snake, next_snake) in enumerate(zip(state.snakes, next_snakes, strict=True))
    ]
    for actions in product(*candidates):
        boards = import_state(state)
        step_board(*boards, 0, np.array(actions, np.int64))
        snakes = export_state(boards, 0, state.settings).snakes
        if all(map(_matches_snake, snakes, next_snakes, strict=True)):
            return actions
    return None


def _sort_last_moves(turn: Turn) -> list[int]:
    """Return the actions of a snake that is eliminated on `turn`, the most probable first."""
    heading = turn.state.snakes[turn.seat].heading
    reverse = heading ^ 1  # opposite directions differ in their lowest bit
    return sorted(turn.choices, key=lambda a: (not turn.legal[a], a == reverse, a != heading))


def _matches_snake(snake: SnakeState, expected: SnakeState | None) -> bool:
    if not (snake.is_alive and expected):
        return not (snake.is_alive or expected)
    return snake.health == expected.health and np.array_equal(snake.body, expected.body)
