import gc
import random
import weakref

import pytest

from tests.stress.soak import StubTrainer, run_soak, verify_ledger


def test_random_events_raise_no_exception_and_stored_games_verify(open_window):
    counts_by_screen = run_soak(open_window(trainer=StubTrainer()), 1_500, random.Random(1))
    assert len(counts_by_screen) >= 8
    assert verify_ledger() > 0


@pytest.mark.parametrize(
    ("screen", "game", "keys"),
    [("play", "park", "down h"), ("versus", "snake", "up"), ("watch", "frozenlake", "o")],
)
def test_closed_game_is_freed_by_reference_counting(open_window, screen, game, keys):
    """`arena` rarely runs the cycle collector, and a board's surfaces occupy megabytes."""
    driver = open_window(screen, game).press_keys(keys).wait_for_tasks().advance_time(0.3)
    board_reference = weakref.ref(driver.scene.board)
    gc.disable()
    try:
        driver.return_to_menu().wait_for_tasks()
        assert board_reference() is None
    finally:
        gc.enable()
