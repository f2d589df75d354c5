"""A hand-in file holds a challenge's code, and one student's best replay on each of its seeds."""

import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct

from game.core.errors import ArenaError, check_format_version
from game.records.challenge import MAX_ROUNDS, Challenge, parse_code
from game.records.replay import Replay
from game.records.replay_file import (
    HAND_IN_FORMAT,
    MAX_FILE_BYTES,
    convert_replay,
    format_file_stem,
    format_replay_json,
    parse_json,
)
from game.records.validation import convert_json
from game.runtime.files import read_text, write_new_file

FORMAT_VERSION = 1
SUFFIX = ".json"


@dataclass(frozen=True)
class HandIn:
    challenge: Challenge
    replays: tuple[Replay, ...]

    def get_file_name(self, player: str) -> str:
        game, seed = self.challenge.setup.spec.file_id, self.challenge.first_seed
        return f"{game}-{format_file_stem(player)}-{seed}{SUFFIX}"


# The attribute names are the stored keys.
class _StoredHandIn(Struct):
    challenge: str
    replays: list[Any]


def save_hand_in(hand_in: HandIn, path: Path, overwrite: bool = False) -> None:
    replays = ",\n".join(format_replay_json(replay).rstrip() for replay in hand_in.replays)
    content = (
        f'{{\n  "format": "{HAND_IN_FORMAT}",\n  "version": {FORMAT_VERSION},\n'
        f'  "challenge": "{hand_in.challenge.code}",\n'
        f'  "replays": [\n{textwrap.indent(replays, "    ")}\n  ]\n}}\n'
    ).encode()
    if len(content) > MAX_FILE_BYTES:
        raise ArenaError(
            f"These games are too long to save: the limit is {MAX_FILE_BYTES:,} bytes."
        )
    with write_new_file(path, overwrite) as temporary_path:
        temporary_path.write_bytes(content)


def load_shared_file(path: Path) -> HandIn | Replay:
    """Read a hand-in or a replay. This validates the format; `verify_replay` checks outcomes."""
    text = read_text(path, MAX_FILE_BYTES)
    try:
        fields = parse_json(text)
        is_hand_in = isinstance(fields, dict) and fields.get("format") == HAND_IN_FORMAT
        return _convert_hand_in(fields) if is_hand_in else convert_replay(fields)
    except ArenaError as error:
        raise ArenaError(f"{path}: {error}") from None


def _convert_hand_in(fields: dict[str, Any]) -> HandIn:
    version = convert_json(fields.get("version"), Annotated[int, Meta(ge=1)], "version")
    check_format_version("This file", "hand-in", version, FORMAT_VERSION)
    stored = convert_json(fields, _StoredHandIn)
    challenge, replays = parse_code(stored.challenge), []
    if not 0 < len(stored.replays) <= MAX_ROUNDS:
        raise ArenaError(f"A hand-in has 1 to {MAX_ROUNDS} replays, not {len(stored.replays):,}.")
    for number, replay_fields in enumerate(stored.replays, 1):
        try:
            replay = convert_replay(replay_fields)
        except ArenaError as error:
            raise ArenaError(f"Replay {number}: {error}") from None
        if not challenge.includes_replay(replay):
            raise ArenaError(
                f"Replay {number} is not a game of the challenge {challenge.code:.40}: its seed, "
                "options or pace differ. Save the file again from the game."
            )
        replays.append(replay)
    return HandIn(challenge, tuple(replays))
