"""Runs an episode's steps at a step rate, within a time budget per frame."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from game.control.events import Resigned, Stepped
from game.core.errors import PlayerError
from game.core.match import Episode

# The time that each episode may use in one frame, so that rendering stays smooth.
FRAME_BUDGET_SECONDS = 0.008


class StepScheduler:
    def __init__(self, episode_index: int, clock: Callable[[], float]) -> None:
        self._episode_index = episode_index
        self._clock = clock
        self._due_steps = 1.0  # the first step is due immediately

    def run_due_steps(
        self, episode: Episode, elapsed_seconds: float, step_rate: float, max_steps: float
    ) -> Stepped | Resigned | None:
        """Run up to `max_steps` of the steps that are due at `step_rate` Hz."""
        self._due_steps += elapsed_seconds * step_rate
        event = self.run_steps(episode, min(int(self._due_steps), max_steps))
        if not isinstance(event, Stepped):
            self._due_steps = min(self._due_steps, 1)
            return event
        # Steps that exceeded the budget are dropped, so that a slow frame causes no catch-up.
        self._due_steps = min(self._due_steps % 1, elapsed_seconds * step_rate)
        return replace(event, lag_seconds=self._due_steps / step_rate)

    def run_steps(self, episode: Episode, max_steps: float = 1) -> Stepped | Resigned | None:
        """Run up to `max_steps` steps now. Return None if `episode` did not change."""
        if episode.finished:
            return None
        deadline = self._clock() + FRAME_BUDGET_SECONDS
        step_count, previous_state, state = 0, None, None
        while step_count < max_steps and not episode.finished:
            # The players receive the same cached turn, so this takes no additional snapshot.
            with suppress(PlayerError):  # of an observation function; `try_step` handles it
                state = episode.get_turn(episode.simulation.active_seats[0]).state
            if episode.try_step():
                step_count, previous_state = step_count + 1, state
            elif max_steps == 1:
                break
            if self._clock() > deadline:
                break
        if step_count:
            return Stepped(
                self._episode_index,
                episode.get_outcomes(),
                previous_state,
                episode.simulation.get_state(),
                lag_seconds=0,
            )
        return Resigned(self._episode_index, episode.get_outcomes()) if episode.finished else None
