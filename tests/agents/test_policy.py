import json
from dataclasses import replace
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
import safetensors.numpy
from gymnasium.spaces import Box, Discrete, MultiDiscrete
from hypothesis import given
from hypothesis import strategies as st

import agents
from agents.loading import list_agents, load_entrant
from agents.policies.mlp import MlpPolicy, save_policy
from agents.policies.network import Network
from agents.policies.player import PolicyPlayer
from agents.policies.policy import Prediction
from agents.policies.random import RandomPlayer
from agents.specs.card import Card
from agents.storage import paths
from agents.storage.names import reserve_name
from game.core.errors import ArenaError
from game.core.match import Entrant, Episode
from game.core.player import Turn
from game.snake.spec import SNAKE


def make_network(*widths, activation="relu"):
    rng = np.random.default_rng(0)
    shapes = pairwise(widths)
    return Network(
        [(rng.normal(size=shape), rng.normal(size=shape[1])) for shape in shapes], activation
    )


def make_policy(**fields):
    options = {"observation": "grid", "size": 6, "controls": "relative"}
    fields = {"masked": True, "outputs": "probability", "activation": "relu"} | fields
    return MlpPolicy(
        Card.create(SNAKE, options, **fields), make_network(108, 9, 3), make_network(108, 1)
    )


@pytest.mark.parametrize("activation", ["relu", "tanh"])
def test_the_forward_pass_is_correct_and_batch_invariant(activation):
    network = make_network(37, 50, 21, 3, activation=activation)
    batch = np.random.default_rng(1).normal(size=(99, 37)).clip(0)
    expected = batch
    for weights, biases in network.layers[:-1]:
        expected = expected @ weights + biases
        expected = expected.clip(0) if activation == "relu" else np.tanh(expected)
    expected = expected @ network.layers[-1][0] + network.layers[-1][1]
    np.testing.assert_allclose(network(batch), expected, rtol=1e-4, atol=1e-3)
    assert np.array_equal(network(batch), [network(row[None])[0] for row in batch])


def test_an_analysis_maps_the_outputs_to_absolute_actions():
    policy = make_policy()
    player = PolicyPlayer(policy)
    entrant = Entrant("x", "agent", player)
    turn = Episode(SNAKE, SNAKE.rules({"size": 6}), 0, [entrant]).get_turn(0)
    weights = np.exp(policy.actor(turn.observation[None])[0].astype(float))
    analysis = player.analyze_turn(turn)
    np.testing.assert_allclose(
        analysis.action_scores, [np.nan, *(weights / weights.sum())[[1, 2, 0]]]
    )
    assert analysis.value == policy.critic(turn.observation[None]).item()
    assert player.act(turn) == np.nanargmax(analysis.action_scores)


def test_a_saved_agent_is_listed_and_loads_under_compatible_rules():
    save_policy(make_policy(), paths.get_user_agent_path(SNAKE, "Zoë"))
    assert agents.load("snake", "zoë", size=6).policy.card == make_policy().card
    agent_info = list_agents(SNAKE, SNAKE.rules())[-1]
    assert (agent_info.name, agent_info.is_shipped) == ("Zoë", False)
    assert "size=6" in agent_info.incompatibility
    with pytest.raises(ArenaError, match="size=6"):
        agents.load("snake", "Zoë")
    with pytest.raises(ArenaError, match="plays 'snake'"):
        agents.load("park", str(paths.get_user_agent_path(SNAKE, "Zoë")))


def test_a_newer_format_is_rejected_by_version(tmp_path):
    path = tmp_path / "new.safetensors"
    safetensors.numpy.save_file({}, path, {"card": json.dumps({"format": 3, "novelty": 1})})
    with pytest.raises(ArenaError, match="format 3"):
        agents.load("snake", str(path))


def test_outputs_must_match_the_controls(tmp_path):
    save_policy(replace(make_policy(), actor=make_network(108, 7)), tmp_path / "a.safetensors")
    with pytest.raises(ArenaError, match="outputs"):
        agents.load("snake", str(tmp_path / "a.safetensors"), size=6)


@pytest.fixture(scope="module")
def valid_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("agent") / "valid.safetensors"
    save_policy(make_policy(), path)
    return path


@given(
    st.dictionaries(st.integers(0, 900), st.sampled_from(b'019"-[{\xff ,e'), max_size=2),
    st.integers(0, 20_000),
)
def test_a_damaged_file_plays_or_raises_an_arena_error(valid_path, edits, length):
    content = bytearray(valid_path.read_bytes())
    for index, byte in edits.items():
        content[index] = byte
    (path := valid_path.with_stem("damaged")).write_bytes(content[:length])
    rules = SNAKE.rules({"size": 6})
    try:
        entrant = load_entrant(SNAKE, str(path), rules)
    except ArenaError as error:
        assert "damaged.safetensors" in str(error)
    else:
        assert Episode(SNAKE, rules, 0, [entrant]).play_out()[0].ending


@pytest.mark.parametrize("name", ["../x", "a/b", "", "x.y", "champion", "Solver", "CON", "x" * 41])
def test_an_invalid_agent_name_is_rejected(name):
    with pytest.raises(ArenaError):
        reserve_name(SNAKE, name, stem="")


def test_a_player_carries_recurrent_state_within_an_episode_only():
    input_states = []

    def predict(observations, masks, state, rng):
        input_states.append(state)
        return Prediction(np.array([1]), np.zeros((1, 3)), (state or 0) + 1)

    policy = SimpleNamespace(
        card=make_policy().card,
        action_count=3,
        is_batch_invariant=False,
        predict=predict,
        estimate_values=lambda *_: None,
    )
    player = PolicyPlayer(policy)
    for seed in (0, 1):
        episode = Episode(SNAKE, SNAKE.rules({"size": 6}), seed, [Entrant("x", "agent", player)])
        episode.run_steps(1)
        player.analyze_turn(episode.get_turn(0))
        episode.run_steps(2)
    assert input_states == [None, 1, 2] * 2


@pytest.mark.parametrize("space", [Discrete(5, start=2), Box(-1, 1, (2,)), MultiDiscrete([3, 9])])
def test_the_random_player_samples_any_space_reproducibly(space):
    turns = [Turn(0, np.zeros(1), np.zeros(0), None, (), luck=luck) for luck in range(8)]
    player = RandomPlayer(space)
    actions = [player.act(turn) for turn in turns]
    assert all(map(space.contains, actions)) and len(set(map(str, actions))) > 3
    assert np.array_equal(actions[::-1], [player.act(turn) for turn in turns[::-1]])
