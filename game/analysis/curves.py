"""Learning curves across seeds: their means and intervals, and comparisons of final scores."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from statistics import fmean
from typing import Any

import numpy as np

from game.analysis.significance import SIGNIFICANCE_LEVEL
from game.analysis.student_t import MeanDifference, compare_means, compute_mean_interval
from game.core.options import Options
from game.core.rule_text import format_value
from game.services.training import RunHistory

# With more configurations than this, only the highest is compared with each of the others.
MAX_PAIRWISE_CONFIGURATIONS = 4
_CHECKPOINT_COLUMNS = ("steps", "seconds", "score")


def format_configuration(varied_values: Options) -> str:
    return " ".join(f"{key}={format_value(value)}" for key, value in varied_values.items())


@dataclass(frozen=True)
class MeanPoint:
    step_count: int
    scores: tuple[float, ...]  # by run

    @property
    def mean(self) -> float:
        return fmean(self.scores)

    @property
    def interval(self) -> tuple[float, float] | None:
        return compute_mean_interval(self.scores)


@dataclass(frozen=True)
class Configuration:
    """Runs that differ only in their seeds."""

    label: str
    varied_values: Options
    runs: Mapping[str, RunHistory]  # by name; each has at least one checkpoint
    parameters: Options  # every setting and option
    missing_run_count: int = 0  # a sweep's runs that failed or have not finished

    @property
    def is_labelled_by_values(self) -> bool:
        return self.label == format_configuration(self.varied_values)

    @property
    def final_scores(self) -> list[float]:
        """Each run's last score. Its best is a maximum of noisy scores, and so is biased."""
        return [run.checkpoints[-1].score for run in self.runs.values()]

    @cached_property
    def mean_curve(self) -> list[MeanPoint]:
        """The shortest run's checkpoints, with the other runs interpolated linearly."""
        curves = [
            np.array([(checkpoint.step_count, checkpoint.score) for checkpoint in run.checkpoints])
            for run in self.runs.values()
        ]
        if not curves:
            return []
        steps = min(curves, key=lambda curve: curve[-1, 0])[:, 0]
        steps = steps[steps >= max(curve[0, 0] for curve in curves)]
        scores = np.column_stack([np.interp(steps, *curve.T) for curve in curves]).tolist()
        return [MeanPoint(int(step), tuple(row)) for step, row in zip(steps, scores, strict=True)]

    def to_dict(self) -> dict[str, Any]:
        return {
            "label": self.label,
            "values": dict(self.varied_values),
            "mean": fmean(self.final_scores) if self.runs else None,
            "ci95": compute_mean_interval(self.final_scores),
            "missing_runs": self.missing_run_count,
            "curve": [
                {"steps": point.step_count, "mean": point.mean, "ci95": point.interval}
                for point in self.mean_curve
            ],
            "runs": [
                {
                    "run": name,
                    "seed": run.seed,
                    "checkpoints": [
                        dict(zip(_CHECKPOINT_COLUMNS, row, strict=True))
                        for row in _list_checkpoint_rows(run)
                    ],
                }
                for name, run in self.runs.items()
            ],
        }


@dataclass(frozen=True)
class ConfigurationPair:
    """`higher` has at least the mean final score of `lower`."""

    higher: Configuration
    lower: Configuration
    test: MeanDifference | None  # None if either has only one seed

    @property
    def difference(self) -> float:
        return fmean(self.higher.final_scores) - fmean(self.lower.final_scores)

    @property
    def is_significant(self) -> bool:
        return self.test is not None and self.test.p_value <= SIGNIFICANCE_LEVEL

    def to_dict(self) -> dict[str, Any]:
        return {
            "higher": self.higher.label,
            "lower": self.lower.label,
            "difference": self.difference,
            "ci95": self.test and self.test.interval,
            "p_value": self.test and self.test.p_value,
            "significant": self.is_significant,
        }


@dataclass(frozen=True)
class Experiment:
    """The configurations of a sweep or of single runs. At least one has a run."""

    name: str
    game_id: str
    configurations: tuple[Configuration, ...]
    is_multiplayer: bool = False
    score_bounds: tuple[float, float] = (-math.inf, math.inf)

    @property
    def varied_keys(self) -> list[str]:
        return list(self.configurations[0].varied_values)

    @property
    def runs(self) -> list[RunHistory]:
        return [run for group in self.configurations for run in group.runs.values()]

    @cached_property
    def ranking(self) -> list[Configuration]:
        """The configurations that have a run, by descending mean final score."""
        configurations = (group for group in self.configurations if group.runs)
        return sorted(configurations, key=lambda group: -fmean(group.final_scores))

    @property
    def pair_count(self) -> int:
        """The correction counts every pair, because the scores select the highest's pairs."""
        return len(self.ranking) * (len(self.ranking) - 1) // 2

    @cached_property
    def pairs(self) -> list[ConfigurationPair]:
        highest, *others = self.ranking
        is_small = len(self.ranking) <= MAX_PAIRWISE_CONFIGURATIONS
        pairs = combinations(self.ranking, 2) if is_small else ((highest, o) for o in others)
        return [
            ConfigurationPair(
                higher,
                lower,
                compare_means(higher.final_scores, lower.final_scores, self.pair_count)
                if min(len(higher.runs), len(lower.runs)) > 1
                else None,
            )
            for higher, lower in pairs
        ]

    @cached_property
    def _score_decimals(self) -> int:
        scale = max(abs(checkpoint.score) for run in self.runs for checkpoint in run.checkpoints)
        return 3 if scale <= 1 else 2 if scale < 100 else 1

    def format_score(self, score: float) -> str:
        return f"{score:z,.{self._score_decimals}f}"

    def format_interval(self, interval: tuple[float, float] | None) -> str:
        return " to ".join(map(self.format_score, interval or ()))

    def list_csv_rows(self) -> list[list[Any]]:
        """Return a header, and a row for each checkpoint."""
        reserved_columns = ("run", "seed", *_CHECKPOINT_COLUMNS)
        columns = [f"set.{key}" if key in reserved_columns else key for key in self.varied_keys]
        return [["run", "seed", *columns, *_CHECKPOINT_COLUMNS]] + [
            [name, run.seed, *(group.varied_values[key] for key in self.varied_keys), *row]
            for group in self.configurations
            for name, run in group.runs.items()
            for row in _list_checkpoint_rows(run)
        ]


def _list_checkpoint_rows(run: RunHistory) -> list[tuple[int, float, float]]:
    return [(c.step_count, round(c.elapsed_seconds, 3), c.score) for c in run.checkpoints]
