"""The spacing of the duel's ladder, and how its weaker agents lose."""

import json
from itertools import pairwise

import numpy as np
import pytest

from agents.algorithms.seat_envs import SelfPlayEnv
from agents.duel.enclosure_shaping import EnclosureShapingEnv
from agents.evaluation.rollout import EpisodeResult, run_episodes
from agents.services.provider import LocalAgentProvider
from agents.training.planning import plan_job
from benchmarks.duel import classify_death, count_death_causes
from game.analysis.grading import review_game
from game.analysis.ratings import PairResult, compute_ratings
from game.core.errors import ArenaError
from game.core.match import Episode
from game.records.replay import record_replay
from game.runtime.paths import get_asset_path
from game.snake.duel import oracle as oracle_module
from game.snake.duel.spec import DUEL
from tests.support.snake_boards import DOWN, LEFT, RIGHT, UP, make_duel_simulation

RULES = DUEL.rules()
SEEDS = range(7_000_000, 7_000_020)


def load_entrants(*names):
    return [LocalAgentProvider().load_entrant(DUEL, name, RULES) for name in names]


@pytest.mark.parametrize("is_refitted", [False, True])
def test_opponents_from_rookie_up_are_at_most_300_points_apart(is_refitted):
    stored = json.loads(get_asset_path("ratings", "duel.json").read_bytes())
    ratings = {row["agent"]: row["rating"] for row in stored["ratings"]}
    if is_refitted:  # as `arena tournament` does, without fixed ratings
        ratings = compute_ratings(PairResult(**pair) for pair in stored["pairs"])
    agents = LocalAgentProvider().list_agents(DUEL, RULES)
    ladder = sorted(ratings[agent.name] for agent in agents if agent.is_on_ladder)
    rookie_index = ladder.index(ratings["rookie"])
    assert max(high - low for low, high in pairwise(ladder[rookie_index:])) <= 300
    assert rookie_index >= 3
    assert ladder[1] > ratings["random"] + 300


@pytest.mark.parametrize(
    ("name", "opponent"),
    [("hatchling", "beginner"), ("beginner", "rookie"), ("apprentice", "skilled")],
)
def test_an_agent_loses_to_the_next_one_only_by_being_trapped(name, opponent):
    results = run_episodes(DUEL, load_entrants(name, opponent), RULES, SEEDS, keep_actions=True)
    causes = count_death_causes(results)
    assert causes["trapped"] == causes.total() > len(SEEDS) / 2


def test_a_crash_into_a_wall_is_classified_as_suicide():
    assert classify_death(EpisodeResult(0, (), [[UP] * 4, [LEFT] * 4]), 0) == "suicide"


def test_the_review_of_a_trapped_agent_finds_a_move_before_the_crash(monkeypatch):
    monkeypatch.setattr(oracle_module, "WORD_BUDGET", 30_000)
    oracle, grades = oracle_module.DuelOracle(RULES), set()
    for seed in SEEDS[:6]:
        episode = Episode(DUEL, RULES, seed, load_entrants("skilled", "hatchling"))
        episode.play_out()
        [graded] = review_game(oracle, record_replay(episode), 1).moves
        assert graded.move < episode.move_count - 1
        assert graded.values[graded.best_action] == 0 != graded.values[graded.action]
        grades.add(graded.grade)
    assert "Trapped" in grades


@pytest.mark.parametrize(
    ("diagram", "seat", "expected_moves"),
    [
        (". . . >>A*B<<< . . . *", 0, {UP, DOWN}),
        (". . . >>A*B<<< . . . *", 1, {LEFT, UP, DOWN}),  # the longer snake wins that cell
        ("..A<<... .B .^ .^ .^ *......*", 0, {LEFT, DOWN}),  # with no safe move, both remain
        (". . . >>A..B<< . . . *......*", 0, {RIGHT, UP, DOWN}),
    ],
)
def test_the_risky_mask_hides_moves_that_a_reply_makes_fatal(diagram, seat, expected_moves):
    turn = make_duel_simulation(diagram, mask="risky").get_turn(seat)
    assert set(np.flatnonzero(turn.legal)) == expected_moves


def test_the_enclosure_reward_is_largest_without_free_area():
    options, pool = {"controls": "relative"}, [load_entrants("rookie")[0].player.policy]
    envs = SelfPlayEnv(DUEL, 2, 0, pool, options), EnclosureShapingEnv(2, 0, pool, options, 3.0)
    for env in envs:
        env.reset(seed=0)
    bonuses = []
    for action in [0, 1, 1, 0, 1, 1]:  # each snake runs along a wall into a corner
        plain_rewards, shaped_rewards = (env.step(np.array([action] * 2))[1] for env in envs)
        bonuses.append(shaped_rewards - plain_rewards)
    assert 0 < np.min(bonuses) <= np.max(bonuses) < 1
    plain_rewards, shaped_rewards = (env.step(np.array([2, 2]))[1] for env in envs)  # the wall
    assert shaped_rewards - plain_rewards == pytest.approx([3, 3])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"observation": "window"}, "needs observation=features"),
        ({"mask": "risky", "masked": False}, "mask has no effect"),
    ],
)
def test_conflicting_settings_are_refused(changes, message):
    with pytest.raises(ArenaError, match=message):
        plan_job(DUEL, "beginner", changes)
