"""The setup screen's ladder."""

import time

from agents.services.provider import LocalAgentProvider
from game.analysis import ladder
from game.catalog import GAMES
from game.core.match import Entrant, Match
from game.records.ledger import Ledger
from game.records.replay import record_replay
from tests.support.replays import RandomLegalPlayer, record_random_round


def wait_for_ratings(driver, timeout_seconds=120):
    loader, deadline = driver.scene.ratings_loader, time.monotonic() + timeout_seconds
    while not loader.ratings:
        assert not loader.error and time.monotonic() < deadline, loader.error
        driver.wait_for_tasks().advance_time(0.5)
        time.sleep(0.02)
    driver.run_frame()
    return driver.scene


def test_only_imported_round_with_genuine_agent_moves_is_rated(open_window):
    spec = GAMES["frozenlake"]
    human = Entrant("Ada", "human", RandomLegalPlayer())
    genuine_match = Match(
        spec,
        spec.rules(),
        1,
        [human, LocalAgentProvider().load_entrant(spec, "rookie", spec.rules())],
    )
    genuine_match.play_out()
    for replay in (
        record_replay(genuine_match),
        record_random_round("frozenlake", "Ada", "champion"),
    ):
        Ledger().store_if_new(replay)
    driver = open_window("menu", "frozenlake", player="Ada").click("Versus")
    assert wait_for_ratings(driver).rating.game_count == 1


def test_default_rule_scores_are_hidden_under_other_rules(open_window, tmp_path, monkeypatch):
    monkeypatch.setattr(ladder, "get_cache_directory", lambda: tmp_path / "cache")
    driver = open_window("menu", "frozenlake").click("Versus").wait_for_tasks()
    assert None not in [info.rating for info in driver.scene.agent_infos]
    driver.scene.focus = "Slippery ice"
    driver.press_keys("right").wait_for_tasks()
    assert {(info.score, info.rating) for info in driver.scene.agent_infos} == {(None, None)}
    assert driver.scene.get_widgets()[-1].score_title == "Measuring… 0%"
