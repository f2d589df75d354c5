import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

from agents.training.restarts import RestartingEnv
from agents.training.training_env import TrainingEnv
from game.catalog import GAMES
from game.core.errors import ArenaError

STRAIGHT = 1


def make_env(probability, game="snake", **options):
    env = GAMES[game].make_vector_env(4, options, AutoresetMode.SAME_STEP)
    return RestartingEnv(TrainingEnv(env), probability, interval=3)


def crash_into_the_wall(env):
    """On 20 × 20, move 10 crashes. Return the observations after each move, and the last step."""
    history = [env.reset(seed=0)[0]]
    seeds = env.unwrapped.batch.games["seed"].copy()
    for _ in range(10):
        observations, _, terminated, _, _ = env.step(np.full(4, STRAIGHT))
        history.append(observations)
    assert terminated.all()
    assert (env.unwrapped.batch.games["seed"] != seeds).all()
    return history


def test_a_lost_episode_resumes_from_an_earlier_state_with_a_new_seed():
    env = make_env(1, size=20, controls="relative", observation="raw")
    history = crash_into_the_wall(env)
    assert [state.moves for state in env.unwrapped.states] == [6] * 4
    np.testing.assert_array_equal(history[-1], history[6])


@pytest.mark.parametrize(("probability", "death_reward"), [(0, -1), (1, 0)])
def test_other_episodes_start_from_the_beginning(probability, death_reward):
    env = make_env(probability, size=20, controls="relative", death_reward=death_reward)
    crash_into_the_wall(env)
    assert [state.moves for state in env.unwrapped.states] == [0] * 4


@pytest.mark.parametrize("game", ["park", "cartpole"])
def test_a_game_without_snapshots_is_refused(game):
    with pytest.raises(ArenaError, match="restart=0"):
        make_env(0.5, game)
