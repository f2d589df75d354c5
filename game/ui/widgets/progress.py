"""Progress up a ladder: a segmented bar, and a row of the agents' faces."""

from dataclasses import dataclass

from pygame.math import clamp
from pygame.typing import Point

from game.control.progress import LadderStatus
from game.draw import canvas, labels, theme
from game.draw.faces import draw_face
from game.draw.layout import Area, LayoutPainter
from game.ui.widgets.base import Callback, Widget

_BAR_HEIGHT, _SEGMENT_GAP = 4, 3
_FACE_SIZE, _FACE_GAP = 30, 4
_MIN_ROW_WIDTH, _MAX_ROW_WIDTH = 248, 304
_DIMMING_ALPHA = 150


def draw_ladder_bar(
    painter: LayoutPainter,
    area: Area,
    ladder: LadderStatus,
    passed_color: theme.Color = theme.GOOD,
    remaining_color: theme.Color = theme.LINE,
) -> None:
    """Draw one segment for each agent of `ladder`, centered vertically in `area`."""
    if ladder.agents:
        segments = area.center_region(area.w, _BAR_HEIGHT).split_columns(
            len(ladder.agents), _SEGMENT_GAP
        )
        for index, segment in enumerate(segments):
            color = passed_color if index < ladder.passed_count else remaining_color
            painter.draw_box(segment, color, _BAR_HEIGHT / 2)


def measure_faces(ladder: LadderStatus) -> float:
    """Return the width that `LadderFaces` needs."""
    return clamp(len(ladder.agents) * (_FACE_SIZE + _FACE_GAP), _MIN_ROW_WIDTH, _MAX_ROW_WIDTH)


@dataclass
class LadderFaces(Widget):
    """A right-aligned row of faces on a panel. The next agent is outlined; later ones are dim."""

    game_id: str
    ladder: LadderStatus
    on_click: Callback

    @property
    def caption(self) -> str:
        ladder = self.ladder
        if not ladder.next_agent:
            return f"All {len(ladder.agents)} opponents beaten"
        name = labels.truncate_name(ladder.next_agent.name)
        return f"Ladder {ladder.passed_count} of {len(ladder.agents)}  ·  next: {name}"

    def handle_click(self, point: Point) -> None:
        self.on_click()

    def draw(self, painter: LayoutPainter, focused: bool) -> None:
        area, agents = self.area.copy(), self.ladder.agents
        size = min(_FACE_SIZE, (area.w + _FACE_GAP) / len(agents) - _FACE_GAP)
        row = area.take_top(size, 4).take_right(len(agents) * (size + _FACE_GAP) - _FACE_GAP)
        for index, agent in enumerate(agents):
            cell = row.take_left(size, _FACE_GAP)
            draw_face(painter, cell, self.game_id, agent.face)
            if index == self.ladder.passed_count:
                painter.draw_box(cell.inflate(6, 6), theme.AGENT, 10, line_width=2)
            elif index > self.ladder.passed_count:
                rect = painter.to_pixels(cell)
                canvas.draw_rounded_rect(
                    painter.surface, rect, theme.PANEL, 0, alpha=_DIMMING_ALPHA
                )
        painter.draw_text(
            self.caption, area.midright, theme.SMALL, theme.MUTED, anchor="midright", width=area.w
        )
