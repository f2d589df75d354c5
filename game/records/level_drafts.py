"""The level editor's drafts: one JSON file per level in progress, with its undo history."""

import secrets
import threading
from contextlib import suppress
from pathlib import Path

import msgspec

from game.core.errors import ArenaError, check_format_version
from game.core.level_format import LevelFormat, TileGrid, load_level_format
from game.core.spec import GameSpec
from game.runtime.files import read_text, write_atomically
from game.runtime.paths import get_data_directory

FORMAT_VERSION = 1
MAX_FILE_BYTES = 4_000_000

_write_lock = threading.Lock()  # `write_atomically` has one temporary file per directory


class Draft(msgspec.Struct, frozen=True):
    grid: TileGrid = msgspec.field(name="rows")
    base_grid: TileGrid = msgspec.field(name="base_rows")  # as last opened or saved
    name: str = msgspec.field(name="name", default="")
    level_path: str | None = msgspec.field(name="file", default=None)  # where `base_grid` is saved
    undo_stack: tuple[TileGrid, ...] = msgspec.field(name="undo", default=())
    redo_stack: tuple[TileGrid, ...] = msgspec.field(name="redo", default=())
    version: int = msgspec.field(name="version", default=FORMAT_VERSION)

    @classmethod
    def from_grid(cls, grid: TileGrid, name: str = "", level_path: Path | None = None) -> Draft:
        return cls(grid, grid, name, str(level_path) if level_path else None)

    @property
    def is_modified(self) -> bool:
        return self.grid != self.base_grid


class _Header(msgspec.Struct):
    version: int


class DraftFile:
    """Stores one editor's draft.

    It writes under a new name, and then deletes `source_path`, from which the draft was read.
    Two windows that resume the same draft therefore never overwrite each other's edits.
    """

    def __init__(self, spec: GameSpec, draft: Draft, source_path: Path | None = None) -> None:
        self.draft = draft  # the version that `flush` writes
        self._path = _get_directory(spec) / f"{secrets.token_hex(8)}.json"
        self._source_path = source_path
        self._stored_draft = draft  # a level that is only opened is not written

    @property
    def is_stored(self) -> bool:
        return self.draft is self._stored_draft

    def owns_path(self, path: Path | None) -> bool:
        return path in (self._path, self._source_path or self._path)

    def abandon(self) -> None:
        """Stop trying to write the current `draft`."""
        self._stored_draft = self.draft

    def flush(self) -> None:
        """Write `draft` unless it is stored already. Any thread may call this."""
        with _write_lock:
            if (draft := self.draft) is self._stored_draft:
                return
            with write_atomically(self._path) as temporary_path:
                temporary_path.write_bytes(msgspec.json.encode(draft))
            self._stored_draft = draft
            _delete_file(self._source_path)

    def close(self) -> None:
        """Store a modified draft, and delete one that has nothing unsaved."""
        if self.draft.is_modified:
            self.flush()
            return
        with _write_lock:
            self.abandon()
            _delete_file(self._path)
            _delete_file(self._source_path)


def list_draft_paths(spec: GameSpec) -> list[Path]:
    """Return the paths of the game's drafts, the most recently written first."""
    timestamps = {}
    for path in _get_directory(spec).glob("[!.]*.json"):
        with suppress(OSError):  # another window may have deleted it
            timestamps[path] = path.stat().st_mtime_ns
    return sorted(timestamps, key=timestamps.__getitem__, reverse=True)


def read_draft(spec: GameSpec, path: Path) -> Draft:
    """Return the draft at `path`, or raise ArenaError if it is damaged or of a newer format."""
    text, level_format = read_text(path, MAX_FILE_BYTES), load_level_format(spec)
    with suppress(msgspec.DecodeError, RecursionError):
        version = msgspec.json.decode(text, type=_Header).version
        check_format_version(path, "draft", version, FORMAT_VERSION)
        draft = msgspec.json.decode(text, type=Draft)
        grids = (draft.grid, draft.base_grid, *draft.undo_stack, *draft.redo_stack)
        if all(_is_well_formed(grid, level_format) for grid in grids):
            return draft
    raise ArenaError(f"The draft {path} is damaged. It has been left as it is.")


def _is_well_formed(grid: TileGrid, level_format: LevelFormat) -> bool:
    symbols, tiles = "".join(grid), level_format.tiles
    return (
        bool(symbols)
        and len(set(map(len, grid))) == 1
        and max(len(grid), len(grid[0])) <= level_format.max_dimension
        and sum(symbols.count(tile.symbol) for tile in tiles) == len(symbols)
        and all(symbols.count(tile.symbol) <= 1 for tile in tiles if tile.is_unique)
    )


def _delete_file(path: Path | None) -> None:
    if path:
        with suppress(OSError):
            path.unlink()


def _get_directory(spec: GameSpec) -> Path:
    return get_data_directory() / "drafts" / spec.file_id
