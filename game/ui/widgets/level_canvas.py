"""The level editor's widgets: a level's picture, the editable board, and the palette's tiles."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, cast

import pygame
from pygame.typing import Point

from game.control.level_editor import LevelEditor
from game.core.level_format import Position, Tile
from game.draw import canvas, theme
from game.draw.effects import ANIMATION_END
from game.draw.lawn import GRASS_COLORS, Grid
from game.draw.layout import Area, LayoutPainter
from game.draw.sprites import stamp
from game.draw.view import View
from game.ui.widgets.base import PADDING, CustomWidget, Panel, Widget, draw_focusable_box
from game.ui.widgets.controls import Button

BOARD_NAME = "board"
_MAX_CELL_SIZE = 132  # layout units; a tiny level would otherwise fill the window with one sprite


class GridView(Protocol):
    """The view of a game that has a `level_format`."""

    def fit_grid(self, state: Any, size: tuple[int, int]) -> Grid:
        """Return the cells of `state` as `draw` places them on a surface of `size`."""


@dataclass
class LevelPicture(Widget):
    """Draws `state`, centered in `area`."""

    view: View
    state: Any

    def draw(self, painter: LayoutPainter, focused: bool) -> None:
        rect = self.get_rect(painter)
        self.view.draw(painter.surface.subsurface(rect), self.state, self.state, ANIMATION_END)
        canvas.round_corners(painter.surface, rect, theme.RADIUS * painter.scale, theme.FRAME)

    def get_rect(self, painter: LayoutPainter) -> pygame.Rect:
        rect = painter.to_pixels(self.area.fit_aspect(self.view.get_aspect_ratio(self.state)))
        return rect.scale_by(min(1, _MAX_CELL_SIZE * painter.scale / self.fit_grid(rect).cell))

    def fit_grid(self, rect: pygame.Rect) -> Grid:
        return cast(GridView, self.view).fit_grid(self.state, rect.size)


@dataclass
class LevelCanvas(LevelPicture):
    """Paints with the left button and erases with the right one. Its scene handles the keys."""

    editor: LevelEditor
    painter: LayoutPainter

    @property
    def name(self) -> str:
        return BOARD_NAME

    def handle_click(self, point: Point) -> None:
        self._begin_stroke(point, self.editor.selected_tile)

    def handle_right_click(self, point: Point) -> None:
        self._begin_stroke(point, self.editor.empty_tile)

    def handle_hover(self, point: Point, is_dragging: bool) -> None:
        if not is_dragging:
            self.editor.end_stroke()
        self.editor.move_cursor(self._locate_cell(point))

    def handle_right_drag(self, point: Point) -> None:
        self.handle_hover(point, is_dragging=True)

    def handle_scroll(self, offset: int) -> None:
        self.editor.cycle_tile(offset)

    def draw(self, painter: LayoutPainter, focused: bool) -> None:
        super().draw(painter, focused)
        if not focused:
            return
        rect, (x, y), tile = self.get_rect(painter), self.editor.cursor, self.editor.selected_tile
        grid = self.fit_grid(rect)
        cell = pygame.Rect(grid.corner((x, y)), (grid.cell, grid.cell)).move(rect.topleft)
        if (
            tile != self.editor.empty_tile
            and self.editor.grid[y][x] == self.editor.empty_tile.symbol
        ):
            stamp(painter.surface, tile.sprite, cell.center, 0.7 * grid.cell, alpha=0.45)
        # A dark outline keeps the white one visible on every tile.
        width = max(2, round(0.04 * grid.cell))
        for color, line_width in ((theme.FRAME, width + 2), (theme.WHITE, width)):
            outline = cell.inflate(line_width, line_width)
            canvas.draw_rounded_rect(
                painter.surface, outline, color, 0.14 * grid.cell + 2, line_width=line_width
            )

    def _begin_stroke(self, point: Point, tile: Tile) -> None:
        self.editor.end_stroke()
        if self.editor.contains_position(position := self._locate_cell(point)):
            self.editor.move_cursor(position)
            self.editor.begin_stroke(tile)

    def _locate_cell(self, point: Point) -> Position:
        rect, scale = self.get_rect(self.painter), self.painter.scale
        pixel = round(point[0] * scale) - rect.x, round(point[1] * scale) - rect.y
        return self.fit_grid(rect).get_cell_at(pixel)


@dataclass
class TileButton(Button):
    tile: Tile
    is_selected: bool

    def draw(self, painter: LayoutPainter, focused: bool) -> None:
        fill = theme.PERSON if self.is_selected else theme.RAISED if focused else theme.PANEL
        draw_focusable_box(painter, self.area, fill, 10, focused)
        content = self.area.inset(6)
        color = theme.FRAME if self.is_selected else theme.MUTED
        painter.draw_text(self.shortcut, (content.x + 2, content.y + 8), theme.SMALL, color)
        label_center = content.take_bottom(18, 2).center
        painter.draw_text(
            self.caption, label_center, theme.SMALL, color, anchor="center", bold=self.is_selected
        )
        icon = content.fit_aspect(1).center_region(48, 48)
        painter.draw_box(icon, GRASS_COLORS[0], 8)
        rect = painter.to_pixels(icon)
        stamp(painter.surface, self.tile.sprite, rect.center, 0.86 * rect.w)


@dataclass
class StepButton(Button):
    """A button with a `symbol`, such as "+", in place of its caption."""

    symbol: str

    def draw(self, painter: LayoutPainter, focused: bool) -> None:
        Button(self.area, self.symbol, self.action).draw(painter, focused)


def build_stepper(
    row: Area, label: str, value: int, on_change: Callable[[int], object]
) -> list[Widget]:
    """Return a labeled `value` between two buttons. Unlike a `Selector`, it ignores arrow keys."""

    def draw_label(painter: LayoutPainter, area: Area) -> None:
        painter.draw_text(label, (area.x + PADDING - 4, area.centery), color=theme.MUTED)

    def draw_value(painter: LayoutPainter, area: Area) -> None:
        painter.draw_text(str(value), area.center, anchor="center", bold=True)

    content = row.inset(4)
    left, center, right = content.take_right(144).split_columns(3, 0)
    return [
        Panel(row),
        CustomWidget(content, draw_label),
        CustomWidget(center, draw_value),
        StepButton(left, f"{label} −", lambda: on_change(value - 1), "−"),
        StepButton(right, f"{label} +", lambda: on_change(value + 1), "+"),
    ]
