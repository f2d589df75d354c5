import numpy as np
import pytest

from game.snake.env import SnakeEnv
from game.snake.movement import follows_odd_lane
from game.snake.observation_layout import MOVE_FEATURE_COUNT, MoveFeature


@pytest.mark.parametrize("size", [7, 11])
def test_the_reward_and_the_features_agree_on_the_odd_lanes(size):
    env = SnakeEnv(size=size, odd_lanes=True, stray_reward=-1, apple_reward=0)
    rng, rewards = np.random.default_rng(0), set()
    observation, _ = env.reset(seed=0)
    for _ in range(200):
        (x, y), action = env.state.body[0].tolist(), rng.choice(env.action_masks().nonzero()[0])
        is_in_lane = observation[action * MOVE_FEATURE_COUNT + MoveFeature.FOLLOWS_LANE]
        observation, reward, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            observation, _ = env.reset()
            continue
        assert is_in_lane == follows_odd_lane(x, y, int(action)) == (reward == 0)
        rewards.add(reward)
    assert rewards == {0, -1}


def test_odd_lanes_change_nothing_on_an_even_board():
    observations = [SnakeEnv(odd_lanes=value).reset(seed=0)[0] for value in (False, True)]
    np.testing.assert_array_equal(*observations)
