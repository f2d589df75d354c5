"""The hyperparameters of `enclosure_shaping`, which menus read without importing the learner."""

from typing import Annotated, Any

from msgspec import Meta, field

from agents.specs.learners.self_play import SelfPlaySettings
from game.core.errors import ArenaError
from game.core.options import Options


class EnclosureShapingSettings(SelfPlaySettings, frozen=True, kw_only=True):
    enclosure_reward: Annotated[
        float,
        Meta(ge=-100, le=100, description="Per step, times length / (length + free area)."),
    ] = field(name="enclosure_reward", default=0.0)

    def accepts_function(self, option_name: str) -> bool:
        return False  # the shaping reads the built-in features, and adds to the built-in reward

    def resolve_changes(self, changes: Options, options: Options) -> dict[str, Any]:
        if options["observation"] != "features":
            raise ArenaError("enclosure_reward needs observation=features. Use --recipe skilled.")
        if self.opponents:
            raise ArenaError("enclosure_reward needs self-play, not opponents. Use --recipe ppo.")
        return super().resolve_changes(changes, options)
