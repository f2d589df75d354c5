from copy import replace
from statistics import fmean

import numpy as np
import pytest
import torch

import agents
from agents.algorithms.one_hot import encode_one_hot, fold_one_hot
from agents.park.expert import ExpertLabeler
from agents.park.level_generator import generate_level
from agents.policies.mlp import save_policy
from agents.policies.network import Network
from agents.services.provider import LocalAgentProvider
from agents.storage.paths import JOB_FILE, LATEST_FILE
from agents.training.job import write_job_file
from agents.training.planning import plan_job
from agents.training.run import TrainingRun
from game.core.errors import ArenaError
from game.park.campaign import get_campaign_levels
from game.park.coach import ParkCoach
from game.park.spec import PARK
from tests.support.park_boards import (
    DOWN,
    DOWN_LEFT,
    RIGHT,
    UP,
    make_level_text,
    make_park_simulation,
)

PROVIDER = LocalAgentProvider()
HELD_OUT_SEEDS = range(7_000_000, 7_000_040)
SMALL_DQN_SETTINGS = {
    "random_steps": 700,
    "memory": 10_000,
    "exploring_updates": 300,
    "target_updates": 25,
}
SMALL_DQN_SETTINGS |= {"batch": 64, "checkpoint_steps": 1400, "wrap": False}


def evaluate_score(name, **rules):
    return PROVIDER.evaluate_agent(PARK, name, PARK.rules(rules), [0])[0].score


def test_champion_scores_par_on_classic():
    assert evaluate_score("champion") == 21.7
    assert evaluate_score("champion", wrap=True) == 22.6


def test_champion_escapes_every_campaign_level():
    for level in get_campaign_levels():
        (outcome,) = PROVIDER.evaluate_agent(PARK, "champion", PARK.rules(level.rules), [0])
        assert outcome.ending == "escaped", level.level


def test_champion_is_within_three_percent_of_par_on_held_out_levels_with_hedges():
    rng = np.random.default_rng(HELD_OUT_SEEDS[0])
    levels = [generate_level(rng) for _ in range(30)]
    total_par = sum(ParkCoach().move_values(level).max() for level in levels)
    total_score = sum(evaluate_score("champion", level=f"{level}\n") for level in levels)
    assert 0.97 * total_par <= total_score <= total_par + 1e-9


@pytest.mark.parametrize("wrap", [False, True])
def test_generated_levels_are_valid_and_within_solver_limits(wrap):
    rng = np.random.default_rng(0)
    levels = [generate_level(rng, wrap) for _ in range(40)]
    for level in levels:
        assert level.within_solver_reach and level.wrap == wrap
        PARK.rules({"level": f"{level}\n", "wrap": wrap})  # raises if it is unsolvable
    assert len({level.cells.shape for level in levels}) > 10


def test_expert_gives_trap_regret_to_a_move_that_makes_the_exit_unreachable():
    changes = {"level": make_level_text("D.X #.# R#."), "boards": 1, "level_share": 1}
    job = plan_job(PARK, "champion", changes | {"wrap_share": 0})
    actions = iter([RIGHT, DOWN, UP, RIGHT])
    expert = ExpertLabeler(job.options, job.settings, seed=0)
    regrets = expert.collect_dataset(lambda rows, masks: next(actions)).regrets
    assert regrets[2, [UP, DOWN_LEFT, DOWN]].tolist() == [0, 60, np.inf]


def test_champion_is_within_two_percent_of_par_on_held_out_parks():
    outcomes = PROVIDER.evaluate_agent(
        PARK, "champion", PARK.rules({"level": "random"}), HELD_OUT_SEEDS
    )
    start_states = [
        make_park_simulation("random", seed=seed).get_state() for seed in HELD_OUT_SEEDS
    ]
    par = fmean(ParkCoach().move_values(start).max() for start in start_states)
    assert 0.98 * par <= fmean(outcome.score for outcome in outcomes) <= par + 1e-9
    assert {outcome.ending for outcome in outcomes} == {"escaped"}


