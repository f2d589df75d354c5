"""Each agent's win rate, endings and HTTP replies over a tournament's games."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from game.analysis.ratings import GroupGames
from game.core.match import find_winner
from game.core.player import ReplyStats

_Z_SCORE = 1.96  # of a 95% interval
_PERCENTILES = {"p50": 50, "p95": 95, "p99": 99, "max": 100}


def summarize_agents(
    games: GroupGames, reply_stats: Mapping[str, Sequence[ReplyStats]]
) -> list[dict[str, Any]]:
    """Return the `agents` of `arena tournament --json`, by descending win rate.

    A win is an unshared first place. One-seat games with the same seed count as one game.
    """
    if all(len(group) == 1 for group in games):
        races = [[game[0] for game in race] for race in zip(*games.values(), strict=True)]
        games = {tuple(name for (name,) in games): races}
    game_counts, win_counts = Counter[str](), Counter[str]()
    endings: dict[str, Counter[str | None]] = defaultdict(Counter)
    for names, group_games in games.items():
        for outcomes in group_games:
            game_counts.update(dict.fromkeys(names, 1))  # an agent can have several seats
            if (winner := find_winner(outcomes)) is not None:
                win_counts[names[winner]] += 1
            for name, outcome in zip(names, outcomes, strict=True):
                endings[name][outcome.ending] += 1
    summaries: list[dict[str, Any]] = [
        {
            "agent": name,
            "games": game_count,
            "wins": win_counts[name],
            "win_rate": win_counts[name] / game_count,
            "ci95": compute_wilson_interval(win_counts[name], game_count),
            "endings": dict(endings[name].most_common()),
            **summarize_replies(reply_stats.get(name, ())),
        }
        for name, game_count in game_counts.items()
    ]
    return sorted(summaries, key=lambda summary: -summary["win_rate"])


def summarize_replies(reply_stats: Iterable[ReplyStats]) -> dict[str, Any]:
    """Return the request count, latency percentiles and faults, or {} if there was no request."""
    latencies, fault_counts = [], Counter[str]()
    for stats in reply_stats:
        latencies += stats.latencies_ms
        fault_counts += stats.fault_counts
    if not latencies:
        return {}
    values = np.percentile(latencies, list(_PERCENTILES.values())).round(2).tolist()
    return {
        "requests": len(latencies),
        "latency_ms": dict(zip(_PERCENTILES, values, strict=True)),
        "faults": dict(fault_counts.most_common()),
    }


def compute_wilson_interval(win_count: int, game_count: int) -> list[float]:
    """Return the 95% Wilson score interval of a win rate."""
    variance = win_count * (game_count - win_count) / game_count
    center, margin = win_count + _Z_SCORE**2 / 2, _Z_SCORE * math.sqrt(variance + _Z_SCORE**2 / 4)
    return [round(abs(center + sign * margin) / (game_count + _Z_SCORE**2), 9) for sign in (-1, 1)]
