"""Agents with users' observation and reward functions, through the command line."""

import json
import shutil
from pathlib import Path

import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from agents.evaluation.rollout import run_episodes
from agents.loading import load_entrant
from game.catalog import find_game
from game.core.match import Episode

SOURCE = """\
import os

def get_observation(state):
    if str(state.moves) == os.environ.get("FAILING_MOVE"):
        raise KeyError("my mistake")
    return [len(str(state)) / 100, sum(str(state).encode()[::3]) % 7, state.moves % 3]
"""
REWARD_SOURCE = """\
import os

call_count = 0

def compute_reward(state, action, next_state):
    global call_count
    call_count += 1
    return float("nan" if call_count > int(os.environ.get("CALL_LIMIT", 10**9)) else action)
"""
FUNCTIONS = ("--observation", "my.py:get_observation", "--reward", "paid.py:compute_reward")
TINY_RUN = (
    "--steps",
    256,
    "--set",
    "boards=4",
    "--set",
    "rollout=16",
    "--set",
    "validation_games=2",
)


@pytest.fixture(autouse=True)
def write_sources(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my.py").write_text(SOURCE, "utf-8")
    Path("paid.py").write_text(f"{REWARD_SOURCE}# {tmp_path.name}\n", "utf-8")  # a new module


def train_agent(arena, home, game_id="snake"):
    result = arena("train", game_id, "--recipe", "ppo", *FUNCTIONS, *TINY_RUN, "--name", "mine")
    assert result.status == 0, result.err
    return home / "agents" / game_id / "mine.safetensors"


def evaluate_agent(arena, agent="mine", game_id="snake"):
    return arena("eval", game_id, "--agent", agent, "--episodes", 4, "--json")


@pytest.mark.parametrize("game_id", ["snake", "park", "duel", "frozenlake"])
def test_a_trained_agent_outlives_its_source_files(arena, home, game_id):
    train_agent(arena, home, game_id)
    Path("my.py").write_text("raise SystemExit", "utf-8")
    Path("paid.py").unlink()
    spec = find_game(game_id)
    entrants = [load_entrant(spec, "mine", spec.rules())] * spec.seat_count({})
    result, _ = run_episodes(spec, entrants, spec.rules(), [1, 2], keep_actions=True)
    episode = Episode(spec, spec.rules(), 1, entrants)
    assert episode.get_turn(0).observation.shape == (3,)
    assert (episode.play_out(), episode.actions) == (result.outcomes, result.seat_actions)
    assert not episode.error


def test_an_agent_from_elsewhere_needs_only_its_observation_trusted(arena, home):
    shutil.copy(train_agent(arena, home), "sent.safetensors")
    expected = json.loads(evaluate_agent(arena).out)["mean"]
    shutil.rmtree(home / "code")
    result = evaluate_agent(arena, "sent.safetensors")
    assert result.status == 2
    assert "arena trust my.py" in result.err
    assert arena("trust", "my.py").status == 0
    assert json.loads(evaluate_agent(arena, "sent.safetensors").out)["mean"] == expected


@pytest.mark.parametrize("option", ["observation", "reward"])
def test_a_card_cannot_name_a_file_to_import(arena, home, option):
    path = train_agent(arena, home)
    Path("other.py").write_text("open('imported', 'w').close()\ndef run(state): pass", "utf-8")
    with safe_open(path, "numpy") as file:
        metadata = file.metadata()
    card = json.loads(metadata["card"])
    card["options"][option] = "other.py:run"
    save_file(load_file(path), "sent.safetensors", metadata | {"card": json.dumps(card)})
    for result in (
        evaluate_agent(arena, "sent.safetensors"),
        arena("train", "snake", "--from", "sent.safetensors", *TINY_RUN),
    ):
        assert result.status == 2
        assert "sent.safetensors" in result.err
    assert not Path("imported").exists()


def test_evaluation_reports_the_seed_the_move_and_the_traceback(arena, home, monkeypatch):
    train_agent(arena, home)
    monkeypatch.setenv("FAILING_MOVE", "2")
    result = evaluate_agent(arena)
    assert result.status == 2
    assert 'File "my.py", line 5, in get_observation' in result.err
    assert result.err.endswith("KeyError: 'my mistake'. (Seed 1000000, after move 2.)\n")


def test_checkpoints_survive_an_invalid_reward(arena, monkeypatch):
    monkeypatch.setenv("CALL_LIMIT", "150")
    arguments = (*FUNCTIONS, *TINY_RUN, "--set", "checkpoint_steps=64", "--name", "mine")
    result = arena("train", "snake", "--recipe", "ppo", *arguments)
    assert result.status == 2
    assert "paid.py:compute_reward returned NaN" in result.err
    assert "after move" in result.err
    assert evaluate_agent(arena).status == 0
    monkeypatch.delenv("CALL_LIMIT")
    result = arena("train", "snake", "--resume", "--name", "mine")
    assert result.status == 0, result.err
