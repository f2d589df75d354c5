"""Sparse value iteration on transition counts, for tables too large to solve exactly."""

import numpy as np

from game.runtime.jit import jit_allocating

SWEEP_COUNT = 300


@jit_allocating
def run_value_iteration(
    q_values: np.ndarray, rewards: np.ndarray, transition_counts: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Return `q_values` after SWEEP_COUNT sweeps.

    A (state, action) pair's entry in `weights` converts its counts to discounted probabilities.
    """
    states, actions, next_states = np.nonzero(transition_counts)
    probabilities = np.empty(len(states))
    for i in range(len(states)):
        count = transition_counts[states[i], actions[i], next_states[i]]
        probabilities[i] = count * weights[states[i], actions[i]]
    state_values = np.empty(len(q_values))
    for _ in range(SWEEP_COUNT):
        for state in range(len(q_values)):
            state_values[state] = q_values[state, 0]
            for action in range(1, q_values.shape[1]):
                state_values[state] = max(state_values[state], q_values[state, action])
        q_values = rewards.copy()
        for i in range(len(states)):
            q_values[states[i], actions[i]] += probabilities[i] * state_values[next_states[i]]
    return q_values
