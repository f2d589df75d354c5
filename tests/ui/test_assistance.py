"""Assistance applies to a retry of the same game, also in a new window."""

from datetime import UTC, datetime, timedelta

import pytest

from game.control.series import MatchConfig
from game.records.assistance import DETERMINISTIC_COOLDOWN
from game.records.ledger import Ledger
from game.records.replay import format_timestamp
from game.ui.scenes.start import create_game_scene

RANDOM_LEVEL = {"level": "random"}


def backdate_assistance(age):
    values = [format_timestamp(datetime.now(UTC) - age)]
    Ledger().database.write(lambda db: db.execute("UPDATE assistance SET received_at = ?", values))


@pytest.mark.parametrize(("screen", "keys"), [("play", "h"), ("play", "q u"), ("watch", "t")])
def test_assistance_applies_to_the_same_player_and_seed_only(open_window, screen, keys):
    open_window(screen, "park", RANDOM_LEVEL, seed=5).press_keys(keys).wait_for_tasks().close()
    backdate_assistance(timedelta(days=400))
    assert open_window("play", "park", RANDOM_LEVEL, seed=5).scene.episode.is_assisted
    assert not open_window("play", "park", RANDOM_LEVEL, seed=6).scene.episode.is_assisted
    assert not open_window(
        "play", "park", RANDOM_LEVEL, seed=5, player="Ada"
    ).scene.episode.is_assisted


@pytest.mark.parametrize("screen", ["Review my moves", "Replay"])
def test_a_retry_after_a_review_does_not_rank_at_any_pace(open_window, get_stored_results, screen):
    driver = open_window("play", "snake", seed=1).press_keys("up").wait_until("Results")
    driver.click(screen).wait_for_tasks().press_keys("o").wait_for_tasks()
    open_window("play", "snake", seed=1, pace="fast").press_keys("up").wait_until("Results")
    assert [game.ranked for game in get_stored_results()] == [True, False]


def test_a_fixed_level_ranks_again_after_the_cooldown(
    open_window, get_stored_results, optimal_park_keys
):
    driver = (
        open_window("play", "park")
        .press_keys("h")
        .wait_for_tasks()
        .press_keys("r")
        .wait_for_tasks()
    )
    assert "earlier hint: new games rank in 60 min" in driver.scene.get_notes()[-1].text
    driver.press_keys(optimal_park_keys).wait_until("Results")
    assert not open_window("play", "park", {"level": "hedges"}).scene.episode.is_assisted
    backdate_assistance(DETERMINISTIC_COOLDOWN)
    driver.press_keys("r").wait_for_tasks().press_keys(optimal_park_keys).wait_until("Results")
    assert [game.ranked for game in get_stored_results()] == [False, True]


def test_an_assisted_game_with_no_assistance_row_applies_to_its_seed(open_window):
    open_window("play", "park", RANDOM_LEVEL, seed=5).press_keys("q h").wait_for_tasks().close()
    Ledger().database.write(lambda db: db.execute("DELETE FROM assistance"))
    assert open_window("play", "park", RANDOM_LEVEL, seed=5).scene.episode.is_assisted


@pytest.mark.parametrize(("player", "is_assisted"), [("Player", False), ("Ada", True)])
def test_another_players_turn_based_ghost_is_assistance(
    open_window, optimal_park_keys, player, is_assisted
):
    driver = open_window("play", "park").press_keys(optimal_park_keys).wait_until("Results")
    driver.context.navigator.push(
        create_game_scene(driver.context, MatchConfig.from_ghost(driver.scene.replay, 0, player))
    )
    assert driver.wait_for_tasks().scene.episode.is_assisted is is_assisted
