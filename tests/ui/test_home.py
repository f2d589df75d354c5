import subprocess
import sys
import threading
from dataclasses import replace
from datetime import date, timedelta

import pytest

from agents.loading import list_agents
from game.catalog import GAMES, find_game, remove_game
from game.control.campaign import get_campaign_levels
from game.control.opponents import list_opponents
from game.control.progress import ProgressReader
from game.core import daily
from game.records.ledger import Ledger
from game.records.settings import Settings
from game.records.setup import Setup
from tests.support.replays import SNAKE_SETUP, make_replay
from tests.support.window_driver import WindowDriver
from tests.ui.test_menus import assert_valid_layout

DUEL_SETUP = Setup.from_spec(GAMES["duel"], pace="fast")


def list_ladder(setup):
    return list_opponents(list_agents(setup.spec, setup.rules))


def store_match(setup, agent, has_won=True, round_count=1):
    """Store a synthetic match of the default player against the AgentInfo `agent`."""
    replay = make_replay(setup, round_count=round_count, Player=2 * has_won, **{agent.name: 1})
    players = replay.players[0], replace(replay.players[1], agent_version=agent.version)
    Ledger().store_replays(
        *(replace(replay, players=players, round_number=n + 1) for n in range(round_count))
    )


def store_level(number, ending="escaped"):
    level = get_campaign_levels("park")[number - 1]
    Ledger().store_replays(make_replay(level.setup, ending=ending, Player=level.definition.par))


def get_tile_texts(driver, name):
    tile = next(widget for widget in driver.scene.get_widgets() if widget.name == name)
    return [tile.caption, *(line.text for line in tile.lines)]


def test_a_newcomer_starts_on_the_first_campaign_level(open_window):
    driver, first_level = open_window(), get_campaign_levels("park")[0]
    assert get_tile_texts(driver, "Continue")[:2] == ["Start here", "First steps"]
    assert driver.press_keys("c").scene.setup == first_level.setup
    driver.return_to_menu().press_keys("right 1").wait_until("Play")
    assert driver.scene.setup == first_level.setup
    assert driver.return_to_menu().click("Free play").screen_name == "Setup"


def test_continue_starts_the_next_opponent_in_the_latest_setup(open_window):
    store_level(1)
    first, second, *_ = list_ladder(DUEL_SETUP)
    store_match(DUEL_SETUP, first, round_count=3)
    driver = open_window()
    assert get_tile_texts(driver, "Continue")[1:] == [f"Beat {second.name}", "Duel, fast pace"]
    config = driver.click("Continue").scene.config
    assert (config.setup, config.agent_names, config.round_count) == (DUEL_SETUP, (second.name,), 3)


def test_continue_repeats_an_opponent_that_won(open_window):
    first = list_ladder(SNAKE_SETUP)[0]
    store_match(SNAKE_SETUP, first, has_won=False)
    assert open_window().press_keys("c").scene.config.agent_names == (first.name,)


@pytest.mark.parametrize(("ending", "expected_number"), [("escaped", 6), ("caught", 5)])
def test_continue_resumes_the_campaign_at_the_latest_level(open_window, ending, expected_number):
    store_level(5, ending)
    assert open_window().scene.progress.continuation.level.number == expected_number


def test_continue_skips_puzzles_friends_removed_games_and_other_people(open_window):
    puzzle = Setup.from_spec(GAMES["park"], {"level": "daily-2027-01-04"})
    Ledger().store_replays(
        make_replay(Player=23),
        make_replay(puzzle, ending="escaped", Player=9),
        make_replay(DUEL_SETUP, Player=4, Friend=3),
        make_replay(Setup.from_spec(find_game("gym:Taxi-v4")), Player=1),
        make_replay(DUEL_SETUP, Ada=4, random=3),
    )
    remove_game("gym:Taxi-v4")
    assert get_tile_texts(open_window(), "Continue") == ["Continue", "Your best: 23", "Snake"]


def test_continue_loads_the_env_of_an_added_game(open_window):
    setup = Setup.from_spec(find_game("gym:Taxi-v4"))
    Ledger().store_replays(make_replay(setup, Player=1, random=0))
    config = open_window().press_keys("c").wait_until("Play").scene.config
    assert (config.setup, config.agent_names) == (setup, ("random",))


def test_progress_follows_the_player_name(open_window):
    store_match(SNAKE_SETUP, list_ladder(SNAKE_SETUP)[1])
    store_level(1)
    driver = open_window()
    progress = driver.scene.progress
    assert (
        progress.ladders["snake"].passed_count,
        progress.levels["park"].campaign.star_count,
    ) == (2, 3)
    progress = (
        driver.press_keys("n").type_text("Ada").press_keys("enter").wait_for_tasks().scene.progress
    )
    assert (
        progress.ladders["snake"].passed_count,
        progress.levels["park"].campaign.star_count,
    ) == (0, 0)


