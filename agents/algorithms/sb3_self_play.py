"""Self-play with Stable-Baselines3's PPO, which trained the duel's shipped agents."""

import math
from itertools import pairwise

from torch import nn

from agents.algorithms.ppo import PPOLearner
from agents.algorithms.self_play import SelfPlayMixin


class SB3SelfPlayLearner(SelfPlayMixin, PPOLearner):
    def customize_actor(self) -> None:
        """With `features`, share one network between the actions' feature rows."""
        if not self.has_action_rows(self.model.env.vector_envs[0]):
            return
        policy, shape = self.model.policy, self.model.observation_space.shape
        layers: list[nn.Module] = [nn.Unflatten(1, shape)]
        for pair in pairwise(sizes := [shape[-1], *policy.net_arch["pi"]]):
            layers += [nn.Linear(*pair), policy.activation_fn()]
        policy.mlp_extractor.policy_net = nn.Sequential(*layers)
        policy.action_net = nn.Sequential(nn.Linear(sizes[-1], 1), nn.Flatten())
        policy.mlp_extractor.policy_net.apply(lambda m: policy.init_weights(m, math.sqrt(2)))
        policy.action_net.apply(lambda m: policy.init_weights(m, 0.01))
        policy.optimizer = policy.optimizer_class(policy.parameters(), **policy.optimizer_kwargs)
