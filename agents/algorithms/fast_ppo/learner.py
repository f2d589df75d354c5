"""Connects `PPOTrainer` to a training job."""

from copy import replace
from dataclasses import fields

import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import VectorEnv

from agents.algorithms.fast_ppo.hyperparameters import Hyperparameters
from agents.algorithms.fast_ppo.trainer import PPOTrainer
from agents.algorithms.warm_start import get_hidden_sizes, raise_entropy
from agents.policies.mlp import MlpPolicy
from agents.policies.network import Network
from agents.specs.learners.ppo import FastPPOSettings
from agents.specs.settings import list_user_functions
from agents.training.job import Job
from agents.training.restarts import RestartingEnv
from agents.training.training_env import TrainingEnv
from agents.training.vector_learner import VectorEnvLearner
from game.core.errors import ArenaError

# From this many boards, a compiled game is split into two vector envs, for two threads to step.
_MIN_SPLIT_BOARD_COUNT = 256
_MAX_ROLLOUT_BYTES = 2**30


class FastPPOLearner(VectorEnvLearner):
    warm_start_mode = "weights"
    settings: FastPPOSettings

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        settings = self.settings
        if 4 * self.observation_size * settings.rollout_size > _MAX_ROLLOUT_BYTES:
            raise ArenaError(
                f"boards × rollout = {settings.rollout_size:,} needs over 1 GB with an observation "
                f"of {self.observation_size:,} numbers. Lower --set boards or --set rollout."
            )
        # A user's function holds the GIL, and may not be thread-safe.
        is_compiled = self.spec.batched_env and not list_user_functions(self.options)
        is_split = is_compiled and settings.board_count >= _MIN_SPLIT_BOARD_COUNT
        variants = settings.mix_variants or [{}] * (2 if is_split else 1)
        self.envs = [*map(self._wrap_env, self.make_variant_envs(settings.board_count, variants))]
        self.trainer = PPOTrainer(
            self.envs, self._get_hyperparameters(), job.seed, settings.thread_count
        )
        if self.initial_policy:
            self._load_initial_weights(self.initial_policy)

    def _wrap_env(self, env: VectorEnv) -> VectorEnv:
        if probability := self.settings.restart_probability:
            return RestartingEnv(TrainingEnv(env), probability, self.settings.restart_steps)
        return TrainingEnv(env)

    def _get_hyperparameters(self) -> Hyperparameters:
        settings, initial = self.settings, self.initial_policy
        names = {field.name for field in fields(Hyperparameters)} & {*settings.__struct_fields__}
        hyperparameters = Hyperparameters(
            **{name: getattr(settings, name) for name in names},
            scores_action_rows=self.has_action_rows(self.envs[0]),
        )
        if not initial:
            return hyperparameters
        actor_sizes, critic_sizes = get_hidden_sizes(initial)
        return replace(
            hyperparameters,
            hidden_sizes=actor_sizes,
            critic_hidden_sizes=critic_sizes,
            activation=initial.actor.activation,  # type: ignore[arg-type]
        )

    def _load_initial_weights(self, initial: MlpPolicy) -> None:
        actor, critic, env = initial.actor, initial.critic, self.envs[0]
        if not critic and not isinstance(env.single_action_space, Box):
            actor = raise_entropy(actor, env.reset(seed=self.job.seed)[0])
            self.trainer.reset_envs(self.job.seed)
        try:
            self.trainer.load_layers(actor.layers, critic.layers if critic else None)
        except ValueError:
            raise ArenaError(
                f"This recipe's network has another shape than {self.job.initial_agent}."
            ) from None
        if initial.log_std is not None:
            self.trainer.model.log_std[:] = initial.log_std

    def train_iteration(self, progress: float) -> int:
        return self.trainer.train_iteration(progress)

    def get_policy(self) -> MlpPolicy:
        activation = self.trainer.hyperparameters.activation
        actor, critic = (Network(layers, activation) for layers in self.trainer.export_layers())
        log_std = self.trainer.model.log_std if self.trainer.model.log_std.size else None
        return self.make_policy(actor, critic, log_std=log_std, masked=self.settings.is_masked)

    def get_checkpoint(self) -> dict[str, np.ndarray]:
        return self.trainer.get_state()

    def load_checkpoint(self, tensors: dict[str, np.ndarray]) -> None:
        self.trainer.load_state(tensors)

    def reseed_episodes(self, seed: int) -> None:
        self.trainer.reset_envs(seed)

    def get_metrics(self) -> dict[str, float]:
        return self.trainer.get_metrics()
