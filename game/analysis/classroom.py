"""A challenge's board: its standings, the ladder's results, and conflicts of authorship."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from game.analysis.comparison import get_agent_outcomes
from game.analysis.leaderboard import assign_ranks, find_unverified_ids, get_agent_labels
from game.core.errors import ArenaError
from game.core.formatting import format_count
from game.core.match import PlayerKind
from game.core.simulation import Outcome
from game.records.assistance import find_assistance
from game.records.challenge import Challenge
from game.records.ledger import Ledger, Result
from game.records.names import DELETED_PLAYER
from game.records.queries import RESULTS, build_filter
from game.records.setup import Setup
from game.services.agents import AgentProvider

# Two people can find the same solution in a turn-based game, but in a real-time game they do not
# change action at the same moves this many times.
MIN_DISTINCTIVE_ACTION_CHANGES = 20


@dataclass(frozen=True)
class ChallengeStanding:
    """One player's row on a challenge's leaderboard."""

    rank: int | None  # None for a ladder agent, which is shown only for reference
    player: str
    kind: PlayerKind
    scores: tuple[float | None, ...]  # the best score on each seed
    total: float
    move_counts: tuple[int | None, ...]  # of the games in `scores`, which rank a sprint
    sort_key: tuple[int, float, int]  # the count of played seeds, the total and the tiebreak

    def format_rounds(self, setup: Setup) -> list[str]:
        """Return the result on each seed, or "" for one that was not played."""
        return [
            "" if score is None else setup.spec.format_result(setup.full_rules, score, moves or 0)
            for score, moves in zip(self.scores, self.move_counts, strict=True)
        ]

    def format_total(self, setup: Setup) -> str:
        """Return the total move count if every game finished a sprint, or else the total score."""
        goal = setup.spec.sprint_goal(setup.full_rules)
        if goal and self.total == goal * len(self.scores):
            return format_count(sum(filter(None, self.move_counts)), "move")
        return setup.spec.format_score(self.total)


def get_challenge_standings(ledger: Ledger, challenge: Challenge) -> list[ChallengeStanding]:
    """Return the players, ranked by count of played seeds, then by the sum of their best scores."""
    standings = (
        _create_standing(challenge, player, kind, {seed: r.outcome for seed, r in best.items()})
        for (player, kind), best in _get_best_results(ledger, challenge).items()
    )
    entries = [(standing.sort_key, standing) for standing in standings]
    return [replace(standing, rank=rank) for rank, standing in assign_ranks(entries)]


def iterate_ladder_standings(
    ledger: Ledger, agent_provider: AgentProvider, challenge: Challenge
) -> Iterator[ChallengeStanding]:
    """Yield each ladder agent's unranked row. Seeds that the ledger has not cached are slow."""
    setup, seeds = challenge.setup, challenge.seeds
    for agent in agent_provider.list_agents(setup.spec, setup.rules):
        if agent.is_on_ladder and not agent.incompatibility:
            with suppress(ArenaError):  # an added env may fail
                outcomes = get_agent_outcomes(ledger, agent_provider, setup, agent, seeds)
                outcomes_by_seed = dict(zip(seeds, outcomes, strict=True))
                yield _create_standing(challenge, agent.name, "agent", outcomes_by_seed)


def merge_standings(
    standings: Sequence[ChallengeStanding], ladder: Sequence[ChallengeStanding]
) -> list[ChallengeStanding]:
    """Return a board's rows, best first. A row of `ladder` replaces that agent's stored games."""
    ladder_keys = {(standing.player, standing.kind) for standing in ladder}
    rows = [s for s in standings if (s.player, s.kind) not in ladder_keys] + [*reversed(ladder)]
    return sorted(rows, key=lambda standing: standing.sort_key, reverse=True)


def _create_standing(
    challenge: Challenge, player: str, kind: PlayerKind, outcomes: Mapping[int, Outcome]
) -> ChallengeStanding:
    """`outcomes` maps each played seed to its result."""
    rounds = [outcomes.get(seed) for seed in challenge.seeds]
    total = round(sum(o.score for o in outcomes.values()), challenge.setup.spec.score_decimals)
    return ChallengeStanding(
        None,
        player,
        kind,
        tuple(outcome.score if outcome else None for outcome in rounds),
        total,
        tuple(outcome.moves if outcome else None for outcome in rounds),
        (len(outcomes), total, sum(outcome.tiebreak for outcome in outcomes.values())),
    )


