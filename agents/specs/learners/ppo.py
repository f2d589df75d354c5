"""The hyperparameters of PPO, on SB3 and on NumPy."""

import re
from typing import Annotated, Any, ClassVar, Literal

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
    list_user_functions,
)
from game.core.errors import ArenaError
from game.core.options import Options, parse_pairs

_MAX_ROLLOUT_SIZE = 20_000_000
_MIN_ITERATION_COUNT, _MIN_BOARD_COUNT = 64, 32  # for a small step budget


def parse_mix_entry(entry: str) -> dict[str, str]:
    """Return the options of one entry of `mix`, such as "size=8+wrap=true"."""
    return parse_pairs(re.split(r"\+(?=\s*\w+\s*=)", entry))  # keeps the + of "1e+3"


class PPOSettings(TrainingSettings, frozen=True, kw_only=True):
    """The defaults are SB3's."""

    board_count: BoardCount = field(name="boards", default=1)
    rollout_steps: Annotated[int, Meta(ge=2, description="Steps in each env between updates.")] = (
        field(name="rollout", default=2048)
    )
    batch_size: Annotated[
        int, Meta(ge=2, le=1_000_000, description="Samples per gradient step.")
    ] = field(name="batch", default=64)
    epoch_count: Annotated[int, Meta(ge=1, le=65_536, description="Passes over each rollout.")] = (
        field(name="epochs", default=10)
    )
    learning_rate: LearningRate = field(name="learning_rate", default=3e-4)
    is_annealed: Annotated[
        bool, Meta(description="Decay the learning rate and entropy bonus to 0 over the budget.")
    ] = field(name="anneal", default=False)
    gamma: Discount = field(name="gamma", default=0.99)
    gae_lambda: Annotated[
        Fraction,
        Meta(description="Nearer to 1, advantages rely less on the critic, and are noisier."),
    ] = field(name="gae_lambda", default=0.95)
    clip_range: Annotated[
        Fraction,
        Meta(description="Limit on one update's relative change to an action's probability."),
    ] = field(name="clip", default=0.2)
    entropy_coefficient: Annotated[
        Fraction, Meta(description="Bonus for a less certain policy. More keeps it exploring.")
    ] = field(name="entropy", default=0.0)
    hidden_sizes: LayerSizes = field(name="layers", default=(64, 64))
    activation: Annotated[
        Literal["relu", "tanh"], Meta(description="Nonlinearity of the hidden layers.")
    ] = field(name="activation", default="tanh")
    is_masked: IsMasked = field(name="masked", default=False)
    mix: Annotated[
        tuple[str, ...],
        Meta(description="Options to divide the envs among, such as size=8,size=20+wrap=true."),
    ] = field(name="mix", default=())

    def __post_init__(self) -> None:
        if self.rollout_size > _MAX_ROLLOUT_SIZE:
            raise ArenaError(
                f"boards × rollout must be at most {_MAX_ROLLOUT_SIZE:,}, "
                f"not {self.board_count} × {self.rollout_steps}."
            )

    @property
    def rollout_size(self) -> int:
        return self.board_count * self.rollout_steps

    @property
    def mix_variants(self) -> list[dict[str, str]]:
        return [parse_mix_entry(entry) for entry in self.mix]

    def resolve_changes(self, changes: Options, options: Options) -> dict[str, Any]:
        implied_changes = super().resolve_changes(changes, options)
        if "batch" in changes and self.batch_size > self.rollout_size:
            raise ArenaError(
                f"batch must be at most boards × rollout = {self.rollout_size:,}, "
                f"not {self.batch_size}."
            )
        variants = self.mix_variants
        for key in changes:
            if not variants or not all(key in variant for variant in variants):
                continue
            if "mix" not in changes:
                implied_changes["mix"] = ""  # the recipe's mix would override `key` on every board
            elif all(variant[key].lower() != str(changes[key]).lower() for variant in variants):
                raise ArenaError(
                    f"mix overrides {key}={changes[key]!s:.40} on every board. "
                    f"Add that value to mix, or leave out {key}."
                )
        return implied_changes


class FastPPOSettings(PPOSettings, frozen=True, kw_only=True):
    """Fields that `fast_ppo.Hyperparameters` also has are passed to it by name."""

    uses_torch: ClassVar[bool] = False
    uses_threads: ClassVar[bool] = True

    normalizes_observations: NormalizesObservations = field(
        name="normalize_observations", default=False
    )
    normalizes_rewards: Annotated[
        bool, Meta(description="Divide rewards by the standard deviation of the return.")
    ] = field(name="normalize_rewards", default=False)
    normalizes_advantages: Annotated[
        bool, Meta(description="Standardize the advantages of each minibatch.")
    ] = field(name="normalize_advantages", default=True)
    shares_torso: Annotated[
        bool, Meta(description="Give the actor and the critic the same hidden layers.")
    ] = field(name="shared", default=False)
    target_kl: Annotated[
        Fraction | None, Meta(description="KL divergence that ends a rollout's epochs early.")
    ] = field(name="target_kl", default=None)
    restart_probability: Annotated[
        Fraction, Meta(description="Chance that a lost Snake episode resumes from earlier on.")
    ] = field(name="restart", default=0.0)
    restart_steps: Annotated[
        Count, Meta(description="A restart goes back one to two times this many steps.")
    ] = field(name="restart_steps", default=256)

    def resolve_changes(self, changes: Options, options: Options) -> dict[str, Any]:
        # The values of a user's function can have any scale.
        keys = (f"normalize_{name}s" for name in list_user_functions(options))
        values = self.to_dict()
        implied_changes: dict[str, Any] = {
            key: True for key in keys if key not in changes and not values[key]
        }
        if self.restart_probability and "restart" not in changes and list_user_functions(options):
            implied_changes["restart"] = 0
        if "steps" in changes and not changes.keys() & {"boards", "rollout", "batch"}:
            implied_changes |= self._fit_to_step_budget()
        return super().resolve_changes(changes, options) | implied_changes

    def _fit_to_step_budget(self) -> dict[str, int]:
        """Return fewer boards and a smaller batch, if `steps` would allow too few iterations."""
        board_count = self.steps // (_MIN_ITERATION_COUNT * self.rollout_steps)
        board_count = max(board_count, _MIN_BOARD_COUNT, len(self.mix))
        if board_count >= self.board_count:
            return {}
        batch_size = max(2, self.batch_size * board_count // self.board_count)
        return {"boards": board_count, "batch": batch_size}
