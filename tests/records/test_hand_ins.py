import json
import shutil

import pytest

from game.analysis.hand_ins import find_imported_challenges, import_replays
from game.catalog import GAMES
from game.records.challenge import Challenge
from game.records.hand_in import HandIn, save_hand_in
from game.records.ledger import Ledger
from game.records.replay_file import save_replay
from game.records.setup import Setup
from tests.support.replays import record_par_game, record_random_round

CHALLENGE = Challenge(Setup.from_spec(GAMES["park"]), 10, 2)


def write_hand_in(path, name="Student1"):
    save_hand_in(HandIn(CHALLENGE, tuple(record_par_game(name, s) for s in CHALLENGE.seeds)), path)
    return path


def test_one_file_carries_every_round_to_the_teachers_board(arena, tmp_path, monkeypatch):
    challenge, path = Challenge(Setup.from_spec(GAMES["mountaincar"]), 10, 2), tmp_path / "a.JSON"
    Ledger().store_replays(*(record_random_round("mountaincar", "Zoë", seed=s) for s in (10, 11)))
    save_arguments = "challenge", challenge.code, "--save", path, "--player", "Zoë"
    assert [arena(*save_arguments).status for _ in range(2)] == [0, 0] and path.is_file()
    monkeypatch.setenv("ARENA_HOME", str(tmp_path / "teacher"))
    assert "Added 2 replays" in arena("replay", path, "--add").out
    assert "already here" in arena("replay", path, "--add").out
    report = json.loads(arena("challenge", challenge.code, "--json").out)
    assert [(row["player"], row["scores"]) for row in report["board"]] == [("Zoë", [-200, -200])]
    ladder = {row["player"]: row["total"] for row in report["ladder"]}
    assert ladder["random"] == -400 < ladder["solver"]
    assert "solver" in arena("challenge", challenge.code).out
    path.write_text("notes")
    assert arena(*save_arguments).status == 2 and path.read_text() == "notes"


@pytest.mark.parametrize(
    ("field_path", "value", "expected_message"),
    [
        (("replays", 1, "players", 0, "score"), 24, "Round 2: The replay of Student1 does not"),
        (("replays", 1, "seed"), 12, "Replay 2 is not a game of the challenge"),
        (("replays", 0), 5, "Replay 1: This is not a replay"),
        (("replays",), [], "1 to 50 replays"),
        (("challenge",), CHALLENGE.code[:-1], "has a mistake"),
        (("version",), 2, "hand-in format 2"),
    ],
)
def test_an_invalid_hand_in_adds_nothing(ledger, tmp_path, field_path, value, expected_message):
    path = write_hand_in(tmp_path / "a.json")
    parent = fields = json.loads(path.read_text())
    for key in field_path[:-1]:
        parent = parent[key]
    parent[field_path[-1]] = value
    path.write_text(json.dumps(fields))
    (result,) = import_replays(ledger, path)
    assert expected_message in result.error_message and not ledger.get_results()


def test_a_platforms_zip_is_imported_with_its_members_named(ledger, tmp_path):
    export = tmp_path / "export"
    write_hand_in(export / "student1_1_assignsubmission_file" / "a.json")
    write_hand_in(tmp_path / "inner" / "b.json", "Student2")
    shutil.make_archive(export / "student2", "zip", tmp_path / "inner")
    save_replay(record_par_game("Student3", 11), export / "released-format.json")
    (export / "essay.pdf").write_bytes(b"%PDF\xff")
    (export / "__MACOSX").mkdir()
    (export / "__MACOSX" / "a.json").write_text("")
    shutil.make_archive(export, "zip", export)
    results = import_replays(ledger, path := export.with_suffix(".zip"))
    (message,) = (result.error_message for result in results if result.error_message)
    assert message.startswith(f"{path / 'essay.pdf'}: This is not a hand-in")
    assert ledger.get_game_counts() == {"Student1": 2, "Student2": 2, "Student3": 1}
    assert find_imported_challenges(ledger, results) == [CHALLENGE]
