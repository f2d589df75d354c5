"""Env speed beside Jumanji's Snake, on one core. Needs the `bench` extra.

Every env receives actions from Python, returns observations to it, and autoresets.
Rounds are interleaved, so that background load affects all rows equally. Each row is a median.
"""

import copy
import os
import time
from collections.abc import Callable
from statistics import median

if hasattr(os, "sched_setaffinity"):  # before JAX counts the cores
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

import gymnasium as gym
import jax
import numba
import numpy as np
from gymnasium.vector import AutoresetMode
from jumanji.environments import Snake
from jumanji.wrappers import AutoResetWrapper, VmapAutoResetWrapper

import agents
from game.catalog import GAMES
from game.snake import movement

BOARD_COUNT = 1024
ROUND_COUNT = 5
rng = np.random.default_rng(0)

Trial = Callable[[], float]  # returns steps per second


def measure_step_rate(step: Callable, action_sequence: np.ndarray | list, step_count: int) -> float:
    start_time = time.perf_counter()
    for actions in action_sequence:
        step(actions)
    return step_count / (time.perf_counter() - start_time)


def make_jumanji_trial(board_count: int) -> Trial:
    """Use the faster of its autoreset wrappers for `board_count`."""
    env = (VmapAutoResetWrapper if board_count > 1 else AutoResetWrapper)(Snake(12, 12))
    key = jax.random.PRNGKey(0)
    state, _ = env.reset(jax.random.split(key, board_count) if board_count > 1 else key)
    action_sequence = rng.integers(0, 4, (150, board_count) if board_count > 1 else 3000, np.int32)
    compiled_step = jax.jit(env.step)

    def step(actions: np.ndarray) -> None:
        nonlocal state
        state, timestep = compiled_step(state, actions)
        np.asarray(timestep.observation.grid)

    return lambda: measure_step_rate(step, action_sequence, action_sequence.size)


def make_vector_trial(env: gym.vector.VectorEnv, move_count: int = 2000) -> Trial:
    env.reset(seed=0)
    env.action_space.seed(0)
    action_sequence = [env.action_space.sample() for _ in range(move_count)]
    return lambda: measure_step_rate(env.step, action_sequence, move_count * env.num_envs)


def make_single_trial() -> Trial:
    env = gym.make("Arena/Snake-v0", observation="window").unwrapped
    env.reset(seed=0)

    def step(action: int) -> None:
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset()

    action_sequence = rng.integers(0, 4, 100_000).tolist()
    return lambda: measure_step_rate(step, action_sequence, len(action_sequence))


def make_snake_env(**options: object) -> gym.vector.VectorEnv:
    return gym.make_vec("Arena/Snake-v0", BOARD_COUNT, **options)


def make_replay_trial(
    env: gym.vector.VectorEnv, select_actions: Callable, move_count: int
) -> Trial:
    """Record `move_count` steps from the current state of `env`, and time their replay."""
    start, action_sequence = copy.deepcopy(env), []
    for _ in range(move_count):
        action_sequence.append(select_actions(env))
        env.step(action_sequence[-1])
    return lambda: measure_step_rate(
        copy.deepcopy(start).step, action_sequence, move_count * BOARD_COUNT
    )


def make_champion_trial() -> Trial:
    """Use the champion's snakes, which cover about 50% to 75% of the board."""
    champion = agents.load("snake", "champion")
    env = make_snake_env(**champion.options)
    env.reset(seed=0)

    def select_actions(env: gym.vector.VectorEnv) -> np.ndarray:
        observations = env.batch.get_observations(env.batch.all_indices)
        return champion.policy.predict(observations, env.action_masks()).actions

    while env.step(select_actions(env))[4]["score"].mean() < 70:
        pass
    return make_replay_trial(env, select_actions, 500)


@numba.njit
def _grow_snakes(games: np.ndarray, cells: np.ndarray, cycle: np.ndarray, length: int) -> None:
    for i in range(len(games)):
        game = games[i]
        cells[i, game.apple] = 0
        movement.remove_snake(game, cells[i])
        game.head = game.tail = movement.get_cell(game.size, i % game.size, i // 7 % game.size)
        game.length = 1
        while game.length < length:
            game.heading = cycle[game.head]
            movement.advance_head(game, cells[i])
        game.apple = movement.spawn_apple(game.size, cells[i], game.seed, 0)


def make_long_snake_trial(size: int) -> Trial:
    """Use snakes that cover 80% of the board and follow a Hamiltonian cycle."""
    left, right, down, up = range(4)
    cycle = np.where(np.indices((size, size))[0] % 2, left, right)
    cycle[::2, -1] = cycle[1:-1:2, 1] = down
    cycle[1:, 0] = up
    cycle = np.pad(cycle, movement.BORDER).ravel()
    env = make_snake_env(observation="window", size=size)
    env.reset(seed=0)
    _grow_snakes(env.batch.games, env.batch.cells, cycle, size * size * 4 // 5)
    return make_replay_trial(env, lambda env: cycle[env.batch.games["head"]], 250)


def main() -> None:
    duel = GAMES["duel"].make_vector_env(
        BOARD_COUNT, {"observation": "window"}, AutoresetMode.NEXT_STEP
    )
    batch_baseline, single_baseline, size_baseline = (
        "Jumanji, 1,024 boards",
        "Jumanji, 1 board",
        "window, long snakes, 12 × 12",
    )
    rows = {  # the trial, its baseline, and the ratio that it must reach
        batch_baseline: (make_jumanji_trial(BOARD_COUNT), batch_baseline, None),
        "window": (make_vector_trial(make_snake_env(observation="window")), batch_baseline, 20),
        "grid": (make_vector_trial(make_snake_env(observation="grid")), batch_baseline, 10),
        "features": (make_vector_trial(make_snake_env(), 300), batch_baseline, 6),
        "features, long snakes": (make_champion_trial(), batch_baseline, 1.5),
        "park, board": (
            make_vector_trial(gym.make_vec("Arena/Park-v0", BOARD_COUNT)),
            batch_baseline,
            20,
        ),
        "duel, two windows": (make_vector_trial(duel, 1000), batch_baseline, 5),
        single_baseline: (make_jumanji_trial(1), single_baseline, None),
        "single env, window": (make_single_trial(), single_baseline, 35),
        size_baseline: (make_long_snake_trial(12), size_baseline, None),
        "the same on 50 × 50": (make_long_snake_trial(50), size_baseline, 0.5),
    }
    rounds = [{name: row[0]() for name, row in rows.items()} for _ in range(ROUND_COUNT + 1)][1:]
    step_rates = {name: median(rates[name] for rates in rounds) for name in rows}
    print(f"{'':30}{'steps/s':>12}{'ratio':>8}{'target':>8}")
    for name, (_, baseline, target) in rows.items():
        ratio = step_rates[name] / step_rates[baseline]
        print(f"{name:30}{step_rates[name]:12,.0f}{ratio:8.2f}{target or '':>8}")


if __name__ == "__main__":
    main()
