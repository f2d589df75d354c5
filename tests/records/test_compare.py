import json
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from agents.services.provider import LocalAgentProvider
from benchmarks.intervals import CASES, HELD_OUT_CASES, compute_coverage, sample_intervals
from game.analysis import ratings
from game.analysis.comparison import compare_player
from game.analysis.ratings import PairResult, compute_player_ratings, compute_ratings
from game.analysis.significance import (
    classify_record,
    compute_equivalence_p_value,
    compute_sign_p_value,
)
from game.catalog import GAMES
from game.core.errors import ArenaError
from game.core.simulation import Outcome
from game.records.setup import Setup
from game.runtime.paths import get_asset_path
from game.services.agents import AgentInfo, add_predecessors
from tests.support.replays import SNAKE_SETUP, make_replay, record_par_game


class FixedScoreProvider:
    """Each agent scores its value in `base_scores`, plus 1 on an odd seed."""

    def __init__(self, **base_scores):
        self.base_scores, self.version, self.calls = base_scores, "1", []

    def list_agents(self, spec, rules):
        compatible = [AgentInfo(name, "", version=self.version) for name in self.base_scores]
        return [*compatible, AgentInfo("incompatible", "", incompatibility="needs another board")]

    def evaluate_agent(self, spec, name, rules, seeds):
        if self.base_scores[name] is None:
            raise ArenaError("It is damaged.")
        self.calls.append((name, list(seeds)))
        return [Outcome(self.base_scores[name] + seed % 2, 9, "wall") for seed in seeds]


def store_scores(ledger, scores):
    ledger.store_replays(*(make_replay(seed=seed, Ada=score) for seed, score in enumerate(scores)))


def test_the_summary_locates_a_person_on_the_ladder(ledger):
    store_scores(ledger, [30, 41, 35, 28, 44, 36] * 5)
    agent_provider = FixedScoreProvider(
        random=0, rookie=10, skilled=35, expert=90, solver=140, broken=None
    )
    result = compare_player(ledger, agent_provider, SNAKE_SETUP, "Ada")
    assert result.summary == ("Ada is ahead of rookie, close to skilled and behind expert.")
    skilled = result.opponents[2]
    assert (skilled.wins, skilled.draws, skilled.losses) == (10, 10, 10)
    assert skilled.interval[0] < skilled.difference == pytest.approx(1 / 6)
    assert result.skipped == {"broken": "It is damaged.", "incompatible": "needs another board"}


def test_one_win_and_five_losses_are_too_few_games(ledger):
    store_scores(ledger, [40, 2, 2, 3, 4, 5])
    result = compare_player(ledger, FixedScoreProvider(random=0, skilled=30), SNAKE_SETUP, "Ada")
    assert result.summary == (
        "Ada is ahead of random; against skilled there are too few games to tell."
    )


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        ((10, 0, 0), "ahead"),
        ((6, 0, 0), "ahead"),
        ((5, 0, 0), "too early"),
        ((1, 0, 5), "too early"),
        ((3, 0, 3), "too early"),
        ((1, 0, 8), "behind"),
        ((0, 5, 0), "too early"),
        ((0, 6, 0), "level"),
        ((26, 0, 24), "close"),
        ((1, 18, 1), "close"),
        ((280, 0, 220), "ahead"),
    ],
)
def test_the_verdict_follows_the_exact_tests(record, expected):
    assert classify_record(*record) == expected


def test_p_values_equal_their_closed_forms():
    assert compute_sign_p_value(1, 5) == 2 * 7 / 64
    # A net count of at most 0 in one game is a draw or a loss.
    assert compute_equivalence_p_value(0, 1, 0) == pytest.approx(0.6)


@pytest.mark.parametrize("game_count", [1, 10])
def test_a_fixed_level_compares_best_scores(game_count, ledger, arena):
    setup = Setup.from_spec(GAMES["park"])
    ledger.store_replays(make_replay(setup, seed=0, Ada=-5, ending="caught"))
    ledger.store_replays(*(record_par_game(seed=0) for _ in range(game_count)))
    report = json.loads(arena("compare", "park", "--json").out)
    assert report["sentence"] == "Ada's best score is ahead of expert and level with solver."
    assert (report["basis"], report["best"]) == ("best", 21.7)
    assert all(agent["ci95"] is None for agent in report["agents"])
    rookie = next(agent for agent in report["agents"] if agent["agent"] == "rookie")
    assert (rookie["verdict"], rookie["best_difference"]) == ("ahead", 10.5)
    assert "interval" not in arena("compare", "park").out