def test_a_campaign_is_read_again_only_after_a_game_of_its_own(open_window):
    driver = open_window()
    levels = driver.scene.progress.levels["park"]
    store_match(SNAKE_SETUP, list_ladder(SNAKE_SETUP)[0])
    assert driver.press_keys("n esc").wait_for_tasks().scene.progress.levels["park"] is levels
    store_level(1)
    progress = driver.press_keys("n esc").wait_for_tasks().scene.progress
    assert progress.levels["park"].play_level.number == 2


def test_the_puzzle_tile_shows_the_streak_and_changes_at_midnight(open_window, monkeypatch):
    today = date.today()
    monkeypatch.setattr(daily, "get_today", lambda: today)
    setup = Setup.from_spec(GAMES["park"], {"level": "daily"})
    Ledger().store_replays(make_replay(setup, ending="escaped", Player=9))
    driver = open_window()
    assert get_tile_texts(driver, "Today's puzzle")[1:] == ["✓ Solved", "Streak: 1 day"]
    today += timedelta(1)
    assert get_tile_texts(driver.wait_for_tasks(), "Today's puzzle")[1:] == [
        "Kiko and Kay",
        "Streak: 1 day",
    ]
    today += timedelta(1)
    assert get_tile_texts(driver.wait_for_tasks(), "Today's puzzle")[2] == "Start a streak"


def test_the_sprint_tile_leaves_plain_snake_unchanged(open_window):
    driver = open_window().click("Sprint")
    assert (driver.scene.setup.rules["goal"], driver.scene.mode) == (25, "versus")
    assert driver.press_keys("esc 3").scene.setup == SNAKE_SETUP
    assert driver.press_keys("esc").click("Duel").scene.setup.game == "duel"


def test_quick_match_selects_the_agent_nearest_to_the_rating(open_window):
    ladder = list_ladder(SNAKE_SETUP)
    driver = open_window().press_keys("q").wait_for_tasks()
    assert (driver.scene.opponent.name, driver.scene.rating) == (ladder[0].name, None)
    for has_won in [True] * 4 + [False, True] * 6:
        store_match(SNAKE_SETUP, ladder[2], has_won)
    scene = driver.press_keys("esc q").wait_for_tasks().scene
    nearest = min(ladder, key=lambda agent: abs(agent.rating - scene.rating.value))
    assert nearest not in (ladder[0], ladder[-1])
    assert_valid_layout(driver)
    assert driver.press_keys("enter").scene.config.agent_names == (nearest.name,)


def test_quick_match_offers_presets_and_starts_once_ratings_load(open_window):
    driver = open_window().press_keys("q left left enter").wait_until("Play")
    assert (driver.scene.setup.game, driver.scene.config.round_count) == ("duel", 3)


def test_quick_match_measures_agents_without_a_delay(open_window, monkeypatch):
    monkeypatch.setattr("game.ui.play.ratings_loader.needs_agent_evaluation", lambda *_: True)
    driver = open_window().press_keys("q").wait_for_tasks()  # which advances no game time
    assert driver.scene.opponent.name == list_ladder(SNAKE_SETUP)[0].name


def test_the_ledger_is_read_off_the_window_thread(monkeypatch):
    is_released, read_progress = threading.Event(), ProgressReader.read_progress

    def read_when_released(reader, *arguments):
        assert threading.current_thread() is not threading.main_thread()
        is_released.wait()
        return read_progress(reader, *arguments)

    monkeypatch.setattr(ProgressReader, "read_progress", read_when_released)
    driver = WindowDriver().advance_time(0.1).press_keys("c").advance_time(0.1)
    assert_valid_layout(driver)
    assert driver.screen_name == "Home"
    is_released.set()
    driver.wait_until("Play").close()


@pytest.mark.parametrize("size", [(800, 600), (1024, 520)])
def test_a_veterans_widgets_are_disjoint_with_added_games(open_window, size):
    for name in ("Taxi-v4", "Acrobot-v1", "Blackjack-v1", "CliffWalking-v1", "Pendulum-v1"):
        find_game(f"gym:{name}")
    store_level(1)
    store_match(SNAKE_SETUP, list_ladder(SNAKE_SETUP)[-1])
    driver = open_window(size=size)
    for _ in driver.scene.specs:
        assert_valid_layout(driver.press_keys("right"))


def test_the_home_screen_loads_no_compiled_code():
    Settings(setup_values={"park.level": "daily"}).save()
    store_match(DUEL_SETUP, list_ladder(DUEL_SETUP)[0])
    script = (
        "import sys; from tests.support.window_driver import WindowDriver;"
        "driver = WindowDriver().wait_for_tasks(); driver.render_frame();"
        "assert driver.scene.progress.continuation.opponent;"
        "assert not {'numba', 'torch'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
