"""Action sequences from `arena eval`, and from a reference policy in a plain Gymnasium loop."""

import json

import numpy as np


def evaluate_actions(arena, game, agent, *flags, episodes=20):
    """Return the agent's actions on the seeds from 0."""
    arguments = ("--seed", 0, "--episodes", episodes, "--actions", "--json", *flags)
    result = arena("eval", game, "--agent", agent, *arguments)
    assert result.status == 0, result.err
    return [episode["actions"] for episode in json.loads(result.out)["episodes"]]


def record_actions(env, select_action, episodes=20):
    """Return the actions of `select_action(observation)` on the seeds from 0."""
    episode_actions = []
    for seed in range(episodes):
        (observation, _), is_finished, actions = env.reset(seed=seed), False, []
        while not is_finished:
            action = select_action(observation)
            actions.append(np.asarray(action).tolist())
            observation, _, terminated, truncated, _ = env.step(action)
            is_finished = terminated or truncated
        episode_actions.append(actions)
    return episode_actions
