"""Builds, without torch, the agent file of an SB3 model with VecNormalize and VecFrameStack."""

from copy import replace

import numpy as np
from gymnasium.spaces import Box

from agents.policies.mlp import make_policy
from agents.policies.network import Network
from agents.policies.preprocessing import NO_KEY, get_statistic_names
from agents.specs.card import FrameStack, Normalization
from agents.specs.spaces import encode_space
from agents.storage.agent_file import write_agent_file
from game.catalog import GAMES


def save_preprocessed_agent(path, statistics_size=4, **card_changes):
    """Save a CartPole agent at `path`. It is valid with the default arguments."""
    policy = make_policy(GAMES["cartpole"], {}, Network.create_zeros([4, 2]))
    fields = {
        "observation_space": encode_space(Box(-np.inf, np.inf, (4,))),
        "normalization": Normalization([NO_KEY], 10.0, 1e-8, False),
        "frame_stack": FrameStack(2, []),
    }
    tensors = replace(policy, actor=Network.create_zeros([8, 2])).get_tensors()
    tensors |= dict.fromkeys(get_statistic_names(NO_KEY), np.ones(statistics_size))
    write_agent_file(path, replace(policy.card, **fields | card_changes), tensors)
