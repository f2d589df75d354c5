import json

import msgspec
import numpy as np
import pytest
import safetensors.numpy

import agents
from agents.training.job import find_recipe
from agents.training.planning import plan_job
from agents.training.run import TrainingRun
from game.catalog import find_game
from game.core.match import Entrant, Episode

INTERRUPTED_RUNS = [
    ("snake", "ppo"),
    ("duel", "self-play"),
    ("park", "double-dqn"),
    ("park", "dagger"),
    ("cartpole", "cross-entropy"),
    ("cartpole", "filtered-imitation"),
    ("frozenlake", "q-table"),
    ("frozenlake", "tabular-model"),
    ("mountaincar", "grid-model"),
]
COMMON_SETTING_KEYS = "steps checkpoint_steps validation_games target threads"
SETTING_KEYS = {
    ("snake", "ppo"): "boards rollout batch epochs learning_rate anneal gamma gae_lambda clip "
    "entropy layers activation masked mix",
    ("park", "taught"): "layers learning_rate batch reuse memory boards level_share "
    "shaped_share step_reward bone_reward robot_reward",
    ("park", "ddqn"): "layers learning_rate adam_epsilon gamma final_exploration "
    "exploring_updates target_updates random_steps steps_per_update batch "
    "memory",
    ("cartpole", "evolution"): "population parents spread noise calm layers",
    (
        "cartpole",
        "imitation",
    ): "episodes keep_from bonus_beyond drop_last layers dropout standardise "
    "loss learning_rate batch epochs restarts",
    ("mountaincar", "model"): "cells layers updates learning_rate",
    ("frozenlake", "model"): "gamma curiosity games_a_plan",
    ("frozenlake", "q-learning"): "episodes learning_rate gamma least_epsilon decay",
    ("duel", "skilled"): "boards rollout batch epochs learning_rate anneal gamma gae_lambda clip "
    "entropy layers activation masked mix pool pool_share",
}


def test_agent_files_choose_the_same_actions(release_directory):
    expected_actions = json.loads((release_directory / "agent-actions.json").read_bytes())
    for key, expected in expected_actions.items():
        game, name = key.split("/")
        spec = find_game(game)
        entrants = [
            Entrant(name, "agent", agents.load(game, name))
            for _ in range(spec.seat_count(spec.rules()))
        ]
        episode = Episode(spec, spec.rules(), 1_000_000, entrants)
        for _ in expected:
            episode.try_step()
        assert list(episode.actions[0]) == expected, key


@pytest.mark.parametrize(("game", "name"), INTERRUPTED_RUNS)
def test_an_interrupted_run_restores_every_tensor_and_continues(release_directory, game, name):
    path = release_directory / "home/runs" / game / name / "checkpoint.safetensors"
    with safetensors.safe_open(path, "numpy") as file:
        stored_state = json.loads(file.metadata()["tally"])
    run = TrainingRun(plan_job(find_game(game), name=name, resume=True))
    assert msgspec.to_builtins(run.state).items() >= stored_state.items()
    restored = run.learner.get_checkpoint()
    for key, expected in safetensors.numpy.load_file(path).items():
        np.testing.assert_array_equal(restored[key], expected, err_msg=key)
    reports = []
    run.train(reports.append, should_stop=lambda: True)
    assert reports[0].step_count == stored_state["steps"] < reports[-1].step_count


@pytest.mark.parametrize(("game", "recipe"), SETTING_KEYS)
def test_every_released_setting_key_exists(game, recipe):
    expected = f"{COMMON_SETTING_KEYS} {SETTING_KEYS[game, recipe]}".split()
    assert set(expected) <= set(find_recipe(find_game(game), recipe).settings.to_dict())


def test_a_users_agent_keeps_a_name_that_was_shipped_later(release_directory, home, arena):
    (home / "agents/snake/ppo.safetensors").rename(home / "agents/snake/Raw.safetensors")
    (home / "runs/snake/ppo").rename(home / "runs/snake/Raw")
    assert agents.load("snake", "raw").options["observation"] == "features"
    (row,) = [
        line for line in arena("agents", "snake").out.splitlines() if "raw " in line.lower()[:12]
    ]
    assert row.split()[:3:2] == ["Raw", "Yours."]
    assert arena("train", "snake", "--name", "raw", "--resume").status == 0
