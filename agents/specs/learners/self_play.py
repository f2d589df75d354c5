"""The hyperparameters that self-play adds to PPO and DQN."""

from typing import Annotated, Any

from msgspec import Meta, field

from agents.specs.learners.dqn import FastDQNSettings
from agents.specs.learners.ppo import FastPPOSettings, PPOSettings
from agents.specs.settings import (
    Fraction,
)
from game.core.errors import ArenaError
from game.core.options import Options

PoolSize = Annotated[
    int, Meta(ge=2, le=1000, description="Policy snapshots, evenly spaced over the run.")
]
PoolShare = Annotated[Fraction, Meta(description="Fraction of envs whose opponent is a snapshot.")]
Opponents = Annotated[
    tuple[str, ...], Meta(description="Agents for the other seats, instead of self-play.")
]


class _SelfPlayMixin:
    """Validates the fields that each subclass declares, since a Struct has one base with fields."""

    __slots__ = ()

    def resolve_changes(self: Any, changes: Options, options: Options) -> dict[str, Any]:
        for key in ("pool", "pool_share"):
            if key in changes and self.opponents:
                raise ArenaError(f"{key} has no effect with opponents, which replace self-play.")
        if "pool" in changes and not self.pool_share:
            raise ArenaError("pool has no effect with pool_share=0.")
        if "foresight" in changes and options["observation"] != "features":
            raise ArenaError("foresight has no effect without observation=features.")
        if "mask" in changes and not self.is_masked:
            raise ArenaError("mask has no effect with masked=false.")
        return super().resolve_changes(changes, options)  # type: ignore[misc]


class SelfPlaySettings(_SelfPlayMixin, PPOSettings, frozen=True, kw_only=True):
    pool_size: PoolSize = field(name="pool", default=16)
    pool_share: PoolShare = field(name="pool_share", default=0.3)
    opponents: Opponents = field(name="opponents", default=())


class SelfPlayFastPPOSettings(_SelfPlayMixin, FastPPOSettings, frozen=True, kw_only=True):
    pool_size: PoolSize = field(name="pool", default=16)
    pool_share: PoolShare = field(name="pool_share", default=0.3)
    opponents: Opponents = field(name="opponents", default=())


class SelfPlayDQNSettings(_SelfPlayMixin, FastDQNSettings, frozen=True, kw_only=True):
    pool_size: PoolSize = field(name="pool", default=16)
    pool_share: PoolShare = field(name="pool_share", default=0.3)
    opponents: Opponents = field(name="opponents", default=())
