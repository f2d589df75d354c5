"""The scores of the user's agents, and renaming and deleting them."""

import shutil
from dataclasses import replace

import pytest

from agents.services.provider import LocalAgentProvider
from agents.storage import paths
from agents.storage.names import NameReservation
from game.analysis import user_scores
from game.analysis.leaderboard import get_leaderboard
from game.analysis.ratings import identify_stored_agents
from game.catalog import GAMES
from game.records.ledger import Ledger
from tests.support.replays import SNAKE_SETUP, make_replay
from tests.support.user_agents import copy_shipped_agent

SNAKE, DUEL = GAMES["snake"], GAMES["duel"]
PROVIDER = LocalAgentProvider()


def get_agent(name, spec=SNAKE, **rules):
    return next(a for a in PROVIDER.list_agents(spec, spec.rules(rules)) if a.name == name)


def make_race(name, version, **scores):
    replay = make_replay(Ada=3, **{name: 5}, **scores)
    person, agent = replay.players
    return replace(replay, players=(person, replace(agent, agent_version=version)))


def list_files(home):
    candidates = (*home.glob("agents/*/*"), *home.glob("runs/*/*"))
    return sorted(path.name for path in candidates)


def list_stored_agents():
    return sorted(result.player for result in Ledger().get_results(kind="agent"))


@pytest.fixture
def stored_agent():
    """Store the agent `mine`, with a variant, a run, a current result and an unversioned one."""
    path = copy_shipped_agent(SNAKE, "rookie", "mine")
    shutil.copy(path, path.with_stem("mine.8x8"))
    paths.get_run_directory(SNAKE, "mine").mkdir(parents=True)
    Ledger().store_replays(make_race("mine", get_agent("mine").version), make_race("mine", ""))


def test_a_copy_of_a_shipped_agent_is_measured_once_at_the_shipped_score(arena):
    copy_shipped_agent(SNAKE, "rookie", "mine")
    assert get_agent("mine").score is None
    rows = [line.split()[:2] for line in arena("agents", "snake").out.splitlines()]
    assert ["mine", f"{get_agent('rookie').score:.2f}"] in rows
    arena("agents", "snake", "--rename", "mine", "other")
    agent = get_agent("other")
    assert (agent.score, agent.rating) == (get_agent("rookie").score, None)
    assert get_agent("other", size=8).score is None
    copy_shipped_agent(SNAKE, "skilled", "other")
    assert get_agent("other").score is None


def test_a_slow_agent_is_measured_on_fewer_games(arena, monkeypatch):
    monkeypatch.setattr(user_scores, "MAX_CPU_SECONDS", 0)
    copy_shipped_agent(SNAKE, "rookie", "mine")
    assert "Measured on 4 games." in arena("agents", "snake").out


def test_a_duel_agent_is_rated_against_the_ladder_but_rates_nobody(monkeypatch):
    monkeypatch.setattr(user_scores, "MAX_CPU_SECONDS", 0)
    copy_shipped_agent(DUEL, "rookie", "mine")
    user_scores.measure_score(PROVIDER, DUEL, DUEL.rules(), get_agent("mine", DUEL))
    agent = get_agent("mine", DUEL)
    assert agent.score == pytest.approx(get_agent("rookie", DUEL).rating, abs=200)
    assert agent.rating is None


@pytest.mark.parametrize("new_name", ["Zoë's agent", "MINE"])
def test_renaming_moves_the_variants_the_run_and_the_results(new_name, stored_agent, arena, home):
    Ledger().store_if_new(make_race("mine", "0123456789abcdef", seed=8))  # another person's agent
    assert arena("agents", "snake", "--rename", "Mine", new_name).status == 0
    assert list_files(home) == [new_name, f"{new_name}.8x8.safetensors", f"{new_name}.safetensors"]
    assert list_stored_agents() == [new_name, new_name, "mine"]


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (["--rename", "mine", "Taken"], "already have"),
        (["--rename", "mine", "Veteran"], "shipped agent"),
        (["--rename", "mine", "../x"], "cannot name an agent"),
        (["--rename", "champion", "other"], "shipped agent"),
        (["--delete", "../agents", "--yes"], "Unknown"),
        (["--delete", "", "--yes"], "Unknown"),
        (["--delete", "mine"], "Nothing was changed"),
        (["--delete", "mine", "--rename", "mine", "other"], "--rename"),
    ],
)
def test_a_refused_change_changes_nothing(
    arguments, expected_message, stored_agent, arena, home, monkeypatch
):
    monkeypatch.setattr("builtins.input", lambda prompt: "n")
    copy_shipped_agent(SNAKE, "skilled", "taken")
    expected_files = list_files(home)
    result = arena("agents", "snake", *arguments)
    assert (result.status, list_files(home)) == (2, expected_files)
    assert expected_message in result.err
    assert list_stored_agents() == ["mine", "mine"]


@pytest.mark.parametrize(
    "arguments", [["--rename", "mine", "other"], ["--delete", "mine", "--yes"]]
)
def test_an_agent_is_unchanged_while_it_trains_or_the_ledger_is_unwritable(
    arguments, stored_agent, arena, home
):
    expected_files = list_files(home)
    with NameReservation(SNAKE, "mine"):
        assert "is being trained" in arena("agents", "snake", *arguments).err
    Ledger().database.write(lambda db: db.execute("PRAGMA user_version = 200"))
    assert arena("agents", "snake", *arguments).status == 2
    assert list_files(home) == expected_files


def test_a_new_agent_inherits_nothing_from_a_deleted_one(stored_agent, arena, home):
    assert arena("agents", "snake", "--delete", "mine", "--yes").status == 0
    assert list_files(home) == []
    copy_shipped_agent(SNAKE, "rookie", "mine")
    agents = PROVIDER.list_agents(SNAKE, SNAKE.rules())
    assert identify_stored_agents(Ledger(), SNAKE_SETUP, agents) == {}
    assert list_stored_agents() == ["mine (deleted)"] * 2
    standings = get_leaderboard(Ledger(), SNAKE_SETUP)
    assert [standing.losses for standing in standings if standing.player == "Ada"] == [2]


def test_an_agent_that_hides_a_shipped_one_leaves_it_its_results(arena):
    Ledger().store_replays(make_race("veteran", get_agent("veteran").version))
    copy_shipped_agent(SNAKE, "rookie", "veteran")
    Ledger().store_replays(make_race("veteran", ""))
    assert arena("agents", "snake", "--rename", "veteran", "other").status == 0
    assert list_stored_agents() == ["other", "veteran"]
