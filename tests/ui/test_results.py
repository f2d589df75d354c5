from dataclasses import replace

import pytest

from game.catalog import GAMES
from game.control.series import MatchConfig, Series, store_round
from game.core.simulation import Outcome
from game.draw.charts import spread_positions
from game.records.ledger import Ledger
from game.records.setup import Setup
from game.ui.scenes.play import PlayScene
from game.ui.scenes.results import ResultsScene
from game.ui.widgets.board import create_boards
from game.ui.widgets.controls import Button
from game.ui.widgets.rating_graph import RatingGraph
from tests.support.replays import SNAKE_SETUP, make_replay
from tests.ui.test_home import list_ladder, store_match
from tests.ui.test_menus import assert_valid_layout

SPRINT_SETUP = Setup.from_spec(GAMES["snake"], {"goal": 25})


def open_result(driver, series, *outcomes):
    """Store a synthetic round of `series` with `outcomes`, and open its result."""
    config = series.config
    replay = make_replay(config.setup, **{slot.name: 0 for slot in config.slots})
    versions = {agent.name: agent.version for agent in list_ladder(config.setup)}
    players = tuple(
        replace(player, outcome=outcome, agent_version=versions.get(player.name, ""))
        for player, outcome in zip(replay.players, outcomes, strict=True)
    )
    replay = replace(
        replay,
        players=players,
        match_id=series.match_id,
        round_number=series.round_number,
        round_count=config.round_count,
    )
    series.replays.append(replay)
    result, boards = store_round(Ledger(), replay), create_boards(config.setup, config.slots)
    driver.stack.push(ResultsScene(driver.context, series, boards, result, None, PlayScene))
    return driver.wait_for_tasks().scene


def create_race(agent, round_count=1):
    return Series(MatchConfig(SNAKE_SETUP, ("Player",), (agent.name,), round_count))


def make_crashes(*scores):
    return [Outcome(score, 100, "wall") for score in scores]


def list_captions(scene):
    return [widget.caption for widget in scene.get_widgets() if isinstance(widget, Button)]


def test_a_win_raises_the_rating_and_enter_starts_the_next_opponent(open_window):
    driver, (first, second, *_) = open_window(), list_ladder(SNAKE_SETUP)
    summary = open_result(driver, create_race(first), *make_crashes(9, 3)).summary
    assert summary.opponent.tagline == first.tagline != ""
    assert summary.get_rating_change("Player") == summary.ratings["Player"].value - 1000 > 0
    assert_valid_layout(driver)
    config = driver.press_keys("enter").scene.config
    assert (config.setup, config.agent_names) == (SNAKE_SETUP, (second.name,))


def test_a_loss_lowers_the_rating_and_offers_the_rematch_first(open_window):
    driver, (first, second, *_) = open_window(), list_ladder(SNAKE_SETUP)
    scene = open_result(driver, create_race(first), *make_crashes(1, 3))
    assert scene.summary.get_rating_change("Player") < 0
    assert list_captions(scene)[:2] == ["Play again", "Next opponent"]
    assert driver.press_keys("n").scene.config.agent_names == (second.name,)


def test_the_top_agent_has_no_next_opponent(open_window):
    series = create_race(list_ladder(SNAKE_SETUP)[-1])
    assert open_result(open_window(), series, *make_crashes(9, 3)).next_opponent is None


def test_a_round_shows_its_own_change_and_a_finished_match_the_total(open_window):
    driver, series = open_window(), create_race(list_ladder(SNAKE_SETUP)[0], round_count=3)
    changes = []
    for scores in ((1, 3), (9, 3)):
        scene = open_result(driver, series, *make_crashes(*scores))
        changes.append(scene.summary.get_rating_change("Player"))
        assert "Next opponent" not in list_captions(scene)
    assert changes[0] < 0 < changes[1]
    summary = open_result(driver, series, *make_crashes(9, 3)).summary
    assert summary.get_rating_change("Player") == summary.ratings["Player"].value - 1000


def test_sprint_results_read_in_moves(open_window):
    driver, config = open_window(), MatchConfig(SPRINT_SETUP, ("Player",))
    open_result(driver, Series(config), Outcome(25, 212, "goal", -212))
    summary = open_result(driver, Series(config), slower := Outcome(25, 260, "goal", -260)).summary
    assert summary.format_outcome(slower) == ("260", "moves")
    assert summary.format_outcome(Outcome(17, 150, "wall")) == ("17", "apples")
    assert "Your best 212 moves" in [note.text for note in summary.get_notes()]
    scores = driver.return_to_menu().press_keys("5").scene
    assert "212 moves" in scores.rows[0].cells
    assert "260 moves" in driver.press_keys("down right").scene.rows[0].cells


def test_a_duel_can_be_reviewed(open_window):
    driver = open_window("versus", "duel", agents=("random",), rounds=1, seed=1)
    driver.press_keys("up").wait_until("Results").click("Review my moves")
    assert driver.screen_name == "Review"


def test_the_rating_graph_has_each_round_and_the_ladder(open_window):
    ladder = list_ladder(SNAKE_SETUP)
    for has_won in (True, False, True):
        store_match(SNAKE_SETUP, ladder[0], has_won)
    driver = open_window().press_keys("5 g").wait_for_tasks()
    assert_valid_layout(driver)
    graph = driver.scene.get_widgets()[-1]
    start, first, second, third = graph.curve.values
    assert 1000 == start < first > second < third == graph.rating.value
    assert {agent.rating for agent in ladder} <= {line.value for line in graph.reference_lines}


def test_the_rating_graph_is_empty_for_an_unrated_player(open_window):
    store_match(SNAKE_SETUP, list_ladder(SNAKE_SETUP)[0])
    driver = open_window(player="Ada").press_keys("5 g").wait_for_tasks()
    assert not any(isinstance(widget, RatingGraph) for widget in driver.scene.get_widgets())
    assert driver.press_keys("g").scene.rows


@pytest.mark.parametrize(
    ("positions", "expected"),
    [([0, 50], [0, 50]), ([0, 1, 50], [0, 10, 50]), ([0, 99, 100], [0, 90, 100])],
)
def test_reference_labels_do_not_overlap(positions, expected):
    assert spread_positions(positions, 10, 100) == expected
