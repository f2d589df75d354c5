"""No command loses an agent or a run without --overwrite, and none loses one to an interruption."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from agents.algorithms.cloning import clone_player
from agents.services.trainer import SubprocessTrainer
from agents.storage import paths
from agents.storage.agent_file import read_card
from agents.training.job import write_job_file
from agents.training.planning import plan_job
from agents.training.run import TrainingRun
from game.catalog import GAMES
from game.core.errors import ArenaError
from game.runtime import files

FROZENLAKE, SNAKE = GAMES["frozenlake"], GAMES["snake"]
DETERMINISTIC_CHANGES = {"is_slippery": False, "validation_games": 1}
SMALL_PPO = {"boards": 8, "rollout": 8, "batch": 64, "size": 6, "validation_games": 1}


def train_frozenlake(name="mine", steps=3000, interrupt=False, **flags):
    job = plan_job(FROZENLAKE, "model", DETERMINISTIC_CHANGES, name=name, steps=steps, **flags)
    return TrainingRun(job).train(should_stop=lambda: interrupt)


def read_files(name):
    candidates = [
        paths.get_user_agent_path(FROZENLAKE, name),
        *paths.get_run_directory(FROZENLAKE, name).rglob("*"),
    ]
    return {path: path.read_bytes() for path in candidates if path.is_file()}


def test_resume_without_a_checkpoint_is_refused():
    train_frozenlake()
    (paths.get_run_directory(FROZENLAKE, "mine") / paths.CHECKPOINT_FILE).unlink()
    expected = read_files("mine")
    with pytest.raises(ArenaError, match=r"checkpoint\.safetensors is missing.*--from mine"):
        train_frozenlake(steps=1, resume=True)
    assert read_files("mine") == expected


def test_a_run_killed_before_its_first_checkpoint_restarts():
    job = plan_job(FROZENLAKE, "model", DETERMINISTIC_CHANGES, name="mine", steps=3000)
    TrainingRun(job)
    job.release_names()
    assert train_frozenlake(steps=None, resume=True).best_score == 1


def test_concurrent_jobs_get_different_names():
    jobs = [plan_job(SNAKE), plan_job(SNAKE)]
    assert [job.name for job in jobs] == ["ppo-1", "ppo-2"]
    for start_command in (
        lambda: plan_job(SNAKE, name="PPO-1", overwrite=True),
        lambda: clone_player(SNAKE, "Ann", "ppo-1", overwrite=True),
        lambda: SubprocessTrainer().start_cloning(SNAKE, "Ann", "ppo-1"),
    ):
        with pytest.raises(ArenaError, match="Another command"):
            start_command()


def test_a_run_cannot_be_resumed_twice_at_once():
    train_frozenlake()
    job = plan_job(FROZENLAKE, resume=True)
    with pytest.raises(ArenaError, match="Another command"):
        plan_job(FROZENLAKE, name=job.name, resume=True)


def test_a_reservation_excludes_other_processes_and_ends_with_a_crash():
    script = (
        "from agents.storage import names; from game.catalog import GAMES\n"
        "reservation = names.reserve_name(GAMES['snake'], None, stem='ppo')\n"
        "print(reservation.name, flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], text=True, **pipes) as process:
        assert process.stdout.readline() == "ppo-1\n"
        assert plan_job(SNAKE).name == "ppo-2"
        process.kill()
    assert plan_job(SNAKE).name == "ppo-1"


def test_a_copied_run_resumes_under_its_directory_name():
    train_frozenlake()
    expected = read_files("mine")
    shutil.copytree(
        paths.get_run_directory(FROZENLAKE, "mine"), paths.get_run_directory(FROZENLAKE, "backup")
    )
    progress = train_frozenlake("backup", steps=1, resume=True)
    assert read_files("mine") == expected
    assert read_card(paths.get_user_agent_path(FROZENLAKE, "backup")).steps == progress.step_count


def test_resume_does_not_replace_another_runs_agent():
    train_frozenlake()
    train_frozenlake("other", seed=1)
    shutil.copyfile(
        paths.get_user_agent_path(FROZENLAKE, "other"),
        paths.get_user_agent_path(FROZENLAKE, "mine"),
    )
    with pytest.raises(ArenaError, match="another agent"):
        train_frozenlake(steps=1, resume=True)


def test_resuming_an_older_checkpoint_keeps_the_better_agent():
    assert train_frozenlake(interrupt=True).best_score == 0
    checkpoint_path = paths.get_run_directory(FROZENLAKE, "mine") / paths.CHECKPOINT_FILE
    older_checkpoint = checkpoint_path.read_bytes()
    assert train_frozenlake(steps=None, resume=True).best_score == 1
    expected = paths.get_user_agent_path(FROZENLAKE, "mine").read_bytes()
    checkpoint_path.write_bytes(older_checkpoint)
    assert train_frozenlake(steps=1, resume=True).score == 0
    assert paths.get_user_agent_path(FROZENLAKE, "mine").read_bytes() == expected


@pytest.mark.parametrize("name", ["mine", "MINE"])
def test_a_run_keeps_its_name_when_its_agent_is_moved(name, tmp_path):
    train_frozenlake()
    paths.get_user_agent_path(FROZENLAKE, "mine").rename(tmp_path / "moved.safetensors")
    with pytest.raises(ArenaError, match=r"run named 'mine'.*--overwrite"):
        train_frozenlake(name)
    assert train_frozenlake(name, steps=1, resume=True).best_score == 1


def test_an_interrupted_overwrite_keeps_the_better_agent_and_both_runs():
    assert train_frozenlake().best_score == 1
    expected = read_files("mine")
    progress = train_frozenlake(overwrite=True, interrupt=True)
    assert read_files("mine") == expected
    assert "mine is unchanged" in progress.note
    assert train_frozenlake("mine-1", steps=None, resume=True).best_score == 1


def test_an_interrupted_overwrite_replaces_a_worse_agent():
    assert train_frozenlake(steps=1).best_score == 0
    reports = []
    changes = DETERMINISTIC_CHANGES | {"checkpoint_steps": 500}
    job = plan_job(FROZENLAKE, "model", changes, name="mine", overwrite=True)
    progress = TrainingRun(job).train(reports.append, lambda: reports[-1].score == 1)
    assert progress.fraction < 1
    assert read_card(paths.get_user_agent_path(FROZENLAKE, "mine")).steps == progress.step_count


def test_a_completed_overwrite_replaces_the_agent_and_its_run(arena):
    train_frozenlake()
    result = arena("train", "frozenlake", "--name", "mine", "--overwrite", "--steps", 1)
    assert result.status == 0
    assert "Saved mine:" in result.out and "mine-1" not in result.out
    assert list(paths.list_agent_files(paths.get_user_directory(FROZENLAKE))) == ["mine"]
    assert read_card(paths.get_user_agent_path(FROZENLAKE, "mine")).rules["is_slippery"]
    assert plan_job(FROZENLAKE, name="mine", resume=True).changes == {"steps": 1}


def test_resume_does_not_need_the_from_file(tmp_path):
    source = tmp_path / "start.safetensors"
    shutil.copyfile(paths.get_shipped_directory(SNAKE) / "rookie.safetensors", source)
    first = TrainingRun(plan_job(SNAKE, None, SMALL_PPO, steps=128, start_from=str(source)))
    first.train(should_stop=lambda: True)
    source.unlink()
    second = TrainingRun(plan_job(SNAKE, resume=True))
    np.testing.assert_equal(second.learner.get_checkpoint(), first.learner.get_checkpoint())
    assert second.train().step_count == 128


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("changes", 5),
        ("changes", {"gamma": [1]}),
        ("changes", {"gamma": "x"}),
        ("changes", {"unknown": 1}),
        ("game", 5),
        ("game", "snake"),
        ("recipe_name", None),
        ("recipe_name", "unknown"),
        ("name", []),
        ("seed", "1"),
        ("seed", -1),
        ("seconds", "soon"),
        ("seconds", 0),
        ("start_from", 5),
        ("resume", True),
        ("is_resumed", True),
    ],
)
def test_an_invalid_job_file_is_reported(key, value, arena):
    job = plan_job(FROZENLAKE, name="mine")
    job.release_names()
    write_job_file(path := job.run_directory / paths.JOB_FILE, job)
    path.write_text(json.dumps(json.loads(path.read_text()) | {key: value}))
    result = arena("train", "frozenlake", "--resume")
    assert result.status == 2
    assert "job.json" in result.err and len(result.err.splitlines()) == 1


def test_a_file_is_replaced_once_its_reader_closes_it(tmp_path, monkeypatch):
    """Simulates Windows, which raises PermissionError while the destination is open."""
    destination = tmp_path / paths.LATEST_FILE
    errors, replace = [PermissionError()] * 3, Path.replace

    def replace_when_closed(source, target):
        if errors:
            raise errors.pop()
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", replace_when_closed)
    monkeypatch.setattr(files, "RENAME_RETRY_INTERVAL_SECONDS", 0)
    with files.write_atomically(destination) as temporary_path:
        temporary_path.write_text("new")
    assert destination.read_text() == "new" and not errors
