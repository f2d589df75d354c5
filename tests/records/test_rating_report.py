"""Ladders under given rules, and the check of agents' stored actions."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from agents.services.provider import LocalAgentProvider
from game.analysis import ladder
from game.analysis.rating_report import compute_rating_report, needs_agent_evaluation
from game.catalog import GAMES
from game.control.opponents import select_next_opponent
from game.core.match import Entrant, Match
from game.records.ledger import Ledger
from game.records.replay import record_replay, verify_replay
from game.records.setup import Setup
from game.services.agents import LADDER
from tests.support.replays import RandomLegalPlayer

PROVIDER = LocalAgentProvider()
MOVE_LIMIT_SETUP = Setup.from_spec(GAMES["snake"], {"moves": 200})


@pytest.fixture(autouse=True)
def ladder_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(ladder, "get_cache_directory", lambda: tmp_path / "cache")
    monkeypatch.setattr(ladder, "_MOVE_BUDGET", 15_000)
    return tmp_path / "cache" / "ladders"


def start_match(game, agent, seed):
    spec = GAMES[game]
    entrants = [
        Entrant("Ada", "human", RandomLegalPlayer()),
        PROVIDER.load_entrant(spec, agent, spec.rules()),
    ]
    return Match(spec, spec.rules(), seed, entrants)


def play_round(game, agent, seed):
    match = start_match(game, agent, seed)
    match.play_out()
    return record_replay(match)


def rename_agent(replay, name):
    return replace(replay, players=(replay.players[0], replace(replay.players[1], name=name)))


def get_ladder_names(agents):
    return [agent.name for agent in agents if agent.name in LADDER]


@pytest.mark.parametrize("game", ["snake", "duel"])
def test_only_rounds_that_the_named_agent_plays_are_rated(game, ledger):
    setup = Setup.from_spec(GAMES[game])
    for seed in range(8):
        ledger.store_if_new(rename_agent(play_round(game, "random", seed), "champion"))
    assert needs_agent_evaluation(ledger, PROVIDER, setup)
    assert compute_rating_report(ledger, PROVIDER, setup).player_ratings == {}
    assert ledger.get_beaten_agents(setup, "Ada") == set()
    for seed, agent in enumerate(["champion", "solver", *["random"] * 8], 100):
        ledger.store_if_new(play_round(game, agent, seed))
    assert compute_rating_report(ledger, PROVIDER, setup).player_ratings["Ada"].game_count == 10
    assert ledger.get_beaten_agents(setup, "Ada") == {"random"}
    assert not needs_agent_evaluation(ledger, PROVIDER, setup)


def test_a_truncated_game_of_the_real_agent_is_no_win(ledger):
    match = start_match("snake", "champion", seed=1)
    match.episodes[0].play_out()
    match.episodes[1].try_step()
    match.episodes[1].resign_seat(0, "forfeit")
    replay = record_replay(match)
    verify_replay(replay)
    assert replay.winner_index == 0
    ledger.store_if_new(replay)
    assert compute_rating_report(ledger, PROVIDER, replay.setup).player_ratings == {}


@pytest.mark.parametrize("game", ["snake", "duel"])
def test_an_imported_resignation_is_rated_as_a_loss(game, ledger):
    match = start_match(game, "champion", seed=1)
    match.try_step()
    match.episodes[0].resign_seat(0)
    ledger.store_if_new(record_replay(match))
    rating = compute_rating_report(ledger, PROVIDER, Setup.from_spec(GAMES[game])).player_ratings[
        "Ada"
    ]
    assert rating.game_count == 1 and rating.value <= 1000


def test_a_locally_played_round_needs_no_check(ledger):
    replay = play_round("snake", "random", seed=1)
    ledger.store_replays(replay)
    assert not needs_agent_evaluation(ledger, PROVIDER, replay.setup)


@pytest.mark.parametrize("spec", GAMES.values(), ids=GAMES)
def test_default_ladders_are_in_rating_order(spec):
    ratings = [
        round(a.rating) for a in PROVIDER.list_agents(spec, spec.rules()) if a.name in LADDER
    ]
    assert ratings == sorted(ratings)


def test_the_duel_offers_solver_before_champion():
    agents = PROVIDER.list_agents(GAMES["duel"], GAMES["duel"].rules())
    assert [select_next_opponent(agents, {name}) for name in ("skilled", "solver")] == [
        "solver",
        "champion",
    ]


def test_a_move_limit_has_separate_scores_ratings_and_order(ledger, ladder_cache, arena):
    unmeasured = PROVIDER.list_agents(MOVE_LIMIT_SETUP.spec, MOVE_LIMIT_SETUP.rules)
    assert {(agent.score, agent.rating) for agent in unmeasured} == {(None, None)}
    report = compute_rating_report(ledger, PROVIDER, MOVE_LIMIT_SETUP)
    scores = {agent.name: agent.score for agent in report.agent_infos}
    assert scores["skilled"] == pytest.approx(22.1, abs=2)
    assert scores["solver"] == pytest.approx(19.9, abs=2)
    ratings = {agent.name: agent.rating for agent in report.agent_infos}
    assert ratings["solver"] < ratings["skilled"]
    names = get_ladder_names(report.agent_infos)
    assert names == sorted(names, key=ratings.get)
    assert PROVIDER.list_agents(MOVE_LIMIT_SETUP.spec, MOVE_LIMIT_SETUP.rules) == report.agent_infos

    (cache_file,) = ladder_cache.iterdir()
    cache_file.write_text("{")
    output = arena("agents", "snake", "-o", "moves=200").out
    assert f"{scores['solver']:.2f}" in output and "141.00" not in output


def test_listing_a_game_omits_unmeasured_ratings_and_still_checks_agents(ladder_cache, arena):
    spec, rules = MOVE_LIMIT_SETUP.spec, MOVE_LIMIT_SETUP.rules
    for seed, claimed_name in enumerate(["random", "champion"]):
        human = Entrant("Ada", "human", RandomLegalPlayer())
        match = Match(spec, rules, seed, [human, PROVIDER.load_entrant(spec, "random", rules)])
        match.play_out()
        Ledger().store_if_new(rename_agent(record_replay(match), claimed_name))

    leaderboard = arena("scores", "snake").out.partition("Latest games")[0]
    assert "has no ratings yet" in leaderboard and not ladder_cache.exists()
    assert "random" in leaderboard and "champion" not in leaderboard
    assert "1000" not in leaderboard

    measured_output = arena("scores", "snake", "-o", "moves=200").out
    assert "1000" in measured_output and "has no ratings yet" not in measured_output
    assert arena("scores", "snake").out == measured_output


def test_an_interrupted_measurement_resumes():
    def interrupt_measurement(completed_count, total_count):
        if completed_count == 2:
            raise KeyboardInterrupt

    spec, played_names = GAMES["frozenlake"], []
    rules = spec.rules({"is_slippery": False})
    agent_provider = SimpleNamespace(
        list_agents=PROVIDER.list_agents,
        play_games=lambda *args: played_names.extend(args[1]) or PROVIDER.play_games(*args),
    )
    with pytest.raises(KeyboardInterrupt):
        ladder.measure_ladder(agent_provider, spec, rules, interrupt_measurement)
    agents = ladder.measure_ladder(agent_provider, spec, rules)
    assert sorted(played_names) == sorted(agent.name for agent in agents)
    assert get_ladder_names(agents)[-1] == "solver"
