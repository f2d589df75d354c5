"""Soak test: sends seeded random key, mouse, gamepad, text and window events to every screen.

python -m tests.stress.soak [EVENT_COUNT [SEED]]
"""

import os
import random
import sys
import tempfile
from collections import Counter
from unittest.mock import patch

from agents.services.trainer import SubprocessTrainer
from game.catalog import find_game
from game.records.ledger import Ledger
from game.records.replay import verify_replay
from game.ui.scenes.home import HomeScene
from tests.support.process_memory import configure_memory_like_arena, get_resident_megabytes
from tests.support.window_driver import FRAME_SECONDS, WindowDriver

MENU_RETURN_INTERVAL = 60  # in events
DRAW_INTERVAL = 8
GYM_GAME_IDS = ("gym:Taxi-v4", "gym:Pendulum-v1")


class StubTrainer(SubprocessTrainer):
    """Starts no process, because hundreds of real training runs would take hours."""

    def start_training(self, *arguments, **keywords):
        return FailedTraining()

    start_cloning = start_run = start_training


class FailedTraining:
    name, is_running, error_message = "soak", False, "Training is disabled in the soak test."

    def poll(self):
        return []

    def stop(self):
        pass

    kill = stop


@patch("secrets.randbelow", random.Random(0).randrange)  # makes the games' seeds reproducible
def run_soak(driver: WindowDriver, event_count: int, rng: random.Random) -> Counter:
    """Send `event_count` random events, and return the number that each screen received."""
    counts_by_screen = Counter()
    for event_number in range(1, event_count + 1):
        counts_by_screen[driver.screen_name] += 1
        driver.send_random_event(rng)
        if not driver.stack.scenes:  # the event confirmed Quit
            driver.stack.push(HomeScene(driver.context))
        if rng.random() < 0.5:
            driver.wait_for_tasks()
        driver.advance_time(rng.choice([1, 1, 2, 20]) * FRAME_SECONDS)
        if event_number % DRAW_INTERVAL == 0:
            driver.render_frame()
        if event_number % MENU_RETURN_INTERVAL == 0:
            driver.return_to_menu()
            if rng.random() < 0.25:  # adds the game again if an event has removed it
                driver.scene.select_game(find_game(rng.choice(GYM_GAME_IDS)))
                driver.scene.on_show()
                for key_name in rng.choice(["", "1 enter", "1 k", "1 k enter"]).split():
                    driver.press_keys(key_name).wait_for_tasks()
    return counts_by_screen


def verify_ledger() -> int:
    """Verify the replay of every stored result, and return the result count."""
    ledger = Ledger()
    results = ledger.get_results()
    for result in results:
        verify_replay(ledger.get_replay(result.id))
    return len(results)


def main(event_count: int = 100_000, seed: int = 0) -> None:
    with tempfile.TemporaryDirectory() as data_directory:
        os.environ["ARENA_HOME"] = data_directory
        configure_memory_like_arena()
        driver, rng, counts = WindowDriver(trainer=StubTrainer()), random.Random(seed), Counter()
        for _ in range(10):
            counts += run_soak(driver, event_count // 10, rng)
            print(f"{counts.total():>8,} events  {get_resident_megabytes():4.0f} MB", flush=True)
        driver.close()
        print(", ".join(f"{screen} {count:,}" for screen, count in counts.most_common()))
        print(f"No exception. All {verify_ledger():,} stored games verify.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
