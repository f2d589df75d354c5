"""The hyperparameters of `value_learner`. Importing this module loads no compiled code."""

from typing import Annotated, Any

from msgspec import Meta, field

from agents.specs.settings import Count, Fraction, LearningRate, TrainingSettings
from game.core.errors import ArenaError
from game.core.options import Options

SEARCH_POLICY_TYPE = "search"  # the `Card.policy_type` of a value network


class ValueSettings(TrainingSettings, frozen=True, kw_only=True):
    uses_torch = False

    node_budget: Annotated[
        int, Meta(ge=1, le=10**6, description="Positions searched for a move in training.")
    ] = field(name="nodes", default=64)
    td_lambda: Annotated[
        Fraction, Meta(description="Weight of later values in a target, as in TD(lambda).")
    ] = field(name="td_lambda", default=0.88)
    exploration_rate: Annotated[Fraction, Meta(description="Random moves drawn per turn.")] = field(
        name="exploration", default=0.08
    )
    variant_share: Annotated[
        Fraction, Meta(description="Share of steps under other rulesets, sizes and snake counts.")
    ] = field(name="variant_share", default=0.3)
    learning_rate: LearningRate = field(name="learning_rate", default=3e-3)
    batch_size: Annotated[int, Meta(ge=1, le=65_536, description="Samples per update.")] = field(
        name="batch_size", default=512
    )
    buffer_size: Annotated[
        int, Meta(ge=1, le=10**7, description="Most recent samples that updates draw from.")
    ] = field(name="buffer_size", default=600_000)
    replay_ratio: Annotated[
        Count, Meta(description="Mean number of updates that use a sample.")
    ] = field(name="replay_ratio", default=12)

    def resolve_changes(self, changes: Options, options: Options) -> dict[str, Any]:
        if options.get("snakes") == 1 or options.get("ruleset") == "solo":
            raise ArenaError(
                "This recipe learns to outlive opponents, so it needs at least 2 snakes and a "
                "ruleset other than solo."
            )
        if "observation" in changes:
            raise ArenaError("observation has no effect, because the search has its own features.")
        return super().resolve_changes(changes, options)

    def accepts_function(self, option_name: str) -> bool:
        return False
