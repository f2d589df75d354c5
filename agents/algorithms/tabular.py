"""Q-learning and model-based planning, for games with discrete observations."""

import math
from collections.abc import Callable
from typing import ClassVar

import numpy as np
from gymnasium.spaces import Discrete

from agents.algorithms.state_index import OneHotIndex, StateIndex, VisitedStateIndex
from agents.algorithms.value_iteration import run_value_iteration
from agents.policies.mlp import MlpPolicy
from agents.specs.learners.tabular import QLearningSettings, TabularModelSettings
from agents.specs.observation_spaces import get_source_observation_space
from agents.training.job import Job
from agents.training.single_env import SingleEnvLearner, sample_training_seed

_EPISODES_PER_ITERATION = 50
_MAX_STEPS_PER_ITERATION = 10_000  # no further episode starts after this many
_CONVERGENCE_TOLERANCE = 1e-6
_MAX_EXACT_STATE_COUNT = 256  # exact policy evaluation takes cubic time


class TabularLearner(SingleEnvLearner):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.index = self.make_index()
        self.q_values = np.zeros((self.index.capacity, self.action_count))

    def make_index(self) -> StateIndex:
        return OneHotIndex(self.observation_size)

    def get_policy(self) -> MlpPolicy:
        if self.initial_policy and not self.iteration_count:
            return self.initial_policy
        network, is_masked = self.index.make_network(self.q_values), self.settings.is_masked
        return self.make_policy(network, masked=is_masked, outputs="value")


class QLearner(TabularLearner):
    """One-step Q-learning with ε-greedy exploration."""

    settings: QLearningSettings
    checkpoint_attributes: ClassVar = {"values": "q_values", "episodes": "episode_count"}
    episode_count = 0

    def make_index(self) -> StateIndex:
        if isinstance(get_source_observation_space(self.spec, self.options), Discrete):
            return super().make_index()
        return VisitedStateIndex(self.observation_size)

    def run_iteration(self, rng: np.random.Generator, progress: float) -> int:
        # Late updates then average over many outcomes of a stochastic transition.
        anneal_factor = (1 - progress) ** 3 if self.settings.is_annealed else 1
        step_size = self.settings.learning_rate * anneal_factor
        stop = min(self.episode_count + _EPISODES_PER_ITERATION, self.settings.episodes)
        step_count, max_steps = 0, min(_MAX_STEPS_PER_ITERATION, self.settings.checkpoint_steps)
        while self.episode_count < stop and step_count < max_steps:
            step_count += self._run_episode(rng, self.episode_count, step_size)
            self.episode_count += 1
        if self.episode_count >= self.settings.episodes:
            self.completion_reason = f"it has played episodes={stop}, which --set can raise"
        return step_count

    def _run_episode(self, rng: np.random.Generator, episode_index: int, step_size: float) -> int:
        """Update `q_values` after each step of one episode, and return the step count."""
        settings, q_values = self.settings, self.q_values
        decay = math.exp(-settings.epsilon_decay * episode_index)
        epsilon = settings.min_epsilon + (1 - settings.min_epsilon) * decay
        state = self.index.get_row(self.env.reset(seed=sample_training_seed(rng))[0])
        actions, step_count, is_done = self._list_actions(), 0, False
        while not is_done:
            # While a state's values are all 0, argmax would always select the first action.
            if rng.random() < epsilon or not q_values[state].any():
                action = actions[int(rng.random() * len(actions))]
            else:
                action = actions[q_values[state].take(actions).argmax()]
            observation, reward, terminated, truncated, _ = self.env.step(action)
            next_state, actions = self.index.get_row(observation), self._list_actions()
            next_value = 0 if terminated else q_values[next_state].take(actions).max()
            td_error = float(reward) + settings.gamma * next_value - q_values[state, action]
            q_values[state, action] += step_size * td_error
            state, is_done = next_state, terminated or truncated
            step_count += 1
        return step_count

    def _list_actions(self) -> np.ndarray:
        """Return the actions that the mask allows, or all actions if it allows none."""
        if self.settings.is_masked and (mask := self.env.get_wrapper_attr("action_masks")()).any():
            return mask.nonzero()[0]
        return np.arange(self.action_count)

    def get_checkpoint(self) -> dict[str, np.ndarray]:
        if isinstance(self.index, VisitedStateIndex):
            return super().get_checkpoint() | {"states": self.index.states}
        return super().get_checkpoint()

    def load_checkpoint(self, tensors: dict[str, np.ndarray]) -> None:
        # Release 0.1.0 did not store the episode count.
        super().load_checkpoint({"episodes": tensors["rounds"] * _EPISODES_PER_ITERATION} | tensors)
        for state in tensors.get("states", ()):
            self.index.get_row(state)


