"""A run's history of checkpoints, and runs in a directory of the caller's choice."""

import json
import shutil
from itertools import count, pairwise
from pathlib import Path
from statistics import fmean
from types import SimpleNamespace

import numpy as np
import pytest

from agents.catalog import list_recipes
from agents.evaluation.rollout import run_episodes
from agents.loading import load_entrant
from agents.policies.mlp import load_policy
from agents.storage import history, paths
from agents.storage.event_log import read_scalars
from agents.training import run as run_module
from agents.training.job import get_recipe_descriptions
from agents.training.planning import plan_job
from agents.training.run import TrainingRun
from agents.training.stored_runs import read_run
from game.catalog import GAMES
from game.core.errors import ArenaError
from game.core.seeds import FIRST_VALIDATION_SEED
from tests.support.user_agents import TINY_PPO

SNAKE = GAMES["snake"]
RELEASED_RUNS = Path(__file__).parents[1] / "compatibility" / "release-0.1.0" / "home" / "runs"


def create_run(steps=3072, spec=SNAKE, changes=TINY_PPO, **flags):
    return TrainingRun(plan_job(spec, "ppo", changes, steps=steps, **flags))


def list_step_counts(directory):
    return [checkpoint.step_count for checkpoint in read_run(directory).checkpoints]


def test_checkpoints_are_dense_at_the_start_and_each_plays_at_its_score(tmp_path, home):
    reports, directory = [], tmp_path / "run"
    create_run(5120, directory=directory).train(reports.append)
    run = read_run(directory.rename(tmp_path / "moved"))
    expected_step_counts = [0, 256, 512, 768, 1024, 1280, 1536, 1792, 2048, 2560, 3072, 4096, 5120]
    assert [c.step_count for c in run.checkpoints] == expected_step_counts
    assert [c.score for c in run.checkpoints] == [report.score for report in reports]
    assert all(a.elapsed_seconds <= b.elapsed_seconds for a, b in pairwise(run.checkpoints))
    assert (run.is_complete, run.rules["size"], run.best_step_count % 1024) == (True, 8, 0)
    seeds = range(FIRST_VALIDATION_SEED, FIRST_VALIDATION_SEED + 4)
    for checkpoint in run.checkpoints:
        entrant = load_entrant(SNAKE, checkpoint.agent, run.rules)
        results = run_episodes(SNAKE, [entrant], run.rules, seeds, max_moves=60)
        assert fmean(result.outcome.score for result in results) == checkpoint.score
    assert [load_policy(Path(c.agent)).card.steps for c in run.checkpoints] == expected_step_counts
    assert not (home / "agents").exists()
    assert not (home / "runs").exists()


@pytest.mark.parametrize("game", ["snake", "duel"])
def test_early_checkpoints_change_neither_the_agent_nor_its_score(game, tmp_path):
    results = []
    for has_early_checkpoints in (True, False):
        run = create_run(spec=GAMES[game], directory=tmp_path, overwrite=True, seed=5)
        run.learner.has_early_checkpoints = has_early_checkpoints
        best_score = run.train().best_score
        policy = load_policy(tmp_path / paths.BEST_FILE)
        results.append((best_score, policy.card.steps, policy.actor.flatten_parameters()))
    np.testing.assert_equal(*results)
    assert sorted(history.list_policy_paths(tmp_path)) == [0, 1024, 2048, 3072]


def test_early_checkpoints_use_none_of_a_budget_in_seconds(tmp_path, monkeypatch):
    clock = {"seconds": 0}
    monkeypatch.setattr(run_module, "time", SimpleNamespace(monotonic=lambda: clock["seconds"]))
    run = create_run(None, seconds=10, directory=tmp_path)

    def advance_clock(seconds, result):
        clock["seconds"] += seconds
        return result

    run.learner.train_iteration = lambda progress: advance_clock(1, 256)
    run.learner.estimate_score = lambda policy: advance_clock(100, 0.0)
    assert run.train().step_count == 2560


def test_a_directory_is_locked_refused_when_used_and_resumed_with_its_history(tmp_path):
    run, iteration_numbers = create_run(directory=tmp_path), count(1)
    with pytest.raises(ArenaError, match="Another command is training"):
        create_run(directory=tmp_path)
    run.train(should_stop=lambda: next(iteration_numbers) == 5)
    stopped = read_run(tmp_path)
    with pytest.raises(ArenaError, match="already holds a run"):
        create_run(directory=tmp_path)
    TrainingRun(plan_job(SNAKE, resume=True, directory=tmp_path)).train()
    resumed = read_run(tmp_path)
    assert (stopped.is_complete, resumed.is_complete) == (False, True)
    assert resumed.checkpoints[:6] == stopped.checkpoints
    assert list_step_counts(tmp_path)[6:] == [1536, 1792, 2048, 2560, 3072]


