"""Games and menus by gamepad: posted controller events, and SDL's virtual device."""

import gymnasium
import pygame
import pytest

from game.draw.env_controls import describe_controls
from game.ui.input.pad_shortcuts import list_shortcuts
from game.ui.scene import Scene
from game.ui.scenes.settings import SettingsScene
from game.ui.widgets.controls import Button, KeyBinding
from tests.support.virtual_gamepad import VirtualGamepad, find_sdl_library
from tests.ui.test_rebinding import convert_to_actions, get_actions


class RecordingScene(Scene):
    """A scene with no gamepad code."""

    def __init__(self, context):
        super().__init__(context)
        self.inputs = []

    def build_layout(self, area):
        return [Button(area, "Brush", list, shortcut="2")]

    def get_key_bindings(self):
        return [
            KeyBinding("←↑↓→", "Move"),
            KeyBinding("1–3", "Tool"),
            KeyBinding("F", "Save", lambda: self.inputs.append("saved")),
            KeyBinding("G", "Share", lambda: self.inputs.append("shared")),
            KeyBinding("PgUp", "Earlier", lambda: self.inputs.append("earlier"), ("pageup",)),
        ]

    def on_key_down(self, key):
        self.inputs.append(key)

    def on_show(self):
        self.inputs.append("shown")


@pytest.fixture
def recorder(open_window):
    driver = open_window()
    driver.stack.push(RecordingScene(driver.context))
    driver.scene.inputs.clear()
    return driver


def test_the_action_menu_reaches_every_footer_entry(recorder):
    for row in range(7):
        recorder.press_pad("y").render_frame()
        recorder.press_pad("down " * row + "a")
    assert recorder.scene.inputs == ["1", "2", "3", "saved", "shared", "earlier"]
    assert recorder.context.settings.is_muted
    (menu,) = recorder.press_pad("y").scene.get_widgets()
    assert [row.cells[0] for row in menu.rows[:2]] == ["Tool: 1", "Brush"]


def test_hints_follow_the_device_in_use(recorder):
    expected = {"Move": "←↑↓→", "Save": "Ⓧ", "Earlier": "LB", "More": "Ⓨ"}
    assert recorder.press_pad("x").get_footer() == expected
    assert recorder.scene.inputs == ["saved"]
    assert recorder.press_keys("left").get_footer()["Save"] == "F"


def test_the_stick_has_a_dead_zone_and_hysteresis(recorder):
    for x, y in [(0.3, 0.3), (0.6, 0), (0.4, 0), (0.6, 0.65), (0.1, 0.9), (0, 0.2), (0, 0.6)]:
        recorder.move_stick(x, y)
    assert recorder.scene.inputs == ["right", "down", "down"]


def test_a_resting_stick_causes_no_redraw(recorder):
    recorder.wait_for_tasks().move_axis(pygame.CONTROLLER_AXIS_LEFTX, 0.05)
    assert not recorder.stack.update(0) and not recorder.context.is_pad_active


def test_a_held_direction_repeats_in_menus_and_a_button_does_not(recorder):
    inputs = recorder.scene.inputs
    recorder.set_pad_control("a", True).set_pad_control("down", True).advance_time(0.3)
    assert inputs == recorder.context.held_keys == ["enter", "down"]
    recorder.advance_time(0.5).set_pad_control("down", False).advance_time(0.5)
    assert inputs == ["enter"] + ["down"] * 6


def test_the_park_has_pounces_switching_undo_and_no_repeat(open_window):
    driver = open_window("play", "park").move_stick(0, 1).advance_time(1).move_stick(0, 0)
    driver.press_pad("lb rb lt rt").move_stick(0.7, -0.7).move_stick(1, 0).move_stick(0, 0)
    assert get_actions(driver) == convert_to_actions(driver, "down q e z c e")
    assert driver.press_pad("a x").scene.keyboards[0].piece == 1
    assert len(get_actions(driver)) == 5
    expected = {"Pounce": "LB RB LT RT", "Switch": "Ⓐ", "Undo": "Ⓧ", "Pause": "Ⓑ"}
    assert driver.get_footer().items() >= expected.items()


