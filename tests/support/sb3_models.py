"""Builds tiny SB3 models, and compares their episodes with those of imported agents."""

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm

import agents
from agents.importers.request import ImportRequest, save_imported
from agents.importers.sb3 import convert_model
from game.catalog import find_game
from game.core.match import Entrant, Episode

SEEDS = range(20)

torch.set_num_threads(1)  # more threads only slow tiny models


def save_random_model(path, algorithm, env, policy="MlpPolicy", policy_kwargs=None, **kwargs):
    """Save and return a model whose weights are large enough for its actions to vary."""
    if issubclass(algorithm, OffPolicyAlgorithm):
        kwargs["buffer_size"] = 10
    policy_kwargs = {"net_arch": [8]} | (policy_kwargs or {})
    model = algorithm(policy, env, policy_kwargs=policy_kwargs, seed=0, **kwargs)
    for name, parameter in model.policy.named_parameters():
        if "log_std" not in name:
            parameter.data.normal_(0, 0.05 if "bias" in name else 2 / parameter[0].numel() ** 0.5)
    model.save(path)
    return model


def import_model(game, path, overrides=None, name="mine", **fields):
    """Import the zip at `path`, and return the agent's card."""
    request = ImportRequest(find_game(game), path, name, overrides or {}, **fields)
    return save_imported(request, convert_model)[1]


def run_sb3_episode(model, vec_env, seed, max_steps):
    """Step `vec_env` with the deterministic actions of `model`, and return them."""
    vec_env.seed(seed)
    observation, state, actions = vec_env.reset(), None, []
    for _ in range(max_steps):
        masks = {"action_masks": get_action_masks(vec_env)} if type(model) is MaskablePPO else {}
        action, state = model.predict(observation, state, deterministic=True, **masks)
        actions.append(action[0])
        observation, _, dones, _ = vec_env.step(action)
        if dones[0]:
            break
    return actions


def run_agent_episode(game, player, rules, seed, max_steps):
    spec = find_game(game)
    episode = Episode(spec, spec.rules(rules), seed, [Entrant("mine", "agent", player)])
    episode.run_steps(max_steps)
    assert episode.error_message is None
    return episode


def assert_same_actions(game, model, vec_env, rules=None, max_steps=6, action_log=None):
    """Assert that the agent "mine" acts as `model` does in `vec_env`, on each of `SEEDS`.

    `action_log` is a list of the game's absolute actions, if `vec_env` converts the model's.
    """
    player, distinct_actions = agents.load(game, "mine", **rules or {}), set()
    for seed in SEEDS:
        expected = run_sb3_episode(model, vec_env, seed, max_steps)
        if action_log is not None:
            expected, action_log[:] = action_log[:], []
        actual = run_agent_episode(game, player, rules, seed, len(expected)).actions[0]
        np.testing.assert_allclose(actual, expected, atol=1e-4)
        distinct_actions.update(map(str, actual))
    assert len(distinct_actions) > 1
