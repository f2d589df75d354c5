"""`arena sweep`: its grid, validation, resumption and workers."""

import csv
import json
from pathlib import Path

import pytest

from agents.evaluation import process_pool
from agents.evaluation.pool_task import call_task
from agents.experiments import run_task
from agents.experiments.planning import plan_sweep
from agents.experiments.sweep import Sweep
from game.catalog import get_game

LAKE = ["frozenlake", "--recipe=q-learning", "--set=validation_games=4", "--steps=300"]
GRID = [*LAKE, "--vary=gamma=0.5", "--vary=gamma=0.9", "--seeds=2", "--name=grid"]
ENV_CODE = """
import os, random
import gymnasium

reset_count = 0

class Corridor(gymnasium.Env):
    observation_space = gymnasium.spaces.Discrete(4)
    action_space = gymnasium.spaces.Discrete(2)

    def __init__(self, fault="none"):
        self.fault = fault

    def reset(self, seed=None, options=None):
        global reset_count
        reset_count += 1
        self.position = 0
        return 0, {}

    def step(self, action):
        if reset_count > 30 and self.fault == "crash":
            os._exit(1)
        if reset_count > 30 and self.fault == "raise":
            raise RuntimeError("broken corridor")
        self.position += 1
        return self.position, action + random.random() + reset_count, self.position == 3, False, {}
"""
CORRIDOR = ["gym:corridor.py:Corridor", "--set=validation_games=2", "--steps=200"]


@pytest.fixture
def trained_runs(monkeypatch):
    """Run tasks in this process, and return the names of the runs that have been trained."""
    names = []

    def run_task_inline(pool, task, on_progress):
        if task.func is run_task.train_job:
            names.append(task.args[0].name)
        return call_task(task, on_progress)

    monkeypatch.setattr(process_pool.ProcessPool, "run_task", run_task_inline)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    return names


@pytest.fixture
def read_rows(arena, working_directory):
    """Return a function that reads the CSV of `arena curves`, without the seconds."""

    def read_csv(*names):
        result = arena("curves", *names, "--csv=rows.csv", "--overwrite")
        assert result.status == 0, result.err
        with Path("rows.csv").open(encoding="utf-8-sig", newline="") as file:
            return [{**row, "seconds": None} for row in csv.DictReader(file)]

    return read_csv


def list_scores(rows, run=None):
    return [(row["seed"], row["steps"], row["score"]) for row in rows if run in (None, row["run"])]


def test_a_grid_trains_each_combination_as_arena_train_does(arena, trained_runs, read_rows):
    result = arena("sweep", *GRID, "--vary=is_slippery=Yes", "--vary=is_slippery=no", "--seed=4")
    assert result.status == 0, result.err
    rows = read_rows("GRID")
    assert list(rows[0]) == ["run", "seed", "gamma", "is_slippery", "steps", "seconds", "score"]
    assert {(row["gamma"], row["is_slippery"], row["seed"]) for row in rows} == {
        (gamma, is_slippery, seed)
        for gamma in ("0.5", "0.9")
        for is_slippery in ("true", "false")
        for seed in ("4", "5")
    }
    arena("train", *LAKE, "--set=gamma=0.9", "-o", "is_slippery=false", "--seed=5", "--name=one")
    assert list_scores(read_rows("one")) == list_scores(rows, "grid/config4-seed5")
    evaluations = [
        json.loads(arena("eval", "frozenlake", "--episodes=3", "--json", "--agent", agent).out)
        for agent in ("one", "grid/config4-seed5")
    ]
    assert evaluations[0]["episodes"] == evaluations[1]["episodes"]
    assert "arena watch frozenlake --agent grid/config" in result.out


def test_a_value_can_hold_commas_and_equals_signs_and_a_run_gets_one_thread():
    variations = {"mix": ["size=8,size=10+wrap=true", "size=6"], "layers": ["8,8"]}
    plan = plan_sweep(get_game("snake"), variations | {"death_reward": ["-1"]})
    first, second = plan.configurations
    assert first.varied_values == {
        "mix": "size=8,size=10+wrap=true",
        "layers": "8,8",
        "death_reward": -1,
    }
    assert (second.job.changes["mix"], second.job.changes["threads"]) == ("size=6", 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--vary gamma=0.5 --vary gamma=2", "With gamma=2: gamma must be"),
        ("--vary gamma=0.5,0.9", "Repeat --vary for each value."),
        ("--vary gama=0.5", "Unknown setting"),
        ("--vary gamma", "as key=value"),
        ("--vary gamma=0.5 --vary Gamma=.50", "gamma=0.5 twice"),
        ("--vary gamma=0.5 --set gamma=0.9", "both fixed and varied"),
        ("--vary recipe=ppo", "both fixed and varied"),
        ("--vary seed=1", "Use --seeds"),
        ("--seeds 0", "--seeds must be"),
        ("--seed 800000", "--seed must be"),
        ("--name ../other", "cannot name a sweep"),
        ("--jobs 1 --cluster 127.0.0.1:1", "only one of"),
        ("--from random", "cannot start --from"),
        (" ".join(f"--vary {key}={n}" for key in "abc" for n in range(10)), "1,000 configurations"),
    ],
)
def test_an_invalid_sweep_starts_no_run(arena, home, trained_runs, arguments, message):
    result = arena("sweep", *LAKE, *arguments.split())
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert message in result.err
    assert not trained_runs
    assert not (home / "sweeps").exists()