@pytest.mark.parametrize(("rules", "max_score"), [({}, 141), ({"size": 6}, 33), ({"moves": 9}, 9)])
def test_an_interval_stays_within_the_possible_scores(rules, max_score, ledger):
    setup = Setup.from_spec(GAMES["snake"], rules)
    assert setup.spec.score_bounds(setup.rules) == (0, max_score)
    scores = [0, 0, 0, 1, 0, max_score]
    ledger.store_replays(
        *(make_replay(setup, seed=2 * i, Ada=score) for i, score in enumerate(scores))
    )
    for opponent in compare_player(
        ledger, FixedScoreProvider(random=0, expert=max_score), setup, "Ada"
    ).opponents:
        assert (
            -max_score
            <= opponent.interval[0]
            < opponent.difference
            < opponent.interval[1]
            <= max_score
        )


@pytest.mark.parametrize(
    ("game", "rules", "solver_score", "scores"),
    [
        ("park", {"level": "random"}, 22, [22, 22, 22, 22, 22, -3]),
        ("snake", {}, 141, [141] * 6),
        ("frozenlake", {}, 0, [1] * 6),
    ],
)
def test_no_lead_over_an_exact_solver_is_inferred(game, rules, solver_score, scores, ledger):
    setup = Setup.from_spec(GAMES[game], rules)
    ledger.store_replays(
        *(make_replay(setup, seed=2 * i, Ada=score) for i, score in enumerate(scores))
    )
    solver = compare_player(
        ledger, FixedScoreProvider(random=0, solver=solver_score), setup, "Ada"
    ).opponents[-1]
    assert solver.name == "solver" and solver.interval[1] == 0 and solver.verdict != "ahead"


def test_a_retry_after_any_attempt_is_not_a_first_attempt(ledger):
    ledger.store_replays(
        make_replay(seed=1, Ada=1, assisted=True), make_replay(seed=2, Ada=1, ending="quit")
    )
    ledger.store_replays(make_replay(replace(SNAKE_SETUP, pace="slow"), seed=3, Ada=1))
    ledger.store_replays(*(make_replay(seed=seed, Ada=9) for seed in (1, 2, 3, 4)))
    assert compare_player(ledger, FixedScoreProvider(random=0), SNAKE_SETUP, "Ada").seeds == (4,)


def test_the_ladder_is_in_the_order_of_its_scores_under_other_rules(ledger):
    setup = Setup.from_spec(GAMES["snake"], {"moves": 200})
    ledger.store_replays(*(make_replay(setup, seed=seed, Ada=30) for seed in range(6)))
    result = compare_player(
        ledger, FixedScoreProvider(random=0, skilled=22, solver=19), setup, "Ada"
    )
    assert result.summary == "Ada is ahead of skilled."


def test_equal_play_is_level(ledger):
    store_scores(ledger, [140, 141] * 3)
    result = compare_player(ledger, FixedScoreProvider(random=0, solver=140), SNAKE_SETUP, "Ada")
    assert result.summary == "Ada is ahead of random and level with solver."


@pytest.mark.parametrize("game_count", [0, 4])
def test_a_small_sample_has_no_verdict_or_interval(game_count, ledger):
    store_scores(ledger, [100] * game_count)
    result = compare_player(ledger, FixedScoreProvider(random=0), SNAKE_SETUP, "Ada")
    assert f"Too few games: Ada needs to finish at least {6 - game_count} more" in result.summary
    assert not any(opponent.interval for opponent in result.opponents)


def test_only_first_finished_unassisted_games_of_one_setup_count(ledger):
    others = replace(SNAKE_SETUP, pace="slow"), replace(SNAKE_SETUP, rules_version=0)
    for setup in (*others, Setup.from_spec(GAMES["snake"], {"size": 6})):
        ledger.store_replays(make_replay(setup, seed=1, Ada=99))
    ledger.store_replays(
        make_replay(seed=2, Ada=99, ending="quit"), make_replay(seed=3, Ada=99, assisted=True)
    )
    ledger.store_replays(
        make_replay(seed=4, Bo=99), make_replay(seed=5, Ada=8), make_replay(seed=5, Ada=99)
    )
    result = compare_player(ledger, FixedScoreProvider(random=0), SNAKE_SETUP, "Ada")
    assert (result.seeds, result.scores, result.opponents[0].scores) == ((5,), (8,), (1,))


