import runpy
import threading
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize

import agents
from agents.storage import paths
from game.catalog import GAMES
from game.core.errors import ArenaError
from game.core.match import Entrant, Episode
from tests.support.sb3_models import (
    assert_same_actions,
    import_model,
    run_agent_episode,
    save_random_model,
)

USER_CODE = """
import gymnasium as gym
import numpy as np
from gymnasium import spaces, wrappers
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn

def get_offset(state):
    return np.subtract(state.apple, state.body[0])

def get_signs(state):
    return get_offset(state) > 0

def get_image(state):
    image = np.zeros((state.size, state.size, 2), np.uint8)
    image[*state.body[0], 0] = image[*state.apple, 1] = 255
    return image

class Offset(gym.ObservationWrapper):
    def __init__(self, env):
        super().__init__(env)
        self.observation_space = spaces.Box(-64, 64, (2,))

    def observation(self, observation):
        return get_offset(self.env.unwrapped.state).astype(np.float32)

class LargeImage(gym.ObservationWrapper):
    def __init__(self, env):
        super().__init__(env)
        self.observation_space = spaces.Box(0, 255, (36, 36, 2), np.uint8)

    def observation(self, observation):
        return get_image(self.unwrapped.state).repeat(3, 0).repeat(3, 1)

def make_dict(env):
    space = spaces.Dict(offset=spaces.Box(-64, 64, (2,)), features=env.observation_space)
    def observe(features):
        return {"offset": get_offset(env.unwrapped.state), "features": features}
    return wrappers.TransformObservation(env, observe, space)

class LastStep(gym.Wrapper):
    def __init__(self, env):
        super().__init__(env)
        self.observation_space = spaces.Box(-99, 99, (env.observation_space.shape[0] + 3,))

    def reset(self, **kwargs):
        observation, info = self.env.reset(**kwargs)
        self.step_count = 0
        return np.append(observation, [0, 0, 0]), info

    def step(self, action):
        observation, reward, *rest = self.env.step(action)
        self.step_count += 1
        return np.append(observation, [action, reward, self.step_count]), reward, *rest

class RepeatReversed(gym.Wrapper):
    def step(self, action):
        result = self.env.step(3 - action)
        return result if result[2] else self.env.step(3 - action)

class TwoBits(gym.ActionWrapper):
    def __init__(self, env):
        super().__init__(env)
        self.action_space = spaces.MultiDiscrete([2, 2])

    def action(self, action):
        return 2 * action[0] + action[1]

class OwnHead(gym.ObservationWrapper):
    def __init__(self, env):
        super().__init__(env)
        self.observation_space = spaces.Box(0, 64, (2,))

    def observation(self, observation):
        return self.unwrapped.state.snakes[0].body[0]

class FailLate(gym.ObservationWrapper):
    def observation(self, observation):
        return observation if self.unwrapped.state.apple[0] % 2 == PARITY else 1 / 0

def stack_frames(env):
    return wrappers.FrameStackObservation(env, 2)

def mask_first_action(env):
    from sb3_contrib.common.wrappers import ActionMasker
    return ActionMasker(env, lambda env: np.arange(4) > 0)

def limit_time(env):
    return Monitor(wrappers.TimeLimit(wrappers.TimeAwareObservation(env), 2))

def normalize(env):
    return wrappers.NormalizeObservation(env)

def change_gravity(env):
    env.unwrapped.gravity = 1
    return env

def make_another(env):
    return gym.make("CartPole-v1")

def return_none(env):
    pass

class SmallCnn(BaseFeaturesExtractor):
    def __init__(self, observation_space, features_dim):
        super().__init__(observation_space, features_dim)
        self.layers = nn.Sequential(
            nn.Conv2d(observation_space.shape[0], 2, 3), nn.BatchNorm2d(2), nn.Flatten(),
            nn.Linear(200, features_dim),
        )

    def forward(self, observations):
        return self.layers(observations)
"""


