"""The PPO engine against Stable-Baselines3, on identical data."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from agents.algorithms.fast_ppo.actor_critic import ActorCritic, copy_layers
from agents.algorithms.fast_ppo.advantages import estimate_advantages
from agents.algorithms.fast_ppo.hyperparameters import Hyperparameters
from agents.algorithms.fast_ppo.loss import LOSS_NAMES, Samples, compute_gradient
from agents.algorithms.fast_ppo.optimizer import Adam

torch = pytest.importorskip("torch")
sb3 = pytest.importorskip("stable_baselines3")
sb3_contrib = pytest.importorskip("sb3_contrib")

SAMPLE_COUNT, OBSERVATION_SIZE, ENTROPY_COEFFICIENT = 64, 40, 0.05
OBSERVATION_SPACE = spaces.Box(-np.inf, np.inf, (OBSERVATION_SIZE,))


class SpacesEnv(gymnasium.Env):
    observation_space = OBSERVATION_SPACE

    def __init__(self, action_space):
        self.action_space = action_space


def make_sb3_model(action_space, is_masked, activation, normalizes_advantages):
    model = (sb3_contrib.MaskablePPO if is_masked else sb3.PPO)(
        "MlpPolicy",
        SpacesEnv(action_space),
        n_steps=SAMPLE_COUNT,
        batch_size=SAMPLE_COUNT,
        n_epochs=1,
        ent_coef=ENTROPY_COEFFICIENT,
        normalize_advantage=normalizes_advantages,
        max_grad_norm=1e9,
        seed=0,
        device="cpu",
        policy_kwargs={
            "net_arch": [16, 8],
            "activation_fn": {"relu": torch.nn.ReLU, "tanh": torch.nn.Tanh}[activation],
        },
    )
    model.set_logger(sb3.common.logger.Logger(None, []))
    for parameter in model.policy.parameters():
        parameter.data += 0.2 * torch.randn_like(parameter)
    return model


def copy_sb3_tensors(policy, model, select_tensor):
    """Set the parameters of `model` to `select_tensor(parameter)` for each one of `policy`."""
    for modules, destination in (
        ([*policy.mlp_extractor.policy_net[::2], policy.action_net], model.actor_layers),
        ([*policy.mlp_extractor.value_net[::2], policy.value_net], model.critic_layers),
    ):
        layers = [(select_tensor(m.weight).T, select_tensor(m.bias)) for m in modules]
        copy_layers(layers, destination)
    if len(model.log_std):
        model.log_std[:] = select_tensor(policy.log_std)


def draw_samples(model, is_masked, density=1.0):
    rng, distribution = np.random.default_rng(0), model.distribution
    observations = rng.standard_normal((SAMPLE_COUNT, OBSERVATION_SIZE), np.float32)
    observations *= rng.random(observations.shape) < density
    masks = np.ones((SAMPLE_COUNT, distribution.output_size), bool)
    if is_masked:
        masks[:, 1:-1] = rng.random(masks[:, 1:-1].shape) < 0.5
    distribution.set_parameters(model.compute_outputs(observations)[0], model.log_std, masks)
    actions = distribution.sample_actions(rng)
    noise, advantages, returns = rng.standard_normal((3, SAMPLE_COUNT), np.float32)
    log_probabilities = distribution.compute_log_probabilities(actions) + 0.3 * noise
    return Samples(observations, masks, actions, log_probabilities, advantages, returns)


@pytest.mark.parametrize(
    ("activation", "density", "normalizes_advantages"),
    [("relu", 1, True), ("tanh", 1, False), ("relu", 0.1, True)],
)
@pytest.mark.parametrize(
    ("action_space", "is_masked"),
    [
        (spaces.Discrete(4), False),
        (spaces.Discrete(4), True),
        (spaces.MultiDiscrete([3, 4]), False),
        (spaces.MultiDiscrete([3, 4]), True),
        (spaces.Box(-1, 1, (3,)), False),
    ],
    ids=str,
)
def test_losses_and_gradients_equal_sb3(
    action_space, is_masked, activation, density, normalizes_advantages
):
    reference = make_sb3_model(action_space, is_masked, activation, normalizes_advantages)
    settings = Hyperparameters(
        hidden_sizes=(16, 8), activation=activation, normalizes_advantages=normalizes_advantages
    )
    model, expected = (ActorCritic(OBSERVATION_SIZE, action_space, settings) for _ in range(2))
    copy_sb3_tensors(reference.policy, model, lambda parameter: parameter.detach().numpy())
    samples = draw_samples(model, is_masked, density)
    buffer = reference.rollout_buffer
    buffer.observations[:, 0], buffer.actions[:, 0] = samples.observations, samples.actions
    buffer.log_probs[:, 0], buffer.returns[:, 0] = samples.log_probabilities, samples.returns
    buffer.advantages[:, 0], buffer.full = samples.advantages, True
    if is_masked:
        buffer.action_masks[:, 0] = samples.masks
    reference.train()
    copy_sb3_tensors(reference.policy, expected, lambda parameter: parameter.grad.numpy())

    losses = gradient = 0
    for shard in (slice(0, 27), slice(27, None)):
        minibatch = np.arange(SAMPLE_COUNT)
        losses += compute_gradient(model, samples, minibatch, shard, ENTROPY_COEFFICIENT)
        gradient += model.gradient

    expected_losses = [reference.logger.name_to_value[f"train/{name}"] for name in LOSS_NAMES]
    assert 0 < reference.logger.name_to_value["train/clip_fraction"] < 1
    np.testing.assert_allclose(losses, expected_losses, rtol=1e-4, atol=1e-6)
    np.testing.assert_allclose(gradient, expected.parameters, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("option", ["shares_torso", "scores_action_rows"])
def test_gradients_of_other_architectures_equal_finite_differences(option):
    settings = Hyperparameters(hidden_sizes=(8, 8), clip_range=100, **{option: True})
    model = ActorCritic(OBSERVATION_SIZE, spaces.Discrete(4), settings)
    rng = np.random.default_rng(1)
    model.parameters[:] = rng.normal(0, 0.3, len(model.parameters))
    samples, minibatch = draw_samples(model, is_masked=True), np.arange(SAMPLE_COUNT)

    def compute_loss(offset):
        model.parameters += offset
        losses = compute_gradient(model, samples, minibatch, slice(None), ENTROPY_COEFFICIENT)
        model.parameters -= offset
        return losses @ [1, settings.value_coefficient, 0, 0, ENTROPY_COEFFICIENT]

    compute_loss(0)
    gradient = model.gradient.copy()
    for offset in rng.normal(0, 1e-3, (10, len(gradient))):
        difference = (compute_loss(offset) - compute_loss(-offset)) / 2
        assert difference == pytest.approx(gradient @ offset, abs=2e-6, rel=0.01)


def test_advantages_equal_sb3():
    rng, shape, gamma = np.random.default_rng(0), (20, 5), 0.9
    rewards, final_values = rng.standard_normal((2, *shape), np.float32)
    values = rng.standard_normal((21, 5), np.float32)
    dones = rng.random(shape) < 0.3
    final_values *= dones & (rng.random(shape) < 0.5)  # nonzero after truncation
    buffer = sb3.common.buffers.RolloutBuffer(
        20, OBSERVATION_SPACE, spaces.Discrete(2), "cpu", gae_lambda=0.8, gamma=gamma, n_envs=5
    )
    buffer.rewards[:], buffer.values[:] = rewards + gamma * final_values, values[:-1]
    buffer.episode_starts[1:] = dones[:-1]
    buffer.compute_returns_and_advantage(torch.from_numpy(values[-1]), dones[-1])

    advantages = np.empty_like(rewards)
    estimate_advantages(rewards, values, final_values, dones, gamma, 0.8, advantages)

    np.testing.assert_allclose(advantages, buffer.advantages, atol=1e-5)


def test_optimizer_equals_torch_adam_with_gradient_clipping():
    rng = np.random.default_rng(0)
    parameters = rng.standard_normal(50, np.float32)
    expected = torch.tensor(parameters, requires_grad=True)
    optimizer, reference = Adam(parameters, 0.5), torch.optim.Adam([expected], 0.01, eps=1e-5)
    for scale in (1, 0.01, 5, 0.001):
        gradient = scale * rng.standard_normal(50, np.float32)
        expected.grad = torch.tensor(gradient)
        torch.nn.utils.clip_grad_norm_([expected], 0.5)
        reference.step()
        optimizer.apply_gradient(gradient, 0.01)
    np.testing.assert_allclose(parameters, expected.detach(), atol=1e-6)
