"""Assistance that a person received, which also applies to their later attempts at that game."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

from game.records.ledger import Ledger
from game.records.names import casefold_name
from game.records.queries import RULESET, ensure_ruleset_id, get_ruleset_key, insert_row
from game.records.replay import format_timestamp
from game.records.setup import Setup

type AssistanceKind = Literal["hint", "undo", "take-over", "review", "ghost"]

# Where the seed has no effect there is no other seed to rank on, so assistance expires.
DETERMINISTIC_COOLDOWN = timedelta(hours=1)


@dataclass(frozen=True)
class Assistance:
    kind: AssistanceKind | None  # None if only the `assisted` flag of a stored game is known
    expires_at: datetime | None = None  # None if it applies to the seed permanently


def record_assistance(
    ledger: Ledger, setup: Setup, player: str, seed: int, kind: AssistanceKind
) -> None:
    ledger.database.write(
        lambda db: insert_row(
            db,
            "assistance",
            ensure_ruleset_id(db, setup),
            casefold_name(player),
            seed,
            kind,
            format_timestamp(),
        )
    )


def find_assistance(
    ledger: Ledger, setup: Setup, player: str, seed: int, *, ignore_undo: bool = False
) -> Assistance | None:
    """Return the latest assistance that prevents `player` from ranking on `seed`, at any pace."""
    is_deterministic = setup.spec.is_deterministic(setup.rules)
    rows = ledger.query(
        f"SELECT kind, received_at FROM assistance WHERE ruleset = {RULESET} AND player = ? "
        "AND (seed = ? OR ?) AND NOT (kind = 'undo' AND ?) "
        "ORDER BY received_at DESC, rowid DESC LIMIT 1",
        *get_ruleset_key(setup),
        casefold_name(player),
        seed,
        is_deterministic,
        ignore_undo,
    )
    for kind, received_at in rows:
        if not is_deterministic:
            return Assistance(kind)
        expires_at = datetime.fromisoformat(received_at) + DETERMINISTIC_COOLDOWN
        return Assistance(kind, expires_at) if datetime.now(UTC) < expires_at else None
    # Imported games and those from ledger format 1 have no `assistance` row. In a real-time
    # game the flag may only mean too many pauses, which does not apply to a later attempt.
    if setup.turn_based and not is_deterministic:
        results = ledger.get_results(setup, player=player, kind="human", seeds=[seed])
        if any(result.assisted for result in results):
            return Assistance(None)
    return None


def describe_assistance(assistance: Assistance, verb: str = "rank") -> str:
    """Return why a new game does not `verb`, and when games do again if the cause expires."""
    cause = f"an earlier {assistance.kind or 'assisted game'}"
    if assistance.expires_at is None:
        return f"Assisted by {cause}: this seed does not {verb}"
    minutes = math.ceil((assistance.expires_at - datetime.now(UTC)) / timedelta(minutes=1))
    return f"Assisted by {cause}: new games {verb} in {max(minutes, 1)} min"
