"""Streaks, medals, result lines, stars and badges, from games stored without a window."""

from dataclasses import replace
from datetime import date, timedelta

import pytest

from game.catalog import GAMES
from game.control.campaign import get_campaign_levels, get_campaign_progress, select_play_level
from game.control.daily import (
    DailyHistory,
    Medal,
    assign_medals,
    find_medal,
    get_daily_status,
    get_puzzle_setup,
)
from game.control.series import store_round
from game.core import daily
from game.core.simulation import Outcome
from game.records.attempts import AttemptInfo, list_attempts
from game.records.ledger import Ledger
from game.records.replay import PlayerRecord, Replay, format_timestamp, generate_match_id
from game.records.setup import Setup

PARK = GAMES["park"]
TODAY = date(2027, 1, 2)  # a streak crosses the start of the year
MEDALS = [Medal(0, "solver", 15.0), Medal(1, "champion", 14.4), Medal(2, "rookie", 9.0)]


@pytest.fixture(autouse=True)
def _set_today(monkeypatch):
    monkeypatch.setattr(daily, "get_today", lambda: TODAY)


def make_outcome(score, ending="escaped"):
    return Outcome(score, 1, ending, 0)


def store_game(setup, score, info, ending="escaped", is_assisted=False):
    record = PlayerRecord("Ada", "human", [0], make_outcome(score, ending), is_assisted)
    replay = Replay(setup, 1, (record,), format_timestamp(), generate_match_id(), 1, 1)
    store_round(Ledger(), replay, info)


def store_puzzle(age_days, score=10, delay_days=0, is_advised=False, **fields):
    day = TODAY - timedelta(age_days)
    info = AttemptInfo(day + timedelta(delay_days), is_advised)
    store_game(get_puzzle_setup(PARK, day), score, info, **fields)


def get_streak(player="Ada"):
    return get_daily_status(Ledger(), PARK, player).streak


def format_result_line(day=TODAY):
    return DailyHistory.load(Ledger(), PARK, "Ada").format_result_line(day, MEDALS)


def test_a_streak_lasts_until_a_whole_day_is_missed(monkeypatch):
    for age_days in (4, 2, 1):
        store_puzzle(age_days)
    assert (get_streak(), get_streak("Bo")) == (2, 0)
    store_puzzle(0, ending="caught")
    assert get_streak() == 2 and not get_daily_status(Ledger(), PARK, "Ada").is_solved
    store_puzzle(0)
    assert get_streak() == 3
    monkeypatch.setattr(daily, "get_today", lambda: TODAY + timedelta(2))
    assert get_streak() == 0


@pytest.mark.parametrize("delay_days", [1, -1])
def test_a_puzzle_solved_on_another_day_does_not_extend_the_streak(delay_days):
    store_puzzle(1, delay_days=delay_days)
    store_puzzle(0)
    assert get_streak() == 1
    assert format_result_line(TODAY - timedelta(1)).endswith("played on another day")


def test_a_puzzle_under_other_rules_does_not_count():
    setup = Setup.from_spec(PARK, {"level": "daily", "wrap": True})
    store_game(setup, 20, AttemptInfo(TODAY, False))
    assert not get_daily_status(Ledger(), PARK, "Ada").is_solved


def test_the_result_line_has_the_best_unadvised_attempt_and_no_score():
    prefix = "Kiko Arena · Daily park 2027-01-02 · "
    store_puzzle(0, 15.0, is_advised=True, is_assisted=True)
    assert format_result_line() == f"{prefix}Solved with help · 1-day streak"
    store_puzzle(0, 14.4, is_assisted=True)
    store_puzzle(0, 9.5)
    expected = f"{prefix}●●○ Silver · 0.6 from par · try 2, with undo · 1-day streak"
    assert format_result_line() == expected
    store_puzzle(0, 15.0)
    assert format_result_line() == f"{prefix}●●● Gold · par · try 4 · 1-day streak"


def test_medals_follow_the_scores_and_not_the_ladder():
    scores = {"rookie": 12.9, "skilled": 11.6, "expert": 14.7, "champion": 13.0, "solver": 15.0}
    outcomes = {name: make_outcome(score) for name, score in scores.items()}
    medals = assign_medals(PARK, outcomes)
    assert medals == [Medal(0, "solver", 15.0), Medal(1, "expert", 14.7), Medal(2, "skilled", 11.6)]
    earned = [find_medal(medals, score) for score in (15.0, 14.7, 14.6, 11.5, None)]
    assert earned == [*medals, None, None]


def test_any_solution_earns_bronze_if_the_agents_tie_or_fail():
    outcomes = {"rookie": make_outcome(-22.8, "time"), "champion": make_outcome(15.0)}
    medals = assign_medals(PARK, outcomes | {"solver": make_outcome(15.0)})
    assert medals == [Medal(0, "solver", 15.0), Medal(2)]
    assert find_medal(medals, -3).name == "Bronze"


@pytest.mark.parametrize(
    ("outcome", "champion", "expected"),
    [
        (make_outcome(8.5), make_outcome(8.2), True),
        (make_outcome(8.2), make_outcome(8.2), False),
        (make_outcome(8.8), make_outcome(8.8), True),  # par cannot be beaten
        (make_outcome(8.5), make_outcome(8.8), False),
        (make_outcome(-25), make_outcome(-21, "time"), True),
        (make_outcome(-1, "caught"), make_outcome(-21, "time"), False),
        (make_outcome(8.8), None, False),
    ],
)
def test_the_badge_needs_a_better_score_than_the_champion_or_par(outcome, champion, expected):
    assert get_campaign_levels("park")[0].earns_badge(outcome, champion) == expected


def test_play_opens_the_first_unfinished_level_except_for_a_free_player():
    levels, info = get_campaign_levels("park"), AttemptInfo(TODAY, False)
    assert select_play_level(Ledger(), GAMES["snake"], "Ada") is None
    store_puzzle(0)
    assert select_play_level(Ledger(), PARK, "Ada") is levels[0]
    store_game(Setup.from_spec(PARK), 10, None)
    assert select_play_level(Ledger(), PARK, "Ada") is None
    for level in levels:
        store_game(level.setup, 1, info, ending="caught")
        assert select_play_level(Ledger(), PARK, "Ada") is level
        store_game(level.setup, level.definition.par, info)
    assert select_play_level(Ledger(), PARK, "Ada") is None


def test_a_game_without_attempt_info_earns_stars_only_if_unassisted():
    first, second, *_ = get_campaign_levels("park")
    store_game(first.setup, first.definition.par, None)
    store_game(second.setup, second.definition.par, None, is_assisted=True)
    progress = get_campaign_progress(Ledger(), PARK, "Ada")
    assert (progress.star_count, progress.completed_count, progress.next_level) == (3, 1, second)


def test_attempts_survive_salvage_and_renaming_but_not_deletion():
    store_puzzle(3, is_assisted=True)
    ledger, setup = Ledger(), get_puzzle_setup(PARK, TODAY - timedelta(3))
    [attempt] = list_attempts(ledger, setup, "Ada")
    ledger.database.path.write_bytes(bytes(16) + ledger.database.path.read_bytes()[16:])
    ledger.rename_player("Ada", "Bo")
    expected = replace(attempt, result=replace(attempt.result, player="Bo"))
    assert ledger.pop_notice() and list_attempts(ledger, setup, "Bo") == [expected]
    ledger.delete_player("Bo")
    assert ledger.query("SELECT * FROM attempts") == []
