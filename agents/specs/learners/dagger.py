"""The hyperparameters of DAgger, which imitates the park's solver."""

import math
from typing import Annotated, Any, ClassVar

from msgspec import Meta, field

from agents.specs.settings import (
    Fraction,
    LayerSizes,
    LearningRate,
    TrainingSettings,
)
from game.core.errors import ArenaError
from game.core.options import Options

_DEFAULT_LEVEL_SHARE = 0.25


class DaggerSettings(TrainingSettings, frozen=True, kw_only=True):
    """A step is one state that the expert labels. The learning rate decays to 0."""

    # Behavior cloning reads these to produce a network that this recipe can start from.
    is_masked: ClassVar[bool] = True
    has_per_action_rows: ClassVar[bool] = True

    hidden_sizes: LayerSizes = field(name="layers", default=(128, 64))
    learning_rate: LearningRate = field(name="learning_rate", default=2e-3)
    batch_size: Annotated[int, Meta(ge=1, le=4096, description="Samples per gradient step.")] = (
        field(name="batch", default=256)
    )
    replay_ratio: Annotated[
        float, Meta(ge=0.1, le=100, description="Mean number of times that a state is sampled.")
    ] = field(name="reuse", default=2.0)
    buffer_size: Annotated[
        int, Meta(ge=1000, le=200_000, description="Labeled states in the replay buffer.")
    ] = field(name="memory", default=20_000)
    board_count: Annotated[int, Meta(ge=1, le=4096, description="Episodes per level.")] = field(
        name="boards", default=32
    )
    # The remaining levels are generated like `random`, some with fewer items.
    level_share: Annotated[Fraction, Meta(description="Probability of the chosen level.")] = field(
        name="level_share", default=_DEFAULT_LEVEL_SHARE
    )
    shaped_share: Annotated[
        Fraction, Meta(description="Probability of a level of random size, with hedges.")
    ] = field(name="shaped_share", default=0.1)
    varied_share: Annotated[
        Fraction, Meta(description="Probability of a solvable level with walls or corridors.")
    ] = field(name="varied_share", default=0.0)
    wrap_share: Annotated[
        Fraction, Meta(description="Probability of a level with the other value of wrap.")
    ] = field(name="wrap_share", default=0.0)
    trap_regret: Annotated[
        float, Meta(ge=0, le=100, description="Regret of a move that makes the exit unreachable.")
    ] = field(name="trap_regret", default=1.2)
    step_reward: Annotated[
        float, Meta(ge=-3, le=-0.1, description="What the imitated expert is paid for a step.")
    ] = field(name="step_reward", default=-0.3)
    bone_reward: Annotated[
        float, Meta(ge=-5, le=5, description="What the imitated expert is paid for a bone.")
    ] = field(name="bone_reward", default=1.0)
    robot_reward: Annotated[
        float, Meta(ge=-5, le=5, description="What the imitated expert is paid for a robot.")
    ] = field(name="robot_reward", default=2.0)

    def accepts_function(self, option_name: str) -> bool:
        return False  # the expert computes the features and the labels

    def resolve_changes(self, changes: Options, options: Options) -> dict[str, Any]:
        implied_changes = super().resolve_changes(changes, options)
        for name in ("step_reward", "bone_reward", "robot_reward"):
            tenths = 10 * getattr(self, name)  # the solver's values are integer tenths
            if not math.isclose(tenths, round(tenths)):
                raise ArenaError(f"{name} must be a multiple of 0.1, not {getattr(self, name)}.")
        level_share = self.level_share
        if changes.get("level", "random") != "random" and not level_share:
            if "level_share" in changes:
                raise ArenaError("level is never trained on with level_share=0. Raise level_share.")
            level_share = implied_changes["level_share"] = _DEFAULT_LEVEL_SHARE
        if "shaped_share" in changes and level_share + self.shaped_share > 1:
            raise ArenaError(
                "level_share + shaped_share must be at most 1, "
                f"not {level_share} + {self.shaped_share}."
            )
        if "varied_share" in changes and level_share + self.shaped_share + self.varied_share > 1:
            raise ArenaError(
                "level_share + shaped_share + varied_share must be at most 1, "
                f"not {level_share} + {self.shaped_share} + {self.varied_share}."
            )
        return implied_changes