def get_next_seed(ledger: Ledger, challenge: Challenge, player: str) -> int | None:
    """Return the first seed on which `player` has no ranked game, and can still get one."""
    best_results = get_personal_bests(ledger, challenge, player)
    for seed in (seed for seed in challenge.seeds if seed not in best_results):
        assistance = find_assistance(ledger, challenge.setup, player, seed)
        if not assistance or assistance.expires_at:
            return seed
    return None


def _get_best_results(
    ledger: Ledger, challenge: Challenge, player: str | None = None
) -> dict[tuple[str, PlayerKind], dict[int, Result]]:
    """Return the best ranked result by (label, kind) and seed."""
    best_results: dict[tuple[str, PlayerKind], dict[int, Result]] = defaultdict(dict)
    labels = get_agent_labels(ledger, challenge.setup)
    unverified_ids = set(find_unverified_ids(ledger, challenge.setup))
    for result in ledger.get_results(
        challenge.setup, player=player, ranked=True, seeds=challenge.seeds, best_first=True
    ):
        if result.id not in unverified_ids:
            label = labels.get((result.kind, result.player, result.agent_version), result.player)
            best_results[label, result.kind].setdefault(result.seed, result)
    return best_results


def get_personal_bests(ledger: Ledger, challenge: Challenge, player: str) -> dict[int, Result]:
    return _get_best_results(ledger, challenge, player)[ledger.resolve_player(player), "human"]


@dataclass(frozen=True)
class Conflict:
    players: tuple[str, ...]
    summary: str  # a short label for a table cell
    message: str


def find_conflicts(ledger: Ledger, setup: Setup, seeds: Iterable[int]) -> list[Conflict]:
    """Return the conflicts among people's games under `setup` and on `seeds`."""
    where, parameters = build_filter(setup, kind="human", seeds=seeds)
    rows = ledger.query(
        "SELECT results.id, player, seed, pace, match, number, fingerprint, origin, "
        "(SELECT count(*) FROM results AS other WHERE other.round = results.round "
        "AND other.id < results.id) "
        f"FROM {RESULTS} JOIN rounds ON rounds.id = round WHERE {where} AND player != ? "
        "ORDER BY results.id",
        *parameters,
        DELETED_PLAYER,
    )
    games_by_fingerprint, origins = defaultdict(list), defaultdict(set)
    for id, player, seed, pace, match, number, fingerprint, origin, seat in rows:
        games_by_fingerprint[fingerprint, seat].append((id, player, seed, pace, (match, number)))
        if origin:
            origins[player].add(origin)
    copied_seeds: dict[tuple[str, ...], set[int]] = defaultdict(set)
    for games in games_by_fingerprint.values():
        id, _, seed, pace, _ = games[0]
        if len({game[1] for game in games}) == 1:
            continue
        is_distinctive = pace is not None and _is_distinctive(ledger, setup, id)
        players_by_recording = defaultdict(set)
        for _, player, _, _, round_key in games:
            players_by_recording[None if is_distinctive else round_key].add(player)
        for players in players_by_recording.values():
            if len(players) > 1:
                copied_seeds[tuple(sorted(players))].add(seed)
    return [
        *(_describe_copy(players, sorted(s)) for players, s in copied_seeds.items()),
        *(_describe_shared_name(player, len(o)) for player, o in origins.items() if len(o) > 1),
    ]


def summarize_conflicts(conflicts: Iterable[Conflict], player: str, kind: PlayerKind) -> str:
    """Return the text of a leaderboard row's conflict cell."""
    summaries = (c.summary for c in conflicts if kind == "human" and player in c.players)
    return ", ".join(dict.fromkeys(summaries))


def _is_distinctive(ledger: Ledger, setup: Setup, id: int) -> bool:
    actions = ledger.get_actions(setup, [id]).get(id, ())
    change_count = sum(not np.array_equal(a, b) for a, b in pairwise(actions))
    return change_count >= MIN_DISTINCTIVE_ACTION_CHANGES


def _describe_copy(players: tuple[str, ...], seeds: list[int]) -> Conflict:
    names = f"{', '.join(players[:-1])} and {players[-1]}"
    seed_list = f"seed{'s' * (len(seeds) > 1)} {', '.join(map(str, seeds))}"
    return Conflict(players, "same game", f"{names} handed in the same game on {seed_list}.")


def _describe_shared_name(player: str, origin_count: int) -> Conflict:
    return Conflict(
        (player,),
        "shared name",
        f"Games named {player} came from {origin_count} computers, so that row may mix people.",
    )
