"""Divides the entries of a class's directory among its students."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from agents.submissions.export_names import ExportName, is_export_directory, parse_export_names
from game.core.errors import ArenaError
from game.core.formatting import format_count
from game.records.names import sanitize_text
from game.runtime.archives import extract_zip, is_clutter, is_zip_path, list_zip_names

MAX_ENTRIES = 20_000
_COURSE_FILE = re.compile(r"(readme|license)(\.(md|txt|rst))?|index\.html", re.IGNORECASE)


@dataclass(frozen=True)
class Submission:
    student: str
    sources: tuple[tuple[Path, str], ...]  # a file or a directory, and its original name
    notes: tuple[str, ...] = ()
    # The directory whose other files the bot may import or open, if it is a loose file there.
    shared_directory: Path | None = None


def find_submissions(
    source: Path, scratch_directory: Path, ignored_paths: Collection[Path] = ()
) -> list[Submission]:
    """Return one submission for each student in `source`, a directory or a zip, sorted by name."""
    ignored_paths = {path.resolve() for path in ignored_paths}
    entries = _list_entries(source, scratch_directory, ignored_paths)
    if not entries:
        raise ArenaError(f"There are no submissions in {source}.")
    groups: dict[tuple[str, str], dict[Path, ExportName]] = defaultdict(dict)
    for path, name in parse_export_names(entries).items():
        groups[sanitize_text(name.student), name.student_id][path] = name
    name_counts = Counter(student for student, _ in groups)
    submissions = [
        _create_submission(f"{student} ({id})" if id and name_counts[student] > 1 else student, g)
        for (student, id), g in groups.items()
    ]
    return sorted(submissions, key=lambda s: (s.student.casefold(), s.student))


def _list_entries(source: Path, scratch_directory: Path, ignored_paths: set[Path]) -> list[Path]:
    """Return the entries of `source`, or of the only entry if that is a platform's export."""
    if is_zip_path(source):
        extract_zip(source, directory := scratch_directory / source.stem)
        source, scratch_directory = directory, directory / ".nested"
    try:
        entries = sorted(
            path
            for path in source.resolve().iterdir()
            if not (is_clutter(path.name) or _COURSE_FILE.fullmatch(path.name))
            and path.resolve() not in ignored_paths
        )
        if len(entries) == 1 and is_export_directory(entries[0].stem, _list_names(entries[0])):
            return _list_entries(entries[0], scratch_directory, ignored_paths)
    except OSError as error:
        raise ArenaError(
            f"Cannot read the directory {source}: {error.strerror or error}. "
            "Give the directory or the zip that holds the class's submissions."
        ) from None
    if len(entries) > MAX_ENTRIES:
        raise ArenaError(f"{source} has over {MAX_ENTRIES:,} entries. Give only submissions.")
    return entries


def _list_names(path: Path) -> list[str]:
    if path.is_dir():
        return [entry.name for entry in path.iterdir()]
    return [name.partition("/")[0] for name in list_zip_names(path)]


def _create_submission(student: str, names: Mapping[Path, ExportName]) -> Submission:
    """Keep the latest attempt, and the latest upload of each file."""
    attempts, notes = sorted({name.attempt for name in names.values()}), []
    if len(attempts) > 1:
        notes.append(f"Graded the last of {format_count(len(attempts), 'attempt')}.")
    names = {path: name for path, name in names.items() if name.attempt == attempts[-1]}
    last_uploads = {
        name.file_name: name.upload_number
        for name in sorted(names.values(), key=lambda name: name.upload_number)
    }
    sources = []
    for path, name in names.items():
        if name.upload_number < last_uploads[name.file_name]:
            notes.append(f"A later upload replaces {path.name}.")
            continue
        sources.append((path, name.file_name))
        if name.alias not in ("", name.file_name):
            sources.append((path, name.alias))
    path, file_name = sources[0]
    is_loose = path.name == file_name
    return Submission(student, tuple(sources), tuple(notes), path.parent if is_loose else None)
