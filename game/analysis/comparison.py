"""Paired comparison of a person with each agent, on the seeds that the person played."""

import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import permutations
from queue import Empty, SimpleQueue
from sqlite3 import Connection
from statistics import fmean
from threading import Thread
from typing import Any, Literal

from game.analysis.ladder import (
    ProgressCallback,
    compute_mean_sprint_moves,
    has_default_rules,
    list_sprint_moves,
)
from game.analysis.significance import (
    MIN_VERDICT_GAMES,
    ComparisonVerdict,
    classify_record,
    compute_paired_interval,
)
from game.core.errors import ArenaError
from game.core.formatting import format_count
from game.core.match import RESIGNED_ENDINGS, find_winner
from game.core.simulation import Outcome
from game.records.ledger import Ledger, Result
from game.records.queries import RULESET, ensure_ruleset_id, get_ruleset_key
from game.records.replay import serialize_outcome
from game.records.setup import Setup
from game.services.agents import AgentInfo, AgentProvider

MAX_GAMES = 500  # the most recent, since older games do not reflect current skill
TREND_GAMES = 10
_PARTIAL_RESULT_DELAY_SECONDS = 0.1  # cached agents finish sooner, and cause no partial result

# The statistic that is compared. Where the seed has no effect, games are retries of one instance
# and not a random sample, so only the best score is meaningful.
type Basis = Literal["mean", "best"]
type _AgentResult = list[Outcome] | str  # an outcome for each seed, or why the agent cannot play


@dataclass(frozen=True)
class AgentComparison:
    """One agent's games on the person's seeds. Differences and counts are the person's."""

    name: str
    is_on_ladder: bool
    scores: tuple[float, ...]
    mean: float
    difference: float  # of the means
    best: float
    best_difference: float
    interval: tuple[float, float] | None  # for `difference`
    wins: int
    draws: int
    losses: int
    verdict: ComparisonVerdict
    sprint_moves: float | None  # from `compute_mean_sprint_moves`
    sprint_move_counts: tuple[int, ...]  # of the finished sprints


@dataclass(frozen=True)
class Comparison:
    setup: Setup
    player: str
    seeds: tuple[int, ...]  # in the order played
    scores: tuple[float, ...]
    opponents: tuple[AgentComparison, ...]  # the ladder in ascending order, then the other agents
    skipped: dict[str, str]  # agent name -> why it could not play
    sprint_moves: float | None = None  # from `compute_mean_sprint_moves`
    sprint_move_counts: tuple[int, ...] = ()  # of the finished sprints, in the order played

    @property
    def is_sprint(self) -> bool:
        return self.setup.spec.sprint_goal(self.setup.rules) is not None

    @property
    def game_count(self) -> int:
        return len(self.scores)

    @property
    def mean(self) -> float | None:
        return fmean(self.scores) if self.scores else None

    @property
    def best(self) -> float | None:
        return max(self.scores, default=None)

    @property
    def basis(self) -> Basis:
        return _get_basis(self.setup)

    def get_score_and_lead(self, opponent: AgentComparison) -> tuple[float, float]:
        """Return the opponent's score and the person's lead, as means or bests, by `basis`."""
        if self.basis == "best":
            return opponent.best, opponent.best_difference
        return opponent.mean, opponent.difference

    @property
    def trend_values(self) -> Sequence[float]:
        """The move counts of the finished sprints if there are any, or else `scores`."""
        return self.sprint_move_counts or self.scores

    @property
    def moving_average(self) -> list[float]:
        """The moving average of `trend_values` over TREND_GAMES games."""
        values = self.trend_values
        ends = range(1, len(values) + 1)
        return [fmean(values[max(0, end - TREND_GAMES) : end]) for end in ends]

    @property
    def summary(self) -> str:
        """A summary of the person's position on the ladder."""
        if self.basis == "best" and not self.game_count:
            return f"Too few games: {self.player} needs to finish one, without help."
        if self.basis == "mean" and self.game_count < MIN_VERDICT_GAMES:
            remaining = format_count(MIN_VERDICT_GAMES - self.game_count, "more game")
            return (
                f"Too few games: {self.player} needs to finish at least {remaining} "
                "on new seeds, without help."
            )
        ladder = [
            opponent for opponent in self.opponents if opponent.is_on_ladder
        ] or self.opponents
        if not ladder:
            return f"No agent can play under these rules, so {self.player} has no rival."
        ahead, level, close, behind, undecided = (
            [opponent.name for opponent in ladder if opponent.verdict == verdict]
            for verdict in ("ahead", "level", "close", "behind", "too early")
        )
        clauses = [
            *(f"ahead of {name}" for name in ahead[-1:]),
            *(f"close to {name}" for name in close[-1:]),
            *(f"level with {name}" for name in level[-1:]),
            *(f"behind {name}" for name in behind[:1]),
        ]
        if not clauses:
            return f"{self.game_count} games are too few to tell where {self.player} stands."
        subject = f"{self.player}'s best score" if self.basis == "best" else self.player
        sentence = f"{subject} is {_join_phrases(clauses)}"
        if undecided:
            sentence += f"; against {_join_phrases(undecided)} there are too few games to tell"
        return f"{sentence}."

    def to_dict(self) -> dict[str, Any]:
        def describe_sprint(moves: float | None) -> dict[str, float | None]:
            return {"sprint_moves": moves} if self.is_sprint else {}

        return {
            "game": self.setup.game,
            "player": self.player,
            "options": self.setup.canonical_rules,
            "pace": self.setup.pace,
            "sentence": self.summary,
            "games": self.game_count,
            "basis": self.basis,
            "mean": self.mean,
            "best": self.best,
            **describe_sprint(self.sprint_moves),
            "seeds": self.seeds,
            "scores": self.scores,
            "agents": [
                {"agent": r.name, "mean": r.mean, "difference": r.difference, "ci95": r.interval}
                | {"best": r.best, "best_difference": r.best_difference}
                | {"wins": r.wins, "draws": r.draws, "losses": r.losses}
                | {"verdict": r.verdict, "scores": r.scores}
                | describe_sprint(r.sprint_moves)
                for r in self.opponents
            ],
            "skipped": self.skipped,
        }


