"""Snake's public state and cell encoding. Importing this module loads no compiled code."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

type Position = tuple[int, int]

START_LENGTH = 3
MAX_APPLE_COUNT = 9  # or pairs of apples, with portals


class Direction(IntEnum):
    LEFT = 0
    RIGHT = 1
    DOWN = 2
    UP = 3


# The unit vector of each Direction. y increases downwards.
STEP_X = (-1, 1, 0, 0)
STEP_Y = (0, 0, 1, -1)


class Cell(IntEnum):
    EMPTY = 0
    APPLE = 1
    WALL = 2  # the border, or a block
    HEAD = 3
    BODY = 4  # plus the Direction of the next segment towards the head


class Modes(NamedTuple):
    """The values of the rule options that select a mode."""

    wrap: bool = False
    apples: int = 1
    walls: bool = False
    portals: bool = False
    goal: int | None = None

    @property
    def slot_count(self) -> int:
        """The maximum number of apples on the board."""
        return self.apples * (2 if self.portals else 1)

    @property
    def changes_board(self) -> bool:
        """Whether any mode other than `goal` is on."""
        return self.wrap or self.walls or self.slot_count > 1


@dataclass(slots=True, eq=False)
class SnakeState:
    size: int
    body: np.ndarray  # (length, 2) positions as x, y; the head is first
    heading: int  # a Direction; after a collision, the direction of the fatal move
    apple: Position | None  # the nearest to the head; None on a full board
    score: int = 0
    moves: int = 0
    hunger: int = 0  # moves since the last apple
    move_limit: int | None = None
    ending: str | None = None
    modes: Modes = Modes()  # noqa: RUF009
    # The remaining fields are empty unless `modes.changes_board`.
    blocks: tuple[Position, ...] = ()
    # A replacement takes the slot of the eaten apple. With portals, 2i and 2i + 1 are a pair.
    apple_slots: tuple[Position | None, ...] = ()
    directions: tuple[int, ...] = ()  # element i is the move from `body[i + 1]` to `body[i]`

    @property
    def apples(self) -> tuple[Position, ...]:
        return tuple(filter(None, self.apple_slots or [self.apple]))

    @property
    def portals(self) -> dict[Position, Position]:
        """The other apple of the pair, for each paired apple."""
        slots = self.apple_slots if self.modes.portals else ()
        partners = ((apple, slots[slot ^ 1]) for slot, apple in enumerate(slots))
        return {apple: partner for apple, partner in partners if apple and partner}

    def get_neighbor(self, position: Position, direction: int) -> Position:
        """Return the position one step from `position`. Without `wrap`, it can be off the board."""
        x, y = position[0] + STEP_X[direction], position[1] + STEP_Y[direction]
        return (x % self.size, y % self.size) if self.modes.wrap else (x, y)

    def __str__(self) -> str:
        symbols = np.full((self.size, self.size), ".")
        symbols[self.body[:, 1], self.body[:, 0]] = "o"
        symbols[self.body[0, 1], self.body[0, 0]] = "@"
        for x, y in self.blocks:
            symbols[y, x] = "#"
        portals = self.portals
        for x, y in self.apples:
            symbols[y, x] = self.apple_slots.index((x, y)) // 2 + 1 if (x, y) in portals else "*"
        return "\n".join("".join(row) for row in symbols)
