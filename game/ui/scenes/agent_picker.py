"""A dialog that selects an agent to watch on a given setup."""

from collections.abc import Callable
from functools import partial

from game.core.errors import ArenaError
from game.draw import theme
from game.draw.layout import Area
from game.records.setup import Setup
from game.services.agents import AgentInfo
from game.ui.context import AppContext
from game.ui.scene import Scene
from game.ui.widgets.base import Label, Panel, Widget
from game.ui.widgets.controls import KeyBinding
from game.ui.widgets.list_box import Column, Cursor, ListBox, Row

_COLUMNS = [Column("Agent", 1, badged=True), Column("", 2.6)]


class AgentPickerScene(Scene):
    """`cursor` belongs to the caller, so that the selection persists between visits."""

    is_dialog = True

    def __init__(
        self, context: AppContext, setup: Setup, cursor: Cursor, on_select: Callable[[str], object]
    ) -> None:
        super().__init__(context)
        self.agent_infos: list[AgentInfo] = []
        self.cursor = Cursor()
        self._caller_cursor, self._on_select = cursor, on_select
        list_agents = partial(context.agent_provider.list_agents, setup.spec, setup.rules)
        self.task_runner.run(list_agents, self._receive_agents)

    def get_key_bindings(self) -> list[KeyBinding]:
        return [KeyBinding("↑↓", "Move"), KeyBinding("Enter", "Watch"), self.back_binding]

    def build_layout(self, area: Area) -> list[Widget]:
        box = area.center_region(840, 520)
        content = box.inset(16, 20)
        rows = [
            Row(
                [info.name, info.incompatibility or info.tagline or info.about],
                "agent",
                theme.FAINT if info.incompatibility else theme.TEXT,
            )
            for info in self.agent_infos
        ]
        return [
            Panel(box),
            Label(content.take_top(40).inset(24, 0), "Who should try?", theme.HEADING, bold=True),
            ListBox(content, _COLUMNS, rows, self.cursor, self._select_agent, "Loading…"),
        ]

    def _receive_agents(self, agent_infos: list[AgentInfo]) -> None:
        # The ladder ascends, and the strongest agent is the most useful check of a level.
        self.agent_infos = [
            *reversed([info for info in agent_infos if info.is_on_ladder]),
            *(info for info in agent_infos if not info.is_on_ladder),
        ]
        self.cursor = self._caller_cursor

    def _select_agent(self, index: int) -> None:
        info = self.agent_infos[index]
        if info.incompatibility:
            raise ArenaError(f"{info.name} cannot play here. {info.incompatibility}")
        self.context.navigator.pop()
        self._on_select(info.name)
