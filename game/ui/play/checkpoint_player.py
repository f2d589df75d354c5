"""Plays a run's checkpoints on one board, episode after episode."""

import time
from collections.abc import Callable
from functools import partial
from itertools import count

from game.control import precompile
from game.control.events import EpisodeEvent
from game.control.match_controller import MatchController
from game.control.series import MatchConfig, PlayerSlot, Series
from game.control.speed import PlaybackSpeed
from game.core.errors import ArenaError
from game.core.match import Entrant
from game.draw.theme import Color
from game.records.setup import Setup
from game.ui.context import AppContext
from game.ui.tasks import TaskRunner
from game.ui.widgets.board import BoardDisplay, update_loading_banner

RESTART_DELAY_SECONDS = 0.6


class CheckpointPlayer:
    """With `seed`, episodes use `seed`, `seed` + 1, ..., so two players play the same games."""

    def __init__(
        self,
        context: AppContext,
        task_runner: TaskRunner,
        setup: Setup,
        name: str,
        color: Color | None = None,
        speed: PlaybackSpeed | None = None,
        seed: int | None = None,
    ) -> None:
        self.setup = setup
        self.board = BoardDisplay(
            setup.spec,
            [PlayerSlot(name, "agent")] * setup.seat_count,
            [color] if color and setup.seat_count == 1 else (),
        )
        self.speed = speed or PlaybackSpeed(setup.spec.watching_pace)
        self.controller: MatchController | None = None
        self.entrant: Entrant | None = None
        self.load_error: ArenaError | None = None  # of the last checkpoint that was requested
        self._task_runner = task_runner
        self._load_agents: Callable[[list[str]], list[Entrant]] = partial(
            precompile.load_agents, context.agent_provider, setup.spec, setup.rules
        )
        self._seeds = None if seed is None else count(seed)
        self._episode_seed: int | None = None
        self._requested_checkpoint = ""
        self._is_loading = self._restarts_episode = False
        self._seconds_since_end = 0.0

    def show(self, checkpoint: str, restart: bool = False) -> None:
        """Load `checkpoint`. It continues the episode or, with `restart`, repeats it."""
        if checkpoint != self._requested_checkpoint:
            self._requested_checkpoint = checkpoint
            self._restarts_episode |= restart
            if not self._is_loading:
                self._load_requested_checkpoint()

    def set_name(self, name: str) -> None:
        self.board.players = [PlayerSlot(name, "agent")] * self.setup.seat_count

    def stop(self) -> None:
        """Stop playing until another checkpoint is shown."""
        self.controller = None

    def update(self, elapsed_seconds: float) -> bool:
        """Advance the episode, and return whether the board must be redrawn."""
        if not (controller := self.controller):
            if self.load_error or self.entrant:
                previous_banner, self.board.banner = self.board.banner, "Nothing to show"
                return previous_banner != self.board.banner
            return update_loading_banner([self.board])
        has_changed = self.board.advance_animation(elapsed_seconds, self.speed.step_rate)
        for event in controller.update(elapsed_seconds):
            if isinstance(event, EpisodeEvent):
                self.board.apply_event(event, self.speed.step_rate)
                has_changed = True
        if controller.match.finished and self.entrant:
            self._seconds_since_end += elapsed_seconds
            if self._seconds_since_end > RESTART_DELAY_SECONDS:
                self._start_episode(self.entrant, None)
        return has_changed

    def _load_requested_checkpoint(self) -> None:
        checkpoint, self._is_loading = self._requested_checkpoint, True
        receive_result = partial(self._receive_result, checkpoint)
        self._task_runner.run(
            lambda: self._load_agents([checkpoint])[0], receive_result, receive_result
        )

    def _receive_result(self, checkpoint: str, result: Entrant | ArenaError) -> None:
        self._is_loading, restarts_episode = False, self._restarts_episode
        if checkpoint == self._requested_checkpoint:
            self._restarts_episode = False
        else:
            self._load_requested_checkpoint()
        if isinstance(result, ArenaError):
            # A superseded checkpoint may have been deleted or moved.
            if not self._is_loading:
                self.load_error, self.controller = result, None
            return
        self.entrant, self.load_error = result, None
        if self.controller and not restarts_episode:
            for seat in range(self.setup.seat_count):
                self.controller.replace_player(seat, result.player)
        else:
            self._start_episode(result, self._episode_seed)

    def _start_episode(self, entrant: Entrant, seed: int | None) -> None:
        """Start an episode on `seed`, or on the next seed if it is None."""
        names = tuple(player.name for player in self.board.players)
        series = Series(MatchConfig(self.setup, (), names, 1), [entrant] * len(names))
        if seed is None:
            seed = next(self._seeds) if self._seeds else series.generate_seed()
        self.controller = MatchController(series, [], seed, time.perf_counter, speed=self.speed)
        self.board.banner, self._episode_seed, self._seconds_since_end = "", seed, 0
