"""The self-contained JSON format of a replay.

Version 1 holds one or two players, one-byte actions, and equal action counts within an episode.
Version 2 has the same fields without those limits, and is written only if version 1 cannot be.
"""

import json
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from gymnasium.spaces import Discrete, Space
from msgspec import UNSET, Meta, Struct, UnsetType

from game.catalog import get_game
from game.core.errors import ArenaError, check_format_version, make_unknown_value_error
from game.core.match import UNRANKED_ENDINGS
from game.core.player import Action
from game.core.seeds import validate_seed
from game.core.simulation import Outcome
from game.core.spec import get_file_id
from game.records.names import validate_player_name
from game.records.replay import (
    PlayerRecord,
    Replay,
    format_timestamp,
    pack_actions,
    serialize_outcome,
)
from game.records.setup import Setup
from game.records.validation import FieldError, convert_json
from game.runtime.files import read_text, write_new_file

FORMAT = "kiko-arena-replay"
HAND_IN_FORMAT = "kiko-arena-hand-in"  # see `hand_in.py`
FORMAT_VERSION = 2
MAX_FILE_BYTES = 16_000_000
MAX_PLAYERS = 64

_EXACT_RANGE = Meta(ge=-(2**53), le=2**53)  # the integers that a JSON double represents exactly
type _Count = Annotated[int, Meta(ge=1, le=2**53)]


# The attribute names of these structs are the stored keys.
class _StoredPlayer(Struct):
    name: str
    kind: str
    assisted: bool
    score: Annotated[int, _EXACT_RANGE] | Annotated[float, _EXACT_RANGE]
    moves: Annotated[int, _EXACT_RANGE]
    ending: str
    tiebreak: Annotated[int, _EXACT_RANGE]
    actions: list[Any]
    agent_version: str | UnsetType = UNSET


class _StoredReplay(Struct):
    options: dict[str, Any]
    seed: int
    played_at: str
    match: str
    round: _Count
    rounds: _Count
    players: list[_StoredPlayer]
    pace: Any = None  # read only if a person played a real-time game
    origin: str | UnsetType = UNSET


def save_replay(replay: Replay, path: Path, overwrite: bool = False) -> None:
    replay.setup.require_reproducible("replay")
    content = format_replay_json(replay).encode()
    if len(content) > MAX_FILE_BYTES:
        raise ArenaError(f"This game is too long to save: the limit is {MAX_FILE_BYTES:,} bytes.")
    with write_new_file(path, overwrite) as temporary_path:
        temporary_path.write_bytes(content)


def load_replay(path: Path) -> Replay:
    """Read the replay at `path`. This validates its format; `verify_replay` checks its outcomes."""
    text = read_text(path, MAX_FILE_BYTES)
    try:
        return parse_replay(text)
    except ArenaError as error:
        raise ArenaError(f"{path}: {error}") from None


def get_replay_file_name(replay: Replay) -> str:
    """Return a file name that is valid on every platform, for any players' names."""
    names = "-".join(format_file_stem(player.name) for player in replay.players[:2])
    game = get_file_id(replay.setup.game)
    return f"{game}-{names}-{replay.seed}-{replay.match_id[:6]}{replay.round_number}.json"


def format_file_stem(player_name: str) -> str:
    return re.sub(r"\W+", "_", player_name)[:20]


def format_replay_json(replay: Replay) -> str:
    fields = {
        "format": FORMAT,
        "version": 1 if _fits_version_1(replay) else 2,
        "game": replay.setup.game,
        "rules_version": replay.setup.rules_version,
        "options": replay.setup.canonical_rules,
        "seed": replay.seed,
        "pace": replay.setup.pace,
        "played_at": replay.played_at,
        "match": replay.match_id,
        "round": replay.round_number,
        "rounds": replay.round_count,
    } | ({"origin": replay.origin} if replay.origin else {})
    players = [
        {"name": player.name, "kind": player.kind, "assisted": player.assisted}
        | ({"agent_version": player.agent_version} if player.agent_version else {})
        | serialize_outcome(player.outcome)
        | {"actions": list(player.actions)}
        for player in replay.players
    ]
    # One line per field: indenting the actions too would make the file five times as large.
    encode = json.JSONEncoder(
        ensure_ascii=False, separators=(",", ":"), default=np.ndarray.tolist
    ).encode
    lines = [f'  "{name}": {encode(value)},' for name, value in fields.items()]
    player_lines = ",\n".join(f"    {encode(player)}" for player in players)
    return "\n".join(["{", *lines, '  "players": [', player_lines, "  ]", "}\n"])


def parse_replay(text: str) -> Replay:
    return convert_replay(parse_json(text))


