"""The recipes `ppo`, `dqn` and `q-learning`, on every kind of game."""

import subprocess
import sys
from itertools import product

import numpy as np
import pytest

import agents
from agents.algorithms import cloning
from agents.algorithms.replay_buffer import ReplayBuffer, Transitions
from agents.algorithms.state_index import VisitedStateIndex
from agents.services.trainer import SubprocessTrainer
from agents.training.planning import plan_job
from agents.training.run import TrainingRun
from game.catalog import GAMES, find_game
from game.core.errors import ArenaError
from game.core.match import Entrant, Episode
from game.records.ledger import Ledger
from game.records.replay import record_replay

# Each episode is one step, with a reward of 1 for the action that matches the observed cue.
CUE_ENVS = """
import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiDiscrete, Tuple

class CueEnv(gymnasium.Env):
    observation_space, action_space = Tuple([Discrete(2), Discrete(3, start=1)]), Discrete(2)
    def observe(self): return self.cue, 1 + self.cue
    def is_correct(self, action): return action == self.cue
    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.cue = int(self.np_random.integers(2))
        return self.observe(), {}
    def step(self, action):
        return self.observe(), float(self.is_correct(action)), True, False, {}

class DictEnv(CueEnv):
    observation_space = Dict(cue=Discrete(2), position=Box(0, 1, (1,)))
    action_space = MultiDiscrete([2, 3])
    def observe(self): return {"cue": self.cue, "position": np.zeros(1, np.float32)}
    def is_correct(self, action): return list(action) == [self.cue, 2 - self.cue]

class ImageEnv(CueEnv):
    observation_space = Box(0, 255, (40, 40, 3), np.uint8)
    def observe(self): return np.full((40, 40, 3), 255 * self.cue, np.uint8)

class BoxEnv(CueEnv):
    observation_space, action_space = Box(0, 1, (1,)), Box(-1, 1, (1,))
    def observe(self): return np.array([self.cue], np.float32)
    def is_correct(self, action): return (action[0] > 0) == self.cue

class MaskedEnv(CueEnv):
    action_space = Discrete(3)
    def reset(self, seed=None, options=None):
        return super().reset(seed=seed)[0], {"action_mask": np.array([0, 1, 1], np.int8)}
    def is_correct(self, action):
        assert action != 0
        return -1 if action == 1 + self.cue else -2  # below the masked action's initial value

class TargetEnv(CueEnv):
    def __init__(self, target=1): self.target = target
"""
SHORT_RUNS = {
    "ppo": {"steps": 1024, "boards": 8, "rollout": 16, "batch": 64},
    "dqn": {"steps": 1024, "random_steps": 1},
    "q-learning": {"steps": 200},
}


@pytest.fixture
def find_cue_game(tmp_path):
    (path := tmp_path / "cue.py").write_text(CUE_ENVS)
    return lambda class_name: find_game(f"gym:{path}:{class_name}")


@pytest.mark.parametrize(
    ("class_name", "recipe", "expected_score"),
    [
        *product(["CueEnv"], SHORT_RUNS, [1]),
        *product(["MaskedEnv"], SHORT_RUNS, [-1]),
        *product(["DictEnv", "ImageEnv", "BoxEnv"], ["ppo"], [1]),
    ],
)
def test_a_recipe_learns_the_optimal_policy_and_resumes(
    find_cue_game, class_name, recipe, expected_score
):
    spec, changes = find_cue_game(class_name), SHORT_RUNS[recipe] | {"validation_games": 8}
    run = TrainingRun(plan_job(spec, recipe, changes, name="mine"))
    assert run.train().score == expected_score
    resumed = TrainingRun(plan_job(spec, resume=True, steps=1))
    np.testing.assert_equal(resumed.learner.get_checkpoint(), run.learner.get_checkpoint())
    assert resumed.learner.evaluate_policy(resumed.learner.get_policy()) == expected_score


@pytest.mark.parametrize(
    ("game", "recipe"), [("duel", "ppo"), ("duel", "dqn"), ("snake", "dqn"), ("park", "dqn")]
)
def test_a_compiled_game_trains_through_the_command_line(arena, game, recipe):
    settings = ["--set", "validation_games=1", "--set", "boards=16", "--steps", "1100"]
    assert arena("train", game, "--recipe", recipe, "--name", "mine", *settings).status == 0
    assert arena("train", game, "--resume", "--steps", "1").status == 0
    assert agents.load(game, "mine").policy.card.recipe == recipe


