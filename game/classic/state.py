"""The states and actions of the classic games, and Gymnasium's limits for them."""

import math
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from game.core.player import Turn

MAX_CART_POSITION = 2.4
MAX_POLE_ANGLE = math.radians(12)
POLE_MOVE_LIMIT = 500

CAR_POSITION_BOUNDS = (-1.2, 0.6)
GOAL_POSITION = 0.5
MAX_CAR_SPEED = 0.07
CAR_MOVE_LIMIT = 200


class CartPoleAction(IntEnum):
    LEFT = 0
    RIGHT = 1


class MountainCarAction(IntEnum):
    LEFT = 0
    COAST = 1
    RIGHT = 2


class LakeAction(IntEnum):
    LEFT = 0
    DOWN = 1
    RIGHT = 2
    UP = 3


# The (x, y) offset of each LakeAction. y increases downward.
LAKE_ACTION_OFFSETS = ((-1, 0), (0, 1), (1, 0), (0, -1))


@dataclass(frozen=True, slots=True)
class CartPoleState:
    position: float
    speed: float
    angle: float  # radians from upright; positive leans right
    spin: float  # angular velocity
    action: int | None = None  # the last CartPoleAction
    moves: int = 0
    ending: str | None = None

    def __str__(self) -> str:
        return f"cart at {self.position:+.2f}, pole at {math.degrees(self.angle):+.1f}°"


@dataclass(frozen=True, slots=True)
class MountainCarState:
    position: float
    speed: float
    action: int | None = None  # the last MountainCarAction
    moves: int = 0
    ending: str | None = None

    def __str__(self) -> str:
        return f"car at {self.position:+.3f}, speed {self.speed:+.4f}"


@dataclass(frozen=True, slots=True)
class LakeState:
    rows: tuple[str, ...]  # S start, F ice, H hole, G frisbee
    slippery: bool
    cell: int  # row-major index
    moves_left: int
    came_from: int = 0
    action: int | None = None  # the last requested LakeAction
    moves: int = 0
    ending: str | None = None

    @property
    def width(self) -> int:
        return len(self.rows[0])

    @property
    def height(self) -> int:
        return len(self.rows)

    def place(self, cell: int) -> tuple[int, int]:
        y, x = divmod(cell, self.width)
        return x, y

    @property
    def went(self) -> int | None:
        """The actual direction, inferred from the cells. A move off the grid has no effect."""
        if self.action is None:
            return None
        x, y = self.place(self.came_from)
        for direction in (self.action, (self.action + 1) % 4, (self.action - 1) % 4):
            dx, dy = LAKE_ACTION_OFFSETS[direction]
            if (
                min(max(x + dx, 0), self.width - 1),
                min(max(y + dy, 0), self.height - 1),
            ) == self.place(self.cell):
                return direction
        return None

    @property
    def slipped(self) -> bool:
        return self.went != self.action

    def as_turn(self) -> Turn:
        """Return the turn that queries a player in this state."""
        observation = np.zeros(self.width * self.height, np.float32)
        observation[self.cell] = 1
        return Turn(0, observation, np.ones(len(LakeAction), bool), self, tuple(LakeAction))

    def __str__(self) -> str:
        x, y = self.place(self.cell)
        rows = list(self.rows)
        rows[y] = f"{rows[y][:x]}@{rows[y][x + 1 :]}"
        return "\n".join(rows)
