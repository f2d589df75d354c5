"""Widgets that present an agent as an opponent: its face, name, rating and tagline."""

from dataclasses import dataclass

from game.draw import theme
from game.draw.faces import draw_face
from game.draw.layout import LayoutPainter
from game.services.agents import AgentInfo
from game.ui.agent_text import get_tagline
from game.ui.widgets.base import Widget, draw_focusable_box
from game.ui.widgets.controls import Button


@dataclass
class OpponentCard(Widget):
    game_id: str
    agent: AgentInfo

    def draw(self, painter: LayoutPainter, focused: bool) -> None:
        area = self.area.copy()
        draw_face(painter, area.take_left(area.h, 20), self.game_id, self.agent.face)
        row = area.take_top(40)
        rating = painter.draw_text(
            format_agent_rating(self.agent), row.midright, color=theme.MUTED, anchor="midright"
        )
        width = row.w - rating.w - 8
        painter.draw_text(
            self.agent.name, row.midleft, theme.HEADING, theme.AGENT, bold=True, width=width
        )
        painter.draw_paragraph(get_tagline(self.agent), area)


@dataclass
class OpponentButton(Button):
    """A button with the face and name of the agent that its action starts a match against."""

    game_id: str
    agent: AgentInfo

    def draw(self, painter: LayoutPainter, focused: bool) -> None:
        fill, color = (theme.PERSON, theme.FRAME) if self.primary else (theme.RAISED, theme.TEXT)
        fill = theme.mix_colors(fill, theme.WHITE, 0.1 if focused else 0)
        draw_focusable_box(painter, self.area, fill, 10, focused)
        content = self.area.inset(6)
        draw_face(painter, content.take_left(content.h, 12), self.game_id, self.agent.face)
        top, bottom = content.split_rows(2, 0)
        painter.draw_text(self.caption, top.midleft, color=color, bold=True, width=top.w)
        detail = "  ·  ".join(filter(None, [self.agent.name, format_agent_rating(self.agent)]))
        painter.draw_text(detail, bottom.midleft, theme.SMALL, color, width=bottom.w)


def format_agent_rating(agent: AgentInfo) -> str:
    return "" if agent.rating is None else f"rated {agent.rating:,.0f}"
