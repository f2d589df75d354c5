"""Visits every screen of every game in a real window, and measures frame times.

python -m benchmarks.tour OUTPUT_DIRECTORY [--size WIDTHxHEIGHT] [--mouse] [--no-training]
    [GAME ...]

Saves a screenshot of each screen. Takes a few minutes. Training requires the `train` extra.
"""

import argparse
import os
import resource
import tempfile
from itertools import count
from pathlib import Path

import numpy as np
import pygame

from game.catalog import GAMES
from game.ui.widgets.board import BoardWidget
from game.ui.widgets.controls import Button
from tests.support.desktop_driver import DesktopDriver, start_virtual_screen

PLAYER_NAME = "Ada"
LOSING_KEYS = {"park": "down down down down right", "frozenlake": "right down left down"}
MODE_LABELS = ("Sprint to", "Apples", "Wrap around", "Blocks", "Portals")


class ScreenBenchmark:
    def __init__(self, size, uses_mouse, output_directory):
        self.driver = DesktopDriver(size)
        self.filename_prefix = "menu"
        self._uses_mouse = uses_mouse
        self._output_directory = output_directory
        self._screenshot_numbers = count(1)

    def activate_controls(self, *captions):
        """Activate the buttons or footer keys with these `captions`, in order."""
        driver = self.driver
        for caption in captions:
            buttons = [w for w in driver.scene.get_widgets() if isinstance(w, Button)]
            keys = {
                button.caption: button.shortcut.lower() for button in buttons if button.shortcut
            }
            bindings = driver.scene.get_key_bindings()
            keys |= {key.caption: key.label.lower() for key in bindings if key.action}
            if self._uses_mouse:
                driver.click(caption)
            elif caption in keys:
                driver.press_keys(keys[caption])
            else:
                self._focus_widget(caption).press_keys("enter")
            driver.wait_for_tasks()
        return self

    def advance_selector(self, label):
        if self._uses_mouse:
            row = next(w.area for w in self.driver.scene.get_widgets() if w.name == label)
            self.driver.click(row.inset(16).midright)
        else:
            self._focus_widget(label).press_keys("right")
        return self

    def visit_screen(self, name, *captions):
        """Activate the controls with these `captions`, and save a screenshot called `name`."""
        return self.activate_controls(*captions).save_screenshot(name)

    def visit_dialog(self, name, *captions):
        """Call `visit_screen`, and close that screen with Esc."""
        self.visit_screen(name, *captions).driver.press_keys("esc")
        return self

    def save_screenshot(self, name):
        image = self.driver.advance_time(0.1).wait_for_tasks().advance_time(0.05).take_screenshot()
        path = (
            self._output_directory
            / f"{next(self._screenshot_numbers):03}-{self.filename_prefix}-{name}.png"
        )
        image.save(path, compress_level=1)
        self.driver.app.clock.tick()
        return self

    def return_to_menu(self):
        while self.driver.screen_name != "Home":
            label = "L" if self.driver.screen_name == "Pause" else "Esc"
            keys = self.driver.scene.get_key_bindings()
            self.activate_controls(next(key.caption for key in keys if key.label == label))
        return self

    def select_game(self, spec):
        driver = self.driver
        while driver.scene.spec is not spec:
            if self._uses_mouse:
                cards = [w for w in driver.scene.get_widgets() if getattr(w, "spec", None) is spec]
                driver.click(cards[0].area.center)
            else:
                self._focus_widget("card").press_keys("right")
        return self

    def lose_game(self, spec):
        """Press losing keys until the results screen opens."""
        driver = self.driver
        while driver.screen_name == "Play" and not driver.scene.episode.finished:
            driver.press_keys(LOSING_KEYS.get(spec.id, "up right")).advance_time(0.2)
        while driver.screen_name == "Play" and not driver.scene.result:
            driver.press_keys("space").advance_time(0.2)
        driver.wait_until("Results")
        return self

    def make_first_move(self):
        """Make one move in a turn-based game."""
        driver = self.driver
        if self._uses_mouse:
            board = next(w.area for w in driver.scene.get_widgets() if isinstance(w, BoardWidget))
            driver.click((board.x + 0.15 * board.w, board.y + 0.39 * board.h))
        else:
            driver.press_keys("down")
        assert driver.scene.has_started
        return self

    def _focus_widget(self, name):
        scene = self.driver.scene
        for _ in scene.get_widgets():
            if (scene.focus or next(w.name for w in scene.get_widgets() if w.name)) == name:
                return self.driver
            self.driver.press_keys("tab")
        raise AssertionError(f"Tab does not reach {name} on {self.driver.screen_name}.")