@pytest.mark.parametrize("game", ["mountaincar", "gym:Acrobot-v1"])
def test_a_held_direction_acts_until_released_whatever_the_keys(open_window, game):
    driver = open_window("play", game).press_keys("k").wait_for_tasks()
    driver.press_keys("enter right esc").move_stick(-0.8, -0.6)  # the arrow keys are swapped
    driver.wait_until(lambda: driver.scene.episode.move_count == 3).move_stick(0, 0)
    driver.wait_until(lambda: driver.scene.episode.move_count == 4)
    driver.press_pad("start").set_pad_control("right", True).press_pad("start")
    driver.wait_until(lambda: driver.scene.episode.move_count == 6)
    assert get_actions(driver) == [0, 0, 0, 1, 2, 2]


@pytest.mark.parametrize(("action_count", "assigned_count"), [(3, 3), (16, 16), (20, 16)])
def test_gym_actions_get_distinct_controls(action_count, assigned_count):
    env = gymnasium.make("CartPole-v1")
    env.action_space = space = gymnasium.spaces.Discrete(action_count)
    commands = describe_controls(env, space).build_layout(is_turn_based=True).commands
    assert len({command.pad_chord for command in commands} - {()}) == assigned_count


def test_a_gym_games_other_keys_are_on_the_buttons(open_window):
    driver = open_window("play", "gym:Taxi-v4")
    driver.press_pad("left a x")
    assert get_actions(driver) == [3, 4, 5]
    assert driver.scene.keyboards[0].key_summary == "←↑↓→ Ⓐ Ⓧ"
    assert not list_shortcuts([KeyBinding("←↑↓→ Ⓐ Ⓧ", "Actions")])


def test_the_action_menu_cannot_stop_a_real_time_game_without_a_pause(open_window):
    driver = open_window("play", "snake").press_pad("up").advance_time(0.2)
    assert driver.press_pad("y").screen_name == "Pause"


def test_a_name_is_entered_on_the_screen_keyboard(open_window):
    driver = open_window()
    driver.stack.push(SettingsScene(driver.context))
    driver.press_pad("a lb a right right right a a x left left left a").render_frame()
    assert driver.press_pad("start").context.player == "Ada"


@pytest.mark.skipif(not find_sdl_library(), reason="SDL's virtual device is reached on Linux only")
def test_two_virtual_gamepads_play_a_duel_and_unplugging_pauses(open_window, monkeypatch):
    monkeypatch.setenv("SDL_JOYSTICK_ALLOW_BACKGROUND_EVENTS", "1")  # no window has the focus
    driver = open_window("play", "duel", second_player="Sam")

    def poll_events():
        driver.post_event(pygame.USEREVENT)
        driver.stack.update(0)

    driver.stack.gamepads.open()
    first, second = VirtualGamepad(), VirtualGamepad()
    poll_events()
    first.set_button(pygame.CONTROLLER_BUTTON_DPAD_UP, True)
    second.set_axis(pygame.CONTROLLER_AXIS_LEFTY, 30_000)
    poll_events()
    driver.wait_until(lambda: driver.scene.episode.move_count)
    assert get_actions(driver, 0) + get_actions(driver, 1) == convert_to_actions(driver, "up down")

    first.disconnect()
    poll_events()
    assert driver.screen_name == "Pause"
    first = VirtualGamepad()
    poll_events()
    assert list(driver.context.notices)[-1] == "Gamepad 1 is connected."
    first.set_button(pygame.CONTROLLER_BUTTON_START, True)
    poll_events()
    assert driver.screen_name == "Play"
    first.disconnect()
    second.disconnect()
    poll_events()
