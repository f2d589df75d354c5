"""A person's rating after each round, with the ladder's agents as reference lines."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from game.analysis.ratings import Rating, format_rating
from game.draw import theme
from game.draw.charts import Curve, ReferenceLine, draw_line_chart
from game.draw.faces import draw_face
from game.draw.layout import Area, LayoutPainter
from game.services.agents import AgentInfo
from game.ui.widgets.base import PADDING, Widget, draw_badge

_MIN_ROUND_COUNT = 10  # that the x axis covers
_LINE_COLOR = theme.mix_colors(theme.PANEL, theme.AGENT, 0.55)


@dataclass
class RatingGraph(Widget):
    game_id: str
    player: str
    rating: Rating
    agents: Sequence[AgentInfo]

    @property
    def curve(self) -> Curve:
        """The rating before the first round, and after each one."""
        history = self.rating.history
        values = [history[0].value - history[0].change, *(point.value for point in history)]
        return Curve(self.player, theme.PERSON, values, range(len(values)))

    @property
    def reference_lines(self) -> list[ReferenceLine]:
        return [
            ReferenceLine(agent.rating, _LINE_COLOR, partial(self._draw_agent_label, agent))
            for agent in self.agents
            if agent.is_on_ladder and agent.rating is not None
        ]

    def draw(self, painter: LayoutPainter, focused: bool) -> None:
        painter.draw_box(self.area, theme.PANEL)
        content = self.area.inset(PADDING + 4, 12)
        self._draw_header(painter, content.take_top(36, 8))
        start_time = datetime.fromisoformat(self.rating.history[0].played_at).astimezone()
        x_label = f"rated rounds since {start_time.day} {start_time:%b %Y}"
        draw_line_chart(
            painter, content, [self.curve], x_label, _MIN_ROUND_COUNT, self.reference_lines
        )

    def _draw_header(self, painter: LayoutPainter, row: Area) -> None:
        # A provisional rating overshoots, so it is not a peak.
        if settled := [point.value for point in self.rating.history if not point.is_provisional]:
            text = f"Highest {max(settled):,}"
            peak_area = painter.draw_text(text, row.midright, color=theme.MUTED, anchor="midright")
            row.take_right(peak_area.w, PADDING)
        draw_badge(painter, row.take_left(14, 8).center, "human")
        name_area = painter.draw_text(
            self.player, row.midleft, color=theme.PERSON, bold=True, width=row.w / 2
        )
        row.take_left(name_area.w, 12)
        painter.draw_text(format_rating(self.rating), row.midleft, theme.HEADING, bold=True)

    def _draw_agent_label(self, agent: AgentInfo, painter: LayoutPainter, area: Area) -> None:
        draw_face(painter, area.take_left(area.h - 2, 6), self.game_id, agent.face)
        rating_area = painter.draw_text(
            f"{agent.rating:,.0f}", area.midright, theme.SMALL, theme.MUTED, anchor="midright"
        )
        painter.draw_text(agent.name, area.midleft, theme.SMALL, width=area.w - rating_area.w - 4)