def compare_player(
    ledger: Ledger,
    agent_provider: AgentProvider,
    setup: Setup,
    player: str,
    on_progress: ProgressCallback = lambda completed_count, total_count: None,
    on_partial_result: Callable[[Comparison], None] | None = None,
) -> Comparison:
    """Compare `player` with each agent. Uncached seeds are slow; `on_progress` counts agents.

    While others still play, `on_partial_result` receives the agents that have finished.
    """
    if setup.seat_count > 1:
        raise ArenaError(
            f"{setup.spec.title} has no solo scores to compare. "
            f"`arena scores {setup.game}` shows wins, losses and ratings."
        )
    setup.require_current_rules()
    setup.require_reproducible()
    games = (
        _select_recent_attempts(ledger, setup, player)
        if _get_basis(setup) == "best"
        else _select_first_attempts(ledger, setup, player)
    )
    agents = agent_provider.list_agents(setup.spec, setup.rules) if games else []
    results: dict[AgentInfo, _AgentResult] = {}
    pending_agents = iter(agents)  # shared by the threads
    finished_agents = SimpleQueue[tuple[AgentInfo, _AgentResult | BaseException]]()

    def play_agents() -> None:
        seeds = [game.seed for game in games]
        for agent in pending_agents:
            result: _AgentResult | BaseException
            try:
                result = agent.incompatibility or get_agent_outcomes(
                    ledger, agent_provider, setup, agent, seeds
                )
            except BaseException as error:
                result = str(error) if isinstance(error, ArenaError) else error
            finished_agents.put((agent, result))

    def build_result() -> Comparison:
        ordered_results = {agent: results[agent] for agent in agents if agent in results}
        return _build_comparison(setup, player, games, ordered_results)

    # A batch's kernels release the GIL. Any other env gains nothing, and may not be thread-safe.
    thread_count = (os.process_cpu_count() or 1) if setup.spec.batched_env else 1
    for _ in range(thread_count):
        Thread(target=play_agents, daemon=True).start()  # an executor would delay Ctrl-C
    reported_count = 0
    on_progress(0, len(agents))
    while len(results) < len(agents):
        try:
            agent, result = finished_agents.get(timeout=_PARTIAL_RESULT_DELAY_SECONDS)
        except Empty:
            if on_partial_result and reported_count < len(results):
                reported_count = len(results)
                on_partial_result(build_result())
            continue
        if isinstance(result, BaseException):
            raise result
        results[agent] = result
        on_progress(len(results), len(agents))
    return build_result()


