"""The base class of learners that collect whole episodes from a single env."""

from abc import abstractmethod
from collections.abc import Callable
from typing import ClassVar, NamedTuple

import numpy as np

from agents.policies.network import Network
from agents.training.job import Job
from agents.training.learner import Learner
from game.core.seeds import FIRST_VALIDATION_SEED


class Trajectory(NamedTuple):
    """One episode. Each array has a row per step."""

    observations: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray
    next_observations: np.ndarray
    is_terminal: np.ndarray  # True on termination, and False on truncation


def sample_training_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(FIRST_VALIDATION_SEED))


def make_greedy_policy(network: Network) -> Callable[[np.ndarray], int]:
    return lambda observation: int(network(observation[None]).argmax())


class SingleEnvLearner(Learner):
    # Maps each checkpoint key to the attribute, an array or a number, that it stores.
    checkpoint_attributes: ClassVar[dict[str, str]] = {}

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.env = self.spec.make_env(self.options)
        self.action_count = self.spec.count_choices(*self.spec.split_options(self.options))
        self.iteration_count = 0
        self._stored_attributes = {"rounds": "iteration_count", **self.checkpoint_attributes}

    def train_iteration(self, progress: float) -> int:
        self.iteration_count += 1
        # A generator per iteration makes a resumed run equal to an uninterrupted one.
        rng = np.random.default_rng([self.job.seed, self.iteration_count])
        return self.run_iteration(rng, progress)

    @abstractmethod
    def run_iteration(self, rng: np.random.Generator, progress: float) -> int:
        """Implement `train_iteration`, drawing every random number from `rng`."""

    def collect_trajectory(
        self, seed: int, select_action: Callable[[np.ndarray], int]
    ) -> Trajectory:
        """Run one episode. In the first iteration, an "episodes" warm start selects the actions."""
        if self.initial_policy and self.warm_start_mode == "episodes" and self.iteration_count == 1:
            select_action = make_greedy_policy(self.initial_policy.actor)
        observations, actions, rewards = [self.env.reset(seed=seed)[0]], [], []
        terminated = truncated = False
        while not (terminated or truncated):
            actions.append(select_action(observations[-1]))
            observation, reward, terminated, truncated, _ = self.env.step(actions[-1])
            observations.append(observation)
            rewards.append(reward)
        stacked, is_terminal = np.array(observations), np.zeros(len(actions), bool)
        is_terminal[-1] = terminated
        return Trajectory(
            stacked[:-1], np.array(actions), np.array(rewards), stacked[1:], is_terminal
        )

    def get_checkpoint(self) -> dict[str, np.ndarray]:
        return {
            key: np.atleast_1d(getattr(self, name)) for key, name in self._stored_attributes.items()
        }

    def load_checkpoint(self, tensors: dict[str, np.ndarray]) -> None:
        for key, name in self._stored_attributes.items():
            is_array = isinstance(getattr(self, name), np.ndarray)
            setattr(self, name, tensors[key] if is_array else tensors[key].item())
