"""Double DQN with n-step returns and action masks, on the NumPy networks of `fast_ppo`."""

import math

import numpy as np
from gymnasium.spaces import Box, Space, flatdim

from agents.algorithms.fast_ppo.episodes import EpisodeStatistics
from agents.algorithms.fast_ppo.mlp import Mlp, count_parameters
from agents.algorithms.fast_ppo.normalization import RunningMoments, fold_normalization
from agents.algorithms.fast_ppo.optimizer import Adam
from agents.algorithms.one_hot import encode_one_hot, fold_one_hot
from agents.algorithms.replay_buffer import ReplayBuffer, Transitions
from agents.policies.mlp import MlpPolicy
from agents.policies.network import Network
from agents.specs.learners.dqn import FastDQNSettings
from agents.training.job import Job
from agents.training.training_env import TrainingEnv
from agents.training.vector_learner import VectorEnvLearner
from game.core.errors import ArenaError

_STEPS_PER_ITERATION = 512
_MAX_BUFFER_BYTES = 4 * 2**30
_MAX_GRADIENT_NORM = 10
_MAX_ONE_HOT_VALUE = 15


class FastDQNLearner(VectorEnvLearner):
    settings: FastDQNSettings

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        settings = self.settings
        self.env = env = TrainingEnv(*self.make_variant_envs(settings.board_count, [{}]))
        if 2 * env.single_observation_space.sample().nbytes * settings.buffer_size > (
            _MAX_BUFFER_BYTES
        ):
            raise ArenaError(
                f"memory={settings.buffer_size} needs over 4 GB with this observation. "
                "Lower --set memory."
            )
        self._action_count = flatdim(env.single_action_space)
        row_count = self._action_count if self.has_action_rows(env) else 1
        self._input_size = self.observation_size // row_count
        self._value_count = _count_values(env.single_observation_space, job)
        encoded_size = self._input_size * (self._value_count - 1 if self._value_count else 1)
        sizes = (encoded_size, *settings.hidden_sizes, self._action_count // row_count)
        arrays = np.zeros((3, count_parameters(sizes)), np.float32)
        self._parameters, self._target_parameters, self._gradient = arrays
        self._network = Mlp(sizes, "relu", self._parameters, self._gradient)
        self._target_network = Mlp(sizes, "relu", self._target_parameters, self._gradient)
        self._optimizer = Adam(self._parameters, _MAX_GRADIENT_NORM, settings.adam_epsilon)
        self._observation_moments = RunningMoments(self._input_size)
        self._return_moments = RunningMoments(1)
        self._value_bounds = np.zeros(2, np.float32)
        self._buffer = ReplayBuffer(math.ceil(settings.buffer_size / settings.board_count))
        self._metrics: dict[str, float] = {}
        self.reseed_episodes(job.seed)
        for weights, _ in self._network.layers:
            weights[:] = self._rng.uniform(-1, 1, weights.shape) / math.sqrt(len(weights))
        self._target_parameters[:] = self._parameters

    def reseed_episodes(self, seed: int) -> None:
        env_count = self.env.num_envs
        self._rng = np.random.default_rng([seed, 1])
        self._observations, self._masks = self.env.reset(seed=seed)[0], self._get_masks()
        self._episodes = EpisodeStatistics(env_count, self.settings.gamma)
        self._actions = np.zeros(env_count, int)
        self._repeat_counts = np.zeros(env_count, int)  # remaining steps of an exploratory action

    def train_iteration(self, progress: float) -> int:
        settings = self.settings
        decay = progress / settings.exploration_fraction
        if settings.epsilon_decay_updates:
            decay = self._optimizer.step_count.item() / settings.epsilon_decay_updates
        epsilon = 1 + min(decay, 1) * (settings.final_epsilon - 1)
        step_count = self._collect_steps(epsilon)
        if self._buffer.step_count * settings.board_count >= settings.warmup_steps:
            learning_rate = settings.learning_rate * (1 - progress if settings.is_annealed else 1)
            update_count = math.ceil(step_count / settings.steps_per_update)
            errors = [self._train_minibatch(learning_rate) for _ in range(update_count)]
            self._metrics["train/td_error"] = float(np.mean(errors))
        self._metrics["rollout/exploration_rate"] = epsilon
        return step_count

    def _collect_steps(self, epsilon: float) -> int:
        self._cache_moments()
        step_count = math.ceil(_STEPS_PER_ITERATION / self.env.num_envs)
        steps = [self._step_envs(epsilon) for _ in range(step_count)]
        rollout = Transitions(*map(np.array, zip(*steps, strict=True)))
        self._return_moments.add_rows(self._episodes.record_rollout(rollout.rewards, rollout.dones))
        # No return exceeds that of an extreme reward at every step. This stops divergence.
        extreme_returns = rollout.rewards / max(1 - self.settings.gamma, 1e-6)
        self._value_bounds[0] = extreme_returns.min(initial=self._value_bounds[0])
        self._value_bounds[1] = extreme_returns.max(initial=self._value_bounds[1])
        if self.settings.normalizes_observations:
            self._observation_moments.add_rows(rollout.observations)
            self._cache_moments()
        return rollout.dones.size

    def _cache_moments(self) -> None:
        moments = self._observation_moments
        self._mean, self._std = np.array([moments.mean, moments.std], np.float32)

    def _step_envs(self, epsilon: float) -> Transitions:
        observations, actions = self._observations, self._select_actions(epsilon)
        self._observations, rewards, terminated, truncated, info = self.env.step(actions)
        self._masks, dones = self._get_masks(), terminated | truncated
        self._repeat_counts[dones] = 0
        next_observations = self._observations.copy()
        for index in truncated.nonzero()[0]:  # its value is bootstrapped, with no action masked
            next_observations[index] = info["final_obs"][index]
        step = Transitions(
            observations,
            actions,
            rewards.astype(np.float32),
            next_observations,
            self._masks | dones[:, None],
            np.float32(self.settings.gamma) * ~terminated,
            dones,
        )
        self._buffer.append_step(step)
        return step

    def _select_actions(self, epsilon: float) -> np.ndarray:
        """Select ε-greedy actions. Half the envs repeat a random one, for a heavy-tailed duration.

        Independent random actions mostly cancel out. See Dabney et al., 2021, "εz-greedy".
        """
        rng, masks, env_count = self._rng, self._masks, self.env.num_envs
        is_repeating = (self._repeat_counts > 0) & masks[np.arange(env_count), self._actions]
        is_random = ~is_repeating & (rng.random(env_count) < epsilon)
        scores = self._compute_q_values(self._network, self._observations)
        scores = np.where(is_random[:, None], rng.random(scores.shape), scores)
        self._actions = np.where(is_repeating, self._actions, _select_greedy(scores, masks))
        durations = rng.zipf(2, env_count).clip(max=self.settings.max_repeat_count)
        durations[1::2] = 1  # if every env repeats, the values of the other actions can diverge
        self._repeat_counts = np.where(is_random, durations, self._repeat_counts * is_repeating) - 1
        return self._actions

    def _get_masks(self) -> np.ndarray:
        if not self.settings.is_masked:
            return np.ones((self.env.num_envs, self._action_count), bool)
        return self.env.action_masks()

    def _train_minibatch(self, learning_rate: float) -> float:
        """Take one gradient step on the Huber loss, and return the mean absolute TD error."""
        settings, rows = self.settings, np.arange(self.settings.batch_size)
        batch = self._buffer.sample_transitions(len(rows), settings.return_horizon, self._rng)
        # The target network's own maximum would overestimate, so the online network selects.
        next_actions = _select_greedy(
            self._compute_q_values(self._network, batch.next_observations), batch.next_masks
        )
        next_values = self._compute_q_values(self._target_network, batch.next_observations)
        bounds = self._value_bounds / self._return_scale
        next_values = next_values[rows, next_actions].clip(*bounds)
        targets = batch.rewards / self._return_scale + batch.discounts * next_values
        q_values = self._compute_q_values(self._network, batch.observations)
        errors = q_values[rows, batch.actions] - targets
        gradients = np.zeros_like(q_values)
        gradients[rows, batch.actions] = errors.clip(-1, 1) / len(rows)
        self._network.backpropagate(gradients.reshape(-1, len(self._network.layers[-1][1])))
        self._optimizer.apply_gradient(self._gradient, learning_rate)
        if self._optimizer.step_count.item() % settings.target_update_interval == 0:
            self._target_parameters[:] = self._parameters
        return float(np.abs(errors).mean())

    def _compute_q_values(self, network: Mlp, observations: np.ndarray) -> np.ndarray:
        """Return Q-values divided by `_return_scale`, valid until the next call of `network`."""
        inputs = observations.reshape(-1, self._input_size)
        if self._value_count:
            inputs = encode_one_hot(inputs, self._value_count)
        inputs = np.ascontiguousarray(inputs, np.float32)
        if self.settings.normalizes_observations:
            inputs = (inputs - self._mean) / self._std
        return network.compute_outputs(inputs).reshape(len(observations), -1)

    @property
    def _return_scale(self) -> float:
        return self._return_moments.std.item()

    def get_policy(self) -> MlpPolicy:
        moments, layers = self._observation_moments, self._network.layers
        if self._value_count:
            layers = fold_one_hot(layers, self._value_count)
        layers = fold_normalization(layers, moments.mean, moments.std, self._return_scale)
        return self.make_policy(Network(layers), masked=self.settings.is_masked, outputs="value")

    def _get_state_views(self) -> dict[str, np.ndarray]:
        """The replay buffer is omitted, so a resumed run refills it."""
        return {
            "parameters": self._parameters,
            "target_parameters": self._target_parameters,
            "optimizer/moments": self._optimizer.moments,
            "optimizer/step_count": self._optimizer.step_count,
            "observation_moments": self._observation_moments.state,
            "return_moments": self._return_moments.state,
            "value_bounds": self._value_bounds,
        }

    def get_checkpoint(self) -> dict[str, np.ndarray]:
        return {key: view.copy() for key, view in self._get_state_views().items()}

    def load_checkpoint(self, tensors: dict[str, np.ndarray]) -> None:
        for key, view in self._get_state_views().items():
            view[:] = tensors[key]

    def get_metrics(self) -> dict[str, float]:
        return self._metrics | self._episodes.get_metrics()


def _count_values(space: Space, job: Job) -> int | None:
    """Return the number of values of an element of `space`, or None if it is not to be encoded.

    A recipe's own `one_hot=true` does not apply to an observation that cannot be encoded.
    """
    if not job.settings.is_one_hot:
        return None
    if (
        isinstance(space, Box)
        and space.dtype.kind in "iu"
        and space.low.min() >= 0
        and 0 < space.high.max() <= _MAX_ONE_HOT_VALUE
    ):
        return int(space.high.max()) + 1
    if "one_hot" in job.changes:
        raise ArenaError(
            f"one_hot=true needs an observation of integers from 0 to {_MAX_ONE_HOT_VALUE}."
        )
    return None


def _select_greedy(scores: np.ndarray, masks: np.ndarray) -> np.ndarray:
    return np.where(masks, scores, -np.inf).argmax(axis=1)
