"""Move counts and latency of Snake's solver: python benchmarks/snake_solver.py [quick | odd]

The default run plays the even sizes, and `odd` the odd sizes. Each takes about six minutes.
Times are the CPU time of `act` alone.
"""

import sys
import time

import numpy as np

from agents.snake.solver.player import SnakeSolver
from game.core.seeds import FIRST_TEST_SEED
from game.snake.spec import SNAKE

# Episode counts by board size. Each remaining size of the same parity plays one episode.
FULL_EPISODE_COUNTS = dict.fromkeys(range(6, 65, 2), 1) | {6: 1000, 8: 1000, 10: 1000, 12: 1000}
FULL_EPISODE_COUNTS |= {20: 100, 30: 100, 50: 10}
ODD_EPISODE_COUNTS = dict.fromkeys(range(7, 64, 2), 1) | {7: 1000, 11: 1000, 15: 1000}
QUICK_EPISODE_COUNTS = {6: 100, 10: 100, 11: 50, 12: 50, 15: 10, 20: 5, 30: 3, 50: 1}
EPISODE_COUNTS_BY_MODE = {"quick": QUICK_EPISODE_COUNTS, "odd": ODD_EPISODE_COUNTS}


def run_episode(size: int, seed: int) -> tuple[bool, int, float, float]:
    """Return whether the solver lost, its move count, and its total and maximum seconds."""
    simulation = SNAKE.make_simulation(SNAKE.rules({"size": size}), [{"observation": "window"}])
    simulation.reset(seed)
    solver, latencies = SnakeSolver(), []
    while not simulation.finished:
        turn = simulation.get_turn(0)
        start_time = time.thread_time()
        action = solver.act(turn)
        latencies.append(time.thread_time() - start_time)
        simulation.step({0: action})
    (outcome,) = simulation.get_outcomes()
    return outcome.ending != "won", outcome.moves, sum(latencies), max(latencies)


def main(episode_counts: dict[int, int]) -> None:
    print("size  games  losses  moves to fill  ± 95%  mean µs  worst ms")
    for size, episode_count in episode_counts.items():
        seeds = range(FIRST_TEST_SEED, FIRST_TEST_SEED + episode_count)
        losses, move_counts, seconds, max_seconds = np.array(
            [run_episode(size, seed) for seed in seeds]
        ).T
        margin = (
            f"{1.96 * move_counts.std(ddof=1) / episode_count**0.5:,.0f}"
            if episode_count >= 10
            else ""
        )
        print(
            f"{size:4}{episode_count:7}{losses.sum():8.0f}{move_counts.mean():15,.0f}{margin:>7}"
            f"{1e6 * seconds.sum() / move_counts.sum():9.1f}{1e3 * max_seconds.max():10.2f}",
            flush=True,
        )


if __name__ == "__main__":
    main(EPISODE_COUNTS_BY_MODE[sys.argv[1]] if sys.argv[1:] else FULL_EPISODE_COUNTS)