def visit_play_screens(benchmark, spec):
    benchmark.select_game(spec).save_screenshot("home")
    benchmark.visit_screen("setup", "Free play" if spec.campaign else "Play")
    benchmark.visit_dialog("keys", "Keys").visit_screen("play", "Start")
    if spec.turn_based:
        benchmark.make_first_move().visit_screen("hint", "Hint").visit_screen("paused", "Again")
        benchmark.activate_controls("Resume", "Undo", "Again")
    else:
        benchmark.driver.press_keys("left up").wait_until(
            lambda: benchmark.driver.scene.has_started
        )
        benchmark.visit_screen("paused", "Pause").activate_controls("Resume")
    benchmark.lose_game(spec).save_screenshot("result")
    if spec.oracle:
        benchmark.visit_screen("review", "Review my moves")
        if benchmark.driver.scene.moves:
            benchmark.visit_screen("better-move", "Better move")
        benchmark.activate_controls("Back")
    benchmark.visit_screen("replay", "Replay", "Overlay").visit_dialog("export", "Video")
    benchmark.visit_screen("compare", "Back", "Compare with agents").return_to_menu()
    benchmark.visit_screen("ladder", "Versus").visit_dialog("agent-card", "Agent card")
    benchmark.visit_screen("race", "Start")
    benchmark.lose_game(spec).save_screenshot("race-result").return_to_menu()
    benchmark.visit_dialog("quick-match", "Quick match").visit_screen("scores", "Scores")
    benchmark.advance_selector("Show").save_screenshot("recent")
    benchmark.visit_screen("rating-graph", "Rating graph").return_to_menu()
    benchmark.visit_screen("challenge", "Challenge" if spec.daily_puzzles else "Daily challenge")
    benchmark.return_to_menu()


def visit_mode_screens(benchmark, spec):
    benchmark.visit_dialog("preset", spec.presets[0].title).activate_controls("Versus")
    benchmark.advance_selector("Modes").save_screenshot("modes-off")
    for label in MODE_LABELS:
        benchmark.advance_selector(label)
    benchmark.save_screenshot("modes").visit_screen("modes-ladder", "Done")
    benchmark.visit_screen("modes-race", "Start").return_to_menu()
    benchmark.activate_controls("Versus").advance_selector("Modes")
    benchmark.activate_controls("All off").return_to_menu()


def visit_campaign_screens(benchmark):
    benchmark.visit_screen("campaign", "Campaign").visit_screen("level", "1. First steps")
    benchmark.driver.play_as_solver().wait_until("Results")
    benchmark.save_screenshot("stars").visit_screen("badge", "Back").return_to_menu()


def visit_daily_screens(benchmark):
    benchmark.visit_screen("calendar", "Today's puzzle").visit_screen("puzzle", "Play")
    benchmark.driver.play_as_solver().wait_until("Results")
    benchmark.save_screenshot("medal").visit_screen("streak", "Back").return_to_menu()


def visit_editor_screens(benchmark):
    benchmark.visit_screen("editor", "Level editor").visit_dialog("levels", "New or open")
    benchmark.visit_dialog("agents", "Watch an agent").visit_dialog("save", "Save").return_to_menu()


def visit_watch_screens(benchmark):
    benchmark.activate_controls("Watch", "Start", "Overlay").driver.advance_time(1.5)
    benchmark.visit_screen("overlay", "Pause").visit_screen("watch", "Overlay")
    benchmark.visit_screen("take-over", "Take over").return_to_menu()


