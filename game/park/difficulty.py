"""The size and difficulty of each weekday's puzzle. Importing this module loads no compiled code.

These values are frozen, like the generator: a change would alter puzzles that have been played.
"""

from datetime import date
from typing import NamedTuple


class Difficulty(NamedTuple):
    shape: tuple[int, int]  # height, width
    hedge_count: int
    bone_count: int
    robot_count: int
    greedy_regret_tenths: range  # by how much the best greedy score must be below par


_DIFFICULTIES = (  # from Monday to Sunday
    Difficulty((5, 5), 4, 3, 2, range(3, 7)),
    Difficulty((5, 6), 5, 4, 2, range(4, 10)),
    Difficulty((6, 6), 7, 4, 3, range(5, 13)),
    Difficulty((6, 7), 9, 4, 3, range(7, 16)),
    Difficulty((7, 7), 11, 4, 4, range(9, 19)),
    Difficulty((7, 8), 13, 4, 4, range(10, 25)),
    Difficulty((8, 8), 15, 4, 5, range(10, 61)),
)


def get_difficulty(day: date) -> Difficulty:
    return _DIFFICULTIES[day.weekday()]
