"""SQL fragments and statements that map rounds and setups to the ledger's rows."""

import hashlib
import json
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from sqlite3 import Connection
from typing import Any

from game.core.errors import ArenaError
from game.core.match import PlayerKind
from game.records.names import DELETED_PLAYER, casefold_name, validate_player_name
from game.records.replay import Replay, serialize_outcome
from game.records.settings import DEFAULT_NAMES
from game.records.setup import Setup

RESULTS = "results JOIN rulesets ON rulesets.id = results.ruleset"
RULESET = "(SELECT id FROM rulesets WHERE game = ? AND rules_version = ? AND options = ?)"
ROUND_OF_RESULT = "(SELECT round FROM results WHERE id = ?)"
# The stored spelling of a person's name, given its `casefold_name`.
PLAYER_NAME = "(SELECT player FROM results WHERE player_key = ? LIMIT 1)"
# Whether the agent of the result `{0}` is accepted as the one that it is named as. Until its
# actions are checked, that holds only for a round that was not imported.
IS_VERIFIED = (
    "coalesce((SELECT passed FROM agent_checks WHERE result = {0}.id), "
    "(SELECT origin IS NULL FROM rounds WHERE id = {0}.round))"
)
# The verdict of the result `subject` against the result `opponent` of the same round. With three or
# more players, two that both lost the round are ordered by their outcomes.
_RANK_KEY = (
    "({0}.verdict != 'loss', {0}.ending NOT IN ('quit', 'forfeit'), {0}.score, {0}.tiebreak)"
)
PAIR_VERDICT = f"""CASE
    WHEN subject.verdict = 'draw' AND opponent.verdict = 'draw' THEN 'draw'
    WHEN {_RANK_KEY.format("subject")} > {_RANK_KEY.format("opponent")} THEN 'win'
    WHEN {_RANK_KEY.format("subject")} = {_RANK_KEY.format("opponent")} THEN 'draw'
    ELSE 'loss' END"""


def build_filter(
    scope: Setup | str | None,
    player: str | None = None,
    kind: PlayerKind | None = None,
    ranked: bool | None = None,
    seeds: Iterable[int] | None = None,
) -> tuple[str, list[Any]]:
    """Return a WHERE clause on `results`, and its parameters. `scope` is a setup or a game id."""
    conditions: dict[str, Sequence[Any]] = {"TRUE": ()}
    if isinstance(scope, Setup):
        conditions[f"ruleset = {RULESET}"] = get_ruleset_key(scope)
        conditions["(pace IS ? OR kind = 'agent')"] = [scope.pace]  # pace does not affect an agent
    elif scope:
        conditions["ruleset IN (SELECT id FROM rulesets WHERE game = ?)"] = [scope]
    if player is not None:
        conditions[f"player IN (?, {PLAYER_NAME})"] = [
            validate_player_name(player),
            casefold_name(player),
        ]
    conditions |= {
        f"{c} = ?": [v] for c, v in (("kind", kind), ("ranked", ranked)) if v is not None
    }
    if seeds is not None:
        # The join makes the query planner use the seed index instead of scanning the ruleset.
        subquery = (
            "SELECT seeded.id FROM json_each(?) JOIN results AS seeded ON seeded.seed = value"
        )
        conditions[f"results.id IN ({subquery})"] = [json.dumps(list(seeds))]
    return " AND ".join(conditions), [value for values in conditions.values() for value in values]


def get_ruleset_key(setup: Setup) -> tuple[str, int, str]:
    """Return the parameters of RULESET."""
    return setup.game, setup.rules_version, json.dumps(setup.canonical_rules, sort_keys=True)


def ensure_ruleset_id(db: Connection, setup: Setup) -> int:
    db.execute("INSERT OR IGNORE INTO rulesets VALUES (NULL, ?, ?, ?)", get_ruleset_key(setup))
    return db.execute(f"SELECT {RULESET}", get_ruleset_key(setup)).fetchone()[0]


def parse_stored_setup(game: str, rules_version: int, options: str, pace: str | None) -> Setup:
    """Return the setup of a ledger row, with the defaults that its canonical rules omit."""
    try:
        setup = Setup(game, rules_version, {**json.loads(options)}, pace)
    except ValueError, TypeError:
        raise ArenaError(f"The stored options of a game of {game} are damaged.") from None
    return replace(setup, rules=setup.full_rules) if setup.has_known_rules else setup


def resolve_player(db: Connection, name: str) -> str:
    """Return the stored spelling of a person's name, or `name` itself if they have no games."""
    name = validate_player_name(name)
    return db.execute(f"SELECT {PLAYER_NAME}", [casefold_name(name)]).fetchone()[0] or name


