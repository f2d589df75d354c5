"""The compare screen: the player's scores against every agent's on the same seeds."""

from game.analysis.comparison import Comparison, compare_player
from game.core.formatting import format_count
from game.draw import labels, theme
from game.draw.layout import Area
from game.records.ledger import Ledger
from game.records.setup import Setup
from game.runtime.worker import WorkerContext, WorkerProcess
from game.services.agents import AgentProvider
from game.ui.context import AppContext
from game.ui.scene import Scene
from game.ui.widgets.base import Label, Widget
from game.ui.widgets.controls import KeyBinding
from game.ui.widgets.list_box import Cursor
from game.ui.widgets.plot import build_comparison_widgets, create_initial_cursor


class CompareScene(Scene):
    title = "You and the agents"

    def __init__(self, context: AppContext, setup: Setup) -> None:
        super().__init__(context)
        self.subtitle = self._setup_text = str(setup)
        self.comparison: Comparison | None = None
        self.cursor = Cursor()
        self._initial_index: int | None = 0  # of `cursor`, until the player moves it
        self.is_loading = True
        self._status = "Reading your games…"
        self._worker = WorkerProcess(
            _run_comparison, context.ledger, context.agent_provider, setup, context.player
        )

    def on_close(self) -> None:
        self._worker.kill()

    def update(self, elapsed_seconds: float) -> bool:
        if not self.is_loading:
            return False
        messages = self._worker.poll()
        self.is_loading = self._worker.is_running  # read after `poll`, so a result is applied once
        for message in messages:
            if isinstance(message, Comparison):
                self._set_comparison(message)
            else:
                self._status = message
        if self._worker.error_message:
            self.comparison, self._status = None, self._worker.error_message
        elif self._worker.result:
            comparison, notice = self._worker.result
            self._set_comparison(comparison)
            self.context.notify(notice)
        return bool(messages) or not self.is_loading

    def get_key_bindings(self) -> list[KeyBinding]:
        return (
            [KeyBinding("↑↓", "Agent"), self.back_binding]
            if self.comparison
            else [self.back_binding]
        )

    def build_layout(self, area: Area) -> list[Widget]:
        if self.comparison and self.comparison.opponents:
            status = self._status if self.is_loading else None
            return build_comparison_widgets(area, self.comparison, self.cursor, status)
        text = self.comparison.summary if self.comparison and not self.is_loading else self._status
        return [Label(area.center_region(640, 120), text, color=theme.MUTED, centered=True)]

    def _set_comparison(self, comparison: Comparison) -> None:
        """Keep the cursor on an agent that the player has selected."""
        if self.comparison and self.cursor.index != self._initial_index:
            name = self.comparison.opponents[self.cursor.index].name
            self.cursor.index = [opponent.name for opponent in comparison.opponents].index(name)
            self._initial_index = None
        else:
            self.cursor = create_initial_cursor(comparison)
            self._initial_index = self.cursor.index
        self.comparison = comparison
        score = comparison.best if comparison.basis == "best" else comparison.mean
        if score is not None:
            games = format_count(comparison.game_count, "game")
            details = f"{games}, {comparison.basis} {labels.format_mean(score)}"
            self.subtitle = f"{self._setup_text} · {details}"


def _run_comparison(
    worker: WorkerContext, ledger: Ledger, agent_provider: AgentProvider, setup: Setup, player: str
) -> tuple[Comparison, str | None]:
    def report_progress(completed_count: int, total_count: int) -> None:
        worker.report_progress(
            f"The agents are playing your games: {completed_count} of {total_count} have finished…"
        )

    comparison = compare_player(
        ledger, agent_provider, setup, player, report_progress, worker.report_progress
    )
    return comparison, ledger.pop_notice()
