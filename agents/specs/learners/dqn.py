"""The hyperparameters of Double DQN, on NumPy and on SB3."""

from typing import Annotated, ClassVar

from msgspec import Meta, field

from agents.specs.settings import (
    BoardCount,
    Count,
    Discount,
    Fraction,
    IsMasked,
    LayerSizes,
    LearningRate,
    NormalizesObservations,
    TrainingSettings,
)
from game.core.errors import ArenaError


class FastDQNSettings(TrainingSettings, frozen=True, kw_only=True):
    uses_torch: ClassVar[bool] = False

    board_count: BoardCount = field(name="boards", default=16)
    hidden_sizes: LayerSizes = field(name="layers", default=(64, 64))
    learning_rate: LearningRate = field(name="learning_rate", default=1e-3)
    is_annealed: Annotated[
        bool, Meta(description="Decay the learning rate to 0 over the budget.")
    ] = field(name="anneal", default=True)
    gamma: Discount = field(name="gamma", default=0.99)
    return_horizon: Annotated[
        int, Meta(ge=1, le=100, description="Rewards in a target, before it bootstraps.")
    ] = field(name="n_steps", default=3)
    final_epsilon: Annotated[
        Fraction, Meta(description="Probability of a random action, once exploration has decayed.")
    ] = field(name="final_exploration", default=0.01)
    exploration_fraction: Annotated[
        float, Meta(gt=0, le=1, description="Fraction of the budget over which exploration decays.")
    ] = field(name="exploration_fraction", default=0.4)
    epsilon_decay_updates: Annotated[
        Count | None,
        Meta(description="Updates over which exploration decays, instead of a fraction."),
    ] = field(name="exploring_updates", default=None)
    adam_epsilon: Annotated[
        float,
        Meta(gt=0, le=1, description="Added to Adam's denominator. More damps small gradients."),
    ] = field(name="adam_epsilon", default=1e-5)
    max_repeat_count: Annotated[
        Count, Meta(description="Maximum steps for which a random action is repeated.")
    ] = field(name="max_repeats", default=100)
    target_update_interval: Annotated[
        Count, Meta(description="Updates between copies to the target network.")
    ] = field(name="target_updates", default=100)
    warmup_steps: Annotated[Count, Meta(description="Steps before any update.")] = field(
        name="random_steps", default=1_000
    )
    steps_per_update: Annotated[int, Meta(ge=1, le=512, description="Env steps per update.")] = (
        field(name="steps_per_update", default=8)
    )
    batch_size: Annotated[int, Meta(ge=1, le=4096, description="Samples per gradient step.")] = (
        field(name="batch", default=128)
    )
    buffer_size: Annotated[
        int, Meta(ge=1_000, le=10_000_000, description="Transitions in the replay buffer.")
    ] = field(name="memory", default=100_000)
    is_masked: IsMasked = field(name="masked", default=True)
    normalizes_observations: NormalizesObservations = field(
        name="normalize_observations", default=True
    )
    is_one_hot: Annotated[
        bool, Meta(description="One-hot encode each integer of the observation.")
    ] = field(name="one_hot", default=False)

    def __post_init__(self) -> None:
        if self.is_one_hot and self.normalizes_observations:
            raise ArenaError("Set one_hot=true or normalize_observations=true, not both.")


class DoubleDQNSettings(TrainingSettings, frozen=True, kw_only=True):
    """The defaults are those published for the park."""

    hidden_sizes: LayerSizes = field(name="layers", default=(32, 64))
    learning_rate: LearningRate = field(name="learning_rate", default=2.5e-3)
    adam_epsilon: Annotated[
        Fraction, Meta(description="Added to Adam's denominator. More damps small gradients.")
    ] = field(name="adam_epsilon", default=1e-3)
    gamma: Discount = field(name="gamma", default=0.99)
    final_epsilon: Annotated[
        Fraction, Meta(description="Probability of a random action, once exploration has decayed.")
    ] = field(name="final_exploration", default=0.01)
    epsilon_decay_updates: Annotated[
        Count, Meta(description="Updates over which the exploration rate decays from 1.")
    ] = field(name="exploring_updates", default=125_000)
    target_update_interval: Annotated[
        Count, Meta(description="Updates between copies to the target network.")
    ] = field(name="target_updates", default=2_000)
    warmup_steps: Annotated[Count, Meta(description="Random steps before any update.")] = field(
        name="random_steps", default=35_000
    )
    steps_per_update: Annotated[int, Meta(ge=1, le=4096, description="Env steps per update.")] = (
        field(name="steps_per_update", default=7)
    )
    batch_size: Annotated[int, Meta(ge=1, le=4096, description="Samples per gradient step.")] = (
        field(name="batch", default=200)
    )
    buffer_size: Annotated[
        int, Meta(ge=10_000, le=10_000_000, description="Transitions in the replay buffer.")
    ] = field(name="memory", default=1_000_000)