def list_recipe_names(spec):
    return [recipe.name for recipe in SubprocessTrainer().list_recipes(spec)]


def test_the_spaces_determine_the_recipes():
    for spec in GAMES.values():
        assert {"ppo", "dqn", "ppo-sb3"} <= set(list_recipe_names(spec))
    assert list_recipe_names(find_game("gym:Blackjack-v1"))[0] == "q-learning"
    assert list_recipe_names(find_game("gym:Acrobot-v1")) == ["ppo", "dqn", "ppo-sb3"]
    assert list_recipe_names(find_game("gym:Pendulum-v1")) == ["ppo", "ppo-sb3"]


def test_an_env_keyword_can_have_the_name_of_a_setting(find_cue_game):
    job = plan_job(find_cue_game("TargetEnv"), None, {"target": 0.5}, options={"target": 3})
    assert (job.rules["target"], job.settings.target_score) == (3, 0.5)
    assert job.command.endswith("-o target=3 --set target=0.5")


@pytest.mark.parametrize(
    ("class_name", "actions"), [("BoxEnv", [[-0.5], [0.5]]), ("DictEnv", [[0, 2], [1, 1]])]
)
def test_a_clone_has_the_games_action_space(find_cue_game, class_name, actions, monkeypatch):
    monkeypatch.setattr(cloning, "_UPDATE_COUNT", 100)
    spec = find_cue_game(class_name)
    dtype = spec.action_space(spec.rules()).dtype

    class CuePlayer:
        def act(self, turn):
            cue = turn.observation[0 if class_name == "BoxEnv" else 1]
            return np.array(actions[int(cue)], dtype)

    for seed in range(15):
        episode = Episode(spec, spec.rules(), seed, [Entrant("Ann", "human", CuePlayer())])
        episode.play_out()
        Ledger().store_replays(record_replay(episode))
    assert cloning.clone_player(spec, "Ann", "copy").accuracy == 1
    learner = TrainingRun(plan_job(spec, start_from="copy")).learner
    assert learner.evaluate_policy(learner.get_policy()) == 1


def test_a_table_of_visited_states_equals_its_network():
    index, rng = VisitedStateIndex(3), np.random.default_rng(0)
    states, q_values = rng.integers(-3, 4, (60, 3)), rng.normal(size=(60, 2))
    rows = [index.get_row(state) for state in states]
    outputs = index.make_network(q_values)(np.vstack([states, [9, 0, 0]]))
    np.testing.assert_allclose(outputs, np.vstack([q_values[rows], [0, 0]]), atol=1e-6)
    with pytest.raises(ArenaError, match="whole numbers"):
        index.get_row(np.array([0, 0.5, 0]))


def test_an_n_step_return_stops_at_an_episodes_end_and_at_the_newest_step():
    buffer = ReplayBuffer(5)
    for step in range(7):  # steps 0 and 1 are overwritten, and step 3 terminates
        values = (step, 0, 1.0, step + 1, True, 0.5 * (step != 3), step == 3)
        buffer.append_step(Transitions(*(np.array([value]) for value in values)))
    batch = buffer.sample_transitions(100, 3, np.random.default_rng(0))
    columns = (batch.observations, batch.rewards, batch.next_observations, batch.discounts)
    assert set(zip(*columns, strict=True)) == {
        (2, 1.5, 4, 0),
        (3, 1, 4, 0),
        (4, 1.75, 7, 0.125),
        (5, 1.5, 7, 0.25),
        (6, 1, 7, 0.5),
    }


def test_training_runs_without_the_train_extra():
    script = """
import sys
sys.modules.update(dict.fromkeys(["torch", "stable_baselines3", "sb3_contrib", "tensorboard"]))
import agents.algorithms.self_play, pytest
from agents.training.planning import plan_job
from agents.training.run import TrainingRun
from game.catalog import GAMES
assert TrainingRun(plan_job(GAMES["snake"], steps=1)).train().step_count
with pytest.raises(ValueError, match="ppo-sb3 needs PyTorch"):
    plan_job(GAMES["snake"], "ppo-sb3")
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_long_episodes_end_a_q_learning_iteration_early():
    job = plan_job(find_game("gym:Taxi-v4"), "q-learning", options={"max_episode_steps": 2000})
    assert TrainingRun(job).learner.train_iteration(0) < 12_000