def test_agent_outcomes_are_cached_by_version(ledger):
    agent_provider = FixedScoreProvider(random=0)
    store_scores(ledger, [1, 2])
    assert compare_player(ledger, agent_provider, SNAKE_SETUP, "Ada") == compare_player(
        ledger, agent_provider, SNAKE_SETUP, "Ada"
    )
    ledger.store_replays(make_replay(seed=9, Ada=3))
    compare_player(ledger, agent_provider, SNAKE_SETUP, "Ada")
    agent_provider.version = "2"
    compare_player(ledger, agent_provider, SNAKE_SETUP, "Ada")
    assert [seeds for _, seeds in agent_provider.calls] == [[0, 1], [9], [0, 1, 9]]


def test_the_interval_covers_at_least_94_percent_in_every_case():
    for case in CASES | HELD_OUT_CASES:
        assert compute_coverage(sample_intervals(case, 12, 200, seed=1_000_000)) >= 0.94, case


def test_the_interval_is_less_than_twice_as_wide_as_the_normal_one():
    intervals = sample_intervals("skewed, against skewed", 50, 50, seed=1_000_000)
    standard_error = np.sqrt((12 * 13 + 10 * 11) / 50)  # the two geometric variances
    assert np.median(np.diff(intervals)) < 2 * (2 * 1.96 * standard_error)


def generate_expected_pairs(strengths):
    for a, b in combinations(strengths, 2):
        wins = round(1000 / (1 + 10 ** ((strengths[b] - strengths[a]) / 400)))
        yield PairResult(a, b, wins, 0, 1000 - wins)


def test_ratings_recover_true_strengths_in_any_order():
    strengths = {"random": 1000, "rookie": 1150, "skilled": 1400, "expert": 1450}
    pairs = list(generate_expected_pairs(strengths))
    computed = compute_ratings(pairs)
    assert (
        list(computed) == ["expert", "skilled", "rookie", "random"] and computed["random"] == 1000
    )
    assert computed == pytest.approx(strengths, abs=50)
    assert (
        compute_ratings(PairResult(p.b, p.a, p.losses, p.draws, p.wins) for p in reversed(pairs))
        == computed
    )


@pytest.mark.parametrize(
    "path", sorted(get_asset_path("ratings").glob("*.json")), ids=lambda path: path.stem
)
def test_a_saved_tournament_rates_every_shipped_agent(path):
    """If this fails: python benchmarks/ship.py GAME --rate"""
    spec = GAMES[path.stem]
    agents = LocalAgentProvider().list_agents(spec, spec.rules())
    assert set(ratings.get_ladder_ratings(spec.id)) == {
        a.name for a in add_predecessors(agents) if not a.incompatibility
    }


def test_rating_accepts_empty_and_self_play_records():
    assert compute_ratings([]) == {}
    assert compute_ratings([PairResult("a", "a", 3, 0, 1), PairResult("a", "b", 0, 0, 0)]) == {
        "a": 1000,
        "b": 1000,
    }


def test_a_person_is_rated_on_the_agents_scale(ledger):
    ladder = [AgentInfo("rookie", "", rating=1300), AgentInfo("skilled", "", rating=1700)]
    # Three wins in four against rookie, and one in four against skilled, give the midpoint.
    scores = [("rookie", 2), ("skilled", 0)] * 3 + [("rookie", 0), ("skilled", 2)]
    ledger.store_replays(*(make_replay(Ada=score, **{agent: 1}) for agent, score in scores * 12))
    ledger.store_replays(
        make_replay(Bo=2, Cy=1),
        make_replay(Di=9, skilled=0, assisted=True),
        make_replay(Ed=1, mine=0),
    )
    people = compute_player_ratings(ledger, SNAKE_SETUP, ladder)
    assert people["Ada"].value == pytest.approx(1500, abs=40) and not people["Ada"].is_provisional
    assert people["Bo"].value > 1000 > people["Cy"].value and people["Bo"].is_provisional
    assert {name: rating.game_count for name, rating in people.items()} == {
        "Ada": 96,
        "Bo": 1,
        "Cy": 1,
    }
