"""Double DQN: Stable-Baselines3's DQN, with the online network selecting the next action."""

import math

import numpy as np
import torch
from stable_baselines3 import DQN
from torch.nn.functional import smooth_l1_loss

from agents.algorithms.sb3_learner import SB3Learner
from agents.policies.mlp import MlpPolicy
from agents.specs.learners.dqn import DoubleDQNSettings
from agents.training.job import Job
from agents.training.vec_env import TrainingVecEnv
from agents.training.weights import export_network
from game.core.errors import ArenaError

_STEPS_PER_ITERATION = 1_400
_MAX_BUFFER_BYTES = 4 * 2**30


class DoubleDQN(DQN):
    @torch.no_grad()
    def estimate_values(self, observations: torch.Tensor) -> torch.Tensor:
        """Return the target network's values of the online network's greedy actions.

        Plain DQN takes the target network's maximum, which overestimates.
        """
        greedy_actions = self.q_net(observations).argmax(dim=1, keepdim=True)
        return self.q_net_target(observations).gather(1, greedy_actions)

    def train(self, gradient_steps: int, batch_size: int = 100) -> None:
        assert self.replay_buffer is not None
        for _ in range(gradient_steps):
            batch = self.replay_buffer.sample(batch_size)
            next_values = (1 - batch.dones) * self.estimate_values(batch.next_observations)
            values = self.q_net(batch.observations).gather(1, batch.actions.long())
            loss = smooth_l1_loss(values, batch.rewards + self.gamma * next_values)
            self.policy.optimizer.zero_grad()
            loss.backward()
            self.policy.optimizer.step()
            self.logger.record("train/loss", loss.item())


class DoubleDQNLearner(SB3Learner):
    """Each update follows one step in each of `steps_per_update` parallel envs."""

    settings: DoubleDQNSettings

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        settings = self.settings
        env = TrainingVecEnv(self.make_vector_env(settings.steps_per_update, self.options))
        if 2 * env.observation_space.sample().nbytes * settings.buffer_size > _MAX_BUFFER_BYTES:
            raise ArenaError(
                f"memory={settings.buffer_size} needs over 4 GB with this observation. "
                "Lower --set memory."
            )
        self.build_model(
            DoubleDQN,
            env,
            learning_rate=settings.learning_rate,
            buffer_size=settings.buffer_size,
            learning_starts=settings.warmup_steps,
            batch_size=settings.batch_size,
            gamma=settings.gamma,
            train_freq=1,
            target_update_interval=settings.target_update_interval * env.num_envs,
            policy_kwargs={
                "net_arch": list(settings.hidden_sizes),
                "optimizer_kwargs": {"eps": settings.adam_epsilon, "fused": True},
            },
        )
        # SB3's schedule follows the progress of each call to `learn`, not of the whole run.
        self.model.exploration_schedule = lambda _: self._compute_epsilon()

    def _compute_epsilon(self) -> float:
        settings = self.settings
        steps_after_warmup = self.model.num_timesteps - settings.warmup_steps
        fraction = steps_after_warmup / settings.steps_per_update / settings.epsilon_decay_updates
        return 1 + min(max(fraction, 0), 1) * (settings.final_epsilon - 1)

    def train_iteration(self, progress: float) -> int:
        env_count = self.settings.steps_per_update
        return self.learn_steps(math.ceil(_STEPS_PER_ITERATION / env_count) * env_count)

    def get_policy(self) -> MlpPolicy:
        return self.make_policy(export_network(self.model.q_net), outputs="value")

    def get_checkpoint(self) -> dict[str, np.ndarray]:
        """The replay buffer is omitted, so a resumed run refills it."""
        return super().get_checkpoint() | {"steps": np.array([self.model.num_timesteps])}

    def load_checkpoint(self, tensors: dict[str, np.ndarray]) -> None:
        super().load_checkpoint(tensors)
        self.model.num_timesteps = int(tensors["steps"][0])
