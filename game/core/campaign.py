"""The levels of a campaign."""

from typing import Any, Protocol

from game.core.options import Options
from game.core.simulation import Outcome

MAX_STARS = 3  # per level


class CampaignLevel(Protocol):
    @property
    def title(self) -> str: ...

    @property
    def tip(self) -> str:
        """One sentence, shown during play."""

    @property
    def rules(self) -> Options: ...

    @property
    def par(self) -> float: ...

    @property
    def start_state(self) -> Any:
        """The initial state, for the thumbnail."""

    def count_stars(self, outcome: Outcome) -> int:
        """Return the stars that `outcome` earns, from 0 to MAX_STARS."""