def _build_comparison(
    setup: Setup, player: str, games: Sequence[Result], results: Mapping[AgentInfo, _AgentResult]
) -> Comparison:
    seeds, player_outcomes = tuple(game.seed for game in games), [game.outcome for game in games]
    skipped = {agent.name: result for agent, result in results.items() if isinstance(result, str)}
    agent_outcomes = {a: result for a, result in results.items() if not isinstance(result, str)}
    all_scores = [outcome.score for outcomes in agent_outcomes.values() for outcome in outcomes]
    opponents = [
        _compare_outcomes(setup, agent, player_outcomes, outcomes, all_scores)
        for agent, outcomes in agent_outcomes.items()
    ]
    if not has_default_rules(setup.spec, setup.rules):  # the shipped order may not hold
        ladder = [opponent for opponent in opponents if opponent.is_on_ladder]
        ladder.sort(key=lambda o: (o.mean, o.losses - o.wins))
        if setup.spec.sprint_goal(setup.rules):  # the mean score ignores speed
            net_wins = _count_net_wins(agent_outcomes)
            ladder.sort(key=lambda opponent: net_wins[opponent.name])
        opponents = ladder + [opponent for opponent in opponents if not opponent.is_on_ladder]
    scores = tuple(outcome.score for outcome in player_outcomes)
    sprint_moves = compute_mean_sprint_moves(setup.spec, setup.rules, player_outcomes)
    move_counts = tuple(list_sprint_moves(setup.spec, setup.rules, player_outcomes))
    return Comparison(
        setup, player, seeds, scores, tuple(opponents), skipped, sprint_moves, move_counts
    )


def _count_net_wins(agent_outcomes: Mapping[AgentInfo, Sequence[Outcome]]) -> Counter[str]:
    """Return each ladder agent's wins minus losses against the others, paired by seed."""
    keys = {
        agent.name: list(map(_get_rank_key, outcomes))
        for agent, outcomes in agent_outcomes.items()
        if agent.is_on_ladder
    }
    net_wins: Counter[str] = Counter()
    for name, other_name in permutations(keys, 2):
        pairs = zip(keys[name], keys[other_name], strict=True)
        net_wins[name] += sum((key > other_key) - (key < other_key) for key, other_key in pairs)
    return net_wins


def _get_basis(setup: Setup) -> Basis:
    return "best" if setup.spec.is_deterministic(setup.rules) else "mean"


def _select_first_attempts(ledger: Ledger, setup: Setup, player: str) -> list[Result]:
    """Return the first game on each seed. A retry is not an independent sample.

    That also holds after an attempt that was assisted, abandoned or at another pace.
    """
    results = ledger.get_results(setup.game, player=player, kind="human")
    first_attempts = {  # the oldest is written last
        result.seed: result
        for result in _sort_by_time(results)[::-1]
        if (result.setup.rules_version, result.setup.rules) == (setup.rules_version, setup.rules)
    }
    ranked = [r for r in first_attempts.values() if r.ranked and r.setup == setup]
    return _sort_by_time(ranked)[-MAX_GAMES:]


def _select_recent_attempts(ledger: Ledger, setup: Setup, player: str) -> list[Result]:
    """Return the latest ranked games, retries included, and the best game however old it is."""
    results = _sort_by_time(ledger.get_results(setup, player=player, kind="human", ranked=True))
    if len(results) <= MAX_GAMES:
        return results
    best = max(results, key=lambda result: _get_rank_key(result.outcome))
    latest = results[-MAX_GAMES:]
    return latest if best in latest else [best, *latest[1:]]


def _sort_by_time(results: list[Result]) -> list[Result]:
    return sorted(results, key=lambda result: (result.played_at, result.id))


def _get_rank_key(outcome: Outcome) -> tuple[float, int]:
    return outcome.score, outcome.tiebreak