@pytest.fixture
def code(tmp_path, monkeypatch):
    """Write USER_CODE to my.py in the working directory, and return its names."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my.py").write_text(USER_CODE)
    return SimpleNamespace(**runpy.run_path("my.py"))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.zip"


def make_vec_env(code, wrapper_names, action_log=None, **options):
    """Return Snake in the wrappers. `action_log` receives the absolute actions."""

    def log_action(action):
        action_log.append(int(batch.get_choices(batch.all_indices)[0, action]))
        return action

    env = gym.make("Arena/Snake-v0", **options)
    batch = env.unwrapped.batch
    if action_log is not None:
        env = gym.wrappers.TransformAction(env, log_action, None)
    for name in wrapper_names:
        env = getattr(code, name)(env)
    return DummyVecEnv([lambda: env])


def import_wrapped(game, path, wrapper_names, **fields):
    return import_model(game, path, wrappers=[f"my.py:{name}" for name in wrapper_names], **fields)


@pytest.mark.parametrize(
    ("algorithm", "policy", "wrapper_names", "options"),
    [
        (PPO, "MlpPolicy", ["Offset", "LastStep", "stack_frames"], {"controls": "relative"}),
        (DQN, "MlpPolicy", ["Offset", "RepeatReversed"], {}),
        (A2C, "MlpPolicy", ["TwoBits"], {}),
        (MaskablePPO, "MlpPolicy", ["Offset", "mask_first_action"], {}),
        (A2C, "CnnPolicy", ["LargeImage"], {}),
        (DQN, "MultiInputPolicy", ["make_dict"], {}),
    ],
)
def test_wrappers_behave_as_in_training(code, path, algorithm, policy, wrapper_names, options):
    vec_env = make_vec_env(code, wrapper_names, action_log := [], **options)
    model = save_random_model(path, algorithm, vec_env, policy)
    import_wrapped("snake", path, wrapper_names)
    path.with_name("my.py").unlink()
    assert_same_actions("snake", model, vec_env, action_log=action_log)


def test_the_game_continues_after_a_wrapper_ends_its_episode(code, path):
    save_random_model(path, A2C, code.limit_time(gym.make("CartPole-v1")))
    import_wrapped("cartpole", path, ["limit_time"])
    assert run_agent_episode("cartpole", agents.load("cartpole", "mine"), {}, 0, 5).move_count == 5


def test_only_the_selected_dict_keys_are_normalized(code, path):
    normalizer = VecNormalize(
        make_vec_env(code, ["make_dict"]), training=False, norm_obs_keys=["offset"]
    )
    normalizer.obs_rms["offset"].mean += 2
    model = save_random_model(
        path, A2C, vec_env := VecFrameStack(normalizer, 2), "MultiInputPolicy"
    )
    normalizer.save("model_vecnormalize.pkl")
    import_wrapped("snake", path, ["make_dict"], frame_stack=2)
    assert_same_actions("snake", model, vec_env)


def test_an_observation_function_takes_the_models_declared_space(code, path):
    env = gym.make("Arena/Snake-v0", observation=code.get_signs)
    env = gym.wrappers.TransformObservation(env, np.int8, gym.spaces.MultiDiscrete([2, 2]))
    model = save_random_model(
        path, DQN, vec_env := DummyVecEnv([lambda: env]), "MlpPolicy", {"net_arch": []}
    )
    import_model("snake", path, {"observation": "my.py:get_signs"})
    assert_same_actions("snake", model, vec_env)


def test_a_named_extractor_runs_on_stacked_images(code, path, arena):
    vec_env = VecFrameStack(make_vec_env(code, [], observation=code.get_image), 2)
    policy_kwargs = {
        "features_extractor_class": code.SmallCnn,
        "features_extractor_kwargs": {"features_dim": 8},
        "share_features_extractor": False,
    }
    model = save_random_model(path, A2C, vec_env, "CnnPolicy", policy_kwargs)
    command = ["import", "snake", path, "--name", "mine", "--observation", "my.py:get_image"]
    command += ["--frame-stack", 2]
    assert "--features-extractor FILE.py:SmallCnn" in arena(*command).err
    assert arena(*command, "--features-extractor", "my.py:SmallCnn").status == 0
    assert_same_actions("snake", model, vec_env)


@pytest.mark.parametrize(
    ("wrapper_name", "message"),
    [
        ("normalize", "statistics are not saved"),
        ("change_gravity", "modifies the env"),
        ("make_another", "must wrap the env that it receives"),
        ("return_none", "must return a Gymnasium env"),
        ("stack_frames", r"\(4,\).*cartpole with my.py:stack_frames has.*\(2, 4\)"),
    ],
)
def test_a_wrapper_that_cannot_be_reproduced_is_rejected(code, path, wrapper_name, message):
    env = gym.make("CartPole-v1")
    save_random_model(path, A2C, code.normalize(env) if wrapper_name == "normalize" else env)
    with pytest.raises(ArenaError, match=message):
        import_wrapped("cartpole", path, [wrapper_name])


def test_an_exception_in_a_wrapper_shows_the_seed_and_the_traceback(code, path, arena):
    vec_env = make_vec_env(code, [])
    vec_env.seed(0)
    vec_env.reset()
    parity = vec_env.envs[0].unwrapped.state.apple[0] % 2
    path.with_name("my.py").write_text(f"{USER_CODE}\nPARITY = {parity}")
    save_random_model(path, A2C, vec_env)
    assert arena("import", "snake", path, "--name", "a", "--wrapper", "my.py:FailLate").status == 0
    result = arena("eval", "snake", "--agent", "a", "--episodes", 8)
    assert result.status != 0
    assert all(text in result.err for text in ("ZeroDivisionError", "Seed", "in observation"))


def test_an_agent_from_another_computer_names_the_missing_code(code, path, monkeypatch):
    save_random_model(path, A2C, make_vec_env(code, ["Offset"]))
    import_wrapped("snake", path, ["Offset"])
    agent_path = paths.get_user_agent_path(GAMES["snake"], "mine")
    monkeypatch.setenv("ARENA_HOME", str(path.with_name("other home")))
    with pytest.raises(ArenaError, match=r"arena trust my\.py"):
        agents.load("snake", str(agent_path))


def test_state_follows_the_played_actions_after_a_take_over_and_a_seek(code, path):
    wrapper_names, played_actions = ["Offset", "LastStep"], [0, 0, 3, 3, 2]
    vec_env = VecFrameStack(make_vec_env(code, wrapper_names), 2)
    model = save_random_model(path, RecurrentPPO, vec_env, "MlpLstmPolicy", {"lstm_hidden_size": 8})
    import_wrapped("snake", path, wrapper_names, frame_stack=2)
    player, spec, turns = agents.load("snake", "mine"), GAMES["snake"], []
    episode = Episode(spec, spec.rules(), 5, [Entrant("mine", "agent", player)])
    vec_env.seed(5)
    observation, state, expected = vec_env.reset(), None, []
    for played_action in played_actions:
        action, state = model.predict(observation, state, deterministic=True)
        expected.append((observation[0].copy(), action[0]))
        turns.append(episode.get_turn(0))
        episode.step({0: played_action})
        observation = vec_env.step(np.array([played_action]))[0]
    for move in (3, 4, 1, 2, 0, 4):
        analysis = player.analyze_turn(turns[move])
        np.testing.assert_array_equal(analysis.inputs, expected[move][0])
        assert analysis.action_scores.argmax() == expected[move][1]
    assert player.act(turns[4]) == expected[4][1]


def test_each_seat_of_a_duel_has_its_own_state(code, path):
    env = code.stack_frames(code.OwnHead(gym.make("Arena/Snake-v0")))
    save_random_model(path, A2C, env)
    import_wrapped("duel", path, ["OwnHead", "stack_frames"])
    player, spec = agents.load("duel", "mine"), GAMES["duel"]
    episode = Episode(spec, spec.rules(), 0, [Entrant("mine", "agent", player)] * 2)
    states = [episode.get_turn(0).state]
    episode.run_steps(1)
    states.append(episode.get_turn(0).state)
    for seat in (0, 1):
        expected = [state.snakes[seat].body[0] for state in states]
        np.testing.assert_array_equal(player.analyze_turn(episode.get_turn(seat)).inputs, expected)


def test_converted_actions_are_analyzed_in_the_models_own_space(code, path):
    save_random_model(path, A2C, make_vec_env(code, ["TwoBits"]))
    import_wrapped("snake", path, ["TwoBits"])
    player = agents.load("snake", "mine")
    previous_threads = set(threading.enumerate())
    analysis = player.analyze_turn(run_agent_episode("snake", player, {}, 0, 1).get_turn(0))
    assert np.isnan(analysis.action_scores).all()
    np.testing.assert_allclose(analysis.outputs.reshape(2, 2).sum(axis=1), 1)
    (thread,) = set(threading.enumerate()) - previous_threads
    player.close()
    thread.join(timeout=30)
    assert not thread.is_alive()
