"""The window's settings, which persist in settings.json."""

import json
from pathlib import Path
from typing import Any

from msgspec import Struct, field, to_builtins

from game.core.errors import ArenaError, check_format_version
from game.records.names import casefold_name, validate_player_name
from game.records.validation import FieldError, convert_json
from game.runtime.files import read_text, write_atomically
from game.runtime.paths import get_data_directory

FORMAT_VERSION = 1
DEFAULT_PLAYER, DEFAULT_SECOND_PLAYER = DEFAULT_NAMES = "Player", "Friend"
MAX_FILE_BYTES = 100_000
MAX_VOLUME = 100


class Settings(Struct, dict=True):
    """Each field names its stored key, so renaming an attribute does not change the format."""

    player: str = field(name="player", default=DEFAULT_PLAYER)
    second_player: str = field(name="friend", default=DEFAULT_SECOND_PLAYER)
    is_muted: bool = field(name="muted", default=False)
    volume: int = field(name="volume", default=MAX_VOLUME)
    last_game_id: str = field(name="game", default="")
    # The values selected on setup screens, and rebound keys, by "game.option".
    setup_values: dict[str, Any] = field(name="choices", default_factory=dict)

    def __post_init__(self) -> None:
        self.volume = min(max(self.volume, 0), MAX_VOLUME)
        self.notice: str | None = None  # why the file was not used
        self._is_read_only = False  # the file has a newer format version

    @classmethod
    def load(cls) -> Settings:
        """Return the stored settings, or the defaults with a `notice` if the file is unusable."""
        defaults = cls()
        try:
            if not _get_path().exists():
                return defaults
            stored = json.loads(read_text(_get_path(), MAX_FILE_BYTES))
            defaults._is_read_only = stored["version"] > FORMAT_VERSION
            check_format_version("settings.json", "settings", stored["version"], FORMAT_VERSION)
            settings = convert_json(stored, cls)
            settings.player = validate_player_name(settings.player)
            settings.second_player = validate_player_name(settings.second_player)
            return settings
        except FieldError as error:
            problem = f'. "{error.path}" in settings.json has the wrong kind of value.'
        except ArenaError as error:
            problem = f". {error}"
        except json.JSONDecodeError as error:
            state = f"damaged at line {error.lineno}" if error.doc.strip() else "empty"
            problem = f": settings.json is {state}."
        except ValueError, KeyError, TypeError, OSError, RecursionError:
            problem = ": settings.json is unreadable or has no version."
        defaults.notice = f"Using the default settings{problem}"
        return defaults

    def save(self) -> None:
        if not self._is_read_only:
            content = {"version": FORMAT_VERSION, **to_builtins(self)}
            with write_atomically(_get_path()) as path:
                path.write_text(json.dumps(content, indent=2, ensure_ascii=False), "utf-8")

    def replace_player(self, old_name: str, new_name: str = DEFAULT_PLAYER) -> None:
        """If `old_name` is the current player, who was renamed or deleted, save `new_name`."""
        if casefold_name(self.player) == casefold_name(old_name):
            self.player = validate_player_name(new_name)
            self.save()


def _get_path() -> Path:
    return get_data_directory() / "settings.json"
