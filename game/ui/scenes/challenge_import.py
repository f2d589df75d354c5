"""Verifies the files that are dropped on the window, and reports each one that is refused."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from game.analysis.hand_ins import ImportResult, find_imported_challenges, import_replays
from game.core.errors import ArenaError
from game.core.formatting import format_count
from game.draw import theme
from game.draw.layout import Area
from game.records.challenge import Challenge
from game.records.ledger import Ledger
from game.records.names import sanitize_text
from game.runtime.worker import WorkerContext, WorkerProcess
from game.ui.context import AppContext
from game.ui.scene import Scene
from game.ui.widgets.base import Label, Widget
from game.ui.widgets.controls import CONTROL_HEIGHT, Button, KeyBinding
from game.ui.widgets.list_box import Column, Cursor, ListBox, Row

_COLUMNS = [Column("File", 2), Column("Result", 3)]
_BOARD_CAPTION = "See the board"

type _Report = tuple[list[ImportResult], list[Challenge], str | None]  # the last is a notice


class ChallengeImportScene(Scene):
    """Closes, and then calls `on_open` with the challenge that most of the files belong to."""

    title = "Students' files"
    focus = _BOARD_CAPTION

    def __init__(
        self, context: AppContext, path: Path, on_open: Callable[[Challenge], object]
    ) -> None:
        super().__init__(context)
        self.results: list[ImportResult] = []
        self.rows: list[Row] = []
        self.cursor = Cursor()
        self._on_open = on_open
        self._queued_paths = [path]  # each dropped file is a separate event
        self._worker: WorkerProcess | None = None
        self._challenges: list[Challenge] = []
        self._status = "Playing each game again to check it…"

    @property
    def is_loading(self) -> bool:
        return bool(self._worker or self._queued_paths)

    def on_file_dropped(self, path: Path) -> None:
        self._queued_paths.append(path)

    def on_close(self) -> None:
        if self._worker:
            self._worker.kill()

    def update(self, elapsed_seconds: float) -> bool:
        if not (worker := self._worker):
            if paths := self._queued_paths:
                self._worker = WorkerProcess(
                    _import_paths, self.context.ledger, paths, self.results
                )
                self._queued_paths = []
            return bool(paths)
        messages = worker.poll()
        self._status = messages[-1] if messages else self._status
        if worker.is_running:
            return bool(messages)
        self._worker, self._status = None, worker.error_message or self._status
        if worker.result:
            self._show_report(worker.result)
        return True

    def get_key_bindings(self) -> list[KeyBinding]:
        is_interactive = self.rows and not self.is_loading
        return super().get_key_bindings() if is_interactive else [self.back_binding]

    def build_layout(self, area: Area) -> list[Widget]:
        if self.is_loading or not self.rows:
            area = area.center_region(640, 120)
            return [Label(area, self._status, color=theme.MUTED, centered=True)]
        widgets: list[Widget] = []
        if self._challenges:
            button_area = area.take_bottom(CONTROL_HEIGHT, 8).take_right(240)
            widgets.append(Button(button_area, _BOARD_CAPTION, self._open_board, primary=True))
        index = min(self.cursor.index, len(self.rows) - 1)
        detail = f"{sanitize_text(str(self.results[index].path))}: {self.rows[index].cells[1]}"
        return [
            *widgets,
            Label(area.take_bottom(66, 8), detail, theme.SMALL, self.rows[index].color),
            ListBox(area, _COLUMNS, self.rows, self.cursor),
        ]

    def _show_report(self, report: _Report) -> None:
        results, self._challenges, notice = report
        self.context.notify(notice)
        self.results = sorted(results, key=lambda result: not result.error_message)
        name_counts = Counter(result.path.name for result in results)
        self.rows = [_build_row(r, name_counts[r.path.name] > 1) for r in self.results]
        added_count = sum(result.is_new for result in results)
        refused_count = sum(bool(result.error_message) for result in results)
        self.subtitle = (
            f"{added_count:,} added, {len(results) - added_count - refused_count:,} already here, "
            f"{refused_count:,} refused"
        )
        if self._challenges and not (refused_count or self._queued_paths):
            self.context.notify(f"{self.title}: {self.subtitle}.")
            self._open_board()

    def _open_board(self) -> None:
        self.context.navigator.pop()
        self._on_open(self._challenges[0])
        if other_count := len(self._challenges) - 1:
            others = format_count(other_count, "other challenge")
            self.context.notify(f"Some files are for {others}. See All challenges.")


def _build_row(result: ImportResult, includes_parent: bool) -> Row:
    path = result.path
    name = sanitize_text(f"{path.parent.name}/{path.name}" if includes_parent else path.name)
    if message := result.error_message:
        cause = message.removeprefix(f"{path}: ").replace(str(path), path.name)
        return Row([name, sanitize_text(f"Refused. {cause}")], color=theme.BAD)
    games = f"{format_count(len(result.ids), 'game')} by {result.player}"
    return Row([name, f"{'Added' if result.is_new else 'Already here'}: {games}"])


def _import_paths(
    worker: WorkerContext,
    ledger: Ledger,
    paths: Sequence[Path],
    earlier_results: list[ImportResult],
) -> _Report:
    def report_progress(completed_count: int, total_count: int) -> None:
        worker.report_progress(
            f"Checked {completed_count:,} of {format_count(total_count, 'file')}…"
        )

    results = []
    for path in paths:
        try:
            results += import_replays(ledger, path, report_progress if path.is_dir() else None)
        except ArenaError as error:
            results.append(ImportResult(path, error_message=str(error)))
    results = list({result.path: result for result in (*earlier_results, *results)}.values())
    return results, find_imported_challenges(ledger, results), ledger.pop_notice()
