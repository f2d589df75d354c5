"""Measures training through the command line. Name the benchmarks to run:

minute   arena train snake --seconds 60, on three seeds
five     the same with --seconds 300
raw      arena train snake --recipe raw --seconds 60, on three seeds
raw-long the same with --seconds 600
speed    steps a second of the default recipe, against the same on SB3's PPO
park     arena train park --seconds 60
stock    SB3's PPO with default hyperparameters, for 200,000 steps
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from agents.storage.agent_file import read_card
from agents.storage.paths import get_user_agent_path
from game.snake.spec import SNAKE


def run_arena(*arguments: object) -> str:
    command = [sys.executable, "-m", "arena", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def measure_score(game: str, agent: str) -> float:
    return json.loads(run_arena("eval", game, "--agent", agent, "--json"))["mean"]


def train_agent(game: str, *arguments: object) -> float:
    """Train an agent named `trial`, and return the command's wall-clock seconds."""
    start_time = time.perf_counter()
    run_arena("train", game, "--name", "trial", "--overwrite", *arguments)
    return time.perf_counter() - start_time


def benchmark_time_budget(game: str, seconds: int, *arguments: str) -> None:
    scores = []
    for seed in (1, 2, 3):
        elapsed_seconds = train_agent(game, "--seconds", seconds, "--seed", seed, *arguments)
        scores.append(measure_score(game, "trial"))
        print(
            f"{game}, {seconds} s, seed {seed}: {scores[-1]:.2f} ({elapsed_seconds:.0f} s in all)",
            flush=True,
        )
    megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(f"median {median(scores):.2f}, peak memory {megabytes:.0f} MB")


def measure_step_rate(recipe: str) -> float:
    """Return the steps a second of a short run, without start-up or validation."""
    train_agent("snake", "--recipe", recipe, "--seconds", 10, "--set", "checkpoint_steps=100000000")
    card = read_card(get_user_agent_path(SNAKE, "trial"))
    return card.steps / card.seconds


def benchmark_speed() -> None:
    rounds = [(measure_step_rate("ppo"), measure_step_rate("ppo-sb3")) for _ in range(3)]
    rate, baseline_rate = map(median, zip(*rounds, strict=True))
    print(f"ppo {rate:,.0f}, ppo-sb3 {baseline_rate:,.0f} steps/s: {rate / baseline_rate:.2f} ×")


def benchmark_stock_ppo() -> None:
    import gymnasium as gym
    from stable_baselines3 import PPO
    from stable_baselines3.common.logger import Logger

    model = PPO("MlpPolicy", gym.make("Arena/Snake-v0"), seed=1)
    model.set_logger(Logger(None, []))  # the default one leaves a temporary directory behind
    model.learn(200_000)
    model.save(model_path := Path(os.environ["ARENA_HOME"], "stock.zip"))
    run_arena("import", "snake", model_path, "--name", "stock")
    print(f"stock PPO, 200,000 steps: {measure_score('snake', 'stock'):.2f}")


BENCHMARKS = {
    "minute": lambda: benchmark_time_budget("snake", 60),
    "five": lambda: benchmark_time_budget("snake", 300),
    "raw": lambda: benchmark_time_budget("snake", 60, "--recipe", "raw"),
    "raw-long": lambda: benchmark_time_budget("snake", 600, "--recipe", "raw"),
    "speed": benchmark_speed,
    "park": lambda: benchmark_time_budget("park", 60),
    "stock": benchmark_stock_ppo,
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["ARENA_HOME"] = home
        for name in sys.argv[1:] or sys.exit(__doc__):
            BENCHMARKS[name]()
