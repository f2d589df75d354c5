import pygame
import pytest

from game.catalog import GAMES
from game.control.campaign import get_campaign_levels
from game.records.ledger import Ledger
from game.records.replay import verify_replay
from game.snake.state import Direction
from tests.support.window_driver import FRAME_SECONDS, WindowDriver

LEFT, RIGHT, DOWN, UP = Direction
STEP_SECONDS = 1 / 7


def get_actions(driver, seat=0):
    return driver.scene.episode.actions[seat]


def test_an_optimal_episode_is_stored_before_its_result_is_displayed(
    open_window, get_stored_results, optimal_park_keys
):
    driver = (
        open_window("play", "park", player="Zoë").press_keys(optimal_park_keys).advance_time(0.1)
    )
    assert driver.screen_name == "Play"
    [result] = get_stored_results()
    assert (result.player, result.score, result.outcome.ending) == ("Zoë", 21.7, "escaped")
    assert driver.wait_until("Results").scene.headline == "Kiko got out!"


def test_keys_typed_while_a_turn_based_board_loads_are_buffered(
    get_stored_results, optimal_park_keys
):
    driver = WindowDriver("play", "park").press_keys(optimal_park_keys)
    assert driver.scene.controller is None
    driver.wait_until("Results")
    assert get_stored_results()[0].score == 21.7


@pytest.mark.parametrize("game", ["park", "frozenlake"])
def test_a_key_press_is_rendered_on_the_next_frame_of_a_turn_based_game(open_window, game):
    driver = open_window("play", game, {"is_slippery": False} if game == "frozenlake" else {})
    board = driver.context.painter.to_pixels(driver.scene.get_widgets()[-1].area.inset(0, 64))
    previous_pixels = pygame.image.tobytes(
        driver.advance_time(1).render_frame().subsurface(board), "RGB"
    )
    assert driver.press_keys("down").stack.update(FRAME_SECONDS)
    assert pygame.image.tobytes(driver.render_frame().subsurface(board), "RGB") != previous_pixels


def test_a_held_key_is_one_move_in_a_turn_based_game(open_window):
    driver = open_window("play", "park")
    for _ in range(3):
        driver.send_key_event(pygame.KEYDOWN, "down")
    assert len(get_actions(driver.advance_time(2))) == 1


def test_a_click_on_a_cell_moves_there(open_window):
    driver = open_window("play", "park")
    driver.render_frame((1920, 1080))
    board = driver.scene.get_widgets()[-1].area
    driver.click((board.x + board.w * 0.15, board.bottom - board.w * 0.72))
    assert get_actions(driver) == [3]


def test_snake_waits_for_the_first_key_then_moves_seven_times_a_second(open_window):
    driver = open_window("play", "snake", {"size": 50}).advance_time(3)
    assert get_actions(driver) == []
    assert get_actions(driver.press_keys("w").advance_time(1.95)) == [UP] * 14


def test_a_fast_double_turn_is_a_u_turn(open_window):
    driver = (
        open_window("play", "snake")
        .press_keys("right")
        .advance_time(0.05)
        .press_keys("up left")
        .advance_time(3 * STEP_SECONDS)
    )
    assert get_actions(driver) == [RIGHT, UP, LEFT, LEFT]


def test_snake_queues_three_turns_and_no_repeats_or_reversals(open_window):
    driver = (
        open_window("play", "snake")
        .press_keys("up up down left right down right")
        .advance_time(3.5 * STEP_SECONDS)
    )
    assert get_actions(driver) == [UP, LEFT, DOWN, DOWN]


def test_a_slow_frame_runs_at_most_one_step(open_window):
    driver = open_window("play", "snake").press_keys("up").advance_time(0.02)
    driver.stack.update(5)
    assert len(get_actions(driver)) == 1


@pytest.mark.parametrize("pause", ["key", "lost focus"])
def test_a_pause_drops_keys_and_ends_with_a_countdown(open_window, pause):
    driver = open_window("play", "snake").press_keys("up").advance_time(0.05)
    driver.press_keys("p") if pause == "key" else driver.post_event(pygame.WINDOWFOCUSLOST)
    driver.press_keys("left").advance_time(5).press_keys("p").advance_time(1.4)
    assert get_actions(driver) == [UP]
    assert get_actions(driver.advance_time(0.25)) == [UP, UP]


def test_a_held_key_repeats_its_action_and_no_key_selects_the_idle_action(open_window):
    driver = open_window("play", "mountaincar")
    driver.send_key_event(pygame.KEYDOWN, "d")
    driver.advance_time(0.5).send_key_event(pygame.KEYUP, "d")
    held_step_count = len(get_actions(driver))
    driver.advance_time(0.5)
    assert held_step_count > 5
    assert (
        set(get_actions(driver)[:held_step_count]),
        set(get_actions(driver)[held_step_count:]),
    ) == ({2}, {1})


