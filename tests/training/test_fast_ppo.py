"""The PPO engine's training loop, export and state."""

import subprocess
import sys
from copy import replace

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, SyncVectorEnv

import game  # noqa: F401  (registers the ids)
from agents.algorithms.fast_ppo.hyperparameters import Hyperparameters, get_default_hyperparameters
from agents.algorithms.fast_ppo.normalization import RunningMoments
from agents.algorithms.fast_ppo.trainer import PPOTrainer
from agents.policies.network import Network

SETTINGS = Hyperparameters(rollout_steps=16, batch_size=32, epoch_count=2, hidden_sizes=(16,))
NORMALIZED = replace(SETTINGS, normalizes_observations=True, normalizes_rewards=True)


class CounterEnv(gymnasium.Env):
    """Observes its step count, and ends after three steps."""

    observation_space = spaces.Box(0, 3, (1,))

    def __init__(self, action_space=None, is_truncated=False, reward=1.0):
        self.action_space = action_space or spaces.Discrete(2)
        self.is_truncated, self.reward = is_truncated, reward

    def reset(self, *, seed=None, options=None):
        self.step_count = 0
        return np.zeros(1, np.float32), {}

    def step(self, action):
        assert action in self.action_space
        self.step_count += 1
        is_done = self.step_count == 3
        observation = np.full(1, self.step_count, np.float32)
        return observation, self.reward, is_done and not self.is_truncated, is_done, {}


def make_counter_env(**arguments):
    return SyncVectorEnv(
        [lambda: CounterEnv(**arguments)] * 2, autoreset_mode=AutoresetMode.SAME_STEP
    )


def make_cartpole_env(env_count=4):
    return SyncVectorEnv(
        [lambda: gymnasium.make("CartPole-v1")] * env_count, autoreset_mode=AutoresetMode.SAME_STEP
    )


def make_snake_env():
    return gymnasium.make_vec("Arena/Snake-v0", 32, autoreset_mode=AutoresetMode.SAME_STEP)


def train_snake(seed, thread_count):
    settings = replace(SETTINGS, rollout_steps=32, batch_size=1024, is_masked=True)
    trainer = PPOTrainer([make_snake_env(), make_snake_env()], settings, seed, thread_count)
    for _ in range(3):
        assert trainer.train_iteration() == 2048
    trainer.close()
    return trainer


def test_default_hyperparameters_learn_cartpole():
    env = make_cartpole_env(16)
    settings = get_default_hyperparameters(env.single_observation_space, env.single_action_space)
    trainer = PPOTrainer([env], settings, seed=0)
    step_count = 0
    while trainer.get_metrics().get("rollout/ep_rew_mean", 0) < 150:
        step_count += trainer.train_iteration()
        assert step_count < 60_000


def test_results_depend_on_the_seed_and_not_on_the_thread_count():
    expected = train_snake(seed=1, thread_count=1).model.parameters
    assert np.array_equal(train_snake(seed=1, thread_count=2).model.parameters, expected)
    assert not np.array_equal(train_snake(seed=2, thread_count=2).model.parameters, expected)


def test_masked_actions_are_not_sampled():
    rollout = train_snake(seed=0, thread_count=2).rollout
    is_allowed = np.take_along_axis(rollout.masks, rollout.actions, axis=2)[..., 0]
    assert not rollout.masks.all()
    assert np.array_equal(is_allowed, rollout.masks.any(axis=2))


@pytest.mark.parametrize("is_truncated", [False, True])
def test_only_truncation_bootstraps_from_the_final_observation(is_truncated):
    trainer = PPOTrainer([make_counter_env(is_truncated=is_truncated)], SETTINGS, seed=0)
    final_value = Network(trainer.export_layers()[1], "tanh")(np.array([[3]])).item()
    trainer.train_iteration()
    expected = trainer.rollout.dones * final_value * is_truncated
    np.testing.assert_allclose(trainer.rollout.final_values, expected, rtol=1e-5)
    assert trainer.get_metrics()["rollout/ep_rew_mean"] == 3


@pytest.mark.parametrize(
    "action_space",
    [
        spaces.Discrete(3, start=-1),
        spaces.MultiDiscrete([2, 3, 4], start=[1, 0, -2]),
        spaces.Box(-0.1, 0.3, (2, 2), np.float64),
    ],
    ids=str,
)
def test_actions_are_elements_of_the_action_space(action_space):
    PPOTrainer([make_counter_env(action_space=action_space)], SETTINGS, seed=0).train_iteration()


