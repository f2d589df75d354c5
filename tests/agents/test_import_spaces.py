import base64
import json
import pickle
import shlex
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete
from gymnasium.wrappers import FlattenObservation
from sb3_contrib import QRDQN
from stable_baselines3 import A2C, DQN, SAC, TD3
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize

from agents.importers.matching import find_match
from agents.importers.request import ImportRequest
from agents.importers.sb3_normalization import NormalizationDetector
from agents.storage import paths
from agents.storage.agent_file import read_card
from game.catalog import GAMES, find_game
from game.core.errors import ArenaError
from tests.support.archives import rewrite_member
from tests.support.sb3_models import import_model


class SampledEnv(gym.Env):
    def __init__(self, observation_space, action_space):
        self.observation_space, self.action_space = observation_space, action_space

    def reset(self, *, seed=None, options=None):
        return self.observation_space.sample(), {}

    def step(self, action):
        return self.observation_space.sample(), 0.0, False, False, {}


@pytest.fixture
def save_model(tmp_path):
    def train_and_save(env, algorithm=A2C, step_count=0, policy="MlpPolicy"):
        kwargs = {"buffer_size": 100, "train_freq": 1} if algorithm is not A2C else {}
        model = algorithm(policy, env, policy_kwargs={"net_arch": [4]}, seed=0, **kwargs)
        if step_count:
            model.learn(step_count)
        model.save(tmp_path / "model.zip")
        return tmp_path / "model.zip"

    return train_and_save


@pytest.mark.parametrize(
    ("game", "observation_space", "action_space", "message"),
    [
        ("snake", Box(0, 1, (35,)), Discrete(4), r"Box\(0, 1, \(35,\).*history has Box\(-144"),
        ("snake", Box(0, 7, (11, 11)), Discrete(4), "float32.*window has.*uint8"),
        (
            "snake",
            Box(0, 255, (3, 12, 12), np.uint8),
            Discrete(4),
            r"Box\(0, 255.*grid has Box\(0, 4",
        ),
        ("frozenlake", Box(-np.inf, np.inf, (16,)), Discrete(4), r"frozenlake has Discrete\(16\)"),
        ("frozenlake", Box(0, 1, (16,)), Discrete(4), "not one-hot"),
        ("frozenlake", Discrete(16, start=1), Discrete(4), "start=1"),
        ("cartpole", Discrete(4), Discrete(2), r"has Discrete\(4\)"),
        ("cartpole", Box(-1, 1, (4,)), Box(-2, 2, (1,)), r"Box\(-2, 2.* actions, but.*Discrete"),
    ],
)
def test_other_spaces_are_rejected_with_the_cause(
    save_model, game, observation_space, action_space, message
):
    step_count = 5 if message == "not one-hot" else 0
    path = save_model(SampledEnv(observation_space, action_space), step_count=step_count)
    with pytest.raises(ArenaError, match=message):
        import_model(game, path)
    assert not paths.get_user_agent_path(GAMES[game], "mine").exists()


def test_a_dict_space_is_named(save_model):
    env = SampledEnv(Dict(cell=Discrete(16)), Discrete(4))
    with pytest.raises(ArenaError, match=r"has Dict\(cell: Discrete\(16\)\)"):
        import_model("frozenlake", save_model(env, policy="MultiInputPolicy"))


def test_an_option_that_contradicts_the_spaces_is_named(save_model):
    path = save_model(gym.make("Arena/Snake-v0", observation="history", size=9))
    with pytest.raises(ArenaError, match="need size=9"):
        import_model("snake", path, {"size": "12"})


@pytest.mark.parametrize(
    ("game", "make_env"),
    [
        ("frozenlake", lambda: GAMES["frozenlake"].make_env({})),
        ("frozenlake", lambda: FlattenObservation(gym.make("FrozenLake-v1", map_name="8x8"))),
        ("snake", lambda: FlattenObservation(gym.make("Arena/Snake-v0", observation="grid"))),
    ],
)
def test_one_hot_and_flattened_observations_import(save_model, game, make_env):
    import_model(game, save_model(make_env(), step_count=5))


def test_a_duel_model_has_the_spaces_of_one_seat(save_model):
    options = GAMES["duel"].resolve_options({"observation": "window", "controls": "relative"})
    space = GAMES["duel"].observation_space(options)
    assert space.shape == (11, 11)
    card = import_model("duel", save_model(SampledEnv(space, Discrete(3))))
    assert (card.rules, card.options) == GAMES["duel"].split_options(options)


@pytest.mark.parametrize("algorithm", [A2C, DQN])
@pytest.mark.parametrize(
    ("game", "options"),
    [
        ("cartpole", {}),
        ("mountaincar", {}),
        ("snake", {"observation": "features"}),
        ("snake", {"observation": "history"}),
        ("park", {}),
    ],
)
def test_only_normalized_observations_are_rejected(save_model, algorithm, game, options):
    spec = GAMES[game]
    env = DummyVecEnv([lambda: spec.make_env(options)])
    import_model(game, save_model(env, algorithm, step_count=10), name="plain")
    path = save_model(VecNormalize(env), algorithm, step_count=10)
    with pytest.raises(ArenaError, match="behind VecNormalize"):
        import_model(game, path, name="normalized")
    if algorithm is DQN or game in ("snake", "park"):
        path = save_model(VecNormalize(env, norm_obs=False), algorithm, step_count=10)
        import_model(game, path, name="rewards only")


