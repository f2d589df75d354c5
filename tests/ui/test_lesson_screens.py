"""The list of lessons, and the two screens of a step."""

import random
import tempfile
import time
from types import SimpleNamespace

import pygame
import pytest

from game.control.lesson_timeline import Timeline
from game.ui.widgets.lesson import FittedText
from tests.stress.soak import StubTrainer
from tests.support.lessons import LESSON, write_lesson


@pytest.fixture
def temporary_directory(tmp_path, monkeypatch):
    """Return the directory in which `tempfile` creates directories."""
    (directory := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(directory))
    return directory


def get_text(window):
    widgets = [widget for widget in window.scene.get_widgets() if isinstance(widget, FittedText)]
    return " ".join(paragraph.text for widget in widgets for paragraph in widget.paragraphs)


def test_a_step_shows_the_measured_result_even_against_its_text(
    open_window, tmp_path, home, temporary_directory, monkeypatch
):
    monkeypatch.setattr("secrets.randbelow", lambda limit: 1)
    path = write_lesson(tmp_path, LESSON.replace('expect = "b"', 'expect = "a"'))
    window = open_window("lessons", lesson_path=path).press_keys("enter").wait_for_tasks()
    scene = window.press_keys("3").scene
    while not (scene.verdict or scene.error_message):
        time.sleep(0.02)
        window.stack.update(0.05)
    window.wait_for_tasks().advance_time(0.1).wait_for_tasks().render_frame()
    for expected in ("Ahead: Learning", "As you predicted", "contradict", "expects “Frozen”"):
        assert expected in get_text(window)

    def count_valued_cells():
        window.wait_for_tasks().advance_time(0.1).wait_for_tasks()
        maps = [player.board.overlay.policy_map for player in scene.players]
        return [sum(bool(cell.value) for cell in policy_map) for policy_map in maps]

    first_count, second_count = count_valued_cells()
    assert first_count == 0 and second_count >= 6
    window.press_keys("left " * 40)
    assert count_valued_cells() == [0, 0]
    window.press_keys("enter").wait_for_tasks()
    assert [record.is_correct for record in window.scene.records.values()] == [True]
    assert not any(temporary_directory.iterdir())
    assert not {"agents", "runs"} & {child.name for child in home.iterdir()}


def test_leaving_a_step_ends_its_workers(open_window, tmp_path, temporary_directory):
    path = write_lesson(tmp_path, LESSON.replace("8_000", "800_000_000\nepisodes = 800_000_000"))
    window = open_window("lessons", lesson_path=path).press_keys("enter").wait_for_tasks()
    workers = [run.worker for run in window.press_keys("1").wait_for_tasks().scene.experiment.runs]
    assert all(worker.is_running for worker in workers)
    window.press_keys("esc").wait_for_tasks()
    for worker in workers:
        worker.wait()
    assert window.screen_name == "Lessons" and not window.scene.records
    assert not any(temporary_directory.iterdir())


def test_the_learner_enters_a_reward_for_the_second_run(open_window):
    window = open_window(trainer=StubTrainer()).click("Lessons").wait_for_tasks()
    window.press_keys("right")
    window.scene.focus = "table"
    window.press_keys("down down down enter").wait_for_tasks().press_keys("3")
    assert "Change a value first" in "".join(window.context.notices)
    window.click("Step").type_text("1e9").press_keys("enter").wait_for_tasks()
    assert "step_reward must be" in "".join(window.context.notices)
    window.click("Step").type_text("−0.25").press_keys("enter").wait_for_tasks()
    runs = window.press_keys("3").wait_for_tasks().scene.experiment.runs
    assert [run.plan.settings["step_reward"] for run in runs] == [0, -0.25]
    assert "disabled in the soak test" in get_text(window.advance_time(0.1))
    assert window.press_keys("e").wait_for_tasks().scene.edits == {"step_reward": -0.25}


def test_a_step_that_needs_torch_says_what_to_install(open_window, monkeypatch):
    monkeypatch.setattr("agents.training.requirements.find_spec", lambda name: None)
    window = open_window("lessons").press_keys("down down enter").wait_for_tasks()
    assert "pip install" in get_text(window)
    assert window.press_keys("1").screen_name == "LessonQuestion"


def test_a_dropped_lesson_stays_listed_and_shows_its_edits(open_window, tmp_path):
    window, path = open_window(), write_lesson(tmp_path)
    window.post_event(pygame.DROPFILE, file=str(path))
    assert window.wait_for_tasks().scene.file.title == "Ice"
    write_lesson(tmp_path, "title = ")
    window.press_keys("esc l").wait_for_tasks().press_keys("down " * 9 + "enter").render_frame()
    assert "ice.toml: It is not valid TOML" in get_text(window)
    assert len(window.press_keys("x").wait_for_tasks().scene.files) == 5
    assert path.exists()


def test_lesson_screens_survive_random_events(open_window):
    window, rng, screen_names = open_window(trainer=StubTrainer()), random.Random(0), set()
    for _ in range(300):
        if window.screen_name == "Home":
            window.stack.gamepads.release_all()
            window.click("Lessons").wait_for_tasks().press_keys("down")
        screen_names.add(window.screen_name)
        window.send_random_event(rng)
        window.wait_for_tasks().run_frame()
    assert {"Lessons", "LessonQuestion", "LessonRuns"} <= screen_names


def test_the_timeline_waits_for_the_slower_run_and_keeps_the_selection():
    def create_run(fractions, is_trained):
        reports = [SimpleNamespace(fraction=fraction) for fraction in fractions]
        return SimpleNamespace(reports=reports, is_trained=is_trained)

    fast, slow = create_run([0, 0.2, 0.6, 1], True), create_run([0, 0.5], False)
    timeline = Timeline([fast, slow])
    assert [timeline.update(1) for _ in range(3)] == [True, True, False]
    assert timeline.get_selected_report(fast).fraction == 0.2 and not timeline.is_complete
    timeline.select_point(0)
    slow.reports, slow.is_trained = [*slow.reports, fast.reports[-1]], True
    while timeline.update(1):
        assert timeline.index == 0
    assert timeline.is_complete and timeline.get_revealed_reports(fast) == fast.reports
