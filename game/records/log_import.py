"""Converts another engine's log file to a replay."""

from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import cast

from game.catalog import GAMES
from game.core.errors import ArenaError
from game.core.game_log import GameLog
from game.core.match import Entrant, Episode
from game.core.player import Player
from game.core.spec import GameSpec
from game.records.names import MAX_NAME_LENGTH, sanitize_text
from game.records.replay import Replay, record_replay
from game.runtime.files import read_text

MAX_LOG_BYTES = 64_000_000
_MAX_HEADER_BYTES = 65_536


def load_game_log(path: Path) -> Replay | None:
    """Return the replay of the log at `path`, or None if it is in no game's `log_format`."""
    header = b""
    with suppress(OSError):
        if path.is_file():  # reading a pipe would consume it
            with path.open("rb") as file:
                header = file.readline(_MAX_HEADER_BYTES)
    for spec in GAMES.values():
        if spec.log_format and (log_format := import_module(spec.log_format)).is_log_header(header):
            text = read_text(path, MAX_LOG_BYTES)
            try:
                return _record_log(spec, log_format.parse_log(text))
            except ArenaError as error:
                raise ArenaError(f"{path}: {error}") from None
    return None


def _record_log(spec: GameSpec, log: GameLog) -> Replay:
    names = [sanitize_text(name[:MAX_NAME_LENGTH]).strip() or "Unnamed" for name in log.names]
    entrants = [Entrant(name, "agent", cast(Player, None)) for name in names]  # never polled
    episode = Episode(spec, log.rules, 0, entrants)
    for actions in log.joint_actions:
        episode.step(actions)
    return record_replay(episode)