def test_a_key_released_between_two_steps_acts_once(open_window):
    driver = (
        open_window("play", "mountaincar")
        .press_keys("right")
        .advance_time(0.3)
        .press_keys("left")
        .advance_time(0.3)
    )
    assert get_actions(driver).count(0) == 1


@pytest.mark.parametrize("letter", ["z", "ц"], ids=["French", "Russian"])
def test_wasd_is_mapped_by_scancode(open_window, letter):
    driver = open_window("play", "snake")
    driver.post_event(pygame.KEYDOWN, scancode=pygame.KSCAN_W, key=ord(letter), mod=0)
    assert get_actions(driver.advance_time(0.05)) == [UP]


@pytest.mark.parametrize(
    ("scancode", "letter"),
    [(pygame.KSCAN_SEMICOLON, "m"), (pygame.KSCAN_M, "ь")],
    ids=["French", "Russian"],
)
def test_the_key_marked_m_mutes(open_window, scancode, letter):
    driver = open_window()
    driver.post_event(pygame.KEYDOWN, scancode=scancode, key=ord(letter), mod=0)
    assert driver.context.settings.is_muted


@pytest.mark.parametrize("keys", ["esc l", "r r", "close"])
def test_an_abandoned_game_is_stored_as_quit(open_window, get_stored_results, keys):
    driver = open_window("play", "mountaincar").press_keys("left").advance_time(0.5)
    driver.post_event(pygame.QUIT) if keys == "close" else driver.press_keys(keys)
    [result] = get_stored_results()
    assert (result.outcome.ending, result.ranked) == ("quit", False)


def test_a_game_that_never_started_is_not_stored(open_window, get_stored_results):
    assert open_window("play", "snake").press_keys("esc").screen_name == "Home"
    assert get_stored_results() == []


def test_undo_reverts_a_move_and_marks_the_game_as_assisted(
    open_window, get_stored_results, optimal_park_keys
):
    open_window("play", "park").press_keys(f"down right u u {optimal_park_keys}").wait_until(
        "Results"
    )
    [result] = get_stored_results()
    assert (result.score, result.assisted, result.ranked) == (21.7, True, False)
    verify_replay(Ledger().get_replay(result.id))


def test_following_the_hints_scores_par_and_marks_the_game_as_assisted(
    open_window, get_stored_results
):
    driver = open_window("play", "park", {"level": "random"}, seed=5)
    par, keys = driver.scene.controller.par, list(driver.scene.board.view.controls.keys)
    while not driver.scene.result:
        hint = driver.press_keys("h").wait_for_tasks().scene.board.overlay.best_action
        driver.press_keys(keys[hint % len(keys)]).advance_time(0.02)
    [result] = get_stored_results()
    assert (result.score, result.assisted) == (pytest.approx(par), True)


@pytest.mark.parametrize("card_index", range(5))
def test_every_game_can_be_reached_and_finished_by_keyboard(
    open_window, get_stored_results, card_index
):
    driver = open_window().press_keys("right " * card_index + "enter enter").wait_for_tasks()
    while driver.screen_name != "Results":
        driver.press_keys("down right").advance_time(0.5)
    [result] = get_stored_results()
    assert result.setup.game == list(GAMES)[card_index]
    assert result.outcome.ending in result.setup.spec.endings
    # A campaign level opens without a set-up screen.
    exit_keys = "esc" if result.setup.spec.campaign else "esc esc"
    assert driver.press_keys(exit_keys).screen_name == "Home"


def test_a_ghost_race_is_on_the_seed_of_the_best_game(open_window, get_stored_results):
    driver = (
        open_window().press_keys("1 enter").wait_for_tasks().press_keys("up").wait_until("Results")
    )
    driver.press_keys("esc down down down down left enter").wait_for_tasks().press_keys(
        "down"
    ).advance_time(2.5 * STEP_SECONDS)
    board = driver.scene.board
    assert driver.scene.seed == get_stored_results()[0].seed
    assert (board.state.body[0, 1], board.overlay.ghost.body[0, 1]) == (9, 3)


def test_a_campaign_level_earns_stars_for_its_player_and_leads_to_the_next(open_window):
    driver = open_window(game="park").click("Campaign").press_keys("enter").wait_for_tasks()
    driver.play_as_solver().wait_until("Results")
    assert driver.scene.level_result.star_count == 3
    assert (
        driver.press_keys("enter").wait_for_tasks().scene.setup
        == get_campaign_levels("park")[1].setup
    )
    driver.press_keys("q u").play_as_solver().wait_until("Results")
    assert list(driver.press_keys("esc").scene.star_counts.values())[:3] == [3, 3, 0]
    assert (
        sum(open_window(game="park", player="Ada").click("Campaign").scene.star_counts.values())
        == 0
    )
