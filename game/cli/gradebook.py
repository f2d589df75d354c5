"""Output of `arena grade`: a table or JSON, a CSV, and a log for each student."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from rich.console import Console

from game.analysis.gradebook import COLUMNS, Gradebook, GradebookRow
from game.analysis.ladder import ProgressCallback
from game.cli.console import KIND_STYLES, make_console, make_table
from game.cli.output import print_json
from game.cli.progress import track_progress
from game.core.errors import ArenaError
from game.core.formatting import format_count
from game.core.options import Options
from game.core.spec import GameSpec
from game.records.export import write_csv_rows
from game.records.names import sanitize_text
from game.records.setup import Setup
from game.runtime.files import check_writable, write_new_file

_MAX_LOG_STEM_LENGTH = 60  # at 4 bytes a character, the name stays within 255 bytes
# Characters and device names that Windows forbids.
_RESERVED_NAME_PART = re.compile(r'[<>:"/\\|?*]|^(?=(con|prn|aux|nul|(com|lpt)\d)(\.|$))', re.I)


@dataclass(frozen=True)
class GradebookOutput:
    spec: GameSpec
    rules: Options
    seeds: range
    as_json: bool
    csv_path: Path | None
    log_directory: Path | None
    overwrite: bool

    def follow_grading(self, grade_class: Callable[..., Gradebook]) -> None:
        """Call `grade_class(ignored_paths, on_start)`, and report its result."""
        with ExitStack() as cleanup:

            def start_progress(students: Sequence[str]) -> ProgressCallback:
                self._announce_run(students)
                return cleanup.enter_context(track_progress("Grading"))

            gradebook = grade_class(self._paths, start_progress)
        self._write_results(gradebook)

    @property
    def _title(self) -> str:
        return str(replace(Setup.from_spec(self.spec, self.rules), pace=None))

    @property
    def _paths(self) -> list[Path]:
        return [path for path in (self.csv_path, self.log_directory) if path]

    def _announce_run(self, students: Sequence[str]) -> None:
        """Refuse an output path before any game is played, and print the seeds."""
        for path in filter(None, [self.csv_path, *self._list_log_paths(students)]):
            check_writable(path, self.overwrite)
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise ArenaError(f"Cannot write {path}: {error.strerror or error}.") from None
        self._console.print(
            f"{self._title}: {format_count(len(students), 'student')}, "
            f"{format_count(len(self.seeds), 'game')} each, on seeds {self.seeds[0]} to "
            f"{self.seeds[-1]}. Repeat it with --seed {self.seeds[0]}.",
            soft_wrap=True,
        )

    def _write_results(self, gradebook: Gradebook) -> None:
        students, console = gradebook.students, self._console
        if self.as_json:
            print_json(gradebook.to_dict())
        _print_table(console, gradebook, [] if self.as_json else students)
        for row in (*students, *gradebook.ladder):
            for line in filter(None, [row.error, *row.notes]):
                console.print(sanitize_text(f"{row.student}: {line}"), soft_wrap=True)
        if self.csv_path:
            rows = [list(row.to_dict().values()) for row in students]
            write_csv_rows(self.csv_path, [COLUMNS, *rows], self.overwrite)
        log_paths = self._list_log_paths([row.student for row in students])
        for row, path in zip(students, log_paths, strict=False):
            with write_new_file(path, self.overwrite) as temporary_path:
                temporary_path.write_text(self._format_log(row), "utf-8", errors="replace")
        for path in self._paths:
            console.print(sanitize_text(f"Saved {path}."), soft_wrap=True)
        if not self.log_directory and any(row.forfeits for row in students):
            console.print("--logs DIRECTORY saves each bot's output and tracebacks.")

    @property
    def _console(self) -> Console:
        return make_console(stderr=self.as_json)

    def _list_log_paths(self, students: Sequence[str]) -> list[Path]:
        """Return paths that are distinct even on a case-insensitive file system."""
        paths, stem_counts = [], Counter[str]()
        for student in students if self.log_directory else ():
            stem = _RESERVED_NAME_PART.sub("_", student)[:_MAX_LOG_STEM_LENGTH]
            stem_counts[stem.casefold()] += 1
            suffix = f".{count}.log" if (count := stem_counts[stem.casefold()]) > 1 else ".log"
            paths.append(Path(self.log_directory or "", stem + suffix))
        return paths

    def _format_log(self, row: GradebookRow) -> str:
        header = [f"{row.student}: {self._title}, seeds {self.seeds[0]} to {self.seeds[-1]}"]
        if row.mean is not None:
            forfeits = format_count(row.forfeits, "forfeit")
            header.append(f"{row.graded_name}: mean {row.mean:,.2f}, {forfeits}")
        header += [*(f"Flagged: {flag}" for flag in row.flags), *row.notes]
        return "\n".join([*header, "", row.log]).rstrip() + "\n"


def _print_table(console: Console, gradebook: Gradebook, students: Sequence[GradebookRow]) -> None:
    numeric_columns = ("mean", "95% interval", "forfeits")
    title = f"Score: {gradebook.score_description}"
    table = make_table("student", *numeric_columns, "graded", "", numeric_columns=numeric_columns)
    for row in students:
        mark = "flagged" if row.flags else "error" if row.failure else ""
        table.add_row(*_format_cells(row), sanitize_text(row.graded_name), mark)
    if students:
        table.add_row()
    for row in gradebook.ladder:
        table.add_row(*_format_cells(row), "the ladder's agent", style=KIND_STYLES["agent"])
    console.print(title, style="bold", soft_wrap=True)
    console.print(table)


def _format_cells(row: GradebookRow) -> list[str]:
    if row.mean is None:
        return [row.student, "", "", f"{row.forfeits:,}"]
    interval = f"{row.ci_low:,.2f} to {row.ci_high:,.2f}"
    return [row.student, f"{row.mean:,.2f}", interval, f"{row.forfeits:,}"]
