"""Returns and advantages of a rollout. Array axes are (step, env)."""

import numpy as np

from game.runtime.jit import jit


@jit
def estimate_advantages(
    rewards: np.ndarray,
    values: np.ndarray,
    final_values: np.ndarray,
    dones: np.ndarray,
    gamma: float,
    gae_lambda: float,
    advantages: np.ndarray,
) -> None:
    """Write `advantages` by generalized advantage estimation (GAE).

    `values` has one more step than `rewards`. Where `dones` is true, `final_values` is the value
    of the episode's last observation: 0 after termination, the critic's estimate after truncation.
    """
    for step in range(len(rewards) - 1, -1, -1):
        for env in range(rewards.shape[1]):
            is_done = dones[step, env]
            next_value = final_values[step, env] if is_done else values[step + 1, env]
            advantage = rewards[step, env] + gamma * next_value - values[step, env]  # TD error
            if not is_done and step + 1 < len(rewards):
                advantage += gamma * gae_lambda * advantages[step + 1, env]
            advantages[step, env] = advantage


@jit
def accumulate_episodes(
    values: np.ndarray, dones: np.ndarray, discount: float, totals: np.ndarray, sums: np.ndarray
) -> None:
    """Write the discounted running `sums` of `values`, which restart with each episode.

    `totals` carries each env's sum from one rollout to the next.
    """
    for step in range(len(values)):
        for env in range(len(totals)):
            sums[step, env] = discount * totals[env] + values[step, env]
            totals[env] = 0 if dones[step, env] else sums[step, env]
