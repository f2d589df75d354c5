"""Skin patterns, which distinguish snakes independently of their colors.

A pattern is an integer. 0 is plain, 1 to 5 are the motifs in their usual tone, and 6 to 10 are the
same motifs in the opposite tone.
"""

from collections.abc import Callable, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from game.draw import theme


class Motif(NamedTuple):
    """`compute_distance` is positive inside the motif.

    It takes the unsigned distances from the motif's center, along and across the spine, in cells.
    A motif is therefore symmetric under reversal, which the tile cache requires.
    """

    compute_distance: Callable[[np.ndarray, np.ndarray], np.ndarray]
    is_light: bool


PLAIN = 0
_MOTIFS = (
    Motif(lambda along, across: 0.17 - along, is_light=False),  # bands
    Motif(lambda along, across: 0.23 - np.hypot(along, across), is_light=True),  # spots
    Motif(lambda along, across: 0.1 - across, is_light=True),  # a dorsal line
    Motif(lambda along, across: 0.25 - 0.5 * along - 0.86 * across, is_light=False),  # diamonds
    Motif(lambda along, across: 0.07 - abs(across - 0.17), is_light=False),  # two lateral lines
)
PATTERN_COUNT = 1 + 2 * len(_MOTIFS)

_PATTERN_BY_COLOR = {
    theme.PERSON: PLAIN,
    theme.AGENT: 1,
    theme.OTHER_PERSON: 2,
    **{color: pattern for pattern, color in enumerate(theme.AGENT_COLORS[1:], 3)},
}


def assign_patterns(colors: Sequence[theme.Color]) -> list[int]:
    """Return a pattern for each seat's color. The first PATTERN_COUNT patterns are all different.

    A color has the same pattern on every board, unless an earlier seat has taken that pattern.
    """
    patterns: list[int] = []
    for color in colors:
        candidates = count(_PATTERN_BY_COLOR.get(color, PLAIN))
        used_patterns = patterns[len(patterns) - len(patterns) % PATTERN_COUNT :]
        patterns.append(
            next(c % PATTERN_COUNT for c in candidates if c % PATTERN_COUNT not in used_patterns)
        )
    return patterns


def compute_motif_distance(
    pattern: int, longitudinal: np.ndarray, lateral: np.ndarray
) -> np.ndarray:
    """Return the signed distance in cells to the motif of `pattern`, which must not be PLAIN."""
    motif = _MOTIFS[(pattern - 1) % len(_MOTIFS)]
    return motif.compute_distance(abs(longitudinal - 0.5), abs(lateral))


def get_motif_color(pattern: int, color: theme.Color) -> theme.Color:
    """Return a color whose luminance contrasts with the body's `color`."""
    is_inverted, index = divmod(pattern - 1, len(_MOTIFS))
    if _MOTIFS[index].is_light != bool(is_inverted):
        return theme.mix_colors(color, theme.WHITE, 0.92)
    return theme.mix_colors(color, (24, 8, 8), 0.64)
