"""The lesson steps that each player has completed, which persist in lessons/progress.json."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from filelock import FileLock

from game.core.errors import ArenaError
from game.records.lesson import Lesson, Step
from game.records.lesson_library import get_lesson_directory
from game.records.names import casefold_name
from game.runtime.files import find_unused_path, read_text, replace_path, write_atomically

_MAX_FILE_BYTES = 10_000_000


class StepRecord(msgspec.Struct, frozen=True):
    """The first completion of a step. Both fields are in `lesson.RESULTS`."""

    prediction: str
    result: str

    @property
    def is_correct(self) -> bool:
        return self.prediction == self.result


PlayerRecords = dict[str, StepRecord]  # by `get_step_key`


def get_step_key(lesson: Lesson, step: Step) -> str:
    """Titles identify a step, so moving a file or inserting a step does not lose progress."""
    return f"{lesson.game_id}/{casefold_name(lesson.title)}/{casefold_name(step.title)}"


def read_step_records(player: str) -> PlayerRecords:
    return _read_file().get(casefold_name(player), {})


def store_step_record(player: str, key: str, record: StepRecord) -> None:
    """Keep an earlier record of the step, since only the first prediction is made unaided."""
    with _edit_file() as records:
        records.setdefault(casefold_name(player), {}).setdefault(key, record)


def transfer_step_records(old_name: str, new_name: str | None) -> None:
    """Merge the records of a renamed player into those of `new_name`. None deletes them."""
    if _get_path().exists():
        with _edit_file() as records:
            old_records = records.pop(casefold_name(old_name), {})
            if new_name is not None and old_records:
                new_key = casefold_name(new_name)
                records[new_key] = old_records | records.get(new_key, {})


def _get_path() -> Path:
    return get_lesson_directory() / "progress.json"


def _read_file() -> dict[str, PlayerRecords]:
    if not (path := _get_path()).exists():
        return {}
    try:
        return msgspec.json.decode(read_text(path, _MAX_FILE_BYTES), type=dict[str, PlayerRecords])
    except (msgspec.DecodeError, RecursionError) as error:
        raise ArenaError(f"{path} is damaged: {error!s:.100}.") from None


@contextmanager
def _edit_file() -> Iterator[dict[str, PlayerRecords]]:
    """Yield the records by player, and then save them. An unreadable file is renamed and kept."""
    path = _get_path()
    try:
        with FileLock(path.with_suffix(".lock")):
            try:
                records = _read_file()
            except ArenaError:
                replace_path(path, find_unused_path(path.with_stem("progress-damaged")))
                records = {}
            yield records
            with write_atomically(path) as temporary_path:
                temporary_path.write_bytes(msgspec.json.format(msgspec.json.encode(records)))
    except OSError as error:
        raise ArenaError(f"Cannot write {path}: {error.strerror or error}.") from None
