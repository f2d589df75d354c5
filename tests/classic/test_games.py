"""The classic games behave as Gymnasium's envs do."""

from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st

from game.classic.spec import CARTPOLE, FROZENLAKE, MOUNTAINCAR
from game.classic.state import CAR_MOVE_LIMIT, POLE_MOVE_LIMIT, LakeAction, LakeState
from game.core.errors import ArenaError
from game.draw.view_loading import load_view

parametrize_games = pytest.mark.parametrize(
    ("spec", "overrides", "gym_id"),
    [
        (CARTPOLE, {}, "CartPole-v1"),
        (MOUNTAINCAR, {}, "MountainCar-v0"),
        (FROZENLAKE, {}, "FrozenLake-v1"),
        (FROZENLAKE, {"map_name": "8X8"}, "FrozenLake-v1"),
        (FROZENLAKE, {"is_slippery": "no"}, "FrozenLake-v1"),
    ],
)


def start_simulation(spec, seed=0, **rules):
    simulation = spec.make_simulation(spec.rules(rules))
    simulation.reset(seed)
    return simulation


def run_policy(simulation, policy):
    while not simulation.finished:
        simulation.step({0: policy(simulation.get_state())})
    return simulation.get_outcomes()[0]


@parametrize_games
@settings(max_examples=5)
@given(seed=st.integers(0, 2**53 - 1))
def test_the_printed_options_give_the_same_episode_in_gymnasium(spec, overrides, gym_id, seed):
    simulation, rng = start_simulation(spec, seed, **overrides), np.random.default_rng(seed)
    env = gymnasium.make(gym_id, **spec.env_keywords(spec.rules(overrides)))
    env.reset(seed=seed)
    score = 0
    while not simulation.finished:
        simulation.step({0: (action := int(rng.integers(spec.count_actions(spec.rules()))))})
        observation, reward, terminated, truncated, _ = env.step(action)
        score += reward
        expected = gymnasium.spaces.flatten(env.observation_space, observation)
        assert np.array_equal(simulation.get_turn(0).observation, expected)
        assert simulation.finished == (terminated or truncated)
    assert simulation.get_outcomes()[0].score == score
    assert simulation.get_outcomes()[0].ending in spec.endings


@parametrize_games
def test_a_copy_continues_independently_and_identically(spec, overrides, gym_id):
    simulation = start_simulation(spec, 3, **overrides)
    simulation.step({0: 0})
    copy, initial_state = simulation.copy(), simulation.get_state()
    outcome = run_policy(simulation, lambda state: state.moves % 2)
    assert copy.get_state() == initial_state
    assert run_policy(copy, lambda state: state.moves % 2) == outcome


@parametrize_games
@pytest.mark.filterwarnings("ignore:.*infinity")  # CartPole's unbounded velocities
def test_the_env_passes_the_checker_and_refuses_invalid_steps(spec, overrides, gym_id):
    env = spec.make_env(overrides)
    check_env(env, skip_render_check=True)
    assert env.observation_space.shape == spec.get_observation_shape(spec.rules(overrides))
    env.reset(seed=0)
    with pytest.raises(ArenaError, match="must be an integer"):
        env.step(spec.count_actions(spec.rules()))
    while "ending" not in (info := env.step(0)[4]):
        assert "score" in info
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)


# For each game: (rules, policy, expected ending, expected move count on seed 0).
ENDING_CASES = {
    "cartpole": [
        ({}, lambda s: 1, "fell", 8),
        ({}, lambda s: int(6 * s.angle + s.spin > 0.2), "track", 250),
        ({}, lambda s: int(s.speed + 6 * s.angle + 2 * s.spin > 0), "balanced", POLE_MOVE_LIMIT),
    ],
    "mountaincar": [
        ({}, lambda s: 2, "time", CAR_MOVE_LIMIT),
        ({}, lambda s: 2 * (s.speed > 0), "flag", 101),
    ],
    "frozenlake": [
        ({"is_slippery": False}, lambda s: LakeAction.DOWN, "hole", 3),
        ({"is_slippery": False}, lambda s: (1, 1, 2, 1, 2, 2)[s.moves], "frisbee", 6),
        ({}, lambda s: LakeAction.UP, "time", 100),
        ({"map_name": "8x8"}, lambda s: LakeAction.UP, "time", 200),
    ],
}


@pytest.mark.parametrize("spec", [CARTPOLE, MOUNTAINCAR, FROZENLAKE], ids=lambda spec: spec.id)
def test_each_ending_is_named(spec):
    reached_endings = set()
    for rules, policy, expected_ending, expected_move_count in ENDING_CASES[spec.id]:
        outcome = run_policy(start_simulation(spec, **rules), policy)
        assert (outcome.ending, outcome.moves) == (expected_ending, expected_move_count)
        reached_endings.add(outcome.ending)
    assert reached_endings == set(spec.endings)
    assert all(spec.endings.values())


@pytest.mark.parametrize(
    ("came_from", "action", "cell", "expected_direction"),
    [
        (0, LakeAction.RIGHT, 1, LakeAction.RIGHT),
        (0, LakeAction.RIGHT, 4, LakeAction.DOWN),
        (0, LakeAction.RIGHT, 0, LakeAction.UP),  # slipped into the boundary
        (0, LakeAction.LEFT, 0, LakeAction.LEFT),  # moved into the boundary
    ],
)
def test_a_slip_is_inferred_from_the_cells(came_from, action, cell, expected_direction):
    state = LakeState(("SFFF",) * 4, True, cell, 9, came_from, action)
    assert (state.went, state.slipped) == (expected_direction, expected_direction != action)
    assert ("slid" in load_view(FROZENLAKE).get_status(state, 0)) == state.slipped


def test_the_idle_action_alternates_in_cartpole_and_coasts_in_mountaincar():
    simulation, view = start_simulation(CARTPOLE), load_view(CARTPOLE)
    actions = []
    for _ in range(4):
        actions.append(view.get_idle_action(simulation.get_state(), 0))
        simulation.step({0: actions[-1]})
    assert actions == [0, 1, 0, 1]
    assert load_view(MOUNTAINCAR).get_idle_action(start_simulation(MOUNTAINCAR).get_state(), 0) == 1


def test_a_click_on_an_adjacent_cell_selects_its_action():
    view = load_view(FROZENLAKE)
    state = replace(view.get_preview_state(), cell=4)
    clicks = [(5, 170), (120, 270), (180, 170), (70, 70), (300, 300)]
    actions = [view.handle_click(state, (465, 465), point, 0)[1] for point in clicks]
    assert actions == [0, 1, 2, 3, None]
