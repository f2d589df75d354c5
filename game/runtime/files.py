"""Size-limited reads, and atomic writes that overwrite a user's file only on request."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path

from game.core.errors import ArenaError

RENAME_RETRY_COUNT = 100
RENAME_RETRY_INTERVAL_SECONDS = 0.05


def read_text(path: Path, max_bytes: int) -> str:
    """Return the text of a UTF-8 file of at most `max_bytes` bytes."""
    try:
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)
        if len(content) > max_bytes:
            raise ArenaError(f"{path} is too large: the limit is {max_bytes:,} bytes.")
        return content.decode("utf-8-sig")
    except OSError as error:
        raise ArenaError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise ArenaError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None


def replace_path(source: Path, destination: Path) -> None:
    """Rename `source` to `destination`, replacing a file there.

    Windows raises PermissionError while any process has either path open or memory-mapped.
    Readers hold a file only while they load it, so the rename is retried.
    """
    for _ in range(RENAME_RETRY_COUNT):
        try:
            source.replace(destination)
        except PermissionError:
            time.sleep(RENAME_RETRY_INTERVAL_SECONDS)
        else:
            return
    source.replace(destination)


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` only if the block succeeds."""
    temporary_path = path.parent / f".{os.getpid()}.tmp{path.suffix}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield temporary_path
        with temporary_path.open("rb+") as file:
            os.fsync(file.fileno())
        replace_path(temporary_path, path)
    except OSError as error:
        raise ArenaError(f"Cannot write {path}: {error.strerror or error}.") from None
    finally:
        with suppress(OSError):
            temporary_path.unlink()


@contextmanager
def write_new_file(path: Path, overwrite: bool) -> Iterator[Path]:
    """Like `write_atomically`, but raise ArenaError if `path` exists and `overwrite` is false."""
    with write_atomically(path) as temporary_path:
        check_writable(path, overwrite)
        yield temporary_path
        check_writable(path, overwrite)  # another process may have created it during the write


def find_unused_path(path: Path, is_reusable: Callable[[Path], bool] = lambda path: False) -> Path:
    """Return the first of `path`, name-2, name-3, … that does not exist or `is_reusable`."""
    candidates = chain([path], (path.with_stem(f"{path.stem}-{number}") for number in count(2)))
    return next(
        candidate for candidate in candidates if not candidate.exists() or is_reusable(candidate)
    )


def check_writable(path: Path, overwrite: bool) -> None:
    if path.exists() and not path.is_file():
        raise ArenaError(f"{path} is a directory or a device. Give the name of a file.")
    if path.exists() and not overwrite:
        raise ArenaError(f"{path} exists already. Choose another name, or add --overwrite.")
