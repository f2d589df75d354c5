"""Copies of users' source files in the data directory, addressed by SHA-256.

A file is in the store only if this user named it, so the store is also the list of trusted code.
"""

import hashlib
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from threading import Lock

from game.core.errors import ArenaError
from game.runtime.files import write_atomically
from game.runtime.imports import find_imported_files
from game.runtime.paths import get_data_directory

type Sources = Mapping[str, bytes]  # by POSIX path, relative to the directory of the named file

MAX_SOURCE_BYTES = 4_000_000

_write_lock = Lock()  # `write_atomically` has one temporary path per process


def get_code_directory(digest: str = "") -> Path:
    """Return the directory of the sources with `digest`, or by default the root of the store."""
    return get_data_directory() / "code" / digest


def get_stored_name(file_name: str) -> str:
    """Return `file_name` without the dots that a module name cannot contain."""
    return file_name.removesuffix(".py").replace(".", "_") + ".py"


def read_sources(path: Path) -> Sources:
    """Return the Python file at `path`, and the modules that it imports from its directory."""
    if path.suffix != ".py":
        raise ArenaError(f"{path} is not a Python file. Give a file whose name ends in .py.")
    try:
        if not path.is_file():
            raise ArenaError(f"There is no file {path}.")
        _check_size(path, path.stat().st_size)
        imported_paths = find_imported_files(path) - {path}
        _check_size(path, sum(file.stat().st_size for file in (path, *imported_paths)))
        return {get_stored_name(path.name): path.read_bytes()} | {
            file.relative_to(path.parent).as_posix(): file.read_bytes() for file in imported_paths
        }
    except OSError as error:
        raise ArenaError(f"Cannot read {error.filename}: {error.strerror}.") from None


def _check_size(path: Path, byte_count: int) -> None:
    if byte_count > MAX_SOURCE_BYTES:
        raise ArenaError(f"{path} and its imports exceed the limit of {MAX_SOURCE_BYTES:,} bytes.")


def compute_digest(sources: Sources) -> str:
    """Return the SHA-256 of a single file, or of the `sha256sum` listing of several."""
    digests = {name: hashlib.sha256(sources[name]).hexdigest() for name in sorted(sources)}
    if len(digests) == 1:
        return digests.popitem()[1]
    listing = "".join(f"{digest}  {name}\n" for name, digest in digests.items())
    return hashlib.sha256(listing.encode(errors="surrogateescape")).hexdigest()


def write_sources(sources: Sources) -> str:
    """Add `sources` to the store, or repair their copy, and return their digest."""
    digest = compute_digest(sources)
    with _write_lock:
        for name, content in sources.items():
            path = get_code_directory(digest).joinpath(*PurePosixPath(name).parts)
            if not path.is_file() or path.read_bytes() != content:
                with write_atomically(path) as temporary_path:
                    temporary_path.write_bytes(content)
    return digest


def find_stored_file(digest: str, file_name: str) -> Path | None:
    """Return the intact copy of `file_name` with `digest`, or None.

    A single file's digest is independent of its name, so a renamed file is also found.
    """
    directory = get_code_directory(digest)
    named_path = directory / get_stored_name(file_name)
    for path in (named_path, *sorted(directory.glob("[!.]*.py"))):
        if path.is_file() and compute_digest(read_sources(path)) == digest:
            return path
    return None
