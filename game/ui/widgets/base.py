"""The widget base class, and static content: panels, text and shapes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from pygame.typing import Point

from game.draw import theme
from game.draw.layout import Area, LayoutPainter

type Callback = Callable[[], object]

PADDING = 16


@dataclass
class Widget:
    area: Area

    @property
    def name(self) -> str | None:
        """The identifier that `Scene.focus` holds, or None if the widget is not focusable."""
        return None

    def draw(self, painter: LayoutPainter, focused: bool) -> None:
        raise NotImplementedError

    def handle_key(self, key: str) -> bool:
        """Handle "enter" or a direction while focused, and return whether `key` was consumed."""
        return False

    def handle_click(self, point: Point) -> None:
        self.handle_key("enter")

    def handle_hover(self, point: Point, is_dragging: bool) -> None:
        """Handle mouse motion to `point`. `is_dragging` is true while the left button is down."""

    def handle_right_click(self, point: Point) -> None:
        """Handle a press of the right button at `point`."""

    def handle_right_drag(self, point: Point) -> None:
        """Handle mouse motion to `point` while the right button is down."""

    def handle_scroll(self, offset: int) -> None:
        """Move the selection by `offset` items."""


class Panel(Widget):
    def draw(self, painter: LayoutPainter, focused: bool) -> None:
        painter.draw_box(self.area, theme.PANEL)


@dataclass
class CustomWidget(Widget):
    on_draw: Callable[[LayoutPainter, Area], object]

    def draw(self, painter: LayoutPainter, focused: bool) -> None:
        self.on_draw(painter, self.area.copy())


@dataclass
class Label(Widget):
    text: str
    size: float = theme.BODY
    color: theme.Color = theme.TEXT
    bold: bool = field(default=False, kw_only=True)
    centered: bool = field(default=False, kw_only=True)

    def draw(self, painter: LayoutPainter, focused: bool) -> None:
        painter.draw_paragraph(
            self.text, self.area, self.size, self.color, centered=self.centered, bold=self.bold
        )


@dataclass(frozen=True)
class Paragraph:
    text: str
    size: float = theme.BODY
    color: theme.Color = theme.TEXT
    bold: bool = False
    gap: float = theme.GRID  # bottom margin


def make_heading(text: str, color: theme.Color = theme.TEXT) -> Paragraph:
    return Paragraph(text, theme.HEADING, color, bold=True)


def make_caption(text: str, gap: float = theme.GRID) -> Paragraph:
    return Paragraph(text, theme.SMALL, theme.MUTED, gap=gap)


@dataclass
class ParagraphList(Widget):
    paragraphs: Sequence[Paragraph]

    def draw(self, painter: LayoutPainter, focused: bool) -> None:
        draw_paragraphs(painter, self.area.copy(), self.paragraphs)


def draw_paragraphs(painter: LayoutPainter, area: Area, paragraphs: Sequence[Paragraph]) -> None:
    """Draw `paragraphs` from the top of `area`, and remove the used height from `area`."""
    for paragraph in paragraphs:
        if paragraph.text and area.h >= paragraph.size:
            height = painter.draw_paragraph(
                paragraph.text, area, paragraph.size, paragraph.color, bold=paragraph.bold
            )
            area.take_top(height, paragraph.gap)


def draw_focusable_box(
    painter: LayoutPainter, area: Area, fill_color: theme.Color, radius: float, focused: bool
) -> None:
    """Fill `area`, and surround it with the focus ring if `focused`."""
    painter.draw_box(area, fill_color, radius)
    if focused:
        painter.draw_box(area.inflate(8, 8), theme.TEXT, radius + 4, line_width=2)


def draw_outlined_box(
    painter: LayoutPainter,
    area: Area,
    outline_color: theme.Color,
    radius: float = 8,
    fill_color: theme.Color = theme.RAISED,
    line_width: float = 2,
) -> None:
    painter.draw_box(area, fill_color, radius)
    painter.draw_box(area, outline_color, radius, line_width=line_width)


def draw_badge(
    painter: LayoutPainter, center: Point, kind: str, color: theme.Color | None = None
) -> None:
    """Draw a circle for a human or a square for an agent, so `kind` never depends on color."""
    color = color or theme.get_player_colors([kind])[0]
    painter.draw_box(Area(center[0] - 7, center[1] - 7, 14, 14), color, 7 if kind == "human" else 2)
