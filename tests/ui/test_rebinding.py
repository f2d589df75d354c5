"""Rebinding keys, the keypad, the volume and the initial window size."""

import json
import random
from contextlib import suppress

import pygame
import pytest

from game.catalog import GAMES
from game.core.errors import ArenaError
from game.draw.view_layout import build_view_layout
from game.draw.view_loading import load_view
from game.records.settings import Settings
from game.ui.app import MIN_HEIGHT, MIN_WIDTH, get_initial_size
from game.ui.scenes.settings import SettingsScene


def get_actions(driver, seat=0):
    return list(driver.scene.episode.actions[seat])


def convert_to_actions(driver, control_names):
    return [driver.scene.board.view.controls.keys[name] for name in control_names.split()]


def open_settings(driver):
    driver.stack.push(SettingsScene(driver.context))
    return driver


def rebind_keys(driver, key_names):
    """Bind `key_names` to consecutive rows of the keys screen, from the selected one."""
    for index, key_name in enumerate(key_names.split()):
        driver.press_keys(f"{'down' * bool(index)} enter {key_name}")
    return driver


def test_rebound_keys_steer_are_displayed_and_persist(open_window):
    rebind_keys(open_window("play", "snake").press_keys("k"), "j i k l").press_keys("esc")
    for game in ("snake", "duel"):  # the duel shares Snake's keys
        driver = open_window("play", game)
        assert driver.get_footer()["Steer"] == "J I K L"
        assert "Keys" not in driver.get_footer()  # K is a move now
        driver.press_keys("k l").wait_until(lambda: driver.scene.episode.move_count == 2)  # noqa: B023
        assert get_actions(driver) == convert_to_actions(driver, "down right")


def test_a_move_key_is_no_shortcut_of_the_pause_menu(open_window):
    driver = rebind_keys(open_window("play", "snake").press_keys("k"), "j i k l").press_keys("esc")
    driver.press_keys("i").advance_time(0.2).post_event(pygame.WINDOWFOCUSLOST)
    assert driver.press_keys("l k").screen_name == "Pause"
    assert not driver.get_footer().keys() & {"Leave", "Keys"}
    assert driver.press_keys("down down down enter").screen_name == "Keys"


def test_the_pause_menu_rebinds_a_game_in_progress(open_window):
    driver = open_window("play", "park").press_keys("down esc").click("Keys")
    driver.press_keys("down down enter n down down down enter ; down down down enter space")
    driver.press_keys("esc esc n space")
    assert get_actions(driver) == convert_to_actions(driver, "down down")
    assert driver.scene.keyboards[0].piece == 1
    assert driver.get_footer().items() >= {"Pounce": "Q ; Z C", "Switch": "Space"}.items()
    driver.render_frame()
    assert driver.scene.board.key_labels["e"] == ";"


def test_a_conflict_swaps_the_keys_and_says_so(open_window):
    driver = open_window("play", "cartpole").press_keys("k enter right")
    assert "“Hold to push right” now has ←" in driver.scene.note
    assert driver.press_keys("esc").advance_time(0.1).scene.board.banner == "Press → or ← to start"


def test_the_windows_own_keys_are_refused(open_window):
    driver = open_window("play", "park").press_keys("k enter")
    for key in ["p", "r", "m", "u", "h", "enter", "backspace"]:
        assert driver.press_keys(key).scene.error_message.startswith(f"{key.capitalize()} ")
    assert not driver.context.settings.is_muted
    assert driver.press_keys("esc esc").get_footer()["Walk"] == "←↑↓→"


def test_two_people_rebind_from_the_settings_and_reset(open_window):
    driver = open_settings(open_window()).click("Keys")
    while driver.scene.store.player_count == 1:
        driver.press_keys("right")
    rebind_keys(driver.press_keys("down"), "f t g h num4 num8 num5 num6")

    driver = open_window("play", "duel", second_player="Sam")
    assert (
        driver.get_footer().items() >= {"Player": "F T G H", "Sam": "Num4 Num8 Num5 Num6"}.items()
    )
    assert driver.press_keys("w up").scene.controller.phase.name == "READY"  # now unbound
    driver.press_keys("t num5").wait_until(lambda: driver.scene.episode.move_count)
    assert get_actions(driver, 0) + get_actions(driver, 1) == convert_to_actions(driver, "up down")

    driver.press_keys("esc k x enter esc esc")
    assert driver.get_footer().items() >= {"Player": "WASD", "Sam": "←↑↓→"}.items()


