import json
import os
import subprocess
import sys

import gymnasium as gym
import pytest

from agents.training import requirements
from game.catalog import GAMES

GYM_IDS = {
    "cartpole": "CartPole-v1",
    "mountaincar": "MountainCar-v0",
    "frozenlake": "FrozenLake-v1",
}


def test_games_agents_and_recipes_are_listed(arena):
    assert all(spec.goal in arena("games").out for spec in GAMES.values())
    assert "champion" in arena("agents").out
    assert "death_reward=-10" in arena("recipes", "Snake").out


@pytest.mark.parametrize(
    ("game", "agent", "option"),
    [
        ("snake", "rookie", "size=9"),
        ("park", "champion", "level=random"),
        ("cartpole", "rookie", None),
        ("mountaincar", "solver", None),
        ("frozenlake", "solver", "map_name=8x8"),
    ],
)
def test_eval_actions_reproduce_the_episode_in_gymnasium(arena, home, game, agent, option):
    flags = ["--agent", agent, "--episodes", 3, "--seed", 50, "--json", "--actions"]
    report = json.loads(arena("eval", game, *flags, *(["-o", option] if option else [])).out)
    assert list(report) == ["game", "agent", "options", "mean", "ci95", "episodes"]
    assert report["ci95"][0] <= report["mean"] <= report["ci95"][1]
    assert [episode["seed"] for episode in report["episodes"]] == [50, 51, 52]
    env = gym.make(GAMES[game].gym_id or GYM_IDS[game], **report["options"])
    for episode in report["episodes"]:
        env.reset(seed=episode["seed"])
        steps = [env.step(action) for action in episode["actions"]]
        assert [any(step[2:4]) for step in steps] == [False] * (episode["moves"] - 1) + [True]
        assert steps[-1][4].get("score", sum(step[1] for step in steps)) == episode["score"]
    assert not home.exists()


@pytest.mark.parametrize(
    ("command", "expected_message"),
    [
        ("play snek", "Unknown game 'snek'. Choose from: snake"),
        ("eval snake --agent nobody", "Unknown snake agent 'nobody'. Choose from: random"),
        ("eval snake --agent missing.py:Bot", "no file missing.py"),
        ("eval snake --agent missing.safetensors", "Cannot read missing.safetensors"),
        ("eval frozenlake --agent champion -o map=['SFG']", "another shape"),
        ("eval snake -o color=red", "Unknown option 'color'. Choose from: size"),
        ("eval snake -o size=100", "from 6 to 64"),
        ("eval snake -o observation=grid", "belongs to an agent"),
        ("eval snake --episodes 0", "from 1 to"),
        ("eval snake --seed -1", "seed must be"),
        ("eval snake --episodes many", "--episodes"),
        ("eval duel", "arena tournament"),
        ("train snake --recipe magic", "Unknown snake recipe"),
        ("train snake --seconds 1 --steps 1", "not both"),
        ("train snake --seed 1000000", "training seed"),
        ("train snake --resume", "no snake run"),
        ("import snake missing.zip --name x", "Cannot read missing.zip"),
        ("duel --agent rookie --friend Ada", "a duel takes"),
        ("dance", "No such command"),
    ],
)
def test_a_usage_error_prints_one_line_and_exits_with_status_2(arena, command, expected_message):
    result = arena(*command.split())
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert expected_message in result.err


def test_a_malformed_level_is_reported_with_its_line(arena, tmp_path):
    (tmp_path / "mine.txt").write_text("D..\n.?.\n..X\n")
    result = arena("play", "park", "-o", f"level={tmp_path / 'mine.txt'}")
    assert result.status == 2
    assert "line 2" in result.err.lower()


def test_training_without_the_extra_prints_the_install_command(arena, monkeypatch):
    monkeypatch.setattr(requirements, "find_spec", lambda name: None)
    result = arena("train", "snake", "--recipe", "ppo-sb3")
    assert result.status == 2
    assert "[train]" in result.err


@pytest.mark.parametrize(
    ("command", "excluded_module"),
    [
        ("--help", "numpy"),
        ("agents", "numba"),
        ("scores", "numba"),
        ("eval snake --episodes 1", "torch"),
    ],
)
def test_commands_import_only_required_modules(command, excluded_module):
    arguments = [sys.executable, "-X", "importtime", "-m", "arena", *command.split()]
    result = subprocess.run(arguments, capture_output=True, text=True, check=True, env=os.environ)
    imported_modules = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported_modules
    assert excluded_module not in imported_modules


def test_training_exits_without_leak_reports():
    pytest.importorskip("torch")
    command = [sys.executable, "-m", "arena", "train", "snake", "--steps", "1"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "leaked" not in result.stderr
