"""Output of `arena lesson --check`."""

from pathlib import Path

from game.cli.console import print_line
from game.control.lesson_plan import plan_step
from game.core.formatting import format_count
from game.records.lesson import locate_errors, read_lesson
from game.records.lesson_library import get_lesson_name, list_lesson_paths
from game.services.training import Trainer


def check_lessons(trainer: Trainer, path: Path | None) -> None:
    """Print the steps of `path`, or of every lesson. Raise ArenaError at one that cannot run."""
    for lesson_path in [path] if path else list_lesson_paths():
        lesson = read_lesson(lesson_path)
        step_count = format_count(len(lesson.steps), "step")
        print_line(f"{get_lesson_name(lesson_path)}: {lesson.title} ({step_count})")
        for number, step in enumerate(lesson.steps, 1):
            with locate_errors(f"{lesson_path.name}: step {number}"):
                first, second = plan_step(trainer, lesson, step, {})
            print_line(f"  {number}. {step.title}: {first.label} against {second.label}")
