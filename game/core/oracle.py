"""Exact action values, for par, hints and reviews."""

from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np


@runtime_checkable
class Oracle(Protocol):
    """The optimal action-value function of a game. The first call may take seconds."""

    def move_values(self, state: Any) -> np.ndarray | None:
        """Return each action's expected remaining score under optimal play, or None if unknown."""


@runtime_checkable
class SurvivalOracle(Oracle, Protocol):
    """The oracle of a game that is too large to solve.

    An action's value is 0 if some action sequence survives after it, -1 if none does, and NaN if
    the search is inconclusive.
    """

    def find_escape(self, state: Any, action: int) -> tuple[int, ...]:
        """Return an action sequence that survives after `action`, or () if none is found."""


@dataclass(frozen=True)
class MoveAnalysis:
    action: int  # the analyzed action, as the rules apply it
    values: np.ndarray  # by action: -1 if the opponent can beat it, else 0
    alternative: int | None  # the best other action whose value is 0
    depth: int  # the number of moves for which `alternative` is proven not to lose


@runtime_checkable
class AdversarialOracle(Oracle, Protocol):
    """The oracle of a game in which two seats move simultaneously. `move_values` is seat 0's."""

    def analyze_move(self, state: Any, seat: int, action: int) -> MoveAnalysis:
        """Analyze `action` and its alternatives against an opponent that knows each in advance."""

    def is_lost(self, state: Any, seat: int) -> bool:
        """Return whether the opponent has a proven win, without knowing the moves of `seat`."""
