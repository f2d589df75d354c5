"""Sizes and indices of the duel's observations. Importing this module loads no compiled code.

`features` has one row per action, which describes the position after that move. A row contains
the `MoveFeature` block, then four `SnakeFeature` blocks: the player's and the opponent's after
the worst-case reply, and the same two averaged over all replies. Rows are invariant to the seat,
and to rotations of the board.
"""

from enum import IntEnum


class MoveFeature(IntEnum):
    IS_SURVIVABLE = 0  # if 0, only the next seven features are set
    LENGTH_LEAD = 1  # length difference / 10, clipped to ±1
    FINE_LENGTH_LEAD = 2  # length difference / 2, clipped to ±1
    HAS_EQUAL_LENGTH = 3
    OCCUPANCY = 4
    ELAPSED_FRACTION = 5  # moves / MOVE_LIMIT
    APPLE_SEPARATION = 6  # distance between the apples / size
    LENGTH = 7  # length / (2 × size), at most 2
    MAY_LOSE = 8  # to at least one reply
    MAY_DRAW = 9
    WIN_FRACTION = 10  # of the opponent's replies
    REPLY_COUNT = 11  # survivable replies / 3
    EATS_APPLE = 12
    OPPONENT_FORWARD_OFFSET = 13  # along the move / 4, clipped to ±1
    OPPONENT_LATERAL_DISTANCE = 14  # perpendicular to the move / 4, at most 1
    OPPONENT_DISTANCE = 15  # distance / size
    WALL_PROXIMITY = 16  # 1 / distance to the wall ahead
    VALUE = 17  # the minimax value at depth 1, without the current length lead
    SEARCH_VALUE = 18  # the same at depth `foresight`
    IS_FORCED_LOSS = 19
    IS_FORCED_WIN = 20


class SnakeFeature(IntEnum):
    TERRITORY = 0  # area / board area
    FREE_AREA = 1  # free / (free + length), where free counts the territory's unoccupied cells
    LOCAL_TERRITORY = 2  # three features: area within 1, 3 and 6 steps / the maximum possible
    IS_TRAPPED = 5
    REACHES_TAIL = 6
    APPLE_COUNT = 7  # apples in the territory / 2
    APPLE_PROXIMITY = 8  # 3 / (3 + steps to the nearest of those)
    MIN_APPLE_DISTANCE = 9  # Manhattan distance / size, regardless of territory
    MAX_APPLE_DISTANCE = 10
    MIN_WALL_DISTANCE = 11  # distance to the nearest wall / (size / 2)
    MAX_WALL_DISTANCE = 12  # the same along the other axis
    TAIL_DISTANCE = 13  # distance / size
    GROWTH = 14


SNAKE_FEATURE_COUNT = max(SnakeFeature).value + 1
WORST_CASE_START = len(MoveFeature)
MEAN_START = WORST_CASE_START + 2 * SNAKE_FEATURE_COUNT
FEATURE_COUNT = MEAN_START + 2 * SNAKE_FEATURE_COUNT  # per row
FEATURE_BOUND = 2.0  # of each feature's absolute value

OPPONENT_CELL_OFFSET = 5  # added to the opponent's head and body cells in `window`
