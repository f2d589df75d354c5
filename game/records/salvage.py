"""Copies every readable row of a damaged ledger, of any format version, into an empty one."""

import json
import re
import zlib
from collections import Counter
from contextlib import suppress
from datetime import date, datetime
from functools import partial
from sqlite3 import Connection
from typing import Any

from game.core.formatting import format_count
from game.records.queries import compute_fingerprint, insert_row
from game.records.sqlite_pages import read_records

type Rows = dict[int, tuple[Any, ...]]  # by rowid

UNKNOWN_GAME = "unknown"

# A page does not name its table, so a row is identified by the types of its values: null, integer,
# float, text or blob. An INTEGER PRIMARY KEY is stored as null. Added columns are optional.
_TYPE_CODES = {type(None): "n", int: "i", float: "f", str: "t", bytes: "b"}
_SIGNATURES = {
    "rulesets": "ntit",
    "rounds": "niib[nt]?",
    "results": "niittti[nt]ii[if]iti[nt]t(t[nt][nt])?",
    "actions": "nb",
    "agent_checks": "ni",
    "attempts": "nti",
    "assistance": "ititt",
    "deleted_matches": "t",
    "metadata": "tt",
    "sqlite_sequence": "ti",
}
_TABLE_PATTERN = re.compile("|".join(f"(?P<{name}>{code})" for name, code in _SIGNATURES.items()))
_RULESET_INDEX_SIGNATURE = "titi"
_ADDED_RESULT_COLUMNS = ("", None, None)  # agent_version, player_key, original_player
_MAX_ROWID = 2**53

_replace_row = partial(insert_row, replace=True)


def salvage_rows(content: bytes, db: Connection) -> str:
    """Insert the rows found in `content` into `db`, and return a summary of what was recovered.

    `db` has the current schema and no games.
    """
    tables = _read_tables(content)
    results = tables["results"]
    _insert_rounds(db, tables, _insert_rulesets(db, tables))
    for id, row in results.items():
        _replace_row(db, "results", id, *row[1:16], *(row[16:] or _ADDED_RESULT_COLUMNS))
    for table in ("actions", "agent_checks", "attempts"):
        for id in tables[table].keys() & results.keys():
            _replace_row(db, table, id, *tables[table][id][1:])
    for table in ("assistance", "deleted_matches", "metadata"):
        for row in tables[table].values():
            _replace_row(db, table, *row)
    last_id = next(
        (id for name, id in tables["sqlite_sequence"].values() if name == "results"), None
    )
    if last_id is not None and not max(results, default=0) <= last_id < _MAX_ROWID:
        last_id = None
    if last_id:  # an id that was printed or exported is never issued again
        db.execute("DELETE FROM sqlite_sequence")
        _replace_row(db, "sqlite_sequence", "results", last_id)
    if len(results) != last_id:
        _replace_row(db, "metadata", "has_lost_games", "true")
    return _describe_recovery(len(results), last_id, len(results.keys() - tables["actions"].keys()))


def _describe_recovery(game_count: int, last_id: int | None, missing_replay_count: int) -> str:
    """`last_id` is the count of ids issued, including deleted games', or None if it is unknown."""
    games = format_count(game_count, "game")
    suffix = f", {missing_replay_count:,} without a replay." if missing_replay_count else "."
    if game_count == last_id:
        return f"Recovered every score ({games}){suffix}"
    if last_id is None:
        return f"Recovered {games}; others may be lost{suffix}"
    return f"Recovered {games} of at most {last_id:,}{suffix}"


def _read_tables(content: bytes) -> dict[str, Rows]:
    tables: dict[str, Rows] = {name: {} for name in _SIGNATURES}
    # Index entries are read last, so that a table's own row takes precedence.
    for rowid, row in sorted(read_records(content), key=lambda record: record[0] is None):
        signature = "".join(_TYPE_CODES[type(value)] for value in row)
        if rowid is None and signature == _RULESET_INDEX_SIGNATURE:
            # One page holds every ruleset, and its unique index is a complete second copy.
            rowid, row, signature = row[3], (None, *row[:3]), _SIGNATURES["rulesets"]
        match = _TABLE_PATTERN.fullmatch(signature)
        if match and match.lastgroup and rowid and rowid < _MAX_ROWID:
            with suppress(ValueError, zlib.error):
                _validate_row(match.lastgroup, row)
                tables[match.lastgroup].setdefault(rowid, row)
    return tables


def _validate_row(table: str, row: tuple[Any, ...]) -> None:
    """Raise ValueError or zlib.error if a value that is parsed later is corrupt."""
    if table == "rulesets" and not isinstance(json.loads(row[3]), dict):
        raise ValueError(f"options {row[3]!r} are not an object")
    if table == "actions":
        zlib.decompress(row[1])
    if table == "attempts":
        date.fromisoformat(row[1])
    if table in ("results", "assistance"):
        datetime.fromisoformat(row[15 if table == "results" else 4])
    if table == "results" and (row[4] not in ("human", "agent") or row[10] != row[10]):
        raise ValueError(f"kind {row[4]!r} or score {row[10]} is invalid")


def _insert_rulesets(db: Connection, tables: dict[str, Rows]) -> Rows:
    """Insert and return the rulesets. A lost one is replaced, so that its scores still export."""
    rulesets = {row[2]: (UNKNOWN_GAME, row[2], "{}") for row in tables["results"].values()}
    # A ruleset is unique. If corruption has duplicated one, the id that was read first is kept.
    ids_by_ruleset = {row[1:]: id for id, row in reversed(tables["rulesets"].items())}
    rulesets |= {id: ruleset for ruleset, id in ids_by_ruleset.items()}
    for id, ruleset in rulesets.items():
        _replace_row(db, "rulesets", id, *ruleset)
    return rulesets


def _insert_rounds(db: Connection, tables: dict[str, Rows], rulesets: Rows) -> None:
    """Insert each result's round. A lost one is reconstructed from its results and actions."""
    result_ids: dict[int, list[int]] = {}
    for id, row in sorted(tables["results"].items()):
        result_ids.setdefault(row[1], []).append(id)
    first_results = {round_id: tables["results"][ids[0]] for round_id, ids in result_ids.items()}
    round_counts = Counter(row[5] for row in first_results.values())
    round_numbers: Counter[str] = Counter()  # by match id
    for round_id, result in first_results.items():
        ruleset_id, match, seed = result[2], result[5], result[6]
        round_numbers[match] += 1
        if stored := tables["rounds"].get(round_id):
            _replace_row(db, "rounds", round_id, *stored[1:4], *(stored[4:] or [None]))
        else:
            rows = filter(None, map(tables["actions"].get, result_ids[round_id]))
            actions = [zlib.decompress(row[1]) for row in rows]
            fingerprint = compute_fingerprint(rulesets[ruleset_id], seed, actions)
            _replace_row(
                db, "rounds", round_id, round_numbers[match], round_counts[match], fingerprint, None
            )
