"""Colors, text sizes and spacing. Lengths are pixels in a 1280 × 720 window."""

from itertools import cycle

Color = tuple[int, int, int]

FRAME: Color = (20, 24, 31)
PANEL: Color = (30, 36, 46)
RAISED: Color = (43, 51, 65)
LINE: Color = (62, 72, 90)
TEXT: Color = (232, 236, 241)
MUTED: Color = (152, 163, 179)
FAINT: Color = (104, 115, 133)
WHITE: Color = (255, 255, 255)

PERSON: Color = (61, 155, 233)
AGENT: Color = (242, 163, 60)
# For a second person or a second agent in the same match.
OTHER_PERSON: Color = (167, 130, 240)
OTHER_AGENT: Color = (236, 104, 128)
# For the third and later agents.
_EXTRA_AGENT_COLORS: tuple[Color, ...] = (
    (38, 190, 180),
    (228, 232, 240),
    (216, 98, 216),
    (246, 222, 70),
    (190, 122, 84),
    (134, 150, 184),
)
AGENT_COLORS = (AGENT, OTHER_AGENT, *_EXTRA_AGENT_COLORS)

GOOD: Color = (94, 201, 132)
BAD: Color = (238, 106, 98)
GOLD: Color = (250, 210, 84)

SMALL, BODY, HEADING, TITLE = 15, 18, 26, 40
GRID = 8
RADIUS = 12


def mix_colors(start: Color, end: Color, amount: float) -> Color:
    """Interpolate linearly from `start` (`amount` 0) to `end` (`amount` 1)."""
    red, green, blue = (round(a + (b - a) * amount) for a, b in zip(start, end, strict=True))
    return red, green, blue


def get_player_colors(kinds: list[str]) -> list[Color]:
    """Return a color for each seat, given its kind: "human" or "agent"."""
    palettes = {"human": (PERSON, OTHER_PERSON), "agent": AGENT_COLORS}
    iterators = {kind: cycle(palette) for kind, palette in palettes.items()}
    return [next(iterators[kind]) for kind in kinds]
