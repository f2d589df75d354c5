"""Runs one round for any number of players: pacing, pauses, assistance and storage."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from enum import Enum, auto
from typing import Any

import numpy as np

from game.analysis.grading import get_optimal_value
from game.control import precompile
from game.control.campaign import has_free_undo
from game.control.events import ErrorReported, HintFound, MatchEvent, Resigned, StateReset
from game.control.scheduler import StepScheduler
from game.control.series import RoundResult, Series, store_round
from game.control.speed import MAX_STEP_RATE, PlaybackSpeed
from game.core import daily
from game.core.errors import ArenaError
from game.core.match import QUIT, Episode
from game.core.oracle import Oracle
from game.core.player import Action, Player, RemotePlayer
from game.core.simulation import replay_actions
from game.records.assistance import Assistance, AssistanceKind, find_assistance, record_assistance
from game.records.attempts import AttemptInfo
from game.records.ledger import Ledger
from game.records.verdicts import RoundVerdict, find_decided_winner, get_ghost_verdict, get_verdicts

COUNTDOWN_SECONDS = 1.5
FAST_FORWARD_DOUBLING_SECONDS = 0.8
FINISH_TIMEOUT_SECONDS = 1.0  # for agents to finish a closed race whose result is already decided
DECISION_TIMEOUT_SECONDS = 10.0  # for them to decide a closed race; reached only by a slow bot

# Runs its first argument in the background, then calls the second with the result on this thread.
type RunTask = Callable[[Callable[[], Any], Callable[[Any], object]], object]


class Phase(Enum):
    READY = auto()  # a real-time round waits for its first input
    RUNNING = auto()
    PAUSED = auto()
    COUNTDOWN = auto()


class MatchController:
    """The next round of `series`: a solo game, a race, a duel, or a game between agents.

    Seats are numbered across the whole match, humans first. Commands queue events, which `update`
    or `take_events` returns. Without a `ledger` nothing is stored. Without `run_task` there are no
    hints. `speed` and `start_delay_seconds` apply while only agents play. `clock` returns
    monotonic seconds, and is used only for the frame budget and timeouts.
    """

    def __init__(
        self,
        series: Series,
        human_players: Sequence[Player],
        seed: int,
        clock: Callable[[], float],
        *,
        ledger: Ledger | None = None,
        run_task: RunTask | None = None,
        speed: PlaybackSpeed | None = None,
        start_delay_seconds: float = 0,
    ) -> None:
        self.config, self.setup = series.config, series.config.setup
        self.spec, self.seed = self.setup.spec, seed
        self.match = series.create_match(human_players, seed)
        self.speed = speed or PlaybackSpeed(self.spec.watching_pace)
        self.phase = Phase.READY if human_players and not self.setup.turn_based else Phase.RUNNING
        self.countdown_seconds = 0.0
        self.has_uncounted_pause = False
        self.par: float | None = None  # None while loading, and if the game is too large to solve
        self.hint_action: int | None = None
        self.earlier_assistance: Assistance | None = None  # unless this round is assisted itself
        # Advice is any assistance but undo. Only advice forfeits a level's stars or medal.
        self.has_free_undo = bool(self.config.human_names) and has_free_undo(self.setup)
        self.is_advised = False
        self.earlier_advice: Assistance | None = None  # unless this round has its own
        self.result: RoundResult | None = None  # once the round is stored
        self._series, self._clock, self._ledger = series, clock, ledger
        self._run_task = run_task
        self._started_on: date | None = None  # the local date of the first turn-based move
        self._oracle: Oracle | None = None  # None while a task uses it, which can take seconds
        self._start_delay_seconds = start_delay_seconds
        self._fast_forward_rate = 2 * self.spec.watching_pace
        self._human_names = dict(enumerate(self.config.human_names))  # by seat; includes take-overs
        self._recorded_assistance: set[tuple[int, AssistanceKind]] = set()
        self._events: list[MatchEvent] = []
        self._schedulers = [StepScheduler(i, clock) for i in range(len(self.match.episodes))]
        for index, episode in enumerate(self.match.episodes):
            self._set_episode(index, episode)
        if run_task and self.setup.turn_based and self.spec.oracle:
            start_state = self.match.episodes[0].simulation.get_state()
            run_task(lambda: self._load_oracle(start_state), self._receive_oracle)
        self._apply_earlier_assistance()
        if (undone := series.undone_round) and undone.attempt:
            self._started_on = undone.attempt.started_on
            self.is_advised |= undone.attempt.is_advised
            self._rewind_episode(0, [undone.replay.players[0].actions[:-1]])

    @property
    def has_started(self) -> bool:
        return any(episode.move_count for episode in self.match.episodes)

    @property
    def is_fast_forwarding(self) -> bool:
        """Whether the round has human entrants, and all of them have finished."""
        return bool(self.config.human_names) and not any(
            map(self.is_seat_active, self._human_names)
        )

    @property
    def can_undo_ending(self) -> bool:
        """Whether the round has ended, and `Series.undo_round` may continue it."""
        return self.match.episodes[0].simulation.finished and self._series.can_undo_ending

    def is_seat_active(self, seat: int) -> bool:
        episode, local_seat = self._locate_seat(seat)
        return not episode.finished and local_seat in episode.simulation.active_seats

    def get_step_rate(self, episode_index: int) -> float:
        """Return the current rate of an episode, in steps per second."""
        if not self.config.human_names:
            return self.spec.get_step_rate("normal") if self._human_names else self.speed.step_rate
        has_ended = self.match.episodes[episode_index].finished
        if self.is_fast_forwarding and not (has_ended and episode_index in self._human_indices):
            return self._fast_forward_rate
        return self.spec.get_step_rate(self.setup.pace)

    def update(self, elapsed_seconds: float) -> list[MatchEvent]:
        """Advance by `elapsed_seconds`, store the round if it has ended, and return the events."""
        self._start_delay_seconds -= elapsed_seconds
        if self.is_fast_forwarding:
            growth = 2 ** (elapsed_seconds / FAST_FORWARD_DOUBLING_SECONDS)
            self._fast_forward_rate = min(self._fast_forward_rate * growth, MAX_STEP_RATE)
            self._run_due_steps(elapsed_seconds, math.inf)
        elif self.phase is Phase.COUNTDOWN:
            self._advance_countdown(elapsed_seconds)
        elif self.phase is Phase.RUNNING and not self.speed.is_paused:
            if self._human_names and not self.setup.turn_based:
                self._run_due_steps(elapsed_seconds, 1)  # a human must see every step
            elif not self._human_names and self._start_delay_seconds <= 0:
                self._run_due_steps(elapsed_seconds, math.inf)
        if self.match.finished:
            self._store_round()
        return self.take_events()

    def take_events(self) -> list[MatchEvent]:
        """Return the queued events in order, and clear the queue."""
        events, self._events = self._events, []
        return events

    def handle_input(self) -> None:
        """React to a human's input: start a waiting round, or run a turn-based step."""
        self.speed.is_paused = False
        if self.phase is Phase.READY and len(self._human_names) > 1:
            self._start_countdown()  # so that the first human to press a key gains no advantage
        elif self.phase is Phase.READY:
            self.phase = Phase.RUNNING
        elif self.phase is Phase.RUNNING and self.setup.turn_based:
            for index in self._human_indices:
                if event := self._schedulers[index].run_steps(self.match.episodes[index]):
                    self._events.append(event)
                    self.hint_action = None
                    self._started_on = self._started_on or daily.get_today()

    def step_once(self) -> None:
        """Pause playback, and run one step of each episode."""
        self.speed.is_paused = True
        events = map(StepScheduler.run_steps, self._schedulers, self.match.episodes, strict=True)
        self._events += filter(None, events)

    def pause_round(self) -> bool:
        """Pause until `resume_round`. Return False if there is nothing to pause."""
        if self.phase not in (Phase.RUNNING, Phase.COUNTDOWN) or self.is_fast_forwarding:
            return False
        self.phase = Phase.PAUSED
        self.has_uncounted_pause = not self.setup.turn_based and self.has_started
        return True

    def resume_round(self) -> None:
        if self.setup.turn_based:
            self.phase = Phase.RUNNING
        else:
            self._start_countdown()

    def skip_fast_forward(self) -> None:
        self._fast_forward_rate = MAX_STEP_RATE

    def replace_player(self, seat: int, player: Player) -> None:
        """Let `player` act for `seat`. The result keeps the original entrant's name and kind."""
        episode, local_seat = self._locate_seat(seat)
        episode.entrants[local_seat] = replace(episode.entrants[local_seat], player=player)

    def take_over_seat(self, seat: int, player: Player, human_name: str) -> None:
        """Give an agent's `seat` to a human, and wait for their input. This is assistance."""
        self.replace_player(seat, player)
        self._human_names[seat], self.speed.is_paused = human_name, True
        self._mark_assisted(seat, "take-over")

    def hand_back_seat(self, seat: int) -> None:
        """Return a `seat` that was taken over to its agent."""
        self.replace_player(seat, self.match.entrants[seat].player)
        del self._human_names[seat]
        self.speed.is_paused = False

    def undo_move(self, seat: int = 0) -> None:
        """Revert the last step of a human `seat`'s episode, if there is one. This is assistance."""
        episode, _ = self._locate_seat(seat)
        if episode.move_count and not episode.finished:
            self._rewind_episode(seat, [a[: episode.move_count - 1] for a in episode.actions])

    def request_hint(self) -> None:
        """Start a search for seat 0's best action. A result that arrives in time is assistance."""
        oracle, episode = self._oracle, self.match.episodes[0]
        move_count, state = episode.move_count, episode.simulation.get_state()

        def receive_values(values: np.ndarray | None) -> None:
            self._oracle = oracle
            is_current = episode is self.match.episodes[0] and episode.move_count == move_count
            if values is not None and is_current and not episode.finished:
                self.hint_action = int(np.nanargmax(values))
                self._events.append(HintFound(self.hint_action))
                self._mark_assisted(0, "hint")

        if oracle and self._run_task:
            self._oracle = None
            self._run_task(lambda: oracle.move_values(state), receive_values)

    def resign_seat(self, seat: int) -> None:
        """End the episode of `seat` as QUIT. Any fast-forward runs at the maximum speed."""
        episode, local_seat = self._locate_seat(seat)
        episode.resign_seat(local_seat)
        self._events.append(Resigned(seat // self.setup.seat_count, episode.get_outcomes()))
        self.skip_fast_forward()

    def predict_resignation(self, seat: int) -> RoundVerdict | None:
        """Return the verdict that `seat` would get by resigning now, or None for no result."""
        outcomes = self.match.get_outcomes()
        outcomes[seat] = replace(outcomes[seat], ending=QUIT)
        if ghost := self.config.ghost_record:
            return get_ghost_verdict(self.spec, outcomes[seat], ghost.outcome)
        kinds = [slot.kind for slot in self.config.slots]
        return get_verdicts(self.spec, outcomes, kinds, self.setup.rules)[seat]

    def close(self) -> None:
        """Store a round that has started but is not stored yet."""
        for entrant in self.match.entrants:
            if isinstance(entrant.player, RemotePlayer):
                entrant.player.close()  # tells it that an abandoned episode has ended
        if self.result or not self.has_started:
            return
        # Humans who finished must neither escape a loss nor make a running agent quit.
        episodes = [self.match.episodes[index] for index in self._human_indices]
        needs_settlement = self.config.human_names and all(
            episode.simulation.finished for episode in episodes
        )
        if needs_settlement and not self._settle_race():
            self.match.episodes = episodes
        self._store_round()

    def abort(self) -> None:
        """End a round whose env has raised. Only humans' completed episodes are stored."""
        episodes = [self.match.episodes[index] for index in self._human_indices]
        if self.config.human_names and all(episode.simulation.finished for episode in episodes):
            self.match.episodes = episodes
            self._store_round()

    @property
    def _human_indices(self) -> list[int]:
        """The indices of the episodes in which a human controls a seat."""
        return sorted({seat // self.setup.seat_count for seat in self._human_names})

    def _locate_seat(self, seat: int) -> tuple[Episode, int]:
        episode_index, local_seat = divmod(seat, self.setup.seat_count)
        return self.match.episodes[episode_index], local_seat

    def _set_episode(self, index: int, episode: Episode) -> None:
        self.match.episodes[index] = episode
        self._events.append(
            StateReset(index, episode.get_outcomes(), episode.simulation.get_state())
        )

    def _rewind_episode(self, seat: int, actions: Sequence[Sequence[Action]]) -> None:
        """Replace the episode of `seat` with one that has played `actions`, as an undo."""
        entrants = self._locate_seat(seat)[0].entrants
        rewound = Episode(self.spec, self.setup.rules, self.seed, entrants)
        rewound.actions[:] = map(list, actions)
        for _ in replay_actions(rewound.simulation, rewound.actions):
            pass
        self._set_episode(seat // self.setup.seat_count, rewound)
        self._mark_assisted(seat, "undo")
        self.hint_action = None

    def _run_due_steps(self, elapsed_seconds: float, max_steps: float) -> None:
        for index, episode in enumerate(self.match.episodes):
            scheduler, step_rate = self._schedulers[index], self.get_step_rate(index)
            if event := scheduler.run_due_steps(episode, elapsed_seconds, step_rate, max_steps):
                self._events.append(event)

    def _load_oracle(self, start_state: Any) -> tuple[Oracle, float | None]:
        oracle = precompile.load_oracle(self.spec, self.setup.rules, start_state)
        return oracle, get_optimal_value(oracle, start_state)

    def _receive_oracle(self, oracle_and_par: tuple[Oracle, float | None]) -> None:
        self._oracle, self.par = oracle_and_par

    def _settle_race(self) -> bool:
        """Run the unfinished episodes. Return False if the result is undecided at the timeout."""
        match, start_time = self.match, self._clock()
        while not match.finished:
            winner = find_decided_winner(self.spec, match.get_outcomes(), self.setup.rules)
            timeout = DECISION_TIMEOUT_SECONDS if winner is None else FINISH_TIMEOUT_SECONDS
            if self._clock() - start_time >= timeout:
                return winner is not None
            match.try_step()
        return True

    def _start_countdown(self) -> None:
        self.phase, self.countdown_seconds = Phase.COUNTDOWN, COUNTDOWN_SECONDS

    def _advance_countdown(self, elapsed_seconds: float) -> None:
        # A pause counts only here, so one that ends in a resignation or a restart does not.
        if self.has_uncounted_pause:
            self.has_uncounted_pause = False
            for index in self._human_indices:
                self.match.episodes[index].record_pause()
        self.countdown_seconds -= elapsed_seconds
        if self.countdown_seconds <= 0:
            self.phase = Phase.RUNNING

    def _apply_earlier_assistance(self) -> None:
        with self._report_errors():
            for seat, name in self._human_names.items():
                if self._ledger and (
                    assistance := find_assistance(self._ledger, self.setup, name, self.seed)
                ):
                    self.earlier_assistance = assistance
                    self._locate_seat(seat)[0].is_assisted = True
                    self.earlier_advice = find_assistance(
                        self._ledger, self.setup, name, self.seed, ignore_undo=True
                    )
                    self.is_advised |= self.earlier_advice is not None
        if self.config.is_ghost_assistance:
            self._mark_assisted(0, "ghost")

    def _mark_assisted(self, seat: int, kind: AssistanceKind) -> None:
        """Mark the episode of `seat`, and store `kind` so that it also applies to a retry."""
        self._locate_seat(seat)[0].is_assisted, self.earlier_assistance = True, None
        if kind != "undo":
            self.is_advised, self.earlier_advice = True, None
        if self._ledger and (seat, kind) not in self._recorded_assistance:
            self._recorded_assistance.add((seat, kind))
            with self._report_errors():
                record_assistance(
                    self._ledger, self.setup, self._human_names[seat], self.seed, kind
                )

    def _store_round(self) -> None:
        if self._ledger and not self.result:
            self._events += [
                ErrorReported(episode.error or episode.error_message)
                for episode in self.match.episodes
                if episode.error_message
            ]
            info = AttemptInfo(self._started_on or daily.get_today(), self.is_advised)
            attempt = info if self.has_free_undo else None
            self.result = RoundResult(self._series.record_round(self.match), attempt=attempt)
            with self._report_errors():
                self.result = store_round(self._ledger, self.result.replay, attempt)

    @contextmanager
    def _report_errors(self) -> Iterator[None]:
        try:
            yield
        except ArenaError as error:
            self._events.append(ErrorReported(error))
