"""Runs benchmarks/ship.py on a copy of the assets."""

import json
import runpy
import shutil
import sys
from pathlib import Path
from statistics import fmean

import pytest

from agents.evaluation.evaluate import evaluate_agent
from agents.policies.mlp import load_policy, save_policy
from agents.services import shipped_ratings
from agents.storage import paths
from agents.storage.agent_file import read_card
from game.analysis import ladder
from game.catalog import find_game
from game.core.seeds import FIRST_TEST_SEED
from game.runtime.paths import get_asset_path

SCRIPT_PATH = Path(__file__).parents[2] / "benchmarks" / "ship.py"
FROZENLAKE = find_game("frozenlake")
GAME_COUNT = 7


def read_files(directory):
    file_paths = (path for path in directory.rglob("*") if path.is_file())
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in file_paths}


@pytest.fixture
def shipped_directory(tmp_path, monkeypatch):
    """Redirect FrozenLake's shipped directory to a copy, and verify the original afterwards."""
    original_directory = paths.get_shipped_directory(FROZENLAKE)
    original_files = read_files(original_directory)
    copied_directory = shutil.copytree(original_directory, tmp_path / "shipped")
    monkeypatch.setattr(paths, "get_shipped_directory", lambda spec: copied_directory)
    yield copied_directory
    assert read_files(original_directory) == original_files


@pytest.fixture
def run_script(shipped_directory, monkeypatch):
    """Return a function that runs the script and returns the names of the files that changed."""

    def run_with_arguments(*arguments):
        previous_files = read_files(shipped_directory)
        monkeypatch.setattr(
            sys, "argv", ["ship.py", FROZENLAKE.id, *arguments, "--games", str(GAME_COUNT)]
        )
        runpy.run_path(str(SCRIPT_PATH), run_name="__main__")
        return {name for name, _ in read_files(shipped_directory).items() - previous_files.items()}

    return run_with_arguments


def read_scores(directory):
    return json.loads((directory / paths.SCORES_FILE).read_bytes())


def measure_mean_score(agent):
    seeds = range(FIRST_TEST_SEED, FIRST_TEST_SEED + GAME_COUNT)
    results = evaluate_agent(FROZENLAKE, agent, FROZENLAKE.rules(), seeds)
    return round(fmean(result.outcome.score for result in results), 3)


def test_an_agent_is_retrained_with_the_command_in_its_card(shipped_directory, run_script, home):
    command = "arena train frozenlake --recipe q-learning --seed 4 --steps 500"
    path = shipped_directory / "rookie.safetensors"
    save_policy(load_policy(path), path, command=command)
    previous_scores = read_scores(shipped_directory)
    assert run_script("rookie") == {path.name, paths.SCORES_FILE}
    assert (read_card(path).recipe, read_card(path).command) == ("q-learning", command)
    expected = previous_scores | {"rookie": measure_mean_score(str(path))}
    assert read_scores(shipped_directory) == expected
    assert not (home / "agents").exists() and not (home / "runs").exists()


@pytest.mark.parametrize(("agent", "is_measured"), [("rookie", True), ("rookie.dry", False)])
def test_a_users_agent_is_copied_and_only_a_variant_is_not_measured(
    agent, is_measured, shipped_directory, run_script
):
    user_path = paths.get_user_agent_path(FROZENLAKE, "mine")
    save_policy(load_policy(shipped_directory / "champion.safetensors"), user_path)
    expected = read_scores(shipped_directory)
    expected |= {agent: measure_mean_score("mine")} if is_measured else {}
    released_content = (shipped_directory / f"{agent}.safetensors").read_bytes()
    run_script(agent, "--own", "mine")
    assert (shipped_directory / "0.1.0" / f"{agent}.safetensors").read_bytes() == released_content
    assert (shipped_directory / f"{agent}.safetensors").read_bytes() == user_path.read_bytes()
    assert read_scores(shipped_directory) == expected


def test_new_and_replaced_agents_are_rated_against_fixed_released_ratings(
    shipped_directory, run_script, tmp_path, monkeypatch
):
    ratings_path = tmp_path / "frozenlake.json"
    stored = json.loads(get_asset_path("ratings", ratings_path.name).read_bytes())
    stored["pairs"][0] |= {"wins": 0, "draws": 40, "losses": 20}  # sets the game count
    ratings_path.write_text(json.dumps(stored))
    monkeypatch.setattr(shipped_ratings, "get_asset_path", lambda *parts: tmp_path / parts[-1])
    monkeypatch.setattr(ladder, "get_cache_directory", lambda: tmp_path / "cache")
    released = {row["agent"]: row["rating"] for row in stored["ratings"]}
    for own_name, source in (("weak", "rookie"), ("strong", "q-learning")):
        policy = load_policy(shipped_directory / f"{source}.safetensors")
        save_policy(policy, paths.get_user_agent_path(FROZENLAKE, own_name), about=own_name)
    run_script("veteran", "--own", "weak")
    run_script("rookie", "--own", "strong")

    ratings = shipped_ratings.rate_new_agents(FROZENLAKE)
    released["rookie@0.1.0"] = released.pop("rookie")
    assert ratings.items() >= released.items()
    assert ratings["veteran"] == released["rookie@0.1.0"]  # they draw every game
    assert ratings["rookie"] > ratings["veteran"] + 100
    content = ratings_path.read_bytes()
    monkeypatch.delattr(shipped_ratings, "_play_groups")
    assert shipped_ratings.rate_new_agents(FROZENLAKE) == ratings
    assert ratings_path.read_bytes() == content


def test_a_scripted_agent_is_only_measured(shipped_directory, run_script):
    assert run_script("solver") == {paths.SCORES_FILE}
    assert read_scores(shipped_directory)["solver"] == measure_mean_score("solver")