def visit_training_screens(benchmark):
    driver = benchmark.driver
    benchmark.visit_screen("train", "Train").activate_controls("Start training")
    driver.wait_until(lambda: len(driver.scene.reports) > 1 or not driver.scene.is_running)
    benchmark.save_screenshot("training")
    if driver.scene.is_running:
        benchmark.activate_controls("Stop")
        driver.wait_until(lambda: not driver.scene.is_running)
    benchmark.save_screenshot("trained").return_to_menu()


def visit_duel_screens(benchmark, spec):
    benchmark.select_game(GAMES[spec.variant_of]).activate_controls(spec.presets[0].title)
    for opponent in ("agent", "friend"):
        benchmark.save_screenshot(f"{opponent}-setup").visit_screen(opponent, "Start")
        benchmark.lose_game(spec).save_screenshot(f"{opponent}-result")
        if spec.oracle:
            benchmark.visit_dialog(f"{opponent}-review", "Review my moves")
        benchmark.activate_controls("Back").advance_selector("Players")
    benchmark.save_screenshot("agents-setup").activate_controls("Start", "Overlay")
    benchmark.driver.advance_time(2)
    benchmark.save_screenshot("overlay").visit_screen("scores", "Overlay", "Back", "Scores")
    benchmark.activate_controls("Back")


def visit_player_screens(benchmark):
    benchmark.save_screenshot("newcomer").activate_controls("Name").driver.type_text(PLAYER_NAME)
    benchmark.save_screenshot("name").visit_screen("settings", "OK", "Settings")
    benchmark.visit_dialog("keys", "Keys")
    benchmark.visit_screen("players", "Rename or delete players").visit_screen("delete", "Delete")
    benchmark.return_to_menu().visit_screen("quit", "Quit").activate_controls("Cancel")


def visit_gamepad_screens(benchmark):
    """Post gamepad events to the window, since xdotool has no gamepad."""
    driver = benchmark.driver
    driver.press_pad("y")
    benchmark.save_screenshot("gamepad-actions")
    driver.press_pad("b")
    benchmark.activate_controls("Name").driver.press_pad("right")
    benchmark.save_screenshot("gamepad-keyboard")
    driver.press_keys("esc")


def visit_game_screens(benchmark, spec):
    if spec.variant_of:
        visit_duel_screens(benchmark, spec)
        return
    visit_play_screens(benchmark, spec)
    if spec.mode_names:
        visit_mode_screens(benchmark, spec)
    if spec.campaign:
        visit_campaign_screens(benchmark)
    if spec.daily_puzzles:
        visit_daily_screens(benchmark)
    if spec.level_format:
        visit_editor_screens(benchmark)
    visit_watch_screens(benchmark)


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("output_directory", type=Path)
    parser.add_argument("games", nargs="*", default=GAMES)
    parser.add_argument("--size", default="1920x1080")
    parser.add_argument("--mouse", action="store_true")
    parser.add_argument("--no-training", action="store_true")
    arguments = parser.parse_intermixed_args()
    size = tuple(map(int, arguments.size.split("x")))
    arguments.output_directory.mkdir(parents=True, exist_ok=True)
    with start_virtual_screen(*size) as display, tempfile.TemporaryDirectory() as data_directory:
        os.environ |= {"DISPLAY": display, "ARENA_HOME": data_directory}
        benchmark = ScreenBenchmark(size, arguments.mouse, arguments.output_directory)
        try:
            visit_player_screens(benchmark)
            visit_gamepad_screens(benchmark)
            for spec in [GAMES[game] for game in arguments.games]:
                benchmark.filename_prefix = spec.id
                visit_game_screens(benchmark, spec)
                if not arguments.no_training:
                    visit_training_screens(benchmark)
                benchmark.return_to_menu()
        finally:
            benchmark.driver.app.close()
            pygame.quit()  # must precede the X server's shutdown
    print(f"{'Frames, ms':16}{'count':>8}{'median':>8}{'99th':>8}{'worst':>8}")
    for screen, durations in benchmark.driver.frame_seconds_by_screen.items():
        percentiles = 1000 * np.percentile(durations, (50, 99, 100))
        print(f"{screen:16}{len(durations):8}" + "".join(f"{ms:8.1f}" for ms in percentiles))
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000:.0f} MB")


if __name__ == "__main__":
    main()