def convert_replay(fields: Any) -> Replay:
    """Return the replay that the parsed JSON value `fields` describes."""
    if isinstance(fields, dict) and fields.get("format") == HAND_IN_FORMAT:
        raise ArenaError("This is a challenge's hand-in file. `arena replay FILE --add` adds it.")
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        raise ArenaError("This is not a replay. `arena replay ID --save FILE` makes one.")
    # Other format or rules versions may have other fields, so the versions are checked first.
    version = convert_json(fields.get("version"), _Count, "version")
    check_format_version("This file", "replay", version, FORMAT_VERSION)
    game_id = convert_json(fields.get("game"), str, "game")
    rules_version = convert_json(fields.get("rules_version"), _Count, "rules_version")
    spec = get_game(game_id, rules_version)
    Setup(spec.id, rules_version, {}, None).require_current_rules()

    stored = convert_json(fields, _StoredReplay)
    rules, player_count = spec.resolve_stored_rules(stored.options), len(stored.players)
    if not 0 < player_count <= MAX_PLAYERS or player_count % spec.seat_count(rules):
        raise ArenaError(f"A round of {spec.title} cannot have {player_count:,} players.")
    endings, space = (*spec.endings, *UNRANKED_ENDINGS), spec.action_space(rules)
    players = tuple(_parse_player(player, endings, space) for player in stored.players)
    has_pace = not spec.turn_based and any(player.kind == "human" for player in players)
    pace = _parse_choice("pace", stored.pace, spec.paces) if has_pace else None
    replay = Replay(
        Setup(spec.id, rules_version, rules, pace),
        validate_seed(stored.seed),
        players,
        _parse_timestamp(stored.played_at),
        _parse_id("match", stored.match),
        stored.round,
        stored.rounds,
        _parse_id("origin", stored.origin),
    )
    if version == 1 and not _fits_version_1(replay):
        raise ArenaError(
            "A replay of format 1 has at most 2 players, actions from 0 to 255, and equal action "
            "counts on a shared board. Save the replay again."
        )
    return replay


def _fits_version_1(replay: Replay) -> bool:
    return (
        len(replay.players) <= 2
        and all(isinstance(player.actions, bytes) for player in replay.players)
        and all(len({len(p.actions) for p in players}) == 1 for players in replay.player_groups)
    )


def parse_json(text: str) -> Any:
    if not text.strip():
        raise ArenaError("The file is empty. Save the replay again.")
    try:
        return json.loads(text, object_hook=_convert_integral_floats)
    except json.JSONDecodeError as error:
        is_truncated = text.lstrip().startswith("{") and text.count("{") > text.count("}")
        raise ArenaError(
            f"The file is {'cut short' if is_truncated else 'not valid JSON'} at line "
            f"{error.lineno}, column {error.colno}. Save or copy the replay again."
        ) from None
    except RecursionError, ValueError:
        raise ArenaError("This is not a replay: it nests too deep or has a huge number.") from None


def _convert_integral_floats(fields: dict[str, Any]) -> dict[str, Any]:
    """JSON has one number type, so 7.0 is 7. The lax mode of msgspec would accept "7" too."""
    return {k: int(v) if type(v) is float and v.is_integer() else v for k, v in fields.items()}


def _parse_player(stored: _StoredPlayer, endings: Sequence[str], space: Space) -> PlayerRecord:
    kind = _parse_choice("kind", stored.kind, ("human", "agent"))
    return PlayerRecord(
        validate_player_name(stored.name),
        kind,
        _parse_actions(stored.actions, space),
        Outcome(
            stored.score,
            stored.moves,
            _parse_choice("ending", stored.ending, endings),
            stored.tiebreak,
        ),
        stored.assisted,
        _parse_id("agent_version", stored.agent_version) if kind == "agent" else "",
    )


def _parse_actions(actions: list[Any], space: Space) -> Sequence[Action]:
    """Return `actions` packed, or raise FieldError for the first one that is not in `space`."""
    if isinstance(space, Discrete):
        bounds = Meta(ge=int(space.start), le=int(space.start + space.n - 1))
        return pack_actions(space, convert_json(actions, list[Annotated[int, bounds]], "actions"))
    action_type: Any = float if np.dtype(space.dtype).kind == "f" else int
    for length in reversed(space.shape or ()):
        action_type = Annotated[list[action_type], Meta(min_length=length, max_length=length)]
    for index, action in enumerate(convert_json(actions, list[action_type], "actions")):
        with suppress(OverflowError, FloatingPointError), np.errstate(over="raise"):
            if space.contains(np.array(action, space.dtype)):
                continue
        expected = " ".join(str(space).split())
        raise FieldError(f"actions[{index}]", f"must be in {expected:.80}, not {action!r:.40}")
    return pack_actions(space, actions)


def _parse_choice(name: str, value: Any, choices: Collection[str]) -> Any:
    choice = convert_json(value, str, name).strip().lower()
    if choice not in choices:
        raise make_unknown_value_error(name, choice, choices)
    return choice


def _parse_timestamp(text: str) -> str:
    with suppress(ValueError):
        time = datetime.fromisoformat(text.strip())
        if time.tzinfo and 2000 <= time.year <= 2999:
            return format_timestamp(time)
    raise FieldError("played_at", f"must be a time like 2027-01-31T09:30:00Z, not {text!r:.40}")


def _parse_id(name: str, text: str | UnsetType) -> str:
    if text is not UNSET and not re.fullmatch("[0-9A-Za-z-]{1,64}", text.strip()):
        raise FieldError(name, f"must be 1 to 64 letters and digits, not {text!r:.40}")
    return "" if text is UNSET else text.strip()
