"""Follows docs/adding-a-game.md in subprocesses, with its package's entry points."""

import json
import os
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.support.plugins import write_distribution

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "adding-a-game.md").read_text("utf-8")
PLAY_SCRIPT = """
import sys

from game.records.ledger import Ledger
from tests.support.window_driver import WindowDriver

WindowDriver().wait_for_tasks().render_frame()
driver = WindowDriver("play", sys.argv[1]).wait_for_tasks()
for key in ["up", *["right"] * 11, "down"]:
    driver.press_keys(key).advance_time(0.1).render_frame()
driver.wait_until("Results").render_frame()
print(Ledger().get_results(sys.argv[1], kind="human")[0].outcome.score)
"""
WATCH_SCRIPT = """
from tests.support.window_driver import WindowDriver

driver = WindowDriver("watch", "cliff", agents=("walker",))
driver.wait_for_tasks().press_keys("o").wait_for_tasks().advance_time(1)
assert driver.render_frame()
print(driver.wait_until("Results").scene.replay.players[0].outcome.score)
"""


@pytest.fixture
def run_python(tmp_path):
    """Return a function that runs Python with `tmp_path` on its path, and returns its stdout."""

    def run(*arguments):
        environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(ROOT)])}
        process = subprocess.run(
            [sys.executable, "-B", *arguments],
            cwd=tmp_path,
            env=environment,
            capture_output=True,
            text=True,
        )
        assert process.returncode == 0 and "Traceback" not in process.stderr, process.stderr
        return process.stdout

    return run


def install_package(directory):
    """Write the page's files, and their distribution metadata."""
    for name, code in re.findall(r"```(?:python|toml)\n# (\S+)\n(.*?)```", PAGE, re.DOTALL):
        (directory / name).write_text(code, "utf-8")
    project = tomllib.loads((directory / "pyproject.toml").read_text("utf-8"))["project"]
    write_distribution(directory, project["name"], project["entry-points"])


def find_command(prefix):
    """Return the arguments of the page's command that starts with `arena prefix`."""
    return shlex.split(re.search(f"^arena ({prefix}.*)$", PAGE, re.MULTILINE)[1])


def test_one_command_plays_an_existing_env(arena, run_python):
    assert float(run_python("-c", PLAY_SCRIPT, find_command("play gym:")[1]).split()[-1]) == -13
    report = json.loads(arena(*find_command("eval gym:"), "--json").out)
    assert report["options"]["desc"] == ["SF", "HG"] and 0 < report["mean"] < 1


def test_one_file_adds_a_view_that_plays_trains_and_runs_in_workers(tmp_path, run_python):
    install_package(tmp_path)
    assert float(run_python("-c", PLAY_SCRIPT, "cliff").split()[-1]) == -13
    run_python("-m", "arena", *find_command("train cliff"))
    assert float(run_python("-c", WATCH_SCRIPT).split()[-1]) == -13
    arguments = ["--agent=random", "--agent=walker", "--episodes=2", "--jobs=2", "--json"]
    ratings = json.loads(run_python("-m", "arena", "tournament", "cliff", *arguments))["ratings"]
    assert max(ratings, key=lambda rating: rating["rating"])["agent"] == "walker"
