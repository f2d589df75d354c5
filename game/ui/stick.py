"""Converts the position of an analog stick to direction names."""

import math
from enum import Enum, auto

# Fractions of full deflection. The gap between them stops a noisy stick from chattering.
PRESS_THRESHOLD, RELEASE_THRESHOLD = 0.5, 0.3
_ANGLES = {"right": 0, "down": 90, "left": 180, "up": 270}  # the y axis points down
_DIAGONAL_ANGLES = {"down-right": 45, "down-left": 135, "up-left": 225, "up-right": 315}
_KEEP_DEGREES = 55  # a direction is kept a little beyond its quadrant


class StickMode(Enum):
    NEAREST = auto()  # the nearest of four directions
    AXES = auto()  # a direction for each axis, so two can be held together
    EIGHT_WAY = auto()  # one of eight directions, until the stick returns to the center


def exceeds_threshold(deflection: float, is_held: bool) -> bool:
    return deflection >= (RELEASE_THRESHOLD if is_held else PRESS_THRESHOLD)


def get_stick_directions(x: float, y: float, held: list[str], mode: StickMode) -> list[str]:
    """Return the directions at (`x`, `y`), each from -1 to 1. `held` is the previous result."""
    if mode is StickMode.AXES:
        deflections = {"left": -x, "right": x, "up": -y, "down": y}
        return [
            name for name, value in deflections.items() if exceeds_threshold(value, name in held)
        ]
    if not exceeds_threshold(math.hypot(x, y), bool(held)):
        return []
    angles = _ANGLES | _DIAGONAL_ANGLES

    def get_offset_degrees(direction: str) -> float:
        return abs((math.degrees(math.atan2(y, x)) - angles[direction] + 180) % 360 - 180)

    if mode is StickMode.EIGHT_WAY:
        # A flick across the center can skip the dead zone between two samples.
        is_kept = held and get_offset_degrees(held[0]) <= 135
        return held[:1] if is_kept else [min(angles, key=get_offset_degrees)]
    is_kept = held and get_offset_degrees(held[0]) <= _KEEP_DEGREES
    return held[:1] if is_kept else [min(_ANGLES, key=get_offset_degrees)]
