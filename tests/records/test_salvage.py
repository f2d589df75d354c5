import json
import random
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from game.analysis.leaderboard import get_leaderboard
from game.catalog import GAMES
from game.core.errors import ArenaError
from game.records.challenge import Challenge
from game.records.export import format_scores_json, write_csv, write_json
from game.records.ledger import Ledger
from game.records.setup import Setup
from tests.support.replays import FIXTURE_DIRECTORY, SNAKE_SETUP, make_replay

PAGE_SIZE = 4096
GAME_COUNT = 1000


def replace_actions(replay, actions):
    return replace(replay, players=tuple(replace(p, actions=actions) for p in replay.players))


@pytest.fixture(scope="module")
def intact_ledger(tmp_path_factory):
    """A ledger whose first game spans overflow pages."""
    ledger = Ledger(tmp_path_factory.mktemp("intact_ledger") / "ledger.sqlite")
    replays = [make_replay(seed=seed, Zoë=seed / 4 - 9) for seed in range(GAME_COUNT)]
    replays[0] = replace_actions(replays[0], random.Random(0).randbytes(20_000))
    ledger.store_replays(*replays)
    return ledger


def get_root_page(ledger, name):
    return ledger.query("SELECT rootpage FROM sqlite_schema WHERE name = ?", name)[0][0]


def get_last_child(content, page):
    """Return the page number in an interior page's right-most pointer."""
    return int.from_bytes(content[(page - 1) * PAGE_SIZE + 8 :][:4])


def get_cell_count(content, page):
    return int.from_bytes(content[(page - 1) * PAGE_SIZE + 3 :][:2])


def patch_bytes(content, offset, replacement):
    return content[:offset] + replacement + content[offset + len(replacement) :]


def zero_page(content, page):
    return patch_bytes(content, (page - 1) * PAGE_SIZE, bytes(PAGE_SIZE))


def write_ledger_file(ledger, content):
    ledger.database.path.parent.mkdir(parents=True, exist_ok=True)
    ledger.database.path.write_bytes(content)


def assert_fully_recovered(ledger, intact_ledger, damaged):
    assert get_leaderboard(ledger, SNAKE_SETUP) == get_leaderboard(intact_ledger, SNAKE_SETUP)
    assert ledger.get_replay(1) == intact_ledger.get_replay(1)
    assert format_scores_json(ledger) == format_scores_json(intact_ledger)
    (backup,) = ledger.database.path.parent.glob("*damaged*")
    notice = ledger.pop_notice()
    assert backup.read_bytes() == damaged and backup.name in notice
    assert "every score (1,000 games)" in notice
    assert ledger.query("PRAGMA integrity_check") == [("ok",)]
    assert ledger.query("PRAGMA foreign_key_check") == []
    assert ledger.store_if_new(intact_ledger.get_replay(500)) == (500, False)


@pytest.mark.parametrize("name", ["results_by_player", "results", "actions", "rounds", "rulesets"])
def test_a_zeroed_root_page_loses_no_game(name, ledger, intact_ledger):
    damaged = zero_page(
        intact_ledger.database.path.read_bytes(), get_root_page(intact_ledger, name)
    )
    write_ledger_file(ledger, damaged)
    assert_fully_recovered(ledger, intact_ledger, damaged)


@pytest.mark.parametrize(
    "corrupt",
    [
        pytest.param(lambda content: patch_bytes(content, 0, bytes(100)), id="header"),
        pytest.param(lambda content: zero_page(content, 1), id="first page"),
        pytest.param(lambda content: patch_bytes(content, 60, bytes(4)), id="zero version"),
        pytest.param(lambda content: patch_bytes(content, 60, b"junk"), id="invalid version"),
        pytest.param(lambda content: patch_bytes(content, 44, b"junk"), id="schema format"),
        pytest.param(lambda content: content.replace(b"moves INT", b"mXves INT"), id="schema"),
    ],
)
def test_a_corrupt_header_or_schema_loses_no_game(corrupt, ledger, intact_ledger):
    damaged = corrupt(intact_ledger.database.path.read_bytes())
    write_ledger_file(ledger, damaged)
    assert_fully_recovered(ledger, intact_ledger, damaged)


def test_lost_rounds_are_reconstructed(ledger, intact_ledger):
    content = intact_ledger.database.path.read_bytes()
    write_ledger_file(
        ledger, zero_page(content, get_last_child(content, get_root_page(intact_ledger, "rounds")))
    )
    assert ledger.get_replay(GAME_COUNT) == intact_ledger.get_replay(GAME_COUNT)
    assert ledger.pop_notice()
    assert ledger.store_if_new(intact_ledger.get_replay(GAME_COUNT)) == (GAME_COUNT, False)


def test_a_zeroed_results_page_loses_only_its_rows(ledger, intact_ledger):
    content = intact_ledger.database.path.read_bytes()
    page = get_last_child(content, get_root_page(intact_ledger, "results"))
    expected_count = GAME_COUNT - get_cell_count(content, page)
    write_ledger_file(ledger, zero_page(content, page))
    assert ledger.get_results() == intact_ledger.get_results()[-expected_count:]
    assert f"{expected_count} games of at most 1,000" in ledger.pop_notice()
    assert ledger.store_replays(make_replay(Ada=1)) == [GAME_COUNT + 1]


