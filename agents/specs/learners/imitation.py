"""The hyperparameters of imitating the best random episodes."""

from typing import Annotated, Any, Literal

from msgspec import Meta, field

from agents.specs.settings import (
    Count,
    Fraction,
    LayerSizes,
    LearningRate,
    TrainingSettings,
)
from game.core.errors import ArenaError
from game.core.options import Options


class ImitationSettings(TrainingSettings, frozen=True, kw_only=True):
    episodes: Annotated[Count, Meta(description="Random episodes to collect.")] = field(
        name="episodes"
    )
    min_return: Annotated[
        float, Meta(description="Minimum return of an episode that is imitated.")
    ] = field(name="keep_from")
    bonus_threshold: Annotated[
        float | None, Meta(description="A step's reward is 1 where observation[0] exceeds this.")
    ] = field(name="bonus_beyond", default=None)
    dropped_step_count: Annotated[
        int, Meta(ge=0, description="Final steps of an episode to omit, which caused its failure.")
    ] = field(name="drop_last", default=0)
    hidden_sizes: LayerSizes = field(name="layers")
    dropout: Annotated[
        Fraction, Meta(description="Probability of dropping a hidden unit, against overfitting.")
    ] = field(name="dropout", default=0.0)
    is_standardized: Annotated[bool, Meta(description="Standardize the inputs.")] = field(
        name="standardise", default=True
    )
    loss: Annotated[
        Literal["cross-entropy", "squared"], Meta(description="The error that a fit minimizes.")
    ] = field(name="loss", default="cross-entropy")
    learning_rate: LearningRate = field(name="learning_rate", default=1e-3)
    batch_size: Annotated[Count, Meta(description="Samples per gradient step.")] = field(
        name="batch"
    )
    epoch_count: Annotated[Count, Meta(description="Epochs per fit.")] = field(name="epochs")
    restart_count: Annotated[
        Count, Meta(description="Independent fits, of which validation selects the best.")
    ] = field(name="restarts", default=1)

    def accepts_function(self, option_name: str) -> bool:
        return self.bonus_threshold is None  # the bonus reads one, and overrides the other

    def resolve_changes(self, changes: Options, options: Options) -> dict[str, Any]:
        if changes.get("dropout") and not self.hidden_sizes:
            raise ArenaError("dropout has no effect without hidden layers. Set layers too.")
        return super().resolve_changes(changes, options)
