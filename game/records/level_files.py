"""The level files that the editor saves: in the data directory by name, or anywhere by path."""

import ntpath
import os
import re
import unicodedata
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from game.core.errors import ArenaError
from game.core.level_format import TileGrid, format_grid, load_level_format
from game.core.spec import GameSpec
from game.records.names import casefold_name, sanitize_text
from game.records.path_index import PathIndex
from game.runtime.files import read_text, write_new_file
from game.runtime.paths import get_data_directory

SUFFIX = ".txt"
MAX_NAME_LENGTH = 50
# Percent-encoded, so that any name is a valid file name on every system.
_RESERVED_CHARACTER = re.compile(r'[\\/:*?"<>|%]|^\.')


def get_level_directory(spec: GameSpec) -> Path:
    return (get_data_directory() / "levels" / spec.file_id).absolute()


def get_level_name(path: Path) -> str:
    return sanitize_text(unquote(path.stem))


def expand_path(text: str | Path) -> Path:
    """Return the absolute form of a path that the user typed or dropped."""
    return Path(os.path.expanduser(text)).absolute()  # noqa: PTH111 (Path's raises for ~unknown)


def resolve_save_path(spec: GameSpec, text: str) -> Path:
    """Return the file for `text`: a level's name, or a path that is absolute or starts with ~/."""
    text = text.strip()
    if text != sanitize_text(text):
        raise ArenaError("The name contains a control character. Remove it.")
    if (path_text := text.strip('"')).startswith("~/") or Path(path_text).is_absolute():
        if os.path.isdir(path := expand_path(path_text)):  # noqa: PTH112 (Path's may raise)
            raise ArenaError("That is a directory. Add the name of a file, such as park.txt.")
        return path
    name = unicodedata.normalize("NFC", text).removesuffix(SUFFIX)
    if not 1 <= len(name) <= MAX_NAME_LENGTH:
        raise ArenaError(f"A name has 1 to {MAX_NAME_LENGTH} characters, not {len(name):,}.")
    directory = get_level_directory(spec)
    # Names that differ only in letter case are one file on Windows and macOS, and so everywhere.
    for path in directory.glob(f"*{SUFFIX}"):
        if casefold_name(get_level_name(path)) == casefold_name(name):
            return path
    stem = _RESERVED_CHARACTER.sub(lambda match: _percent_encode(match[0]), name)
    if ntpath.isreserved(stem + SUFFIX):  # a device, such as CON
        stem = _percent_encode(stem[0]) + stem[1:]
    return directory / (stem + SUFFIX)


def list_level_paths(spec: GameSpec) -> list[Path]:
    """Return the saved level files that still exist, ordered by name."""
    directory = get_level_directory(spec)
    paths = {*directory.glob(f"[!.]*{SUFFIX}"), *PathIndex(directory).read_paths()}
    return sorted(filter(os.path.isfile, paths), key=lambda p: (get_level_name(p).casefold(), p))


def read_level_file(spec: GameSpec, path: Path) -> TileGrid:
    """Return the grid in `path`, which need not be solvable."""
    if not os.path.isfile(path):  # noqa: PTH113 (reading a pipe would block)
        raise ArenaError(f"There is no level file {str(path)!r:.200}.")
    level_format = load_level_format(spec)
    return level_format.parse_grid(read_text(path, level_format.max_file_bytes), str(path))


def contains_only_grid(path: Path, grid: TileGrid) -> bool:
    """Return whether `path` holds `grid` and no other text, such as a title or notes."""
    with suppress(ArenaError):
        text = format_grid(grid)
        return os.path.isfile(path) and read_text(path, 2 * len(text)).split() == text.split()  # noqa: PTH113
    return False


def write_level_file(spec: GameSpec, path: Path, grid: TileGrid) -> None:
    """Write `grid` to `path`, replacing any file there, and list it as a saved level."""
    with write_new_file(path, overwrite=True) as temporary_path:
        temporary_path.write_text(format_grid(grid), "utf-8")
    if path not in list_level_paths(spec):
        PathIndex(get_level_directory(spec)).add_path(path)


def remove_level_file(spec: GameSpec, path: Path) -> None:
    """Delete a saved level or a draft. A file in the user's own directories is only unlisted."""
    if path in (index := PathIndex(get_level_directory(spec))).read_paths():
        index.remove_path(path)
        return
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise ArenaError(f"Cannot delete {path}: {error.strerror}.") from None


def _percent_encode(character: str) -> str:
    return f"%{ord(character):02X}"
