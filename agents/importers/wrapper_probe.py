"""Tries a user's wrappers on a short episode, and rejects those that an agent cannot reproduce."""

from collections.abc import Sequence

import gymnasium
from gymnasium.wrappers import NormalizeObservation

from agents.importers.random_episode import RandomEpisode
from agents.policies.wrapped_env import BaseEnvSpec, list_layers
from game.core.errors import ArenaError

_PROBE_EVENT_COUNT = 100


def probe_wrappers(base: BaseEnvSpec, wrappers: Sequence[str]) -> bool:
    """Return whether `wrappers` change actions. Raise ArenaError if they fail."""
    episode = RandomEpisode(base, wrappers, seed=0)
    env = episode.env
    layers = list_layers(env.outer_env)
    if any(
        isinstance(layer, NormalizeObservation) and layer.update_running_mean for layer in layers
    ):
        raise ArenaError(
            f"{env.label} uses NormalizeObservation, whose training statistics are not saved. "
            "Train with VecNormalize, or set obs_rms and update_running_mean=False in the wrapper."
        )
    list(episode.iterate_observations(_PROBE_EVENT_COUNT))
    if env.seat_env.has_diverged and base.game.is_reproducible(base.rules):
        raise ArenaError(
            f"{env.label} modifies the env, so its episodes are not the game's. Use -o for rules."
        )
    return (
        episode.has_changed_action
        or env.outer_env.action_space != env.seat_env.action_space
        or any(isinstance(layer, gymnasium.ActionWrapper) for layer in layers)
    )
