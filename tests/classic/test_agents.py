"""The classics' solvers, shipped agents and recipes."""

from statistics import fmean

import numpy as np
import pygame
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.algorithms.imitation import compute_shaped_return
from agents.classic.solvers import step_cars
from agents.policies.mlp import load_policy
from agents.services.provider import LocalAgentProvider
from agents.storage import paths
from agents.training.planning import plan_job
from agents.training.run import TrainingRun
from agents.training.single_env import Trajectory
from game.classic.spec import CARTPOLE, FROZENLAKE, MOUNTAINCAR
from game.core.errors import ArenaError
from game.draw.view import Overlay
from game.draw.view_loading import load_view
from tests.support.lake import compute_success_probability

PROVIDER = LocalAgentProvider()
SEEDS = range(1_000_000, 1_000_020)


def measure_mean_score(spec, name, episode_count, **rules):
    return fmean(
        o.score
        for o in PROVIDER.evaluate_agent(spec, name, spec.rules(rules), SEEDS[:episode_count])
    )


def compute_success_rate(name, **given_rules):
    rules = FROZENLAKE.rules(given_rules)
    return compute_success_probability(PROVIDER.load_entrant(FROZENLAKE, name, rules).player, rules)


def train_agent(spec, recipe, name="trained", **changes):
    TrainingRun(plan_job(spec, recipe, changes, name=name)).train()
    return name


@given(st.floats(-1.2, 0.6), st.floats(-0.07, 0.07), st.integers(0, 2))
def test_the_solvers_dynamics_match_gymnasium(position, velocity, action):
    car = MOUNTAINCAR.make_env({}).wrapped_env.unwrapped
    car.state = (position, velocity)
    terminated = car.step(action)[2]
    next_states, is_terminal = step_cars(np.array([[position, velocity]]))
    assert next_states[0, action] == pytest.approx(car.state)
    assert is_terminal[0, action] == terminated


@pytest.mark.parametrize(
    ("name", "map_name", "min_success_rate"),
    [
        ("solver", "4x4", 0.744),
        ("solver", "8x8", 0.913),
        ("champion", "4x4", 0.73),
        ("champion", "8x8", 0.85),
        ("q-learning", "4x4", 0.70),
    ],
)
def test_success_rate_on_slippery_maps(name, map_name, min_success_rate):
    upper_bound = {"4x4": 0.7442, "8x8": 0.9133}[map_name]
    assert min_success_rate <= compute_success_rate(name, map_name=map_name) < upper_bound


@pytest.mark.parametrize("name", ["rookie", "champion", "solver"])
@pytest.mark.parametrize(("map_name", "expected_moves"), [("4x4", 6), ("8x8", 14)])
def test_agents_take_the_shortest_path_on_deterministic_maps(name, map_name, expected_moves):
    rules = FROZENLAKE.rules({"map_name": map_name, "is_slippery": False})
    (outcome,) = PROVIDER.evaluate_agent(FROZENLAKE, name, rules, [0])
    assert (outcome.ending, outcome.moves) == ("frisbee", expected_moves)


def test_the_exact_success_rate_matches_sampled_episodes():
    outcomes = PROVIDER.evaluate_agent(FROZENLAKE, "rookie", FROZENLAKE.rules(), range(500))
    expected = compute_success_rate("rookie")
    standard_error = (expected * (1 - expected) / 500) ** 0.5
    assert fmean(outcome.score for outcome in outcomes) == pytest.approx(
        expected, abs=3 * standard_error
    )


@pytest.mark.parametrize("name", ["champion", "solver"])
def test_the_strongest_agents_solve_cartpole_and_mountaincar(name):
    assert measure_mean_score(CARTPOLE, name, 3) == 500
    assert measure_mean_score(MOUNTAINCAR, name, 20) > -102


@pytest.mark.parametrize("spec", [MOUNTAINCAR, FROZENLAKE], ids=lambda spec: spec.id)
def test_the_policy_map_differs_between_agents(spec):
    view, frames = load_view(spec), set()
    state = view.get_preview_state()
    for name in ("rookie", "champion", "solver"):
        player = PROVIDER.load_entrant(spec, name, spec.rules()).player
        policy_map = tuple(map(player.analyze_turn, view.get_sample_turns(state)))
        surface = pygame.Surface((400, 400))
        view.draw(surface, state, state, 3, Overlay(policy_map=policy_map))
        frames.add(pygame.image.tobytes(surface, "RGB"))
    assert len(frames) == 3


def test_evolution_solves_cartpole():
    name = train_agent(CARTPOLE, None, steps=20_000, validation_games=1)
    assert measure_mean_score(CARTPOLE, name, 3) == 500


def test_imitation_outperforms_the_random_policy():
    name = train_agent(CARTPOLE, "rookie", validation_games=1)
    assert measure_mean_score(CARTPOLE, name, 5) > 3 * measure_mean_score(CARTPOLE, "random", 5)


def test_imitation_reports_an_empty_dataset():
    with pytest.raises(ArenaError, match="Lower keep_from"):
        train_agent(MOUNTAINCAR, "imitation", episodes=2, validation_games=1)


def test_the_shaped_return_includes_the_position_bonus():
    states = np.array([[-0.5, 0], [-0.1, 0], [-0.3, 0]])
    episode = Trajectory(states, np.zeros(3), -np.ones(3), states, np.zeros(3, bool))
    assert (compute_shaped_return(episode, None), compute_shaped_return(episode, -0.2)) == (-3, -1)


def test_the_grid_model_solves_mountaincar():
    changes = {"steps": 160_000, "checkpoint_steps": 160_000, "validation_games": 1}
    name = train_agent(MOUNTAINCAR, None, updates=300, **changes)
    assert measure_mean_score(MOUNTAINCAR, name, 5) > -130


@pytest.mark.parametrize("recipe", ["model", "q-learning"])
def test_tabular_learners_solve_frozenlake(recipe):
    name = train_agent(FROZENLAKE, recipe, steps=60_000, validation_games=1)
    assert compute_success_rate(name) > 0.3


def test_the_tabular_model_explores_a_deterministic_map():
    name = train_agent(FROZENLAKE, "model", steps=10_000, validation_games=1, is_slippery=False)
    assert compute_success_rate(name, is_slippery=False) == 1


def test_a_resumed_run_equals_an_uninterrupted_one():
    changes = {"steps": 3000, "validation_games": 1}
    train_agent(FROZENLAKE, "q-learning", "uninterrupted", **changes)
    TrainingRun(plan_job(FROZENLAKE, "q-learning", changes, name="resumed")).train(
        should_stop=lambda: True
    )
    TrainingRun(plan_job(FROZENLAKE, name="resumed", resume=True)).train()
    uninterrupted, resumed = (
        load_policy(
            paths.get_run_directory(FROZENLAKE, name) / paths.LATEST_FILE
        ).actor.flatten_parameters()
        for name in ("uninterrupted", "resumed")
    )
    assert uninterrupted.any() and np.array_equal(uninterrupted, resumed)
