"""Importing ONNX policies, and exporting MLP agents."""

import json
import warnings
from pathlib import Path

import gymnasium
import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from agents.evaluation.rollout import run_episodes
from agents.loading import load_entrant
from agents.policies.mlp import make_policy, save_policy
from agents.policies.network import Network
from game.catalog import find_game
from tests.support.markers import requires_onnxruntime
from tests.support.rollouts import evaluate_actions, record_actions

pytestmark = [requires_onnxruntime, pytest.mark.usefixtures("no_workers", "working_directory")]


def create_session(path):
    import onnxruntime

    return onnxruntime.InferenceSession(path)


def build_linear_model(input_shape, output_size, last_node="Identity", output="y", domain=""):
    weights = np.random.default_rng(0).normal(size=(input_shape[-1], output_size))
    graph = helper.make_graph(
        [
            helper.make_node("MatMul", ["x", "w"], ["product"]),
            helper.make_node(last_node, ["product"], [output], domain=domain),
        ],
        "linear",
        [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, input_shape)],
        [helper.make_tensor_value_info(output, onnx.TensorProto.FLOAT, None)],
        [numpy_helper.from_array(weights.astype(np.float32), "w")],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def import_model(arena, game, *flags):
    result = arena("import", game, "model.onnx", "--name", "imported", *flags)
    assert result.status == 0, result.err


@pytest.mark.parametrize("input_shape", [["batch", 4], [1, 4], [8, 4], [4]], ids=str)
def test_scores_give_the_argmax_with_any_batch_axis(arena, input_shape):
    onnx.save(build_linear_model(input_shape, 2), "model.onnx")
    import_model(arena, "cartpole")
    session, shape = create_session("model.onnx"), [1 if n == "batch" else n for n in input_shape]

    def select_action(observation):
        (scores,) = session.run(None, {"x": np.full(shape, observation)})
        return scores.reshape(-1, 2)[0].argmax()

    expected = record_actions(gymnasium.make("CartPole-v1"), select_action)
    assert evaluate_actions(arena, "cartpole", "imported") == expected


@pytest.mark.parametrize(
    ("last_node", "output", "can_sample"),
    [("Identity", "y", False), ("Identity", "logits", True), ("Softmax", "y", True)],
)
def test_only_logits_and_probabilities_can_be_sampled(arena, last_node, output, can_sample):
    onnx.save(build_linear_model([1, 16], 4, last_node, output), "model.onnx")
    import_model(arena, "frozenlake")
    result = arena("eval", "frozenlake", "--agent", "imported", "--episodes", 1, "--sample")
    assert result.status == (0 if can_sample else 2)


@pytest.mark.parametrize("env_id", ["CartPole-v1", "FrozenLake-v1", "Pendulum-v1"])
def test_sb3s_documented_export_plays_onnxruntimes_actions(arena, env_id):
    import torch
    from stable_baselines3 import PPO

    class OnnxablePolicy(torch.nn.Module):
        def __init__(self, policy):
            super().__init__()
            self.policy = policy

        def forward(self, observation):
            return self.policy(observation, deterministic=True)

    env = gymnasium.make(env_id, max_episode_steps=20)
    policy = PPO("MlpPolicy", env, seed=0, policy_kwargs={"net_arch": [8]}).policy
    policy.action_net.weight.data *= 500  # so that Pendulum's actions exceed their bounds
    example = torch.ones(1, *env.observation_space.shape)
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            OnnxablePolicy(policy), example, "model.onnx", input_names=["input"], dynamo=False
        )
    import_model(arena, f"gym:{env_id}")
    session = create_session("model.onnx")

    def select_action(observation):
        action = session.run(None, {"input": np.array([observation], np.float32)})[0][0]
        return action.clip(-2, 2) if env_id == "Pendulum-v1" else action

    actions = evaluate_actions(arena, f"gym:{env_id}", "imported", "-o", "max_episode_steps=20")
    assert actions == record_actions(env, select_action)


@pytest.mark.parametrize("algorithm", ["SAC", "TD3"])
@pytest.mark.parametrize("flags", [(), ("--wrapper", "my.py:rescale")])
def test_a_squashed_actor_plays_the_actions_of_sb3s_predict(arena, algorithm, flags):
    import stable_baselines3
    import torch

    from tests.support.sb3_models import save_random_model

    class OnnxableActor(torch.nn.Module):
        def __init__(self, policy):
            super().__init__()
            self.policy = policy

        def forward(self, observation):
            return self.policy(observation, deterministic=True).reshape(-1, 1)

    Path("my.py").write_text(
        "import gymnasium\ndef rescale(env): return gymnasium.wrappers.RescaleAction(env, -1, 1)"
    )
    env = gymnasium.make("Pendulum-v1", max_episode_steps=20)
    model = save_random_model("model.zip", getattr(stable_baselines3, algorithm), env)
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(OnnxableActor(model.policy), torch.ones(1, 3), "model.onnx", dynamo=False)
        import_model(arena, "gym:Pendulum-v1", *flags)
        actual = evaluate_actions(
            arena, "gym:Pendulum-v1", "imported", "-o", "max_episode_steps=20"
        )
    expected = record_actions(env, lambda row: model.predict(row, deterministic=True)[0])
    np.testing.assert_allclose(actual, expected, atol=1e-3)


def save_with_external_data(path):
    onnx.save(build_linear_model([1, 4], 2), path, save_as_external_data=True, size_threshold=0)


