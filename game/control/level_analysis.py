"""Validates and solves the level being edited, in the background."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from cachetools import LRUCache

from game.core.errors import ArenaError
from game.core.level_format import LevelAnalysis, TileGrid, format_grid, load_level_format
from game.core.spec import GameSpec
from game.records.setup import Setup

_CACHE_SIZE = 512

# Calls a function in a thread, and later passes its result to a callback on the calling thread.
type RunTask = Callable[[Callable[[], Any], Callable[[Any], object]], object]


@dataclass(frozen=True)
class LevelReport:
    analysis: LevelAnalysis
    setup: Setup | None = None  # None if the level is not playable


class LevelAnalyzer:
    """Analyzes one grid at a time. A report is stored under its grid, so it is never stale."""

    def __init__(self, spec: GameSpec, run_task: RunTask) -> None:
        self._spec, self._run_task = spec, run_task
        self._reports = LRUCache[TileGrid, LevelReport](_CACHE_SIZE)
        self._is_busy = False

    def get_report(self, grid: TileGrid) -> LevelReport | None:
        return self._reports.get(grid)

    def request_report(self, grid: TileGrid) -> None:
        """Start to analyze `grid`, unless an analysis is running. Call this on every frame."""
        if not self._is_busy and grid not in self._reports:
            self._is_busy = True
            self._run_task(
                partial(analyze_level, self._spec, grid), partial(self._store_report, grid)
            )

    def _store_report(self, grid: TileGrid, report: LevelReport) -> None:
        self._reports[grid], self._is_busy = report, False


def analyze_level(spec: GameSpec, grid: TileGrid) -> LevelReport:
    """Return the report of `grid`. This may take seconds."""
    try:
        analysis = load_level_format(spec).analyze_grid(grid)
        return LevelReport(analysis, build_setup(spec, grid) if analysis.is_playable else None)
    except ArenaError as error:
        return LevelReport(LevelAnalysis(False, "Not playable", str(error)))


def build_setup(spec: GameSpec, grid: TileGrid) -> Setup:
    """Return the setup of `grid` under default rules. This may compile, so call it in a task."""
    return Setup.from_spec(spec, {load_level_format(spec).option_name: format_grid(grid)})


def load_level_solver(spec: GameSpec) -> None:
    """Load the compiled code that validates and solves levels."""
    level_format = load_level_format(spec)
    level_format.analyze_grid(level_format.blank_grid)
