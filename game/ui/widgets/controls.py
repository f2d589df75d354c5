"""Input controls: buttons, fields, selectors, sliders, and the footer's key bindings."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from pygame.math import clamp
from pygame.typing import Point

from game.draw import theme
from game.draw.key_labels import PAD_LABELS, parse_key_label
from game.draw.keys import localize_key_label
from game.draw.layout import Area, LayoutPainter
from game.ui.widgets.base import PADDING, Callback, Widget, draw_focusable_box

CONTROL_HEIGHT = 48
FOOTER_HEIGHT = 48
# The letter and color of each face button, by label.
_FACE_BUTTONS = {
    PAD_LABELS[button]: (button.upper(), color)
    for button, color in zip("abxy", (theme.GOOD, theme.BAD, theme.PERSON, theme.GOLD), strict=True)
}


@dataclass
class Button(Widget):
    caption: str
    action: Callback
    _: KW_ONLY
    primary: bool = False
    destructive: bool = False
    shortcut: str = ""  # a key label, displayed beside the caption

    @property
    def name(self) -> str:
        return self.caption

    def handle_key(self, key: str) -> bool:
        if key == "enter":
            self.action()
        return key == "enter"

    def draw(self, painter: LayoutPainter, focused: bool) -> None:
        fill = theme.BAD if self.destructive else theme.PERSON if self.primary else theme.RAISED
        fill = theme.mix_colors(fill, theme.WHITE, 0.1 if focused else 0)
        draw_focusable_box(painter, self.area, fill, 10, focused)
        content = self.area.inset(12, 0)
        if self.shortcut:
            _draw_keycap(
                painter, self.shortcut, content.take_left(24).midleft, theme.SMALL, theme.PANEL
            )
        color = theme.FRAME if self.primary else theme.TEXT
        painter.draw_text(
            self.caption, content.center, color=color, anchor="center", bold=True, width=content.w
        )


@dataclass
class Field(Button):
    """A labeled text value. Its `action` opens an editor."""

    value: str

    def draw(self, painter: LayoutPainter, focused: bool) -> None:
        box = _draw_labeled_row(painter, self.area, self.caption, focused).inset(8)
        painter.draw_box(box, theme.FRAME, 6)
        painter.draw_text(self.value, box.center, anchor="center", bold=True, width=box.w - 16)


@dataclass
class Selector(Widget):
    """A labeled value that the left and right keys cycle through `values`."""

    label: str
    values: Sequence[Any]
    value: Any
    on_change: Callable[[Any], object]
    format_value: Callable[[Any], str] = str
    wraps: bool = field(default=True, kw_only=True)  # otherwise it stops at either end

    @property
    def name(self) -> str:
        return self.label

    def handle_key(self, key: str) -> bool:
        if key in ("left", "right"):
            self.handle_scroll(1 if key == "right" else -1)
        return key in ("left", "right")

    def handle_click(self, point: Point) -> None:
        area = _get_value_area(self.area)
        self.handle_scroll(-1 if area.x <= point[0] < area.x + area.w / 3 else 1)

    def handle_scroll(self, offset: int) -> None:
        if self.values:
            index = self.values.index(self.value) if self.value in self.values else -1
            if self.wraps or 0 <= index + offset < len(self.values):
                self.on_change(self.values[(index + offset) % len(self.values)])

    def draw(self, painter: LayoutPainter, focused: bool) -> None:
        area = _draw_labeled_row(painter, self.area, self.label, focused)
        arrows = (area.take_left(32).center, -3), (area.take_right(32).center, 3)
        if len(self.values) > 1:
            for (x, y), dx in arrows:
                painter.draw_line(
                    [(x - dx, y - 6), (x + dx, y), (x - dx, y + 6)],
                    theme.TEXT if focused else theme.FAINT,
                    2,
                )
        painter.draw_text(
            self.format_value(self.value), area.center, anchor="center", bold=True, width=area.w
        )


@dataclass
class Slider(Widget):
    fraction: float
    on_change: Callable[[float], object]
    buffered_fraction: float = 1  # the range that is seekable so far

    def handle_click(self, point: Point) -> None:
        track = self.area.inset(PADDING, 0)
        self.on_change(clamp((point[0] - track.x) / track.w, 0, 1))

    def handle_hover(self, point: Point, is_dragging: bool) -> None:
        if is_dragging:
            self.handle_click(point)

    def draw(self, painter: LayoutPainter, focused: bool) -> None:
        track = self.area.inset(PADDING, self.area.h / 2 - 3)
        bars = (1, theme.PANEL), (self.buffered_fraction, theme.LINE), (self.fraction, theme.PERSON)
        for fraction, color in bars:
            painter.draw_box(track.copy().take_left(track.w * fraction), color, 3)
        painter.draw_dot((track.x + track.w * self.fraction, track.centery), 8, theme.TEXT)


def take_control_row(column: Area) -> Area:
    """Remove the area of one control from the top of `column` and return it."""
    return column.take_top(CONTROL_HEIGHT, 8)


def _get_value_area(row: Area) -> Area:
    return row.copy().take_right(row.w * 0.56)


def _draw_labeled_row(painter: LayoutPainter, row: Area, label: str, focused: bool) -> Area:
    """Draw the background and `label`, and return the area for the value."""
    painter.draw_box(row, theme.RAISED if focused else theme.PANEL, 10)
    if focused:
        painter.draw_box(row, theme.TEXT, 10, line_width=2)
    value_area = _get_value_area(row)
    midleft, width = (row.x + PADDING, row.centery), row.w - value_area.w - PADDING
    painter.draw_text(label, midleft, color=theme.TEXT if focused else theme.MUTED, width=width)
    return value_area


@dataclass(frozen=True)
class KeyBinding:
    """A footer entry. One with an `action` is also a clickable keyboard shortcut."""

    label: str  # names the keys, as in "R", "Enter", "↑↓" or "1–5"
    caption: str
    action: Callback | None = None
    alternate_keys: tuple[str, ...] = ()

    @property
    def keys(self) -> list[str]:
        """The names of the keys in `label`, and then the alternate keys."""
        return [*parse_key_label(self.label), *self.alternate_keys]


@dataclass
class FooterKey(Widget):
    binding: KeyBinding
    font_size: float

    def handle_click(self, point: Point) -> None:
        if self.binding.action:
            self.binding.action()

    def draw(self, painter: LayoutPainter, focused: bool) -> None:
        is_highlighted = focused and self.binding.action
        fill, color = (theme.LINE, theme.TEXT) if is_highlighted else (theme.RAISED, theme.MUTED)
        label = localize_key_label(self.binding.label)
        x, y = _draw_keycap(painter, label, self.area.midleft, self.font_size, fill).midright
        painter.draw_text(self.binding.caption, (x + 6, y), self.font_size, color)


def build_footer(painter: LayoutPainter, bindings: Sequence[KeyBinding]) -> list[Widget]:
    """Lay out `bindings` in one centered row, reducing the font size until they fit."""
    bar = painter.bounds.take_bottom(FOOTER_HEIGHT).inset(12, 0)
    for font_size in range(theme.SMALL, 9, -1):
        widths = [
            _measure_keycap(painter, localize_key_label(binding.label), font_size)
            + 6
            + painter.measure_text(binding.caption, font_size)
            for binding in bindings
        ]
        gap = min((bar.w - sum(widths)) / len(bindings), 24)
        if gap >= 10:
            break
    row = bar.center_region(sum(widths) + gap * (len(bindings) - 1), bar.h)
    return [
        FooterKey(row.take_left(width, gap), binding, font_size)
        for binding, width in zip(bindings, widths, strict=True)
    ]


def _draw_keycap(
    painter: LayoutPainter, label: str, midleft: Point, size: float, fill_color: theme.Color
) -> Area:
    area = Area(midleft[0], midleft[1] - 12, _measure_keycap(painter, label, size), 24)
    if label in _FACE_BUTTONS:
        letter, color = _FACE_BUTTONS[label]
        painter.draw_box(area, color, 12)
        painter.draw_text(letter, area.center, size, theme.FRAME, anchor="center", bold=True)
    else:
        painter.draw_box(area, fill_color, 6)
        painter.draw_text(label, area.center, size, anchor="center")
    return area


def _measure_keycap(painter: LayoutPainter, label: str, size: float) -> float:
    return 24 if label in _FACE_BUTTONS else max(24, painter.measure_text(label, size) + 12)
