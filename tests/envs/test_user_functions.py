"""Users' observation and reward functions, in every built-in game and kind of env."""

import copy
import pickle
import sys
import zlib
from dataclasses import asdict
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode, SyncVectorEnv

from game.catalog import find_game
from game.core.errors import ArenaError
from game.core.match import FORFEIT, Entrant, Episode
from game.runtime.user_code import UserCodeError
from game.snake.duel.batched import BatchedDuelEnv
from tests.support.markers import requires_pettingzoo

SINGLE_PLAYER_GAMES = ["snake", "park", "cartpole", "mountaincar", "frozenlake"]


def hash_state(state):
    return zlib.crc32(repr(asdict(state)).encode()) % 10_000


def get_observation(state):
    return [hash_state(state), state.moves]


def compute_reward(state, action, next_state):
    return hash_state(state) - hash_state(next_state) + action / 16


FUNCTIONS = {"observation": get_observation, "reward": compute_reward}


class ConstantPlayer:
    def act(self, turn):
        return turn.choices[1]


@pytest.mark.parametrize("game_id", SINGLE_PLAYER_GAMES)
def test_functions_receive_the_states_of_an_unchanged_game(game_id):
    spec = find_game(game_id)
    env, plain_env = spec.make_env(FUNCTIONS), spec.make_env({})
    assert env.observation_space == gym.spaces.Box(-np.inf, np.inf, (2,), np.float32)
    plain_env.action_space.seed(0)
    observation, _ = env.reset(seed=3)
    plain_env.reset(seed=3)
    is_done = False
    while not is_done:
        state, action = plain_env.unwrapped.state, int(plain_env.action_space.sample())
        assert observation.tolist() == get_observation(state)
        observation, reward, *result = env.step(action)
        assert result == list(plain_env.step(action)[2:])  # the score is still the game's
        assert reward == compute_reward(state, action, plain_env.unwrapped.state)
        is_done = result[0] or result[1]


@pytest.mark.parametrize("env_id", ["Arena/Snake-v0", "Arena/Park-v0"])
@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize("step_limit", [None, 4])
def test_batch_equals_single_envs(env_id, mode, step_limit):
    options = FUNCTIONS | {"max_episode_steps": step_limit}
    batch = gym.make_vec(env_id, 3, autoreset_mode=mode, **options)
    singles = SyncVectorEnv([partial(gym.make, env_id, **options)] * 3, autoreset_mode=mode)
    assert np.array_equal(batch.reset(seed=5)[0], singles.reset(seed=5)[0])
    batch.action_space.seed(0)
    episode_count = 0
    for _ in range(60):
        actions = batch.action_space.sample()
        actual, expected = batch.step(actions), singles.step(actions)
        np.testing.assert_equal(actual[:4], expected[:4])
        np.testing.assert_equal(*(list(r[4].get("final_obs", ())) for r in (actual, expected)))
        episode_count += (actual[2] | actual[3]).sum()
    assert episode_count


def test_duel_functions_find_their_own_snake_first():
    envs = BatchedDuelEnv(
        2,
        observation=lambda state: state.snakes[0].body[0],
        reward=lambda state, action, next_state: 10 * action + next_state.snakes[0].heading,
    )
    envs.reset(seed=0)
    observations, rewards, *_ = envs.step(np.array([[2, 3], [3, 2]]))
    assert observations.tolist() == [
        [snake.body[0].tolist() for snake in state.snakes] for state in envs.states
    ]
    assert rewards.tolist() == [[22, 33], [33, 22]]


def test_duel_seats_can_have_different_observations():
    spec = find_game("duel")
    seat_options = [{}, {"observation": lambda state: state.snakes[0].body[0]}]
    simulation = spec.make_simulation(spec.rules(), seat_options)
    simulation.reset(0)
    assert simulation.get_turn(0).observation.shape == spec.get_observation_shape(
        spec.resolve_options({})
    )
    turn = simulation.get_turn(1)
    assert turn.observation.tolist() == turn.state.snakes[1].body[0].tolist()


@requires_pettingzoo
def test_parallel_env_takes_the_functions():
    env = find_game("duel").make_env(FUNCTIONS)
    env.reset(seed=0)
    state = env.unwrapped.state
    observations, rewards, *_ = env.step({"snake_0": 2, "snake_1": 3})
    assert observations["snake_0"].tolist() == get_observation(env.unwrapped.state)
    assert rewards["snake_0"] == compute_reward(state, 2, env.unwrapped.state)


def test_a_reused_uint8_buffer_gives_separate_images():
    image = np.zeros((1, 12, 12), np.uint8)

    def draw_apple(state):
        image[:] = 0
        image[0, state.apple[1], state.apple[0]] = 255
        return image

    envs = gym.make_vec("Arena/Snake-v0", 4, observation=draw_apple)
    assert envs.single_observation_space == gym.spaces.Box(0, 255, (1, 12, 12), np.uint8)
    apples = [(x, y) for _, _, y, x in np.argwhere(envs.reset(seed=0)[0])]
    assert apples == [state.apple for state in envs.states]
    assert len(set(apples)) > 1


