"""A run's checkpoint history: history.json, and a directory with a policy for each checkpoint."""

import json
import math
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, field

from agents.storage import paths
from game.core.errors import ArenaError, check_format_version
from game.runtime.files import read_text, write_atomically

FORMAT_VERSION = 1
MAX_ENTRY_COUNT = 2_000
MAX_POLICY_COUNT = 200
MAX_POLICY_BYTES = 50_000_000  # in total, but the first, best and last policies are always kept
_MAX_FILE_BYTES = 5_000_000


class HistoryEntry(msgspec.Struct, frozen=True):
    """A field's `name` is its stored key, and must never change."""

    step_count: Annotated[int, Meta(ge=0, lt=2**62)] = field(name="steps")
    elapsed_seconds: Annotated[float, Meta(ge=0, le=1e12)] = field(name="seconds")
    score: float = field(name="score")


class HistoryRecord(msgspec.Struct):
    """A field's `name` is its stored key, and must never change."""

    entries: list[HistoryEntry] = field(name="checkpoints", default_factory=list)
    best_step_count: int | None = field(name="best_steps", default=None)
    is_complete: bool = field(name="complete", default=False)

    def add_entry(self, entry: HistoryEntry) -> None:
        """Append `entry`, dropping any that is not earlier: a resumed run repeats those steps."""
        while self.entries and self.entries[-1].step_count >= entry.step_count:
            self.entries.pop()
        self.entries.append(entry)


def get_policy_path(run_directory: Path, step_count: int) -> Path:
    return run_directory / paths.HISTORY_DIRECTORY / f"{step_count}{paths.AGENT_SUFFIX}"


def list_policy_paths(run_directory: Path) -> dict[int, Path]:
    """Return the history's policy files, by step count."""
    candidates = (run_directory / paths.HISTORY_DIRECTORY).glob(f"*{paths.AGENT_SUFFIX}")
    return {int(path.stem): path for path in candidates if path.stem.isdecimal()}


def read_history(run_directory: Path) -> HistoryRecord:
    path = run_directory / paths.HISTORY_FILE
    text = read_text(path, _MAX_FILE_BYTES)
    try:
        fields = json.loads(text)
        format_version = msgspec.convert(fields["format"], int)
    except msgspec.ValidationError, ValueError, LookupError, TypeError, RecursionError:
        raise _make_corruption_error(path) from None
    check_format_version(path, "history", format_version, FORMAT_VERSION)
    try:
        return msgspec.convert(fields, HistoryRecord)
    except msgspec.ValidationError, UnicodeEncodeError:  # a key may have a lone surrogate
        raise _make_corruption_error(path) from None


def write_history(run_directory: Path, record: HistoryRecord) -> None:
    """Thin `record` to the limits, write it, and delete the policies that it no longer needs."""
    step_counts = [entry.step_count for entry in record.entries]
    protected = {record.best_step_count}
    listed = set(thin_step_counts(step_counts, MAX_ENTRY_COUNT, protected))
    record.entries = [entry for entry in record.entries if entry.step_count in listed]
    with write_atomically(run_directory / paths.HISTORY_FILE) as temporary_path:
        fields = {"format": FORMAT_VERSION, **msgspec.to_builtins(record)}
        temporary_path.write_text(json.dumps(fields), "utf-8")
    policy_paths = list_policy_paths(run_directory)
    kept = sorted(policy_paths.keys() & listed)
    if kept:
        affordable_count = MAX_POLICY_BYTES // max(policy_paths[kept[-1]].stat().st_size, 1)
        kept = thin_step_counts(kept, min(affordable_count, MAX_POLICY_COUNT), protected)
    for step_count in policy_paths.keys() - kept:
        with suppress(OSError):  # on Windows, while the window reads it; the next write retries
            policy_paths[step_count].unlink()


def thin_step_counts(
    step_counts: Sequence[int], max_count: int, protected: Collection[int | None]
) -> list[int]:
    """Return `max_count` of the ascending `step_counts`, and always the ends and `protected`.

    The result is evenly spaced in the square root of the step count, and so denser at the start.
    """
    kept = list(step_counts)
    while len(kept) > max_count:
        gaps = {
            index: math.sqrt(kept[index + 1]) - math.sqrt(kept[index - 1])
            for index in range(1, len(kept) - 1)
            if kept[index] not in protected
        }
        if not gaps:
            break
        del kept[min(gaps, key=gaps.__getitem__)]
    return kept


def _make_corruption_error(path: Path) -> ArenaError:
    return ArenaError(f"{path} is damaged. Delete it: the run then loses only its history.")
