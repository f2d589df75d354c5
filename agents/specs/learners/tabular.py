"""The hyperparameters of the learners that keep a table of action values."""

from typing import Annotated, ClassVar

from msgspec import Meta, field

from agents.specs.settings import (
    Count,
    Discount,
    Fraction,
    IsMasked,
    LearningRate,
    TrainingSettings,
)


class QLearningSettings(TrainingSettings, frozen=True, kw_only=True):
    uses_torch: ClassVar[bool] = False

    episodes: Annotated[Count, Meta(description="Episodes after which training stops.")] = field(
        name="episodes", default=10_000
    )
    learning_rate: LearningRate = field(name="learning_rate", default=0.1)
    gamma: Discount = field(name="gamma", default=0.99)
    min_epsilon: Annotated[
        Fraction, Meta(description="Probability of a random action, once exploration has decayed.")
    ] = field(name="least_epsilon", default=0.01)
    epsilon_decay: Annotated[
        Fraction, Meta(description="Rate at which exploration decays, per episode.")
    ] = field(name="decay", default=0.01)
    is_annealed: Annotated[
        bool, Meta(description="Decay the learning rate to 0 over the budget.")
    ] = field(name="anneal", default=False)
    is_masked: IsMasked = field(name="masked", default=False)


class TabularModelSettings(TrainingSettings, frozen=True, kw_only=True):
    uses_torch: ClassVar[bool] = False
    is_masked: ClassVar[bool] = False

    gamma: Annotated[
        float,
        Meta(
            ge=0,
            le=0.9999,
            description="Discount factor. Nearer to 1, later rewards count for more.",
        ),
    ] = field(name="gamma", default=0.995)
    exploration_bonus: Annotated[
        Fraction, Meta(description="Added to an action's reward, divided by √(visit count).")
    ] = field(name="curiosity", default=0.1)
    max_episodes_per_plan: Annotated[
        int, Meta(ge=1, le=1000, description="Maximum episodes between replanning.")
    ] = field(name="games_a_plan", default=20)
