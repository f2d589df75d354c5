"""Output of `arena scores` and `arena compare`: how players rank against others and agents."""

from datetime import datetime
from pathlib import Path

import numpy as np
from rich.table import Table

from game.analysis.comparison import Comparison, compare_player
from game.analysis.leaderboard import Standing, get_leaderboard, list_setups, select_setup
from game.analysis.rating_report import RatingReport, compute_rating_report
from game.catalog import GAMES
from game.cli.console import (
    KIND_LABELS,
    KIND_STYLES,
    make_console,
    make_table,
    print_line,
)
from game.cli.ledger import open_ledger
from game.cli.output import get_stdout, print_json
from game.cli.progress import track_progress
from game.core.errors import make_unknown_value_error
from game.core.formatting import format_count, format_optional_mean
from game.core.options import Options
from game.core.spec import GameSpec
from game.records import export
from game.records.ledger import Ledger, Result
from game.records.names import validate_player_name
from game.records.settings import Settings
from game.records.setup import Setup
from game.runtime.shell_quoting import format_command
from game.services.agents import AgentProvider

_MAX_LEADERBOARDS, _MAX_LEADERBOARDS_PER_GAME = 6, 3
_MAX_ROWS, _MAX_ROWS_SINGLE_LEADERBOARD, _RECENT_GAME_COUNT = 10, 100, 10
_VERDICT_LABELS = {"too early": "too few games"}
_SPARKLINE_BLOCKS = "▁▂▃▄▅▆▇█"
_TREND_WIDTH = 50


def show_scores(
    selection: Setup | str | None,
    player: str | None,
    as_json: bool,
    csv: Path | None,
    overwrite: bool,
    agent_provider: AgentProvider,
) -> None:
    """Print or export the scores of `selection`: a setup, a game id, or None for all games."""
    with open_ledger() as ledger:
        if as_json:  # JSON is UTF-8 whatever the terminal's encoding
            get_stdout().buffer.write(export.format_scores_json(ledger, selection, player).encode())
        elif csv:
            export.write_csv(ledger, csv, selection, player, overwrite)
            print_line(f"Saved {csv}.")
        else:
            _print_scores(
                ledger,
                selection,
                None if player is None else ledger.resolve_player(player),
                agent_provider,
            )


def _print_scores(
    ledger: Ledger, selection: Setup | str | None, player: str | None, agent_provider: AgentProvider
) -> None:
    recent_results = ledger.get_results(selection, player=player, limit=_RECENT_GAME_COUNT)
    if not recent_results:
        game = selection.game if isinstance(selection, Setup) else selection
        filters = (f" of {selection}" if selection else "") + (f" by {player}" if player else "")
        arguments = ["play", game] if game and not GAMES[game].is_multiplayer else []
        command = format_command("arena", *arguments)
        print_line(f"No games{filters} are stored yet. Start one with `{command}`.")
        return
    setups = [selection] if isinstance(selection, Setup) else list_setups(ledger, selection, player)
    visible_setups = setups[: _MAX_LEADERBOARDS_PER_GAME if selection else _MAX_LEADERBOARDS]
    for setup in visible_setups:
        ratings = (
            _load_ratings(ledger, agent_provider, setup, isinstance(selection, Setup))
            if selection
            else RatingReport([], {})
        )
        table = _build_leaderboard_table(
            ledger,
            setup,
            ratings,
            player,
            _MAX_ROWS if visible_setups[1:] else _MAX_ROWS_SINGLE_LEADERBOARD,
        )
        if table.rows:
            make_console().print(table)
    if len(setups) > len(visible_setups):
        omitted = format_count(len(setups) - len(visible_setups), "more leaderboard")
        print_line(f"{omitted}: name a game, and pick one with -o and --pace.")
    make_console().print(_build_results_table(recent_results))
    if replayable := next((r for r in recent_results if r.setup.is_replayable), None):
        print_line(f"Watch one again: arena replay {replayable.id}")


def _load_ratings(
    ledger: Ledger, agent_provider: AgentProvider, setup: Setup, should_measure: bool
) -> RatingReport:
    with track_progress("Rating the agents under these rules") as on_progress:
        report = compute_rating_report(
            ledger, agent_provider, setup, on_progress, should_measure=should_measure
        )
    if not report.is_measured:
        print_line(f"{setup} has no ratings yet: pick it with -o to rate the agents.")
    return report


def _format_rating(report: RatingReport, standing: Standing) -> str:
    """Return the rating of a leaderboard row. A question mark denotes a provisional rating."""
    if standing.kind == "agent":
        value = report.get_agent_rating(standing.player, standing.agent_version)
        return "" if value is None else f"{value:.0f} "
    rating = report.player_ratings.get(standing.player)
    return f"{rating.value:.0f}{'?' if rating.is_provisional else ' '}" if rating else ""


