"""The interface of one running episode."""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Protocol, Self

from game.core.player import Action, Turn


@dataclass(frozen=True, slots=True)
class Outcome:
    """One seat's result so far."""

    score: float
    moves: int
    ending: str | None = None  # None while the seat is active
    tiebreak: int = 0  # at equal scores the higher one wins


class Simulation(Protocol):
    """All active seats move simultaneously. An eliminated seat stays inactive until `reset`."""

    active_seats: tuple[int, ...]  # empty once the episode has ended

    @property
    def finished(self) -> bool:
        return not self.active_seats

    def reset(self, seed: int) -> None: ...

    def step(self, actions: Mapping[int, Action]) -> None:
        """Apply an absolute action for each of `active_seats`."""

    def get_turn(self, seat: int) -> Turn: ...

    def get_state(self) -> Any:
        """Return a snapshot that later steps do not modify. It holds no generator state."""

    def get_outcomes(self) -> tuple[Outcome, ...]: ...

    def copy(self) -> Self:
        """Return a simulation that continues independently and identically."""
        return deepcopy(self)


def get_unobserved_turn(simulation: Simulation, seat: int) -> Turn:
    """Return the turn of a `StatePlayer`.

    A simulation may define a method of this name, which saves time with an empty observation.
    """
    return getattr(simulation, "get_unobserved_turn", simulation.get_turn)(seat)


def replay_actions(
    simulation: Simulation,
    seat_actions: Sequence[Sequence[Action]],
    start: int = 0,
    stop: int | None = None,
) -> Iterator[int]:
    """Step `simulation` through recorded moves, yielding each move's index before applying it.

    `simulation` must be at move `start`. Iteration ends at `stop`, at the end of the episode, or
    when an active seat has no recorded action left.
    """
    move = start
    while (stop is None or move < stop) and (seats := simulation.active_seats):
        if any(move >= len(seat_actions[seat]) for seat in seats):
            return
        yield move
        simulation.step({seat: seat_actions[seat][move] for seat in seats})
        move += 1
