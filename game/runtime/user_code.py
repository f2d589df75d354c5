"""Naming, loading and error reporting for the functions and classes in users' files.

A *code name*, `path/my.py:get_observation`, is typed by the user. `store_code` copies the file and
returns a *reference*, `my.py:get_observation@SHA256`, which is the only form that files store.
`load_code` imports only stored copies, so a reference from elsewhere cannot run unnamed code.

A code name can also be `installed.module:Name`, which is stored as a file with that one import.
"""

import importlib
import os
import re
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from threading import RLock
from typing import Any

from game.core.errors import ArenaError, PlayerError
from game.runtime import code_store
from game.runtime.code_importer import PACKAGE_PREFIX, import_stored_file
from game.runtime.code_store import Sources
from game.runtime.shell_quoting import format_command

_MODULE = r"[^\W\d]\w*(?:\.[^\W\d]\w*)*"
_CODE_NAME = re.compile(rf"(?:(?P<path>[^\0]+\.py)|(?P<module>{_MODULE})):(?P<name>[^\W\d]\w*)")
_REFERENCE = re.compile(
    rf"(?=.{{1,300}}$)(?P<source>[^/\\\x00-\x1f\x7f]+\.py|{_MODULE}):\w+@(?P<digest>[0-9a-f]{{64}})"
)
_STORE_DIRECTORY = re.compile(r'(?<=File ").*[/\\]code[/\\][0-9a-f]{64}[/\\]')
_PROJECT_DIRECTORIES = tuple(
    f"{Path(__file__).parents[2] / package}{os.sep}" for package in ("game", "agents")
)
_import_lock = RLock()  # `redirect_stdout` is not thread-safe


class UserCodeError(PlayerError):
    """A user's code raised an exception or returned an invalid value. Notes hold the traceback."""

    def __init__(self, message: str, location: str = "") -> None:
        super().__init__(f"{message} {location}".rstrip())
        self.location = location  # the seed and the move, if known


class MissingCodeError(ArenaError):
    """A reference names code that this user has not named on this computer."""


def is_code_name(value: object) -> bool:
    return isinstance(value, str) and bool(_CODE_NAME.fullmatch(value))


def is_code_reference(value: object) -> bool:
    return isinstance(value, str) and bool(_REFERENCE.fullmatch(value))


def format_code_name(value: object) -> str:
    """Return a reference without its digest, a callable's name, or any other value as text."""
    if is_code_reference(value):
        return str(value).rpartition("@")[0]
    return str(getattr(value, "__name__", value))


def store_file(source: Path | str) -> str:
    """Store a file with its sibling modules, or a code name's source, and return the digest.

    Nothing is imported. Call this only for a `source` that the user typed.
    """
    match = _CODE_NAME.fullmatch(str(source))
    if match and match["module"]:
        statement = f"from {match['module']} import {match['name']}\n"
        return code_store.write_sources({"_installed.py": statement.encode()})
    path = Path(match["path"] if match else source).expanduser()
    return code_store.write_sources(code_store.read_sources(path))


def store_code(code_name: str, source_directory: Path | None = None) -> str:
    """Store and import the file of `code_name`, and return its reference.

    A reference is returned unchanged. Call this only for text that the user typed.
    """
    if is_code_reference(code_name):
        return code_name
    if not (match := _CODE_NAME.fullmatch(code_name.strip())):
        raise ArenaError(f"Write {code_name!r:.80} as FILE.py:NAME, such as my.py:get_observation.")
    # A local module would be imported from its original file, which later edits would change.
    if match["module"] and (path := Path(*match["module"].split(".")).with_suffix(".py")).is_file():
        raise ArenaError(f"Write {match[0]} as {path}:{match['name']}, with the file's suffix.")
    source_name = match["module"] or Path(match["path"]).name
    reference = f"{source_name}:{match['name']}@{store_file(match[0])}"
    load_code(reference, source_directory)
    return reference


def find_code_file(reference: str) -> Path:
    """Return the stored file of `reference` without importing it, or raise MissingCodeError."""
    if not (match := _REFERENCE.fullmatch(reference)):
        raise ArenaError(f"{reference!r:.80} is not a reference of the form FILE.py:NAME@SHA256.")
    if path := code_store.find_stored_file(match["digest"], match["source"]):
        return path
    code_name, is_file = format_code_name(reference), match["source"].endswith(".py")
    advice = (
        f"Get the file with SHA-256 {match['digest'][:12]}…, read it, and run"
        if is_file
        else "If you trust it, run"
    )
    command = format_command("arena", "trust", match["source"] if is_file else code_name)
    raise MissingCodeError(f"You have not named {code_name} on this computer. {advice}: {command}")


def load_code(reference: str, source_directory: Path | None = None) -> Any:
    """Return the function or class of `reference`, imported from its stored copy.

    If `source_directory` is given, the modules' `__file__` is under it instead of the store.
    """
    path = find_code_file(reference)
    file_name, _, name = format_code_name(reference).rpartition(":")
    # A `print` at module level must not corrupt the output of `--json`.
    with _import_lock, redirect_stdout(sys.stderr), report_user_errors(f"Importing {file_name}"):
        module = import_stored_file(path, source_directory)
    if not callable(value := getattr(module, name, None)):
        defined_names = [
            key
            for key, member in vars(module).items()
            if callable(member)
            and str(getattr(member, "__module__", "")).startswith(PACKAGE_PREFIX)
        ]
        raise ArenaError(
            f"{file_name} has no function or class {name}. "
            f"It defines: {', '.join(defined_names) or 'none'}."
        )
    return value


def pack_code(references: Iterable[object]) -> list[Sources]:
    """Return the stored files of `references`, for `unpack_code`. Other values are ignored."""
    paths = {find_code_file(str(value)) for value in references if is_code_reference(value)}
    return [code_store.read_sources(path) for path in sorted(paths)]


def unpack_code(packed_code: Iterable[Sources]) -> None:
    """Add the result of `pack_code` to the store of a worker, which already trusts its client."""
    for sources in packed_code:
        code_store.write_sources(sources)


def is_termination_request(error: BaseException) -> bool:
    """Return whether `error` is a signal handler's SystemExit, whose status is 128 + the signal."""
    return isinstance(error, SystemExit) and isinstance(error.code, int) and error.code > 128


def convert_exception(label: str, error: BaseException, location: str = "") -> BaseException:
    """Return a UserCodeError for `error`, which the user's code named `label` has raised."""
    if is_termination_request(error) or isinstance(error, UserCodeError):
        return error
    cause = " ".join(f"{type(error).__name__}: {error}".split()).rstrip(".:")
    user_error = UserCodeError(f"{label} raised {cause:.300}.", location)
    user_error.add_note(format_user_traceback(error))
    return user_error


@contextmanager
def report_user_errors(label: str, location: str = "") -> Iterator[None]:
    """Apply `convert_exception` to an exception or a `sys.exit` in the block."""
    try:
        yield
    except (Exception, SystemExit) as error:
        raise convert_exception(label, error, location) from None


def format_user_traceback(error: BaseException) -> str:
    """Return the traceback of `error` without Kiko Arena's frames or the store's directory."""
    report = traceback.TracebackException.from_exception(error)
    hidden_prefixes = (*_PROJECT_DIRECTORIES, importlib.__file__, "<frozen importlib")
    report.stack[:] = [
        frame for frame in report.stack if not frame.filename.startswith(hidden_prefixes)
    ]
    return _STORE_DIRECTORY.sub("", "".join(report.format())).rstrip()