def _build_leaderboard_table(
    ledger: Ledger,
    setup: Setup,
    report: RatingReport,
    player: str | None,
    max_rows: int,
) -> Table:
    spec, standings = setup.spec, get_leaderboard(ledger, setup)
    has_replays = setup.is_replayable
    has_ratings = bool(report.player_ratings) or any(
        agent.rating is not None for agent in report.agent_infos
    )
    numeric_columns = (
        "best",
        "mean",
        "games",
        "won-drawn-lost",
        *["replay"] * has_replays,
        *["rating"] * has_ratings,
    )
    table = make_table(
        "#",
        "player",
        "kind",
        *numeric_columns,
        title=str(setup),
        numeric_columns=("#", *numeric_columns),
    )
    for index, standing in enumerate(standings):
        if index < max_rows or standing.player == player:
            record = standing.wins, standing.draws, standing.losses
            table.add_row(
                str(standing.rank),
                standing.label,
                KIND_LABELS[standing.kind],
                spec.format_result(setup.full_rules, standing.best_score, standing.best_moves),
                f"{standing.mean_score:,.2f}",
                f"{standing.game_count:,}",
                "-".join(map(str, record)) * any(record),
                *[str(standing.best_id)] * has_replays,
                *[_format_rating(report, standing)] * has_ratings,
                style=KIND_STYLES[standing.kind],
            )
    if omitted_count := len(standings) - table.row_count:
        table.caption, table.caption_justify = f"  and {omitted_count:,} more\n", "left"
    return table


def _build_results_table(results: list[Result]) -> Table:
    columns = "id", "played", "game", "player", "score", "moves", "ending"
    table = make_table(*columns, title="Latest games", numeric_columns=("id", "score", "moves"))
    for result in results:
        spec, outcome = GAMES.get(result.setup.game), result.outcome
        notes = outcome.ending, result.verdict, "assisted" if result.assisted else None
        table.add_row(
            str(result.id),
            f"{datetime.fromisoformat(result.played_at).astimezone():%Y-%m-%d %H:%M}",
            result.setup.game,
            result.player,
            spec.format_score(result.score) if spec else str(result.score),
            f"{outcome.moves:,}",
            ", ".join(filter(None, notes)),
            style=KIND_STYLES[result.kind],
        )
    return table


def run_comparison(
    agent_provider: AgentProvider,
    spec: GameSpec,
    options: Options,
    pace: str | None,
    player: str | None,
) -> Comparison:
    """`player` defaults to the one in the settings if they have games, else the most recent."""
    with open_ledger() as ledger, track_progress("Agents play your seeds") as on_progress:
        game_counts = ledger.get_game_counts()
        if player is None:
            player = ledger.resolve_player(Settings.load().player)
            player = player if player in game_counts else next(iter(game_counts), player)
        player = ledger.resolve_player(validate_player_name(player))
        if game_counts and player not in game_counts:
            raise make_unknown_value_error("player", player, list(game_counts)[:20])
        setup = select_setup(ledger, spec, player, options, pace)
        return compare_player(ledger, agent_provider, setup, player, on_progress)


def print_comparison(comparison: Comparison, as_json: bool) -> None:
    if as_json:
        print_json(comparison.to_dict())
        return
    console, setup, player = make_console(), comparison.setup, comparison.player
    console.print(comparison.summary, style="bold", soft_wrap=True)
    player_score = comparison.best if comparison.basis == "best" else comparison.mean
    summary = "" if player_score is None else f", {comparison.basis} {player_score:,.2f}"
    if comparison.sprint_moves:
        summary += f", {comparison.sprint_moves:,.1f} moves to the goal"
    print_line(f"{setup}: {format_count(comparison.game_count, 'game')}{summary}.")
    has_intervals = any(opponent.interval for opponent in comparison.opponents)
    lead_columns = ["your lead", *["95% interval"] * has_intervals]
    middle_columns = ["moves"] if comparison.is_sprint else lead_columns
    numeric_columns = (comparison.basis, *middle_columns, "won-drawn-lost")
    table = make_table("agent", *numeric_columns, "verdict", numeric_columns=numeric_columns)
    for opponent in comparison.opponents:
        score, lead = comparison.get_score_and_lead(opponent)
        lead_cells = [
            f"{lead:+,.2f}",
            *(["{:+,.2f} to {:+,.2f}".format(*opponent.interval)] if opponent.interval else []),
        ]
        table.add_row(
            opponent.name,
            f"{score:,.2f}",
            *(
                [format_optional_mean(opponent.sprint_moves)]
                if comparison.is_sprint
                else lead_cells
            ),
            f"{opponent.wins}-{opponent.draws}-{opponent.losses}",
            _VERDICT_LABELS.get(opponent.verdict, opponent.verdict),
        )
    if table.rows:
        console.print(table)
    trend = comparison.moving_average
    if len(trend) > 1 and console.encoding.startswith("utf"):
        label = "running mean of moves" if comparison.sprint_move_counts else "running mean"
        print_line(
            f"{player}'s {label}: {trend[0]:,.1f} {_format_sparkline(trend)} {trend[-1]:,.1f}"
        )
    for name, reason in comparison.skipped.items():
        print_line(f"Left out {name}: {reason}")


def _format_sparkline(values: list[float]) -> str:
    indices = np.linspace(0, len(values) - 1, min(len(values), _TREND_WIDTH)).astype(int)
    heights = np.interp(
        np.take(values, indices), (min(values), max(values)), (0, len(_SPARKLINE_BLOCKS) - 1)
    )
    return "".join(_SPARKLINE_BLOCKS[round(height)] for height in heights)
