"""The park's state and constants. Importing this module loads no compiled code."""

from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from game.core.formatting import replace_minus_sign


class Cell(IntEnum):
    GRASS = 0  # includes the exit cell
    KIKO = 1
    ROBOT = 2
    BONE = 3
    KAY = 4
    HEDGE = 5


class Event(IntEnum):
    """The result of an action."""

    WALK = 0
    BONE = 1
    ATTACK = 2
    ESCAPE = 3
    CAUGHT = 4
    ILLEGAL = 5


# The reward of each Event, in integer tenths of a point so that scores are exact.
REWARD_TENTHS = (-3, 10, 20, 100, -8, -5)

# Actions 0 to 7 are Kiko's and 8 to 15 Kay's: walk left, right, up, down; then attack down-right,
# down-left, up-left, up-right.
MOVES_PER_ANIMAL = 8
FIRST_ATTACK = 4
STEP_X = (-1, 1, 0, 0, 1, -1, -1, 1)
STEP_Y = (0, 0, -1, 1, 1, 1, -1, -1)

SYMBOLS = ".DRBC#"  # level file symbols, indexed by Cell
EXIT_SYMBOL = "X"
NO_EXIT = (-1, -1)  # the exit of an unfinished level, which can only be drawn

# Size limits of the exact solver. Each additional item doubles its time and memory.
MAX_SOLVER_CELLS = 64
MAX_SOLVER_ITEMS = 14


def format_points(event: Event) -> str:
    return replace_minus_sign(f"{REWARD_TENTHS[event] / 10:+g}")


def is_item(cells: np.ndarray) -> np.ndarray:
    return (cells == Cell.ROBOT) | (cells == Cell.BONE)


@dataclass(slots=True, eq=False)
class ParkState:
    cells: np.ndarray  # (height, width) of Cell
    exit: tuple[int, int]  # x, y
    wrap: bool = False
    tenths: int = 0
    moves: int = 0
    ending: str | None = None
    last_action: int | None = None
    last_event: Event | None = None
    # Maps each action that would move an animal to its destination (x, y).
    legal: dict[int, tuple[int, int]] = field(default_factory=dict)

    @property
    def move_limit(self) -> int:
        return max(100, 2 * self.cells.size)

    @property
    def exit_cell(self) -> int:
        """The row-major index of the exit."""
        return self.exit[1] * self.cells.shape[1] + self.exit[0]

    @property
    def within_solver_reach(self) -> bool:
        return (
            self.cells.size <= MAX_SOLVER_CELLS
            and int(is_item(self.cells).sum()) <= MAX_SOLVER_ITEMS
        )

    def find(self, cell: Cell) -> tuple[int, int] | None:
        """Return the (x, y) of the first cell that holds `cell`, or None."""
        y, x = divmod(self.cells.astype(np.uint8).tobytes().find(cell), self.cells.shape[1])
        return (x, y) if y >= 0 else None

    def __str__(self) -> str:
        symbols = np.array(list(SYMBOLS))[self.cells]
        x, y = self.exit
        if self.cells[y, x] == Cell.GRASS:
            symbols[y, x] = EXIT_SYMBOL
        return "\n".join("".join(row) for row in symbols)
