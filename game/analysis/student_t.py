"""Student's t: the interval for a mean, and Welch's test for a difference of two means."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean, variance

from game.analysis.significance import SIGNIFICANCE_LEVEL

_TOLERANCE = 1e-12
_FRACTION_DEPTH = 100  # enough for 8 digits, up to a million degrees of freedom


@dataclass(frozen=True)
class MeanDifference:
    difference: float
    interval: tuple[float, float] | None  # None if neither sample varies
    p_value: float


def compute_mean_interval(values: Sequence[float]) -> tuple[float, float] | None:
    """Return the 95% interval for the mean of `values`, or None if there are fewer than two."""
    if len(values) < 2:
        return None
    mean, standard_error = fmean(values), math.sqrt(variance(values) / len(values))
    margin = compute_critical_value(SIGNIFICANCE_LEVEL, len(values) - 1) * standard_error
    return mean - margin, mean + margin


def compare_means(
    first: Sequence[float], second: Sequence[float], comparison_count: int = 1
) -> MeanDifference:
    """Apply Welch's test to two independent samples, each of at least two values.

    The p-value and the 95% interval have Bonferroni's correction for `comparison_count` tests.
    """
    samples, difference = (first, second), fmean(first) - fmean(second)
    squared_errors = [variance(sample) / len(sample) for sample in samples]
    if not any(squared_errors):
        # The t statistic is undefined. This is the largest probability that a variable with two
        # values gives two different constant samples, as in Barnard's test.
        total_size = len(first) + len(second)
        p_value = 2 * math.prod((len(sample) / total_size) ** len(sample) for sample in samples)
        p_value = p_value if first[0] != second[0] else 1.0
        return MeanDifference(difference, None, min(1.0, p_value * comparison_count))
    standard_error = math.sqrt(sum(squared_errors))
    degrees_of_freedom = 1 / sum(
        (squared_error / sum(squared_errors)) ** 2 / (len(sample) - 1)
        for squared_error, sample in zip(squared_errors, samples, strict=True)
    )
    p_value = compute_p_value(difference / standard_error, degrees_of_freedom)
    level = SIGNIFICANCE_LEVEL / comparison_count
    margin = compute_critical_value(level, degrees_of_freedom) * standard_error
    interval = difference - margin, difference + margin
    return MeanDifference(difference, interval, min(1.0, p_value * comparison_count))


def compute_p_value(t_statistic: float, degrees_of_freedom: float) -> float:
    """Return the two-sided tail probability of `t_statistic`."""
    x = degrees_of_freedom / (degrees_of_freedom + t_statistic**2)
    return _compute_incomplete_beta(x, degrees_of_freedom / 2, 0.5)


@lru_cache(maxsize=256)
def compute_critical_value(p_value: float, degrees_of_freedom: float) -> float:
    """Invert `compute_p_value` by bisection, for `degrees_of_freedom` of at least 1."""
    low, high = 0.0, 1 / p_value  # above the critical value for one degree of freedom
    while high - low > _TOLERANCE * high:
        middle = (low + high) / 2
        if compute_p_value(middle, degrees_of_freedom) > p_value:
            low = middle
        else:
            high = middle
    return high


def _compute_incomplete_beta(x: float, a: float, b: float) -> float:
    """Return the regularized incomplete beta function, from its continued fraction."""
    if x <= 0:
        return 0.0
    if x > (a + 1) / (a + b + 2):  # the fraction for 1 - x converges faster
        return 1 - _compute_incomplete_beta(1 - x, b, a)
    denominator = 1.0
    for m in reversed(range(_FRACTION_DEPTH)):
        even_term = (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2))
        odd_term = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        denominator = 1 + odd_term / (1 + even_term / denominator)
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    return math.exp(a * math.log(x) + b * math.log1p(-x) - log_beta) / (a * denominator)
