import numpy as np
import pytest

from agents.policies.player import PolicyPlayer
from game.catalog import GAMES
from game.records.ledger import Ledger
from game.records.replay import verify_replay
from game.records.replay_file import load_replay
from game.snake.state import Direction


def get_move_count(driver):
    return driver.scene.boards[0].outcomes[0].moves


def test_pause_step_and_speed(open_window):
    driver = open_window("watch", "snake").press_keys("space").advance_time(1)
    assert get_move_count(driver) == 0
    assert get_move_count(driver.press_keys(". .").advance_time(1)) == 2
    normal_move_count = get_move_count(driver.press_keys("space").advance_time(2)) - 2
    assert normal_move_count == pytest.approx(2 * GAMES["snake"].watching_pace, abs=1)
    assert get_move_count(
        driver.press_keys("+").advance_time(2)
    ) - normal_move_count - 2 == pytest.approx(2 * normal_move_count, abs=2)


def test_the_overlay_stays_on_for_the_next_game(open_window):
    driver = open_window("watch", "snake").press_keys("o r").advance_time(0.02)
    assert driver.scene.board.overlay.action_labels


def test_a_watched_game_is_the_game_that_eval_plays(open_window, get_stored_results):
    driver = (
        open_window("watch", "snake", {"size": 6}, seed=7)
        .press_keys("o" + " +" * 8)
        .wait_until("Results")
    )
    spec = GAMES["snake"]
    [expected] = driver.context.agent_provider.evaluate_agent(
        spec, "champion", spec.rules({"size": 6}), [7]
    )
    assert get_stored_results()[0].outcome == expected


def test_the_overlay_shows_the_policys_outputs(open_window):
    driver = open_window("watch", "snake", seed=3).press_keys("space o . . .").advance_time(0.02)
    episode = driver.scene.episode
    analysis = episode.entrants[0].player.analyze_turn(episode.get_turn(0))
    overlay = driver.scene.board.overlay
    assert overlay.best_action == np.nanargmax(analysis.action_scores)
    assert overlay.action_labels == {
        action: f"{probability:.0%}"
        for action, probability in enumerate(analysis.action_scores)
        if probability >= 0.005
    }
    driver.press_keys(".")
    assert episode.actions[0][-1] == overlay.best_action


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("agents", [(), ("solver",)], ids=["default", "solver"])
def test_the_overlay_changes_the_rendered_frame_of_every_game(open_window, game, agents):
    driver = open_window("watch", game, agents=agents, seed=1).press_keys("space .")
    driver.advance_time(1).press_keys("o").wait_for_tasks().advance_time(0.02)
    scene, overlay_pixels = driver.scene, driver.render_frame().get_buffer().raw
    scene.board.overlay = type(scene.board.overlay)()
    assert scene.inspector.analysis is not None
    is_policy = isinstance(scene.inspector.agent.player, PolicyPlayer)  # a search reads the state
    assert (scene.inspector.observation_title == "What it observes") is is_policy
    assert driver.render_frame().get_buffer().raw != overlay_pixels


def test_taking_over_and_handing_back_marks_the_game_as_assisted(open_window, get_stored_results):
    driver = open_window("watch", "snake", {"size": 8}, seed=1).press_keys("t").advance_time(1)
    assert get_move_count(driver) == 0
    driver.press_keys("down").advance_time(0.2).press_keys("b" + " +" * 8).wait_until("Results")
    [game] = get_stored_results()
    replay = Ledger().get_replay(game.id)
    assert list(replay.players[0].actions[:2]) == [Direction.DOWN] * 2
    assert game.score > 5
    assert (game.assisted, game.ranked) == (True, False)
    verify_replay(replay)


def test_a_replay_steps_in_both_directions_and_seeks(open_window, optimal_park_keys):
    driver = (
        open_window("play", "park")
        .press_keys(optimal_park_keys)
        .wait_until("Results")
        .click("Replay")
        .wait_for_tasks()
    )
    assert get_move_count(driver.press_keys("right right right left")) == 2
    assert driver.press_keys("end").scene.boards[0].outcomes[0].score == 21.7
    assert get_move_count(driver.click(driver.scene.get_widgets()[-2].area.center)) in (11, 12)
    assert get_move_count(driver.press_keys("space").advance_time(10)) == 23
    assert driver.scene.speed.is_paused


def test_a_replay_can_be_saved_and_its_ghost_raced(open_window, home, get_stored_results):
    driver = open_window("play", "snake").press_keys("up").wait_until("Results")
    driver.press_keys("esc 5 enter").wait_for_tasks().press_keys("f")
    [path] = (home / "replays").iterdir()
    assert load_replay(path) == Ledger().get_replay(get_stored_results()[0].id)
    assert driver.press_keys("g").wait_for_tasks().scene.seed == get_stored_results()[0].seed
