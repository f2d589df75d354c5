"""A person's attempts at campaign levels and daily puzzles, for stars, medals and streaks.

A result does not say what kind of assistance it had, or in which time zone it was played, so each
attempt stores an `AttemptInfo` beside its result.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from game.records.ledger import Ledger, Result
from game.records.queries import build_filter, insert_row, parse_stored_setup
from game.records.setup import Setup


@dataclass(frozen=True)
class AttemptInfo:
    started_on: date  # the local date of the first move
    is_advised: bool  # it had assistance other than undo, and so earns no star or medal


@dataclass(frozen=True)
class Attempt:
    result: Result
    info: AttemptInfo


def record_attempt(ledger: Ledger, result_id: int, info: AttemptInfo) -> None:
    row = result_id, info.started_on.isoformat(), info.is_advised
    ledger.database.write(lambda db: insert_row(db, "attempts", *row))


def list_attempts(ledger: Ledger, setup: Setup, player: str) -> list[Attempt]:
    """Return the games of `player` under `setup`, oldest first."""
    return _select_attempts(ledger, *build_filter(setup, player, "human"))


def group_attempts[Key](
    ledger: Ledger, game_id: str, player: str, find_key: Callable[[Setup], Key | None]
) -> dict[Key, list[Attempt]]:
    """Return the games of `player` by the key of their setup, oldest first.

    Games whose key is None are not read, so any number of free games costs little.
    """
    keys = {
        ruleset_id: key
        for ruleset_id, setup in get_played_setups(ledger, game_id, player).items()
        if (key := find_key(setup)) is not None
    }
    where, parameters = build_filter(None, player, "human")
    where += " AND ruleset IN (SELECT value FROM json_each(?))"
    parameters.append(json.dumps(list(keys)))
    ruleset_ids = dict(ledger.query(f"SELECT id, ruleset FROM results WHERE {where}", *parameters))
    groups: dict[Key, list[Attempt]] = {}
    for attempt in _select_attempts(ledger, where, parameters):
        if ruleset_id := ruleset_ids.get(attempt.result.id):  # else it was stored meanwhile
            groups.setdefault(keys[ruleset_id], []).append(attempt)
    return groups


def get_played_setups(ledger: Ledger, game_id: str, player: str) -> dict[int, Setup]:
    """Return the setups, with no pace, under which `player` has a game, by ruleset id."""
    where, parameters = build_filter(None, player, "human")
    rows = ledger.query(
        "SELECT id, rules_version, options FROM rulesets WHERE game = ? "
        f"AND EXISTS (SELECT 1 FROM results WHERE ruleset = rulesets.id AND {where})",
        game_id,
        *parameters,
    )
    return {
        id: parse_stored_setup(game_id, version, options, None) for id, version, options in rows
    }


def _select_attempts(ledger: Ledger, where: str, parameters: list[Any]) -> list[Attempt]:
    results = ledger.select_results(f"{where} ORDER BY results.id", *parameters)
    infos = {
        result_id: AttemptInfo(date.fromisoformat(started_on), bool(is_advised))
        for result_id, started_on, is_advised in ledger.query(
            "SELECT result, started_on, advised FROM attempts "
            f"JOIN results ON results.id = result WHERE {where}",
            *parameters,
        )
    }
    return [Attempt(result, infos.get(result.id) or _infer_info(result)) for result in results]


def _infer_info(result: Result) -> AttemptInfo:
    """Return the info of a result that was imported, or stored before ledger format 3."""
    try:
        started_on = datetime.fromisoformat(result.played_at).astimezone().date()
    except ValueError, OverflowError, OSError:  # outside the platform's range of local times
        started_on = date.min
    return AttemptInfo(started_on, is_advised=result.assisted)
