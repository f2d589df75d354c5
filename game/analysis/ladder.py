"""The shipped agents' scores, ratings and order under given rules.

The values for the default rules, and for some others, ship in `assets`. The remaining rules are
measured on demand, and cached.
"""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, cmp_to_key
from pathlib import Path
from statistics import fmean
from typing import Any

from game.analysis.ratings import (
    ANCHOR_RATING,
    GroupGames,
    compute_ratings,
    count_pair_results,
    get_ladder_ratings,
    make_groups,
)
from game.core.errors import ArenaError
from game.core.options import Options
from game.core.seeds import FIRST_TEST_SEED
from game.core.simulation import Outcome
from game.core.spec import GameSpec
from game.records.replay import serialize_outcome
from game.runtime.files import write_atomically
from game.runtime.paths import get_asset_path, get_cache_directory
from game.services.agents import AgentInfo, AgentProvider, add_predecessors

type ProgressCallback = Callable[[int, int], None]  # completed count, total count
# By agent name: its `score`, `rating` and `sprint_moves`, as in `AgentInfo`.
type Measurements = Mapping[str, Mapping[str, Any]]

_METHOD_VERSION = 2  # part of the cache key: increment it when the measurement changes
_MIN_GAMES, _MAX_GAMES = 6, 400  # per group
_MOVE_BUDGET = 200_000  # divided among the groups; it sets their game counts within those limits
_RATING_TOLERANCE = 1.0  # the ratings of agents with identical results differ by less than this


def apply_ladder(spec: GameSpec, rules: Options, agents: Sequence[AgentInfo]) -> list[AgentInfo]:
    """Return `agents` with their scores, ratings and order under `rules`, without playing.

    Under rules that have not been measured, scores and ratings are None.
    """
    if has_default_rules(spec, rules):
        ratings = get_ladder_ratings(spec.file_id)
        measurements: Measurements = {
            agent.name: {"score": agent.score, "rating": ratings.get(agent.name)}
            for agent in add_predecessors(agents)
        }
    else:
        measurements = (
            find_shipped_measurements(spec, rules, agents)
            or read_cache(get_cache_path(spec, rules, get_shipped_versions(agents)))
            or {}
        )
    return _apply_measurements(agents, measurements)


def find_shipped_measurements(
    spec: GameSpec, rules: Options, agents: Sequence[AgentInfo]
) -> Measurements | None:
    """Return the shipped measurements for `rules`, if they are of these versions of `agents`."""
    versions = get_shipped_versions(agents)
    for entry in read_shipped_ladders(spec.file_id):
        measured_versions = {name: row["version"] for name, row in entry["agents"].items()}
        has_rules = entry["rules"] == spec.get_canonical_rules(rules)
        if has_rules and versions.items() <= measured_versions.items():
            return entry["agents"]
    return None


@cache
def read_shipped_ladders(game: str) -> list[dict[str, Any]]:
    """Return the `rules` and `agents` of each shipped ladder for other rules than the default."""
    path = get_asset_path("ratings", "rules", f"{game}.json")
    return json.loads(path.read_bytes()) if path.exists() else []


def get_shipped_versions(agents: Iterable[AgentInfo]) -> dict[str, str]:
    """Return the version of each agent that is rated, by name."""
    return {agent.name: agent.version for agent in _select_shipped(agents)}


def has_default_rules(spec: GameSpec, rules: Options) -> bool:
    return spec.get_canonical_rules(rules) == spec.get_canonical_rules({})


def needs_measurement(spec: GameSpec, rules: Options, agents: Sequence[AgentInfo]) -> bool:
    has_unrated = any(agent.rating is None for agent in _select_shipped(agents))
    return has_unrated and not has_default_rules(spec, rules)


