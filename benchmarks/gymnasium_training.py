"""Measures `arena train gym:...`, in about four minutes. Name some benchmarks, or run both:

scores   the default recipe through the command line, as `arena eval` measures its agent
speed    seconds to a threshold, against SB3's PPO with the RL Baselines3 Zoo's settings

In `speed`, both learners run on one thread in this process. The clock includes building the envs
and the model. It excludes imports, compilation, and the evaluation after every 4,096 steps, which
is the mean return of the deterministic policy on the same 20 validation seeds. The Zoo's Acrobot
rollout has 4,096 steps too, as does its Pendulum rollout, so neither learner is evaluated late.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as `arena` sets it, before NumPy loads

import argparse
import json
import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from statistics import median

import gymnasium
import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecNormalize

from agents.training.planning import plan_job
from agents.training.run import TrainingRun
from game.catalog import find_game
from game.core.seeds import FIRST_VALIDATION_SEED

THRESHOLDS = {"Acrobot-v1": -100, "Pendulum-v1": -250, "Taxi-v4": 7, "CliffWalking-v1": -13}
EVALUATION_INTERVAL, EVALUATION_EPISODE_COUNT = 4096, 20
MAX_STEPS = 300_000
# From hyperparams/ppo.yml in DLR-RM/rl-baselines3-zoo.
ZOO_SETTINGS = {
    "Acrobot-v1": {
        "normalize": True,
        "n_envs": 16,
        "n_steps": 256,
        "gae_lambda": 0.94,
        "gamma": 0.99,
        "n_epochs": 4,
    },
    "Pendulum-v1": {
        "normalize": False,
        "n_envs": 4,
        "n_steps": 1024,
        "gae_lambda": 0.95,
        "gamma": 0.9,
        "n_epochs": 10,
        "learning_rate": 1e-3,
        "use_sde": True,
        "sde_sample_freq": 4,
    },
}

type Predictor = Callable[[np.ndarray], np.ndarray]  # from a batch of observations to actions
type TrainFunction = Callable[[str, int], Iterator[Predictor]]


def train_default_recipe(env_id: str, seed: int) -> Iterator[Predictor]:
    """Yield the policy after each EVALUATION_INTERVAL steps."""
    job = plan_job(find_game(f"gym:{env_id}"), seed=seed)
    learner, step_count = TrainingRun(job).learner, 0
    job.release_names()
    for stop in range(EVALUATION_INTERVAL, MAX_STEPS, EVALUATION_INTERVAL):
        while step_count < stop:
            step_count += learner.train_iteration(step_count / learner.settings.steps)
        policy = learner.get_policy()
        yield lambda observations, policy=policy: policy.predict(observations).actions


def train_zoo_ppo(env_id: str, seed: int) -> Iterator[Predictor]:
    """Yield the policy after each EVALUATION_INTERVAL steps."""
    settings = dict(ZOO_SETTINGS[env_id])
    env = make_vec_env(env_id, settings.pop("n_envs"), seed=seed)
    normalize_observations = np.asarray
    if settings.pop("normalize"):
        env = VecNormalize(env, gamma=settings["gamma"])
        normalize_observations = env.normalize_obs
    model = PPO("MlpPolicy", env, seed=seed, device="cpu", **settings)
    model.set_logger(Logger(None, []))
    for _ in range(EVALUATION_INTERVAL, MAX_STEPS, EVALUATION_INTERVAL):
        model.learn(EVALUATION_INTERVAL, reset_num_timesteps=False)
        yield lambda batch: model.predict(normalize_observations(batch), deterministic=True)[0]


def measure_mean_return(env_id: str, predict: Predictor) -> float:
    envs = gymnasium.make_vec(env_id, EVALUATION_EPISODE_COUNT, "sync")
    observations, _ = envs.reset(seed=FIRST_VALIDATION_SEED)
    is_running, total = np.ones(envs.num_envs, bool), 0.0
    while is_running.any():
        observations, rewards, terminated, truncated, _ = envs.step(predict(observations))
        total += rewards[is_running].sum()
        is_running &= ~(terminated | truncated)
    return total / envs.num_envs


def measure_seconds(train: TrainFunction, env_id: str, seed: int, clock: Callable) -> float:
    """Return the training seconds until the threshold, or infinity if MAX_STEPS do not reach it."""
    elapsed_seconds, start_time = 0.0, clock()
    for predict in train(env_id, seed):
        elapsed_seconds += clock() - start_time
        if measure_mean_return(env_id, predict) >= THRESHOLDS[env_id]:
            return elapsed_seconds
        start_time = clock()
    return math.inf


def benchmark_speed(seed_count: int, clock: Callable) -> None:
    torch.set_num_threads(1)
    for env_id in ZOO_SETTINGS:
        medians = []
        for label, train in (("arena train", train_default_recipe), ("SB3, Zoo", train_zoo_ppo)):
            next(train(env_id, 0))  # imports and compiles
            seconds = [measure_seconds(train, env_id, seed, clock) for seed in range(seed_count)]
            medians.append(median(seconds))
            columns = "".join(f"{value:7.1f}" for value in seconds)
            print(f"{env_id:16}{label:12}{columns}   median {medians[-1]:.1f} s", flush=True)
        print(f"{env_id:16}ratio {medians[0] / medians[1]:.2f} (target: at most 0.5)")


def run_arena(*arguments: str) -> str:
    command = [sys.executable, "-m", "arena", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def benchmark_scores() -> None:
    for env_id, threshold in THRESHOLDS.items():
        game, start_time = f"gym:{env_id}", time.perf_counter()
        run_arena("train", game, "--name", "trial")
        seconds = time.perf_counter() - start_time
        score = json.loads(run_arena("eval", game, "--agent", "trial", "--json"))["mean"]
        print(f"{env_id:16}{score:8.1f} (target: {threshold}) after {seconds:.0f} s", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", choices=["scores", "speed"])
    parser.add_argument("--seeds", type=int, default=5, help="the number of seeds in `speed`")
    parser.add_argument("--cpu-time", action="store_true", help="for a machine that is not idle")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["ARENA_HOME"] = home
        if "scores" in (arguments.names or ["scores"]):
            benchmark_scores()
        if "speed" in (arguments.names or ["speed"]):
            clock = time.process_time if arguments.cpu_time else time.perf_counter
            benchmark_speed(arguments.seeds, clock)
