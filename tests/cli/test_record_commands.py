import io
import json
import sys

import pytest

from game.records.ledger import Ledger
from game.records.replay_file import format_replay_json
from game.records.settings import Settings
from tests.support.replays import SPECIAL_CHARACTER_NAMES, record_par_game, record_random_round


@pytest.fixture
def ledger():
    return Ledger()


@pytest.fixture
def run_command(arena, monkeypatch):
    def run_command(*arguments, stdin_text="", status=0):
        monkeypatch.setattr(sys, "stdin", io.StringIO(stdin_text))
        result = arena(*arguments)
        assert result.status == status, result.err
        return result.err if status else result.out

    return run_command


def test_player_names_are_printed_verbatim(run_command, ledger):
    ids = ledger.store_replays(*map(record_par_game, SPECIAL_CHARACTER_NAMES))
    outputs = (
        run_command("scores"),
        run_command("players"),
        run_command("challenge", "park", "--seed", 7),
    )
    for id, name in zip(ids, SPECIAL_CHARACTER_NAMES, strict=True):
        assert all(name in board for board in outputs)
        assert f"{name}: 21.7 points in 23 moves" in run_command("replay", id, "--verify")


def test_scores_can_be_filtered(run_command, ledger):
    ledger.store_replays(
        record_par_game(),
        record_par_game("Bo"),
        record_random_round("snake", "Ada", "random", rules={"size": 6}),
    )
    filters = (), ("snake",), ("--player", "Ada"), ("snake", "-o", "size=8")
    assert [
        len(json.loads(run_command("scores", *arguments, "--json"))) for arguments in filters
    ] == [
        4,
        2,
        2,
        0,
    ]
    assert "No games" in run_command("scores", "cartpole")


def test_compare_runs_agents_on_the_players_seeds(run_command, ledger, tmp_path):
    for seed in range(5):
        ledger.store_replays(
            record_random_round("frozenlake", "Ada", seed=seed, rules={"is_slippery": False})
        )
    report = json.loads(run_command("compare", "frozenlake", "--json"))
    assert (report["player"], report["seeds"]) == ("Ada", [0, 1, 2, 3, 4])
    solver = next(agent for agent in report["agents"] if agent["agent"] == "solver")
    assert solver["scores"] == [1] * 5
    assert report["sentence"] in run_command(
        "compare", "frozenlake", "--plot", tmp_path / "chart.png"
    )
    assert (tmp_path / "chart.png").read_bytes().startswith(b"\x89PNG")


def test_a_saved_replay_imports_into_another_ledger(run_command, ledger, tmp_path, monkeypatch):
    run_command(
        "replay", *ledger.store_replays(record_par_game()), "--save", tmp_path / "in" / "ada.json"
    )
    (tmp_path / "in" / "bo.json").write_text(
        format_replay_json(record_par_game("Bo")).replace("21.7", "30")
    )
    monkeypatch.setenv("ARENA_HOME", str(tmp_path / "teacher"))
    assert "bo.json: The replay of Bo does not" in run_command(
        "replay", tmp_path / "in", "--add", status=2
    )
    assert "already here" in run_command("replay", tmp_path / "in" / "ada.json", "--add")
    assert [row["player"] for row in json.loads(run_command("scores", "--json"))] == ["Ada"]


def test_a_challenge_code_round_trips(run_command):
    challenge = json.loads(
        run_command("challenge", "snake", "-o", "size=8", "--rounds", 3, "--json")
    )
    assert json.loads(run_command("challenge", challenge["code"].lower(), "--json")) == challenge
    assert len(challenge["seeds"]) == 3 and challenge["options"]["size"] == 8


def test_rename_and_delete_require_confirmation(run_command, ledger):
    ledger.store_replays(record_par_game())
    Settings(player="Ada").save()
    for stdin_text in ("", "\n", "no\n"):
        run_command("players", "--delete", "Ada", stdin_text=stdin_text, status=2)
        run_command("players", "--rename", "Ada", "Bo", stdin_text=stdin_text, status=2)
    run_command("players", "--rename", "Ada", "Bo", stdin_text="Y\n")
    assert ledger.get_game_counts() == {"Bo": 1}
    assert Settings.load().player == "Bo"
    run_command("players", "--delete", "Bo", "--yes")
    assert Settings.load().player == "Player"
    assert ledger.get_game_counts() == {}


@pytest.mark.parametrize(
    ("command", "expected_message"),
    [
        ("replay 99 --verify", "No stored game has the id 99"),
        ("replay 9999999999999999999 --verify", "No stored game"),
        ("replay missing.json --add", "Cannot read missing.json"),
        ("replay 1 --verify --add", "only one of"),
        ("scores snake --pace warp", "Unknown pace"),
        ("compare duel", "arena scores duel"),
        ("compare park --player Nobody", "Unknown player 'Nobody'. Choose from: Ada"),
        ("challenge duel", "needs an opponent"),
        ("challenge SNAKE-1234", "mistake"),
        ("players --delete Nobody", "Unknown player"),
    ],
)
def test_a_usage_error_prints_one_line(command, expected_message, run_command, ledger):
    ledger.store_replays(record_par_game())
    (line,) = run_command(*command.split(), status=2).splitlines()
    assert expected_message in line
