"""A file that lists the paths of the user's files outside the data directory."""

import os
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

from game.core.errors import ArenaError
from game.runtime.files import read_text, write_atomically

_MAX_FILE_BYTES = 1_000_000


class PathIndex:
    def __init__(self, directory: Path) -> None:
        self._file_path = directory / "external-files"

    def read_paths(self) -> list[Path]:
        """Return no paths if the index is missing or unreadable."""
        with suppress(ArenaError):
            text = read_text(self._file_path, _MAX_FILE_BYTES)
            return [Path(unquote(line, errors="surrogateescape")) for line in text.split()]
        return []

    def add_path(self, path: Path) -> None:
        self._write_paths([*self.read_paths(), path])

    def remove_path(self, path: Path) -> None:
        self._write_paths([other for other in self.read_paths() if other != path])

    def _write_paths(self, paths: list[Path]) -> None:
        with write_atomically(self._file_path) as temporary_path:
            lines = (f"{quote(os.fsencode(path))}\n" for path in paths)
            temporary_path.write_text("".join(lines), "utf-8")
