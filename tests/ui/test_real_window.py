"""The `arena` command in a real X window, with keys from xdotool."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from game.records.ledger import Ledger
from game.snake.state import Direction
from tests.support.desktop_driver import start_virtual_screen

ARENA_COMMAND = [sys.executable, str(Path(__file__).parents[2] / "arena.py")]
TIMEOUT_SECONDS = 120  # includes JIT compilation on the first run


def get_desktop_environment():
    excluded_names = ("SDL_VIDEODRIVER", "SDL_AUDIODRIVER", "DISPLAY", "WAYLAND_DISPLAY")
    return {name: value for name, value in os.environ.items() if name not in excluded_names}


def wait_until(predicate, timeout_seconds=TIMEOUT_SECONDS):
    """Poll `predicate` and return its first truthy result."""
    deadline = time.monotonic() + timeout_seconds
    while not (result := predicate()):
        assert time.monotonic() < deadline, f"predicate still false after {timeout_seconds} s"
        time.sleep(0.1)
    return result


@pytest.fixture(scope="module")
def display():
    if not all(map(shutil.which, ["Xvfb", "xdotool", "setxkbmap"])):
        pytest.skip("needs Xvfb, xdotool and setxkbmap")
    with start_virtual_screen(1024, 768) as name:
        yield name


@pytest.fixture
def launch(display):
    """Return a function that starts `arena` and returns a key-pressing function for its window."""
    environment, processes = get_desktop_environment() | {"DISPLAY": display}, []

    def run_command(*command):
        options = {"env": environment, "timeout": TIMEOUT_SECONDS, "text": True}
        return subprocess.check_output(command, **options)

    def start_arena(*arguments, layout="us"):
        run_command("setxkbmap", layout, "-variant", "")
        processes.append(
            subprocess.Popen([*ARENA_COMMAND, *arguments], env=environment, stderr=subprocess.PIPE)
        )
        window_ids = run_command(
            "xdotool", "search", "--sync", "--onlyvisible", "--pid", str(processes[-1].pid)
        )
        run_command("xdotool", "windowfocus", "--sync", window_ids.split()[-1])
        return lambda keys: run_command("xdotool", "key", "--delay", "4", *keys.split())

    yield start_arena
    for process in processes:
        process.terminate()
        assert process.communicate(timeout=TIMEOUT_SECONDS)[1] == b""
        assert process.returncode == 0


@pytest.mark.parametrize("layout", ["us", "fr", "ru"])
def test_optimal_wasd_sequence_scores_par_on_any_keyboard_layout(
    launch, get_stored_results, optimal_park_keys, layout
):
    x_keycodes = {
        "up": 25,
        "left": 38,
        "down": 39,
        "right": 40,
        "tab": 23,
        "e": 26,
        "z": 52,
        "c": 54,
    }
    press_keys = launch("play", "park", layout=layout)
    press_keys(" ".join(str(x_keycodes[key]) for key in optimal_park_keys.split()))
    assert wait_until(get_stored_results)[0].score == 21.7


def test_race_with_u_turn_stores_both_results(launch, get_stored_results):
    press_keys = launch()
    press_keys("3 Return")
    for _ in range(TIMEOUT_SECONDS // 2):  # keys are ignored until the board has loaded
        press_keys("Up Left")
        time.sleep(2)
        if get_stored_results():
            break
    human, agent = get_stored_results()
    actions = Ledger().get_replay(human.id).players[0].actions
    assert list(actions[:3]) == [Direction.UP, Direction.LEFT, Direction.LEFT]
    assert (human.outcome.ending, agent.kind, agent.seed) == ("wall", "agent", human.seed)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_missing_display_exits_with_one_line_error():
    process = subprocess.run(
        ARENA_COMMAND, env=get_desktop_environment(), capture_output=True, text=True, timeout=60
    )
    assert process.returncode == 2
    assert process.stderr.count("\n") == 1
    assert "no display" in process.stderr


PRINT_KEY_LABELS_SCRIPT = """
import subprocess, sys
from game.draw.keys import localize_key_label
from tests.support.desktop_driver import DesktopDriver
driver = DesktopDriver((800, 600))
subprocess.run(["setxkbmap", *sys.argv[1].split()], check=True)
driver.press_keys("space").advance_time(0.2)
print(*map(localize_key_label, ["Q E Z C", "WASD", "R", "Enter"]), sep="|")
driver.click("Play").click("Start").wait_for_tasks()
initial_scene = driver.scene
driver.press_keys(localize_key_label("R").lower())
print(driver.screen_name, driver.scene is initial_scene)
"""


@pytest.mark.parametrize(
    ("layout", "expected_labels"),
    [
        ("fr", "A E W C|ZQSD|R|Enter"),
        ("de", "Q E Y C|WASD|R|Enter"),
        ("us -variant colemak", "Q F Z C|WARS|D|Enter"),
    ],
)
def test_key_labels_and_shortcuts_match_keyboard_layout(display, layout, expected_labels):
    environment = get_desktop_environment() | {"DISPLAY": display}
    command = [sys.executable, "-c", PRINT_KEY_LABELS_SCRIPT, layout]
    output = subprocess.check_output(command, env=environment, text=True, timeout=TIMEOUT_SECONDS)
    assert output.splitlines() == [expected_labels, "Play False"]
