import gymnasium as gym
import numpy as np
import pytest
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv

from agents.training.vec_env import ArenaVecEnv, make_vec_env
from game.core.errors import ArenaError


@pytest.mark.parametrize(
    ("env_id", "options"),
    [("Arena/Snake-v0", {"size": 6, "moves": 8}), ("Arena/Park-v0", {"level": "random"})],
)
def test_steps_match_dummy_vec_env(env_id, options):
    env = make_vec_env(env_id, 5, seed=3, **options)
    reference_env = DummyVecEnv([lambda: Monitor(gym.make(env_id, **options))] * 5)
    reference_env.seed(3)
    assert np.array_equal(env.reset(), reference_env.reset())
    rng, truncation_flags = np.random.default_rng(0), set()
    for _ in range(400):
        masks = get_action_masks(env)
        assert np.array_equal(masks, get_action_masks(reference_env))
        actions = (rng.random(masks.shape) + 0.7 * masks).argmax(axis=1)
        (*arrays, infos), (*expected, expected_infos) = (
            env.step(actions),
            reference_env.step(actions),
        )
        np.testing.assert_equal(arrays, expected)
        for index in np.flatnonzero(arrays[2]):
            info, expected_info = infos[index], expected_infos[index]
            assert {key: type(value) for key, value in info["episode"].items()} == {
                key: type(value) for key, value in expected_info["episode"].items()
            }
            del expected_info["episode"]["t"], info["episode"]["t"]
            assert info.pop("episode") == pytest.approx(expected_info.pop("episode"))
            np.testing.assert_equal(info, expected_info)
            truncation_flags.add(info["TimeLimit.truncated"])
    assert truncation_flags == {True, False}


def test_get_attr_returns_the_attributes_of_single_envs():
    env, single_env = make_vec_env("Arena/Snake-v0", 3, seed=0), gym.make("Arena/Snake-v0")
    env.reset()
    for name in ("action_space", "observation_space"):
        assert env.get_attr(name) == [getattr(single_env, name)] * 3
    masks = [get_mask() for get_mask in env.get_attr("action_masks")]
    np.testing.assert_equal(masks, list(env.action_masks()))
    assert env.env_is_wrapped(Monitor) == [True] * 3


def test_reset_options_are_refused():
    env = make_vec_env("Arena/Snake-v0", 2)
    env.set_options({"size": 8})
    with pytest.raises(ArenaError, match="size"):
        env.reset()


def test_next_step_autoreset_is_refused():
    with pytest.raises(ArenaError, match="SAME_STEP"):
        ArenaVecEnv(gym.make_vec("Arena/Snake-v0", 2))
