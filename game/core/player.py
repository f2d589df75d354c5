"""The interface of anything that selects actions: a person, a solver, a policy or a bot."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

type Action = Any  # an element of the action space: an int for Discrete, an array for Box


class History(NamedTuple):
    """What reproduces an episode, so that a stateful player can recompute the turns it missed."""

    rules: Mapping[str, Any]
    seed: int
    seat_actions: Sequence[Sequence[Action]]  # the episode's own lists, not copies


@dataclass(slots=True)
class Turn:
    """The input to `Player.act`. `choices` is empty unless actions are Discrete.

    For MultiDiscrete actions, `legal` concatenates the components' masks. For a Box it is empty.
    """

    seat: int
    observation: np.ndarray  # as selected by the player's learner options
    legal: np.ndarray  # a boolean mask over the absolute actions
    state: Any  # a snapshot of the simulation
    choices: tuple[int, ...]  # maps each action of the player's controls to an absolute action
    move: int = 0  # the seat's move count, so 0 starts a new episode
    luck: int = 0  # a reproducible 32-bit random number for this turn
    history: History | None = field(default=None, repr=False)

    def get_action_mask(self) -> np.ndarray:
        """Return `legal`, indexed by the actions of the player's controls."""
        return self.legal.take(self.choices) if self.choices else self.legal

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        """Omit `history` from the pickle that a bot receives, because it reveals the seed."""
        return Turn, tuple(getattr(self, f.name) for f in fields(self) if f.name != "history")


class Player(Protocol):
    def act(self, turn: Turn) -> Action | None:
        """Return an absolute action, or None while it is pending. Must not block for long."""


class StatePlayer(Player):
    """A player that reads no observation, such as a person. Players opt in by inheritance."""


class ManagedPlayer(Player):
    """A player with a lifecycle, which `Episode` drives.

    Players opt in by inheritance, because a user's class may define `reset` or `close` for
    unrelated purposes.
    """

    def reset(self, seed: int) -> None:
        """Prepare for the episode with `seed`. Called before the first `act` of that episode."""

    def close(self) -> None:
        """Release resources, such as a subprocess. Must be idempotent."""


@dataclass
class ReplyStats:
    """The replies of a `RemotePlayer` in one episode."""

    latencies_ms: list[float] = field(default_factory=list)  # one per move, faults included
    fault_counts: Counter[str] = field(default_factory=Counter)  # by kind, such as "timeout"


class Roster(NamedTuple):
    """An episode's unique id, and each seat's name and player."""

    episode_id: str
    names: Sequence[str]
    players: Sequence[Player]


class RemotePlayer(ManagedPlayer):
    """A player behind a network connection. None of its methods waits for a reply."""

    stats: ReplyStats  # of the current episode
    shout = ""  # the text that came with the last move, without control characters

    @abstractmethod
    def join_episode(self, roster: Roster) -> None:
        """Begin a new episode. Called before its first `submit_turn`."""

    @abstractmethod
    def submit_turn(self, turn: Turn) -> None:
        """Send `turn`, unless it was sent already. `act(turn)` then polls for the reply."""

    @abstractmethod
    def end_episode(self, state: Any) -> None:
        """Report the episode's final `state`."""


@dataclass(frozen=True)
class ActionAnalysis:
    """An agent's evaluation of one turn."""

    kind: str  # "probability" or "value": the meaning of `action_scores`
    action_scores: np.ndarray  # one number per absolute action; NaN if the action is not evaluated
    value: float | None = None  # the estimated return from this state
    plan: tuple[int, ...] = ()  # the planned absolute actions
    inputs: Any = None  # the policy's input, an array or a dict of them, if not `turn.observation`
    action: Action | None = None  # the chosen action, if the action space is not Discrete
    # The policy's probabilities, Q-values or continuous action, if they do not map to absolute
    # actions. `kind` can then also be "action".
    outputs: np.ndarray | None = None


@runtime_checkable
class Explainable(Protocol):
    """A player that exposes its action probabilities or values."""

    def analyze_turn(self, turn: Turn) -> ActionAnalysis:
        """Return the evaluation of `turn`, with no effect on later actions."""
