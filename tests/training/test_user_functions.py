"""`arena train --observation` and `--reward`."""

import shlex
import time
from pathlib import Path

import numpy as np
import pytest

import agents
from agents.services.trainer import SubprocessTrainer
from agents.training.planning import plan_job
from agents.training.run import TrainingRun
from game.catalog import GAMES
from game.core.errors import ArenaError

SNAKE = GAMES["snake"]
SOURCE = """
import numpy as np

call_count = 0

def get_observation(state):
    return np.sign(np.subtract(state.apple, state.body[0]))

def get_move_count(state):
    return np.array([state.moves % 3])

def get_position(state):
    return np.array(state.place(state.cell)) / 15

def compute_reward(state, action, next_state):
    global call_count
    call_count += 1
    if call_count > MAX_CALL_COUNT:
        raise KeyError("apple")
    return 7.0
"""
OBSERVATION, REWARD = "my.py:get_observation", "my.py:compute_reward"
SMALL_PPO = {"boards": 8, "rollout": 8, "batch": 64, "checkpoint_steps": 64, "validation_games": 1}
SMALL_PPO_FLAGS = [f"--set={key}={value}" for key, value in SMALL_PPO.items()]


def write_functions(max_call_count=10**9):
    Path("my.py").write_text(f"{SOURCE}\nMAX_CALL_COUNT = {max_call_count}\n")


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_functions()


def test_the_cards_command_trains_the_same_agent_after_the_file_is_deleted(arena):
    flags = ["--observation", OBSERVATION, "--reward", REWARD, "--steps", "128", *SMALL_PPO_FLAGS]
    result = arena("train", "snake", "--name", "mine", *flags)
    assert "without its settings for controls, apple_reward" in result.err + result.out
    Path("my.py").unlink()
    policy = agents.load("snake", "mine").policy
    assert policy.card.observation_shape == [2] and OBSERVATION in policy.card.about
    assert arena(*shlex.split(policy.card.command)[1:], "--name", "again").status == 0
    np.testing.assert_equal(agents.load("snake", "again").policy.actor.layers, policy.actor.layers)
    assert arena("train", "snake", "--name", "mine", "--resume", "--steps", "1").status == 0
    job = plan_job(SNAKE, start_from="mine")
    assert job.options["observation"] == policy.card.options["observation"]
    assert (job.options["controls"], job.options["reward"]) == ("absolute", None)
    assert (job.options["apple_reward"], job.options["stray_reward"]) == (1, 0)


def test_the_reward_function_replaces_the_recipes_rewards():
    trainer = TrainingRun(plan_job(SNAKE, None, SMALL_PPO | {"reward": REWARD})).learner.trainer
    trainer.train_iteration()
    assert set(trainer.rollout.rewards.ravel()) == {7}
    assert trainer.hyperparameters.normalizes_rewards


def test_from_discards_the_critic_of_another_reward():
    TrainingRun(plan_job(SNAKE, None, SMALL_PPO | {"reward": REWARD}, name="mine", steps=1)).train()
    for changes, has_critic in (({"reward": REWARD}, True), ({}, False)):
        learner = TrainingRun(plan_job(SNAKE, None, SMALL_PPO | changes, start_from="mine")).learner
        assert (learner.initial_policy.critic is not None) == has_critic


def test_a_run_survives_an_exception_and_resumes_with_the_edited_file(arena):
    write_functions(max_call_count=200)
    flags = ["--name", "mine", "--reward", REWARD]
    result = arena("train", "snake", *flags, "--steps", "320", *SMALL_PPO_FLAGS)
    assert result.status == 2 and 'raise KeyError("apple")' in result.err
    assert "saved at 192 steps" in result.err and f"--resume --reward {REWARD}" in result.err
    assert agents.load("snake", "mine").policy.card.steps > 0
    write_functions()
    assert "320 steps" in arena("train", "snake", *flags, "--resume").out
    assert arena("train", "snake", "--resume", "--steps", "256").status == 0


def test_a_worker_process_prints_the_users_traceback(capfd):
    write_functions(max_call_count=0)
    changes = SMALL_PPO | {"reward": REWARD}
    training = SubprocessTrainer().start_training(SNAKE, "ppo", changes, 600, None)
    while training.is_running:
        training.poll()
        time.sleep(0.02)
    assert f"{REWARD} raised KeyError" in training.error_message
    assert 'raise KeyError("apple")' in capfd.readouterr().err


@pytest.mark.parametrize(
    ("game", "recipe", "changes", "message"),
    [
        ("snake", None, {"reward": REWARD, "apple_reward": 2}, "apple_reward has no effect"),
        ("snake", None, {"reward": REWARD, "mix": "step_reward=1"}, "step_reward has no effect"),
        ("park", "taught", {"reward": REWARD}, "cannot use --reward"),
        ("mountaincar", "imitation", {"reward": REWARD}, "cannot use --reward"),
        ("frozenlake", "model", {"observation": "my.py:get_move_count"}, "use --observation"),
    ],
)
def test_a_function_or_reward_without_effect_is_refused(game, recipe, changes, message):
    with pytest.raises(ArenaError, match=message):
        plan_job(GAMES[game], recipe, changes)


@pytest.mark.parametrize(
    ("game", "recipe"),
    [*((game, None) for game in GAMES if game != "duel"), ("snake", "q-learning"), ("duel", "dqn")],
)
def test_every_game_trains_with_both_functions(game, recipe):
    changes = {"observation": "my.py:get_move_count", "reward": REWARD, "validation_games": 1}
    changes |= {"episodes": 2} if recipe == "q-learning" else {}
    changes |= {"boards": 8, "rollout": 8} if (game, recipe) == ("snake", None) else {}
    TrainingRun(plan_job(GAMES[game], recipe, changes, name="mine", steps=1)).train()
    assert agents.load(game, "mine").policy.card.observation_shape == [1]


def test_the_default_recipe_finds_a_distant_goal_with_an_observation_function():
    rows = ["SFFFFFFFFFFFFFFF", "FFFHFFFFHFFFFHFF", "FFFFFFHFFFFHFFFG"]  # random play: 1 in 12,000
    changes, options = {"observation": "my.py:get_position"}, {"map": rows, "is_slippery": False}
    job = plan_job(GAMES["frozenlake"], None, changes, options=options, steps=70_000)
    assert job.recipe_name == "model" and TrainingRun(job).train().best_score == 1


def test_an_ambiguous_observation_trains_with_a_decaying_exploration_bonus():
    changes = {"observation": "my.py:get_move_count", "map_name": "8x8", "boards": 1, "rollout": 8}
    learner = TrainingRun(plan_job(GAMES["frozenlake"], None, changes | {"batch": 8})).learner
    for progress, has_bonus in ((0, True), (0.5, False)):
        learner.train_iteration(progress)
        assert learner.trainer.rollout.rewards.any() == has_bonus
