"""Each student of an export gets one submission, and the right file of it is selected."""

import io
import unicodedata
import zipfile

import pytest

from agents.submissions.entry_point import find_entry_point
from agents.submissions.roster import find_submissions
from agents.submissions.staging import copy_shared_files, copy_submission
from game.core.errors import ArenaError
from game.runtime import archives


def make_bot(class_name="Bot", header=""):
    return f"{header}\nclass {class_name}:\n    def act(self, turn): return 0\n"


def make_zip(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def write_files(directory, files):
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return directory


BOT, OLD_BOT, SB3_ZIP = make_bot(), make_bot("Old"), make_zip({"data": "", "policy.pth": ""})
LEARNER = "class Learner:\n  def __init__(self, size): pass\n  def act(self, state): pass"
FIRST, SECOND = "attempt_2027-01-09-23-59-00", "attempt_2027-01-10-08-00-00"
EXPORTS = {
    "plain": (
        {
            "a.py": BOT,
            "a.npy": "",
            "A/src/my bot.PY": BOT,
            unicodedata.normalize("NFD", "é.safetensors"): "",
            "cs_101_2027_x.py": BOT,
            "cs_101_2027_y.zip": SB3_ZIP,
            **dict.fromkeys(["__MACOSX/._a.py", ".DS_Store", "Thumbs.db", "README.md"], BOT),
        },
        {
            "A": "src/my bot.PY:Bot",
            "a": "a.py:Bot",
            "cs_101_2027_x": "cs_101_2027_x.py:Bot",
            "cs_101_2027_y": "cs_101_2027_y.zip",
            "é": unicodedata.normalize("NFD", "é.safetensors"),
        },
    ),
    "moodle": (
        {
            "Student One_11_assignsubmission_file_/bot.py": BOT,
            "Student One_11_assignsubmission_onlinetext_/onlinetext.html": "",
            "Student One_12_assignsubmission_file/work.zip": make_zip(
                {"work\\bot.py": BOT, "__MACOSX/work/._bot.py": OLD_BOT, "../outside.py": OLD_BOT}
            ),
            "学生_13_assignsubmission_file_my_bot.py": BOT,
        },
        {
            "Student One (11)": "bot.py:Bot",
            "Student One (12)": "work/work/bot.py:Bot",
            "学生": "my_bot.py:Bot",
        },
    ),
    "canvas": (
        {
            "onestudent_501_998_bot.py": OLD_BOT,
            "onestudent_LATE_501_1001_bot-1.py": BOT,
            "onestudent_501_999_helper.py": "",
            "twostudent_502_1002_ppo_1_200.zip": SB3_ZIP,
        },
        {"onestudent": "bot.py:Bot", "twostudent": "ppo_1_200.zip"},
    ),
    "blackboard": (
        {
            f"Lab_2_s_one_{FIRST}_first.py": OLD_BOT,
            f"Lab_2_s_one_{SECOND}_second.py": BOT,
            f"Lab_2_s_one_{SECOND}.txt": "",
            f"Lab_2_two_{FIRST}_bot.py": BOT,
        },
        {"s_one": "second.py:Bot", "two": "bot.py:Bot"},
    ),
    "google classroom": (
        {"Student One - Snake Bot.py": BOT, "Student Two - Snake Bot.py": BOT, "bot(1).py": BOT},
        {
            "bot(1)": "bot(1).py:Bot",
            "Student One": "Snake Bot.py:Bot",
            "Student Two": "Snake Bot.py:Bot",
        },
    ),
    "google forms": (
        {"bot - Student One.py": BOT, "helper - Student One.py": "", "bot - Student Two.py": BOT},
        {"Student One": "bot.py:Bot", "Student Two": "bot.py:Bot"},
    ),
    "github": (
        {
            "lab-2-submissions/lab-2-student-a/bot.py": BOT,
            "lab-2-submissions/lab-2-student-a/tests/test_bot.py": OLD_BOT,
            "lab-2-submissions/lab-2-student-b/bot.py": BOT,
            "lab-2-submissions/lab-2-student-b/env/pyvenv.cfg": "",
            "lab-2-submissions/lab-2-student-b/env/lib/bot.py": OLD_BOT,
        },
        {"student-a": "bot.py:Bot", "student-b": "bot.py:Bot"},
    ),
}


@pytest.mark.parametrize("is_zipped", [False, True])
@pytest.mark.parametrize("platform", EXPORTS)
def test_an_export_gives_each_student_their_latest_file(platform, is_zipped, tmp_path):
    files, expected = EXPORTS[platform]
    if is_zipped:
        source = write_files(tmp_path, {"export.zip": make_zip(files)}) / "export.zip"
    else:
        source = write_files(tmp_path / "class", files)
    actual = {}
    for index, submission in enumerate(find_submissions(source, tmp_path / "scratch")):
        copy_submission(submission, root := tmp_path / str(index))
        actual[submission.student] = find_entry_point(root).format_name(root)
    assert actual == expected and not list(tmp_path.rglob("outside.py"))


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"a.py": make_bot("Main", "import b"), "b.py": BOT}, "a.py:Main"),
        ({"a.py": make_bot("Base") + "class Mine(Base): pass"}, "a.py:Mine"),
        ({"a.py": OLD_BOT + BOT}, "a.py:Bot"),
        ({"bot.py": make_bot("Mine"), "greedy.py": BOT}, "bot.py:Mine"),
        ({"a.py": BOT, "weights.zip": SB3_ZIP, "train.py": LEARNER}, "a.py:Bot"),
        ({"train.py": LEARNER, "model.zip": SB3_ZIP}, "model.zip"),
        ({"a.py": "class Mine:\n def act(self)", "model.zip": SB3_ZIP}, "a.py:Mine"),
        ({"a.zip": make_zip({"b.zip": make_zip({"c.safetensors": ""})})}, "a/b/c.safetensors"),
    ],
)
def test_the_entry_point_is_selected_among_helpers(files, expected, tmp_path):
    assert find_entry_point(write_files(tmp_path, files)).format_name(tmp_path) == expected


@pytest.mark.parametrize(
    ("files", "expected_message"),
    [
        ({"a.py": BOT, "b.py": OLD_BOT}, "ambiguous which bot to grade: a.py:Bot, b.py:Old"),
        ({"bot.py": OLD_BOT, "bot (1).py": BOT}, "ambiguous"),
        ({"a.safetensors": "1", "b.zip": SB3_ZIP}, "ambiguous which model"),
        ({"essay.pdf": "", "a.py": "def act(turn): pass"}, "Found no class .* a.py, essay.pdf"),
        ({"a.zip": SB3_ZIP[:40]}, "a.zip is damaged"),
        ({"a.zip": make_zip({"large": "0" * 2000})}, "too large"),
        ({}, "has no files"),
    ],
)
def test_an_unusable_submission_names_the_cause(files, expected_message, tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_ARCHIVE_BYTES", 1000)
    with pytest.raises(ArenaError, match=expected_message):
        find_entry_point(write_files(tmp_path, files))


def test_a_loose_bot_gets_the_class_files_that_it_uses(tmp_path):
    source = make_bot(header="import helper\nPATH = 'table.npy'")
    files = {"a.py": source, "b.py": BOT, "helper.py": "", "table.npy": "", "other.npy": ""}
    submission = find_submissions(write_files(tmp_path / "class", files), tmp_path)[0]
    copy_submission(submission, root := tmp_path / "copy")
    copy_shared_files(root / "a.py", submission.shared_directory)
    assert {path.name for path in root.iterdir()} == {"a.py", "helper.py", "table.npy"}