@pytest.mark.parametrize(
    "changes", [{}, {"shares_torso": True}, {"scores_action_rows": True}, {"hidden_sizes": ()}]
)
def test_exported_networks_equal_the_policy_on_unnormalized_observations(changes):
    trainer = PPOTrainer([make_cartpole_env()], replace(NORMALIZED, **changes), seed=0)
    for _ in range(3):
        trainer.train_iteration()
    actor, critic = (Network(layers, "tanh") for layers in trainer.export_layers())
    count, _, squared_deviations = trainer.get_state()["return_moments"]
    trainer.train_iteration()

    rollout = trainer.rollout
    observations = rollout.observations.reshape(-1, 4)
    logits = actor(observations)
    log_probabilities = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
    actual = np.take_along_axis(log_probabilities, rollout.actions.reshape(-1, 1), axis=1)
    np.testing.assert_allclose(actual.ravel(), rollout.log_probabilities.ravel(), atol=1e-5)
    values = rollout.values[:-1].ravel() * np.sqrt(squared_deviations / count)
    np.testing.assert_allclose(critic(observations).ravel(), values, atol=1e-4)


def test_loaded_layers_survive_updates_of_the_normalization():
    expected = PPOTrainer([make_cartpole_env()], SETTINGS, seed=1).export_layers()
    trainer = PPOTrainer([make_cartpole_env()], replace(NORMALIZED, learning_rate=0), seed=0)
    trainer.load_layers(*expected)
    trainer.train_iteration()
    for layers, expected_layers in zip(trainer.export_layers(), expected, strict=True):
        for layer, expected_layer in zip(layers, expected_layers, strict=True):
            np.testing.assert_allclose(np.vstack(layer), np.vstack(expected_layer), atol=1e-5)


def test_restored_trainer_continues_identically():
    original, restored = (PPOTrainer([make_cartpole_env()], NORMALIZED, seed) for seed in (0, 1))
    original.train_iteration()
    restored.load_state(original.get_state())
    for trainer in (original, restored):
        trainer.reset_envs(seed=5)
        trainer.train_iteration()
    np.testing.assert_equal(restored.get_state(), original.get_state())


def test_annealing_reaches_a_learning_rate_of_zero():
    trainer = PPOTrainer([make_cartpole_env()], replace(SETTINGS, is_annealed=True), seed=0)
    expected = trainer.model.parameters.copy()
    trainer.train_iteration(progress=1)
    assert np.array_equal(trainer.model.parameters, expected)


def test_running_moments_equal_those_of_all_rows():
    rows, moments = np.random.default_rng(0).normal(3, 2, (50, 4)), RunningMoments(4)
    moments.add_rows(rows[:7])
    moments.add_rows(rows[7:])
    np.testing.assert_allclose([moments.mean, moments.std], [rows.mean(axis=0), rows.std(axis=0)])


def test_nan_reward_is_reported_and_leaves_the_state_unchanged():
    trainer = PPOTrainer([make_counter_env(reward=np.nan)], NORMALIZED, seed=0)
    expected = trainer.get_state()
    with pytest.raises(FloatingPointError, match="not finite"):
        trainer.train_iteration()
    np.testing.assert_equal(trainer.get_state(), expected)


@pytest.mark.parametrize("failing_index", [0, 1])
def test_exception_in_any_env_reaches_the_caller(failing_index):
    envs = [make_counter_env(), make_counter_env()]
    envs[failing_index].step = lambda actions: 1 / 0
    with pytest.raises(ZeroDivisionError):
        PPOTrainer(envs, SETTINGS, seed=0).train_iteration()


def test_invalid_arguments_are_rejected():
    with pytest.raises(ValueError, match="SAME_STEP"):
        PPOTrainer([SyncVectorEnv([CounterEnv])], SETTINGS, seed=0)
    with pytest.raises(ValueError, match="action_masks"):
        PPOTrainer([make_counter_env()], replace(SETTINGS, is_masked=True), seed=0)
    trainer = PPOTrainer([make_counter_env()], SETTINGS, seed=0)
    other = PPOTrainer([make_cartpole_env()], SETTINGS, seed=0)
    with pytest.raises(ValueError, match="actor must have weights of shapes"):
        trainer.load_layers(*other.export_layers())
    with pytest.raises(ValueError, match="'parameters' of shape"):
        trainer.load_state(other.get_state())


def test_trainer_does_not_import_torch():
    code = "import sys, agents.algorithms.fast_ppo.trainer; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
