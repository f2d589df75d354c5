"""The duel's public state. Importing this module loads no compiled code."""

from dataclasses import dataclass

import numpy as np

MOVE_LIMIT = 1000
COLLISION_ENDINGS = ("wall", "self", "rival", "head")


@dataclass(slots=True, eq=False)
class DuelSnake:
    body: np.ndarray  # (length, 2) positions as x, y; the head is first
    heading: int  # a Direction; after a collision, the direction of the fatal move
    ending: str | None = None  # one of COLLISION_ENDINGS, "survived" or "time"

    @property
    def crashed(self) -> bool:
        return self.ending in COLLISION_ENDINGS

    @property
    def score(self) -> int:
        """The length, or 0 after a collision, so that the higher score always wins."""
        return 0 if self.crashed else len(self.body)


@dataclass(slots=True, eq=False)
class DuelState:
    size: int
    snakes: tuple[DuelSnake, ...]  # indexed by seat
    apples: tuple[tuple[int, int], ...]  # two, unless fewer cells are free
    moves: int = 0

    def __str__(self) -> str:
        symbols = np.full((self.size, self.size), ".")
        for snake, letter in zip(self.snakes, "ab", strict=True):
            symbols[snake.body[:, 1], snake.body[:, 0]] = letter
            symbols[snake.body[0, 1], snake.body[0, 0]] = letter.upper()
        for x, y in self.apples:
            symbols[y, x] = "*"
        return "\n".join("".join(row) for row in symbols)
