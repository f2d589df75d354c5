"""Attribution of games to people and agents."""

import csv
import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from agents.services.provider import LocalAgentProvider
from game.analysis.classroom import (
    find_conflicts,
    get_challenge_standings,
)
from game.analysis.hand_ins import (
    create_hand_in,
    import_replays,
    save_challenge_replays,
)
from game.analysis.leaderboard import get_leaderboard
from game.analysis.release import get_released_versions
from game.catalog import GAMES
from game.control.opponents import get_beaten_agents
from game.core.match import Match
from game.records.challenge import Challenge
from game.records.export import write_csv
from game.records.ledger import Ledger
from game.records.replay import record_replay
from game.records.replay_file import format_replay_json, parse_replay, save_replay
from game.records.setup import Setup
from game.services.agents import AgentInfo
from tests.support.replays import FIXTURE_DIRECTORY, SNAKE_SETUP, make_replay, record_par_game

PARK_SETUP = Setup.from_spec(GAMES["park"])
CHALLENGE = Challenge(PARK_SETUP, 10, 2)


def replace_last_player(replay, **changes):
    return replace(replay, players=(*replay.players[:-1], replace(replay.players[-1], **changes)))


def export_student_games(directory, computer, name, *seeds):
    student_ledger = Ledger(directory / f"{computer}.sqlite")
    student_ledger.store_replays(*(record_par_game(name, seed) for seed in seeds))
    return save_challenge_replays(
        create_hand_in(student_ledger, CHALLENGE, name), directory / "in", False
    )


def get_totals(ledger):
    return sorted(
        (entry.player, entry.total) for entry in get_challenge_standings(ledger, CHALLENGE)
    )


def test_a_copied_file_keeps_both_names_and_shows_the_conflict(arena, ledger, tmp_path):
    (original,) = export_student_games(tmp_path, "zoe", "Zoe", 10)
    export_student_games(tmp_path, "bo", "Bo", 10)  # the same solution, found independently
    (tmp_path / "in" / "adam.json").write_text(original.read_text().replace("Zoe", "Adam"))
    message = "Adam and Zoe handed in the same game on seed 10."
    for _ in range(2):
        assert message in arena("replay", tmp_path / "in", "--add").out
        assert ledger.get_game_counts() == {"Adam": 1, "Bo": 1, "Zoe": 1}
    assert message in arena("challenge", CHALLENGE.code).out
    report = json.loads(arena("challenge", CHALLENGE.code, "--json").out)
    assert report["conflicts"] == [{"players": ["Adam", "Zoe"], "message": message}]
    arena("challenge", CHALLENGE.code, "--csv", tmp_path / "leaderboard.csv")
    rows = csv.DictReader((tmp_path / "leaderboard.csv").read_text("utf-8-sig").splitlines())
    expected = {"Adam": "same game", "Bo": "", "Zoe": "same game"}
    assert {row["player"]: row["conflict"] for row in rows} == expected
    ledger.delete_player("Adam")
    assert find_conflicts(ledger, PARK_SETUP, CHALLENGE.seeds) == []


@pytest.mark.parametrize(("actions", "conflict_count"), [(b"\0\1" * 20, 1), (b"\1" * 40, 0)])
def test_a_long_real_time_copy_is_found_under_a_new_match_id(actions, conflict_count, ledger):
    for name in ("Zoe", "Adam"):
        ledger.store_if_new(replace_last_player(make_replay(**{name: 5}), actions=actions))
    assert len(find_conflicts(ledger, SNAKE_SETUP, [7])) == conflict_count


def test_students_with_the_default_name_keep_separate_totals(ledger, tmp_path):
    export_student_games(tmp_path, "first", "Player", 10)
    export_student_games(tmp_path, "second", "Player", 11)
    export_student_games(tmp_path, "third", "Player", 10, 11)
    ledger.store_replays(record_par_game("Player", 10))
    assert sum(file.is_new for file in import_replays(ledger, tmp_path / "in")) == 4
    assert sorted(total for _, total in get_totals(ledger)) == [21.7, 21.7, 21.7, 43.4]
    ledger.rename_player(get_challenge_standings(ledger, CHALLENGE)[0].player, "Cy")
    assert not any(file.is_new for file in import_replays(ledger, tmp_path / "in"))
    assert get_totals(ledger)[0] == ("Cy", 43.4)


def test_default_names_in_files_without_an_origin_are_separated_by_match(ledger, tmp_path):
    for seed in CHALLENGE.seeds:
        save_replay(record_par_game("Player", seed), tmp_path / "in" / f"{seed}.json")
    import_replays(ledger, tmp_path / "in")
    assert [total for _, total in get_totals(ledger)] == [21.7, 21.7]


def test_one_name_from_two_computers_is_a_conflict(ledger, tmp_path):
    export_student_games(tmp_path, "first", "Alex", 10)
    export_student_games(tmp_path, "second", "Alex", 11)
    import_replays(ledger, tmp_path / "in")
    (conflict,) = find_conflicts(ledger, PARK_SETUP, CHALLENGE.seeds)
    assert (conflict.players, conflict.summary) == (("Alex",), "shared name")


@pytest.mark.parametrize(("name", "variant"), [("Imogen", "imogen"), ("Zoë Li", "ZOË  LI")])
def test_names_ignore_letter_case(name, variant, arena, ledger):
    ledger.store_replays(record_par_game(name, 10))
    ledger.store_if_new(record_par_game(variant, 11))
    assert get_totals(ledger) == [(name, 43.4)]
    assert len(ledger.get_results(player=variant)) == 2
    assert arena("players", "--rename", variant, name.upper(), "--yes").status == 0
    assert ledger.get_game_counts() == {name.upper(): 2}
    assert arena("players", "--delete", variant, "--yes").status == 0
    assert variant.encode() not in ledger.database.path.read_bytes()