def test_a_game_that_lost_its_actions_keeps_its_score(ledger, intact_ledger):
    content = intact_ledger.database.path.read_bytes()
    page = get_last_child(content, get_root_page(intact_ledger, "actions"))
    write_ledger_file(ledger, zero_page(content, page))
    with pytest.raises(ArenaError, match="no replay"):
        ledger.get_replay(GAME_COUNT)
    assert f"{get_cell_count(content, page)} without a replay" in ledger.pop_notice()
    assert ledger.get_results() == intact_ledger.get_results()


def test_a_truncated_last_page_is_detected(ledger, intact_ledger):
    write_ledger_file(ledger, intact_ledger.database.path.read_bytes()[:-100])
    assert len(ledger.get_results()) > GAME_COUNT * 0.95
    assert ledger.pop_notice()


def test_a_damaged_format_1_ledger_is_salvaged(ledger, tmp_path):
    expected = Ledger(shutil.copy(FIXTURE_DIRECTORY / "ledger-1.sqlite", tmp_path / "old.sqlite"))
    write_ledger_file(ledger, zero_page((FIXTURE_DIRECTORY / "ledger-1.sqlite").read_bytes(), 1))
    assert ledger.get_results() == expected.get_results() != []
    assert all(ledger.get_replay(r.id) == expected.get_replay(r.id) for r in expected.get_results())
    assert all(ledger.get_results(player=name.upper()) for name in expected.get_game_counts())


def test_salvage_does_not_restore_deleted_rows(ledger, intact_ledger):
    write_ledger_file(ledger, intact_ledger.database.path.read_bytes())
    with closing(sqlite3.connect(ledger.database.path, autocommit=True)) as db:
        db.execute("PRAGMA secure_delete = OFF")
        db.execute("DELETE FROM results WHERE id > 10")
    page = get_root_page(ledger, "rulesets")
    write_ledger_file(ledger, zero_page(ledger.database.path.read_bytes(), page))
    assert len(ledger.get_results()) == 10


def test_a_damaged_newer_ledger_is_untouched(ledger, intact_ledger):
    damaged = patch_bytes(intact_ledger.database.path.read_bytes(), 60, (99).to_bytes(4))[:20_000]
    write_ledger_file(ledger, damaged)
    with pytest.raises(ArenaError, match="format 99"):
        ledger.get_results()
    assert ledger.database.path.read_bytes() == damaged


def test_concurrent_writers_salvage_once_and_lose_nothing(ledger, intact_ledger, home):
    write_ledger_file(ledger, zero_page(intact_ledger.database.path.read_bytes(), 1))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda score: Ledger().store_replays(make_replay(Ada=score)), range(4)))
    assert len(ledger.get_results()) == GAME_COUNT + 4
    assert len(list(home.glob("*damaged*"))) == 1


@pytest.mark.parametrize("remaining_fraction", [0, 0.01, 0.7])
def test_a_truncated_ledger_never_replaces_a_full_export(
    remaining_fraction, arena, ledger, intact_ledger, tmp_path
):
    content = intact_ledger.database.path.read_bytes()
    write_ledger_file(ledger, content)
    scores, leaderboard, json_path = (
        tmp_path / n for n in ("scores.csv", "leaderboard.csv", "scores.json")
    )
    commands = [
        ("scores", "--csv", scores, "--overwrite"),
        (
            "challenge",
            Challenge(SNAKE_SETUP, GAME_COUNT - 2, 2).code,
            "--csv",
            leaderboard,
            "--overwrite",
        ),
    ]
    assert [arena(*command).status for command in commands] == [0, 0]
    write_json(ledger, json_path)
    expected = [path.read_bytes() for path in (scores, leaderboard, json_path)]
    write_ledger_file(ledger, content[: int(len(content) * remaining_fraction)])
    for command in commands * 2:
        output = arena(*command)
        assert output.status == 2 and "not replaced" in output.err and "Saved" not in output.out
    with pytest.raises(ArenaError, match="not replaced"):
        write_json(ledger, json_path, overwrite=True)
    assert [path.read_bytes() for path in (scores, leaderboard, json_path)] == expected
    assert len(ledger.get_results()) >= GAME_COUNT * (remaining_fraction - 0.15)


def test_filtering_renaming_and_deleting_may_shrink_an_export(ledger, tmp_path):
    ledger.store_replays(
        make_replay(Ada=1, random=0),
        make_replay(Bo=2),
        make_replay(Setup.from_spec(GAMES["park"]), Cy=3),
    )
    csv_path, json_path = tmp_path / "scores.csv", tmp_path / "scores.json"
    write_csv(ledger, csv_path)
    write_json(ledger, json_path)
    ledger.delete_player("Ada")
    ledger.rename_player("Bo", "Bob")
    write_csv(ledger, csv_path, "snake", overwrite=True)
    write_json(ledger, json_path, "snake", overwrite=True)
    assert len(csv_path.read_bytes().splitlines()) == 2
    assert [row["player"] for row in json.loads(json_path.read_bytes())] == ["Bob"]
