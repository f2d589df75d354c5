"""A dialog that selects a training run to overlay on another."""

from collections.abc import Callable

from game.core.spec import GameSpec
from game.draw import labels, theme
from game.draw.layout import Area
from game.services.training import RunHistory
from game.ui.agent_text import describe_run
from game.ui.context import AppContext
from game.ui.scene import Scene
from game.ui.widgets.base import Label, Panel, Widget
from game.ui.widgets.controls import KeyBinding
from game.ui.widgets.list_box import Column, Cursor, ListBox, Row

_COLUMNS = [
    Column("Run", 1.2),
    Column("Settings", 2.6),
    Column("Steps", 0.9, numeric=True),
    Column("Best", 0.6, numeric=True),
]


class RunPickerScene(Scene):
    """`on_select` receives None for no overlay."""

    is_dialog = True

    def __init__(
        self,
        context: AppContext,
        spec: GameSpec,
        current_run: RunHistory,
        on_select: Callable[[RunHistory | None], object],
    ) -> None:
        super().__init__(context)
        self.runs: list[RunHistory] | None = None
        self.cursor = Cursor()
        self._rows: list[Row] = []
        self._on_select = on_select

        def read_runs() -> tuple[list[RunHistory], list[Row]]:
            runs = context.trainer.list_runs(spec) + context.trainer.list_sweep_runs(spec)
            runs = [run for run in runs if run.directory != current_run.directory]
            return runs, [*map(_build_row, runs)]

        self.task_runner.run(read_runs, self._receive_runs)

    def get_key_bindings(self) -> list[KeyBinding]:
        return [KeyBinding("↑↓", "Move"), KeyBinding("Enter", "Choose"), self.back_binding]

    def build_layout(self, area: Area) -> list[Widget]:
        box = area.center_region(880, 520)
        content = box.inset(16, 20)
        heading_area = content.take_top(40).inset(24, 0)
        empty_text = "Loading…" if self.runs is None else "Train another agent to compare with."
        return [
            Panel(box),
            Label(heading_area, "Overlay which run?", theme.HEADING, bold=True),
            ListBox(content, _COLUMNS, self._rows, self.cursor, self._select_run, empty_text),
        ]

    def _receive_runs(self, result: tuple[list[RunHistory], list[Row]]) -> None:
        self.runs, self._rows = result
        if self.runs:
            self._rows.append(Row(["No overlay", "", "", ""], color=theme.MUTED))

    def _select_run(self, index: int) -> None:
        self.context.navigator.pop()
        self._on_select([*(self.runs or ()), None][index])


def _build_row(run: RunHistory) -> Row:
    best_score = labels.format_mean(max(checkpoint.score for checkpoint in run.checkpoints))
    return Row([run.name, describe_run(run), f"{run.checkpoints[-1].step_count:,}", best_score])
