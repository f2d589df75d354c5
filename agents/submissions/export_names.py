"""Parses the names that learning platforms give to students' files when they export them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

_MOODLE = re.compile(
    r"(?P<name>.+?)_+(?:(?P<id>\d+)_)?assignsubmission_[a-z]+(?:_(?P<file>.*))?", re.IGNORECASE
)
_CANVAS = re.compile(
    r"(?P<name>.+?)(?:_late)?_(?P<id>\d{2,})_(?P<upload>\d{3,}(?=_)|text|link)_?(?P<file>.+)",
    re.IGNORECASE,
)
_BLACKBOARD = re.compile(
    r"(?P<name>.+_.+)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)?", re.IGNORECASE
)
_CANVAS_UPLOAD_SUFFIX = re.compile(r"-\d+(?=\.\w+$)")  # added to a file name that was used before
_GOOGLE_SEPARATOR = " - "
_GITHUB_DIRECTORY_SUFFIX = "-submissions"


class ExportName(NamedTuple):
    student: str
    student_id: str  # tells apart two students of one name
    file_name: str  # as the student named it; empty for a directory of their files
    attempt: str = ""  # a later attempt replaces all the files of an earlier one
    upload_number: int = 0  # a later upload replaces a file with the same `file_name`
    alias: str = ""  # another name that the student may have given the file


type ExportNames = dict[Path, ExportName]


def parse_export_names(paths: Sequence[Path]) -> ExportNames:
    """Return the student and the original name of each of `paths`, the entries of one directory."""
    parsers: list[Callable[[Sequence[Path]], ExportNames]] = [
        *(_parse_moodle, _parse_blackboard, _parse_canvas),
        *(_parse_github, _parse_google, _parse_plain),
    ]
    names: ExportNames = {}
    for parse in parsers:
        names |= parse([path for path in paths if path not in names])
    return names


def is_export_directory(name: str, entry_names: Iterable[str]) -> bool:
    """Return whether a directory or zip with `entry_names` holds a class, not a student's files."""
    return name.endswith(_GITHUB_DIRECTORY_SUFFIX) or any(
        pattern.fullmatch(entry_name)
        for entry_name in entry_names
        for pattern in (_MOODLE, _BLACKBOARD, _CANVAS)
    )


def _match_paths(pattern: re.Pattern[str], paths: Sequence[Path]) -> dict[Path, re.Match[str]]:
    return {path: match for path in paths if (match := pattern.fullmatch(_get_name(path)))}


def _get_name(path: Path) -> str:
    return unicodedata.normalize("NFC", path.name)  # macOS decomposes accented letters


def _parse_moodle(paths: Sequence[Path]) -> ExportNames:
    """`Name_123_assignsubmission_file/`, or `Name_123_assignsubmission_file_bot.py`."""
    return {
        path: ExportName(match["name"], match["id"] or "", match["file"] or "")
        for path, match in _match_paths(_MOODLE, paths).items()
    }


def _parse_blackboard(paths: Sequence[Path]) -> ExportNames:
    """`Assignment_user_attempt_2027-01-31-09-30-00_bot.py`, and a `.txt` receipt per attempt."""
    matches = _match_paths(_BLACKBOARD, paths)
    prefix = _find_common_prefix([match["name"] for match in matches.values()], "_")
    return {
        path: ExportName(
            match["name"].removeprefix(prefix),
            "",
            match["file"] or ("" if path.is_dir() else "receipt.txt"),
            attempt=match["time"],
        )
        for path, match in matches.items()
    }


def _parse_canvas(paths: Sequence[Path]) -> ExportNames:
    """`lastfirst_LATE_123_4567_bot-1.py`, with the ids of the user and of the upload."""
    matches = _match_paths(_CANVAS, paths)
    # An upload's id is unique, unlike the numbers in a name such as `cs_101_2027_student1.py`.
    upload_counts = Counter((match["id"], match["upload"]) for match in matches.values())
    return {
        path: ExportName(
            match["name"],
            match["id"],
            _CANVAS_UPLOAD_SUFFIX.sub("", match["file"]),
            upload_number=int(match["upload"]) if match["upload"].isdecimal() else 0,
            alias=match["file"],
        )
        for path, match in matches.items()
        if upload_counts[match["id"], match["upload"]] == 1
    }


def _parse_github(paths: Sequence[Path]) -> ExportNames:
    """The repositories `assignment-user`, which `gh` clones into `assignment-submissions`."""
    directories = [path for path in paths if path.is_dir()]
    parent_name = directories[0].parent.name if directories else ""
    if parent_name.endswith(_GITHUB_DIRECTORY_SUFFIX):
        prefix = parent_name.removesuffix(_GITHUB_DIRECTORY_SUFFIX) + "-"
    else:
        names = [_get_name(path) for path in directories if (path / ".git").exists()]
        prefix = _find_common_prefix(names, "-") if len(names) > 1 else ""
    return {
        path: ExportName(student, "", "")
        for path in directories
        if prefix and (student := _get_name(path).removeprefix(prefix)) not in ("", _get_name(path))
    }


def _parse_google(paths: Sequence[Path]) -> ExportNames:
    """`Name - bot.py` from Classroom, or `bot - Name.py` from a form's file upload."""
    stems = {path: _get_name(path).removesuffix(path.suffix) for path in paths if path.is_file()}
    stems = {path: stem for path, stem in stems.items() if _GOOGLE_SEPARATOR in stem.strip()}
    name_first = {path: stem.split(_GOOGLE_SEPARATOR, 1) for path, stem in stems.items()}
    name_last = {path: stem.rsplit(_GOOGLE_SEPARATOR, 1)[::-1] for path, stem in stems.items()}

    def rate_reading(reading: dict[Path, list[str]]) -> tuple[int, int]:
        """Students' names differ from each other, and are not lowercase."""
        students = [student for student, _ in reading.values()]
        if len(set(students)) == 1 < len({title for _, title in reading.values()}):
            return 0, 0  # a name that every file has is the assignment's
        return sum(not student.islower() for student in students), len(set(students))

    return {
        path: ExportName(student.strip(), "", title + path.suffix)
        for path, (student, title) in max(name_first, name_last, key=rate_reading).items()
    }


def _parse_plain(paths: Sequence[Path]) -> ExportNames:
    """A directory or a file that is named after the student. Files can share a stem."""
    return {
        path: ExportName(_get_name(path), "directory", "")
        if path.is_dir()
        else ExportName(_get_name(path).removesuffix(path.suffix), "", path.name)
        for path in paths
    }


def _find_common_prefix(names: Sequence[str], separator: str) -> str:
    """Return the longest prefix of all `names` that ends with `separator`."""
    columns = zip(*(name.split(separator)[:-1] for name in names), strict=False)
    common_columns = takewhile(lambda parts: len(set(parts)) == 1, columns)
    return "".join(parts[0] + separator for parts in common_columns)
