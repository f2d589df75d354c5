"""`arena grade` scores every student, and a failing bot costs only its own games."""

import csv
import json
import shutil
from statistics import fmean

import psutil
import pytest

from agents.bots.supervision.bot import MAX_OUTPUT_BYTES, BotLimits
from agents.evaluation.evaluate import evaluate_agent
from agents.storage.paths import get_shipped_path
from agents.submissions.grader import Grader
from agents.submissions.scoring import Schedule
from game.analysis.gradebook import COLUMNS
from game.catalog import GAMES
from game.core.errors import PlayerError
from game.core.match import Entrant

SNAKE = GAMES["snake"]
RULES = SNAKE.rules({"size": 6, "moves": 60})
SEEDS = range(5, 8)
HEADER = "import os, random, subprocess, sys, time\n"
STATEFUL_MOVE = "history.append(1); return random.choice(turn.legal.nonzero()[0][: len(history)])"


def make_bot(statement, setup=""):
    return f"{HEADER}{setup}\nclass Bot:\n    def act(self, turn):\n        {statement}\n"


def write_bots(directory, sources):
    directory.mkdir()
    for name, source in sources.items():
        (directory / f"{name}.py").write_text(source, "utf-8")
    return directory


def test_a_class_with_failing_and_copied_bots(arena, tmp_path):
    pid_path, rookie_path = tmp_path / "pids", get_shipped_path(SNAKE, "rookie")
    start_child = (
        "command = [sys.executable, '-S', '-c', 'import time; time.sleep(60)']\n"
        "child = subprocess.Popen(command, start_new_session=True)\n"
        f"print(child.pid, file=open({str(pid_path)!r}, 'a'))"
    )
    failures = {
        "crash": (make_bot("print('my output'); 1 / 0"), "ZeroDivisionError on line 5"),
        "stdin": (make_bot("input()"), "EOFError"),
        "exit": (make_bot("os._exit(0)", start_child), "ended its own process"),
        "syntax": (make_bot("return ("), "SyntaxError"),
    }
    stateful_bot = make_bot(STATEFUL_MOVE, "history = []")
    directory = write_bots(
        tmp_path / "class",
        {name: source for name, (source, _) in failures.items()}
        | {
            "=1+1": stateful_bot,
            "twin": "\ufeff" + stateful_bot,
            "edited": f"# mine\n{stateful_bot}",
        }
        | {"flood": make_bot("print('x' * 300_000); return 3")}
        | {"by_name": make_bot("return 3", "import agents; agents.load('snake', 'rookie')")}
        | {"by_import": make_bot("return 3", "from agents.snake.solver import player")}
        | {"by_path": make_bot("return 3", f"open({str(rookie_path)!r})")}
        | {"lister": make_bot("return 3", "import agents; agents.load('snake', 'random')")},
    )
    shutil.copy(rookie_path, directory / "renamed.safetensors")
    (directory / "essay.pdf").write_text("")
    files = sorted(directory.iterdir())
    result = arena(
        *("grade", "snake", directory, "-o", "size=6", "-o", "moves=60", "--json", "--jobs", 1),
        *("--seed", SEEDS[0], "--episodes", len(SEEDS)),
        *("--csv", tmp_path / "out.csv", "--logs", tmp_path / "logs"),
    )
    report = json.loads(result.out)
    rows = {row["student"]: row for row in report["students"]}
    assert (result.status, list(report), report["seed"]) == (0, ["seed", "students"], 5)
    assert set(rows) == {path.stem for path in files} and sorted(directory.iterdir()) == files
    assert all(tuple(row) == COLUMNS for row in rows.values())

    for name, (_, expected_message) in (failures | {"essay": ("", "Found no class")}).items():
        assert rows[name]["forfeits"] == len(SEEDS) and expected_message in rows[name]["error"]
    assert not any(map(psutil.pid_exists, map(int, pid_path.read_text().split())))
    log = (tmp_path / "logs" / "crash.log").read_text("utf-8")
    assert "my output" in log and "Traceback" in log and "my output" not in result.err
    assert (
        MAX_OUTPUT_BYTES < (tmp_path / "logs" / "flood.log").stat().st_size < 2 * MAX_OUTPUT_BYTES
    )

    for name, agent in (("twin", f"{directory / 'twin.py'}:Bot"), ("renamed", "rookie")):
        scores = [e.outcome.score for e in evaluate_agent(SNAKE, agent, RULES, SEEDS)]
        assert rows[name]["mean"] == pytest.approx(fmean(scores)) and any(scores)
    assert rows["=1+1"]["mean"] == rows["edited"]["mean"] == rows["twin"]["mean"]

    flagged = {name for name, row in rows.items() if "Flagged" in (row["error"] or "")}
    assert flagged == {"=1+1", "twin", "by_name", "by_import", "by_path", "renamed"}
    assert "edited: Apart from comments" in result.err and "champion" in result.err
    header, first_row, *_ = csv.reader((tmp_path / "out.csv").open(encoding="utf-8-sig"))
    assert (tuple(header), first_row[0]) == (COLUMNS, "'=1+1")


def test_limits_end_a_bot_that_hangs_or_allocates(tmp_path):
    cases = {
        "busy": (make_bot("while turn.move: pass\n        return 0"), "to return an action"),
        "sleep": (make_bot("time.sleep(60)"), "to return an action"),
        "none": (make_bot("pass"), "returned None"),
        "import": (make_bot("return 0", "time.sleep(60)"), "to load"),
        "memory": (make_bot("return 0", "data = b'x' * 2**28; time.sleep(60)"), "200 MB of memory"),
    }
    directory = write_bots(tmp_path / "class", {name: case[0] for name, case in cases.items()})
    spec = GAMES["frozenlake"]
    grader = Grader(Schedule(spec, spec.rules(), range(2)), BotLimits(0.05, 200, load_timeout=2), 1)
    rows = {row.student: row for row in grader.grade_class(directory).students}
    for name, (_, expected_message) in cases.items():
        assert rows[name].forfeits == 2 and expected_message in rows[name].error


class FailingPlayer:
    def act(self, turn):
        raise PlayerError("It failed.")


@pytest.mark.parametrize(("game", "expected_score"), [("mountaincar", -200), ("duel", 0)])
def test_a_forfeit_is_no_gain(game, expected_score):
    schedule = Schedule(GAMES[game], GAMES[game].rules(), range(1))
    (result,) = schedule.play_games(Entrant("a", "agent", FailingPlayer()))
    assert result.score == expected_score and result.error_message


def test_an_existing_output_is_refused_before_any_bot_runs(arena, tmp_path):
    marker_path, csv_path = tmp_path / "marker", tmp_path / "out.csv"
    source = make_bot("return 0", f"open({str(marker_path)!r}, 'w')")
    csv_path.write_text("mine")
    result = arena(
        "grade", "snake", write_bots(tmp_path / "class", {"a": source}), "--csv", csv_path
    )
    assert result.status == 2 and "--overwrite" in result.err
    assert csv_path.read_text() == "mine" and not marker_path.exists()
