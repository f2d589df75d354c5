"""The daily calendar, medals, free undo and badges, through the window."""

from datetime import date, timedelta

import pytest

from game.analysis.leaderboard import get_leaderboard
from game.catalog import GAMES
from game.control import level_agents
from game.control.campaign import get_campaign_levels, get_campaign_progress
from game.core import daily
from game.records.replay import verify_replay
from game.ui.play import level_result
from game.ui.scenes.campaign import CampaignScene
from game.ui.scenes.daily import DailyScene

PARK = GAMES["park"]
MONDAY = date(2027, 1, 4)
ROBOT_LEVEL = get_campaign_levels("park")[4]
CAUGHT_KEYS = "right right right"


class InProcessWorker:
    """Replaces WorkerProcess, to save its start-up time."""

    error_message = None

    def __init__(self, job, *arguments):
        self.result = job(None, *arguments)

    def wait(self):
        pass


@pytest.fixture(autouse=True)
def set_today(monkeypatch):
    """Return a function that sets the local date, which is initially MONDAY."""

    def set_date(day):
        monkeypatch.setattr(daily, "get_today", lambda: day)

    monkeypatch.setattr(level_agents, "WorkerProcess", InProcessWorker)
    set_date(MONDAY)
    return set_date


def push_scene(driver, scene_type):
    driver.context.navigator.push(scene_type(driver.context, PARK))
    return driver.wait_for_tasks()


def count_stars(driver):
    return get_campaign_progress(driver.context.ledger, PARK, driver.context.player).star_count


def list_notes(driver):
    return [note.text for note in driver.scene.level_result.get_notes()]


def test_todays_puzzle_earns_a_medal_a_streak_and_a_result_line(open_window, monkeypatch):
    clipboard = []
    monkeypatch.setattr(level_result, "write_clipboard", clipboard.append)
    driver = push_scene(open_window(), DailyScene).press_keys("c enter").wait_for_tasks()
    driver.play_as_solver().wait_until("Results").render_frame()
    assert list_notes(driver) == ["Gold medal", "1-day streak"]
    driver.click("Copy result").press_keys("esc").wait_for_tasks().press_keys("c").render_frame()
    expected = "Kiko Arena · Daily park 2027-01-04 · ●●● Gold · par · try 1 · 1-day streak"
    assert clipboard == [expected] * 2 and driver.scene.subtitle.startswith("1-day streak")


def test_the_calendar_offers_past_days_only(open_window, set_today):
    set_today(MONDAY + timedelta(1))
    driver = push_scene(open_window(), DailyScene).press_keys("up down down")
    scene, grid = driver.scene, driver.scene.get_widgets()[1]
    cells = dict(grid.iterate_cells())
    assert scene.selected_day == scene.today and scene.focus != "calendar"
    assert driver.click(cells[date(2027, 1, 20)].center).scene.selected_day == scene.today
    driver.click(cells[MONDAY].center).click(cells[MONDAY].center).wait_for_tasks()
    assert driver.scene.setup.rules["level"] == "daily-2027-01-04"
    driver.play_as_solver().wait_until("Results")
    assert list_notes(driver) == ["Gold medal", "Only today’s puzzle counts for the streak."]
    assert driver.press_keys("esc pageup").scene.selected_day == date(2026, 12, 4)
    assert driver.press_keys("t").scene.selected_day == scene.today


@pytest.mark.parametrize(("keys_before_midnight", "expected_streak"), [("q u", 1), ("", 0)])
def test_a_puzzle_open_at_midnight_counts_if_it_had_a_move(
    keys_before_midnight, expected_streak, open_window, set_today, get_stored_results
):
    driver = push_scene(open_window(), DailyScene).press_keys("enter").wait_for_tasks()
    driver.press_keys(keys_before_midnight)
    set_today(MONDAY + timedelta(1))
    driver.play_as_solver().wait_until("Results").press_keys("esc")
    assert get_stored_results()[0].setup.rules["level"] == "daily-2027-01-04"
    assert driver.scene.history.count_current_streak() == expected_streak
    assert driver.scene.selected_day == MONDAY + timedelta(1)


def test_an_open_calendar_moves_on_at_midnight(open_window, set_today):
    driver = push_scene(open_window(), DailyScene)
    set_today(MONDAY + timedelta(1))
    driver.advance_time(0.1).press_keys("enter").wait_for_tasks()
    assert driver.scene.setup.rules["level"] == "daily-2027-01-05"


@pytest.mark.parametrize("delay_seconds", [0, 0.5, 2])
def test_undo_after_being_caught_keeps_the_stars_and_does_not_rank(
    delay_seconds, open_window, get_stored_results
):
    driver = open_window("play", "park", ROBOT_LEVEL.definition.rules).press_keys(CAUGHT_KEYS)
    assert driver.scene.episode.finished
    driver.advance_time(delay_seconds).press_keys("u").wait_for_tasks()
    move_count = len(CAUGHT_KEYS.split()) - 1
    assert driver.scene.episode.move_count == move_count and not driver.scene.episode.finished
    driver.press_keys("u " * move_count).play_as_solver().wait_until("Results")
    caught, escaped = get_stored_results()
    assert (caught.outcome.ending, escaped.ranked, count_stars(driver)) == ("caught", False, 3)
    verify_replay(driver.context.ledger.get_replay(escaped.id))
    standings = get_leaderboard(driver.context.ledger, ROBOT_LEVEL.setup)
    assert [standing.best_score for standing in standings] == [caught.score]
    assert driver.scene.result.is_new_best
    assert driver.click("Next level").scene.setup == ROBOT_LEVEL.next_level.setup


def test_a_restart_after_an_undo_earns_stars(open_window):
    driver = open_window("play", "park", ROBOT_LEVEL.definition.rules).press_keys("q u r")
    driver.wait_for_tasks().play_as_solver().wait_until("Results")
    assert count_stars(driver) == 3


@pytest.mark.parametrize("keys_after_hint", ["", "q u", "q u r", f"{CAUGHT_KEYS} u u u u"])
def test_a_hint_earns_no_stars_even_if_an_undo_follows(keys_after_hint, open_window):
    driver = open_window("play", "park", ROBOT_LEVEL.definition.rules)
    driver.press_keys("h").wait_for_tasks().press_keys(keys_after_hint).wait_for_tasks()
    driver.play_as_solver().wait_until("Results")
    assert count_stars(driver) == 0 and "Assisted: no stars and no rank." in list_notes(driver)
    assert "Next level" not in driver.scene.level_result.get_actions()


def test_being_caught_is_final_outside_the_levels(open_window):
    driver = open_window("play", "park", {"level": "DR.\n..X\n"}).press_keys("right u")
    assert driver.wait_until("Results").press_keys("u").screen_name == "Results"


def test_par_earns_the_badge_whatever_the_champion_scores(open_window, monkeypatch):
    driver = open_window("play", "park", ROBOT_LEVEL.definition.rules)
    driver.play_as_solver().wait_until("Results")
    assert list_notes(driver)[1].startswith("Badge: you")
    monkeypatch.delattr(level_agents, "WorkerProcess")  # the outcomes are cached
    push_scene(driver, CampaignScene).render_frame()
    assert [*filter(driver.scene.has_badge, get_campaign_levels("park"))] == [ROBOT_LEVEL]
    assert "1 badge" in driver.scene.subtitle
