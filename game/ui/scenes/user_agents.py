"""Lists the user's agents with their scores, and opens, renames or deletes one."""

import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from game.control.series import MatchConfig
from game.draw import labels, theme
from game.draw.layout import Area
from game.records.names import sanitize_text
from game.records.setup import Setup
from game.services.agents import AgentInfo
from game.services.training import RunHistory
from game.ui.agent_text import describe_run
from game.ui.context import AppContext
from game.ui.play.score_loader import ScoreLoader
from game.ui.scene import Scene
from game.ui.scenes.agent_card import AgentCardScene
from game.ui.scenes.dialogs import Confirm, Prompt
from game.ui.scenes.run import RunScene
from game.ui.scenes.start import create_game_scene
from game.ui.widgets.base import Callback, Label, Widget
from game.ui.widgets.controls import KeyBinding
from game.ui.widgets.list_box import Column, Cursor, ListBox, Row

_EMPTY_TEXT = "You have no agents for this game yet. Train, clone or import one."


class UserAgentsScene(Scene):
    subtitle = "Your agents"

    def __init__(self, context: AppContext, setup: Setup) -> None:
        super().__init__(context)
        self.setup, self.spec, self.title = setup, setup.spec, setup.spec.title
        self.agents: list[AgentInfo] = []
        self.runs: dict[str, RunHistory] = {}  # by agent name
        self.cursor = Cursor()
        self.score_loader = ScoreLoader(context.agent_provider)
        self._is_listed = False
        self._request_id = 0
        self._file_lock = threading.Lock()  # one task lists the files that another moves

    def on_show(self) -> None:
        self._load_agents()

    def on_close(self) -> None:
        self.score_loader.cancel()

    def update(self, elapsed_seconds: float) -> bool:
        return self.score_loader.poll(elapsed_seconds)

    def get_key_bindings(self) -> list[KeyBinding]:
        if not self.agents:
            return [self.back_binding]
        agent = self.agents[min(self.cursor.index, len(self.agents) - 1)]
        run_binding = KeyBinding("C", "Checkpoints", partial(self._open_run, agent))
        return [
            KeyBinding("↑↓", "Move"),
            KeyBinding("Enter", "Open"),
            *([run_binding] if agent.name in self.runs else []),
            KeyBinding("R", "Rename", partial(self._prompt_name, agent)),
            KeyBinding("Delete", "Delete", partial(self._confirm_deletion, agent), ("backspace",)),
            self.back_binding,
        ]

    def build_layout(self, area: Area) -> list[Widget]:
        spec = self.spec
        columns = [
            Column("Agent", 1.5, badged=True),
            Column("Rating" if spec.rating_unit else "Mean score", 0.9, numeric=True),
            Column("Games", 0.5, numeric=True),
            Column("Steps", 0.9, numeric=True),
            Column("Origin", 2.6),
        ]
        basis = "against the ladder" if spec.rating_unit else "on the shipped agents' test seeds"
        caption = f"Measured {basis}: {replace(self.setup, pace=None)}"
        rows = [*map(self._build_row, self.agents)]
        empty_text = _EMPTY_TEXT if self._is_listed else "Loading…"
        return [
            Label(area.take_bottom(24, 8), caption, theme.SMALL, theme.MUTED),
            ListBox(area, columns, rows, self.cursor, self._open_card, empty_text),
        ]

    def _build_row(self, agent: AgentInfo) -> Row:
        agent = self.score_loader.apply_score(self.setup, agent)
        error, run = self.score_loader.get_error(agent), self.runs.get(agent.name)
        if agent.sprint_moves is not None:
            score = f"{agent.sprint_moves:,.0f} moves"
        elif agent.score is not None:
            score = labels.format_mean(agent.score)
        else:
            score = "–" if error else "Measuring…"
        origin = describe_run(run) if run else agent.about
        cells = [
            agent.name,
            score,
            f"{agent.score_game_count:,}" if agent.score_game_count else "",
            f"{agent.steps:,}" if agent.steps else "",
            sanitize_text((f"Cannot play: {error}" if error else origin)[:300]),
        ]
        return Row(cells, "agent", theme.MUTED if error else theme.TEXT)

    def _load_agents(self, selected_name: str | None = None) -> None:
        context, setup = self.context, self.setup
        self._request_id = request_id = self._request_id + 1

        def read_agents() -> tuple[list[AgentInfo], list[RunHistory]]:
            with self._file_lock:
                agents = context.agent_provider.list_agents(setup.spec, setup.rules)
                runs = context.trainer.list_runs(setup.spec)
            return [agent for agent in agents if not agent.is_shipped], runs

        def receive_agents(result: tuple[list[AgentInfo], list[RunHistory]]) -> None:
            if request_id != self._request_id:
                return
            self.agents, self._is_listed = result[0], True
            # An import or a clone may have replaced the agent that a run saved.
            keys = {(agent.name, agent.steps) for agent in self.agents}
            self.runs = {r.name: r for r in result[1] if (r.name, r.best_step_count) in keys}
            if selected_name in (names := [agent.name for agent in self.agents]):
                self.cursor.index = names.index(selected_name)
            self.score_loader.request(setup, self.agents)

        self.task_runner.run(read_agents, receive_agents)

    def _open_card(self, index: int) -> None:
        agent = self.score_loader.apply_score(self.setup, self.agents[index])
        actions: dict[str, Callback] = {
            "Watch": partial(self._watch_agent, agent),
            "Rename": partial(self._prompt_name, agent),
            "Delete": partial(self._confirm_deletion, agent),
        }
        if agent.name in self.runs:
            actions = {"Checkpoints": partial(self._open_run, agent), **actions}
        self.context.navigator.push(AgentCardScene(self.context, self.setup, agent, actions))

    def _open_run(self, agent: AgentInfo) -> None:
        run = self.runs[agent.name]
        setup = Setup.from_spec(self.spec, run.rules, self.setup.pace)
        self._open_scene(RunScene(self.context, setup, agent.name, run))

    def _watch_agent(self, agent: AgentInfo) -> None:
        config = MatchConfig(self.setup, (), (agent.name,) * self.setup.seat_count, 1)
        self._open_scene(create_game_scene(self.context, config))

    def _open_scene(self, scene: Scene) -> None:
        self._stop_measuring()  # frees the CPU; `on_show` restarts it
        self.context.navigator.push(scene)

    def _stop_measuring(self) -> None:
        self._request_id += 1
        self.score_loader.cancel()

    def _prompt_name(self, agent: AgentInfo) -> None:
        provider = self.context.agent_provider
        rename_agent = partial(provider.rename_agent, self.spec, agent.name)
        self.context.navigator.push(
            Prompt(
                self.context,
                f"Rename {labels.truncate_name(agent.name)}",
                partial(provider.validate_new_name, self.spec, agent.name),
                lambda new_name: self._apply_change(partial(rename_agent, new_name)),
                agent.name,
                "Its checkpoints and stored games move with it.",
            )
        )

    def _confirm_deletion(self, agent: AgentInfo) -> None:
        delete_agent = partial(self.context.agent_provider.delete_agent, self.spec, agent.name)
        self.context.navigator.push(
            Confirm(
                self.context,
                f"Delete {labels.truncate_name(agent.name)}?",
                "The agent and its checkpoints are deleted for good. Its stored games are kept.",
                "Delete",
                partial(self._apply_change, delete_agent),
                destructive=True,
            )
        )

    def _apply_change(self, change: Callable[[], str | None]) -> None:
        """Run `change` in a thread, then list the agents and select any name that it returns."""

        def run_change() -> str | None:
            with self._file_lock:
                return change()

        def report_error(error: Exception) -> None:
            self.context.notify(error)
            self._load_agents()

        self._stop_measuring()
        self.task_runner.run(run_change, self._load_agents, report_error)
