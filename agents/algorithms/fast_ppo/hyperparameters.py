"""The hyperparameters of PPO, and untuned defaults for any Gymnasium env."""

from dataclasses import dataclass, replace
from typing import Literal

from gymnasium import spaces

DEFAULT_ENV_COUNT = 16  # the number of envs that `get_default_hyperparameters` assumes


@dataclass(frozen=True, kw_only=True)
class Hyperparameters:
    """The defaults are SB3's."""

    rollout_steps: int = 2048  # per env
    batch_size: int = 64
    epoch_count: int = 10
    learning_rate: float = 3e-4
    gamma: float = 0.99
    gae_lambda: float = 0.95
    clip_range: float = 0.2
    entropy_coefficient: float = 0.0
    value_coefficient: float = 0.5
    max_gradient_norm: float = 0.5
    target_kl: float | None = None  # skip the remaining epochs once an epoch's KL exceeds this
    is_annealed: bool = False  # decay `learning_rate` and `entropy_coefficient` linearly to 0
    is_masked: bool = False  # sample only the actions that the env's `action_masks()` allows
    normalizes_advantages: bool = True  # within each minibatch
    normalizes_observations: bool = False
    normalizes_rewards: bool = False
    hidden_sizes: tuple[int, ...] = (64, 64)
    critic_hidden_sizes: tuple[int, ...] | None = None  # None means `hidden_sizes`
    activation: Literal["relu", "tanh"] = "tanh"
    shares_torso: bool = False  # the actor and the critic have the same hidden layers
    scores_action_rows: bool = False  # the actor maps row i of an observation to action i's logit
    initial_log_std: float = 0.0  # of Box actions

    def __post_init__(self) -> None:
        for name in ("rollout_steps", "batch_size", "epoch_count"):
            if getattr(self, name) < 1:
                raise ValueError(f"{name} must be at least 1, got {getattr(self, name)}.")
        if self.activation not in ("relu", "tanh"):
            raise ValueError(f"activation must be relu or tanh, got {self.activation!r}.")
        if self.shares_torso and self.scores_action_rows:
            raise ValueError("shares_torso and scores_action_rows are mutually exclusive.")
        if self.shares_torso and self.critic_hidden_sizes not in (None, self.hidden_sizes):
            raise ValueError("With shares_torso, critic_hidden_sizes must equal hidden_sizes.")


def get_default_hyperparameters(
    observation_space: spaces.Space, action_space: spaces.Space
) -> Hyperparameters:
    """Return defaults for an env's spaces. Pass `observation_space` as it is before flattening."""
    defaults = Hyperparameters(
        rollout_steps=64,
        batch_size=128,
        epoch_count=4,
        learning_rate=1e-3,
        gae_lambda=0.9,
        is_annealed=True,
        normalizes_observations=True,
        normalizes_rewards=True,
    )
    if isinstance(action_space, spaces.Box):
        # As the Gaussian narrows, a fixed learning rate moves the policy ever further.
        return replace(
            defaults,
            epoch_count=10,
            learning_rate=2e-3,
            gamma=0.95,
            gae_lambda=0.8,
            entropy_coefficient=0.01,
            target_kl=0.01,
            activation="relu",
        )
    if isinstance(observation_space, spaces.Discrete):
        # Normalized advantages outweigh the entropy bonus, however rare a penalty has become. The
        # policy would then stop trying an action that is penalized in most states.
        return replace(
            defaults,
            batch_size=256,
            learning_rate=3e-3,
            gae_lambda=0.8,
            entropy_coefficient=0.03,
            normalizes_advantages=False,
            normalizes_observations=False,
        )
    return defaults
