"""The base class of learners that wrap a Stable-Baselines3 algorithm."""

from typing import Any

import numpy as np
import torch
from stable_baselines3.common.logger import Logger

from agents.training.vector_learner import VectorEnvLearner
from agents.training.weights import get_torch_state, load_torch_state


class SB3Learner(VectorEnvLearner):
    def build_model(self, algorithm: type, env: Any, **hyperparameters: Any) -> None:
        """Set `model` to a seeded instance of `algorithm` that logs to memory only."""
        torch.set_num_threads(self.settings.thread_count)
        self.model = algorithm(
            "MlpPolicy", env, seed=self.job.seed, device="cpu", **hyperparameters
        )
        self.model.set_logger(Logger(None, []))

    def learn_steps(self, step_count: int) -> int:
        """Continue training `model` for `step_count` steps, and return that count."""
        self.model.learn(step_count, reset_num_timesteps=False, log_interval=None)
        return step_count

    def get_checkpoint(self) -> dict[str, np.ndarray]:
        return get_torch_state(self.model.policy, self.model.policy.optimizer)

    def load_checkpoint(self, tensors: dict[str, np.ndarray]) -> None:
        load_torch_state(tensors, self.model.policy, self.model.policy.optimizer)

    def reseed_episodes(self, seed: int) -> None:
        self.model.set_random_seed(seed)

    def get_metrics(self) -> dict[str, float]:
        return dict(self.model.logger.name_to_value)
