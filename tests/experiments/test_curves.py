"""`arena curves`: its statistics, its summary, and the runs that it reads."""

import json
import shutil
from pathlib import Path

import numpy as np
import pygame
import pytest

from game.analysis.curve_summary import list_caveats, summarize_experiment
from game.analysis.curves import Configuration, Experiment
from game.analysis.student_t import compare_means, compute_critical_value, compute_mean_interval
from game.services.training import Checkpoint, RunHistory

LAKE = ["frozenlake", "--recipe=q-learning", "--set=validation_games=4", "--steps=300"]


def make_run(scores_by_step, seed=0, **rules):
    checkpoints = tuple(Checkpoint(step, 0, score, None) for step, score in scores_by_step.items())
    return RunHistory(
        name="run",
        directory=Path(),
        checkpoints=checkpoints,
        best_step_count=None,
        is_complete=True,
        game_id="snake",
        recipe="ppo",
        seed=seed,
        changes={},
        rules=rules,
    )


def make_experiment(**final_scores):
    """Every run peaks at 1,000 before its final score."""
    configurations = (
        Configuration(
            label,
            {},
            {str(seed): make_run({1: 1000, 2: score}, seed) for seed, score in enumerate(scores)},
            {},
        )
        for label, scores in final_scores.items()
    )
    return Experiment("test", "snake", tuple(configurations))


@pytest.mark.parametrize(
    ("p_value", "degrees_of_freedom", "expected"),
    [(0.05, 1, 12.706), (0.05, 2, 4.303), (0.05, 30, 2.042), (0.001, 4, 8.610), (0.05, 1e6, 1.960)],
)
def test_critical_values_match_the_published_tables(p_value, degrees_of_freedom, expected):
    assert compute_critical_value(p_value, degrees_of_freedom) == pytest.approx(expected, abs=5e-4)


def test_the_interval_and_welchs_test_match_a_worked_example():
    assert compute_mean_interval([1, 2, 3]) == pytest.approx((-0.484, 4.484), abs=1e-3)
    assert compute_mean_interval([1]) is None
    test = compare_means([4, 5, 6], [1, 2, 3])  # t = 3.674, with 4 degrees of freedom
    assert (test.p_value, *test.interval) == pytest.approx((0.0213, 0.733, 5.267), abs=1e-3)
    assert compare_means([4, 5, 6], [1, 2, 3], 3).p_value == pytest.approx(3 * test.p_value)


def test_identical_configurations_are_rarely_told_apart():
    rng = np.random.default_rng(0)
    experiments = (
        make_experiment(**{label: rng.normal(size=3).tolist() for label in "abcde"})
        for _ in range(60)
    )
    assert sum(any(pair.is_significant for pair in e.pairs) for e in experiments) <= 3


@pytest.mark.parametrize(
    ("final_scores", "expected"),
    [
        (
            {"a": [1, 2, 3], "b": [4, 5, 6]},
            "b ends higher than a, by 3.0 (95% interval 0.7 to 5.3)",
        ),
        ({"a": [1, 2, 3], "b": [2, 3, 4]}, "The seeds cannot tell b and a apart"),
        ({"a": [1, 2, 3], "b": [4, 5, 6], "c": [3, 4]}, "The seeds cannot tell b and a apart"),
        ({"a": [1], "b": [900]}, "One seed cannot tell b and a apart"),
        ({"a": [0, 0], "b": [1, 1]}, "The seeds cannot tell b and a apart"),
        ({"a": [0, 0, 0], "b": [1, 1, 1]}, "b ends higher than a"),
        ({"a": [1, 1, 1], "b": [1, 1, 1]}, "The seeds cannot tell a and b apart"),
        ({"a": [7]}, "a ends at 7.0. One seed gives no interval."),
        (
            {"a": [90, 91, 92], "b": [80, 91, 92], "c": [1, 2, 3], "d": [2, 3, 4], "e": [5]},
            "cannot tell it apart from b; e. It ends higher than d; c.",
        ),
    ],
)
def test_the_summary_compares_final_scores(final_scores, expected):
    assert expected in " ".join(summarize_experiment(make_experiment(**final_scores)))


def test_the_mean_covers_only_the_steps_of_every_run():
    runs = {"a": make_run({0: 0, 10: 4, 20: 6}), "b": make_run({5: 0, 45: 40}, size=8)}
    configuration = Configuration("both", {}, runs, {"target": 40})
    assert [(p.step_count, p.mean) for p in configuration.mean_curve] == [(10, 4.5), (20, 10.5)]
    caveats = " ".join(list_caveats(Experiment("test", "snake", (configuration,))))
    for phrase in ("different rules", "reached their target", "from 20 to 45"):
        assert phrase in caveats


def test_single_runs_are_grouped_if_only_their_seeds_differ(arena, working_directory):
    for name, flags in {
        "a": [],
        "b": ["--seed=1", "--set=threads=1"],
        "repeat": [],
        "low": ["--set=gamma=0.25"],
    }.items():
        arena("train", *LAKE, "--name", name, *flags)
    files = "--plot", "c.png", "--csv", "c.csv"
    result = arena("curves", "A", "frozenlake/b", "repeat", "low", "a", "--json", *files)
    report = json.loads(result.out)
    assert [group["label"] for group in report["configurations"]] == ["a+b", "repeat", "low"]
    assert report["varied"] == ["gamma"]
    lines = Path("c.csv").read_text("utf-8-sig").splitlines()
    assert lines[0] == "run,seed,gamma,steps,seconds,score"
    assert lines[-1].startswith("low,0,0.25,")
    assert pygame.image.load("c.png").size == (1600, 1200)
    Path("c.png").unlink()
    assert "exists already" in arena("curves", "a", *files).err
    assert not Path("c.png").exists()
    assert "Choose from: a, b, low, repeat." in arena("curves", "missing").err


def test_runs_of_the_release_have_curves(arena, home):
    shutil.copytree(Path(__file__).parents[1] / "compatibility/release-0.1.0/home", home)
    directories = sorted(path.parent for path in home.glob("runs/*/*/job.json"))
    assert directories
    for directory in directories:
        result = arena("curves", f"{directory.parent.name}/{directory.name}")
        assert "One seed gives no interval" in result.out, result.err
    assert "different games" in arena("curves", directories[0], directories[-1]).err
