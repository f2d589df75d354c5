import numpy as np
import pygame

from game.ui.scenes.replay import ReplayScene
from game.ui.scenes.review import ReviewScene
from tests.support.duel_replays import record_duel
from tests.support.snake_boards import DOWN, RIGHT


def test_the_window_reviews_and_retries_either_seat(open_window):
    driver = open_window()
    replay = record_duel([RIGHT] * 3, [DOWN] * 3)
    driver.context.navigator.push(ReviewScene(driver.context, replay, 0))
    scene = driver.wait_for_tasks().scene
    assert scene.text.describe_empty_review().startswith("Ada won")
    scene = driver.press_keys("tab").wait_for_tasks().scene
    assert scene.feedback.text.startswith("Bo's move 3 crashed")
    played_pixels = pygame.surfarray.array3d(driver.render_frame())
    assert scene.board.arrows == [(1, DOWN, False)]
    driver.press_keys("b")
    assert scene.board.arrows == [(1, DOWN, False), (1, scene.moves[0].best_action, True)]
    assert f"next {scene.moves[0].search_depth} moves" in scene.feedback.text
    assert not np.array_equal(played_pixels, pygame.surfarray.array3d(driver.render_frame()))
    driver.press_keys("enter down")
    assert scene.board.state.snakes[1].crashed
    driver.press_keys("left")
    assert scene.feedback.text.startswith("Yes!")
    assert [snake.body[0].tolist() for snake in scene.board.state.snakes] == [[5, 2], [4, 7]]


def test_the_replay_screen_opens_the_review_of_the_loser(open_window):
    driver = open_window()
    driver.context.navigator.push(ReplayScene(driver.context, record_duel([RIGHT] * 3, [DOWN] * 3)))
    scene = driver.wait_for_tasks().click("Review").wait_for_tasks().scene
    assert (scene.seat, scene.moves[0].grade) == (1, "Crashed")
    assert driver.press_keys("esc").screen_name == "Replay"
