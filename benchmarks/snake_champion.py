"""A Snake agent's share of full boards by size, on held-out seeds.

python benchmarks/snake_champion.py [--agent raw] [SIZE ...]
"""

import argparse
import time
from statistics import fmean

from agents.evaluation.evaluate import evaluate_agent
from game.core.seeds import FIRST_TEST_SEED
from game.snake.spec import SNAKE

EPISODE_COUNTS_BY_SIZE = {6: 1000, 10: 1000, 11: 1000, 12: 1000, 15: 1000, 20: 500, 30: 100, 50: 10}


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--agent", default="champion")
    parser.add_argument("sizes", nargs="*", type=int, choices=EPISODE_COUNTS_BY_SIZE)
    arguments = parser.parse_args()
    print("size  games    apples  of     full  mean moves  full in 1,200  seconds")
    for size in arguments.sizes or EPISODE_COUNTS_BY_SIZE:
        seeds = range(FIRST_TEST_SEED, FIRST_TEST_SEED + EPISODE_COUNTS_BY_SIZE[size])
        start_time = time.perf_counter()
        results = evaluate_agent(SNAKE, arguments.agent, SNAKE.rules({"size": size}), seeds)
        outcomes = [result.outcome for result in results]
        win_move_counts = [outcome.moves for outcome in outcomes if outcome.ending == "won"]
        mean_score = fmean(outcome.score for outcome in outcomes)
        print(
            f"{size:4}{len(outcomes):7}{mean_score:10.2f}{size**2 - 3:5}"
            f"{len(win_move_counts) / len(outcomes):8.1%}{fmean(win_move_counts or [0]):12,.0f}"
            f"{sum(moves <= 1200 for moves in win_move_counts) / len(outcomes):15.1%}"
            f"{time.perf_counter() - start_time:9.1f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
