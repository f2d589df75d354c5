"""Model-based MountainCar: estimate the dynamics on a grid, plan, and distill the plan.

The prior knowledge is the observation bounds and a constant step cost. The dynamics and the goal
position are learned.
"""

from functools import partial
from typing import ClassVar

import numpy as np
from gymnasium.spaces import Box

from agents.algorithms.supervised import SupervisedTrainer
from agents.classic.planning import GridPlanner
from agents.policies.mlp import MlpPolicy
from agents.policies.network import Network
from agents.specs.learners.grid_model import GridModelSettings
from agents.training.job import Job
from agents.training.single_env import (
    SingleEnvLearner,
    Trajectory,
    sample_training_seed,
)
from game.classic.state import CAR_MOVE_LIMIT

_EPISODES_PER_PLAN = 25
_EXPLORATION_FRACTION = 0.7  # of the budget
_MAX_RECENT_STATES = 100_000
_GRID_REFINEMENT = 3  # resolution of the final plan, relative to the model's
_TEMPERATURE = 0.05  # of the softmax over action values, in steps
_BATCH_SIZE = 512


class GridModelLearner(SingleEnvLearner):
    warm_start_mode = "episodes"
    has_early_checkpoints = False
    settings: GridModelSettings
    checkpoint_attributes: ClassVar = {
        "tries": "visit_counts",
        "moved": "displacement_sums",
        "finished": "termination_counts",
        "recent": "recent_states",
    }

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        space, grid_size = self.env.observation_space, self.settings.grid_size
        assert isinstance(space, Box)
        self._low, self._high = space.low, space.high
        self._spacing = (space.high - space.low) / (grid_size - 1)
        # Indexed by (position cell, velocity cell, action).
        self.visit_counts = np.zeros((grid_size, grid_size, self.action_count))
        self.termination_counts = np.zeros_like(self.visit_counts)
        self.displacement_sums = np.zeros((*self.visit_counts.shape, 2))
        self.recent_states = np.empty((0, 2), np.float32)

    def run_iteration(self, rng: np.random.Generator, progress: float) -> int:
        is_exploring, grid_shape = progress < _EXPLORATION_FRACTION, self.visit_counts.shape[:2]
        cell_centers = self._low + np.argwhere(np.ones(grid_shape)) * self._spacing
        q_values = self._make_plan(self.settings.grid_size, is_exploring).compute_action_values(
            cell_centers
        )
        # Noise breaks ties and, after exploration, keeps sampling near-optimal actions.
        q_values += rng.random(q_values.shape) * (0.01 if is_exploring else 0.5)
        greedy_actions = q_values.argmax(axis=1).reshape(grid_shape)
        episodes = [
            self.collect_trajectory(
                sample_training_seed(rng),
                lambda state: greedy_actions[self._discretize_states(state)],
            )
            for _ in range(_EPISODES_PER_PLAN)
        ]
        for episode in episodes:
            self._update_model(episode)
        return sum(len(episode.actions) for episode in episodes)

    def _update_model(self, episode: Trajectory) -> None:
        states = episode.observations
        indices = (*self._discretize_states(states), episode.actions)
        np.add.at(self.visit_counts, indices, 1)
        np.add.at(self.termination_counts, indices, episode.is_terminal)
        np.add.at(self.displacement_sums, indices, episode.next_observations - states)
        self.recent_states = np.concatenate([self.recent_states, states])[-_MAX_RECENT_STATES:]

    def _discretize_states(self, states: np.ndarray) -> tuple[np.ndarray, ...]:
        return tuple(((states - self._low) / self._spacing + 0.5).astype(int).T)

    def _predict_transitions(
        self, states: np.ndarray, is_optimistic: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each action's next state, and whether it terminates the episode.

        An optimistic model predicts that untried actions terminate, which drives exploration.
        """
        cells = self._discretize_states(states)
        counts = self.visit_counts[cells]
        displacements = self.displacement_sums[cells] / np.maximum(counts, 1)[..., None]
        is_terminal = self.termination_counts[cells] > counts / 2
        return states[:, None] + displacements, np.where(counts > 0, is_terminal, is_optimistic)

    def _make_plan(self, grid_size: int, is_optimistic: bool) -> GridPlanner:
        dynamics = partial(self._predict_transitions, is_optimistic=is_optimistic)
        return GridPlanner(dynamics, self._low, self._high, grid_size, CAR_MOVE_LIMIT)

    def get_policy(self) -> MlpPolicy:
        settings = self.settings
        if not self.termination_counts.any():  # no plan exists until the goal has been reached
            return self.initial_policy or self.make_policy(
                Network.create_zeros((2, self.action_count))
            )
        plan = self._make_plan(_GRID_REFINEMENT * settings.grid_size, is_optimistic=False)
        q_values = plan.compute_action_values(self.recent_states)
        weights = np.exp((q_values - q_values.max(axis=1, keepdims=True)) / _TEMPERATURE)
        targets = weights / weights.sum(axis=1, keepdims=True)
        trainer = SupervisedTrainer(
            self.recent_states, targets, settings.hidden_sizes, self.job.seed, settings.thread_count
        )
        trainer.fit_with_decay(settings.update_count, _BATCH_SIZE, settings.learning_rate)
        return self.make_policy(trainer.get_network())

    def get_metrics(self) -> dict[str, float]:
        return {"model/share_tried": float((self.visit_counts > 0).mean())}
