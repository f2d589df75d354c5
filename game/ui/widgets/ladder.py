"""The setup screen's list of agents, and the profile of the selected one."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from pygame.typing import Point

from game.control.opponents import list_compatible_agents
from game.core.spec import GameSpec
from game.core.urls import abbreviate_url
from game.draw import labels, theme
from game.draw.faces import draw_face
from game.draw.layout import Area, LayoutPainter
from game.records.setup import Setup
from game.services.agents import AgentInfo
from game.ui.agent_text import describe_strength, describe_untrained_modes, get_tagline
from game.ui.widgets.base import (
    Paragraph,
    Widget,
    draw_outlined_box,
    draw_paragraphs,
    make_caption,
)

_MIN_ROW_HEIGHT, _MAX_ROW_HEIGHT = 36, 48


@dataclass
class Ladder(Widget):
    """A game's ladder in ascending strength and then its other agents, in one column or two."""

    spec: GameSpec
    agent_infos: Sequence[AgentInfo]
    selected_name: str
    on_select: Callable[[str], object]
    beaten_names: Collection[str]
    score_title: str  # or the progress of the measurement

    def __post_init__(self) -> None:
        body, infos = self.area.inset(8, 6), self.agent_infos
        self._header = body.take_top(28)
        max_row_count = max(1, int(body.h // _MIN_ROW_HEIGHT))
        column_count = 1 if len(infos) <= max_row_count else 2
        row_count = min(max_row_count, math.ceil(len(infos) / column_count))
        body.h = min(body.h, row_count * _MAX_ROW_HEIGHT)
        columns = body.split_columns(column_count, 4)
        cells = [cell for column in columns for cell in column.split_rows(row_count, 0)]
        index = next((i for i, info in enumerate(infos) if info.name == self.selected_name), 0)
        scroll_offset = max(0, min(index - len(cells) + 2, len(infos) - len(cells)))
        self.rows = list(zip(infos[scroll_offset:], cells, strict=False))
        self._has_scores = not self.spec.rating_unit  # otherwise the score is the rating
        self._has_ratings = any(info.rating is not None for info in infos)
        self._is_sprint = any(info.sprint_moves for info in infos)

    def handle_click(self, point: Point) -> None:
        for info, row in self.rows:
            if row.collidepoint(point):
                self.on_select(info.name)

    def handle_scroll(self, offset: int) -> None:
        names = list_compatible_agents(self.agent_infos)
        if self.selected_name in names:
            index = names.index(self.selected_name) + offset
            self.on_select(names[max(0, min(index, len(names) - 1))])

    def draw(self, painter: LayoutPainter, focused: bool) -> None:
        painter.draw_box(self.area, theme.PANEL)
        header = self._header.inset(8, 0)
        visible_count, total_count = len(self.rows), len(self.agent_infos)
        first_other = next((info for info in self.agent_infos if not info.is_on_ladder), None)
        title = "Ladder, then other agents" if first_other else "Ladder"
        if visible_count < total_count:
            title = f"Agents ({visible_count} of {total_count} in sight)"
        painter.draw_text(title, header.midleft, theme.SMALL, theme.MUTED)
        painter.draw_text(
            self.score_title, header.midright, theme.SMALL, theme.MUTED, anchor="midright"
        )
        for info, row in self.rows:
            if info is first_other:
                line_area = row.inset(8, 0)
                painter.draw_line([line_area.topleft, line_area.topright], theme.FAINT)
            if info.name == self.selected_name:
                draw_outlined_box(painter, row, theme.AGENT)
            self._draw_row(painter, row.inset(8, 0), info)

    def _draw_row(self, painter: LayoutPainter, row: Area, info: AgentInfo) -> None:
        face_area, is_disabled = row.take_left(32, 8), bool(info.incompatibility)
        draw_face(painter, face_area, self.spec.id, info.face, is_disabled=is_disabled)
        if info.name in self.beaten_names:
            x, y = face_area.right - 1, face_area.centery + 9
            painter.draw_dot((x, y), 8, theme.GOOD)
            painter.draw_line([(x - 4, y), (x - 1, y + 3), (x + 4, y - 3)], theme.FRAME, 2)
        size = theme.BODY if row.w > 280 else theme.SMALL
        if reason := info.incompatibility:  # a click also shows it
            has_room = row.w > 400
            cell = row.take_right(row.w * (0.7 if has_room else 0.45))
            text = reason if has_room else "can't play"
            painter.draw_text(
                text, cell.midright, theme.SMALL, theme.FAINT, anchor="midright", width=cell.w
            )
        else:
            number_width, number_area = 54 if size == theme.SMALL else 68, row.copy()
            for text, color in self._list_numbers(info):
                point = number_area.take_right(number_width).midright
                row.w = painter.draw_text(text, point, size, color, anchor="midright").x - row.x - 4
        color = theme.FAINT if is_disabled else theme.TEXT if info.is_on_ladder else theme.MUTED
        painter.draw_text(info.name, row.midleft, size, color, bold=info.is_on_ladder, width=row.w)

    def _list_numbers(self, info: AgentInfo) -> list[tuple[str, theme.Color]]:
        """Return the row's numeric cells, from right to left."""
        rating = info.rating if self._has_scores or info.is_shipped else info.score
        cells = [] if rating is None else [(f"{rating:,.0f}", theme.MUTED)]
        if not cells and self._has_ratings and info.score is not None:
            cells.append(("–", theme.FAINT))  # aligns the score with those of rated agents
        if self._has_scores and info.score is not None:
            moves = "–" if info.sprint_moves is None else f"{info.sprint_moves:,.0f}"
            cells.append((moves if self._is_sprint else labels.format_mean(info.score), theme.TEXT))
        return cells


@dataclass
class AgentProfile(Widget):
    """An agent's face, name and tagline. A click opens its technical card."""

    setup: Setup
    agent: AgentInfo
    is_beaten: bool
    on_click: Callable[[], object]

    def handle_click(self, point: Point) -> None:
        self.on_click()

    def draw(self, painter: LayoutPainter, focused: bool) -> None:
        spec, agent, content = self.setup.spec, self.agent, self.area.inset(12)
        painter.draw_box(self.area, theme.PANEL)
        header = content.take_top(72, 8)
        draw_face(painter, header.take_left(72, 8), spec.id, agent.face)
        name_point = header.take_top(32).midleft
        painter.draw_text(
            abbreviate_url(agent.name),
            name_point,
            theme.HEADING,
            theme.AGENT,
            bold=True,
            width=header.w,
        )
        rating = "" if agent.rating is None else f"Rated {agent.rating:,.0f}"
        beaten = Paragraph("✓ Beaten" * self.is_beaten, theme.SMALL, theme.GOOD)
        draw_paragraphs(painter, header, [make_caption(rating, gap=0), beaten])
        note = describe_untrained_modes(spec, self.setup.rules, agent)
        paragraphs = [
            Paragraph(get_tagline(agent), theme.SMALL if note else theme.BODY),
            Paragraph(note, theme.SMALL, theme.GOLD),
            make_caption(describe_strength(spec, agent)),
        ]
        draw_paragraphs(painter, content, paragraphs)
