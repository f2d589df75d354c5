"""Collects transitions from vector envs with the current policy."""

from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from agents.algorithms.fast_ppo.actor_critic import ActorCritic
from agents.algorithms.fast_ppo.normalization import RunningMoments
from game.core.seeds import FIRST_VALIDATION_SEED

_CRITIC_BATCH_SIZE = 2048


class Rollout:
    """The transitions of all envs. Array axes are (step, env, ...)."""

    def __init__(self, step_count: int, env_count: int, model: ActorCritic) -> None:
        shape, distribution = (step_count, env_count), model.distribution
        self.observations = np.zeros((*shape, model.observation_size), np.float32)
        self.masks = np.ones((*shape, distribution.output_size), bool)
        self.actions = np.zeros((*shape, distribution.action_size), distribution.action_dtype)
        self.log_probabilities = np.zeros(shape, np.float32)
        self.rewards = np.zeros(shape, np.float32)
        self.dones = np.zeros(shape, bool)
        # See `estimate_advantages`.
        self.values = np.zeros((step_count + 1, env_count), np.float32)
        self.final_values = np.zeros(shape, np.float32)


class Collector:
    """Fills the `columns` of a rollout from one vector env.

    It has its own model replica and random generator, so collectors can run concurrently and
    still be deterministic.
    """

    def __init__(
        self, env: VectorEnv, columns: slice, model: ActorCritic, moments: RunningMoments
    ) -> None:
        self._env, self._columns, self._model, self._moments = env, columns, model, moments
        self._settings = model.hyperparameters
        if self._settings.is_masked:
            self._get_masks = _find_mask_method(env)

    def reset_env(self, rng: np.random.Generator) -> None:
        self._rng = rng
        # A vector env seeds its env i with seed + i.
        seed = int(rng.integers(FIRST_VALIDATION_SEED - self._env.num_envs))
        self._observations = self._env.reset(seed=seed)[0]

    def collect_rollout(self, rollout: Rollout) -> None:
        env, columns, model = self._env, self._columns, self._model
        distribution, size = model.distribution, model.observation_size
        self._mean = np.resize(self._moments.mean, size).astype(np.float32)
        self._std = np.resize(self._moments.std, size).astype(np.float32)
        rollout.final_values[:, columns] = 0
        for step in range(len(rollout.rewards)):
            index = step, columns
            observations, masks = rollout.observations[index], rollout.masks[index]
            observations[:] = self._observations.reshape(observations.shape)
            if self._settings.is_masked:
                masks[:] = np.reshape(self._get_masks(), masks.shape)
            inputs = self._preprocess_observations(observations)
            if self._settings.shares_torso:
                outputs, rollout.values[index] = model.compute_outputs(inputs)
            else:
                outputs = model.compute_actor_outputs(inputs)
            distribution.set_parameters(outputs, model.log_std, masks)
            actions = rollout.actions[index] = distribution.sample_actions(self._rng)
            rollout.log_probabilities[index] = distribution.compute_log_probabilities(actions)

            self._observations, rollout.rewards[index], terminated, truncated, info = env.step(
                distribution.convert_actions(actions)
            )
            rollout.dones[index] = terminated | truncated
            # A truncated episode could have continued, so its return is bootstrapped.
            if len(truncated_envs := (truncated & ~terminated).nonzero()[0]):
                final_observations = np.stack([info["final_obs"][i] for i in truncated_envs])
                final_values = self._compute_values(final_observations)
                rollout.final_values[index][truncated_envs] = final_values
        rollout.values[-1, columns] = self._compute_values(self._observations)
        if not self._settings.shares_torso:
            self._write_values(rollout.observations[:, columns], rollout.values[:-1, columns])

    def _write_values(self, observations: np.ndarray, values: np.ndarray) -> None:
        """Run the critic on many steps at once, which has less overhead than a call per step."""
        step_count = max(1, _CRITIC_BATCH_SIZE // self._env.num_envs)
        for start in range(0, len(values), step_count):
            steps = slice(start, start + step_count)
            values[steps] = self._compute_values(observations[steps]).reshape(values[steps].shape)

    def _compute_values(self, observations: np.ndarray) -> np.ndarray:
        return self._model.compute_values(self._preprocess_observations(observations))

    def _preprocess_observations(self, observations: np.ndarray) -> np.ndarray:
        inputs = np.ascontiguousarray(observations, np.float32).reshape(-1, len(self._mean))
        if self._settings.normalizes_observations:
            inputs = (inputs - self._mean) / self._std
        return inputs


def _find_mask_method(env: Any) -> Any:
    """Return the `action_masks` method of `env` or of an env that it wraps."""
    while not hasattr(env, "action_masks"):
        if not hasattr(env, "env"):
            raise ValueError(f"is_masked needs a vector env with action_masks(), got {env}.")
        env = env.env
    return env.action_masks
