"""Measures the user's agents on the seeds of the shipped agents' scores, and caches the results.

The cache key is the agent's version, so a score follows its file and not its name. In a game with
several seats the score is a rating, but `AgentInfo.rating` stays None: people are rated only
against shipped agents.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

from game.analysis.ladder import (
    compute_mean_sprint_moves,
    get_cache_path,
    get_shipped_versions,
    measure_ladder,
    read_cache,
    write_cache,
)
from game.analysis.ratings import compute_ratings, count_pair_results
from game.core.errors import ArenaError
from game.core.match import RESIGNED_ENDINGS
from game.core.options import Options
from game.core.seeds import FIRST_TEST_SEED
from game.core.simulation import Outcome
from game.core.spec import GameSpec
from game.runtime.paths import get_data_directory
from game.services.agents import AgentInfo, AgentProvider

SCORE_GAME_COUNT = 1000  # for shipped agents too
MAX_CPU_SECONDS = 30  # per agent; a slow agent plays only the first of those games
_RATING_SEED_COUNT = 50  # per opponent; each is played once per seat
_FIRST_BATCH_SIZE, _BATCH_GROWTH = 2, 10


def apply_cached_scores(
    spec: GameSpec, rules: Options, agents: Sequence[AgentInfo]
) -> list[AgentInfo]:
    """Return `agents` with the scores under `rules` that have been measured, without playing."""
    unscored = list_unscored_agents(agents)
    return [
        _apply_score(agent, read_cache(_get_score_path(spec, rules, agent, agents)))
        if agent in unscored
        else agent
        for agent in agents
    ]


def list_unscored_agents(agents: Sequence[AgentInfo]) -> list[AgentInfo]:
    """Return the user's agent files that can play, and have no score yet."""
    return [
        agent
        for agent in agents
        if agent.version and agent.score is None and not (agent.is_shipped or agent.incompatibility)
    ]


def measure_score(
    agent_provider: AgentProvider, spec: GameSpec, rules: Options, agent: AgentInfo
) -> AgentInfo:
    """Return `agent` with its score under `rules`, or raise ArenaError if it cannot play."""
    if spec.seat_count(rules) == 1:
        agents, values = [], _measure_mean(agent_provider, spec, rules, agent.name)
    else:
        agents = measure_ladder(agent_provider, spec, rules)
        values = _measure_rating(agent_provider, spec, rules, agent.name, agents)
    write_cache(_get_score_path(spec, rules, agent, agents), values)
    return _apply_score(agent, values)


def _measure_mean(
    agent_provider: AgentProvider, spec: GameSpec, rules: Options, name: str
) -> dict[str, Any]:
    outcomes: list[Outcome] = []

    def play_seeds(indices: range) -> None:
        seeds = [FIRST_TEST_SEED + index for index in indices]
        outcomes.extend(agent_provider.evaluate_agent(spec, name, rules, seeds))

    _play_within_budget(play_seeds, 1 if spec.is_deterministic(rules) else SCORE_GAME_COUNT)
    return {
        "score": round(fmean(outcome.score for outcome in outcomes), 3),
        "sprint_moves": compute_mean_sprint_moves(spec, rules, outcomes),
        "games": len(outcomes),
    }


def _measure_rating(
    agent_provider: AgentProvider,
    spec: GameSpec,
    rules: Options,
    name: str,
    agents: Sequence[AgentInfo],
) -> dict[str, Any]:
    """Rate the agent `name` against copies of each ladder agent but the solver, which is slow."""
    ratings = {
        agent.name: agent.rating
        for agent in agents
        if agent.is_on_ladder and agent.rating is not None and agent.name != "solver"
    }
    if not ratings:
        raise ArenaError("There is no rated opponent under these rules.")
    seat_count = spec.seat_count(rules)
    games: dict[tuple[str, ...], list[Sequence[Outcome]]] = {
        (name, *[opponent] * (seat_count - 1)): [] for opponent in ratings
    }

    def play_seeds(indices: range) -> None:
        game_indices = range(indices.start * seat_count, indices.stop * seat_count)
        for group, played in games.items():
            played += agent_provider.play_games(spec, group, rules, FIRST_TEST_SEED, game_indices)
            if any(outcome.ending in RESIGNED_ENDINGS for outcome, *_ in played):
                raise ArenaError("It did not finish its games.")

    _play_within_budget(play_seeds, _RATING_SEED_COUNT)
    rating = compute_ratings(count_pair_results(games), ratings)[name]
    return {"score": rating, "sprint_moves": None, "games": sum(map(len, games.values()))}


def _play_within_budget(play_seeds: Callable[[range], None], seed_count: int) -> None:
    """Play growing batches of seed indices, as many as are expected to fit in MAX_CPU_SECONDS."""
    played_count = min(_FIRST_BATCH_SIZE, seed_count)
    play_seeds(range(played_count))  # untimed, because it loads libraries and compiles code
    remaining_seconds, batch_size = float(MAX_CPU_SECONDS), played_count
    while (batch_size := min(batch_size, seed_count - played_count)) > 0:
        start_time = time.process_time()
        play_seeds(range(played_count, played_count + batch_size))
        played_count += batch_size
        seconds = max(time.process_time() - start_time, 1e-3)
        remaining_seconds -= seconds
        batch_size = int(batch_size * min(_BATCH_GROWTH, remaining_seconds / seconds))


def _apply_score(agent: AgentInfo, values: Any) -> AgentInfo:
    match values:
        case {
            "score": float() | int() as score,
            "sprint_moves": float() | None as sprint_moves,
            "games": int(game_count),
        }:
            return replace(
                agent, score=score, sprint_moves=sprint_moves, score_game_count=game_count
            )
    return agent  # the cache file is missing or corrupt


def _get_score_path(
    spec: GameSpec, rules: Options, agent: AgentInfo, agents: Sequence[AgentInfo]
) -> Path:
    opponent_versions = get_shipped_versions(agents) if spec.seat_count(rules) > 1 else {}
    file_name = get_cache_path(spec, rules, {**opponent_versions, "": agent.version}).name
    return get_data_directory() / "agent-scores" / file_name
