"""The selection of opponents, ladder progress, and a person's rating history."""

from dataclasses import replace
from itertools import accumulate

import pytest

from game.analysis.ratings import (
    ANCHOR_RATING,
    PairResult,
    Rating,
    compute_player_ratings,
    compute_ratings,
)
from game.control.opponents import (
    get_ladder_progress,
    select_next_opponent,
    select_opponent_after,
    select_quick_match,
    select_strongest_agent,
)
from game.records.ledger import Ledger
from game.services.agents import AgentInfo
from tests.support.replays import SNAKE_SETUP, make_replay

AGENTS = [
    AgentInfo("random", "", rating=1000),
    AgentInfo("rookie", "", rating=1600),
    AgentInfo("amateur", "", incompatibility="needs another board"),
    AgentInfo("skilled", "", rating=2000),
    AgentInfo("champion", "", rating=3000),
    AgentInfo("tutorial", "", rating=1700),
    AgentInfo("veteran", "", is_shipped=False),
]


@pytest.mark.parametrize(
    ("beaten_names", "passed_count", "next_name"),
    [
        ((), 0, "rookie"),
        (("random", "tutorial", "veteran"), 0, "rookie"),
        (("skilled",), 2, "champion"),
        (("rookie", "champion"), 3, None),
    ],
)
def test_progress_follows_the_highest_beaten_agent(beaten_names, passed_count, next_name):
    progress = get_ladder_progress(AGENTS, beaten_names)
    assert (progress.passed_count, progress.total_count) == (passed_count, 3)
    assert (progress.next_agent and progress.next_agent.name) == next_name
    assert select_next_opponent(AGENTS, beaten_names) == (next_name or "champion")


def test_the_next_opponent_is_the_weakest_stronger_one():
    expected = {"random": "rookie", "rookie": "skilled", "tutorial": "skilled"}
    for name in (*expected, "champion", "veteran", "bot.py:Bot"):
        assert select_opponent_after(AGENTS, name) == expected.get(name)


@pytest.mark.parametrize(
    ("value", "expected"),
    [(400, "rookie"), (1700, "rookie"), (1800, "rookie"), (1801, "skilled"), (9000, "champion")],
)
def test_quick_match_selects_the_nearest_ladder_rating(value, expected):
    assert select_quick_match(AGENTS, Rating(value, 20, False)) == expected


def test_quick_match_without_ratings_follows_the_ladder():
    assert select_quick_match(AGENTS, None) == "rookie"
    unmeasured = [replace(agent, rating=None) for agent in AGENTS]
    assert select_quick_match(unmeasured, Rating(2900, 20, False), {"rookie"}) == "skilled"


def test_a_mode_with_its_own_agents_is_watched_with_the_best_learned_one():
    assert select_strongest_agent(AGENTS) == "champion"
    mode_agents = [AgentInfo("scout", "", is_mode_opponent=True), AgentInfo("solver", "")]
    assert select_strongest_agent([*AGENTS, *mode_agents]) == "scout"


def test_the_history_has_the_rating_after_each_round():
    ledger, expected_values = Ledger(), []
    replays = [
        make_replay(Ada=2, rookie=1),
        make_replay(Ada=0, rookie=1),
        make_replay(Bo=0, Ada=1),
        make_replay(Ada=5, rookie=1, skilled=2),
    ]
    for replay in replays:
        ledger.store_replays(replay)
        expected_values.append(compute_player_ratings(ledger, SNAKE_SETUP, AGENTS)["Ada"].value)
    ledger.store_replays(assisted_replay := make_replay(Ada=9, champion=1, assisted=True))
    rating = compute_player_ratings(ledger, SNAKE_SETUP, AGENTS)["Ada"]
    assert [point.value for point in rating.history] == expected_values
    changes = [rating.get_change(replay) for replay in replays]
    assert [change > 0 for change in changes] == [True, False, True, True]
    assert list(accumulate(changes, initial=ANCHOR_RATING))[1:] == expected_values
    assert rating.get_change(assisted_replay) is None and rating.game_count == 5


def test_new_agents_are_fitted_to_fixed_ratings():
    fixed_ratings, strengths = {"rookie": 1600, "skilled": 2000}, {"new": 1750, "newer": 2200}
    pairs = []
    for a, a_strength in strengths.items():
        for b, b_strength in (fixed_ratings | strengths).items():
            wins = round(1000 / (1 + 10 ** ((b_strength - a_strength) / 400)))
            pairs.append(PairResult(a, b, wins, 0, 1000 - wins))
    ratings = compute_ratings(pairs, fixed_ratings)
    assert ratings.items() >= fixed_ratings.items()
    assert ratings == pytest.approx(fixed_ratings | strengths, abs=25)
