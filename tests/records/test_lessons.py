"""The lesson format, the library of lessons, stored progress and verdicts."""

import re

import pytest

from agents.services.trainer import SubprocessTrainer
from game.analysis.lesson_verdict import compute_verdict
from game.control.lesson_plan import plan_step
from game.core.errors import ArenaError
from game.core.simulation import Outcome
from game.records import lesson_library
from game.records.lesson import read_lesson
from game.records.lesson_progress import (
    StepRecord,
    read_step_records,
    store_step_record,
    transfer_step_records,
)
from tests.support.lessons import LESSON, write_lesson


def test_shipped_steps_differ_in_one_setting():
    files = lesson_library.load_lesson_files()
    games = [file.lesson.game_id for file in files]
    assert games == ["snake", "frozenlake", "cartpole", "mountaincar", "park"]
    for lesson in (file.lesson for file in files):
        for step in lesson.steps:
            first, second = plan_step(SubprocessTrainer(), lesson, step, {})
            if step.varied_key == "recipe":
                assert first.recipe != second.recipe
                assert first.test_setup == second.test_setup
            else:
                keys = [k for k, value in first.settings.items() if value != second.settings[k]]
                assert keys == [step.varied_key] * (not step.editable_keys)


def test_a_file_saved_on_windows_with_capitalized_keys_reads_the_same(tmp_path):
    path = tmp_path / "other.TOML"
    text = re.sub(r"(?m)^\w", lambda match: match[0].upper(), LESSON.replace('"b"', '" B"'))
    path.write_text(text.replace("frozenlake", "FrozenLake"), "utf-8-sig", newline="\r\n")
    assert read_lesson(path) == read_lesson(write_lesson(tmp_path))


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ('game = "frozenlake"', "game = frozenlake", "not valid TOML: .*line 3"),
        ('"frozenlake"', '"chess"', "Unknown game 'chess'"),
        ('"frozenlake"', '"duel"', "step 1: A lesson needs a game for one player"),
        ('"q-learning"', '"sarsa"', "step 1: Unknown frozenlake recipe 'sarsa'"),
        ("[[steps]]", "[steps]", "It has no steps"),
        ("title =", "version = 2\ntitle =", "Update Kiko Arena"),
        ("reason =", "raeson =", 'step 1: The field "raeson" is unknown'),
        ('question = "Which?"', "", 'step 1: The field "question" is missing'),
        ('"b"', '"c"', "step 1: Unknown expect 'c'"),
        ("value = 0 ", "value = 0.5 ", "two different values of learning_rate"),
        ("value = 0 ", "value = 7 ", "step 1: learning_rate must be at least 0 and at most 1"),
        ("value = 0 ", "value = 0, settings = { gamma = 1 } ", "own settings only with"),
        ('"learning_rate"', '"speed"', "Unknown setting of q-learning: 'speed'"),
        ("vary =", 'edit = ["gamma"]\nvary =', "either vary"),
        ("decay = 1", 'reward = "os:getcwd"', "names code"),
        ("decay = 1", 'observation = " mine.py:observe"', "names code"),
        ("decay = 1", '"env.map" = "lake.txt"', "not the name of a setting"),
    ],
)
def test_check_names_the_cause(arena, tmp_path, old, new, expected):
    result = arena("lesson", write_lesson(tmp_path, LESSON.replace(old, new, 1)), "--check")
    assert result.status == 2
    assert re.search(f"ice.toml: .*{expected}", " ".join(result.err.split()))


def test_a_lesson_does_not_read_the_file_that_a_setting_names(arena, working_directory):
    (working_directory / "lake.txt").write_text("SF\nFG\n")
    for value, expected_status in (("lake.txt", 2), ("SF\\nFG", 0)):
        path = write_lesson(working_directory, LESSON.replace("decay = 1", f'map = "{value}"'))
        assert arena("lesson", path, "--check").status == expected_status


def test_only_steps_that_use_torch_need_it(arena, monkeypatch):
    monkeypatch.setattr("agents.training.requirements.find_spec", lambda name: None)
    assert arena("lesson", "snake", "--check").status == 0
    assert arena("lesson", "FrozenLake", "--check").status == 0
    assert re.search("step 3: .*pip install", arena("lesson", "mountaincar", "--check").err)


def test_a_lesson_in_the_data_directory_is_found_by_name(arena, home):
    assert "one of: snake, frozenlake" in arena("lesson", "ice").err
    write_lesson(home / "lessons")
    assert "Frozen against Learning" in arena("lesson", "ice", "--check").out


def test_progress_keeps_the_first_prediction_and_follows_a_player():
    first, second = StepRecord("a", "b"), StepRecord("b", "b")
    store_step_record("student1", "x", first)
    store_step_record("Student1", "x", second)
    store_step_record("student2", "y", second)
    transfer_step_records("student1", "student2")
    assert read_step_records("student1") == {}
    assert read_step_records("student2") == {"x": first, "y": second}
    transfer_step_records("student2", None)
    assert read_step_records("student2") == {}


def test_damaged_progress_is_reported_and_kept(home):
    (directory := home / "lessons").mkdir(parents=True)
    (directory / "progress.json").write_text('{"student1": ')
    with pytest.raises(ArenaError, match="damaged"):
        read_step_records("student1")
    store_step_record("student1", "x", StepRecord("a", "a"))
    assert (directory / "progress-damaged.json").read_text() == '{"student1": '
    assert read_step_records("student1")["x"].is_correct


@pytest.mark.parametrize(
    ("first", "second", "margin", "expected"),
    [
        ([9, 11] * 25, [4, 5] * 25, 0, ("a", False)),
        ([4, 5] * 25, [9, 11] * 25, 0, ("b", False)),
        ([9, 11] * 25, [4, 5] * 25, 6, ("same", False)),
        ([0, 21] * 25, [20, 0] * 25, 0, ("same", True)),
        ([-200] * 50, [-200] * 50, 0, ("same", False)),
        ([18.9], [21.7], 0, ("b", False)),
    ],
)
def test_a_verdict_needs_a_significant_lead_of_at_least_the_margin(first, second, margin, expected):
    outcomes = ([Outcome(score, 1) for score in scores] for scores in (first, second))
    verdict = compute_verdict(*outcomes, margin)
    assert (verdict.result, verdict.is_inconclusive) == expected


def test_check_refuses_a_player(arena):
    result = arena("lesson", "--check", "--player", "player1")
    assert result.status == 2 and "--player has no effect" in result.err
