"""What the data directory holds about an added env, so that listing it imports nothing."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from game.core.errors import ArenaError, check_format_version
from game.core.spec import get_file_id
from game.runtime.files import write_atomically
from game.runtime.paths import get_data_directory

FORMAT_VERSION = 1
_LATEST_FILE = "game.json"


class GymRecord(msgspec.Struct, frozen=True, kw_only=True):
    """One version of an env. The attribute names are the stored keys."""

    version: int = FORMAT_VERSION
    id: str
    title: str
    rules_version: int = 1  # for a file, the checksum of its code
    is_listed: bool = True

    env_id: str = ""  # in Gymnasium's registry
    module: str = ""  # the module that registers `env_id`
    module_checksum: int = 0  # of the class's source file; a change repeats the seed test
    reference: str = ""  # to the stored copy of a file
    directory: str = ""  # of the file, or of a module that is not installed

    keywords: dict[str, Any] = {}  # the constructor's defaults; None unless JSON can hold them
    required_keywords: list[str] = []
    tuple_keywords: list[str] = []  # whose default is a tuple, which JSON stores as a list
    accepts_render_mode: bool = True
    step_limit: int | None = None  # the env's own
    preset: dict[str, Any] = {}  # the goal and the paces, as `GameSpec` fields


def get_game_directory(game_id: str) -> Path:
    return get_data_directory() / "games" / get_file_id(game_id)


def get_record_path(game_id: str, rules_version: int | None = None) -> Path:
    """Return the path of the record of `rules_version`, by default the latest one."""
    name = _LATEST_FILE if rules_version is None else f"version-{rules_version}.json"
    return get_game_directory(game_id) / name


def list_record_paths() -> list[Path]:
    return sorted((get_data_directory() / "games").glob(f"*/{_LATEST_FILE}"))


def read_record(path: Path) -> GymRecord | None:
    """Return None if `path` is missing or damaged. Adding the game again rewrites it."""
    with suppress(OSError, msgspec.DecodeError, UnicodeDecodeError):
        fields = msgspec.json.decode(path.read_bytes(), type=dict)
        version = msgspec.convert(fields.get("version"), int)
        check_format_version(path, "game", version, FORMAT_VERSION)
        return msgspec.convert(fields, GymRecord)
    return None


def write_record(record: GymRecord) -> None:
    """Store `record` as the latest version of its game, and under its own rules version."""
    for path in (get_record_path(record.id, record.rules_version), get_record_path(record.id)):
        if read_record(path) != record:
            with write_atomically(path) as temporary_path:
                temporary_path.write_bytes(msgspec.json.format(msgspec.json.encode(record)))


def write_marker(path: Path, text: str = "") -> None:
    """Record a fact that can be established again, so a failure to write is ignored."""
    with suppress(ArenaError), write_atomically(path) as temporary_path:
        temporary_path.write_text(text, "utf-8")
