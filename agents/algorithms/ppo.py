"""Proximal policy optimization, by Stable-Baselines3."""

import numpy as np
import torch
from gymnasium.spaces import Box
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO

from agents.algorithms.sb3_learner import SB3Learner
from agents.algorithms.warm_start import get_hidden_sizes, raise_entropy
from agents.policies.mlp import MlpPolicy
from agents.specs.learners.ppo import PPOSettings
from agents.training import weights
from agents.training.job import Job
from agents.training.vec_env import TrainingVecEnv
from game.core.errors import ArenaError


class PPOLearner(SB3Learner):
    warm_start_mode = "weights"
    settings: PPOSettings

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        settings, initial = self.settings, self.initial_policy
        torch.distributions.Distribution.set_default_validate_args(False)
        actor_sizes, critic_sizes = (
            get_hidden_sizes(initial) if initial else (settings.hidden_sizes,) * 2
        )
        envs = self.make_variant_envs(settings.board_count, settings.mix_variants or [{}])
        self._activation = initial.card.activation if initial else settings.activation
        self._anneal_factor = 1.0  # multiplies the learning rate and the entropy coefficient
        self.build_model(
            MaskablePPO if settings.is_masked else PPO,
            TrainingVecEnv(*envs),
            learning_rate=lambda _: settings.learning_rate * self._anneal_factor,
            n_steps=settings.rollout_steps,
            batch_size=min(settings.batch_size, settings.rollout_size),
            n_epochs=settings.epoch_count,
            gamma=settings.gamma,
            gae_lambda=settings.gae_lambda,
            clip_range=settings.clip_range,
            policy_kwargs={
                "net_arch": {"pi": list(actor_sizes), "vf": list(critic_sizes)},
                "activation_fn": weights.ACTIVATIONS[self._activation],
                "optimizer_kwargs": {"eps": 1e-5, "fused": True},
            },
        )
        self.customize_actor()
        policy = self.model.policy
        self._actor_modules = (policy.mlp_extractor.policy_net, policy.action_net)
        self._critic_modules = (policy.mlp_extractor.value_net, policy.value_net)
        if initial:
            self._load_initial_weights(initial)

    def customize_actor(self) -> None:
        """A subclass may replace the actor's layers here."""

    def _load_initial_weights(self, initial: MlpPolicy) -> None:
        if initial.actor.input_size != weights.export_network(*self._actor_modules).input_size:
            raise ArenaError(
                f"This recipe's network has another shape than {self.job.initial_agent}."
            )
        actor = initial.actor
        if initial.critic:
            weights.load_network(initial.critic, *self._critic_modules)
        elif not isinstance(self.model.action_space, Box):
            actor = raise_entropy(actor, self.model.env.reset())
        weights.load_network(actor, *self._actor_modules)
        if initial.log_std is not None:
            self.model.policy.log_std.data[:] = torch.tensor(initial.log_std)

    def train_iteration(self, progress: float) -> int:
        self._anneal_factor = 1 - progress if self.settings.is_annealed else 1
        self.model.ent_coef = self.settings.entropy_coefficient * self._anneal_factor
        return self.learn_steps(self.settings.rollout_size)

    def get_policy(self) -> MlpPolicy:
        actor = weights.export_network(*self._actor_modules, activation=self._activation)
        critic = weights.export_network(*self._critic_modules, activation=self._activation)
        parameter = getattr(self.model.policy, "log_std", None)  # only with Box actions
        log_std = None if parameter is None else parameter.detach().numpy()
        return self.make_policy(actor, critic, log_std=log_std, masked=self.settings.is_masked)

    def get_metrics(self) -> dict[str, float]:
        metrics = super().get_metrics()
        if episodes := self.model.ep_info_buffer:
            metrics["rollout/ep_rew_mean"] = np.mean([episode["r"] for episode in episodes])
            metrics["rollout/ep_len_mean"] = np.mean([episode["l"] for episode in episodes])
        return metrics
