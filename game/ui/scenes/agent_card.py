"""A dialog with an agent's technical card: its method, help, training and measured strength."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from game.draw import theme
from game.draw.faces import draw_face
from game.draw.layout import LINE_SPACING, Area, LayoutPainter
from game.records.names import sanitize_text
from game.records.setup import Setup
from game.services.agents import AgentInfo
from game.ui.agent_text import describe_score, describe_strength, describe_untrained_modes
from game.ui.context import AppContext
from game.ui.scene import Scene
from game.ui.widgets.base import Callback, CustomWidget, Label, Panel, Widget
from game.ui.widgets.controls import CONTROL_HEIGHT, Button, KeyBinding

_BOX_WIDTH, _BOX_MARGIN, _TITLE_WIDTH, _ROW_GAP = 776, 32, 184, 12
_MAX_LINE_COUNT = 4  # per row; a user's agent file may hold text of any length
_LINE_HEIGHT = theme.BODY * LINE_SPACING


class AgentCardScene(Scene):
    """`actions` has further buttons by caption, each of which first closes the dialog."""

    is_dialog = True

    def __init__(
        self,
        context: AppContext,
        setup: Setup,
        agent: AgentInfo,
        actions: Mapping[str, Callback] | None = None,
    ) -> None:
        super().__init__(context)
        self.setup, self.agent, self.actions = setup, agent, actions or {}
        spec, rating = setup.spec, "" if agent.rating is None else f"{agent.rating:,.0f}"
        rows = {
            "Method and help": agent.about,
            "Command": agent.command,
            "Training": f"{agent.steps:,} steps" if agent.steps else "",
            "Score": (describe_strength if agent.is_shipped else describe_score)(spec, agent),
            "Rating": rating,
            "This mode": describe_untrained_modes(spec, setup.rules, agent),
        }
        self.rows = {title: sanitize_text(text[:1000]) for title, text in rows.items() if text}

    def get_key_bindings(self) -> list[KeyBinding]:
        close = KeyBinding("Esc", "Close", self.context.navigator.pop, alternate_keys=("i",))
        navigation = [KeyBinding("←→", "Move"), KeyBinding("Enter", "Choose")]
        return [*navigation, close] if self.actions else [close]

    def build_layout(self, area: Area) -> list[Widget]:
        painter, text_width = self.context.painter, _BOX_WIDTH - 2 * _BOX_MARGIN - _TITLE_WIDTH
        heights = [
            _LINE_HEIGHT * min(_MAX_LINE_COUNT, len(painter.wrap_text(t, theme.BODY, text_width)))
            for t in self.rows.values()
        ]
        box = area.center_region(_BOX_WIDTH, 200 + sum(heights) + _ROW_GAP * len(heights))
        content = box.inset(_BOX_MARGIN, 24)
        buttons = self._build_buttons(content.take_bottom(CONTROL_HEIGHT))
        widgets = [Panel(box), CustomWidget(content.take_top(80, 16), self._draw_header)]
        for (title, text), height in zip(self.rows.items(), heights, strict=True):
            row = content.take_top(height, _ROW_GAP)
            widgets += [Label(row.take_left(_TITLE_WIDTH), title, color=theme.MUTED)]
            widgets += [Label(row, text)]
        return [*widgets, *buttons]

    def _build_buttons(self, row: Area) -> list[Button]:
        actions = {caption: partial(self._run_action, a) for caption, a in self.actions.items()}
        buttons: dict[str, Callback] = {**actions, "Close": self.context.navigator.pop}
        areas = row.take_right(min(row.w, 200 * len(buttons))).split_columns(len(buttons), 8)
        return [
            Button(area, caption, action, primary=area is areas[0])
            for area, (caption, action) in zip(areas, buttons.items(), strict=True)
        ]

    def _run_action(self, action: Callback) -> None:
        self.context.navigator.pop()
        action()

    def _draw_header(self, painter: LayoutPainter, area: Area) -> None:
        draw_face(painter, area.take_left(area.h, 16), self.setup.game, self.agent.face)
        name_row, setup_row = area.inset(0, 10).split_rows(2, 0)
        painter.draw_text(
            self.agent.name, name_row.midleft, theme.HEADING, theme.AGENT, bold=True, width=area.w
        )
        setup = replace(self.setup, pace=None)
        painter.draw_text(str(setup), setup_row.midleft, theme.SMALL, theme.MUTED, width=area.w)