def test_repeating_the_command_trains_only_the_missing_runs(arena, home, trained_runs, read_rows):
    arena("sweep", *GRID)
    expected_rows = read_rows("grid")
    # This is what a kill during the last run leaves.
    unfinished_directory = home / "sweeps/grid" / run_task.UNFINISHED_DIRECTORY
    unfinished_directory.mkdir()
    (home / "sweeps/grid/config2-seed1").rename(unfinished_directory / "config2-seed1")
    assert "Left out: 1 run that failed or did not finish" in arena("curves", "grid").out
    trained_runs.clear()
    result = arena("sweep", *LAKE, "--vary=gamma=.90", "--vary=gamma=.5", *GRID[-2:])
    assert "3 of 4 runs have finished already" in result.err
    assert trained_runs == ["config2-seed1"]
    assert read_rows("grid") == expected_rows
    arena("sweep", *GRID[:-2], "--seeds=3", "--name=grid")
    assert trained_runs[1:] == ["config1-seed2", "config2-seed2"]


def test_other_settings_need_overwrite(arena, home, trained_runs, read_rows):
    arena("sweep", *GRID)
    rows = read_rows("grid")
    for arguments, message in [
        ([*GRID, "--vary=gamma=1"], "gamma was 0.5 or 0.9, and is now 0.5 or 0.9 or 1.0"),
        ([*GRID, "-o", "is_slippery=false"], "is_slippery was the default, and is now false"),
        ([*GRID, "--seed=1"], "--seed was 0"),
        ([*GRID[:-2], "--seeds=1", "--name=Grid"], "it has --seeds 2"),
        ([*GRID, "--from=random", "--overwrite"], "cannot start --from"),
    ]:
        result = arena("sweep", *arguments)
        assert result.status == 2
        assert message in result.err
    assert read_rows("grid") == rows
    assert arena("sweep", *LAKE, "--seeds=1", "--name=grid", "--overwrite").status == 0
    names = {path.name for path in (home / "sweeps/grid").iterdir()}
    assert names == {"sweep.json", "config1-seed0"}


def test_a_damaged_record_loses_no_run_and_a_newer_one_is_refused(arena, home, trained_runs):
    arena("sweep", *GRID)
    path = home / "sweeps/grid/sweep.json"
    path.write_text('{"format": 2}')
    assert "Update Kiko Arena" in arena("sweep", *GRID).err
    path.write_text('{"format": 1')
    assert "is damaged" in arena("curves", "grid").err
    path.unlink()
    assert "other settings" in arena("sweep", *GRID, "-o", "is_slippery=false").err
    assert arena("sweep", *GRID).status == 0
    assert len(trained_runs) == 4


def test_an_unnamed_sweep_resumes_and_a_running_one_is_locked(arena, trained_runs):
    for gamma, name in (("0.5", "sweep-1"), ("0.9", "sweep-2"), ("0.5", "sweep-1")):
        result = arena("sweep", *LAKE, "--seeds=1", f"--set=gamma={gamma}")
        assert f"arena curves {name}" in result.out
    assert len(trained_runs) == 2
    with Sweep(plan_sweep(get_game("frozenlake"), {}), "grid"):
        assert "Another command is running" in arena("sweep", *GRID).err


def test_workers_isolate_runs_locally_and_on_a_cluster(arena, read_rows):
    """The env has global state, so its scores would reveal which runs had shared a process."""
    distributed = pytest.importorskip("distributed")
    Path("corridor.py").write_text(ENV_CODE)
    faults = ["--vary=fault=raise", "--vary=fault=none", "--vary=fault=crash"]
    result = arena("sweep", *CORRIDOR, *faults, "--seeds=1", "--seed=1", "--jobs=1", "--name=local")
    assert result.status == 2
    assert "2 runs failed" in result.err
    assert "broken corridor" in result.err
    assert "Its process crashed" in result.err
    loopback = {"host": "127.0.0.1", "dashboard_address": None, "protocol": "tcp"}
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=1, processes=False, **loopback
    ) as cluster:
        address = cluster.scheduler_address
        result = arena("sweep", *CORRIDOR, "--seeds=2", "--name=remote", "--cluster", address)
    assert result.status == 0, result.err
    remote_scores = list_scores(read_rows("remote"), "remote/config1-seed1")
    assert list_scores(read_rows("local")) == remote_scores
    assert arena("eval", CORRIDOR[0], "--agent=remote/config1-seed0", "--episodes=1").status == 0
