"""Displays a run while it trains, or a clone while it is fitted."""

import time
from functools import partial

from game.control import precompile
from game.core.errors import ArenaError
from game.draw import labels, theme
from game.draw.layout import Area, LayoutPainter
from game.records.setup import Setup
from game.services.agents import AgentInfo
from game.services.training import RunHistory, TrainingHandle, TrainingProgress
from game.ui.agent_text import describe_score
from game.ui.context import AppContext
from game.ui.play.score_loader import ScoreLoader
from game.ui.scenes.run import RunScene
from game.ui.widgets.base import (
    Callback,
    CustomWidget,
    Paragraph,
    ParagraphList,
    Widget,
    make_caption,
    make_heading,
)
from game.ui.widgets.controls import KeyBinding


class TrainingScene(RunScene):
    def __init__(
        self, context: AppContext, setup: Setup, training: TrainingHandle, is_cloning: bool = False
    ) -> None:
        super().__init__(context, setup, training.name)
        self.training = training
        self.is_cloning = is_cloning
        self.reports: list[TrainingProgress] = []
        self.is_running = self.browser.is_live = True
        self.score_loader = ScoreLoader(context.agent_provider)
        self._saved_agent: AgentInfo | None = None
        self._note = ""
        self._read_report: TrainingProgress | None = None  # as of which the history was last read
        self._is_reading = self._is_stopping = False
        # Of a match that starts once training stops, as --overwrite renames the agent at the end.
        self._pending_human_names: tuple[str, ...] | None = None
        self.task_runner.run(
            lambda: precompile.load_simulation(self.spec, setup.rules), lambda _: None
        )

    @property
    def report(self) -> TrainingProgress | None:
        return self.reports[-1] if self.reports else None

    @property
    def back_binding(self) -> KeyBinding:
        caption = "Stop and leave" if self.is_running else "Back"
        return KeyBinding("Esc", caption, self.context.navigator.pop)

    def on_show(self) -> None:
        if self.report and not self.is_running:
            self._request_score()

    def on_close(self) -> None:
        self._stop_training()
        self.score_loader.cancel()

        def wait_until_saved() -> None:
            while self.training.is_running:
                time.sleep(0.05)

        self.task_runner.run(wait_until_saved, lambda _: None)

    def update(self, elapsed_seconds: float) -> bool:
        was_running, self.is_running = self.is_running, self.training.is_running
        reports, has_stopped = self.training.poll(), was_running and not self.is_running
        self.reports += reports
        self._note = next((report.note for report in reports[::-1] if report.note), self._note)
        if has_stopped:  # --overwrite may have renamed the agent
            self.agent_name = self.training.name
            self.player.set_name(self.agent_name)
        if self._pending_human_names is not None and not self.is_running:
            human_names, self._pending_human_names = self._pending_human_names, None
            super().start_match(*human_names)
        elif has_stopped and self.report:
            self._request_score()
        self._load_report()
        self.browser.is_live = self.is_running or (self.browser.is_live and self._is_reading)
        has_changed = self.score_loader.poll(elapsed_seconds) or has_stopped or bool(reports)
        if self.is_running or self.report:
            return super().update(elapsed_seconds) or has_changed
        self.player.board.banner = "Nothing to show"
        return has_changed

    def get_actions(self) -> dict[str, Callback]:
        actions: dict[str, Callback] = (
            super().get_actions() if self.report else {"Back": self.context.navigator.pop}
        )
        if self.is_running:
            del actions["Back"]
            actions["Stop"] = self._stop_training
        return actions

    def build_panel(self, area: Area) -> list[Widget]:
        if self.training.error_message or not (self.report and self.browser.run):
            return [ParagraphList(area, self._get_notes())]
        return [
            ParagraphList(area.take_top(146 if self._note else 100), self._get_notes()),
            CustomWidget(area.take_top(8, 8), partial(_draw_progress_bar, self.report.fraction)),
            *self.browser.build_widgets(area),
        ]

    def start_match(self, *human_names: str) -> None:
        self._stop_training()
        self.score_loader.cancel()  # frees the CPU for the match; `on_show` restarts it
        self._pending_human_names = human_names

    def _get_notes(self) -> list[Paragraph]:
        if self.training.error_message:
            title = "No clone yet" if self.is_cloning else "Training failed"
            return [make_heading(title, theme.BAD), Paragraph(self.training.error_message)]
        if not (report := self.report):
            running_title = "Stopping…" if self._is_stopping else "Starting…"
            return [make_heading(running_title if self.is_running else "Stopped")]
        if self.is_running:
            title = "Stopping…" if self._is_stopping else "Learning…"
        else:
            title = "Your clone is ready" if self.is_cloning else "Trained"
        saved_text = f"Saved as {labels.truncate_name(self.agent_name)}"
        if self.is_cloning:
            return [
                make_heading(title),
                Paragraph(self._note),
                Paragraph(self._describe_saved_agent()),
                make_caption(f"{saved_text}, among this game's agents."),
            ]
        score = (
            f"{'Rated' if self.spec.rating_unit else 'Scores'} {labels.format_mean(report.score)}, "
            f"best {labels.format_mean(report.best_score)}"
        )
        remaining_text = f"{labels.format_duration(report.remaining_seconds)} left"
        status = remaining_text if self.is_running and report.fraction else saved_text
        return [
            make_heading(title),
            Paragraph(self._describe_saved_agent() or score, gap=2),
            make_caption(f"{report.step_count:,} steps · {status}"),
            make_caption(self._note),
        ]

    def _describe_saved_agent(self) -> str:
        """Return its score on unseen seeds, or "" until that is measured."""
        if not self._saved_agent:
            return ""
        return describe_score(
            self.spec, self.score_loader.apply_score(self.setup, self._saved_agent)
        )

    def _request_score(self) -> None:
        def receive_agents(agents: list[AgentInfo]) -> None:
            saved_agents = [agent for agent in agents if agent.name == self.agent_name]
            self._saved_agent = next(iter(saved_agents), None)
            self.score_loader.request(self.setup, saved_agents)

        list_agents = partial(self.context.agent_provider.list_agents, self.spec, self.setup.rules)
        self.task_runner.run(list_agents, receive_agents)

    def _load_report(self) -> None:
        """Read the history again, if it has changed. A clone has only its agent file."""
        report = self.report
        if not report or report is self._read_report or self._is_reading:
            return
        self._read_report = report
        if report.run_directory:
            self._is_reading = True
            read_run = partial(self.context.trainer.read_run, report.run_directory)
            self.task_runner.run(read_run, self._receive_run, self._receive_run)
        else:
            self.player.show(report.checkpoint)

    def _receive_run(self, result: RunHistory | ArenaError) -> None:
        self._is_reading = False
        if isinstance(result, RunHistory):
            self.browser.run = result
        elif not self.is_running and self._read_report is self.report:  # --overwrite moves the run
            self.context.notify(result)

    def _stop_training(self) -> None:
        if self.is_running and not self._is_stopping:
            self._is_stopping = True
            self.training.stop()


def _draw_progress_bar(fraction: float, painter: LayoutPainter, area: Area) -> None:
    painter.draw_box(area, theme.RAISED, 4)
    painter.draw_box(area.take_left(area.w * min(fraction, 1)), theme.AGENT, 4)
