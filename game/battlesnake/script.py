"""The rule option `script`, which replaces a game's randomness by that of a recorded game.

Its value is JSON with cell indices: `heads` has each snake's start cell, and `food` and `hazards`
have a [turn, cells] pair for turn 0 and for each turn on which their cells change.
"""

import json
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from game.battlesnake.state import BattlesnakeState
from game.core.errors import ArenaError
from game.core.options import Options
from game.snake.state import Position

type Timeline = list[tuple[int, list[int]]]


class Script(NamedTuple):
    heads: list[int]
    food: Timeline
    hazards: Timeline


def get_timeline_cells(timeline: Timeline, turn: int) -> list[int]:
    return timeline[bisect_right(timeline, turn, key=lambda change: change[0]) - 1][1]


def encode_script(states: Sequence[BattlesnakeState]) -> str:
    """Return the script of a game, given its state on every turn from 0."""
    width = states[0].width

    def build_timeline(positions_by_turn: Sequence[Sequence[Position]]) -> Timeline:
        timeline: Timeline = []
        for turn, positions in enumerate(positions_by_turn):
            cells = sorted(int(y * width + x) for x, y in positions)
            if not timeline or cells != timeline[-1][1]:
                timeline.append((turn, cells))
        return timeline

    script = Script(
        [int(snake.body[0, 1] * width + snake.body[0, 0]) for snake in states[0].snakes],
        build_timeline([state.food for state in states]),
        build_timeline([state.hazards for state in states]),
    )
    # The line break makes descriptions of the rules show a checksum instead of the text.
    return json.dumps(script._asdict(), separators=(",", ":")) + "\n"


def decode_script(rules: Options) -> Script | None:
    """Return the script in `rules`, or None. Raises ArenaError unless it fits the other rules."""
    if rules["script"] is None:
        return None
    try:
        script = Script(**json.loads(rules["script"]))
        cells = [*script.heads]
        is_valid = isinstance(script.heads, list) and len({*cells}) == len(cells) == rules["snakes"]
        for timeline in (script.food, script.hazards):
            turns = [turn for turn, _ in timeline]
            is_valid &= turns[0] == 0 and turns == sorted(turns)
            is_valid &= all(isinstance(turn_cells, list) for _, turn_cells in timeline)
            cells += [cell for _, turn_cells in timeline for cell in turn_cells]
    except ValueError, TypeError, LookupError, RecursionError:
        is_valid = False
    if not is_valid or not all(type(c) is int and 0 <= c < rules["size"] ** 2 for c in cells):
        raise ArenaError(
            f"script is not a recorded game with size={rules['size']} and snakes={rules['snakes']}."
        )
    return script
