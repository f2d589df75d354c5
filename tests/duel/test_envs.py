import os
import subprocess
import sys
import warnings
from unittest.mock import patch

import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

from game.core.errors import ArenaError
from game.snake.duel import parallel_env
from game.snake.duel.batched import BatchedDuelEnv
from game.snake.duel.observation_layout import (
    FEATURE_COUNT,
    MEAN_START,
    SNAKE_FEATURE_COUNT,
    MoveFeature,
    SnakeFeature,
)
from game.snake.duel.spec import DUEL
from tests.support.markers import requires_pettingzoo
from tests.support.snake_boards import DOWN, DUEL_DEAD_END, LEFT, RIGHT, UP, make_duel_simulation

OPTIONS = [
    {},
    {"controls": "relative", "foresight": 3, "size": 8},
    {"observation": "window", "size": 9},
    {"observation": "grid"},
]


def sample_masked_actions(env, rng):
    return (rng.random(env.action_masks().shape) + env.action_masks()).argmax(axis=2)


@requires_pettingzoo
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("options", OPTIONS)
def test_pettingzoo_conformance(options):
    with patch.dict(os.environ), warnings.catch_warnings(action="ignore"):
        from pettingzoo import test as pettingzoo_test
    pettingzoo_test.parallel_api_test(parallel_env(**options), num_cycles=200)
    pettingzoo_test.parallel_seed_test(lambda: parallel_env(**options))


@requires_pettingzoo
@pytest.mark.parametrize("options", OPTIONS)
def test_a_batch_matches_single_envs_and_their_spaces(options):
    rng, batch = np.random.default_rng(0), BatchedDuelEnv(3, **options)
    single_envs = [parallel_env(**options) for _ in range(3)]
    batch.reset(seed=5)
    for index, single_env in enumerate(single_envs):
        single_env.reset(seed=5 + index)
    episode_count = 0
    for _ in range(250):
        actions = sample_masked_actions(batch, rng)
        observations, rewards, *_ = batch.step(actions)
        assert observations in batch.observation_space
        for index, single_env in enumerate(single_envs):
            if single_env.agents:
                single_observations, single_rewards, *_ = single_env.step(
                    dict(zip(single_env.agents, actions[index], strict=True))
                )
                assert list(single_rewards.values()) == rewards[index].tolist()
            else:
                single_observations, episode_count = single_env.reset()[0], episode_count + 1
            for seat, (agent, observation) in enumerate(single_observations.items()):
                assert observation in single_env.observation_space(agent)
                assert np.array_equal(observation, observations[index, seat])
    assert episode_count


def test_same_step_autoreset_reports_the_final_transition():
    env = BatchedDuelEnv(2, AutoresetMode.SAME_STEP, size=8, observation="grid", draw_reward=-0.5)
    env.reset(seed=0)
    for _ in range(3):
        observations, rewards, terminated, _, info = env.step([[UP, LEFT], [UP, DOWN]])
    assert terminated.all()
    assert rewards.tolist() == [[-1, 1], [-0.5, -0.5]]
    assert info["final_info"]["ending"].tolist() == [["wall", "survived"], ["wall", "wall"]]
    assert info["final_obs"][0][0, 0, 0, 2] == observations[0, 0, 0, 2, 2] == 1


@requires_pettingzoo
def test_the_terminal_step_reports_rewards_and_endings():
    env = parallel_env("ansi", size=8)
    env.reset(seed=0)
    assert env.render().split()[2].startswith("aaA")
    while env.agents:
        _, rewards, terminations, truncations, infos = env.step({"snake_0": UP, "snake_1": LEFT})
    assert rewards == {"snake_0": -1, "snake_1": 1}
    assert all(terminations.values()) and not any(truncations.values())
    assert (infos["snake_0"]["score"], infos["snake_0"]["ending"]) == (0, "wall")
    with pytest.raises(ArenaError, match="reset"):
        env.step({"snake_0": UP, "snake_1": LEFT})


