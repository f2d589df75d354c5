"""Copies a submission to a private directory, so that running it changes none of the teacher's."""

import re
import shutil
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from agents.submissions.entry_point import is_source_path
from agents.submissions.roster import Submission
from game.core.errors import ArenaError
from game.runtime.archives import MAX_ARCHIVE_BYTES, MAX_ARCHIVE_FILES, walk_files
from game.runtime.imports import find_imported_files

_MAX_SOURCE_BYTES = 20_000_000


def copy_submission(submission: Submission, output_directory: Path) -> None:
    """Copy the student's files under their original names."""
    files = list(islice(_list_files(submission), MAX_ARCHIVE_FILES + 1))
    byte_count = sum(path.stat().st_size for path, _ in files)
    if len(files) > MAX_ARCHIVE_FILES or byte_count > MAX_ARCHIVE_BYTES:
        raise ArenaError(
            f"The submission is too large: the limits are {MAX_ARCHIVE_FILES:,} files and "
            f"{MAX_ARCHIVE_BYTES:,} bytes."
        )
    output_directory.mkdir()
    for path, relative_path in files:
        if (target := output_directory / relative_path).exists():
            raise ArenaError(f"Two files are named {relative_path}. Remove or rename one.")
        _copy_file(path, target)


def copy_shared_files(bot_path: Path, shared_directory: Path) -> list[str]:
    """Copy the other files of `shared_directory` that a bot imports or names, and list them."""
    original_path = shared_directory / bot_path.name
    if not original_path.is_file():  # the bot came from a zip
        return []
    source_paths = find_imported_files(original_path)
    data_paths = [path for path in shared_directory.iterdir() if not is_source_path(path)]
    names = []
    for path in sorted({*source_paths, *find_named_files(source_paths, data_paths)}):
        relative_path = path.relative_to(shared_directory)
        if path.is_file() and not (target := bot_path.parent / relative_path).exists():
            _copy_file(path, target)
            names.append(relative_path.as_posix())
    return names


def find_named_files(source_paths: Iterable[Path], paths: Iterable[Path]) -> list[Path]:
    """Return those of `paths` whose name, with or without its suffix, ends a string in a source."""
    content = b""
    for source_path in source_paths:
        with source_path.open("rb") as file:
            content += file.read(_MAX_SOURCE_BYTES)
    pieces = set(re.split(r"""["'/\\]""", content.decode(errors="replace")))
    return [path for path in paths if path.name in pieces or path.stem in pieces]


def _list_files(submission: Submission) -> Iterator[tuple[Path, Path]]:
    """Yield each file and its path within the copy."""
    for source, name in submission.sources:
        if source.is_dir():
            yield from ((path, name / path.relative_to(source)) for path in walk_files(source))
        elif source.is_file():
            yield source, Path(name or source.name)


def _copy_file(path: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(path, target)
