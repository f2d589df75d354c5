import json
import shutil
import socket

import pytest

from agents.bots import subprocess_bot
from agents.evaluation import parallel
from agents.evaluation.tournament import resolve_agents
from agents.storage import paths
from game.catalog import GAMES
from game.snake.duel.spec import DUEL

BOT_SOURCE = """
import time
from pathlib import Path

from helpers.moves import get_safe_action

class SafeBot:
    def act(self, turn):
        return get_safe_action(turn)

class CrashingBot:
    def act(self, turn):
        return 1 // (turn.move < 2) * get_safe_action(turn)

class SlowBot:
    def act(self, turn):
        time.sleep(60 * turn.move)
        return get_safe_action(turn)

class FileReadingBot(SafeBot):
    def __init__(self):
        Path(__file__).with_name("notes.txt").read_text()
"""


@pytest.fixture
def agent_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for directory in (tmp_path / "ann", tmp_path / "bo"):
        (directory / "helpers").mkdir(parents=True)  # a namespace package
        (directory / "bot.py").write_text(BOT_SOURCE)
        (directory / "helpers" / "moves.py").write_text(
            "def get_safe_action(turn):\n    return turn.legal.argmax()"
        )
        (directory / "notes.txt").write_text("")
    (tmp_path / "broken.py").write_text("class Bot(:")
    shutil.copy(
        paths.get_shipped_directory(DUEL) / "rookie.safetensors", tmp_path / "copy.safetensors"
    )


def run_tournament(arena, game, agents, *flags):
    agent_flags = [argument for agent in agents for argument in ("--agent", agent)]
    result = arena("tournament", game, *agent_flags, "--json", *flags)
    assert result.status == 0, result.err
    return json.loads(result.out), result.err


def get_pair_counts(report):
    return {
        (pair["a"], pair["b"]): (pair["wins"], pair["draws"], pair["losses"])
        for pair in report["pairs"]
    }


@pytest.mark.parametrize("game", GAMES)
def test_every_game_has_a_tournament(arena, game):
    report, _ = run_tournament(arena, game, ["random", "champion"], "--episodes", 6, "--jobs", 1)
    assert list(report) == ["ratings", "pairs", *["agents"] * bool(GAMES[game].http_protocol)]
    assert [row["agent"] for row in report["ratings"]] == ["champion", "random"]
    ((wins, draws, losses),) = get_pair_counts(report).values()
    assert wins < losses and wins + draws + losses == 6


def test_a_one_seat_tournament_compares_the_episodes_of_eval(arena):
    flags = "--episodes", 25, "--seed", 9, "-o", "is_slippery=true"
    a, b = (
        json.loads(arena("eval", "frozenlake", "--agent", agent, "--json", *flags).out)["episodes"]
        for agent in ("rookie", "solver")
    )
    differences = [x["score"] - y["score"] for x, y in zip(a, b, strict=True)]
    report, _ = run_tournament(arena, "frozenlake", ["rookie", "solver"], "--jobs", 1, *flags)
    assert get_pair_counts(report) == {
        ("rookie", "solver"): (differences.count(1), differences.count(0), differences.count(-1))
    }


def test_seat_rotation_gives_identical_agents_equal_results(arena):
    report, _ = run_tournament(arena, "duel", ["random", "random"], "--episodes", 50, "--jobs", 1)
    wins, _, losses = get_pair_counts(report)["random", "random (2)"]
    assert wins == losses > 0


def test_equal_file_names_are_disambiguated_by_directory(agent_files):
    agents = ["ann/bot.py:SafeBot", "bo/bot.py:SafeBot", "bo/bot.py:SlowBot", " Rookie"]
    names = [reference.name for reference in resolve_agents(DUEL, agents, DUEL.rules())]
    assert names == ["ann/bot.py:SafeBot", "bo/bot.py:SafeBot", "bot.py:SlowBot", "rookie"]


def test_the_default_standings_list_the_shipped_agents(arena):
    result = arena("tournament", "cartpole", "--episodes", 2, "--jobs", 1)
    assert all(text in result.out for text in ("rating", "wins", "champion", "solver", "100.0%"))


@pytest.mark.parametrize(
    ("game", "expected_errors"),
    [
        ("duel", {"ann/bot.py:SlowBot": "took more than", "broken.py:Bot": "SyntaxError"}),
        ("snake", {"ann/bot.py:CrashingBot": "ZeroDivisionError"}),
    ],
)
def test_failing_bots_forfeit_and_the_tournament_continues(
    arena, agent_files, monkeypatch, game, expected_errors
):
    monkeypatch.setattr(subprocess_bot, "MOVE_TIMEOUT_SECONDS", 0.5)
    report, stderr = run_tournament(
        arena, game, ["rookie", *expected_errors], "--episodes", 2, "--jobs", 1
    )
    for agent, cause in expected_errors.items():
        assert get_pair_counts(report)["rookie", agent.removeprefix("ann/")] == (2, 0, 0)
        assert cause in stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--agent rookie", "2 to 1,000 agents"),
        ("--agent rookie --agent nobody", "Unknown duel agent"),
        ("--agent rookie --agent gone.py:Bot", "no file gone.py"),
        ("--episodes 0", "number of episodes"),
    ],
)
def test_invalid_arguments_get_a_one_line_error(arena, arguments, message):
    result = arena("tournament", "duel", *arguments.split())
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert message in result.err


def test_a_cluster_and_two_workers_give_the_serial_results(arena, agent_files, monkeypatch):
    distributed = pytest.importorskip("distributed")
    agents = ["ann/bot.py:SafeBot", "copy.safetensors"]
    flags = "--episodes", 4, "-o", "size=8"
    expected = run_tournament(arena, "duel", agents, *flags, "--jobs", 1)
    assert (
        expected[1] == "arena: copy.safetensors was trained with size=12, but plays with size=8.\n"
    )
    assert run_tournament(arena, "duel", agents, *flags, "--jobs", 2) == expected
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with distributed.LocalCluster(n_workers=0, processes=True, **loopback) as local_cluster:
        cluster_flags = "--cluster", local_cluster.scheduler_address
        assert "not both" in arena("tournament", "duel", "--jobs", 2, *cluster_flags).err
        with monkeypatch.context() as patch:
            patch.setattr(parallel, "CONNECT_TIMEOUT_SECONDS", 0.5)
            assert "no workers" in arena("tournament", "duel", *cluster_flags).err
        local_cluster.scale(1)
        assert run_tournament(arena, "duel", agents, *flags, *cluster_flags)[0] == expected[0]
        slow_agents = ["random", "ann/bot.py:SlowBot"]
        _, errors = run_tournament(
            arena, "duel", slow_agents, "--episodes", 1, "--move-timeout", 0.3, *cluster_flags
        )
        assert "took more than 0.3 s" in errors
        result = arena(
            "tournament",
            "duel",
            "--agent=random",
            "--agent=bo/bot.py:FileReadingBot",
            *cluster_flags,
        )
        assert result.status == 2
        assert "works here but not on the cluster" in result.err


def test_an_unresponsive_scheduler_is_named(arena, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(parallel, "CONNECT_TIMEOUT_SECONDS", 0.2)
    with socket.socket() as unlistening_socket:
        unlistening_socket.bind(("127.0.0.1", 0))
        result = arena(
            "tournament", "duel", "--cluster", f"127.0.0.1:{unlistening_socket.getsockname()[1]}"
        )
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert "No Dask scheduler answers" in result.err
