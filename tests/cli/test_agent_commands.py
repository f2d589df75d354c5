"""Commands that create an agent: train, clone and import."""

import json

import gymnasium
import pytest
from stable_baselines3 import PPO

import agents
from game.records.ledger import Ledger
from tests.support.replays import record_random_round

SMALL_RUN = [f"--set={pair}" for pair in ("boards=4", "rollout=8", "validation_games=1")]


def load_card(game, name):
    return agents.load(game, name).policy.card


def test_train_applies_mix_rules_and_seed(arena):
    flags = ["--steps", 32, "--seed", 3, "-o", "moves=50", "--set", "mix=size=6,size=8"]
    result = arena("train", "snake", "--name", "mixed", *flags, *SMALL_RUN)
    assert result.status == 0, result.err
    card = load_card("snake", "mixed")
    assert (card.steps, card.rules["moves"]) == (32, 50)
    assert "--seed 3" in card.command
    assert "mix=size=6,size=8" in card.command


def test_train_rejects_a_mix_of_different_observation_shapes(arena):
    flags = ["--set", "observation=grid", "--set", "mix=size=6,size=8"]
    result = arena("train", "snake", *flags, *SMALL_RUN)
    assert result.status == 2
    assert "mix" in result.err


def test_clone_learns_from_the_named_player_and_seeds_training(arena):
    Ledger().store_replays(
        *(record_random_round("cartpole", "Ada", seed=seed) for seed in range(5))
    )
    assert arena("clone", "cartpole", "--player", "Bo").status == 2
    command = ["clone", "cartpole", "--player", "Ada", "--name", "copy"]
    assert [arena(*command, *flags).status for flags in ([], [], ["--overwrite"])] == [0, 2, 0]
    assert "Ada" in load_card("cartpole", "copy").about
    arena("train", "cartpole", "--from", "copy", "--seconds", 0.01, "--name", "tuned")
    assert "--from copy" in load_card("cartpole", "tuned").command


@pytest.fixture
def model(tmp_path):
    model = PPO("MlpPolicy", "FrozenLake-v1", seed=0, device="cpu")
    model.save(tmp_path / "model.zip")
    return model


def test_an_imported_model_plays_the_actions_of_predict(arena, model, tmp_path):
    rule = ["-o", "is_slippery=false"]
    command = ["import", "frozenlake", tmp_path / "model.zip", "--name", "mine", *rule]
    assert [arena(*command, *flags).status for flags in ([], [], ["--overwrite"])] == [0, 2, 0]
    flags = ["--agent", "mine", "--episodes", 1, "--json", "--actions", *rule]
    result = arena("eval", "frozenlake", *flags)
    assert result.err == ""  # the rules match the training rules
    env = gymnasium.make("FrozenLake-v1", is_slippery=False)
    observation, _ = env.reset()
    for action in json.loads(result.out)["episodes"][0]["actions"]:
        assert action == model.predict(observation, deterministic=True)[0]
        observation = env.step(action)[0]
