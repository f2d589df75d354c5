"""The point in two runs' training that the window displays."""

import math
from bisect import bisect_right
from collections.abc import Sequence

from game.control.lesson_experiment import ExperimentRun
from game.services.training import TrainingProgress

# A table learns within a second, so its checkpoints are displayed at a rate that can be followed.
_MAX_SECONDS_PER_POINT, _MAX_TOTAL_SECONDS = 0.25, 20


class Timeline:
    """Its points are the budget fractions at which either run has a checkpoint."""

    def __init__(self, runs: Sequence[ExperimentRun]) -> None:
        self.fractions: list[float] = []  # ascending, and only those that both runs have passed
        self.index = 0
        self._runs = runs
        self._revealed_index = 0  # the highest `index` so far
        self._seconds_since_advance = 0.0

    @property
    def is_complete(self) -> bool:
        is_trained = all(run.is_trained for run in self._runs)
        return is_trained and self._revealed_index == len(self.fractions) - 1

    def update(self, elapsed_seconds: float) -> bool:
        """Reveal the next point if it is due, and return whether one was revealed."""
        training_runs = [run for run in self._runs if not run.is_trained]
        limit = min((r.reports[-1].fraction if r.reports else -1 for r in training_runs), default=1)
        fractions = {report.fraction for run in self._runs for report in run.reports}
        self.fractions = sorted(fraction for fraction in fractions if fraction <= limit)
        if self._revealed_index >= len(self.fractions) - 1:
            return False
        self._seconds_since_advance += elapsed_seconds
        # Early points, where most changes, last longer. The weights have a mean of about 1.
        weight = 0.5 / math.sqrt((self._revealed_index + 1) / len(self.fractions))
        interval = min(_MAX_SECONDS_PER_POINT, weight * _MAX_TOTAL_SECONDS / len(self.fractions))
        if self._seconds_since_advance < interval:
            return False
        self._seconds_since_advance = 0
        self.index += self.index == self._revealed_index  # unless the user has gone back
        self._revealed_index += 1
        return True

    def select_point(self, index: int) -> None:
        self.index = max(0, min(index, len(self.fractions) - 1))
        self._revealed_index = max(self._revealed_index, self.index)

    def get_selected_report(self, run: ExperimentRun) -> TrainingProgress | None:
        return next(reversed(self._get_reports(run, self.index)), None)

    def get_revealed_reports(self, run: ExperimentRun) -> list[TrainingProgress]:
        return self._get_reports(run, self._revealed_index)

    def _get_reports(self, run: ExperimentRun, index: int) -> list[TrainingProgress]:
        fraction = self.fractions[index] if self.fractions else -1
        return run.reports[: bisect_right(run.reports, fraction, key=lambda r: r.fraction)]
