"""Checks that a policy's spaces are those of a game under the rules of a match."""

from gymnasium.spaces import Discrete, flatdim

from agents.policies.policy import Policy
from agents.policies.wrapped_env import BaseEnvSpec, make_wrapped_env
from agents.specs.spaces import format_space, is_same_space
from game.core.options import Options
from game.core.spec import GameSpec


def find_space_mismatch(spec: GameSpec, rules: Options, policy: Policy) -> str | None:
    """Return the reason that `policy` cannot play, or None. Its card must be compatible."""
    card = policy.card
    base = BaseEnvSpec.from_card(spec, card, rules)
    if card.wrappers:
        env = make_wrapped_env(base, card.wrappers)
        actual, expected = env.observation_space, card.decoded_observation_space
        if flatdim(actual) != flatdim(expected):
            return f"it observes {format_space(expected)}, not {format_space(actual)}"
        action_space = env.action_space
    else:
        action_space = base.get_action_space()
    if flatdim(action_space) == policy.action_count and (
        isinstance(action_space, Discrete) or is_same_space(action_space, card.decoded_action_space)
    ):
        return None
    return f"its outputs do not match the actions {format_space(action_space)}"
