"""Battlesnake in the window, with more than two seats."""

import pytest

from game.battlesnake.spec import BATTLESNAKE
from game.battlesnake.state import RULESETS
from game.core.errors import ArenaError
from game.draw.layout import LayoutPainter
from game.snake.state import Direction
from tests.support.http_bots import run_mock_bot


def test_two_people_steer_their_own_snakes_and_may_start_downwards(open_window):
    driver = open_window(
        "versus", "battlesnake", {"snakes": 3}, agents=("random",), second_player="Bo"
    )
    episode = driver.scene.episode
    driver.press_keys("s down").wait_until(lambda: episode.move_count > 0)
    assert [actions[0] for actions in episode.actions[:2]] == [Direction.DOWN] * 2


@pytest.mark.parametrize("ruleset", RULESETS)
def test_eight_agents_play_to_a_stored_result_with_the_overlay(
    open_window, get_stored_results, ruleset
):
    rules = {"ruleset": ruleset, "snakes": 8, "size": 7, "shrink_interval": 2, "move_limit": 12}
    driver = open_window("watch", "battlesnake", rules, agents=("random",) * 8, seed=1)
    driver.press_keys("o")
    while driver.screen_name != "Results":
        driver.advance_time(0.27).render_frame()
    assert len({*driver.scene.boards[0].colors}) == 8
    assert all(result.outcome.ending for result in get_stored_results())
    assert len(get_stored_results()) == 8


def test_more_players_than_seats_is_an_error(open_window):
    with pytest.raises(ArenaError, match="2 seats"):
        open_window("versus", "battlesnake", {"snakes": 2}, agents=("random",) * 2)


def test_the_overlay_moves_on_by_key_and_after_an_elimination(open_window):
    agents = ("random", "skilled", "expert")
    driver = open_window("watch", "battlesnake", {"snakes": 3}, agents=agents, seed=1)
    scene = driver.press_keys("o").scene
    assert scene.inspector.agent.name == "skilled"  # the first that explains its moves
    assert driver.press_keys("tab").scene.inspector.overlay.seat == 2
    assert driver.press_keys("tab").scene.inspector.seat == 0
    driver.wait_until(lambda: 0 not in scene.episode.simulation.active_seats)
    assert scene.inspector.seat == 1 and scene.inspector.analysis


def test_a_replays_overlay_visits_each_snake(open_window):
    rules = {"snakes": 3, "move_limit": 3}
    driver = open_window("watch", "battlesnake", rules, agents=("rookie", "skilled", "expert"))
    driver.wait_until("Results").click("Replay").wait_for_tasks().press_keys("o")
    names = [driver.wait_for_tasks().press_keys("tab").scene.inspector.agent.name for _ in range(4)]
    assert names == ["rookie", "skilled", "expert", "rookie"]


def test_the_setup_screen_sets_the_food_and_a_single_snake(open_window):
    driver = open_window(game="snake").click("Battlesnake").wait_for_tasks()
    driver.click("Modes").press_keys("right enter")
    driver.scene.focus = "Snakes"
    rules = driver.press_keys("left").click("Start").wait_for_tasks().scene.setup.rules
    assert (rules["food_spawn_chance"], rules["snakes"]) == (25, 1)


def test_a_bots_faults_and_cause_of_death_are_both_drawn(open_window, monkeypatch):
    with run_mock_bot(lambda request: (500, b"")) as bot:
        agents = (bot.url, *["random"] * 3)
        rules = {"snakes": 4, "size": 7, "ruleset": "solo"}
        driver = open_window("watch", "battlesnake", rules, agents=agents, seed=1)
        driver.wait_until("Results")
    texts, draw_text = [], LayoutPainter.draw_text
    monkeypatch.setattr(
        LayoutPainter,
        "draw_text",
        lambda painter, text, *a, **k: texts.append(text) or draw_text(painter, text, *a, **k),
    )
    driver.render_frame()
    record = driver.scene.replay.players[0]
    count = len(record.actions)
    assert any(f"{count}× status" in text or f"{count} fault" in text for text in texts)
    assert BATTLESNAKE.endings[record.outcome.ending] in texts


def test_a_game_of_several_snakes_has_no_ghost(open_window):
    driver = open_window("watch", "battlesnake", {"move_limit": 1}, agents=("random",) * 2)
    with pytest.raises(ArenaError, match="ghost"):
        open_window("play", "battlesnake", replay=driver.wait_until("Results").scene.replay)