def test_resuming_after_a_kill_drops_the_checkpoints_that_were_lost(tmp_path):
    def kill_run(progress):
        if progress.step_count == 1792:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        create_run(directory=tmp_path).train(kill_run)
    TrainingRun(plan_job(SNAKE, resume=True, steps=256, directory=tmp_path)).train()
    assert list_step_counts(tmp_path) == [0, 256, 512, 768, 1024, 1280]
    assert sorted(history.list_policy_paths(tmp_path)) == list_step_counts(tmp_path)


@pytest.mark.parametrize(("limit", "value"), [("MAX_POLICY_COUNT", 3), ("MAX_POLICY_BYTES", 1)])
def test_policies_are_bounded_and_their_scores_remain(limit, value, tmp_path, monkeypatch):
    monkeypatch.setattr(history, limit, value)
    create_run(directory=tmp_path).train()
    run = read_run(tmp_path)
    stored_step_counts = history.list_policy_paths(tmp_path).keys()
    assert {0, run.best_step_count, 3072} <= stored_step_counts
    assert len(run.playable_checkpoints) == len(stored_step_counts) <= 3
    assert len(run.checkpoints) == 11


@pytest.mark.parametrize(("checkpoint_count", "max_count"), [(5, 30), (31, 30), (100, 4)])
def test_thinning_keeps_the_ends_and_the_best(checkpoint_count, max_count):
    step_counts = list(range(checkpoint_count))
    kept = history.thin_step_counts(step_counts, max_count, {checkpoint_count - 2})
    assert len(kept) == min(checkpoint_count, max_count)
    assert {0, checkpoint_count - 2, checkpoint_count - 1} <= set(kept)


def test_a_run_without_a_history_is_read_from_its_log_and_keeps_it_when_resumed():
    create_run(name="mine").train()
    directory = paths.get_run_directory(SNAKE, "mine")
    expected = read_run(directory)
    shutil.rmtree(directory / paths.HISTORY_DIRECTORY)
    (directory / paths.HISTORY_FILE).unlink()
    run = read_run(directory)
    assert [(c.step_count, c.score) for c in run.checkpoints] == [
        (c.step_count, c.score) for c in expected.checkpoints[1:]
    ]
    playable_step_counts = {c.step_count for c in run.playable_checkpoints}
    assert playable_step_counts == {expected.best_step_count, 3072}
    (log_path,) = (directory / paths.LOG_DIRECTORY).iterdir()
    log_path.write_bytes(log_path.read_bytes()[:300])
    assert 0 < len(read_scalars(log_path.parent, "validation/score")) < len(run.checkpoints)
    TrainingRun(plan_job(SNAKE, resume=True, steps=256)).train()
    resumed = read_run(directory)
    assert {c.step_count for c in resumed.playable_checkpoints} == playable_step_counts | {3328}


def test_every_released_run_has_a_playable_checkpoint():
    runs = [read_run(directory) for directory in RELEASED_RUNS.glob("*/*")]
    assert runs
    assert all(run.playable_checkpoints for run in runs)


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        ("[]", "is damaged"),
        (json.dumps({"format": 1, "checkpoints": [{"steps": -1}]}), "is damaged"),
        (json.dumps({"format": 2}), "newer than format 1"),
    ],
)
def test_an_unreadable_history_is_reported(content, expected_message, tmp_path):
    create_run(directory=tmp_path).job.release_names()
    (tmp_path / paths.HISTORY_FILE).write_text(content)
    with pytest.raises(ArenaError, match=expected_message):
        read_run(tmp_path)


def test_a_small_step_budget_uses_fewer_boards_unless_they_are_set(tmp_path):
    def get_sizes(changes, steps):
        job = plan_job(SNAKE, "ppo", changes, steps=steps, directory=tmp_path)
        job.release_names()
        return job.settings.board_count, job.settings.batch_size

    assert get_sizes({}, 200_000) == (48, 192)
    assert get_sizes({}, 1) == (32, 128)
    assert get_sizes({}, 3_000_000) == get_sizes({"rollout": 64}, 200_000) == (512, 2048)


def test_every_setting_is_explained(arena):
    for spec in GAMES.values():
        for recipe in list_recipes(spec, {}):
            descriptions = get_recipe_descriptions(spec, recipe)
            assert [key for key, text in descriptions.items() if len(text) < 5] == []
    assert "later rewards count for more" in arena("recipes", "frozenlake").out
