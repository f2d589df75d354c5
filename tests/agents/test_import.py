import base64
import json
import os
import pickle
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from sb3_contrib import QRDQN, TRPO, MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO, SAC, TD3
from stable_baselines3.common.callbacks import CheckpointCallback
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize
from torch import nn

import agents
from agents.loading import load_entrant
from agents.storage import paths
from game.catalog import find_game
from game.core.errors import ArenaError
from tests.support.archives import rewrite_member
from tests.support.sb3_models import (
    assert_same_actions,
    import_model,
    run_agent_episode,
    save_random_model,
)

RELU, TANH = {"activation_fn": nn.ReLU}, {"activation_fn": nn.Tanh}
LSTM = {"lstm_hidden_size": 8}
PENDULUM = "gym:Pendulum-v1"
ENV_IDS = {
    "snake": "Arena/Snake-v0",
    "park": "Arena/Park-v0",
    "cartpole": "CartPole-v1",
    "frozenlake": "FrozenLake-v1",
    PENDULUM: "Pendulum-v1",
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.zip"


def make_vec_env(game, env_count=1, **options):
    return DummyVecEnv([lambda: gym.make(ENV_IDS[game], **options)] * env_count)


def fit_statistics(vec_env, **kwargs):
    """Return a frozen VecNormalize over `vec_env`, with the statistics of a few random steps."""
    vec_env = VecNormalize(vec_env, **kwargs)
    vec_env.seed(0)
    vec_env.action_space.seed(0)
    vec_env.reset()
    for _ in range(30):
        vec_env.step(np.array([vec_env.action_space.sample()]))
    vec_env.training = False
    return vec_env


@pytest.mark.parametrize(
    ("game", "algorithm", "options", "policy_kwargs", "policy_type"),
    [
        ("snake", PPO, {}, RELU | {"net_arch": [16] * 3}, "mlp"),
        ("snake", A2C, {"observation": "grid", "size": 8}, {"net_arch": []}, "mlp"),
        ("snake", DQN, {"observation": "window"}, TANH, "mlp"),
        ("snake", TRPO, {"observation": "history", "size": 17}, {"net_arch": [32]}, "mlp"),
        ("snake", MaskablePPO, {}, {"activation_fn": nn.PReLU}, "sb3"),
        ("snake", PPO, {}, {"share_features_extractor": False, "net_arch": [32]}, "mlp"),
        ("park", MaskablePPO, {}, {"net_arch": {"pi": [9], "vf": [5, 5]}}, "mlp"),
        ("frozenlake", DQN, {}, {}, "mlp"),
        ("frozenlake", DQN, {}, {"activation_fn": nn.GELU}, "sb3"),
        ("cartpole", PPO, {}, {"activation_fn": nn.ELU}, "sb3"),
        ("snake", QRDQN, {}, {"n_quantiles": 3}, "sb3"),
        ("snake", RecurrentPPO, {}, LSTM, "sb3"),
        (PENDULUM, PPO, {}, {}, "mlp"),
        (PENDULUM, RecurrentPPO, {}, LSTM | {"n_lstm_layers": 2}, "sb3"),
        (PENDULUM, SAC, {}, {"net_arch": {"pi": [8], "qf": [4]}}, "sb3"),
        (PENDULUM, TD3, {}, {}, "sb3"),
    ],
)
def test_actions_equal_the_models(path, game, algorithm, options, policy_kwargs, policy_type):
    vec_env = make_vec_env(game, **options)
    policy = "MlpLstmPolicy" if algorithm is RecurrentPPO else "MlpPolicy"
    model = save_random_model(path, algorithm, vec_env, policy, policy_kwargs)
    card = import_model(game, path)
    assert card.policy_type == policy_type
    assert options.items() <= (card.rules | card.options).items()
    assert_same_actions(game, model, vec_env, card.rules)


@pytest.mark.parametrize(("algorithm", "kwargs"), [(PPO, {"squash_output": True}), (SAC, {})])
def test_gsde_actions_equal_the_models(path, algorithm, kwargs):
    vec_env = make_vec_env(PENDULUM)
    model = save_random_model(path, algorithm, vec_env, policy_kwargs=kwargs, use_sde=True)
    import_model(PENDULUM, path)
    assert_same_actions(PENDULUM, model, vec_env)
    assert_reproducible_sampling(PENDULUM)


def assert_reproducible_sampling(game):
    spec = find_game(game)
    greedy, first, second = (
        run_agent_episode(
            game, load_entrant(spec, "mine", spec.rules(), sample=sample).player, {}, 3, 8
        ).actions[0]
        for sample in (False, True, True)
    )
    assert np.array_equal(first, second)
    assert not np.array_equal(first, greedy)


@pytest.mark.parametrize("game", ["cartpole", PENDULUM])
def test_an_mlp_samples_reproducibly(path, game):
    save_random_model(path, PPO, make_vec_env(game))
    import_model(game, path)
    assert_reproducible_sampling(game)


@pytest.mark.parametrize("follows_stacking", [False, True])
def test_normalization_and_stacking_apply_in_either_order(path, follows_stacking):
    vec_env = make_vec_env(PENDULUM)
    if follows_stacking:
        vec_env = normalizer = fit_statistics(VecFrameStack(vec_env, 3), clip_obs=1.5)
    else:
        vec_env = VecFrameStack(normalizer := fit_statistics(vec_env, clip_obs=1.5), 3)
    model = save_random_model(path, PPO, vec_env)
    normalizer.save(path.with_name("vec_normalize.pkl"))
    with pytest.raises(ArenaError, match=r"\(9,\).*but.*\(3,\).*--frame-stack"):
        import_model(PENDULUM, path)
    card = import_model(PENDULUM, path, frame_stack=3)
    assert card.normalization.follows_stacking is follows_stacking
    assert_same_actions(PENDULUM, model, vec_env)


@pytest.mark.parametrize("algorithm", [RecurrentPPO, DQN])
def test_whole_episodes_equal_the_models(path, algorithm):
    normalizer = fit_statistics(make_vec_env("cartpole"))
    vec_env = VecFrameStack(normalizer, 2)
    policy, kwargs = ("MlpLstmPolicy", LSTM) if algorithm is RecurrentPPO else ("MlpPolicy", {})
    model = save_random_model(path, algorithm, vec_env, policy, kwargs)
    normalizer.save(path.with_suffix(".pkl"))
    import_model("cartpole", path, frame_stack=2)
    assert_same_actions("cartpole", model, vec_env, max_steps=500)


@pytest.mark.parametrize("channels_order", ["first", "last"])
def test_the_stacking_axis_is_inferred(path, channels_order):
    vec_env = VecFrameStack(make_vec_env("snake", observation="window"), 2, channels_order)
    model = save_random_model(path, DQN, vec_env)
    import_model("snake", path, frame_stack=2)
    assert_same_actions("snake", model, vec_env)


@pytest.mark.parametrize(("algorithm", "kwargs"), [(A2C, {}), (DQN, {"buffer_size": 100})])
def test_a_checkpoints_statistics_are_found(tmp_path, arena, algorithm, kwargs):
    model = algorithm("MlpPolicy", VecNormalize(make_vec_env("cartpole")), seed=0, **kwargs)
    model.learn(20, CheckpointCallback(10, str(tmp_path), "run", save_vecnormalize=True))
    command = "import", "cartpole", tmp_path / "run_20_steps.zip", "--name", "mine", "--overwrite"
    assert "run_vecnormalize_20_steps.pkl" in "".join(arena(*command).out.split())
    moved_path = (tmp_path / "run_vecnormalize_20_steps.pkl").rename(tmp_path / "other.pkl")
    assert "--vecnormalize FILE" in arena(*command).err
    assert arena(*command, "--vecnormalize", moved_path).status == 0


def test_statistics_of_another_model_are_not_used(path):
    fit_statistics(make_vec_env("cartpole")).save(statistics_path := path.with_suffix(".pkl"))
    A2C("MlpPolicy", make_vec_env("cartpole")).learn(5).save(path)
    assert import_model("cartpole", path).normalization is None
    save_random_model(path, A2C, make_vec_env(PENDULUM))
    with pytest.raises(ArenaError, match=r"shape \(4,\), but the observation has \(3,\)"):
        import_model(PENDULUM, path, vecnormalize=statistics_path)


def test_reward_normalization_leaves_observations_unchanged(path):
    vec_env = VecNormalize(make_vec_env("cartpole"), norm_obs=False)
    A2C("MlpPolicy", vec_env).learn(5).save(path)
    vec_env.save(path.with_suffix(".pkl"))
    assert import_model("cartpole", path).normalization is None


@pytest.mark.parametrize(
    ("game", "algorithm", "frame_count"), [("frozenlake", A2C, 1), ("cartpole", RecurrentPPO, 2)]
)
def test_predict_follows_the_sb3_protocol(path, game, algorithm, frame_count):
    def stack_frames(vec_env):
        return VecFrameStack(vec_env, frame_count) if frame_count > 1 else vec_env

    policy, kwargs = ("MlpLstmPolicy", LSTM) if algorithm is RecurrentPPO else ("MlpPolicy", {})
    model = save_random_model(path, algorithm, stack_frames(make_vec_env(game)), policy, kwargs)
    import_model(game, path, frame_stack=frame_count)
    player, results = agents.load(game, "mine"), []
    for predictor, wrap_env in ((model, stack_frames), (player, lambda vec_env: vec_env)):
        (vec_env := make_vec_env(game, 2)).seed(0)
        results.append(
            evaluate_policy(
                predictor, wrap_env(vec_env), 6, return_episode_rewards=True, warn=False
            )
        )
    assert results[0] == results[1]
    observation, _ = gym.make(ENV_IDS[game]).reset(seed=0)
    actions = [player.predict(observation)[0] for _ in range(60)]
    assert {action.shape for action in actions} == {()}
    assert len(set(map(int, actions))) > 1


def test_a_normalized_mlp_needs_no_torch_and_other_models_name_the_extra(path):
    vec_env = fit_statistics(make_vec_env("cartpole"))
    save_random_model(path, A2C, vec_env, policy_kwargs={"activation_fn": nn.ELU})
    import_model("cartpole", path, name="elu")
    save_random_model(path, A2C, vec_env)
    vec_env.save(path.with_suffix(".pkl"))
    script = f"""
import pathlib, sys
sys.modules["torch"] = None
import agents
from agents.importers.request import ImportRequest, save_imported
from agents.importers.sb3 import convert_model
from game.catalog import GAMES
request = ImportRequest(GAMES["cartpole"], pathlib.Path({str(path)!r}), "a", {{}})
save_imported(request, convert_model)
print(agents.load("cartpole", "a").predict([0, 0, 0, 0])[0])
agents.load("cartpole", "elu")
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout.strip() in ("0", "1")
    assert "needs the train extra. Run: " in result.stderr


def test_a_game_mismatch_names_the_matching_game(path):
    save_random_model(path, A2C, make_vec_env("cartpole"))
    with pytest.raises(ArenaError, match=r"another game.*arena import cartpole"):
        import_model("snake", path)


def make_weights_rewriter(name_suffix, transform):
    return lambda archive: rewrite_member(
        archive, "policy.pth", lambda pth: rewrite_member(pth, name_suffix, transform)
    )


@pytest.mark.parametrize(
    "corrupt_archive",
    [
        lambda archive: b"",
        lambda archive: archive[: len(archive) // 2],
        lambda archive: rewrite_member(archive, "data", lambda _: json.dumps([1])),
        make_weights_rewriter("data/0", lambda storage: storage[:-8]),
        make_weights_rewriter("data.pkl", lambda content: content[:200]),
        make_weights_rewriter(
            "data.pkl", lambda _: b"\x80\x02}r\xff\xff\xff\x7f."
        ),  # a memo index that would allocate 32 GB
    ],
)
def test_a_damaged_file_is_reported(path, corrupt_archive):
    save_random_model(path, A2C, gym.make("CartPole-v1"))
    path.write_bytes(corrupt_archive(path.read_bytes()))
    with pytest.raises(ArenaError, match="damaged"):
        import_model("cartpole", path)


def test_code_in_the_files_is_not_run(path):
    class PickledCall:
        def __reduce__(self):
            return os.mkdir, (str(path.with_name("marker")),)

    def replace_pickles(content):
        metadata = json.loads(content)
        for name in field_names:
            metadata[name][":serialized:"] = base64.b64encode(pickled_call).decode()
        return json.dumps(metadata)

    vec_env = fit_statistics(make_vec_env("cartpole"))
    save_random_model(path, A2C, vec_env, policy_kwargs={"activation_fn": nn.ELU})
    archive, pickled_call = path.read_bytes(), pickle.dumps(PickledCall())

    field_names = ("policy_class", "policy_kwargs", "lr_schedule")
    path.write_bytes(rewrite_member(archive, "data", replace_pickles))
    vec_env.extra = PickledCall()
    vec_env.save(path.with_suffix(".pkl"))
    assert import_model("cartpole", path, name="ignored").normalization

    path.with_suffix(".pkl").write_bytes(pickled_call)
    with pytest.raises(ArenaError, match="Nothing in it was run"):
        import_model("cartpole", path, vecnormalize=path.with_suffix(".pkl"))

    field_names = ("observation_space",)
    path.write_bytes(rewrite_member(archive, "data", replace_pickles))
    with pytest.raises(ArenaError, match="not one of Gymnasium's"):
        import_model("cartpole", path)

    path.write_bytes(make_weights_rewriter("data.pkl", lambda _: pickled_call)(archive))
    with pytest.raises(ArenaError, match="Nothing in it was run"):
        import_model("cartpole", path)
    assert not path.with_name("marker").exists()
    assert not paths.get_user_agent_path(find_game("cartpole"), "mine").exists()