def save_with_huge_tensor(path):
    model = build_linear_model([1, 4], 2)
    model.graph.initializer.append(numpy_helper.from_array(np.array([400_000_000, 2]), "shape"))
    model.graph.node[1].CopyFrom(helper.make_node("Expand", ["product", "shape"], ["y"]))
    onnx.save(model, path)


@pytest.mark.parametrize(
    ("save_model", "expected_message"),
    [
        (save_with_external_data, "external data file"),
        (save_with_huge_tensor, "needs more than"),
        (build_linear_model([1, 4], 2, "Swish", domain="my.ops"), "'my.ops.Swish'"),
        (build_linear_model([1, 4], 2, "RandomNormalLike"), "deterministic=True"),
        (build_linear_model([1, 4], 2, "Log"), "contains NaN"),
        (build_linear_model([1, 5], 2), "'x' float32[5] and the outputs 'y' float32[2], but cartp"),
        (build_linear_model([1, 4], 7), "Discrete(2) actions"),
        (build_linear_model([1, "time", 4], 2), "no dynamic axis except the first"),
        (lambda path: Path(path).write_text("text"), "is not an ONNX model"),
        (lambda path: Path(path).touch(), "is not an ONNX model"),
        (lambda path: None, "Cannot read"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_bad_model_is_refused_with_the_cause(arena, save_model, expected_message):
    save_model("model.onnx") if callable(save_model) else onnx.save(save_model, "model.onnx")
    result = arena("import", "cartpole", "model.onnx", "--name", "imported")
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert expected_message in result.err


def test_metadata_cannot_name_code(arena):
    Path("my.py").write_text("open('imported', 'w')\ndef observe(state): return [0] * 4\n")
    model = build_linear_model([1, 4], 2)
    options = json.dumps({"cartpole": {"observation": "my.py:observe"}})
    helper.set_model_props(model, {"kiko_arena.options": options})
    onnx.save(model, "model.onnx")
    import_model(arena, "cartpole")
    assert not Path("imported").exists()


@pytest.mark.parametrize(
    ("game", "agent", "flags"),
    [
        ("snake", "rookie", ()),
        ("snake", "champion", ("-o", "size=8")),
        ("park", "champion", ()),
        ("frozenlake", "champion", ()),
    ],
)
def test_an_exported_agent_imports_and_plays_the_same_moves(arena, game, agent, flags):
    result = arena("export", game, agent, "model.onnx", *flags)
    assert result.status == 0, result.err
    description = onnx.load("model.onnx").doc_string
    assert "Output action: int64[batch]" in description and description in result.out
    import_model(arena, game, *flags)
    expected = evaluate_actions(arena, game, agent, *flags, episodes=2)
    assert evaluate_actions(arena, game, "imported", *flags, episodes=2) == expected


def test_a_row_wise_network_keeps_its_options(arena):
    assert arena("export", "duel", "champion", "model.onnx").status == 0
    import_model(arena, "duel")
    spec = find_game("duel")

    def play_against_rookie(name):
        entrants = [load_entrant(spec, agent, spec.rules()) for agent in (name, "rookie")]
        results = run_episodes(spec, entrants, spec.rules(), [0, 1], keep_actions=True)
        return [result.seat_actions for result in results]

    assert play_against_rookie("imported") == play_against_rookie("champion")


class DialsEnv(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(-1, 1, (3,))
    action_space = gymnasium.spaces.MultiDiscrete([2, 3], start=[1, 0])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.step(None)[0], {}

    def step(self, action):
        return self.np_random.uniform(-1, 1, 3).astype(np.float32), 0.0, False, False, {}


@pytest.mark.parametrize(
    ("game", "output_size", "squashes_actions"),
    [("gym:Pendulum-v1", 1, False), ("gym:Pendulum-v1", 1, True), ("gym:Dials-v0", 5, False)],
)
def test_exported_actions_equal_the_policys(
    arena, monkeypatch, game, output_size, squashes_actions
):
    env_spec = gymnasium.envs.registration.EnvSpec("Dials-v0", DialsEnv, max_episode_steps=5)
    monkeypatch.setitem(gymnasium.registry, "Dials-v0", env_spec)
    rng = np.random.default_rng(0)
    shapes = [(3, 8), (8, output_size)]
    actor = Network(
        [(rng.normal(size=shape), rng.normal(size=shape[1])) for shape in shapes], "tanh"
    )
    policy = make_policy(find_game(game), {}, actor, squashes_actions=squashes_actions)
    save_policy(policy, Path("agent.safetensors"))
    assert arena("export", game, "agent.safetensors", "model.onnx").status == 0
    observations = rng.normal(size=(200, 3)).astype(np.float32)
    (actions,) = create_session("model.onnx").run(["action"], {"observation": observations})
    np.testing.assert_allclose(actions, policy.predict(observations).actions, atol=1e-5)
    import_model(arena, game)
    expected = evaluate_actions(arena, game, "agent.safetensors", episodes=1)[0][:5]
    actual = evaluate_actions(arena, game, "imported", episodes=1)[0][:5]
    np.testing.assert_allclose(actual, expected, atol=1e-4)


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("solver model.onnx", "not a network"),
        ("rookie model.bin", "must end in .onnx"),
        ("rookie existing.onnx", "--overwrite"),
    ],
)
def test_export_refuses(arena, arguments, expected_message):
    Path("existing.onnx").write_text("kept")
    result = arena("export", "snake", *arguments.split())
    assert result.status == 2 and expected_message in result.err
    assert Path("existing.onnx").read_text() == "kept" and not Path("model.onnx").exists()
