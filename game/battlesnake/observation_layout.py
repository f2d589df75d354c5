"""The layout of Battlesnake's observations. Importing this module loads no compiled code."""

from enum import IntEnum


class Plane(IntEnum):
    """The first axis of `grid`. The others are y and x."""

    HEAD = 0  # the snake's health, on its head
    BODY = 1  # the moves until the segment has left its cell, so the head holds the length
    RIVAL_HEADS = 2
    RIVAL_BODIES = 3
    FOOD = 4
    HAZARDS = 5  # the number of stacked hazards


class Feature(IntEnum):
    """The columns of `features`, from 0 to 1. The row of an unsafe action is all zeros."""

    IS_SAFE = 0
    MAY_LOSE = 1  # a rival that is at least as long can enter the same cell
    MAY_WIN = 2  # a shorter rival can
    AREA = 3  # the reachable cells, as a fraction of twice the snake's length
    FOOD_PROXIMITY = 4  # 1 / (1 + the Manhattan distance to the nearest food)
    IS_TOWARDS_FOOD = 5  # the move reduces that distance
    HEALTH = 6  # after the move
    IS_HAZARD = 7
    IS_LONGEST = 8  # strictly longer than every rival
