"""Every report of a sprint shows the move counts that rank it."""

import csv
import json
from dataclasses import replace

import pygame

from game.analysis.comparison import compare_player
from game.catalog import GAMES
from game.cli.scores import print_comparison
from game.core.simulation import Outcome
from game.draw.layout import LayoutPainter
from game.records.challenge import Challenge
from game.records.ledger import Ledger
from game.records.setup import Setup
from game.services.agents import AgentInfo
from game.ui.widgets import plot
from tests.support.replays import make_replay

SPRINT_SETUP = Setup.from_spec(GAMES["snake"], {"goal": 25})
CRASH = Outcome(3, 40, "wall", -30)


def make_finish(move_count):
    return Outcome(25, move_count, "goal", -move_count)


class FixedOutcomeProvider:
    """`rookie` wins most races, but `skilled` has the highest mean score."""

    def list_agents(self, spec, rules):
        return [AgentInfo(name, "") for name in ("rookie", "skilled", "expert")]

    def evaluate_agent(self, spec, name, rules, seeds):
        outcomes = {
            "rookie": [CRASH, *[make_finish(200)] * 3],
            "skilled": [make_finish(400)] * 4,
            "expert": [CRASH] * 4,
        }
        return [outcomes[name][seed] for seed in seeds]


def store_outcomes(name, *outcomes):
    """Store a synthetic game of `name` for each of `outcomes`, on seeds from 0."""
    for seed, outcome in enumerate(outcomes):
        replay = make_replay(SPRINT_SETUP, seed, **{name: 0})
        players = (replace(replay.players[0], outcome=outcome),)
        Ledger().store_replays(replace(replay, players=players))


def compare_outcomes(*outcomes):
    store_outcomes("Ada", *outcomes)
    return compare_player(Ledger(), FixedOutcomeProvider(), SPRINT_SETUP, "Ada")


def list_values(curves):
    return [list(curve.values) for curve in curves]


def test_the_charts_plot_the_move_counts_of_finished_sprints(tmp_path):
    comparison = compare_outcomes(make_finish(500), CRASH, make_finish(300), make_finish(250))
    crasher, slow, fast = comparison.opponents
    assert (crasher.name, slow.name, fast.name) == ("expert", "skilled", "rookie")
    assert plot.create_initial_cursor(comparison).index == 1
    distributions = plot.build_distribution_curves(comparison, [crasher, fast])
    assert list_values(distributions) == [[500, 300, 250], [], [200] * 3]
    expected_trends = [[500, 300, 250], [500, 400, 350]]
    assert list_values(plot.build_trend_curves(comparison, crasher)) == expected_trends
    assert list_values(plot.build_trend_curves(comparison, fast)) == [*expected_trends, [200] * 2]
    plot.save_plot(comparison, tmp_path / "plot.png")
    assert pygame.image.load(tmp_path / "plot.png").size == plot.PLOT_SIZE


def test_the_charts_plot_scores_until_a_sprint_is_finished():
    comparison = compare_outcomes(CRASH, CRASH)
    distributions = plot.build_distribution_curves(comparison, comparison.opponents)
    assert list_values(distributions) == [[3, 3], [3, 3], [3, 25], [25, 25]]


def test_the_printed_comparison_has_moves_and_no_score_lead(capsys):
    print_comparison(compare_outcomes(make_finish(500), make_finish(300)), as_json=False)
    output = capsys.readouterr().out
    assert "200.0" in output and "your lead" not in output and "interval" not in output


def test_a_challenge_exports_move_counts(arena, tmp_path):
    store_outcomes("Ada", make_finish(300), make_finish(250))
    store_outcomes("Bo", make_finish(210), make_finish(220))
    store_outcomes("Cy", CRASH)
    code, path = Challenge(SPRINT_SETUP, 0, 2).code, tmp_path / "class.csv"
    board = json.loads(arena("challenge", code, "--json").out)["board"]
    assert [row["moves"] for row in board] == [[210, 220], [300, 250], [40, None]]
    assert arena("challenge", code, "--csv", path).status == 0
    rows = csv.DictReader(path.read_text("utf-8-sig").splitlines())
    assert [row["moves on seed 1"] for row in rows] == ["220", "250", ""]


def test_the_high_scores_beside_the_board_show_move_counts(open_window, monkeypatch):
    store_outcomes("Ada", make_finish(300))
    store_outcomes("Bo", CRASH)
    driver, texts = open_window("play", "snake", {"goal": 25}), []
    draw_text = LayoutPainter.draw_text

    def record_text(painter, text, *arguments, **keywords):
        texts.append(text)
        return draw_text(painter, text, *arguments, **keywords)

    monkeypatch.setattr(LayoutPainter, "draw_text", record_text)
    driver.render_frame((1280, 1000))
    assert {"300 moves", "3 apples"} <= set(texts)