def get_ledger_id(db: Connection) -> str:
    """Return the random id that is the `origin` of the challenge replays that `db` exports."""
    return db.execute("SELECT value FROM metadata WHERE key = 'id'").fetchone()[0]


def find_duplicate(db: Connection, replay: Replay) -> int | None:
    """Return the first result id of a stored round with the actions and people of `replay`.

    It must be the same round of the same match, or have the same pace and assistance.
    """
    rows = db.execute(
        "SELECT round, results.id, match, number, pace, kind, assisted, player, original_player "
        "FROM rounds JOIN results ON round = rounds.id WHERE fingerprint = ? "
        "ORDER BY round, results.id",
        [_compute_replay_fingerprint(replay)],
    ).fetchall()
    imported_names = _get_imported_names(db, replay)
    for _, group in groupby(rows, itemgetter(0)):
        round_rows = list(group)
        _, id, match_id, round_number, pace, *_ = round_rows[0]
        is_same_round = (match_id, round_number) == (replay.match_id, replay.round_number)
        is_copy = is_same_round or pace == replay.setup.pace
        for record, name, row in zip(replay.players, imported_names, round_rows, strict=False):
            kind, assisted, player, original_player = row[5:]
            keys = {casefold_name(player), casefold_name(original_player or player)}
            if is_same_round:
                is_anonymous = player == DELETED_PLAYER or kind == record.kind == "agent"
                is_copy &= is_anonymous or casefold_name(record.name) in keys
            else:
                is_copy &= (casefold_name(name), record.assisted) == (
                    casefold_name(player),
                    assisted,
                )
        if is_copy:
            return id
    return None


def insert_row(db: Connection, table: str, *values: Any, replace: bool = False) -> Any:
    """Insert a value for each column of `table`, and return the rowid."""
    command, placeholders = "REPLACE" if replace else "INSERT", ", ".join("?" * len(values))
    return db.execute(f"{command} INTO {table} VALUES ({placeholders})", values).lastrowid


def insert_round(db: Connection, replay: Replay, *, imported: bool = False) -> list[int]:
    """Insert `replay`, and return each player's result id."""
    fingerprint, origin = _compute_replay_fingerprint(replay), replay.origin if imported else None
    round_id = insert_row(
        db, "rounds", None, replay.round_number, replay.round_count, fingerprint, origin
    )
    ruleset_id, result_ids = ensure_ruleset_id(db, replay.setup), []
    names = _get_imported_names(db, replay) if imported else [p.name for p in replay.players]
    for record, name, verdict in zip(replay.players, names, replay.verdicts, strict=True):
        is_human = record.kind == "human"
        name, key = (resolve_player(db, name), casefold_name(name)) if is_human else (name, None)
        id = insert_row(
            db,
            "results",
            *(None, round_id, ruleset_id, name, record.kind, replay.match_id, replay.seed),
            *(replay.setup.pace, record.assisted, record.is_ranked),
            *(*serialize_outcome(record.outcome).values(), verdict, replay.played_at),
            *(record.agent_version, key, None if name == record.name else record.name),
        )
        insert_row(db, "actions", id, zlib.compress(bytes(record.actions)))
        if not is_human and not imported:
            insert_row(db, "agent_checks", id, True)
        result_ids.append(id)
    return result_ids


def compute_fingerprint(ruleset: tuple, seed: int, encoded_actions: Iterable[bytes]) -> bytes:
    """Return a digest of a round's rules, seed and actions, independent of players and time."""
    content = b"".join(b"%d:%b" % (len(actions), actions) for actions in encoded_actions)
    return hashlib.sha256(repr((ruleset, seed)).encode() + content).digest()[:16]


def _compute_replay_fingerprint(replay: Replay) -> bytes:
    encoded_actions = (bytes(player.actions) for player in replay.players)
    return compute_fingerprint(get_ruleset_key(replay.setup), replay.seed, encoded_actions)


def _get_imported_names(db: Connection, replay: Replay) -> list[str]:
    """Return the players' names. A default name identifies nobody, so it gets a source suffix."""
    default_keys = (
        [] if replay.origin == get_ledger_id(db) else [*map(casefold_name, DEFAULT_NAMES)]
    )
    return [
        f"{player.name} #{(replay.origin or replay.match_id)[:6]}"
        if player.kind == "human" and casefold_name(player.name) in default_keys
        else player.name
        for player in replay.players
    ]
