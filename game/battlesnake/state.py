"""Battlesnake's public state. Importing this module loads no compiled code.

Coordinates are the protocol's: (0, 0) is the bottom left, and `up` is y + 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from game.snake.state import Direction, Position

RULESETS = ("standard", "solo", "wrapped", "constrictor", "wrapped_constrictor", "royale")
MAX_SNAKES = 8
MAX_HEALTH = 100
START_LENGTH = 3

# Both are indexed by Direction, which is the game's action.
MOVE_NAMES = ("left", "right", "down", "up")
MOVE_VECTORS = ((-1, 0), (1, 0), (0, -1), (0, 1))

# The ending of an eliminated snake -> the protocol's name for that cause.
ELIMINATION_CAUSES = {
    "wall": "wall-collision",
    "self": "snake-self-collision",
    "rival": "snake-collision",
    "head": "head-collision",
    "starved": "out-of-health",
    "hazard": "hazard",
}


class Settings(NamedTuple):
    """The values of the rule options that the protocol sends as `game.ruleset`."""

    ruleset: str = "standard"
    food_spawn_chance: int = 15
    minimum_food: int = 1
    hazard_damage: int = 14
    shrink_interval: int = 25

    @property
    def is_wrapped(self) -> bool:
        return self.ruleset in ("wrapped", "wrapped_constrictor")

    @property
    def is_constrictor(self) -> bool:
        return self.ruleset in ("constrictor", "wrapped_constrictor")


@dataclass(slots=True, eq=False)
class SnakeState:
    """One snake. An eliminated snake keeps its last body, whose head can be off the board."""

    body: np.ndarray  # (length, 2) positions as x, y, from the head; the tail can be repeated
    health: int = MAX_HEALTH
    heading: int = Direction.UP.value  # the Direction of the last move
    ending: str | None = None  # a key of ELIMINATION_CAUSES, "survived" or "time"
    eliminated_by: int | None = None  # the seat that it collided with
    moves: int = 0  # stops increasing at the snake's ending

    @property
    def is_alive(self) -> bool:
        return self.ending not in ELIMINATION_CAUSES


@dataclass(slots=True, eq=False)
class BattlesnakeState:
    width: int
    height: int
    snakes: tuple[SnakeState, ...]  # indexed by seat, including eliminated snakes
    food: tuple[Position, ...] = ()
    hazards: tuple[Position, ...] = ()  # a repeated position multiplies the damage
    moves: int = 0  # the protocol's `turn`
    settings: Settings = field(default_factory=Settings)

    def rotate_seats(self, first_seat: int) -> BattlesnakeState:
        """Return the state with its seats renumbered cyclically, so that `first_seat` is 0."""
        snakes = tuple(
            snake
            if snake.eliminated_by is None
            else replace(snake, eliminated_by=(snake.eliminated_by - first_seat) % len(self.snakes))
            for snake in self.snakes[first_seat:] + self.snakes[:first_seat]
        )
        return replace(self, snakes=snakes)

    def __str__(self) -> str:
        symbols = np.full((self.height, self.width), ".")
        for positions, symbol in ((self.hazards, "~"), (self.food, "*")):
            for x, y in positions:
                symbols[y, x] = symbol
        for seat, snake in enumerate(self.snakes):
            if snake.is_alive:
                symbols[snake.body[:, 1], snake.body[:, 0]] = chr(ord("a") + seat)
                symbols[snake.body[0, 1], snake.body[0, 0]] = chr(ord("A") + seat)
        return "\n".join("".join(row) for row in symbols[::-1])


def infer_heading(body: Sequence[Sequence[int]] | np.ndarray) -> int:
    """Return the Direction of the last move of `body`, or UP if it has not moved."""
    if len(body) < 2:
        return Direction.UP.value
    delta_x, delta_y = (int(body[0][axis]) - int(body[1][axis]) for axis in range(2))
    # A difference of more than one cell is a move across the edge of a wrapped board.
    if delta_x:
        return (Direction.RIGHT if delta_x == 1 or delta_x < -1 else Direction.LEFT).value
    return (Direction.DOWN if delta_y == -1 or delta_y > 1 else Direction.UP).value