def test_ladder_agents_escape_and_differ_in_mean_score():
    rules, mean_scores = PARK.rules({"level": "random"}), []
    for name in ("rookie", "skilled", "expert", "champion"):
        outcomes = PROVIDER.evaluate_agent(PARK, name, rules, HELD_OUT_SEEDS)
        assert {outcome.ending for outcome in outcomes} == {"escaped"}
        mean_scores.append(fmean(outcome.score for outcome in outcomes))
    assert np.diff(mean_scores).min() > 1


def test_ddqn_agent_reaches_published_score():
    assert evaluate_score("ddqn", wrap=True) >= 19.3


def test_dagger_improves_and_can_initialize_from_an_agent():
    overrides = {"layers": "32", "level_share": 1, "checkpoint_steps": 10**6, "validation_games": 1}
    reports = []
    TrainingRun(plan_job(PARK, None, overrides, name="first", steps=8000)).train(reports.append)
    assert reports[0].score < 15 < reports[-1].score
    initial_policy = TrainingRun(
        plan_job(PARK, None, {}, name="second", start_from="first")
    ).learner.get_policy()
    assert np.array_equal(
        initial_policy.actor.layers[0][0], agents.load("park", "first").policy.actor.layers[0][0]
    )


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"observation": "board"}, "observation=features"),
        ({"level": make_level_text("D.......X" + " ........." * 7)}, "expert cannot label"),
    ],
)
def test_dagger_requires_features_and_a_level_within_solver_limits(overrides, message):
    with pytest.raises(ArenaError, match=message):
        TrainingRun(plan_job(PARK, None, overrides))


def test_double_dqn_learns_a_small_park():
    overrides = SMALL_DQN_SETTINGS | {"level": make_level_text("DB. .BX")}
    assert (
        TrainingRun(plan_job(PARK, "ddqn-published", overrides, steps=4200)).train().best_score
        == 12
    )


def test_double_dqn_evaluates_online_argmax_with_target_network():
    model = TrainingRun(plan_job(PARK, "ddqn-published", SMALL_DQN_SETTINGS)).learner.model
    with torch.no_grad():
        model.q_net.q_net[-1].bias[3] = 1000
        model.q_net_target.q_net[-1].bias[5] = 1000
    boards = torch.ones(1, 36)
    assert model.estimate_values(boards).item() == model.q_net_target(boards)[0, 3].item()


def test_ddqn_recipe_learns_a_small_park_from_the_unmasked_board():
    overrides = SMALL_DQN_SETTINGS | {"level": make_level_text("DB. .BX"), "steps_per_update": 8}
    run = TrainingRun(plan_job(PARK, "ddqn", overrides, steps=6000))
    assert run.train().score == 12
    card = run.learner.get_policy().card
    assert (card.masked, card.observation_shape) == (False, [6])


def test_folded_one_hot_layer_computes_the_same_outputs():
    rng = np.random.default_rng(0)
    boards = rng.integers(6, size=(50, 4))
    layers = [(rng.normal(size=shape), rng.normal(size=shape[1])) for shape in ((20, 8), (8, 3))]
    expected = Network(layers)(encode_one_hot(boards, 6))
    np.testing.assert_allclose(Network(fold_one_hot(layers, 6))(boards), expected, atol=1e-4)


def test_one_hot_is_refused_for_float_observations_only_if_requested():
    changes = {"observation": "features", "memory": 1000}
    policy = TrainingRun(plan_job(PARK, "ddqn", changes)).learner.get_policy()
    assert policy.actor.layer_sizes[1:] == (128, 64, 16)
    with pytest.raises(ArenaError, match="one_hot=true needs an observation of integers"):
        TrainingRun(plan_job(PARK, "ddqn", changes | {"one_hot": True}))


def test_a_run_resumes_with_its_recipe_after_another_took_over_the_name():
    changes = {"layers": "8", "memory": 1000, "validation_games": 1}
    for name, recipe_name in (("old", "champion-features"), ("new", "champion")):
        job = plan_job(PARK, recipe_name, changes, name=name)
        policy = TrainingRun(job).learner.get_policy()
        save_policy(policy, job.run_directory / LATEST_FILE, about=job.about)
        write_job_file(job.run_directory / JOB_FILE, replace(job, recipe_name="champion"))
        job.release_names()
        resumed_job = plan_job(PARK, "champion", name=name, resume=True)
        assert (resumed_job.settings, resumed_job.options) == (job.settings, job.options)
