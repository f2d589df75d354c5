"""Lists the files of a directory without clutter, and extracts zips, within size limits."""

import os
import shutil
import zlib
from collections.abc import Iterator
from lzma import LZMAError
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from game.core.errors import ArenaError

MAX_ARCHIVE_BYTES = 2_000_000_000  # extracted
MAX_ARCHIVE_FILES = 50_000
_CLUTTER_NAMES = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini", "icon\r", "site-packages"}
_ZIP_ERRORS = (BadZipFile, zlib.error, LZMAError, EOFError, RuntimeError, OSError, ValueError)


def is_clutter(name: str) -> bool:
    """Return whether `name` is hidden, or is the metadata of an OS or a tool."""
    return name.startswith((".", "~$")) or name.lower() in _CLUTTER_NAMES


def walk_files(directory: Path) -> Iterator[Path]:
    """Yield the regular files under `directory` in order, without clutter or virtual envs."""
    for parent, directory_names, file_names in directory.walk():
        if "pyvenv.cfg" in file_names:
            directory_names.clear()
            continue
        directory_names[:] = sorted(name for name in directory_names if not is_clutter(name))
        paths = (parent / name for name in sorted(file_names) if not is_clutter(name))
        yield from filter(os.path.isfile, paths)


def is_zip_path(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def list_zip_names(path: Path) -> list[str]:
    """Return the members' names, or none if `path` is not a readable zip."""
    try:
        with _open_zip(path) as archive:
            return archive.namelist()
    except _ZIP_ERRORS:
        return []


def extract_zip(path: Path, output_directory: Path) -> None:
    """Extract the files that are not clutter. None is written outside `output_directory`."""
    try:
        with _open_zip(path) as archive:
            members = archive.infolist()
            if (
                len(members) > MAX_ARCHIVE_FILES
                or sum(member.file_size for member in members) > MAX_ARCHIVE_BYTES
            ):
                raise ArenaError(
                    f"{path.name} is too large: the limits are {MAX_ARCHIVE_FILES:,} files and "
                    f"{MAX_ARCHIVE_BYTES:,} bytes, extracted."
                )
            output_directory.mkdir(parents=True, exist_ok=True)
            for member in members:
                # Windows PowerShell writes backslashes. A colon would select a Windows drive.
                name = member.filename.replace("\\", "/").replace(":", "_").removeprefix("./")
                parts = [part for part in name.split("/") if part]
                if not parts or any(map(is_clutter, parts)):  # ".." is hidden too
                    continue
                target = output_directory.joinpath(*parts)
                (target if name.endswith("/") else target.parent).mkdir(parents=True, exist_ok=True)
                if not name.endswith("/"):
                    with archive.open(member) as source, target.open("wb") as destination:
                        shutil.copyfileobj(source, destination)
    except ArenaError:
        raise
    except _ZIP_ERRORS:
        raise ArenaError(f"{path.name} is damaged, has a password, or is not a zip.") from None


def _open_zip(path: Path) -> ZipFile:
    try:  # macOS writes UTF-8 names without the flag that declares them
        return ZipFile(path, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        return ZipFile(path)
