"""Contract tests for every compiled env, observation and control scheme."""

import os
import subprocess
import sys
import warnings
from itertools import product

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode
from hypothesis import given, settings
from hypothesis import strategies as st
from stable_baselines3.common.env_checker import check_env as sb3_check_env

from game.catalog import GAMES
from game.core.errors import ArenaError
from tests.support.comparison import convert_to_lists

SPECS = [spec for spec in GAMES.values() if spec.gym_id]
EDGE_RULES = {
    "snake": [{"size": 6}, {"size": 7, "moves": 9}, {"size": 64}],
    "park": [{"level": "random"}, {"wrap": True}, {"level": "D.#\nRBX\n"}],
}
parametrize_env_ids = pytest.mark.parametrize("env_id", [spec.gym_id for spec in SPECS])


def list_variants(spec):
    choices = {option.name: option.choices for option in spec.learner_options if option.choices}
    return [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]


parametrize_variants = pytest.mark.parametrize(
    ("spec", "options"),
    [
        pytest.param(spec, options, id="-".join([spec.id, *options.values()]))
        for spec in SPECS
        for options in list_variants(spec)
    ],
)


@parametrize_env_ids
def test_default_envs_pass_both_checkers_without_a_warning(env_id):
    with warnings.catch_warnings(action="error"):
        check_env(gym.make(env_id).unwrapped)
        sb3_check_env(gym.make(env_id))


@parametrize_variants
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_every_observation_passes_both_checkers(spec, options):
    env = gym.make(spec.gym_id, **options).unwrapped
    check_env(env, skip_render_check=True)
    sb3_check_env(env)
    assert env.observation_space.shape == spec.get_observation_shape(spec.resolve_options(options))


@parametrize_variants
@settings(max_examples=8)
@given(seed=st.integers(0, 2**40), data=st.data())
def test_a_batch_matches_single_envs(spec, options, seed, data):
    mode = data.draw(st.sampled_from([AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP]))
    options = options | data.draw(st.sampled_from(EDGE_RULES[spec.id]))
    batch = gym.make_vec(spec.gym_id, 3, autoreset_mode=mode, **options)
    sync_env = gym.make_vec(spec.gym_id, 3, "sync", {"autoreset_mode": mode}, **options)
    rng = np.random.default_rng(seed)
    assert data_equivalence(batch.reset(seed=seed), sync_env.reset(seed=seed), exact=True)
    for _ in range(120):
        masks = batch.action_masks()
        assert np.array_equal(masks, [env.unwrapped.action_masks() for env in sync_env.envs])
        actions = (rng.random(masks.shape) + 0.8 * masks).argmax(axis=1)
        result, expected = batch.step(actions), sync_env.step(actions)
        assert result[0] in batch.observation_space
        np.testing.assert_equal(convert_to_lists(result), convert_to_lists(expected))
    assert data_equivalence(batch.reset(), sync_env.reset(), exact=True)


def test_a_batch_matches_single_envs_with_bounds_checks():
    test = f"{__file__}::test_a_batch_matches_single_envs"
    process = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-n0", "-p", "no:cacheprovider", test],
        env=os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_OPT": "1"},
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stdout


@parametrize_env_ids
def test_unseeded_episodes_use_training_seeds(env_id):
    env = gym.make_vec(env_id, 200)
    env.reset(seed=5_000_000)
    env.reset()
    assert env.batch.games["seed"].max() < 1_000_000
    assert len(set(env.batch.games["seed"])) > 195


@parametrize_env_ids
@pytest.mark.parametrize("action", [-1, 16, 1.0, "1", None])
def test_an_invalid_action_is_refused(env_id, action):
    env, batch = gym.make(env_id).unwrapped, gym.make_vec(env_id, 2)
    env.reset(seed=0)
    batch.reset(seed=0)
    with pytest.raises(ArenaError, match=r"must be (an )?integer"):
        env.step(action)
    with pytest.raises(ArenaError, match=r"must be (an )?integer"):
        batch.step([0, action])
    assert not batch.batch.games["moves"].any()


@parametrize_env_ids
def test_a_step_after_the_end_is_refused(env_id):
    env = gym.make(env_id)
    env.reset(seed=0)
    while not any(env.step(1)[2:4]):
        pass
    with pytest.raises(gym.error.ResetNeeded, match="reset"):
        env.step(1)


@parametrize_env_ids
def test_without_autoreset_a_finished_board_waits_for_its_reset_mask(env_id):
    env = gym.make_vec(env_id, 2, autoreset_mode=AutoresetMode.DISABLED)
    env.reset(seed=0)
    for _ in range(101):
        terminated, truncated = env.step([1, 1])[2:4]
    assert (terminated | truncated).all()
    env.reset(options={"reset_mask": np.array([True, False])})
    terminated, truncated = env.step([1, 1])[2:4]
    assert (terminated | truncated).tolist() == [False, True]


@parametrize_env_ids
def test_single_and_batched_envs_render_alike_in_every_mode(env_id):
    frames = {}
    for mode in ("ansi", "rgb_array", "human"):
        with gym.make(env_id, render_mode=mode) as env:
            env.reset(seed=0)
            frames[mode] = env.render()
        batch = gym.make_vec(env_id, 2, render_mode=mode)
        batch.reset(seed=0)
        assert np.array_equal((batch.render() or [None])[0], frames[mode])
        batch.close()
    assert len({len(row) for row in frames["ansi"].split("\n")}) == 1
    assert frames["rgb_array"].shape[2] == 3
    assert frames["rgb_array"].std() > 5


@parametrize_env_ids
def test_an_unknown_option_is_refused(env_id):
    with pytest.raises(ArenaError, match="Unknown option 'color'"):
        gym.make(env_id, color="red")
