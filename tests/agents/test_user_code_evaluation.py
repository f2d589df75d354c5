"""`eval` and `tournament` with users' envs and functions, sampling, and non-discrete actions."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

from agents.evaluation import evaluate
from agents.policies.mlp import make_policy, save_policy
from agents.policies.network import Network
from game.catalog import find_game
from tests.support.rollouts import evaluate_actions

pytestmark = pytest.mark.usefixtures("working_directory")

USER_FILE = """
import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete, MultiDiscrete


class Walk(gymnasium.Env):
    observation_space, action_space = Discrete(4), Discrete(2)

    def __init__(self, failing_seeds=0):
        self.failing_seeds = failing_seeds

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.position, self.is_failing = 0, 0 <= (seed or 0) - 1_000_000 < self.failing_seeds
        return 0, {}

    def step(self, action):
        print("stepping")
        if self.is_failing:
            raise KeyError("no such cell")
        self.position += 1
        return self.position, float(np.sum(action)), self.position == 3, False, {}


class Dials(Walk):
    action_space = MultiDiscrete([2, 3])


class Throttle(Walk):
    action_space = Box(-1, 3, (2,))


class Reverse(gymnasium.ObservationWrapper):
    def observation(self, observation):
        return 3 - observation


class Constant:
    def act(self, turn):
        return [1, 2]


class TooLarge:
    def act(self, turn):
        return np.array([1, 4])


def observe_length(state):
    return [len(state.body)]


def fail_when_long(state):
    return [1 // (state.moves != 2)]
"""
WALK = "gym:my.py:Walk"


@pytest.fixture(autouse=True)
def user_file(working_directory):
    Path("my.py").write_text(USER_FILE)


def save_snake_agent(function_name):
    options = {"observation": f"my.py:{function_name}"}
    policy = make_policy(find_game("snake"), options, Network.create_zeros([1, 4]))
    save_policy(policy, Path("mine.safetensors"))
    return "mine.safetensors"


def import_walk_table(arena, name, *flags):
    np.save("q.npy", [[1, 0], [0, 1], [0, 1], [0, 1]])
    assert arena("import", WALK, "q.npy", "--name", name, *flags).status == 0


@pytest.mark.parametrize("game", ["gym:my.py:Dials", "gym:my.py:Throttle"])
def test_bots_and_random_play_vector_actions(arena, game):
    assert evaluate_actions(arena, game, "my.py:Constant", episodes=1) == [[[1, 2]] * 3]
    first, second = evaluate_actions(arena, game, "random", episodes=2)
    assert first != second and [first] == evaluate_actions(arena, game, "random", episodes=1)


def test_an_action_outside_the_space_names_the_space(arena):
    result = arena("eval", "gym:my.py:Throttle", "--agent", "my.py:TooLarge", "--episodes", 1)
    assert result.status == 2 and "an element of Box(-1.0, 3.0, (2,)" in result.err


def test_the_default_agent_of_an_added_game_is_the_newest(arena, home):
    def get_default_agent():
        return json.loads(arena("eval", WALK, "--episodes", 1, "--json").out)["agent"]

    assert get_default_agent() == "random"
    import_walk_table(arena, "newer")
    import_walk_table(arena, "older")
    os.utime(next(home.rglob("older.safetensors")), (0, 0))
    assert get_default_agent() == "newer"


def test_an_exception_in_the_env_forfeits_only_that_game(arena, no_workers):
    flags = ("-o", "failing_seeds=1", "--json", "--episodes")
    result = arena("eval", WALK, *flags, 2)
    endings = [episode["ending"] for episode in json.loads(result.out)["episodes"]]
    assert endings == ["forfeit", "terminated"]
    assert 'raise KeyError("no such cell")' in result.err and "seed 1000000" in result.err.lower()
    result = arena("eval", WALK, *flags, 1)
    assert result.status == 2 and 'raise KeyError("no such cell")' in result.err

    import_walk_table(arena, "table")
    result = arena("tournament", WALK, *flags, 2)
    assert {rating["agent"] for rating in json.loads(result.out)["ratings"]} == {"random", "table"}
    assert "table forfeited 1 game" in result.err and "raise KeyError" in result.err


def test_an_exception_in_a_function_stops_eval_and_forfeits_in_a_tournament(arena, no_workers):
    agent = save_snake_agent("fail_when_long")
    result = arena("eval", "snake", "--agent", agent, "--episodes", 3)
    assert result.status == 2 and "state.moves != 2" in result.err
    result = arena("tournament", "snake", "--agent", agent, "--agent=random", "--episodes=3")
    assert result.status == 0 and "forfeited 3 games" in result.err
    assert "state.moves != 2" in result.err and result.err.count("Seed 1000000") == 1


def test_an_agent_from_elsewhere_plays_after_trust(arena, monkeypatch, tmp_path):
    agent = save_snake_agent("observe_length")
    monkeypatch.setenv("ARENA_HOME", str(tmp_path / "other"))
    command = ("eval", "snake", "--agent", agent, "--episodes", 1)
    assert "arena trust my.py" in arena(*command).err
    assert arena("trust", "missing.py").status == 2
    assert arena("trust", "my.py").status == 0
    assert arena(*command).status == 0


def test_sampling_repeats_whatever_the_chunks(arena, no_workers, monkeypatch):
    agent = save_snake_agent("observe_length")
    sampled = evaluate_actions(arena, "snake", agent, "--sample", episodes=4)
    assert {action for actions in sampled for action in actions} == {0, 1, 2, 3}
    assert sampled != evaluate_actions(arena, "snake", agent, episodes=4)
    monkeypatch.setattr(evaluate, "split_chunks", lambda seeds: [[seed] for seed in seeds])
    assert sampled == evaluate_actions(arena, "snake", agent, "--sample", episodes=4)


@pytest.mark.parametrize("agent", ["random", "solver", "champion"])
def test_sampling_needs_a_distribution(arena, agent):
    result = arena("eval", "frozenlake", "--agent", agent, "--sample")
    assert result.status == 2 and "Omit --sample" in result.err


def test_a_cluster_worker_receives_users_code(arena, tmp_path):
    distributed = pytest.importorskip("distributed")
    import_walk_table(arena, "plain")
    import_walk_table(arena, "wrapped", "--wrapper", "my.py:Reverse")
    snake_agents = ("--agent", save_snake_agent("observe_length"), "--agent", "random")
    commands = [
        ("tournament", *arguments, "--episodes", 4, "--json")
        for arguments in ([WALK], ["snake", *snake_agents])
    ]
    expected = [json.loads(arena(*command, "--jobs", 1).out) for command in commands]
    Path("my.py").unlink()
    with distributed.LocalCluster(
        n_workers=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        env={"ARENA_HOME": str(tmp_path / "worker")},
    ) as cluster:
        results = [arena(*command, "--cluster", cluster.scheduler_address) for command in commands]
    assert [result.status for result in results] == [0, 0], results
    assert [json.loads(result.out) for result in results] == expected
    assert [*(tmp_path / "worker").rglob("my.py")]
