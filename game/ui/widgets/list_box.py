"""A scrollable table with a selected row."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pygame.typing import Point

from game.draw import theme
from game.draw.layout import Area, LayoutPainter
from game.ui.widgets.base import PADDING, Widget, draw_badge, draw_outlined_box


@dataclass
class Cursor:
    """A list box's state, which its scene holds between frames."""

    index: int = 0
    scroll_offset: int = 0  # the index of the first visible row


@dataclass(frozen=True)
class Column:
    title: str
    weight: float  # relative width
    numeric: bool = False  # right-aligned
    badged: bool = False  # starts with the badge of the row's `kind`


@dataclass(frozen=True)
class Row:
    cells: Sequence[str]
    kind: str = ""  # "human" or "agent"
    color: theme.Color = theme.TEXT
    id: int = 0  # of the record that the row displays


@dataclass
class ListBox(Widget):
    columns: Sequence[Column]
    rows: Sequence[Row]
    cursor: Cursor
    on_activate: Callable[[int], object] | None = None  # receives the row index
    empty_text: str = ""
    row_height: float = 40

    def __post_init__(self) -> None:
        self._body = self.area.inset(8)
        self._header = self._body.take_top(32)
        self._visible_count = max(1, int(self._body.h // self.row_height))
        self._max_scroll_offset = max(0, len(self.rows) - self._visible_count)
        self._select_row(self.cursor.index)

    @property
    def name(self) -> str | None:
        return "table" if self.rows else None

    def handle_key(self, key: str) -> bool:
        if key == "enter" and self.on_activate and self.rows:
            self.on_activate(self.cursor.index)
            return True
        previous_index = self.cursor.index
        self.handle_scroll({"up": -1, "down": 1}.get(key, 0))
        return self.cursor.index != previous_index

    def handle_click(self, point: Point) -> None:
        if (index := self._find_row_index(point)) is not None:
            self._select_row(index)
            self.handle_key("enter")

    def handle_hover(self, point: Point, is_dragging: bool) -> None:
        if (index := self._find_row_index(point)) is not None:
            self._select_row(index)

    def handle_scroll(self, offset: int) -> None:
        self._select_row(self.cursor.index + offset)

    def draw(self, painter: LayoutPainter, focused: bool) -> None:
        painter.draw_box(self.area, theme.PANEL)
        if not self.rows:
            area = self.area.center_region(self.area.w - 64, 80)
            painter.draw_paragraph(self.empty_text, area, color=theme.MUTED, centered=True)
            return
        titles = Row([column.title for column in self.columns], color=theme.MUTED)
        self._draw_row(painter, self._header, titles, theme.SMALL)
        remaining_area, start = self._body.copy(), self.cursor.scroll_offset
        for index, row in enumerate(self.rows[start : start + self._visible_count], start):
            area = remaining_area.take_top(self.row_height)
            if focused and index == self.cursor.index:
                draw_outlined_box(painter, area, theme.TEXT)
            self._draw_row(painter, area, row, theme.BODY)
        if self._max_scroll_offset:
            track = self._body
            thumb_height = max(track.h * self._visible_count / len(self.rows), 16)
            y = track.y + (track.h - thumb_height) * start / self._max_scroll_offset
            painter.draw_box(Area(track.right + 2, y, 4, thumb_height), theme.FAINT, 2)

    def _draw_row(self, painter: LayoutPainter, area: Area, row: Row, size: float) -> None:
        content, total_weight = area.inset(PADDING, 0), sum(c.weight for c in self.columns)
        unit_width = (content.w - PADDING * (len(self.columns) - 1)) / total_weight
        for column, text in zip(self.columns, row.cells, strict=True):
            cell = content.take_left(column.weight * unit_width, PADDING)
            if column.badged and row.kind:
                draw_badge(painter, cell.take_left(14, 8).center, row.kind)
            anchor = "midright" if column.numeric else "midleft"
            painter.draw_text(
                text, getattr(cell, anchor), size, row.color, anchor=anchor, width=cell.w
            )

    def _find_row_index(self, point: Point) -> int | None:
        offset = int((point[1] - self._body.y) // self.row_height)
        index = self.cursor.scroll_offset + offset
        return index if 0 <= offset < self._visible_count and index < len(self.rows) else None

    def _select_row(self, index: int) -> None:
        """Select the row nearest to `index`, and scroll it into view."""
        index = self.cursor.index = max(0, min(index, len(self.rows) - 1))
        scroll_offset = min(self.cursor.scroll_offset, index, self._max_scroll_offset)
        self.cursor.scroll_offset = max(scroll_offset, index - self._visible_count + 1)
