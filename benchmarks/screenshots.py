"""Regenerates the screenshots in docs/images.

python -m benchmarks.screenshots [--size WIDTHxHEIGHT] [--output-directory DIRECTORY] [NAME ...]

The human player's input is scripted. The `training` and `clone` screenshots train real agents,
which takes a minute and requires the `train` extra.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import numpy as np
import pygame
from PIL import Image

from agents.services.provider import LocalAgentProvider
from game.catalog import find_game
from game.core.match import Match
from game.records.ledger import Ledger
from game.records.replay import record_replay
from game.snake.spec import SNAKE
from game.snake.state import STEP_X, STEP_Y, Direction
from game.video.export import export_video
from tests.support.window_driver import FRAME_SECONDS, WindowDriver

FIRST_SEED = 1_000_000
SNAKE_GAME_COUNT = 20
SUBOPTIMAL_PARK_KEYS = (
    "down right down down left down down right right c up up right down down right right"
)


def play_snake_greedily(driver, should_stop=lambda state: False):
    """Press the legal direction nearest to the apple until `should_stop(state)` or game over."""
    scene, last_steered_move = driver.scene, -1
    while not should_stop(scene.board.state) and not scene.episode.finished:
        state = scene.board.state
        if state.moves != last_steered_move and state.apple:
            heads = state.body[0] + np.column_stack([STEP_X, STEP_Y])
            distances = np.abs(heads - state.apple).sum(axis=1)
            direction = np.where(scene.episode.get_turn(0).legal, distances, np.inf).argmin()
            driver.press_keys(Direction(direction).name.lower())
            last_steered_move = state.moves
        driver.advance_time(FRAME_SECONDS)
    return driver


def play_snake_game(seed):
    driver = WindowDriver("play", "snake", seed=seed).wait_for_tasks()
    return play_snake_greedily(driver).wait_until("Results")


def open_menu_with_history():
    stored_count = len(Ledger().get_results("snake", kind="human", ranked=True))
    for seed in range(stored_count, SNAKE_GAME_COUNT):
        play_snake_game(FIRST_SEED + seed)
    return WindowDriver(game="snake")


def run_in_real_time(driver, should_stop):
    while not should_stop(driver.scene):
        time.sleep(FRAME_SECONDS)
        driver.advance_time(FRAME_SECONDS)
    return driver.wait_for_tasks()


def open_home():
    for game_id in ("gym:Acrobot-v1", "gym:Blackjack-v1", "gym:Taxi-v4"):
        find_game(game_id)
    driver = WindowDriver(game="snake")
    for _ in range(3):  # each frame requests one thumbnail
        driver.render_frame()
        driver.wait_for_tasks()
    return driver


def open_gym_versus():
    driver = open_seeded("versus", "gym:Acrobot-v1")
    for key_name in ("left", "right") * 4:
        driver.send_key_event(pygame.KEYDOWN, key_name)
        driver.advance_time(0.75).send_key_event(pygame.KEYUP, key_name)
    return driver


def open_gym_keys():
    return open_seeded("play", "gym:Taxi-v4").press_keys("k").wait_for_tasks()


def open_seeded(screen, game, seed=FIRST_SEED, **request_fields):
    return WindowDriver(screen, game, seed=seed, **request_fields).wait_for_tasks()


def open_versus():
    driver = open_seeded("versus", "snake", FIRST_SEED + 3, agents=("champion",), rounds=3)
    play_snake_greedily(driver, should_stop=lambda state: state.score == 19)
    return driver.advance_time(0.2)


def open_ladder():
    driver = open_seeded("versus", "snake", agents=("rookie",), rounds=5)
    while not play_snake_greedily(driver).wait_until("Results").scene.series.is_over:
        driver.press_keys("enter")
    return driver.press_keys("esc 3")


def open_duel():
    driver = open_seeded("watch", "duel", agents=("champion", "solver"))
    return driver.wait_until(lambda: driver.scene.board.state.moves == 90 or driver.scene.result)


def open_overlay():
    driver = open_seeded("watch", "snake", agents=("skilled",)).press_keys("o").advance_time(12)
    driver.wait_until(lambda: len(driver.scene.board.overlay.action_labels) > 1)
    return driver.press_keys("space").advance_time(1)


def open_raw():
    driver = open_seeded("watch", "snake", agents=("raw",)).press_keys("o + + + +")
    driver.wait_until(lambda: driver.scene.board.state.score >= 105)
    return driver.press_keys("space").advance_time(1)


def open_value_map():
    driver = open_seeded("watch", "frozenlake", agents=("solver",))
    driver.press_keys("space o . . . . . .").wait_for_tasks().advance_time(1)
    return driver.wait_for_tasks().advance_time(FRAME_SECONDS)


def open_policy_map():
    return open_seeded("watch", "mountaincar").press_keys("o").wait_for_tasks().advance_time(3)


def open_take_over():
    return open_seeded("watch", "snake").advance_time(20).press_keys("t").advance_time(1)


def open_campaign():
    driver = WindowDriver(game="park").click("Campaign")
    for extra_move_count in (0, 0, 1, 0, 6):
        driver.press_keys("enter").wait_for_tasks().press_keys("q " * extra_move_count)
        driver.play_as_solver().wait_until("Results").press_keys("esc")
    return driver


def open_modes():
    driver = WindowDriver(game="snake").press_keys("3").wait_for_tasks().click("Modes")
    return driver.press_keys("down right down right down right down right").wait_for_tasks()


def open_daily():
    driver = WindowDriver(game="park").press_keys("t").wait_for_tasks()
    for extra_move_count in (0, 3, 0, 1):
        driver.press_keys("enter").wait_for_tasks().press_keys("q " * extra_move_count)
        driver.play_as_solver().wait_until("Results").press_keys("esc left")
    return driver.press_keys("t").wait_for_tasks()


def open_editor():
    driver = WindowDriver("edit", "park", level_source="grand-park")
    return driver.wait_for_tasks().advance_time(0.5).wait_for_tasks()


def open_hint():
    driver = WindowDriver("play", "park").wait_for_tasks()
    return driver.press_keys("down down down h").wait_for_tasks().advance_time(1)


def open_review():
    driver = WindowDriver("play", "park").wait_for_tasks()
    driver.press_keys(SUBOPTIMAL_PARK_KEYS).wait_until("Results").click("Review my moves")
    return driver.wait_for_tasks().press_keys("b").advance_time(FRAME_SECONDS)


def open_trapped():
    driver = play_snake_game(FIRST_SEED + 2).click("Review my moves")
    return driver.wait_for_tasks().press_keys("b").advance_time(FRAME_SECONDS)


def open_compare():
    return open_menu_with_history().click("Me and the agents").wait_for_tasks()


def open_replay():
    driver = open_ladder().press_keys("esc 5 enter").wait_for_tasks()
    return driver.press_keys("up " * 8).advance_time(0.1)


def open_challenge():
    driver = WindowDriver(game="snake").click("Daily challenge").click("Play").wait_for_tasks()
    play_snake_greedily(driver).wait_until("Results").press_keys("esc")
    return run_in_real_time(driver, lambda scene: not scene.board.is_ladder_playing)


def open_training():
    driver = WindowDriver(game="snake").press_keys("4 enter")
    return run_in_real_time(
        driver,
        lambda scene: not scene.is_running or (scene.reports and scene.reports[-1].fraction > 0.6),
    )


def open_clone():
    driver = open_menu_with_history().press_keys("4 c")
    run_in_real_time(driver, lambda scene: not scene.is_running)
    return driver.advance_time(0.1).wait_for_tasks().advance_time(4)


SCREENSHOTS = {
    "gym-versus": open_gym_versus,
    "gym-keys": open_gym_keys,
    "home": open_home,
    "versus": open_versus,
    "ladder": open_ladder,
    "modes": open_modes,
    "duel": open_duel,
    "overlay": open_overlay,
    "raw": open_raw,
    "value-map": open_value_map,
    "policy-map": open_policy_map,
    "take-over": open_take_over,
    "campaign": open_campaign,
    "daily": open_daily,
    "editor": open_editor,
    "hint": open_hint,
    "review": open_review,
    "trapped": open_trapped,
    "compare": open_compare,
    "replay": open_replay,
    "challenge": open_challenge,
    "training": open_training,
    "clone": open_clone,
}


def export_champion_gif(path):
    """Export a champion's game as `arena replay ID --video` does."""
    rules = SNAKE.rules({"size": 8})
    match = Match(
        SNAKE, rules, FIRST_SEED, [LocalAgentProvider().load_entrant(SNAKE, "champion", rules)]
    )
    match.play_out()
    export_video(record_replay(match, None), path, overwrite=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[*SCREENSHOTS, "champion"])
    parser.add_argument("--size", default="1440x900")
    parser.add_argument(
        "--output-directory", type=Path, default=Path(__file__).parents[1] / "docs/images"
    )
    arguments = parser.parse_args()
    size = tuple(map(int, arguments.size.split("x")))
    arguments.output_directory.mkdir(parents=True, exist_ok=True)
    for name in arguments.names:
        if name == "champion":
            export_champion_gif(arguments.output_directory / "champion.gif")
            continue
        with tempfile.TemporaryDirectory() as data_directory:
            os.environ["ARENA_HOME"] = data_directory
            driver = SCREENSHOTS[name]()
            pixels = pygame.image.tobytes(driver.render_frame(size), "RGB")
            driver.close()
        Image.frombytes("RGB", size, pixels).save(
            arguments.output_directory / f"{name}.png", optimize=True
        )
        print(name, flush=True)


if __name__ == "__main__":
    main()
