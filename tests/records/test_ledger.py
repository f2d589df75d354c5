import csv
import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import pytest

from game.analysis.leaderboard import get_leaderboard, list_setups, select_setup
from game.catalog import GAMES
from game.core.errors import ArenaError
from game.records.database import FORMAT_VERSION
from game.records.export import COLUMNS, format_scores_json, write_csv
from game.records.ledger import Ledger
from game.records.names import DELETED_PLAYER, validate_player_name
from game.records.replay import verify_replay
from game.records.setup import Setup
from tests.stress.ledger_writers import kill_writers, store_concurrently
from tests.support.replays import (
    FIXTURE_DIRECTORY,
    SNAKE_SETUP,
    SPECIAL_CHARACTER_NAMES,
    make_replay,
    record_par_game,
)

SLOW_SETUP = replace(SNAKE_SETUP, pace="slow")
SMALL_SETUP = Setup.from_spec(GAMES["snake"], {"size": 6})


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_ledger_of_each_format_opens_and_verifies(version, tmp_path):
    ledger = Ledger(
        shutil.copy(FIXTURE_DIRECTORY / f"ledger-{version}.sqlite", tmp_path / "old.sqlite")
    )
    assert {result.setup.game for result in ledger.get_results()} >= {"snake", "park", "duel"}
    for result in ledger.get_results():
        verify_replay(ledger.get_replay(result.id))
    assert ledger.get_result(*ledger.store_replays(record_par_game())).score == 21.7


@pytest.mark.parametrize("writer_count", [1, 4])
def test_killed_writers_lose_no_acknowledged_round(writer_count, tmp_path):
    acknowledged_count, lost_count = kill_writers(
        tmp_path / "ledger.sqlite", 12, writer_count, max_delay_seconds=0.03
    )
    assert acknowledged_count >= 3 and lost_count == 0


def test_four_processes_can_create_one_ledger_concurrently(tmp_path):
    assert store_concurrently(tmp_path / "ledger.sqlite", rounds_per_writer=10) == 40


def test_reading_creates_no_file(ledger, home):
    assert (
        ledger.get_results() == []
        and list_setups(ledger) == []
        and format_scores_json(ledger) == "[]\n"
    )
    assert not home.exists()


@pytest.mark.parametrize("corrupt", [lambda content: b"junk" * 500, lambda content: content[:5000]])
def test_a_corrupt_ledger_is_backed_up(corrupt, ledger, home):
    ledger.store_replays(make_replay(Ada=1))
    damaged = corrupt(ledger.database.path.read_bytes())
    ledger.database.path.write_bytes(damaged)
    ledger.store_replays(make_replay(Ada=2))
    (backup,) = home.glob("*damaged*")
    assert backup.read_bytes() == damaged and backup.name in ledger.pop_notice()
    assert [result.score for result in ledger.get_results()] == [2]
    assert ledger.pop_notice() is None


def test_a_newer_ledger_is_refused_and_untouched(ledger):
    ledger.store_replays(make_replay(Ada=1))
    with closing(sqlite3.connect(ledger.database.path)) as db:
        db.execute("PRAGMA user_version = 99")
    before = ledger.database.path.read_bytes()
    for operation in (ledger.get_results, lambda: ledger.store_replays(make_replay(Ada=2))):
        with pytest.raises(ArenaError, match="format 99"):
            operation()
    assert ledger.database.path.read_bytes() == before


def test_an_unwritable_directory_is_reported(ledger, home):
    home.write_text("a file where the directory should be")
    with pytest.raises(ArenaError, match=r"Cannot write the scores.*ARENA_HOME"):
        ledger.store_replays(make_replay(Ada=1))


