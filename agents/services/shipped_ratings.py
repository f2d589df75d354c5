"""Writes the files of `assets/ratings`, from games between the shipped agents."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from agents.services.provider import LocalAgentProvider
from agents.storage import paths
from game.analysis.ladder import (
    compute_measurements,
    find_shipped_measurements,
    get_cache_path,
    get_shipped_versions,
    play_cached_games,
    read_shipped_ladders,
)
from game.analysis.ratings import (
    GroupGames,
    PairResult,
    compute_ratings,
    count_pair_results,
    make_groups,
)
from game.core.errors import ArenaError
from game.core.options import Options
from game.core.spec import GameSpec
from game.runtime.paths import get_asset_path
from game.services.agents import AgentInfo

GAME_COUNT = 100  # per group, unless the game's stored pairs have another count


def rate_new_agents(spec: GameSpec) -> dict[str, float]:
    """Rate the agents that are new or changed since the release, and return all ratings.

    A stored row without a `version` is a released agent's. Its rating stays fixed, because people's
    ratings are computed from it. A pair is played again only if one of its agents has changed.
    """
    path, rules = get_asset_path("ratings", f"{spec.file_id}.json"), spec.rules()
    stored = json.loads(path.read_bytes()) if path.exists() else {"ratings": [], "pairs": []}
    agents = _list_shipped_agents(spec, rules)
    versions = get_shipped_versions(agents)
    predecessor_names = {a.name: a.predecessor.name for a in agents if a.predecessor}
    fixed_ratings, current_names = {}, {}  # the latter maps stored names whose pairs are valid
    for row in stored["ratings"]:
        name = row["agent"]
        if "version" not in row:
            current_names[name] = predecessor_names.get(name, name)
            fixed_ratings[current_names[name]] = row["rating"]
        elif row["version"] == versions.get(name):
            current_names[name] = name
    stored_pairs = [PairResult(**pair) for pair in stored["pairs"]]
    pairs = [
        replace(pair, a=current_names[pair.a], b=current_names[pair.b])
        for pair in stored_pairs
        if pair.a in current_names and pair.b in current_names
    ]
    if new_names := versions.keys() - current_names.values():
        groups = make_groups(list(versions), spec.seat_count(rules))
        groups = [group for group in groups if len(group) == 1 or new_names & set(group)]
        game_count = next((p.wins + p.draws + p.losses for p in stored_pairs), GAME_COUNT)
        new_pairs = count_pair_results(_play_groups(spec, rules, groups, game_count))
        pairs += [pair for pair in new_pairs if new_names & {pair.a, pair.b}]
    ratings = compute_ratings(pairs, _find_equal_ratings(pairs, fixed_ratings) | fixed_ratings)
    rows = [
        {"agent": name, "rating": rating}
        | ({} if name in fixed_ratings else {"version": versions[name]})
        for name, rating in ratings.items()
    ]
    _write_json(path, {"ratings": rows, "pairs": [asdict(pair) for pair in pairs]})
    return ratings


def update_shipped_ladders(spec: GameSpec, new_rules: Options | None = None) -> None:
    """Measure the ladder of `new_rules` or, by default, each shipped one that is out of date."""
    if new_rules is not None:
        _measure_shipped_ladder(spec, new_rules)
        return
    for entry in read_shipped_ladders(spec.file_id):
        rules = spec.rules(entry["rules"])
        if not find_shipped_measurements(spec, rules, _list_shipped_agents(spec, rules)):
            _measure_shipped_ladder(spec, rules)


def _measure_shipped_ladder(spec: GameSpec, rules: Options) -> None:
    versions = get_shipped_versions(_list_shipped_agents(spec, rules))
    groups = make_groups(list(versions), spec.seat_count(rules))
    measurements = compute_measurements(spec, rules, _play_groups(spec, rules, groups, GAME_COUNT))
    canonical_rules = spec.get_canonical_rules(rules)
    rows = {name: {"version": versions[name], **values} for name, values in measurements.items()}
    entries = [e for e in read_shipped_ladders(spec.file_id) if e["rules"] != canonical_rules]
    entries.append({"rules": canonical_rules, "agents": rows})
    entries.sort(key=lambda entry: json.dumps(entry["rules"]))
    _write_json(get_asset_path("ratings", "rules", f"{spec.file_id}.json"), entries)
    read_shipped_ladders.cache_clear()


def _list_shipped_agents(spec: GameSpec, rules: Options) -> list[AgentInfo]:
    agents = LocalAgentProvider().list_agents(spec, rules)
    for agent in agents:
        if not agent.is_shipped and paths.get_shipped_path(spec, agent.name.lower()).exists():
            raise ArenaError(
                f"Your agent {agent.name!r} hides the shipped one. Set ARENA_HOME to an empty "
                "directory."
            )
    return agents


def _play_groups(
    spec: GameSpec, rules: Options, groups: Iterable[tuple[str, ...]], game_count: int
) -> GroupGames:
    """Return each group's games. They are cached, so the next run plays only changed agents."""
    provider, indices, games = LocalAgentProvider(), range(game_count), {}
    versions = get_shipped_versions(provider.list_agents(spec, rules))
    for group in groups:
        seat_versions = {f"{seat} {name}": versions[name] for seat, name in enumerate(group)}
        path = get_cache_path(spec, rules, seat_versions)
        path = path.with_stem(f"{path.stem}-{game_count}-games")
        games[group] = play_cached_games(provider, spec, rules, group, indices, path)
    return games


def _find_equal_ratings(
    pairs: Sequence[PairResult], fixed_ratings: Mapping[str, float]
) -> dict[str, float]:
    """Return a fixed agent's rating for each agent that draws every game against it."""
    return {
        name: fixed_ratings[other]
        for pair in pairs
        for name, other in ((pair.a, pair.b), (pair.b, pair.a))
        if other in fixed_ratings and pair.wins == pair.losses == 0
    }


def _write_json(path: Path, value: object) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(value, indent=1) + "\n")