@pytest.mark.parametrize(
    ("env_id", "algorithm", "frame_count"),
    [
        ("Pendulum-v1", SAC, 1),
        ("Pendulum-v1", TD3, 3),
        ("MountainCarContinuous-v0", TD3, 1),
        ("Acrobot-v1", DQN, 1),
        ("CartPole-v1", QRDQN, 1),
    ],
)
def test_off_policy_normalization_is_detected(save_model, env_id, algorithm, frame_count):
    game, env = f"gym:{env_id}", DummyVecEnv([lambda: gym.make(env_id)])
    env = VecFrameStack(env, frame_count) if frame_count > 1 else env
    for index, plain_env in enumerate((env, VecNormalize(env, norm_obs=False))):
        path = save_model(plain_env, algorithm, step_count=50)
        import_model(game, path, name=f"plain-{index}", frame_stack=frame_count)
    path = save_model(VecNormalize(env), algorithm, step_count=50)
    with pytest.raises(ArenaError, match=r"behind VecNormalize.*--vecnormalize none"):
        import_model(game, path, frame_stack=frame_count)
    card = import_model(game, path, frame_stack=frame_count, vecnormalize=Path("none"))
    assert card.normalization is None and card.command.endswith("--vecnormalize none")


@pytest.mark.parametrize(
    ("env_id", "select_action"),
    [
        ("Acrobot-v1", lambda observation: 2 * int(observation[5] > 0)),
        ("MountainCar-v0", lambda observation: 2 * int(observation[1] > 0)),
        ("CartPole-v1", lambda observation: int(observation[2] + 0.3 * observation[3] > 0)),
    ],
)
def test_a_skilled_policys_transitions_are_not_taken_for_normalized(env_id, select_action):
    request = ImportRequest(find_game(f"gym:{env_id}"), Path("model.zip"), "mine", {})
    detector = NormalizationDetector(find_match(request, lambda _: True, lambda _: True, ""))
    env = gym.wrappers.Autoreset(gym.make(env_id))
    previous = env.reset(seed=100)[0]
    for _ in range(300):
        last, _, terminated, truncated, _ = env.step(select_action(previous))
        if not (is_done := terminated or truncated):  # SB3 replaces the final observation
            assert not detector.is_normalized("", last[None], previous[None], is_off_policy=True)
        previous = previous if is_done else last


def test_a_discrete_key_that_the_replay_buffer_reshapes_is_not_taken_for_normalized(
    save_model, working_directory
):
    (working_directory / "my.py").write_text(
        "from gymnasium import spaces, wrappers\n"
        "def wrap_env(env):\n"
        "    space = spaces.Dict(cell=env.observation_space)\n"
        "    return wrappers.TransformObservation(env, lambda cell: {'cell': cell}, space)\n"
    )
    env = SampledEnv(Dict(cell=Discrete(16)), Discrete(4))
    path = save_model(env, DQN, step_count=5, policy="MultiInputPolicy")
    import_model("frozenlake", path, wrappers=["my.py:wrap_env"])


def test_a_gym_0_19_zip_imports(save_model):
    def convert_to_gym_0_19(content):
        metadata = json.loads(content)
        for name, space in (("observation_space", box), ("action_space", Discrete(2))):
            vars(space)["shape"] = vars(space).pop("_shape")
            vars(space).pop("start", None)
            metadata[name][":serialized:"] = base64.b64encode(pickle.dumps(space)).decode()
        return json.dumps(metadata)

    path = save_model(env := gym.make("CartPole-v1"))
    high = np.minimum(env.observation_space.high, np.finfo(np.float32).max)
    box = Box(-high, high)
    path.write_bytes(rewrite_member(path.read_bytes(), "data", convert_to_gym_0_19))
    assert import_model("cartpole", path).observation_shape == [4]


def test_imported_rules_reach_the_card_the_commands_and_eval(save_model, arena):
    path = save_model(gym.make("FrozenLake-v1", is_slippery=False))
    result = arena("import", "frozenlake", path, "--name", "dry", "-o", "is_slippery=no")
    assert "arena watch frozenlake --agent dry -o is_slippery=false\n" in result.out
    card = read_card(paths.get_user_agent_path(GAMES["frozenlake"], "dry"))
    assert card.rules == {"map_name": "4x4", "is_slippery": False, "map": None}
    assert shlex.split(card.command)[-2:] == ["-o", "is_slippery=false"]

    command = ("eval", "frozenlake", "--agent", "dry", "--episodes", 1, "--json")
    result = arena(*command)
    assert "dry was trained with is_slippery=false, but plays with is_slippery=true" in result.err
    assert json.loads(result.out)["agent"] == "dry"
    assert "was trained" not in arena(*command, "-o", "is_slippery=false").err


def test_the_printed_command_names_the_level_file(save_model, arena, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.txt").write_text("D.B\n..X\n")
    path = save_model(gym.make("Arena/Park-v0", level="mine.txt"))
    result = arena("import", "park", path, "--name", "mine", "-o", "level=mine.txt")
    assert "arena watch park --agent mine -o level=mine.txt\n" in result.out
