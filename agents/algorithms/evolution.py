"""The cross-entropy method: refit a Gaussian over network parameters to its fittest samples."""

from typing import ClassVar

import numpy as np

from agents.policies.mlp import MlpPolicy
from agents.policies.network import Network
from agents.specs.learners.evolution import EvolutionSettings
from agents.training.job import Job
from agents.training.single_env import (
    SingleEnvLearner,
    Trajectory,
    make_greedy_policy,
    sample_training_seed,
)


class EvolutionLearner(SingleEnvLearner):
    warm_start_mode = "weights"
    settings: EvolutionSettings
    checkpoint_attributes: ClassVar = {"mean": "parameter_mean", "spread": "parameter_std"}

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        settings, initial = self.settings, self.initial_policy
        layer_sizes = (self.observation_size, *settings.hidden_sizes, self.action_count)
        self._template = initial.actor if initial else Network.create_zeros(layer_sizes)
        self.parameter_mean = self._template.flatten_parameters()
        # The recipe's initial_std would erase what a warm start has learned.
        std = settings.min_std if initial and "spread" not in job.changes else settings.initial_std
        self.parameter_std = np.full(len(self.parameter_mean), std)

    def run_iteration(self, rng: np.random.Generator, progress: float) -> int:
        settings = self.settings
        shape = (settings.population_size, len(self.parameter_mean))
        candidates = rng.normal(self.parameter_mean, self.parameter_std, shape)
        seed = sample_training_seed(rng)  # common to all, to reduce variance
        episodes = [
            self.collect_trajectory(seed, make_greedy_policy(network))
            for network in map(self._template.replace_parameters, candidates)
        ]
        ranking = np.argsort([self._compute_fitness(episode) for episode in episodes])
        elites = candidates[ranking[-settings.elite_count :]]
        self.parameter_mean = elites.mean(axis=0)
        self.parameter_std = elites.std(axis=0) + settings.min_std
        return sum(len(episode.actions) for episode in episodes)

    def _compute_fitness(self, episode: Trajectory) -> float:
        """Return the episode return less a penalty, which favors stability once returns tie."""
        penalty = self.settings.observation_penalty * np.square(episode.observations).mean()
        return float(episode.rewards.sum() - penalty)

    def get_policy(self) -> MlpPolicy:
        return self.make_policy(self._template.replace_parameters(self.parameter_mean))
