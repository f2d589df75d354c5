import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from game.analysis.grading import review_game
from game.catalog import GAMES
from game.control import precompile
from game.core.match import Entrant, Episode
from game.records.replay import record_replay
from game.snake.state import Direction
from tests.support.replays import RecordedPlayer


def review_actions(game, rules, seed, actions):
    spec = GAMES[game]
    rules = spec.rules(rules)
    episode = Episode(spec, rules, seed, [Entrant("Player", "human", RecordedPlayer(actions))])
    oracle = precompile.load_oracle(spec, rules, episode.simulation.get_state())
    while episode.try_step():
        pass
    return review_game(oracle, record_replay(episode), 0), episode.get_outcomes()[0]


@given(st.integers(0, 3), st.lists(st.integers(0, 15), min_size=100, max_size=100))
@example(0, [0] * 100)
@example(0, [3, 2] * 50)
def test_the_losses_of_a_park_game_add_up_to_par_minus_its_score(seed, actions):
    review, outcome = review_actions("park", {"level": "random"}, seed, actions)
    assert outcome.ending
    assert min(graded_move.loss for graded_move in review.moves) > -1e-6
    assert sum(graded_move.loss for graded_move in review.moves) == pytest.approx(
        review.par - outcome.score
    )


def test_the_losses_add_up_for_an_animal_that_cannot_reach_the_gate():
    review, outcome = review_actions(
        "park", {"level": "D.X\n.##\n#R#\n###\n"}, 0, [3, 4] + [0] * 98
    )
    assert outcome.ending == "time"
    assert sum(graded_move.loss for graded_move in review.moves) == pytest.approx(
        review.par - outcome.score
    )


def test_frozenlake_grades_the_move_and_not_the_slip():
    review, _ = review_actions("frozenlake", {}, 1, [0])  # left is the best first move
    assert review.par == pytest.approx(0.744, abs=0.001)
    assert [graded_move.grade for graded_move in review.moves] == ["Best"]


def test_snakes_review_finds_the_crash_and_an_escape():
    review, _ = review_actions("snake", {}, 1, [Direction.UP] * 7)
    [graded_move] = review.moves
    assert (graded_move.move, graded_move.grade) == (6, "Crashed")
    assert graded_move.best_action in (Direction.LEFT, Direction.RIGHT)


def test_the_move_with_the_highest_loss_can_be_retried(open_window):
    driver = open_window("play", "park").press_keys("down down right right").wait_until("Results")
    scene = driver.click("Review my moves").wait_for_tasks().scene
    assert (scene.moves[0].move, scene.moves[0].grade) == (3, "Blunder")
    driver.press_keys("enter right")
    assert scene.feedback.text.startswith("That loses")
    best, keys = scene.moves[0].best_action, list(scene.board.view.controls.keys)
    driver.press_keys("tab " * (best // len(keys)) + keys[best % len(keys)])
    assert scene.feedback.text.startswith("Yes!")
    driver.press_keys("b")
    assert scene.board.arrows == [(0, scene.moves[0].action, False), (0, best, True)]
    assert driver.press_keys("esc").screen_name == "Results"
