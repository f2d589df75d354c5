"""An input method's composition in a text prompt."""

import pygame
import pytest

from game.ui.scenes.settings import prompt_player_name


@pytest.fixture
def driver(open_window):
    driver = open_window()
    prompt_player_name(driver.scene)
    return driver


def render_pixels(driver):
    return pygame.image.tobytes(driver.render_frame(), "RGB")


def test_a_composition_is_drawn_unlike_committed_text(driver):
    initial = render_pixels(driver.type_text("A"))
    composing = render_pixels(driver.compose_text("li"))
    assert render_pixels(driver.compose_text("")) == initial
    assert len({initial, composing, render_pixels(driver.type_text("li"))}) == 3


def test_enter_esc_and_backspace_belong_to_the_input_method(driver):
    driver.type_text("A").compose_text("li").press_keys("backspace esc enter")
    assert (driver.screen_name, driver.scene.text) == ("Prompt", "A")
    driver.send_key_event(pygame.KEYDOWN, "enter")
    driver.type_text("李").send_key_event(pygame.KEYDOWN, "enter")  # an auto-repeat
    assert driver.screen_name == "Prompt"
    driver.send_key_event(pygame.KEYUP, "enter")
    assert driver.press_keys("enter").context.player == "A李"


def test_a_cancelled_composition_keeps_the_selected_text(driver):
    assert driver.compose_text("li").compose_text("").scene.text == "Player"
    assert driver.compose_text("にほん").click("OK").context.player == "にほん"


def test_the_gamepads_menu_cancels_a_composition(driver):
    assert driver.compose_text("li").press_pad("y b").press_keys("esc").screen_name == "Home"


def test_a_long_composition_is_joined_from_its_chunks(driver):
    for text, start in [("あ" * 10, 0), ("い" * 10, 10), ("う", 20)]:
        driver.post_event(pygame.TEXTEDITING, text=text, start=start, length=len(text))
    assert driver.scene.composition.text == "あ" * 10 + "い" * 10 + "う"


def test_the_candidate_window_follows_the_text_within_the_field(driver):
    rects = []
    for text in ("A", "BCD", "W" * 200):
        driver.type_text(text).compose_text("li").render_frame()
        rects.append(driver.stack.get_text_input_rect())
    assert rects[0].x < rects[1].x < rects[2].x < rects[0].right
    assert driver.compose_text("").press_keys("esc").stack.get_text_input_rect() is None
