"""The added games in the data directory."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from msgspec.structs import replace

from game.core.errors import ArenaError
from game.core.spec import GYM_PREFIX, GameSpec
from game.gym_games import inspection
from game.gym_games.record import (
    GymRecord,
    get_record_path,
    list_record_paths,
    read_record,
    write_record,
)
from game.gym_games.spec import make_spec


def list_game_ids() -> list[str]:
    """Return the ids of the games that are added and not removed."""
    game_ids = []
    for path in list_record_paths():
        with suppress(ArenaError):  # a newer format
            if (record := read_record(path)) and record.is_listed:
                game_ids.append(record.id)
    return [game_id for game_id in game_ids if load_spec(game_id)]


def load_spec(game_id: str, rules_version: int | None = None) -> GameSpec | None:
    """Return the spec of a game that was ever added, without importing its env."""
    path = get_record_path(game_id, rules_version)
    with suppress(OSError, ArenaError):
        status = path.stat()
        return _read_spec(path, (status.st_mtime_ns, status.st_size, status.st_ino))
    return None


@lru_cache(maxsize=256)
def _read_spec(path: Path, cache_key: tuple[int, ...]) -> GameSpec | None:
    return make_spec(record) if (record := read_record(path)) else None


def add_game(name: str) -> GameSpec:
    """Import `gym:name`, which the user typed, and list it."""
    return _store_record(replace(inspection.inspect_name(name), is_listed=True))


def add_gymnasium_game(game_id: str) -> GameSpec | None:
    """Add `game_id` without listing it, if it is one of Gymnasium's own envs."""
    name = game_id.removeprefix(GYM_PREFIX)
    if not inspection.is_part_of_gymnasium(name):
        return None
    return _store_record(replace(inspection.inspect_name(name), is_listed=False))


def refresh_game(spec: GameSpec) -> GameSpec:
    """Return the spec for the present code of a file env. Any other `spec` is returned as it is."""
    record = read_record(get_record_path(spec.id)) if spec.code_references else None
    if not record:
        return spec
    return _store_record(replace(inspection.inspect_again(record), is_listed=record.is_listed))


def remove_game(game_id: str) -> None:
    """Unlist an added game. Its scores, replays and agents remain."""
    record = read_record(get_record_path(game_id))
    if not record or not record.is_listed:
        raise ArenaError(f"{game_id!r:.80} is not an added game. `arena games` lists them.")
    write_record(replace(record, is_listed=False))


def _store_record(record: GymRecord) -> GameSpec:
    write_record(record)
    return load_spec(record.id) or make_spec(record)
