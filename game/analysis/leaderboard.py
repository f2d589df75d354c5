"""Leaderboards: one for each setup, with people and agents together."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from game.analysis.ratings import get_ladder_ratings
from game.analysis.release import RESERVED_NAMES, get_released_versions, is_new_name
from game.catalog import GAMES
from game.core.match import PlayerKind
from game.core.options import Options
from game.core.spec import GameSpec
from game.records.ledger import Ledger
from game.records.names import DELETED_PLAYER
from game.records.queries import (
    IS_VERIFIED,
    RULESET,
    build_filter,
    get_ruleset_key,
    parse_stored_setup,
)
from game.records.setup import Setup


@dataclass(frozen=True)
class Standing:
    rank: int  # ties share a rank
    player: str
    kind: PlayerKind
    best_score: float
    best_id: int  # of the first game that reached it
    mean_score: float
    game_count: int  # of ranked games
    wins: int  # of rounds against any opponent; of assisted rounds, only losses count
    draws: int
    losses: int
    label: str  # `player`, with a version number if an agent has several
    agent_version: str  # empty for a person
    best_moves: int  # the move count of the game `best_id`


def list_setups(ledger: Ledger, game: str | None = None, player: str | None = None) -> list[Setup]:
    """Return the setups with results, optionally of `game` or `player`, most recent first."""
    where, parameters = build_filter(game, player, "human" if player else None)
    rows = ledger.query(
        f"""
        SELECT game, rules_version, options, IIF(kind = 'human', pace, NULL) AS leaderboard_pace
        FROM (SELECT ruleset, kind, pace, max(id) AS latest FROM results WHERE {where}
            GROUP BY ruleset, kind, player, agent_version, pace)
        JOIN rulesets ON rulesets.id = ruleset
        GROUP BY ruleset, leaderboard_pace ORDER BY max(latest) DESC
        """,
        *parameters,
    )
    # Agents appear on every pace's leaderboard, so a paceless one is listed only if it is alone.
    paced_rulesets = {row[:3] for row in rows if row[3]}
    return [
        parse_stored_setup(*r)
        for r in rows
        if r[0] in GAMES and (r[3] or r[:3] not in paced_rulesets)
    ]


def select_setup(
    ledger: Ledger, spec: GameSpec, player: str, options: Options, pace: str | None
) -> Setup:
    """Return the requested setup or, if `player` has not played it, their latest compatible one."""
    requested = Setup.from_spec(spec, spec.rules(options), pace)
    candidates = [
        setup
        for setup in list_setups(ledger, spec.id, player)
        if setup.is_current
        and (pace is None or setup.pace == requested.pace)
        and (not options or setup.rules == requested.rules)
    ]
    return requested if requested in candidates or not candidates else candidates[0]


def get_leaderboard(ledger: Ledger, setup: Setup) -> list[Standing]:
    """Return the players with a ranked game, by best score or, with several seats, net wins."""
    where, parameters = build_filter(setup)
    rows = ledger.query(
        f"""
        WITH unverified AS (SELECT value FROM json_each(?)),
        excluded AS (
            SELECT id FROM results
            WHERE round IN (SELECT round FROM results WHERE id IN unverified)
        )
        SELECT totals.*, (
            SELECT json_array(score, tiebreak, -id, moves) FROM results
            WHERE ruleset = totals.ruleset AND kind = totals.kind AND player = totals.player
                AND agent_version = totals.agent_version AND id NOT IN unverified
                AND ranked AND score = totals.best AND (pace IS ? OR kind = 'agent')
            ORDER BY tiebreak DESC, id LIMIT 1
        )
        FROM (
            SELECT ruleset, player, kind, agent_version, max(score) FILTER (WHERE ranked) AS best,
                total(score) FILTER (WHERE ranked), sum(ranked),
                count(*) FILTER (WHERE verdict = 'win' AND NOT assisted AND id NOT IN excluded),
                count(*) FILTER (WHERE verdict = 'draw' AND NOT assisted AND id NOT IN excluded),
                count(*) FILTER (WHERE verdict = 'loss' AND id NOT IN excluded)
            FROM results WHERE {where} AND player != ? AND id NOT IN unverified
            GROUP BY kind, player, agent_version
        ) AS totals
        """,
        json.dumps(find_unverified_ids(ledger, setup)),
        setup.pace,
        *parameters,
        DELETED_PLAYER,
    )
    labels, groups, versions = get_agent_labels(ledger, setup), defaultdict(list), {}
    for _, player, kind, version, _, *totals, best_json in rows:
        label = labels.get((kind, player, version), player)
        groups[player, kind, label].append((totals, best_json))
        versions[player, kind, label] = version
    entries = []
    for (player, kind, label), group in groups.items():
        total, count, wins, draws, losses = map(sum, zip(*(t for t, _ in group), strict=True))
        if count:
            best, tiebreak, negated_id, moves = max(
                json.loads(best_json) for _, best_json in group if best_json
            )
            sort_key = (wins - losses, wins) if setup.seat_count > 1 else (best, tiebreak)
            fields = player, kind, best, -negated_id, total / count, count, wins, draws, losses
            entries.append((sort_key, (*fields, label, versions[player, kind, label], moves)))
    return [Standing(rank, *fields) for rank, fields in assign_ranks(entries)]


def get_agent_labels(ledger: Ledger, setup: Setup) -> dict[tuple[str, str, str], str]:
    """Return a label by (kind, name, version): the name, and " (vN)" if there are several.

    Results with the same label share a row. Versions are numbered in order of first result.
    """
    rows = ledger.query(
        f"SELECT player, agent_version FROM results WHERE ruleset = {RULESET} AND kind = 'agent' "
        "AND id NOT IN (SELECT value FROM json_each(?)) "
        "GROUP BY player, agent_version ORDER BY min(id)",
        *get_ruleset_key(setup),
        json.dumps(find_unverified_ids(ledger, setup)),
    )
    versions: dict[str, list[str]] = defaultdict(list)
    for name, version in rows:
        versions[name].append(version)
    labels = {}
    for name, agent_versions in versions.items():
        # An unversioned result is of the release, so it shares a row with a released version.
        released_versions = get_released_versions(setup.game, name).values()
        identities = {v: "" if v in released_versions else v for v in agent_versions}
        numbered = list(dict.fromkeys(identities.values()))
        for version, identity in identities.items():
            number = numbered.index(identity) + 1
            labels["agent", name, version] = f"{name} (v{number})" if numbered[1:] else name
    return labels


def find_unverified_ids(ledger: Ledger, setup: Setup) -> list[int]:
    """Return the ids of results that carry a shipped agent's name without proof that it played.

    An unversioned result under a name that is new since the release is of a user's agent.
    """
    new_names = [
        name for name in get_ladder_ratings(setup.spec.file_id) if is_new_name(setup.game, name)
    ]
    rows = ledger.query(
        f"""
        SELECT id FROM results AS subject WHERE ruleset = {RULESET} AND kind = 'agent'
            AND player IN (SELECT value FROM json_each(?))
            AND (agent_version != '' OR player NOT IN (SELECT value FROM json_each(?)))
            AND NOT {IS_VERIFIED.format("subject")}
        """,
        *get_ruleset_key(setup),
        json.dumps([*RESERVED_NAMES, *new_names]),
        json.dumps(new_names),
    )
    return [id for (id,) in rows]


def assign_ranks(entries: Sequence[tuple[tuple, Any]]) -> list[tuple[int, Any]]:
    """Return (rank, item) for each (sort key, item), best first. Ties share a rank: 1, 2, 2, 4."""
    ranks: dict[tuple, int] = {}
    sorted_entries = sorted(entries, key=lambda entry: entry[0], reverse=True)
    return [
        (ranks.setdefault(sort_key, rank), item)
        for rank, (sort_key, item) in enumerate(sorted_entries, 1)
    ]
