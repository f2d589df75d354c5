"""Times the first fill of the screen Me and the agents, for 500 games of Snake.

python -m benchmarks.comparison [--games N]

The seeds are random, and the data directory is temporary.
"""

import argparse
import os
import secrets
import tempfile
import time

from agents.services.provider import LocalAgentProvider
from game.records.ledger import Ledger
from game.snake.spec import SNAKE
from tests.support.replays import make_replay
from tests.support.window_driver import FRAME_SECONDS, WindowDriver


def measure_first_fill(game_count: int) -> None:
    provider, rules = LocalAgentProvider(), SNAKE.rules()
    for agent in provider.list_agents(SNAKE, rules):  # so that compilation is not timed
        provider.evaluate_agent(SNAKE, agent.name, rules, [0])
    driver = WindowDriver(game="snake")
    first_seed, player = secrets.randbelow(10**9), driver.context.player
    Ledger().store_replays(
        *(make_replay(seed=first_seed + n, **{player: 20 + n % 30}) for n in range(game_count))
    )
    start, row_seconds = os.times(), []
    scene = driver.click("Me and the agents").scene
    while scene.is_loading:
        time.sleep(FRAME_SECONDS)
        driver.advance_time(FRAME_SECONDS)
        row_count = len(scene.comparison.opponents) if scene.comparison else 0
        row_seconds += [os.times().elapsed - start.elapsed] * (row_count - len(row_seconds))
    end = os.times()
    print(
        f"{game_count} games: the first of {len(row_seconds)} rows after {row_seconds[0]:.1f} s, "
        f"and the last after {row_seconds[-1]:.1f} s (target 7). "
        f"{sum(end[:4]) - sum(start[:4]):.1f} s of CPU."
    )


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--games", type=int, default=500)
    game_count = parser.parse_args().games
    with tempfile.TemporaryDirectory() as directory:
        os.environ["ARENA_HOME"] = directory
        measure_first_fill(game_count)


if __name__ == "__main__":
    main()