@requires_pettingzoo
@pytest.mark.parametrize("actions", [{"snake_0": 0}, [0, 0], {"snake_0": 0, "snake_1": 4}])
def test_invalid_actions_raise(actions):
    env = parallel_env()
    env.reset()
    with pytest.raises(ArenaError, match="action"):
        env.step(actions)


@requires_pettingzoo
def test_imports_are_lazy_and_preserve_the_audio_driver():
    script = """
import os, sys, game.snake.duel
assert not {"numba", "pettingzoo"} & set(sys.modules)
import game.snake.duel.parallel
assert os.environ["SDL_AUDIODRIVER"] == "dummy"
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@requires_pettingzoo
def test_an_unset_audio_driver_stays_unset(monkeypatch):
    monkeypatch.delenv("SDL_AUDIODRIVER")
    script = "import os, game.snake.duel.parallel; assert 'SDL_AUDIODRIVER' not in os.environ"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_window_distinguishes_the_opponent():
    simulation = make_duel_simulation(">>A*B<<", observation="window")
    assert simulation.get_turn(0).observation[5].tolist() == [2, 2, 2, 5, 5, 3, 1, 8, 9, 9, 0]
    assert simulation.get_turn(1).observation[5].tolist() == [2, 10, 10, 8, 1, 3, 4, 4, 0, 2, 2]


def test_features_encode_head_on_outcomes():
    simulation = make_duel_simulation(">>>A*B<<")
    longer_features, shorter_features = (simulation.get_turn(seat).observation for seat in range(2))
    assert (
        longer_features.shape
        == (4, FEATURE_COUNT)
        == DUEL.get_observation_shape(DUEL.resolve_options({}))
    )
    assert longer_features[:, MoveFeature.IS_SURVIVABLE].tolist() == [0, 1, 1, 0]
    assert longer_features[
        RIGHT, [MoveFeature.EATS_APPLE, MoveFeature.WIN_FRACTION, MoveFeature.MAY_LOSE]
    ].tolist() == [1, 0.5, 0]
    assert shorter_features[:, MoveFeature.MAY_LOSE].tolist() == [1, 0, 0, 0]
    assert longer_features[RIGHT, MEAN_START + SnakeFeature.GROWTH] == 1
    assert shorter_features[DOWN, MEAN_START + SNAKE_FEATURE_COUNT + SnakeFeature.GROWTH] == 0.5


def test_features_detect_a_dead_end():
    features = make_duel_simulation(DUEL_DEAD_END, foresight=3).get_turn(0).observation
    assert features[[LEFT, RIGHT], MoveFeature.IS_FORCED_LOSS].tolist() == [1, 0]
    assert features[[LEFT, RIGHT], MEAN_START + SnakeFeature.IS_TRAPPED].tolist() == [1, 0]


def test_symmetric_states_give_both_seats_equal_features():
    env = BatchedDuelEnv(50, controls="relative", foresight=2)
    observations, _ = env.reset(seed=0)
    for action in (1, 2, 0):
        is_symmetric = (env.batch.snakes["length"] == 3).all(axis=1)
        assert is_symmetric.sum() > 30
        assert np.array_equal(observations[is_symmetric, 0], observations[is_symmetric, 1])
        observations = env.step(np.full((50, 2), action))[0]


def test_the_feature_search_does_not_modify_the_boards():
    rng = np.random.default_rng(1)
    reference_env, searching_env = (
        BatchedDuelEnv(20, size=8, **options) for options in (OPTIONS[3], {"foresight": 2})
    )
    reference_env.reset(seed=0), searching_env.reset(seed=0)
    for _ in range(100):
        actions = sample_masked_actions(reference_env, rng)
        reference_env.step(actions), searching_env.step(actions)
        assert np.array_equal(reference_env.batch.cells, searching_env.batch.cells)
        assert np.array_equal(reference_env.batch.snakes, searching_env.batch.snakes)
