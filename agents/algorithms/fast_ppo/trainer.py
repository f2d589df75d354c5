"""The PPO algorithm: collect a rollout, estimate advantages, and descend the clipped loss."""

import math
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv

from agents.algorithms.fast_ppo.actor_critic import ActorCritic, copy_layers
from agents.algorithms.fast_ppo.advantages import estimate_advantages
from agents.algorithms.fast_ppo.episodes import EpisodeStatistics
from agents.algorithms.fast_ppo.hyperparameters import Hyperparameters
from agents.algorithms.fast_ppo.loss import LOSS_NAMES, Samples, compute_gradient
from agents.algorithms.fast_ppo.normalization import (
    RunningMoments,
    fold_normalization,
    unfold_normalization,
)
from agents.algorithms.fast_ppo.optimizer import Adam
from agents.algorithms.fast_ppo.rollout import Collector, Rollout
from agents.algorithms.fast_ppo.threads import ThreadPool
from agents.policies.network import Layer

# A minibatch is split into shards, whose gradients are computed concurrently. The split depends
# only on the minibatch's size, so results do not depend on the number of threads.
_MIN_SHARD_SIZE, _MAX_SHARD_COUNT = 512, 2


class PPOTrainer:
    """Trains on `envs`: vector envs with equal spaces and same-step autoreset.

    Each vector env is stepped by one thread at a time. Pass two to use two cores if their steps
    release the GIL, and otherwise one. BLAS should be limited to one thread.
    """

    def __init__(
        self,
        envs: Sequence[VectorEnv],
        hyperparameters: Hyperparameters,
        seed: int,
        thread_count: int = 2,
    ) -> None:
        _validate_envs(envs)
        self.hyperparameters = settings = hyperparameters
        observation_size = spaces.flatdim(envs[0].single_observation_space)
        self.model = model = ActorCritic(observation_size, envs[0].single_action_space, settings)
        model.initialize_parameters(np.random.default_rng(seed))
        self._has_initial_parameters = True
        self._optimizer = Adam(model.parameters, settings.max_gradient_norm)
        self._observation_moments = RunningMoments(model.actor_input_size)
        self._return_moments = RunningMoments(1)
        self._replicas = [model.create_replica() for _ in range(_MAX_SHARD_COUNT)]
        self._collectors, env_count = [], 0
        for env in envs:
            columns = slice(env_count, env_count := env_count + env.num_envs)
            collector = Collector(env, columns, model.create_replica(), self._observation_moments)
            self._collectors.append(collector)
        self.rollout = Rollout(settings.rollout_steps, env_count, model)
        self._thread_pool = ThreadPool(thread_count)
        self._metrics: dict[str, float] = {}
        self.reset_envs(seed)

    def reset_envs(self, seed: int) -> None:
        """Start new episodes, and derive all further randomness from `seed`."""
        self._rng, *rngs = np.random.default_rng(seed).spawn(1 + len(self._collectors))
        for collector, rng in zip(self._collectors, rngs, strict=True):
            collector.reset_env(rng)
        self._episodes = EpisodeStatistics(self.rollout.dones.shape[1], self.hyperparameters.gamma)

    def train_iteration(self, progress: float = 0.0) -> int:
        """Collect a rollout, train on it, and return its step count. `progress` is in [0, 1]."""
        settings = self.hyperparameters
        self._thread_pool.run_tasks(
            [partial(collector.collect_rollout, self.rollout) for collector in self._collectors]
        )
        samples = self._prepare_samples()
        sample_count, batch_size = len(samples.returns), settings.batch_size
        anneal_factor = max(0, 1 - progress) if settings.is_annealed else 1
        losses = []
        for _ in range(settings.epoch_count):
            indices = self._rng.permutation(sample_count)
            minibatches = np.split(indices, range(batch_size, sample_count, batch_size))
            epoch_losses = [self._train_minibatch(samples, m, anneal_factor) for m in minibatches]
            losses += epoch_losses
            kl_divergence = np.mean(epoch_losses, axis=0)[LOSS_NAMES.index("approx_kl")]
            if settings.target_kl is not None and kl_divergence > settings.target_kl:
                break
        self._has_initial_parameters = False
        metrics = dict(zip(LOSS_NAMES, np.mean(losses, axis=0).tolist(), strict=True))
        metrics["learning_rate"] = settings.learning_rate * anneal_factor
        if (variance := samples.returns.var()) > 0:
            metrics["explained_variance"] = float(1 - samples.advantages.var() / variance)
        self._metrics = {f"train/{name}": value for name, value in metrics.items()}
        return sample_count

    def _prepare_samples(self) -> Samples:
        settings, rollout = self.hyperparameters, self.rollout
        if not np.isfinite(rollout.rewards).all() or not np.isfinite(rollout.values).all():
            raise FloatingPointError("The rollout has an observation or reward that is not finite.")
        # The critic predicts returns divided by `_return_scale`. GAE is in the env's units.
        values = rollout.values * self._return_scale
        advantages = np.empty_like(rollout.rewards)
        estimate_advantages(
            rollout.rewards,
            values,
            rollout.final_values * self._return_scale,
            rollout.dones,
            float(settings.gamma),
            float(settings.gae_lambda),
            advantages,
        )
        discounted_returns = self._episodes.record_rollout(rollout.rewards, rollout.dones)
        if settings.normalizes_observations or settings.normalizes_rewards:
            self._update_normalization(discounted_returns)
        observations = rollout.observations.reshape(-1, self.model.actor_input_size)
        if settings.normalizes_observations:
            moments = self._observation_moments
            observations = observations - moments.mean.astype(np.float32)
            observations /= moments.std.astype(np.float32)
        return Samples(
            observations.reshape(advantages.size, -1),
            rollout.masks.reshape(advantages.size, -1),
            rollout.actions.reshape(advantages.size, -1),
            rollout.log_probabilities.ravel(),
            advantages.ravel() / self._return_scale,
            (advantages + values[:-1]).ravel() / self._return_scale,
        )

    def _update_normalization(self, discounted_returns: np.ndarray) -> None:
        """Update the moments, and rescale learned weights so that the networks' outputs persist."""
        actor, critic = self.export_layers()
        if self.hyperparameters.normalizes_observations:
            self._observation_moments.add_rows(self.rollout.observations)
        if self.hyperparameters.normalizes_rewards:
            self._return_moments.add_rows(discounted_returns)
        if not self._has_initial_parameters:  # which are scaled for normalized data already
            self.load_layers(actor, critic)

    def _train_minibatch(
        self, samples: Samples, minibatch: np.ndarray, anneal_factor: float
    ) -> np.ndarray:
        """Take one gradient step, and return the values of `LOSS_NAMES`."""
        settings = self.hyperparameters
        replicas = self._replicas[: max(1, len(minibatch) // _MIN_SHARD_SIZE)]
        shard_size = math.ceil(len(minibatch) / len(replicas))
        entropy_coefficient = settings.entropy_coefficient * anneal_factor
        tasks = []
        for index, replica in enumerate(replicas):
            shard = slice(index * shard_size, (index + 1) * shard_size)
            tasks.append(
                partial(compute_gradient, replica, samples, minibatch, shard, entropy_coefficient)
            )
        losses = self._thread_pool.run_tasks(tasks)
        gradient = replicas[0].gradient
        for replica in replicas[1:]:
            gradient += replica.gradient
        self._optimizer.apply_gradient(gradient, settings.learning_rate * anneal_factor)
        return sum(losses[1:], start=losses[0])

    @property
    def _return_scale(self) -> float:
        return self._return_moments.std.item()

    def export_layers(self) -> tuple[list[Layer], list[Layer]]:
        """Return copies of the actor and the critic, for unnormalized observations and returns."""
        mean, std = self._observation_moments.mean, self._observation_moments.std
        return (
            fold_normalization(self.model.actor_layers, mean, std),
            fold_normalization(self.model.critic_layers, mean, std, self._return_scale),
        )

    def load_layers(self, actor: Sequence[Layer], critic: Sequence[Layer] | None = None) -> None:
        """Invert `export_layers`. Without `critic`, its parameters are unchanged."""
        model = self.model
        _validate_layers("actor", actor, model.actor_layers)
        mean, std = self._observation_moments.mean, self._observation_moments.std
        if critic is not None:
            _validate_layers("critic", critic, model.critic_layers)
            if self.hyperparameters.shares_torso and not all(
                np.array_equal(a[0], c[0]) for a, c in zip(actor[:-1], critic[:-1], strict=True)
            ):
                raise ValueError("With shares_torso, actor and critic need equal hidden layers.")
            critic = unfold_normalization(critic, mean, std, self._return_scale)
            copy_layers(critic, model.critic_layers)
        copy_layers(unfold_normalization(actor, mean, std), model.actor_layers)
        self._has_initial_parameters = False

    def _get_state_views(self) -> dict[str, np.ndarray]:
        return {
            "parameters": self.model.parameters,
            "optimizer/moments": self._optimizer.moments,
            "optimizer/step_count": self._optimizer.step_count,
            "observation_moments": self._observation_moments.state,
            "return_moments": self._return_moments.state,
        }

    def get_state(self) -> dict[str, np.ndarray]:
        """Return a copy of everything learned. It excludes the envs and the random generators."""
        return {key: view.copy() for key, view in self._get_state_views().items()}

    def load_state(self, state: Mapping[str, np.ndarray]) -> None:
        views = self._get_state_views()
        for key, view in views.items():
            if key not in state or state[key].shape != view.shape:
                raise ValueError(f"state must have an array {key!r} of shape {view.shape}.")
        for key, view in views.items():
            view[:] = state[key]
        self._has_initial_parameters &= not self._optimizer.step_count.item()

    def get_metrics(self) -> dict[str, float]:
        """Return scalars of the latest iteration and episodes, under SB3's names."""
        return self._metrics | self._episodes.get_metrics()

    def close(self) -> None:
        """Stop the worker threads. The envs stay open."""
        self._thread_pool.close()


def _validate_envs(envs: Sequence[VectorEnv]) -> None:
    if not envs:
        raise ValueError("envs must contain at least one vector env.")
    for env in envs:
        if (mode := env.metadata.get("autoreset_mode")) is not AutoresetMode.SAME_STEP:
            raise ValueError(f"autoreset_mode must be AutoresetMode.SAME_STEP, got {mode}.")
        if not isinstance(space := env.single_observation_space, spaces.Box):
            raise ValueError(f"The observation space must be a Box, got {space}. Flatten it.")
        if (
            space.shape != envs[0].single_observation_space.shape
            or env.single_action_space != envs[0].single_action_space
        ):
            raise ValueError("All envs must have the same observation shape and action space.")


def _validate_layers(name: str, layers: Sequence[Layer], expected: Sequence[Layer]) -> None:
    shapes, expected_shapes = ([weights.shape for weights, _ in x] for x in (layers, expected))
    if shapes != expected_shapes:
        raise ValueError(f"{name} must have weights of shapes {expected_shapes}, got {shapes}.")
