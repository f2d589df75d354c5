"""The speed of standard 11 x 11 duels beside hisss, on one core. Needs the `bench` extra.

Both engines play random safe moves and reset finished games. A step is one turn of one game, with
both snakes' observations. Only the engines' CPU time counts, not the choice of moves. Rounds are
interleaved, so that background load affects all rows equally. Each row is a median.
"""

import time
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

import hisss
import numpy as np
from gymnasium.vector import AutoresetMode

from game import battlesnake
from game.battlesnake.batched import BatchedBattlesnakeEnv
from game.cli.console import make_console, make_table
from game.snake import duel

BOARD_COUNT = 1024
ROUND_COUNT = 5
rng = np.random.default_rng(0)


def measure_hisss(has_observations: bool, step_count: int = 3000) -> float:
    """Return steps per second."""
    game, seconds = hisss.BattleSnakeGame(hisss.duel_config()), 0.0
    for _ in range(step_count):
        start_time = time.process_time()
        joint_actions = game.available_joint_actions()
        seconds += time.process_time() - start_time
        actions = joint_actions[rng.integers(len(joint_actions))]
        start_time = time.process_time()
        _, is_done, _ = game.step(actions)
        if is_done:
            game.reset()
        if has_observations:
            game.get_obs()
        seconds += time.process_time() - start_time
    return step_count / seconds


def measure_batched_env(observation: str, step_count: int = 200) -> float:
    """Return steps per second. Action masks are included, as hisss's legal actions are."""
    env = BatchedBattlesnakeEnv(
        BOARD_COUNT, autoreset_mode=AutoresetMode.SAME_STEP, observation=observation
    )
    env.reset(seed=0)
    masks, seconds = env.action_masks(), 0.0
    for _ in range(step_count):
        actions = (rng.random(masks.shape) + masks).argmax(axis=2)
        start_time = time.process_time()
        env.step(actions)
        masks = env.action_masks()
        seconds += time.process_time() - start_time
    return BOARD_COUNT * step_count / seconds


def measure_parallel_env(make_env: Callable[[], Any], step_count: int = 10_000) -> float:
    """Return steps per second, with uniformly random moves. Resets are included."""
    env, joint_actions = make_env(), rng.integers(4, size=(step_count, 2)).tolist()
    start_time = time.process_time()
    for actions in joint_actions:
        if not env.agents:
            env.reset()
        env.step(dict(zip(env.agents, actions, strict=True)))
    return step_count / (time.process_time() - start_time)


def main() -> None:
    trials = {
        "hisss": partial(measure_hisss, True),
        "hisss, without observations": partial(measure_hisss, False),
        f"{BOARD_COUNT:,} boards, grid": partial(measure_batched_env, "grid"),
        f"{BOARD_COUNT:,} boards, features": partial(measure_batched_env, "features"),
        "parallel_env()": partial(measure_parallel_env, battlesnake.parallel_env),
        "the duel's parallel_env()": partial(measure_parallel_env, duel.parallel_env),
    }
    rounds = [[trial() for trial in trials.values()] for _ in range(1 + ROUND_COUNT)]
    rates = [median(samples) for samples in zip(*rounds[1:], strict=True)]  # the first compiles
    columns = "steps/s", "× hisss", "× hisss without observations"
    table = make_table("engine", *columns, numeric_columns=columns)
    for name, rate in zip(trials, rates, strict=True):
        table.add_row(name, f"{rate:,.0f}", f"{rate / rates[0]:.1f}", f"{rate / rates[1]:.1f}")
    make_console().print(table)


if __name__ == "__main__":
    main()
