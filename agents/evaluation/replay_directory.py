"""The output directory of `arena tournament --replays`."""

import re
from pathlib import Path

from game.core.errors import ArenaError
from game.records.replay import Replay
from game.records.replay_file import save_replay
from game.runtime.files import find_unused_path


class ReplayDirectory:
    """Names each file by its game's number and winner. It replaces no file."""

    def __init__(self, path: Path, game_count: int) -> None:
        try:
            path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise ArenaError(f"Cannot create the directory {path}: {error.strerror}.") from None
        self._path, self._digit_count, self._replay_count = path, len(str(game_count)), 0

    def add_replay(self, replay: Replay) -> None:
        self._replay_count += 1
        if replay.winner_index is not None:
            label = f"won-by-{replay.players[replay.winner_index].name}"
        else:
            label = "draw" if replay.players[1:] else replay.players[0].name
        label = re.sub(r"\W+", "-", label)[:50]
        file_name = f"{self._replay_count:0{self._digit_count}}-{label}.json"
        save_replay(replay, find_unused_path(self._path / file_name))