def test_listing_scores_loads_neither_numba_nor_pygame(ledger):
    ledger.store_replays(record_par_game(), make_replay(Ada=1, random=0))
    script = (
        "import sys; from game.cli.scores import show_scores;"
        "from agents.services.provider import LocalAgentProvider;"
        "show_scores(None, None, False, None, False, LocalAgentProvider());"
        "assert not {'numba', 'pygame'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=FIXTURE_DIRECTORY.parents[2], check=True)


def test_leaderboards_are_separated_by_setup(ledger):
    ids = ledger.store_replays(
        make_replay(Ada=5),
        make_replay(Ada=9),
        make_replay(Ada=9),
        make_replay(Bo=9),
        make_replay(Cy=1),
    )
    ledger.store_replays(
        make_replay(SLOW_SETUP, Ada=50, rookie=20), make_replay(SMALL_SETUP, Ada=30)
    )
    ledger.store_replays(make_replay(Ada=60, ending="quit"), make_replay(Ada=70, assisted=True))
    ledger.store_replays(make_replay(replace(SNAKE_SETUP, rules_version=0), Ada=80))
    rows = [
        (s.rank, s.player, s.kind, s.best_score, s.game_count)
        for s in get_leaderboard(ledger, SNAKE_SETUP)
    ]
    assert rows == [
        (1, "rookie", "agent", 20, 1),
        (2, "Ada", "human", 9, 3),
        (2, "Bo", "human", 9, 1),
        (4, "Cy", "human", 1, 1),
    ]
    assert (
        get_leaderboard(ledger, SNAKE_SETUP)[1].best_id
        == ledger.get_personal_best(SNAKE_SETUP, "Ada").id
        == ids[1]
    )
    assert list_setups(ledger)[1:] == [SNAKE_SETUP, SMALL_SETUP, SLOW_SETUP]
    assert [
        ledger.get_personal_best(setup, "Ada").score
        for setup in (SNAKE_SETUP, SLOW_SETUP, SMALL_SETUP)
    ] == [
        9,
        50,
        30,
    ]


def test_a_person_and_an_agent_may_share_a_name(ledger):
    agent = make_replay(champion=141)
    person = replace(agent, players=(replace(agent.players[0], kind="human"),))
    ledger.store_replays(agent, person)
    assert ledger.delete_player("champion") == 1
    assert [result.kind for result in ledger.get_results()] == ["agent"]


def test_the_selected_setup_is_the_default_or_else_the_latest(ledger):
    ledger.store_replays(make_replay(SLOW_SETUP, Ada=1), make_replay(SMALL_SETUP, Ada=1))
    spec = GAMES["snake"]
    assert select_setup(ledger, spec, "Ada", {}, None) == SMALL_SETUP
    assert select_setup(ledger, spec, "Ada", {"size": 12}, None) == SLOW_SETUP
    assert select_setup(ledger, spec, "Ada", {"size": 12}, "normal") == SNAKE_SETUP
    ledger.store_replays(make_replay(Ada=1), make_replay(SMALL_SETUP, Ada=1))
    assert select_setup(ledger, spec, "Ada", {}, None) == SNAKE_SETUP


def test_beating_an_agent_requires_an_unassisted_match_win(ledger):
    ledger.store_replays(
        make_replay(Ada=1, random=0),
        make_replay(Ada=1, level=1),
        make_replay(SMALL_SETUP, Ada=1, other=0),
    )
    ledger.store_replays(
        make_replay(Ada=1, hinted=0, assisted=True), make_replay(Ada=1, resigned=1, ending="quit")
    )
    ledger.store_replays(
        make_replay(Ada=1, decided=0, ending="quit")
    )  # quit after the agent had lost
    ledger.store_replays(make_replay(Ada=1, unfinished=0, round_count=3))
    for agent, scores in (("rookie", (2, 0, 2)), ("expert", (2, 0, 0)), ("early", (2, 2))):
        ledger.store_replays(
            *(
                make_replay(match_id=agent, round_count=3, Ada=score, **{agent: 1})
                for score in scores
            )
        )
    assert ledger.get_beaten_agents(SNAKE_SETUP, "Ada") == {"random", "rookie", "early", "decided"}


def test_iterate_games_filters_by_player_game_and_assistance(ledger):
    ledger.store_replays(
        make_replay(rookie=1, Ada=2),
        make_replay(Ada=3, assisted=True),
        make_replay(Bo=4),
        record_par_game(),
    )
    ((replay, index),) = ledger.iterate_games("snake", "Ada")
    assert replay.players[index].outcome.score == 2


def test_renaming_merges_and_deleting_keeps_other_players(ledger):
    ledger.store_replays(
        make_replay(Ada=1), make_replay(Adda=2, random=0), make_replay(Ada=3, Bo=4)
    )
    assert ledger.rename_player("Adda", "Ada") == 1
    assert ledger.get_game_counts() == {"Bo": 1, "Ada": 3}
    assert ledger.delete_player("Ada") == 3
    assert [result.player for result in ledger.get_results()] == ["Bo", DELETED_PLAYER]
    assert [standing.player for standing in get_leaderboard(ledger, SNAKE_SETUP)] == ["Bo"]
    assert b"Ada" not in ledger.database.path.read_bytes()
    ledger.delete_player("Bo")
    assert ledger.query("SELECT count(*) FROM actions") == [(0,)]


@pytest.mark.parametrize(
    "name", ["", "  ", "x" * 201, "a\nb", "\x1b[2J", "a\u202eb", "\ud800"], ids=ascii
)
def test_an_invalid_name_is_rejected(name):
    with pytest.raises(ArenaError):
        validate_player_name(name)


def test_a_name_is_stripped_and_normalized():
    assert validate_player_name(" Zoe\u0308 ") == "Zo\u00eb"


def test_exports_preserve_names_and_escape_formulas(ledger, tmp_path):
    names = [*SPECIAL_CHARACTER_NAMES, "+1", "-1", "@x"]
    ledger.store_replays(*(make_replay(**{name: -0.3}) for name in names))
    rows = json.loads(format_scores_json(ledger))
    assert [row["player"] for row in rows] == names and tuple(rows[0]) == COLUMNS
    assert rows[0]["options"] == {"size": 12, "moves": None} and rows[0]["assisted"] is False
    write_csv(ledger, tmp_path / "scores.csv")
    with (tmp_path / "scores.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = list(csv.DictReader(file))
    assert [row["player"] for row in cells] == [
        "'=1+1",
        *SPECIAL_CHARACTER_NAMES[1:],
        "'+1",
        "'-1",
        "'@x",
    ]
    assert cells[0]["score"] == "-0.3"
