"""Runs each step of the lessons as the window does, and prints its time and its result.

python benchmarks/lessons.py [--seeds N] [NAME[:STEP] ...]

A step with `edit` runs with the first of its settings raised by 1. The time covers start-up, both
runs and the test, but not the window's own playback.
"""

import argparse
import os
import tempfile
import time

from agents.services.provider import LocalAgentProvider
from agents.services.trainer import SubprocessTrainer
from game.control.lesson_experiment import Experiment
from game.control.lesson_plan import plan_step
from game.core.seeds import FIRST_TEST_SEED
from game.records.lesson import Lesson, Step, read_lesson
from game.records.lesson_library import find_lesson_path, get_lesson_name, list_lesson_paths


def get_child_cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def measure_step(lesson: Lesson, step: Step, seed: int) -> str:
    trainer, start_time = SubprocessTrainer(), time.perf_counter()
    start_cpu_seconds = get_child_cpu_seconds()
    settings = plan_step(trainer, lesson, step, {})[0].settings
    edits = {key: settings[key] + 1 for key in step.editable_keys[:1]}
    plan = plan_step(trainer, lesson, step, edits)
    experiment = Experiment(step, plan, LocalAgentProvider(), FIRST_TEST_SEED * seed)
    experiment.start(trainer, seed)
    while not (experiment.verdict or experiment.error_message):
        time.sleep(0.05)
        experiment.poll()
    experiment.close()
    if not (verdict := experiment.verdict):
        return f"FAILED: {experiment.error_message}"
    first, second = (summary.mean_score for summary in verdict.summaries)
    status = "as expected" if verdict.result == step.expected_result else "CONTRADICTED"
    return (
        f"{time.perf_counter() - start_time:5.1f} s, "
        f"{get_child_cpu_seconds() - start_cpu_seconds:5.1f} s of CPU  "
        f"a {first:8.2f}  b {second:8.2f}  {verdict.result:4}  "
        f"{status if step.expected_result else 'no expectation'}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("sources", nargs="*")
    parser.add_argument("--seeds", type=int, default=1)
    arguments = parser.parse_args()
    for source in arguments.sources or map(get_lesson_name, list_lesson_paths()):
        name, _, step_number = source.rpartition(":")
        if not step_number.isdecimal():
            name, step_number = source, ""
        lesson = read_lesson(find_lesson_path(name))
        for number, step in enumerate(lesson.steps, 1):
            for seed in range(1, arguments.seeds + 1) if step_number in ("", str(number)) else ():
                print(
                    f"{name:12} {number} seed {seed}  {measure_step(lesson, step, seed)}",
                    flush=True,
                )


if __name__ == "__main__":
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does
    with tempfile.TemporaryDirectory() as data_directory:
        os.environ["ARENA_HOME"] = data_directory
        main()
