import shlex
import signal
import subprocess
import sys
import time
from statistics import fmean

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import agents
from agents.services.provider import LocalAgentProvider
from agents.services.trainer import SubprocessTrainer
from agents.storage import paths
from agents.training.planning import plan_job
from agents.training.run import TrainingRun
from game.core.errors import ArenaError
from game.core.seeds import FIRST_VALIDATION_SEED
from game.snake.spec import SNAKE

SMALL_PPO = {"boards": 64, "rollout": 32, "batch": 256, "checkpoint_steps": 4096, "size": 8}
SMALL_PPO |= {"validation_games": 8}


def train_snake(changes=SMALL_PPO, **flags):
    reports = []
    TrainingRun(plan_job(SNAKE, None, changes, **{"name": "mine"} | flags)).train(reports.append)
    return reports


def load_input_weights(name):
    return agents.load("snake", name).policy.actor.layers[0][0]


def measure_validation_score(name):
    seeds = range(FIRST_VALIDATION_SEED, FIRST_VALIDATION_SEED + SMALL_PPO["validation_games"])
    outcomes = LocalAgentProvider().evaluate_agent(
        SNAKE, name, SNAKE.rules({"size": SMALL_PPO["size"]}), seeds
    )
    return fmean(outcome.score for outcome in outcomes)


def test_ppo_improves_saves_the_best_checkpoint_and_logs():
    reports = train_snake(SMALL_PPO | {"checkpoint_steps": 16_384}, steps=65_536)
    regular_reports = [report for report in reports[1:] if report.step_count % 16_384 == 0]
    best = max(regular_reports, key=lambda report: (report.score, report.step_count))
    assert reports[0].score < 3
    assert best.score > 15
    assert agents.load("snake", "mine").policy.card.steps == best.step_count
    log_directory = paths.get_run_directory(SNAKE, "mine") / "tensorboard"
    log = EventAccumulator(str(log_directory), size_guidance={"tensors": 0}).Reload()
    assert [e.step for e in log.Tensors("validation/score")] == [r.step_count for r in reports[1:]]


def test_the_command_in_the_card_trains_the_same_agent(arena):
    train_snake(steps=4096, seed=9)
    arguments = shlex.split(agents.load("snake", "mine").policy.card.command)
    sigint_handler = signal.getsignal(signal.SIGINT)
    assert arena(*arguments[1:], "--name", "again").status == 0
    assert signal.getsignal(signal.SIGINT) is sigint_handler
    assert np.array_equal(load_input_weights("mine"), load_input_weights("again"))


def test_a_stopped_run_resumes_from_its_checkpoint():
    first = TrainingRun(plan_job(SNAKE, None, SMALL_PPO, name="mine", steps=8192))
    assert first.train(should_stop=lambda: True).step_count == 2048
    second = TrainingRun(plan_job(SNAKE, resume=True))
    np.testing.assert_equal(second.learner.get_checkpoint(), first.learner.get_checkpoint())
    assert second.train().step_count == 8192
    with pytest.raises(ArenaError, match="used its budget"):
        train_snake(resume=True)
    with pytest.raises(ArenaError, match="keeps the settings"):
        train_snake({"gamma": 0.5}, resume=True, steps=1)
    assert train_snake(resume=True, steps=2048)[-1].step_count == 10_240


def test_an_agent_is_replaced_only_with_overwrite():
    train_snake(steps=1)
    initial_weights = load_input_weights("mine")
    with pytest.raises(ArenaError, match="--overwrite"):
        train_snake(steps=1, name="MINE")
    train_snake(steps=1, seed=1, overwrite=True)
    assert not np.array_equal(load_input_weights("mine"), initial_weights)
    assert len(list((paths.get_run_directory(SNAKE, "mine") / "tensorboard").iterdir())) == 1
    assert plan_job(SNAKE).name == "ppo-1"


def test_training_can_start_from_an_agent():
    assert train_snake(steps=1, start_from="champion")[0].score > 55
    assert plan_job(SNAKE, start_from="ppo-basic").options["observation"] == "history"
    with pytest.raises(ArenaError, match="controls=relative"):
        train_snake(
            SMALL_PPO | {"controls": "absolute"}, steps=1, start_from="champion", name="other"
        )


@pytest.mark.parametrize(
    "changes", [{"gama": 1}, {"gamma": 2}, {"layers": "64,x"}, {"boards": 0}, {"size": 3}]
)
def test_an_invalid_setting_is_named_in_the_error(changes):
    with pytest.raises(ArenaError, match=next(iter(changes))):
        plan_job(SNAKE, None, changes)


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_command_saves_its_progress(signal_number):
    settings = [
        argument for pair in SMALL_PPO.items() for argument in ("--set", "{}={}".format(*pair))
    ]
    command = [sys.executable, "-m", "arena", "train", "snake", "--name", "mine", *settings]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "32,768 steps" in line)
        process.send_signal(signal_number)
        process.communicate()
    assert process.returncode == (0 if signal_number == signal.SIGINT else -signal_number)
    state = TrainingRun(plan_job(SNAKE, resume=True)).state
    assert state.step_count >= 32_768
    assert agents.load("snake", "mine").policy.card.steps >= 4096
    # SIGKILL may arrive after a better agent is saved and before the checkpoint is.
    assert measure_validation_score("mine") >= state.best_score > 1


def wait_for_reports(training, on_poll=lambda reports: None):
    reports = []
    while training.is_running:
        reports += training.poll()
        on_poll(reports)
        time.sleep(0.02)
    return reports + training.poll()


def test_the_subprocess_trainer_reports_playable_checkpoints_and_stops():
    training = SubprocessTrainer().start_training(SNAKE, "ppo", SMALL_PPO, 600, None)

    def stop_after_learning(reports):
        regular_reports = [r for r in reports if r.step_count % SMALL_PPO["checkpoint_steps"] == 0]
        if any(report.score > reports[0].score for report in regular_reports):
            training.stop()

    reports = wait_for_reports(training, stop_after_learning)
    assert training.error_message is None
    assert reports[0].step_count == 0 < reports[-1].fraction < 1
    assert measure_validation_score(reports[-1].checkpoint) == reports[-1].score
    assert measure_validation_score(training.name) == reports[-1].best_score > reports[0].score
    assert plan_job(SNAKE, name=training.name, resume=True).name == "ppo-1"  # the name is released


def test_the_subprocess_trainer_reports_its_error():
    training = SubprocessTrainer().start_cloning(SNAKE, "nobody", None)
    assert wait_for_reports(training) == []
    assert "games" in training.error_message
