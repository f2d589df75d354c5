"""Output of `arena eval` and `arena tournament`."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from game.analysis.ratings import PairResult, compute_ratings
from game.cli.console import make_console, make_table
from game.cli.output import print_json
from game.core.formatting import format_count
from game.core.spec import GameSpec

# With more agents, the table of pairs would not fit a screen. `--json` always has them all.
_MAX_PAIRS_SHOWN = 45
_COUNT_COLUMNS = ("wins", "draws", "losses")


def print_evaluation(spec: GameSpec, summary: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(summary)
        return
    episodes = summary["episodes"]
    low, high = summary["ci95"]
    endings = Counter(episode["ending"] for episode in episodes).most_common()
    moves = sum(episode["moves"] for episode in episodes) / len(episodes)
    console = make_console()
    seeds = f"seeds {episodes[0]['seed']} to {episodes[-1]['seed']}"
    sampling_note = ", sampling its actions" if summary.get("sample") else ""
    console.print(f"{summary['agent']} on {spec.id}, {seeds}{sampling_note}", style="bold")
    console.print(f"mean     {summary['mean']:,.2f} {spec.score_unit}", end="")
    console.print(f" (95% interval {low:,.2f} to {high:,.2f})" if len(episodes) > 1 else "")
    console.print(f"moves    {moves:,.1f} a game")
    if sprint := summary.get("sprint"):
        mean_text = (
            f", in {sprint['mean_moves']:,.1f} moves on average" if sprint["finished"] else ""
        )
        count_text = f"{sprint['finished']:,} of {len(episodes):,}"
        console.print(f"sprint   {count_text} reached {sprint['goal']:,}{mean_text}")
    console.print(f"endings  {_format_counts(dict(endings))}")
    if "latency_ms" in summary:
        latencies = ", ".join(f"{name} {ms:,.1f}" for name, ms in summary["latency_ms"].items())
        console.print(f"latency  {latencies} ms")
        console.print(f"faults   {_format_counts(summary['faults'])}")
    for episode in episodes:
        if "actions" in episode:
            console.print(f"seed {episode['seed']}:", *episode["actions"], soft_wrap=True)


def print_tournament(
    title: str,
    pairs: Sequence[PairResult],
    forfeit_messages: Mapping[str, Sequence[str]],
    *,
    as_json: bool,
    agent_summaries: Sequence[Mapping[str, Any]] = (),
) -> None:
    """`forfeit_messages` maps an agent to the error message of each game that it forfeited."""
    ratings = compute_ratings(pairs)
    if as_json:
        report = {
            "ratings": [{"agent": agent, "rating": rating} for agent, rating in ratings.items()],
            "pairs": [
                {key: getattr(pair, key) for key in ("a", "b", *_COUNT_COLUMNS)} for pair in pairs
            ],
        }
        print_json(report | ({"agents": agent_summaries} if agent_summaries else {}))
    else:
        _print_standings(title, ratings, pairs)
        _print_pairs(ratings, pairs)
        if agent_summaries:
            _print_win_rates(agent_summaries)
        if summaries := [summary for summary in agent_summaries if "latency_ms" in summary]:
            _print_replies(summaries)
    for agent, messages in forfeit_messages.items():
        print_forfeits(agent, messages)


def print_forfeits(agent: str, messages: Sequence[str]) -> None:
    """Print the number of forfeited games, and the first one's error with any traceback."""
    games = format_count(len(messages), "game")
    make_console(stderr=True).print(f"{agent} forfeited {games}. {messages[0]}", soft_wrap=True)


def _print_standings(title: str, ratings: Mapping[str, float], pairs: Sequence[PairResult]) -> None:
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for pair in (*pairs, *map(_swap_pair, pairs)):
        totals[pair.a].update(wins=pair.wins, draws=pair.draws, losses=pair.losses)
    table = make_table(
        "#",
        "agent",
        "rating",
        *_COUNT_COLUMNS,
        title=title,
        numeric_columns=("#", "rating", *_COUNT_COLUMNS),
    )
    for rank, (agent, rating) in enumerate(ratings.items(), 1):
        table.add_row(
            str(rank),
            agent,
            f"{rating:,.0f}",
            *(f"{totals[agent][column]:,}" for column in _COUNT_COLUMNS),
        )
    make_console().print(table)


def _print_pairs(ratings: Mapping[str, float], pairs: Sequence[PairResult]) -> None:
    if len(pairs) > _MAX_PAIRS_SHOWN:
        make_console().print(f"Add --json for the results of all {len(pairs):,} pairs.")
        return
    ranks = {agent: rank for rank, agent in enumerate(ratings)}
    ordered = [pair if ranks[pair.a] < ranks[pair.b] else _swap_pair(pair) for pair in pairs]
    table = make_table(
        "agent",
        "against",
        *_COUNT_COLUMNS,
        "of decided",
        numeric_columns=(*_COUNT_COLUMNS, "of decided"),
    )
    for pair in sorted(ordered, key=lambda pair: (ranks[pair.a], ranks[pair.b])):
        win_rate = (
            f"{pair.wins / decided_count:.1%}" if (decided_count := pair.wins + pair.losses) else ""
        )
        table.add_row(
            pair.a, pair.b, *(f"{getattr(pair, column):,}" for column in _COUNT_COLUMNS), win_rate
        )
    make_console().print(table)


def _print_win_rates(summaries: Sequence[Mapping[str, Any]]) -> None:
    columns = ("games", "win rate", "95% interval")
    table = make_table("agent", *columns, "endings", numeric_columns=columns)
    for summary in summaries:
        low, high = summary["ci95"]
        table.add_row(
            summary["agent"],
            f"{summary['games']:,}",
            f"{summary['win_rate']:.1%}",
            f"{low:.1%} to {high:.1%}",
            _format_counts(summary["endings"]),
        )
    make_console().print(table)


def _print_replies(summaries: Sequence[Mapping[str, Any]]) -> None:
    columns = ("moves", *summaries[0]["latency_ms"])
    table = make_table("latency in ms", *columns, "faults", numeric_columns=columns)
    for summary in summaries:
        latencies = (f"{latency:,.1f}" for latency in summary["latency_ms"].values())
        faults = _format_counts(summary["faults"])
        table.add_row(summary["agent"], f"{summary['requests']:,}", *latencies, faults)
    make_console().print(table)


def _format_counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items()) or "none"


def _swap_pair(pair: PairResult) -> PairResult:
    return PairResult(pair.b, pair.a, pair.losses, pair.draws, pair.wins)