def test_modifying_a_state_does_not_change_the_game():
    def erase_board(state):
        state.cells[:] = 0
        return state.cells

    env, plain_env = gym.make("Arena/Park-v0", observation=erase_board), gym.make("Arena/Park-v0")
    for each_env in (env, plain_env):
        each_env.reset(seed=0)
        each_env.unwrapped.state.cells[:] = 0
        each_env.step(1)
    assert str(env.unwrapped.state) == str(plain_env.unwrapped.state)
    assert env.unwrapped.state.cells.any()


@pytest.mark.parametrize("board_count", [1, 2])
def test_a_shared_state_is_built_once_and_is_read_only(board_count):
    observed, rewarded = [], []
    envs = gym.make_vec(
        "Arena/Snake-v0",
        board_count,
        observation=lambda state: observed.append(state) or 0,
        reward=lambda state, action, next_state: rewarded.extend([state, next_state]) or 0,
    )
    observed.clear()
    envs.reset(seed=0)
    envs.step(np.ones(board_count, int))
    assert set(map(id, observed)) == set(map(id, rewarded))
    assert not any(state.body.flags.writeable for state in observed)


@pytest.mark.parametrize("game_id", ["snake", "cartpole"])
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_continues_identically(game_id, clone):
    env = find_game(game_id).make_env(FUNCTIONS)
    env.reset(seed=1)
    env.step(1)
    np.testing.assert_equal(clone(env).step(1), env.step(1))


def fail_after_move_2(output):
    return lambda state: output() if state.moves == 2 else np.zeros(2, np.uint8)


@pytest.mark.parametrize(
    ("observation", "expected_text"),
    [
        (fail_after_move_2(lambda: np.zeros(1, np.uint8)), r"shape \(1,\), but .* shape \(2,\)"),
        (fail_after_move_2(lambda: np.ones(2) / 2), "dtype float64"),
        (fail_after_move_2(lambda: None), "returned None"),
        (fail_after_move_2(lambda: [1, [2, 3]]), "one array of numbers"),
        (fail_after_move_2(lambda: 1 / 0), "ZeroDivisionError"),
        (fail_after_move_2(sys.exit), "SystemExit"),
        (lambda state: [0, np.nan if state.moves == 2 else 0], r"NaN at index \[1\]"),
        (lambda state: [np.inf if state.moves == 2 else 0], r"inf at index \[0\]"),
    ],
)
@pytest.mark.parametrize("game_id", ["snake", "mountaincar"])
def test_an_invalid_observation_names_the_seed_and_move(game_id, observation, expected_text):
    env = find_game(game_id).make_env({"observation": observation})
    env.reset(seed=7)
    env.step(1)
    with pytest.raises(UserCodeError, match=rf"{expected_text}.*\(Seed 7, after move 2\.\)"):
        env.step(1)


@pytest.mark.parametrize("output", [np.nan, 1e300, None, "1", np.zeros(2)])
def test_an_invalid_reward_names_its_board_seed(output):
    envs = gym.make_vec("Arena/Snake-v0", 2, reward=lambda _, action, __: output if action else 0)
    envs.reset(seed=40)
    with pytest.raises(UserCodeError, match=r"one number.*\(Seed 41, after move 1\.\)"):
        envs.step(np.array([0, 1]))


@pytest.mark.parametrize("game_id", [*SINGLE_PLAYER_GAMES, "duel"])
def test_an_exception_forfeits_the_episode(game_id):
    def divide_by_move_count(state):
        return [1 / (1 - state.moves)]

    spec = find_game(game_id)
    # The reward's code is missing, which does not matter in play.
    options = {"observation": divide_by_move_count, "reward": f"my.py:compute_reward@{'0' * 64}"}
    entrants = [Entrant("other", "agent", ConstantPlayer())] * (spec.seat_count({}) - 1)
    entrants.append(Entrant("mine", "agent", ConstantPlayer(), options))
    episode = Episode(spec, spec.rules(), 9, entrants)
    assert episode.play_out()[-1].ending == FORFEIT
    assert episode.error_message.endswith("(Seed 9, after move 1.)")
    assert "return [1 / (1 - state.moves)]" in episode.error.__notes__[0]
    assert "user_functions.py" not in episode.error.__notes__[0].replace("test_user_", "")


@pytest.mark.parametrize("options", [{"observation": "my.py"}, {"reward": 3}, {"reward": "fast"}])
def test_other_values_are_refused(options):
    with pytest.raises(ArenaError, match=r"FILE\.py:FUNCTION"):
        find_game("snake").resolve_options(options)


def test_a_built_in_reward_that_would_have_no_effect_is_refused():
    with pytest.raises(ArenaError, match="reward replaces apple_reward"):
        gym.make("Arena/Snake-v0", reward=compute_reward, apple_reward=5)
