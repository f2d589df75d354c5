"""Medals and the champion badge, drawn so that neither depends on color alone."""

from collections.abc import Sequence

from pygame.typing import Point

from game.control.daily import Medal
from game.core.spec import GameSpec
from game.draw import labels, theme
from game.draw.layout import Area, LayoutPainter

MEDAL_COLORS: tuple[theme.Color, ...] = (theme.GOLD, (198, 207, 220), (214, 146, 94))
MEDAL_ROW_HEIGHT = 32


def draw_medal(painter: LayoutPainter, center: Point, medal: Medal, radius: float = 12) -> None:
    """Draw a disc with the number 1, 2 or 3."""
    painter.draw_dot(center, radius, MEDAL_COLORS[medal.rank])
    painter.draw_text(
        str(medal.rank + 1), center, theme.SMALL, theme.FRAME, anchor="center", bold=True
    )


def draw_champion_badge(painter: LayoutPainter, center: Point) -> None:
    """Draw a disc with a crown."""
    painter.draw_dot(center, 17, theme.FRAME)
    painter.draw_dot(center, 15, theme.GOLD)
    outline = [(-7, 6), (-8, -4), (-3.5, 0), (0, -7), (3.5, 0), (8, -4), (7, 6), (-7, 6)]
    painter.draw_line([(center[0] + x, center[1] + y) for x, y in outline], theme.FRAME, 2.5)


def format_medal_target(spec: GameSpec, medal: Medal) -> str:
    return "any finish" if medal.score is None else labels.format_score(spec, medal.score)


def draw_medal_table(
    painter: LayoutPainter,
    area: Area,
    spec: GameSpec,
    medals: Sequence[Medal],
    earned_medal: Medal | None,
) -> None:
    """Draw a row for each medal, with a check mark from `earned_medal` down."""
    for medal in medals:
        row = area.take_top(MEDAL_ROW_HEIGHT)
        draw_medal(painter, row.take_left(24, 10).center, medal)
        check_area = row.take_right(20, 4)
        if earned_medal and earned_medal.rank <= medal.rank:
            painter.draw_text("✓", check_area.midright, color=theme.GOOD, anchor="midright")
        target = format_medal_target(spec, medal)
        painter.draw_text(target, row.midright, anchor="midright", bold=True)
        painter.draw_text(medal.name, row.take_left(76).midleft)
        painter.draw_text(medal.agent, row.midleft, theme.SMALL, theme.MUTED, width=row.w - 60)
