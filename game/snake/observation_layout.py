"""Sizes and indices of Snake's observations. Importing this module loads no compiled code.

The `features` vector has the same length for every board size. With relative controls it is
egocentric: rotated so that the snake heads up. It contains:
    4 × 10  a `MoveFeature` block for each of left, right, down and up; all 0 for a fatal move
    15      the `GlobalFeature` block
    7 × 7   a patch centered on the head: 0 if passable, else from 0.5 (tail) to 1 (neck or wall)

A cell is passable if it is empty, or if the tail vacates it before the head can arrive.

The `raw` vector is rotated in the same way, and also has one length. For side n it contains:
    11 × 11   a window centered on the head: 0 if free, else from 0.5 (tail) to 1 (head or wall)
    4 × 12    the distance to the edge on the left, right, below and above: one-hot, or 0 if far
    2 × 17    the apple's x and y offsets from the head: one-hot within ±7, the sign, offset / n
    2 × 17    the same for the tail
    2         the length / n², and the hunger / its limit

Modes keep every shape. A block reads as a wall, and "the apple" of an offset is the nearest one.
With `wrap`, windows and paths continue across the edge, and offsets take the shorter way.
"""

from enum import IntEnum


class MoveFeature(IntEnum):
    IS_SAFE = 0
    FOLLOWS_LANE = 1
    EATS_APPLE = 2
    APPROACHES_APPLE = 3  # by Manhattan distance
    STARTS_SHORTEST_PATH = 4  # to the apple, through passable cells
    STARTS_SHORTEST_LANE_PATH = 5  # the same, among the paths that follow the lanes
    REACHABLE_FRACTION = 6  # reachable cells / passable cells
    REACHABLE_PER_LENGTH = 7  # reachable cells / snake length, at most 1
    REACHES_APPLE = 8
    REACHES_TAIL = 9


class GlobalFeature(IntEnum):
    APPLE_OFFSET = 0  # (right, down) from the head / size
    CLIPPED_APPLE_OFFSET = 2  # (right, down) from the head / 3, clipped to ±1
    TAIL_OFFSET = 4  # (right, down) from the head / size
    WALL_PROXIMITY = 6  # 1 / distance, for each of left, right, down and up
    PATH_LENGTH = 10  # of the shortest path / (4 × size), at most 1; 1 if there is no path
    LANE_PATH_LENGTH = 11
    OCCUPANCY = 12
    HUNGER = 13
    IS_ODD_SIZE = 14


MOVE_FEATURE_COUNT = len(MoveFeature)
GLOBAL_START = 4 * MOVE_FEATURE_COUNT
PATCH_START = GLOBAL_START + max(GlobalFeature) + 1
PATCH_RADIUS = 3
PATCH_SIDE = 2 * PATCH_RADIUS + 1
FEATURE_COUNT = PATCH_START + PATCH_SIDE**2

WINDOW_RADIUS = 5
WINDOW_SIDE = 2 * WINDOW_RADIUS + 1

GRID_BLOCK_VALUE = 5  # in the plane of the body, whose segments are 1 to 4

RAW_WALL_RANGE = 12
RAW_WALL_VALUE = 0.5
RAW_OFFSET_RANGE = 7
RAW_OFFSET_SIZE = 2 * RAW_OFFSET_RANGE + 3
RAW_SIZE = WINDOW_SIDE**2 + 4 * RAW_WALL_RANGE + 4 * RAW_OFFSET_SIZE + 2

HISTORY_ACTION_START = 5
HISTORY_ACTION_COUNT = 30
HISTORY_UNITS_PER_CELL = 10  # the tutorial that defined `history` measures in pixels