@pytest.mark.parametrize(("game", "player_count"), [("park", 1), ("cartpole", 1), ("duel", 2)])
def test_every_command_keeps_a_key_of_its_own(game, player_count):
    rng, spec = random.Random(game), GAMES[game]
    layout = default = build_view_layout(load_view(spec), spec.turn_based, player_count)
    keys = [*"wasdqezcijkpm", "left", "right", "up", "down", "tab", "num4", "esc"]
    for _ in range(50):
        with suppress(ArenaError):
            layout = layout.rebind_command(rng.randrange(len(layout.commands)), (rng.choice(keys),))
        for command in layout.commands:
            assert layout.match_commands([layout.resolve_key(*command.chord)]) == [command]
        assert default.apply_bindings(layout.get_bindings()) == layout


@pytest.mark.parametrize("stored", [7, {"left": "j"}, {"left": ["esc"]}, {"left": ["j", "l"]}])
def test_invalid_stored_keys_give_the_defaults(stored):
    layout = build_view_layout(load_view(GAMES["snake"]), is_turn_based=False)
    assert layout.apply_bindings(stored) == layout


def test_settings_of_the_first_release_keep_their_keys_at_full_volume(open_window, home):
    keys = {"Left": ["j"], "Up": ["up"], "Pick up": ["e"], "Drop off": ["space"]}
    stored = {"version": 1, "player": "Ada", "choices": {"gym:Taxi-v4.turn-based keys": keys}}
    home.mkdir(exist_ok=True)
    (home / "settings.json").write_text(json.dumps(stored))
    driver = open_window("play", "gym:Taxi-v4").press_keys("j e space")
    assert get_actions(driver) == [3, 4, 5]
    assert (driver.context.player, driver.context.settings.volume) == ("Ada", 100)


@pytest.mark.parametrize("mod", [0, pygame.KMOD_NUM])
def test_the_keypad_walks_and_pounces(open_window, mod):
    driver = open_window("play", "park")
    for key in ["num2", "num8", "num4", "num6", "num7", "num9", "num1", "num3"]:
        driver.send_key_event(pygame.KEYDOWN, key, mod)
    assert get_actions(driver) == convert_to_actions(driver, "down up left right q e z c")


def test_the_keypad_drives_menus_and_types_digits(open_window):
    driver = open_settings(open_window()).press_keys("num2 num6")
    assert driver.context.settings.is_muted
    driver.press_keys("num8 numenter num6").type_text("6").press_keys("num2").type_text("2")
    assert driver.press_keys("numenter").context.player == "62"


def test_the_volume_scales_sounds_persists_and_stops_at_its_ends(open_window):
    driver, volumes = open_settings(open_window()), []
    driver.context.audio_player.play = lambda name, volume: volumes.append(volume)
    driver.press_keys("down down right left left left")
    assert (volumes[-1], Settings.load().volume) == (0.7, 70)
    volumes.clear()
    driver.press_keys("m down up")
    assert not volumes
    assert driver.press_keys("m").press_keys("left " * 9).context.settings.volume == 0
    assert [Settings(volume=volume).volume for volume in (-5, 500)] == [0, 100]


@pytest.mark.parametrize("desktop_size", [(800, 600), (1024, 600), (1366, 768), (3840, 2160)])
def test_the_centered_window_leaves_room_for_a_title_bar_and_a_task_bar(desktop_size):
    width, height = get_initial_size(desktop_size)
    assert MIN_WIDTH <= width <= desktop_size[0]
    assert MIN_HEIGHT <= height <= desktop_size[1] - 2 * 48