class TabularModelLearner(TabularLearner):
    """Estimates transitions and rewards from counts, and plans on that model."""

    warm_start_mode = "episodes"
    settings: TabularModelSettings
    checkpoint_attributes: ClassVar = {
        "values": "q_values",
        "tries": "visit_counts",
        "earned": "reward_sums",
        "led_to": "transition_counts",
    }

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.visit_counts = np.zeros_like(self.q_values)
        self.reward_sums = np.zeros_like(self.q_values)
        # Indexed by (state, action, next state). Terminal transitions are not counted.
        self.transition_counts = np.zeros((*self.q_values.shape, self.index.capacity))

    def run_iteration(self, rng: np.random.Generator, progress: float) -> int:
        # The bonus decays, so that the last episodes refine the counts on the optimal path.
        q_values = self._compute_q_values(self.settings.exploration_bonus * (1 - progress) ** 2)
        select_action, step_count = self._make_exploration_policy(q_values), 0
        for _ in range(self.settings.max_episodes_per_plan):
            episode = self.collect_trajectory(sample_training_seed(rng), select_action)
            state_actions = (self._get_rows(episode.observations), episode.actions)
            transitions = (*state_actions, self._get_rows(episode.next_observations))
            has_first_visit = not self.visit_counts[state_actions].all()
            np.add.at(self.visit_counts, state_actions, 1)
            np.add.at(self.reward_sums, state_actions, episode.rewards)
            np.add.at(self.transition_counts, transitions, ~episode.is_terminal)
            step_count += len(episode.actions)
            if has_first_visit:
                break  # the plan is stale, and a deterministic env would repeat this episode
        self.q_values = self._compute_q_values(exploration_bonus=0)
        return step_count

    def _get_rows(self, observations: np.ndarray) -> np.ndarray:
        return np.array([*map(self.index.get_row, observations)])

    def _make_exploration_policy(self, q_values: np.ndarray) -> Callable[[np.ndarray], int]:
        if len(q_values) <= _MAX_EXACT_STATE_COUNT:
            actions = q_values.astype(np.float32).argmax(axis=1)  # rounded as in the saved network
            return lambda observation: int(actions[self.index.get_row(observation)])
        is_plan_stale = False

        def select_action(observation: np.ndarray) -> int:
            """After a first visit, discount each action taken, so that the episode cannot cycle."""
            nonlocal is_plan_stale
            state = self.index.get_row(observation)
            action = int(q_values[state].argmax())
            is_plan_stale |= not self.visit_counts[state, action]
            if is_plan_stale:
                q_values[state, action] *= self.settings.gamma
            return action

        return select_action

    def _compute_q_values(self, exploration_bonus: float) -> np.ndarray:
        """Solve the estimated model by policy iteration, with exact policy evaluation."""
        counts, gamma = np.maximum(self.visit_counts, 1), self.settings.gamma
        rewards = self.reward_sums / counts + exploration_bonus / np.sqrt(counts)
        rewards[self.visit_counts == 0] = exploration_bonus / (1 - gamma)  # optimistic
        if len(counts) > _MAX_EXACT_STATE_COUNT:
            rewards[self.visit_counts == 0] *= 2  # or else a cycle of once-tried actions ties
            weights = gamma / counts
            return run_value_iteration(self.q_values, rewards, self.transition_counts, weights)
        discounted_transitions = gamma * self.transition_counts / counts[..., None]
        q_values, states = self.q_values, np.arange(self.index.capacity)
        while True:
            greedy = (states, q_values.argmax(axis=1))
            state_values = np.linalg.solve(
                np.eye(len(states)) - discounted_transitions[greedy], rewards[greedy]
            )
            q_values = rewards + discounted_transitions @ state_values
            if (q_values.max(axis=1) - state_values).max() < _CONVERGENCE_TOLERANCE:
                return q_values
