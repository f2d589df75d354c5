"""Filtered behavior cloning: imitate the random episodes that have the highest returns.

A step is an env step during collection, and a sampled example during fitting.
"""

import math
from typing import ClassVar

import numpy as np

from agents.algorithms.supervised import SupervisedTrainer
from agents.policies.mlp import MlpPolicy
from agents.policies.network import Network
from agents.specs.learners.imitation import ImitationSettings
from agents.training.job import Job
from agents.training.single_env import (
    SingleEnvLearner,
    Trajectory,
    sample_training_seed,
)
from game.core.errors import ArenaError

_STEPS_PER_ITERATION = 10_000
_UPDATES_PER_ITERATION = 200
_MAX_COLLECTION_FRACTION = 0.7  # of a budget that is too small for all the episodes


class ImitationLearner(SingleEnvLearner):
    has_early_checkpoints = False
    settings: ImitationSettings
    checkpoint_attributes: ClassVar = {
        "played": "episode_count",
        "seen": "observations",
        "chosen": "actions",
        "fits": "fit_count",
        "best": "best_parameters",
        "best_score": "best_score",
    }

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self._template = Network.create_zeros(
            (self.observation_size, *self.settings.hidden_sizes, self.action_count)
        )
        self.episode_count = self.fit_count = self._remaining_updates = 0
        self.observations = np.empty((0, self.observation_size), np.float32)
        self.actions = np.empty(0, int)
        self.best_parameters = self._template.flatten_parameters()
        self.best_score = -math.inf
        self._trainer: SupervisedTrainer | None = None

    def run_iteration(self, rng: np.random.Generator, progress: float) -> int:
        must_fit = progress > _MAX_COLLECTION_FRACTION and len(self.actions) > 0
        if self.episode_count < self.settings.episodes and not must_fit:
            return self._collect_episodes(rng)
        if not len(self.actions):
            raise ArenaError(
                f"No random episode gave an example with keep_from={self.settings.min_return:g}. "
                "Lower keep_from."
            )
        return self._fit_network(rng)

    def _collect_episodes(self, rng: np.random.Generator) -> int:
        settings, step_count = self.settings, 0
        while step_count < _STEPS_PER_ITERATION and self.episode_count < settings.episodes:
            episode = self.collect_trajectory(
                sample_training_seed(rng), lambda _: int(rng.random() * self.action_count)
            )
            if compute_shaped_return(episode, settings.bonus_threshold) >= settings.min_return:
                stop = max(len(episode.actions) - settings.dropped_step_count, 0)
                self.observations = np.concatenate([self.observations, episode.observations[:stop]])
                self.actions = np.concatenate([self.actions, episode.actions[:stop]])
            self.episode_count += 1
            step_count += len(episode.actions)
        return step_count

    def _fit_network(self, rng: np.random.Generator) -> int:
        settings, example_count = self.settings, len(self.actions)
        if self._trainer is None:
            self._trainer = SupervisedTrainer(
                self.observations,
                np.eye(self.action_count)[self.actions],
                settings.hidden_sizes,
                sample_training_seed(rng),
                settings.thread_count,
                dropout=settings.dropout,
                standardize=settings.is_standardized,
                loss=settings.loss,
            )
            self._remaining_updates = settings.epoch_count * math.ceil(
                example_count / settings.batch_size
            )
        update_count = min(self._remaining_updates, _UPDATES_PER_ITERATION)
        self._trainer.fit_batches(update_count, settings.batch_size, settings.learning_rate)
        self._remaining_updates -= update_count
        if not self._remaining_updates:
            self._finish_fit(self._trainer.get_network())
        return update_count * min(settings.batch_size, example_count)

    def _finish_fit(self, network: Network) -> None:
        if (score := self.evaluate_policy(self.make_policy(network))) > self.best_score:
            self.best_parameters, self.best_score = network.flatten_parameters(), score
        self._trainer = None
        self.fit_count += 1
        if self.fit_count >= (restart_count := self.settings.restart_count):
            self.completion_reason = (
                f"it has fitted restarts={restart_count} networks, which --set can raise"
            )

    def get_policy(self) -> MlpPolicy:
        if self._trainer and not self.fit_count:
            return self.make_policy(self._trainer.get_network())
        return self.make_policy(self._template.replace_parameters(self.best_parameters))

    def get_metrics(self) -> dict[str, float]:
        return {"imitation/examples": len(self.actions), "imitation/fits": self.fit_count}


def compute_shaped_return(episode: Trajectory, bonus_threshold: float | None) -> float:
    """Return the sum of rewards, counting 1 wherever observation[0] exceeds `bonus_threshold`.

    A random policy never reaches MountainCar's goal, so its unshaped returns are all equal.
    """
    if bonus_threshold is None:
        return float(episode.rewards.sum())
    has_bonus = episode.next_observations[:, 0] > bonus_threshold
    return float(np.where(has_bonus, 1, episode.rewards).sum())
