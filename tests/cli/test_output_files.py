"""Flags that write a file, and their --overwrite."""

import csv
import json
from datetime import date

import pytest
from PIL import Image

from game.records.ledger import Ledger
from tests.support.replays import record_par_game


@pytest.fixture(autouse=True)
def stored_games():
    Ledger().store_replays(record_par_game("Ada"), record_par_game("Bo"))


def read_csv(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_scores_csv_has_a_row_per_game(arena, tmp_path):
    assert arena("scores", "park", "--csv", tmp_path / "a.csv").status == 0
    rows = [(row["player"], row["score"]) for row in read_csv(tmp_path / "a.csv")]
    assert rows == [("Ada", "21.7"), ("Bo", "21.7")]


def test_challenge_csv_has_a_row_per_player(arena, tmp_path):
    assert arena("challenge", "park", "--seed", 7, "--csv", tmp_path / "a.csv").status == 0
    rows = {(row["rank"], row["player"], row["seed 7"]) for row in read_csv(tmp_path / "a.csv")}
    assert rows == {("1", "Ada", "21.7"), ("1", "Bo", "21.7")}


def test_challenge_save_writes_only_the_named_players_replay(arena, tmp_path):
    arena("challenge", "park", "--seed", 7, "--player", "Bo", "--save", tmp_path / "output")
    (path,) = (tmp_path / "output").iterdir()
    assert [player["name"] for player in json.loads(path.read_bytes())["players"]] == ["Bo"]


def test_the_daily_challenge_has_the_dates_seed_and_the_given_pace(arena):
    challenge = json.loads(arena("challenge", "snake", "--daily", "--pace", "fast", "--json").out)
    assert (challenge["seeds"], challenge["pace"]) == ([int(f"{date.today():%Y%m%d}00")], "fast")


def test_replay_video_writes_an_animation(arena, tmp_path):
    assert arena("replay", 1, "--video", tmp_path / "a.gif").status == 0
    with Image.open(tmp_path / "a.gif") as image:
        assert image.n_frames > 23  # at least one for each move


@pytest.mark.parametrize(
    ("command", "file_name"),
    [
        ("scores --csv", "a.csv"),
        ("challenge park --seed 7 --csv", "a.csv"),
        ("replay 1 --save", "a.json"),
        ("compare park --player Ada --plot", "a.png"),
    ],
)
def test_an_existing_file_is_replaced_only_with_overwrite(arena, tmp_path, command, file_name):
    path = tmp_path / file_name
    path.write_bytes(b"original")
    assert (arena(*command.split(), path).status, path.read_bytes()) == (2, b"original")
    assert arena(*command.split(), path, "--overwrite").status == 0
    assert path.read_bytes() != b"original"