def read_cached_outcomes(ledger: Ledger, setup: Setup, agent: AgentInfo) -> dict[int, Outcome]:
    """Return the outcomes that `get_agent_outcomes` has stored for `agent`, by seed."""
    rows = ledger.query(
        "SELECT seed, score, moves, ending, tiebreak FROM agent_outcomes "
        f"WHERE ruleset = {RULESET} AND agent = ? AND version = ?",
        *get_ruleset_key(setup),
        agent.name,
        agent.version,
    )
    return {seed: Outcome(*outcome) for seed, *outcome in rows}


def get_agent_outcomes(
    ledger: Ledger,
    agent_provider: AgentProvider,
    setup: Setup,
    agent: AgentInfo,
    seeds: Sequence[int],
) -> list[Outcome]:
    """Return the outcome of `agent` on each of `seeds`, playing those that are not cached."""
    cached = read_cached_outcomes(ledger, setup, agent)
    missing_seeds = [seed for seed in dict.fromkeys(seeds) if seed not in cached]
    if missing_seeds:
        outcomes = agent_provider.evaluate_agent(setup.spec, agent.name, setup.rules, missing_seeds)
        new_outcomes = dict(zip(missing_seeds, outcomes, strict=True))
        if any(outcome.ending in RESIGNED_ENDINGS for outcome in outcomes):
            raise ArenaError("It did not finish its games.")
        if agent.version:
            with suppress(ArenaError):  # a failed write only causes recomputation
                ledger.database.write(lambda db: _cache_outcomes(db, setup, agent, new_outcomes))
        cached |= new_outcomes
    return [cached[seed] for seed in seeds]


def _cache_outcomes(
    db: Connection, setup: Setup, agent: AgentInfo, outcomes: dict[int, Outcome]
) -> None:
    key = ensure_ruleset_id(db, setup), agent.name, agent.version
    db.executemany(
        "INSERT OR REPLACE INTO agent_outcomes VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        [(*key, seed, *serialize_outcome(outcome).values()) for seed, outcome in outcomes.items()],
    )


def _compare_outcomes(
    setup: Setup,
    agent: AgentInfo,
    player_outcomes: Sequence[Outcome],
    agent_outcomes: Sequence[Outcome],
    all_scores: Sequence[float],
) -> AgentComparison:
    player_scores = [outcome.score for outcome in player_outcomes]
    scores = tuple(outcome.score for outcome in agent_outcomes)
    winners = [find_winner(pair) for pair in zip(player_outcomes, agent_outcomes, strict=True)]
    wins, draws, losses = winners.count(0), winners.count(None), winners.count(1)
    difference = round(fmean(player_scores) - fmean(scores), 9)
    player_best, best = (max(side, key=_get_rank_key) for side in (player_outcomes, agent_outcomes))
    if _get_basis(setup) == "best":
        verdicts: dict[int | None, ComparisonVerdict] = {0: "ahead", None: "level", 1: "behind"}
        interval, verdict = None, verdicts[find_winner([player_best, best])]
    else:
        interval = compute_paired_interval(
            player_scores, scores, all_scores, setup.spec.score_bounds(setup.rules)
        )
        verdict = classify_record(wins, draws, losses)
        if agent.name == "solver" and setup.spec.has_exact_solver(setup.rules):
            # No policy has a higher expected score, so a higher sample mean is chance.
            interval = interval and (min(interval[0], 0.0), min(interval[1], 0.0))
            if verdict == "ahead" and difference > 0:
                verdict = "too early"
    return AgentComparison(
        name=agent.name,
        is_on_ladder=agent.is_on_ladder,
        scores=scores,
        mean=fmean(scores),
        difference=difference,
        best=best.score,
        best_difference=round(player_best.score - best.score, 9),
        interval=interval,
        wins=wins,
        draws=draws,
        losses=losses,
        verdict=verdict,
        sprint_moves=compute_mean_sprint_moves(setup.spec, setup.rules, agent_outcomes),
        sprint_move_counts=tuple(list_sprint_moves(setup.spec, setup.rules, agent_outcomes)),
    )


def _join_phrases(phrases: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))