def test_migration_merges_spellings_and_keeps_every_game(tmp_path):
    path = shutil.copy(FIXTURE_DIRECTORY / "ledger-1.sqlite", tmp_path / "old.sqlite")
    with closing(sqlite3.connect(path, autocommit=True)) as db:
        rows = db.execute("SELECT id FROM results WHERE kind = 'human' ORDER BY id").fetchall()
        db.execute("UPDATE results SET player = 'ada' WHERE kind = 'human'")
        db.execute("UPDATE results SET player = 'Ada' WHERE id = ?", rows[0])
        expected = db.execute("SELECT id, score, match FROM results ORDER BY id DESC").fetchall()
    ledger = Ledger(path)
    assert ledger.get_game_counts() == {"Ada": len(rows)} and len(rows) > 1
    assert [(result.id, result.score, result.match) for result in ledger.get_results()] == expected


def test_a_read_only_format_1_ledger_is_readable(tmp_path, monkeypatch):
    path = shutil.copy(FIXTURE_DIRECTORY / "ledger-1.sqlite", tmp_path / "old.sqlite")
    connect = sqlite3.connect  # file permissions do not restrict the root user
    monkeypatch.setattr(
        sqlite3,
        "connect",
        lambda file, **kwargs: connect(f"file:{file}?mode=ro", uri=True, **kwargs),
    )
    assert Ledger(path).get_results()
    assert path.read_bytes() == (FIXTURE_DIRECTORY / "ledger-1.sqlite").read_bytes()


def test_a_retrained_agent_has_a_separate_row(ledger):
    for version, score in (("old", 80), ("new", 3), ("new", 5)):
        ledger.store_replays(replace_last_player(make_replay(mine=score), agent_version=version))
    rows = [
        (row.label, row.best_score, row.game_count) for row in get_leaderboard(ledger, SNAKE_SETUP)
    ]
    assert rows == [("mine (v1)", 80, 1), ("mine (v2)", 5, 2)]
    standings = get_challenge_standings(ledger, Challenge(SNAKE_SETUP, 7))
    assert [(entry.player, entry.total) for entry in standings] == [
        ("mine (v1)", 80),
        ("mine (v2)", 5),
    ]


def test_unversioned_results_join_only_a_released_versions_row(ledger):
    for version, score in (("", 9), (get_released_versions("snake", "rookie")["rookie"], 3)):
        for name in ("mine", "rookie"):
            ledger.store_replays(
                replace_last_player(make_replay(**{name: score}), agent_version=version)
            )
    rows = {
        row.label: (row.best_score, row.mean_score) for row in get_leaderboard(ledger, SNAKE_SETUP)
    }
    assert rows == {"rookie": (9, 6), "mine (v1)": (9, 9), "mine (v2)": (3, 3)}


def test_a_win_over_an_earlier_version_does_not_count(ledger):
    ledger.store_replays(replace_last_player(make_replay(Ada=2, mine=1), agent_version="old"))
    for version, expected in (("old", {"mine"}), ("new", set())):
        agents = [AgentInfo("mine", "", is_shipped=False, version=version)]
        assert get_beaten_agents(ledger, SNAKE_SETUP, "Ada", agents) == expected


def test_a_recorded_round_stores_the_listed_agent_version(ledger):
    spec, agent_provider = SNAKE_SETUP.spec, LocalAgentProvider()
    expected = {
        agent.name: agent.version for agent in agent_provider.list_agents(spec, SNAKE_SETUP.rules)
    }["rookie"]
    replay = record_replay(
        Match(
            spec,
            SNAKE_SETUP.rules,
            7,
            [agent_provider.load_entrant(spec, "rookie", SNAKE_SETUP.rules)],
        )
    )
    id, _ = ledger.store_if_new(parse_replay(format_replay_json(replay)))
    assert ledger.get_replay(id).players[0].agent_version == expected != ""


def test_an_unverified_champion_earns_no_row_win_or_beaten_mark(ledger):
    ledger.store_if_new(make_replay(Ada=2, champion=1))
    assert [(row.player, row.wins) for row in get_leaderboard(ledger, SNAKE_SETUP)] == [("Ada", 0)]
    assert [
        entry.player for entry in get_challenge_standings(ledger, Challenge(SNAKE_SETUP, 7))
    ] == ["Ada"]
    assert ledger.get_beaten_agents(SNAKE_SETUP, "Ada") == set()
    ledger.database.write(lambda db: db.execute("INSERT INTO agent_checks VALUES (2, TRUE)"))
    rows = [(row.player, row.wins) for row in get_leaderboard(ledger, SNAKE_SETUP)]
    assert rows == [("Ada", 1), ("champion", 0)]
    assert ledger.get_beaten_agents(SNAKE_SETUP, "Ada") == {"champion"}


@pytest.mark.parametrize("name", ["Bob;=1+1", "Bob; @x", 'Bob;"=1+1'])
def test_no_formula_follows_a_semicolon_in_csv(name, ledger, tmp_path):
    ledger.store_replays(make_replay(**{name: 1}))
    write_csv(ledger, tmp_path / "scores.csv")
    lines = (tmp_path / "scores.csv").read_text("utf-8-sig").splitlines()
    assert ',"Bob;' in lines[1]
    assert next(csv.DictReader(lines))["player"] == name.replace(";", ";'")
    cells = next(csv.reader(lines[1:], delimiter=";"))
    assert not any(cell.strip(' "').startswith(("=", "@")) for cell in cells)
