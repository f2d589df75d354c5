"""The home screen's tiles, their pictures, and its row of small buttons."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from datetime import date

from game.control.progress import LadderStatus
from game.core.spec import GameSpec
from game.draw import lawn, theme
from game.draw.faces import draw_face
from game.draw.keys import localize_key_label
from game.draw.layout import Area, LayoutPainter
from game.draw.sprites import load_sprite
from game.ui.widgets.base import Paragraph, draw_focusable_box
from game.ui.widgets.controls import Button
from game.ui.widgets.preview import draw_preview
from game.ui.widgets.progress import draw_ladder_bar

# Draws in an area, given the color behind it.
type PicturePainter = Callable[[LayoutPainter, Area, theme.Color], object]

TILE_HEIGHT = 88
_PICTURE_RADIUS = 8
_WEEKDAYS = ("MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN")


@dataclass
class Tile(Button):
    """A picture beside a caption and up to two lines. A `ladder` replaces the second line."""

    draw_picture: PicturePainter
    lines: Sequence[Paragraph]
    ladder: LadderStatus | None = None

    def measure_content(self, painter: LayoutPainter) -> float:
        line_widths = [painter.measure_text(line.text, theme.SMALL) for line in self.lines]
        return TILE_HEIGHT + max(
            [painter.measure_text(self.caption, theme.BODY, True), *line_widths]
        )

    def draw(self, painter: LayoutPainter, focused: bool) -> None:
        fill = theme.RAISED if focused else theme.PANEL
        draw_focusable_box(painter, self.area, fill, 14, focused)
        content = self.area.inset(10, 12)
        self.draw_picture(painter, content.take_left(content.h, 10), fill)
        content.w += 4
        title_row = content.take_top(24)
        painter.draw_text(self.caption, title_row.midleft, bold=True, width=content.w)
        rows = content.split_rows(2, 0)
        for line, row in zip(self.lines, rows, strict=False):
            painter.draw_text(line.text, row.midleft, theme.SMALL, line.color, width=row.w)
        if self.ladder:
            draw_ladder_bar(painter, rows[1].take_left(min(content.w - 6, 150)), self.ladder)


@dataclass
class CompactTile(Tile):
    """A picture above a caption, without `lines`, for a row that is short of width."""

    def measure_content(self, painter: LayoutPainter) -> float:
        return max(TILE_HEIGHT, painter.measure_text(self.caption, theme.SMALL, True) + 12)

    def draw(self, painter: LayoutPainter, focused: bool) -> None:
        fill = theme.RAISED if focused else theme.PANEL
        draw_focusable_box(painter, self.area, fill, 14, focused)
        content = self.area.inset(6, 7)
        if self.ladder:
            draw_ladder_bar(painter, content.take_bottom(6).inset(8, 0), self.ladder)
        caption = content.take_bottom(20, 2)
        self.draw_picture(painter, content.fit_aspect(1), fill)
        painter.draw_text(
            self.caption, caption.center, theme.SMALL, anchor="center", bold=True, width=caption.w
        )


@dataclass
class Chip(Button):
    """A small button, with a `detail` or else its shortcut after the caption."""

    _: KW_ONLY
    detail: str = ""

    @property
    def suffix(self) -> str:
        return self.detail or localize_key_label(self.shortcut)

    def measure_content(self, painter: LayoutPainter) -> float:
        suffix_width = painter.measure_text(self.suffix, theme.SMALL) + 8 if self.suffix else 0
        return painter.measure_text(self.caption, theme.SMALL, True) + suffix_width

    def draw(self, painter: LayoutPainter, focused: bool) -> None:
        draw_focusable_box(
            painter, self.area, theme.RAISED if focused else theme.PANEL, 10, focused
        )
        painter.draw_box(self.area, theme.RAISED, 10, line_width=1.5)
        content = self.area.center_region(self.measure_content(painter), self.area.h)
        painter.draw_text(
            self.caption, content.midleft, theme.SMALL, bold=True, width=content.w + 2
        )
        color = theme.GOLD if self.detail else theme.MUTED
        painter.draw_text(self.suffix, content.midright, theme.SMALL, color, anchor="midright")


def arrange_row(
    painter: LayoutPainter, row: Area, buttons: Sequence[Tile | Chip], gap: float
) -> None:
    """Set the areas of `buttons` so that they fill `row`, sharing its spare width equally."""
    widths = [button.measure_content(painter) for button in buttons]
    padding = (row.w - sum(widths) - gap * (len(buttons) - 1)) / len(buttons)
    for button, width in zip(buttons, widths, strict=True):
        button.area = row.take_left(width + padding, gap)


def draw_blank_picture(painter: LayoutPainter, area: Area, _: theme.Color) -> None:
    painter.draw_box(area, theme.FRAME, _PICTURE_RADIUS)


def draw_game_picture(
    spec: GameSpec, state: object, painter: LayoutPainter, area: Area, fill: theme.Color
) -> None:
    draw_preview(painter, area, spec, fill, state)


def draw_face_picture(
    game_id: str, face: str, painter: LayoutPainter, area: Area, _: theme.Color
) -> None:
    draw_face(painter, area, game_id, face)


def draw_sprint_picture(goal: int, painter: LayoutPainter, area: Area, _: theme.Color) -> None:
    painter.draw_box(area, lawn.GRASS_COLORS[0], _PICTURE_RADIUS)
    rect = painter.to_pixels(area)
    painter.surface.blit(load_sprite("sprint", rect.h), rect)
    point = area.x + 0.58 * area.w, area.y + 0.79 * area.h
    painter.draw_text(str(goal), point, 0.28 * area.h, theme.FRAME, anchor="center", bold=True)


def draw_calendar_picture(day: date, painter: LayoutPainter, area: Area, _: theme.Color) -> None:
    painter.draw_box(area, theme.TEXT, _PICTURE_RADIUS)
    page = area.copy()
    header = page.take_top(22)
    painter.draw_box(header, lawn.BORDER_COLOR, _PICTURE_RADIUS)
    painter.draw_box(header.copy().take_bottom(_PICTURE_RADIUS), lawn.BORDER_COLOR, 0)
    weekday = _WEEKDAYS[day.weekday()]
    painter.draw_text(weekday, header.center, theme.SMALL, theme.WHITE, anchor="center", bold=True)
    painter.draw_text(
        str(day.day), page.center, theme.HEADING, theme.FRAME, anchor="center", bold=True
    )
