"""Compares `arena train` with stock PPO, in steps per second on one Python observation function.

Each side has the same wall-clock budget, which excludes imports and includes any validation.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from game.snake.state import STEP_X, STEP_Y, SnakeState


def get_observation(state: SnakeState) -> np.ndarray:
    """For each direction: whether it is blocked, and whether it leads towards the apple."""
    (x, y), *body = state.body.tolist()
    apple_x, apple_y = state.apple or (x, y)
    observation = []
    for dx, dy in zip(STEP_X, STEP_Y, strict=True):
        is_inside = 0 <= x + dx < state.size and 0 <= y + dy < state.size
        observation.append(not is_inside or [x + dx, y + dy] in body)
        observation.append(dx * (apple_x - x) + dy * (apple_y - y) > 0)
    return np.array(observation, np.float32)


def measure_stock_ppo(code_name: str, seconds: float) -> float:
    """Return the steps per second of `PPO("MlpPolicy", env)`, with one torch thread."""
    import gymnasium as gym
    import torch
    from stable_baselines3 import PPO
    from stable_baselines3.common.logger import Logger

    torch.set_num_threads(1)  # its fastest setting for so small a network
    model = PPO("MlpPolicy", gym.make("Arena/Snake-v0", observation=code_name), seed=0)
    model.set_logger(Logger(None, []))  # the default one leaves a temporary directory behind
    model.learn(model.n_steps)  # warms up
    start_time, start_step_count = time.perf_counter(), model.num_timesteps
    while time.perf_counter() - start_time < seconds:
        model.learn(model.n_steps, reset_num_timesteps=False)
    return (model.num_timesteps - start_step_count) / (time.perf_counter() - start_time)


def run_arena(*arguments: object) -> str:
    command = [sys.executable, "-m", "arena", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def measure_arena(code_name: str, seconds: float) -> tuple[float, float]:
    """Return the steps per second of `arena train`, without and with the process's start-up."""
    from agents.storage.agent_file import read_card

    arguments = ("train", "snake", "--observation", code_name, "--name")
    run_arena(*arguments, "warm-up", "--steps", 1)  # compiles
    start_time = time.perf_counter()
    run_arena(*arguments, "trial", "--seconds", seconds)
    command_seconds = time.perf_counter() - start_time
    card = read_card(next(Path(os.environ["ARENA_HOME"]).rglob("trial/latest.safetensors")))
    return card.steps / card.seconds, card.steps / command_seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--observation", default=f"{__file__}:get_observation")
    parser.add_argument("--seconds", type=float, default=20)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["ARENA_HOME"] = home
        stock_rate = measure_stock_ppo(arguments.observation, arguments.seconds)
        training_rate, command_rate = measure_arena(arguments.observation, arguments.seconds)
        score = json.loads(run_arena("eval", "snake", "--agent", "trial", "--json"))["mean"]
    print(f"stock PPO    {stock_rate:9,.0f} steps/s")
    for label, rate in (("arena train", training_rate), ("with start-up", command_rate)):
        print(f"{label:13}{rate:9,.0f} steps/s, {rate / stock_rate:.1f} times stock")
    print(f"The trained agent scores {score:.1f}.")


if __name__ == "__main__":
    main()
