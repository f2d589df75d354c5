import numpy as np
import pytest

from game.snake.env import SnakeEnv
from tests.support.snake_boards import make_snake_env

HEADING_RIGHT = """
*.....
......
..v...
..>@..
......
......
"""
# The same position, rotated by a quarter turn counterclockwise.
HEADING_UP = """
......
......
...@..
..>^..
......
*.....
"""


def get_raw_observation(diagram, **options):
    batch = make_snake_env(diagram, observation="raw", **options).batch
    return batch.get_observations(batch.all_indices)[0]


def test_the_window_shows_walls_and_the_order_of_the_body():
    window = get_raw_observation(HEADING_RIGHT)[:121].reshape(11, 11)
    expected_board = np.zeros((6, 6))
    expected_board[3, 3], expected_board[3, 2], expected_board[2, 2] = 1, 5 / 6, 4 / 6
    np.testing.assert_allclose(window, np.pad(expected_board, (2, 3), constant_values=1), 1e-6)


def test_wall_distances_and_offsets_are_one_hot():
    walls, apple, tail, scalars = np.split(get_raw_observation(HEADING_RIGHT)[121:], [48, 82, 116])
    assert np.argwhere(walls.reshape(4, 12)).tolist() == [[0, 3], [1, 2], [2, 2], [3, 3]]
    for values, offset in ((apple, -3), (tail, -1)):
        expected = [*np.eye(15)[7 + offset], -1, offset / 6]
        np.testing.assert_allclose(values.reshape(2, 17), [expected, expected], 1e-6)
    assert scalars.tolist() == pytest.approx([3 / 36, 0])


@pytest.mark.parametrize("size", [6, 30, 64])
def test_every_board_size_has_the_same_observation_space(size):
    env = SnakeEnv(size=size, observation="raw")
    assert all(env.reset(seed=seed)[0] in env.observation_space for seed in range(20))
    assert env.observation_space == SnakeEnv(observation="raw").observation_space


def test_relative_controls_rotate_the_observation_so_that_the_snake_heads_up():
    rotated = get_raw_observation(HEADING_RIGHT, controls="relative")
    np.testing.assert_array_equal(rotated, get_raw_observation(HEADING_UP))


def test_starve_reward_is_paid_on_the_move_that_starves():
    env = SnakeEnv(size=6, controls="relative", starve_reward=-7, apple_reward=0)
    env.reset(seed=0)
    rewards, info = [], {}
    while "ending" not in info:
        _, reward, _, _, info = env.step(2)  # circles in a 2 × 2 block
        rewards.append(reward)
    assert (info["ending"], rewards[-1], set(rewards[:-1])) == ("starved", -7, {0})
