"""The challenges that were made, played or handed in on this computer.

Each is a row of the ledger's `metadata` table: its code, and the time of its latest use.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from game.core.errors import ArenaError
from game.records.challenge import Challenge, parse_code
from game.records.ledger import Ledger
from game.records.queries import RESULTS, build_filter, insert_row, parse_stored_setup
from game.records.replay import format_timestamp

MAX_LISTED_CHALLENGES = 200
_KEY_PREFIX = "challenge "
_REMOVED = ""  # replaces the time


@dataclass(frozen=True)
class ListedChallenge:
    challenge: Challenge
    used_at: str  # ISO 8601, in UTC
    player_count: int


def record_challenge(ledger: Ledger, challenge: Challenge) -> None:
    """Move `challenge` to the top of the list. A ledger that cannot be written is ignored."""
    with suppress(ArenaError):
        _store_time(ledger, challenge, format_timestamp())


def remove_challenge(ledger: Ledger, challenge: Challenge) -> None:
    """Remove `challenge` from the list. Its games stay."""
    _store_time(ledger, challenge, _REMOVED)


def list_challenges(
    ledger: Ledger, parse: Callable[[str], Challenge] = parse_code
) -> list[ListedChallenge]:
    """Return the latest challenges, newest first, except any whose code `parse` rejects."""
    rows = ledger.query(
        "SELECT key, value FROM metadata WHERE key GLOB ? ORDER BY value DESC, rowid DESC",
        f"{_KEY_PREFIX}*",
    )
    entries = []
    for key, used_at in rows:
        with suppress(ArenaError):
            entries.append((parse(key.removeprefix(_KEY_PREFIX)), used_at))
    for challenge, played_at in _list_played_challenges(ledger):
        if not any(known.includes_challenge(challenge) for known, _ in entries):
            entries.append((challenge, played_at))
    entries.sort(key=lambda entry: entry[1], reverse=True)
    return [
        ListedChallenge(challenge, used_at, _count_players(ledger, challenge))
        for challenge, used_at in entries[:MAX_LISTED_CHALLENGES]
        if used_at != _REMOVED
    ]


def _store_time(ledger: Ledger, challenge: Challenge, used_at: str) -> None:
    key = _KEY_PREFIX + challenge.code
    ledger.database.write(lambda db: insert_row(db, "metadata", key, used_at, replace=True))


def _list_played_challenges(ledger: Ledger) -> list[tuple[Challenge, str]]:
    """Infer challenges whose code was not stored: only they have several rounds of one player."""
    rows = ledger.query(
        "SELECT game, rules_version, options, pace, seed - number + 1, planned, max(played_at) "
        f"FROM {RESULTS} JOIN rounds ON rounds.id = round WHERE planned > 1 AND kind = 'human' "
        "AND (SELECT count(*) FROM results AS other WHERE other.round = rounds.id) = 1 "
        "GROUP BY 1, 2, 3, 4, 5, 6 ORDER BY planned DESC LIMIT ?",
        MAX_LISTED_CHALLENGES,
    )
    challenges = []
    for *setup_fields, first_seed, round_count, played_at in rows:
        with suppress(ArenaError):
            setup = parse_stored_setup(*setup_fields)
            setup.require_current_rules()
            challenges.append((Challenge(setup, first_seed, round_count), played_at))
    return challenges


def _count_players(ledger: Ledger, challenge: Challenge) -> int:
    where, parameters = build_filter(challenge.setup, None, "human", True, challenge.seeds)
    sql = f"SELECT count(DISTINCT player) FROM results WHERE {where}"
    return ledger.query(sql, *parameters)[0][0]
