"""Loads the current player's progress without blocking the window's thread."""

from datetime import date

from game.catalog import GAMES
from game.control.daily import find_puzzle_day
from game.control.progress import PlayerProgress, ProgressReader
from game.core import daily
from game.core.errors import ArenaError
from game.core.spec import GameSpec, Preset
from game.records.setup import Setup
from game.ui.choices import SetupChoices
from game.ui.context import AppContext
from game.ui.tasks import TaskRunner


class ProgressLoader:
    """Runs one read at a time. Only `poll` starts one, so a scene that is not on top reads nothing.

    The ladders of `progress` are keyed by game id, and by `get_preset_key`.
    """

    def __init__(self, context: AppContext, task_runner: TaskRunner) -> None:
        self.progress = PlayerProgress()
        self._context, self._task_runner = context, task_runner
        self._read_day: date | None = None  # None if `progress` is stale
        self._is_reading = False
        self._reported_error = ""

    @property
    def is_current(self) -> bool:
        return self._read_day == daily.get_today() and not self._is_reading

    def invalidate(self) -> None:
        self._read_day = None

    def poll(self) -> None:
        """Start a read if `progress` was invalidated, or the date has changed."""
        if not (self.is_current or self._is_reading):
            self._read_day, self._is_reading = daily.get_today(), True
            self._task_runner.run(self._read_progress, self._receive_result, self._receive_result)

    def _read_progress(self) -> PlayerProgress:
        context, setups = self._context, {}
        for spec in GAMES.values():
            if not (spec.is_gym_game or spec.variant_of):
                setup = SetupChoices(context, spec).setup
                # Listing a daily puzzle's agents would generate it, with compiled code.
                setups[spec.id] = Setup.from_spec(spec) if find_puzzle_day(setup) else setup
            for preset in spec.presets:
                setups[get_preset_key(spec, preset)] = SetupChoices(context, spec, preset).setup
        reader = ProgressReader(context.ledger, context.agent_provider, context.player)
        return reader.read_progress(setups, self.progress)

    def _receive_result(self, result: PlayerProgress | ArenaError) -> None:
        self._is_reading = False
        if isinstance(result, PlayerProgress):
            self.progress = result
            return
        self.progress = PlayerProgress()
        if str(result) != self._reported_error:  # not on every return to the scene
            self._reported_error = str(result)
            self._context.notify(result)


def get_preset_key(spec: GameSpec, preset: Preset) -> str:
    return f"{spec.id}/{preset.title}"
