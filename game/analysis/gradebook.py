"""The result of `arena grade`: each student's mean score, beside the ladder's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from game.records.names import sanitize_text

COLUMNS = ("student", "mean", "ci_low", "ci_high", "forfeits", "error")


@dataclass(frozen=True)
class GradebookRow:
    student: str  # or a ladder agent
    mean: float | None = None  # None if nothing could be played
    ci_low: float | None = None
    ci_high: float | None = None
    forfeits: int = 0
    failure: str = ""  # why nothing was played, or the cause of the first forfeit
    flags: tuple[str, ...] = ()  # evidence that the work is not the student's own
    notes: tuple[str, ...] = ()  # such as which of several attempts was graded
    graded_name: str = ""  # the file, and a bot's class
    log: str = ""  # each forfeit with its traceback, and the bot's output

    @property
    def error(self) -> str:
        flags = (f"Flagged: {flag}" for flag in self.flags)
        return sanitize_text(" ".join(filter(None, [self.failure, *flags])))

    def to_dict(self) -> dict[str, Any]:
        return {column: getattr(self, column) for column in COLUMNS} | {"error": self.error or None}


@dataclass(frozen=True)
class Gradebook:
    seeds: range
    score_description: str
    students: Sequence[GradebookRow]  # by name
    ladder: Sequence[GradebookRow]

    def to_dict(self) -> dict[str, Any]:
        return {"seed": self.seeds[0], "students": [row.to_dict() for row in self.students]}
