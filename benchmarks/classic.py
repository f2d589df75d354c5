"""Measures the agents and recipes of CartPole, MountainCar and FrozenLake.

python benchmarks/classic.py scores [GAME...]            the shipped agents, on unseen seeds
python benchmarks/classic.py seeds [GAME[:RECIPE]...]    each recipe over five training seeds
python benchmarks/classic.py race                        CartPole's recipe against SB3's PPO
"""

import argparse
import math
import os
import tempfile
import time
from statistics import fmean, median

import numpy as np

from agents.catalog import get_agent_specs
from agents.evaluation.rollout import run_episodes
from agents.loading import list_agents, load_entrant
from agents.training.planning import plan_job
from agents.training.run import TrainingRun
from game.catalog import find_game
from game.core.options import Options
from game.core.seeds import FIRST_TEST_SEED, FIRST_VALIDATION_SEED
from game.core.spec import GameSpec
from tests.support.lake import compute_success_probability

SETUPS = [
    ("cartpole", {}),
    ("mountaincar", {}),
    ("frozenlake", {}),
    ("frozenlake", {"map_name": "8x8"}),
]
FROZENLAKE_EPISODE_COUNT = 10_000


def measure_mean_score(spec: GameSpec, name: str, rules: Options, episode_count: int) -> float:
    seeds = range(FIRST_TEST_SEED, FIRST_TEST_SEED + episode_count)
    episodes = run_episodes(spec, [load_entrant(spec, name, rules)], rules, seeds)
    return fmean(episode.outcome.score for episode in episodes)


def measure_agent(spec: GameSpec, name: str, rules: Options, episode_count: int) -> float:
    if spec.id == "frozenlake":
        return 100 * compute_success_probability(load_entrant(spec, name, rules).player, rules)
    return measure_mean_score(spec, name, rules, episode_count)


def select_setups(selectors: list[str]) -> list[tuple[str, GameSpec, Options]]:
    game_ids = {selector.partition(":")[0] for selector in selectors}
    return [
        (" ".join([game, *options.values()]), find_game(game), find_game(game).rules(options))
        for game, options in SETUPS
        if game in game_ids or not game_ids
    ]


def benchmark_scores(selectors: list[str], episode_count: int) -> None:
    for label, spec, rules in select_setups(selectors):
        for agent in list_agents(spec, rules):
            if agent.incompatibility or agent.name in ("random", "rookie"):
                continue
            score = measure_agent(spec, agent.name, rules, episode_count)
            line = f"{label:16} {agent.name:11} {score:8.2f}"
            if spec.id == "frozenlake":
                sampled = 100 * measure_mean_score(
                    spec, agent.name, rules, FROZENLAKE_EPISODE_COUNT
                )
                z_score = (sampled - score) / math.sqrt(
                    score * (100 - score) / FROZENLAKE_EPISODE_COUNT
                )
                line += f"% exactly; played {sampled:.2f}%, off by {z_score:+.1f} standard errors"
            print(line, flush=True)


def train_agent(spec: GameSpec, recipe: str | None, rules: Options, seed: int) -> tuple[str, float]:
    """Return the new agent's name and the training seconds, including validation."""
    start_time = time.perf_counter()
    job = plan_job(spec, recipe, rules, seed=seed)
    TrainingRun(job).train()
    return job.name, time.perf_counter() - start_time


def benchmark_seeds(selectors: list[str], episode_count: int) -> None:
    for label, spec, rules in select_setups(selectors):
        for recipe in (entry.name for entry in get_agent_specs(spec.id).recipes):
            is_selected = f"{spec.id}:{recipe}" in selectors
            if is_selected or (recipe != "rookie" and (spec.id in selectors or not selectors)):
                names, seconds = zip(
                    *(train_agent(spec, recipe, rules, s) for s in range(5)), strict=True
                )
                columns = "".join(
                    f"{measure_agent(spec, name, rules, episode_count):9.2f}" for name in names
                )
                print(f"{label:16} {recipe:11}{columns}   {median(seconds):.1f} s", flush=True)


def measure_ppo_seconds(seed: int) -> float:
    """Return the seconds until RL Zoo's PPO scores 500 in ten episodes, excluding evaluation."""
    from stable_baselines3 import PPO
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.evaluation import evaluate_policy
    from stable_baselines3.common.logger import Logger

    budget, evaluation_interval, steps, seconds = 100_000, 2048, 0, 0.0
    model = PPO(
        "MlpPolicy",
        make_vec_env("CartPole-v1", n_envs=8, seed=seed),
        n_steps=32,
        batch_size=256,
        gae_lambda=0.8,
        gamma=0.98,
        n_epochs=20,
        learning_rate=lambda _: 1e-3 * (1 - steps / budget),
        clip_range=lambda _: 0.2 * (1 - steps / budget),
        seed=seed,
        device="cpu",
    )
    model.set_logger(Logger(None, []))
    while steps < budget:
        start_time = time.perf_counter()
        model.learn(evaluation_interval, reset_num_timesteps=False)
        steps, seconds = steps + evaluation_interval, seconds + time.perf_counter() - start_time
        validation_env = make_vec_env("CartPole-v1", n_envs=10, seed=FIRST_VALIDATION_SEED)
        if evaluate_policy(model, validation_env, 10)[0] == 500:
            return seconds
    return math.inf


def benchmark_race(selectors: list[str], episode_count: int) -> None:
    spec = find_game("cartpole")
    train_agent(spec, None, {}, seed=5)  # a warm-up, which excludes import time as for PPO
    times = []
    for seed in range(5):
        name, seconds = train_agent(spec, None, {}, seed)
        times.append((seconds, measure_ppo_seconds(seed)))
        score = measure_mean_score(spec, name, {}, min(episode_count, 100))
        print(f"seed {seed}: {score:.1f} in {seconds:.2f} s; PPO {times[-1][1]:.2f} s", flush=True)
    recipe_seconds, ppo_seconds = np.median(times, axis=0)
    print(
        f"medians: {recipe_seconds:.2f} s against {ppo_seconds:.2f} s, "
        f"a ratio of {recipe_seconds / ppo_seconds:.2f}"
    )


def main() -> None:
    benchmarks = {"scores": benchmark_scores, "seeds": benchmark_seeds, "race": benchmark_race}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("selectors", nargs="*")
    parser.add_argument("--games", type=int, default=1000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["ARENA_HOME"] = home
        benchmarks[arguments.benchmark](arguments.selectors, arguments.games)


if __name__ == "__main__":
    main()