def measure_ladder(
    agent_provider: AgentProvider,
    spec: GameSpec,
    rules: Options,
    on_progress: ProgressCallback | None = None,
) -> list[AgentInfo]:
    """Return the agents with their scores and ratings under `rules`, measuring them if needed."""
    agents = agent_provider.list_agents(spec, rules)
    if not needs_measurement(spec, rules, agents):
        return agents
    versions, seat_count = get_shipped_versions(agents), spec.seat_count(rules)
    path, groups = get_cache_path(spec, rules, versions), make_groups(sorted(versions), seat_count)
    games: dict[tuple[str, ...], list[Sequence[Outcome]]] = {group: [] for group in groups}

    def extend_games(game_counts: Sequence[int], stage: int) -> None:
        for index, (group, game_count) in enumerate(zip(groups, game_counts, strict=True)):
            if on_progress:
                on_progress(stage * len(groups) + index, 2 * len(groups))
            # Each group is cached separately, so that an interrupted measurement resumes.
            chunk_path = path.with_stem(f"{path.stem}-chunk-{stage}-{index}")
            indices = range(len(games[group]), game_count)
            games[group] += play_cached_games(
                agent_provider, spec, rules, group, indices, chunk_path
            )

    # Game counts are multiples of `seat_count`, so that each agent has each seat equally often.
    first_count = _MIN_GAMES + -_MIN_GAMES % seat_count
    extend_games([first_count] * len(groups), stage=0)
    if not spec.is_deterministic(rules):
        # Weak agents have short games, so they play more, and their close ratings are resolved.
        move_counts = [sum(o.moves for game in games[group] for o in game) for group in groups]
        counts = [first_count * _MOVE_BUDGET // max(1, len(groups) * n) for n in move_counts]
        extend_games([min(_MAX_GAMES, n) // seat_count * seat_count for n in counts], stage=1)
    measurements = compute_measurements(spec, rules, games)
    write_cache(path, measurements)
    with suppress(OSError):
        for chunk_path in path.parent.glob(f"{path.stem}-chunk-*"):
            chunk_path.unlink()
    return _apply_measurements(agents, measurements)


def play_cached_games(
    agent_provider: AgentProvider,
    spec: GameSpec,
    rules: Options,
    group: Sequence[str],
    game_indices: Sequence[int],
    cache_path: Path,
) -> list[Sequence[Outcome]]:
    """Return the outcomes that `cache_path` holds, or else play the games and store them there."""
    rows = read_cache(cache_path) or []
    if game_indices and not rows:
        games = agent_provider.play_games(spec, group, rules, FIRST_TEST_SEED, game_indices)
        rows = [[list(serialize_outcome(o).values()) for o in game] for game in games]
        write_cache(cache_path, rows)
    return [[Outcome(*values) for values in row] for row in rows]


def compute_measurements(spec: GameSpec, rules: Options, games: GroupGames) -> Measurements:
    """Return the measurements from `games`. With several seats, the score is the rating."""
    solo = {group[0]: [game[0] for game in games[group]] for group in games if len(group) == 1}
    # A game's only agent has no pair to be rated from.
    ratings = compute_ratings(count_pair_results(games)) or dict.fromkeys(solo, ANCHOR_RATING)
    measurements = {name: {"score": rating, "rating": rating} for name, rating in ratings.items()}
    for name, outcomes in solo.items():
        measurements[name]["score"] = round(fmean(outcome.score for outcome in outcomes), 3)
        if (sprint_moves := compute_mean_sprint_moves(spec, rules, outcomes)) is not None:
            measurements[name]["sprint_moves"] = sprint_moves
    return measurements


def compute_mean_sprint_moves(
    spec: GameSpec, rules: Options, outcomes: Sequence[Outcome]
) -> float | None:
    """Return the mean move count of the finished sprints, if at least half are finished."""
    move_counts = list_sprint_moves(spec, rules, outcomes)
    is_typical = move_counts and 2 * len(move_counts) >= len(outcomes)
    return round(fmean(move_counts), 1) if is_typical else None


def list_sprint_moves(spec: GameSpec, rules: Options, outcomes: Iterable[Outcome]) -> list[int]:
    """Return the move count of each of `outcomes` that is a finished sprint."""
    move_counts = (spec.get_sprint_moves(rules, o.score, o.moves) for o in outcomes)
    return [move_count for move_count in move_counts if move_count is not None]


def _apply_measurements(agents: Iterable[AgentInfo], measurements: Measurements) -> list[AgentInfo]:
    def apply_values(agent: AgentInfo) -> AgentInfo:
        if not agent.is_shipped:
            return agent
        values = measurements.get(agent.name, {})
        return replace(
            agent,
            score=values.get("score"),
            rating=values.get("rating"),
            sprint_moves=values.get("sprint_moves"),
            predecessor=agent.predecessor and apply_values(agent.predecessor),
        )

    return _sort_ladder([apply_values(agent) for agent in agents])


def _sort_ladder(agents: Sequence[AgentInfo]) -> list[AgentInfo]:
    """Sort the rated ladder agents by rating, stably. The others keep their indices."""

    def compare_agents(a: AgentInfo, b: AgentInfo) -> int:
        difference = (a.rating or 0) - (b.rating or 0)
        return round(difference) if abs(difference) > _RATING_TOLERANCE else 0

    rated = [agent for agent in agents if agent.is_on_ladder and agent.rating is not None]
    ladder = iter(sorted(rated, key=cmp_to_key(compare_agents)))
    return [next(ladder) if agent in rated else agent for agent in agents]


def _select_shipped(agents: Iterable[AgentInfo]) -> list[AgentInfo]:
    return [a for a in add_predecessors(agents) if a.is_shipped and not a.incompatibility]


def get_cache_path(spec: GameSpec, rules: Options, versions: Mapping[str, str]) -> Path:
    """Return the cache file for results of the agents with `versions`, by name, under `rules`."""
    key = [_METHOD_VERSION, spec.rules_version, spec.get_canonical_rules(rules), versions]
    digest = hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()[:16]
    return get_cache_directory() / "ladders" / f"{spec.file_id}-{digest}.json"


def read_cache(path: Path) -> Any:
    """Return the JSON value at `path`, or None if the file is missing or corrupt."""
    with suppress(OSError, ValueError):
        return json.loads(path.read_bytes())


def write_cache(path: Path, value: object) -> None:
    """Write `value` as JSON. A failure is ignored, because it only causes recomputation."""
    with suppress(ArenaError), write_atomically(path) as temporary_path:
        temporary_path.write_text(json.dumps(value), "utf-8")
