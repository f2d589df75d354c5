"""Finds lessons: those shipped, those in the data directory, and files that the user has opened."""

import os
from dataclasses import dataclass
from pathlib import Path

from game.core.errors import ArenaError
from game.records.lesson import Lesson, read_lesson
from game.records.level_files import expand_path
from game.records.names import casefold_name, sanitize_text
from game.records.path_index import PathIndex
from game.runtime.paths import get_asset_path, get_data_directory

SUFFIX = ".toml"


@dataclass(frozen=True)
class LessonFile:
    path: Path
    lesson: Lesson | None
    is_external: bool  # listed by `add_lesson_path`
    error_message: str = ""  # why `lesson` is None

    @property
    def title(self) -> str:
        return self.lesson.title if self.lesson else sanitize_text(self.path.name)


def get_lesson_directory() -> Path:
    return (get_data_directory() / "lessons").absolute()


def is_lesson_path(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX and not path.name.startswith(".")


def get_lesson_name(path: Path) -> str:
    """Return the file's stem, without a leading number such as "1-", which orders the list."""
    number, _, name = path.stem.partition("-")
    return casefold_name(name if name and number.isdecimal() else path.stem)


def list_lesson_paths() -> list[Path]:
    paths = [path for directory in _list_directories() for path in _list_directory(directory)]
    external_paths = filter(os.path.isfile, PathIndex(get_lesson_directory()).read_paths())
    return [*dict.fromkeys([*paths, *external_paths])]


def load_lesson_files() -> list[LessonFile]:
    return [*map(_load_lesson_file, list_lesson_paths())]


def find_lesson_path(source: str) -> Path:
    """Return the valid lesson file that `source` names. A user's hides a shipped one's name."""
    if not os.path.isfile(path := expand_path(source)):  # noqa: PTH113 (Path's can raise)
        paths = {get_lesson_name(path): path for path in list_lesson_paths()}
        if (name := casefold_name(source)) not in paths:
            raise ArenaError(
                f"No lesson {source!r:.200}. Give a file, or one of: {', '.join(paths)}."
            )
        path = paths[name]
    read_lesson(path)
    return path


def add_lesson_path(path: Path) -> None:
    """List the lesson in `path` from now on. The file is not copied, so its edits take effect."""
    read_lesson(path)
    if path not in list_lesson_paths():
        PathIndex(get_lesson_directory()).add_path(path)


def remove_lesson_path(path: Path) -> None:
    """Undo `add_lesson_path`, and leave the file as it is."""
    PathIndex(get_lesson_directory()).remove_path(path)


def _list_directories() -> list[Path]:
    return [get_asset_path("lessons"), get_lesson_directory()]


def _list_directory(directory: Path) -> list[Path]:
    paths = (path for path in directory.glob("*") if is_lesson_path(path) and path.is_file())
    return sorted(paths, key=lambda path: path.name.casefold())


def _load_lesson_file(path: Path) -> LessonFile:
    is_external = path.parent not in _list_directories()
    try:
        return LessonFile(path, read_lesson(path), is_external)
    except ArenaError as error:
        return LessonFile(path, None, is_external, sanitize_text(str(error)))
