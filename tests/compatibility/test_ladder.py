"""Rounds that release 0.1.0 stored against agents that have since been replaced or joined.

Ada has beaten the park's champion on `leave-it` and Snake's champion on size 7. Bo has beaten an
agent of his own, a copy of `rookie` named `apprentice`.
"""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from agents.loading import find_source
from agents.services.provider import LocalAgentProvider
from agents.storage import paths
from agents.storage.names import validate_agent_name
from game.analysis import ladder
from game.analysis.leaderboard import get_leaderboard
from game.analysis.rating_report import compute_rating_report
from game.analysis.release import get_released_versions
from game.catalog import GAMES
from game.control.opponents import get_beaten_agents, get_ladder_progress
from game.core.errors import ArenaError
from game.core.match import Match
from game.records.ledger import Ledger
from game.records.replay import record_replay, verify_replay
from game.records.replay_file import load_replay
from game.records.setup import Setup
from game.runtime.paths import get_asset_path
from game.services.agents import find_agent

DIRECTORY = Path(__file__).parent / "release-0.1.0" / "ladder"
PROVIDER = LocalAgentProvider()
SNAKE_SETUP = Setup.from_spec(GAMES["snake"])
RELEASED_RATINGS = {
    "snake": {"rookie": 1661.8, "skilled": 2089.0, "expert": 2507.4, "champion": 3015.9},
    "duel": {"rookie": 1968.0, "skilled": 2296.2, "solver": 2452.3, "champion": 2581.8},
    "park": {"ddqn": 433.9, "rookie": 1473.2, "expert": 2356.8, "champion": 2962.3},
}


@pytest.fixture
def ledger(home, tmp_path, monkeypatch):
    monkeypatch.setattr(ladder, "get_cache_directory", lambda: tmp_path / "cache")
    shutil.copytree(DIRECTORY / "home", home)
    return Ledger()


def list_agents(setup):
    return PROVIDER.list_agents(setup.spec, setup.rules)


def install_users_apprentice():
    path = paths.get_user_agent_path(SNAKE_SETUP.spec, "apprentice")
    path.parent.mkdir(parents=True)
    shutil.copyfile(paths.get_shipped_path(SNAKE_SETUP.spec, "rookie"), path)
    return path


@pytest.mark.parametrize("game", RELEASED_RATINGS)
def test_people_and_released_agents_keep_their_ratings(game, ledger):
    report = compute_rating_report(ledger, PROVIDER, Setup.from_spec(GAMES[game]))
    expected = json.loads((DIRECTORY / "ratings.json").read_bytes())[game]
    assert {name: rating.value for name, rating in report.player_ratings.items()} == expected
    for name, rating in RELEASED_RATINGS[game].items():
        assert report.get_agent_rating(name, "") == rating
    assert {passed for (passed,) in ledger.query("SELECT passed FROM agent_checks")} == {True}


@pytest.mark.parametrize("game", json.loads(get_asset_path("agents", "0.1.0.json").read_bytes()))
def test_each_released_agent_still_plays_its_stored_results(game):
    agents = list_agents(Setup.from_spec(GAMES[game]))
    for name in (agent.name for agent in agents):
        agent = find_agent(agents, name, "")
        assert (agent and agent.version) == get_released_versions(game, name).get(name)


@pytest.mark.parametrize("game", ["park", "snake"])
@pytest.mark.parametrize("is_imported", [False, True])
def test_a_win_over_a_replaced_champion_verifies_and_counts(game, is_imported, ledger, tmp_path):
    replay = load_replay(DIRECTORY / "replays" / f"{game}-champion.json")
    verify_replay(replay)
    if is_imported:
        ledger = Ledger(tmp_path / "teacher.sqlite")
        ledger.store_if_new(replay)
    report = compute_rating_report(ledger, PROVIDER, replay.setup)
    (champion,) = (agent for agent in report.agent_infos if agent.name == "champion")
    assert report.get_agent_rating("champion", "") == champion.predecessor.rating is not None
    assert report.player_ratings["Ada"].get_change(replay) > 0
    assert get_beaten_agents(ledger, replay.setup, "Ada", report.agent_infos) == {"champion"}

    entrant = PROVIDER.load_entrant(replay.setup.spec, "champion", replay.setup.rules)
    match = Match(replay.setup.spec, replay.setup.rules, replay.seed, [entrant])
    match.play_out()
    new_replay = record_replay(match)
    assert new_replay.players[0].actions != replay.players[1].actions
    ledger.store_replays(new_replay)
    labels = {row.label for row in get_leaderboard(ledger, replay.setup)}
    assert labels == {"Ada", "champion (v1)", "champion (v2)"}


def test_a_replaced_champions_moves_do_not_pass_as_the_new_ones(tmp_path):
    replay, ledger = load_replay(DIRECTORY / "replays" / "park-champion.json"), Ledger()
    (version,) = (a.version for a in list_agents(replay.setup) if a.name == "champion")
    players = replay.players[0], replace(replay.players[1], agent_version=version)
    ledger.store_if_new(replace(replay, players=players))
    assert compute_rating_report(ledger, PROVIDER, replay.setup).player_ratings == {}


def test_progress_passes_the_agents_that_were_added_below_a_beaten_one(ledger):
    agents = list_agents(SNAKE_SETUP)
    progress = get_ladder_progress(agents, get_beaten_agents(ledger, SNAKE_SETUP, "Ada", agents))
    assert (progress.passed_count, progress.next_agent.name) == (4, "seasoned")


def test_a_users_agent_keeps_a_ladder_name_and_stays_off_the_ladder(ledger):
    path = install_users_apprentice()
    assert find_source(SNAKE_SETUP.spec, "apprentice", SNAKE_SETUP.rules) == ("apprentice", path)
    assert validate_agent_name(SNAKE_SETUP.spec, "apprentice") == "apprentice"
    report = compute_rating_report(ledger, PROVIDER, SNAKE_SETUP)
    (agent,) = (agent for agent in report.agent_infos if agent.name == "apprentice")
    assert (agent.is_on_ladder, agent.rating, agent.face, agent.tagline) == (False, None, "", "")
    beaten_names = get_beaten_agents(ledger, SNAKE_SETUP, "Bo", report.agent_infos)
    assert beaten_names == {"apprentice"} and "Bo" not in report.player_ratings
    assert get_ladder_progress(report.agent_infos, beaten_names).passed_count == 0


def test_a_deleted_users_agent_leaves_no_results_to_its_shipped_namesake(ledger):
    path = install_users_apprentice()
    entrant = PROVIDER.load_entrant(SNAKE_SETUP.spec, "apprentice", SNAKE_SETUP.rules)
    (result,) = ledger.get_results(SNAKE_SETUP, player="Bo")
    replay = ledger.get_replay(result.id)
    players = replay.players[0], replace(replay.players[1], agent_version=entrant.version)
    ledger.store_replays(replace(replay, match_id="later", players=players))
    path.unlink()

    report = compute_rating_report(ledger, PROVIDER, SNAKE_SETUP)
    assert any(agent.name == "apprentice" and agent.is_on_ladder for agent in report.agent_infos)
    assert "Bo" not in report.player_ratings
    assert get_beaten_agents(ledger, SNAKE_SETUP, "Bo", report.agent_infos) == set()
    rows = [row for row in get_leaderboard(ledger, SNAKE_SETUP) if row.player == "apprentice"]
    assert [report.get_agent_rating(row.player, row.agent_version) for row in rows] == [None] * 2
    with pytest.raises(ArenaError, match="shipped"):
        validate_agent_name(SNAKE_SETUP.spec, "apprentice")
