"""The widgets of the lesson screens: lesson tiles, prediction cards, and text that fits its box."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from pygame.typing import Point

from game.core.spec import GameSpec
from game.draw import theme
from game.draw.layout import LINE_SPACING, LayoutPainter
from game.ui.widgets.base import Callback, Paragraph, Widget, draw_focusable_box, draw_paragraphs
from game.ui.widgets.controls import Button
from game.ui.widgets.preview import draw_preview
from game.ui.widgets.tiles import PicturePainter, draw_blank_picture

LESSON_TILE = "lesson"
_TEXT_SCALES = (1, 0.94, 0.88, 0.82, 0.76, 0.7, 0.64)
_MAX_STEP_MARKS = 12


@dataclass
class FittedText(Widget):
    """Paragraphs whose font size is reduced until they fit."""

    paragraphs: Sequence[Paragraph]

    def draw(self, painter: LayoutPainter, focused: bool) -> None:
        for scale in _TEXT_SCALES:
            paragraphs = [replace(p, size=round(p.size * scale)) for p in self.paragraphs if p.text]
            if measure_paragraphs(painter, paragraphs, self.area.w) <= self.area.h:
                break
        draw_paragraphs(painter, self.area.copy(), paragraphs)


def measure_paragraphs(
    painter: LayoutPainter, paragraphs: Sequence[Paragraph], width: float
) -> float:
    """Return the height of `paragraphs`, without the last one's margin."""
    heights = (
        len(painter.wrap_text(p.text, p.size, width, p.bold)) * p.size * LINE_SPACING
        for p in paragraphs
    )
    return sum(heights) + sum(paragraph.gap for paragraph in paragraphs[:-1])


@dataclass
class LessonTile(Widget):
    """Only the selected tile is focusable. Its up and down keys move the selection."""

    title: str
    spec: GameSpec | None  # None if the file is invalid
    completed_steps: Sequence[bool]
    offset: int  # from the selected tile
    move_selection: Callable[[int], bool]  # returns whether the selection has changed
    on_open: Callback

    @property
    def is_selected(self) -> bool:
        return not self.offset

    @property
    def name(self) -> str | None:
        return LESSON_TILE if self.is_selected else None

    def handle_key(self, key: str) -> bool:
        if key == "enter":
            self.on_open()
        elif key in ("up", "down"):
            self.move_selection(1 if key == "down" else -1)
        return key in ("enter", "up", "down")

    def handle_click(self, point: Point) -> None:
        if not self.move_selection(self.offset):
            self.on_open()

    def handle_scroll(self, offset: int) -> None:
        self.move_selection(offset)

    def draw(self, painter: LayoutPainter, focused: bool) -> None:
        fill = theme.RAISED if self.is_selected else theme.PANEL
        draw_focusable_box(painter, self.area, fill, 14, focused)
        content = self.area.inset(10)
        picture = content.take_left(content.h, 14)
        if self.spec and not self.spec.is_gym_game:
            draw_preview(painter, picture, self.spec, fill)
        else:
            draw_blank_picture(painter, picture, fill)
        marks = content.take_bottom(16)
        line_count = min(len(painter.wrap_text(self.title, theme.BODY, content.w, True)), 2)
        title_area = content.center_region(content.w, line_count * theme.BODY * LINE_SPACING)
        painter.draw_paragraph(self.title, title_area, bold=True)
        if not self.spec:
            painter.draw_text("Cannot be read", marks.midleft, theme.SMALL, theme.BAD)
        elif len(steps := self.completed_steps) > _MAX_STEP_MARKS:
            text = f"{sum(steps)} of {len(steps)} steps"
            painter.draw_text(text, marks.midleft, theme.SMALL, theme.MUTED)
        else:
            width = min(32, marks.w / len(steps) - 4)
            for is_completed in steps:
                mark = marks.take_left(width, 4).center_region(width, 6)
                painter.draw_box(mark, theme.GOOD if is_completed else theme.LINE, 3)


@dataclass
class PredictionCard(Button):
    """A picture above a caption and a line of detail."""

    draw_picture: PicturePainter
    detail: str
    color: theme.Color
    prediction: str

    @property
    def name(self) -> str:
        return f"predict {self.prediction}"  # the lesson's author chooses the caption

    def draw(self, painter: LayoutPainter, focused: bool) -> None:
        fill = theme.RAISED if focused else theme.PANEL
        draw_focusable_box(painter, self.area, fill, 14, focused)
        content = self.area.inset(14)
        detail_row, caption_row = content.take_bottom(22), content.take_bottom(28, 10)
        self.draw_picture(painter, content, fill)
        for text, row, size, color, bold in (
            (self.caption, caption_row, theme.BODY, self.color, True),
            (self.detail, detail_row, theme.SMALL, theme.MUTED, False),
        ):
            painter.draw_text(
                text, row.center, size, color, anchor="center", bold=bold, width=row.w
            )
