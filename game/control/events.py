"""The events that a MatchController reports to its user interface."""

from dataclasses import dataclass
from typing import Any

from game.core.simulation import Outcome


@dataclass(frozen=True)
class EpisodeEvent:
    episode_index: int
    outcomes: tuple[Outcome, ...]


@dataclass(frozen=True)
class StateReset(EpisodeEvent):
    """The episode reached `state` with no transition to animate: at its start, or by an undo."""

    state: Any


@dataclass(frozen=True)
class Stepped(EpisodeEvent):
    """The episode ran one or more steps. The fields describe the last one."""

    previous_state: Any
    state: Any
    lag_seconds: float  # the time since that step was due


@dataclass(frozen=True)
class Resigned(EpisodeEvent):
    """A player quit or forfeited, which ends the episode without a step."""


@dataclass(frozen=True)
class HintFound:
    action: int


@dataclass(frozen=True)
class ErrorReported:
    """A player or the ledger failed. The round continues."""

    message: str | Exception


type MatchEvent = StateReset | Stepped | Resigned | HintFound | ErrorReported
