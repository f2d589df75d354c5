"""Statistics of two players' games on the same seeds: exact tests, and a 95% interval."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

import numpy as np

# "too early" means that neither a difference nor equivalence is significant: too few games.
type ComparisonVerdict = Literal["ahead", "behind", "level", "close", "too early"]

SIGNIFICANCE_LEVEL = 0.05
# The win rate minus the loss rate. A smaller difference, within 70-30, is "close".
EQUIVALENCE_MARGIN = 0.4
MIN_VERDICT_GAMES = 6  # below this, no record is significant in any test

MIN_GAMES = 5
_TAIL_PROBABILITY = 0.025
_RESAMPLE_COUNT = 2_000
# Both constants are tuned on `CASES` in benchmarks/intervals.py.
_EXTRAPOLATION = 7  # standard errors between the sample's extreme and the pseudo-observation
_PRIOR_COUNT = 2.5  # the prior count of an outcome that the sample lacks


def classify_record(wins: int, draws: int, losses: int) -> ComparisonVerdict:
    if compute_sign_p_value(wins, losses) <= SIGNIFICANCE_LEVEL:
        return "ahead" if wins > losses else "behind"
    # The probability of only draws, if the rates differ by the margin, is at most this power.
    if not wins and not losses and (1 - EQUIVALENCE_MARGIN) ** draws <= SIGNIFICANCE_LEVEL:
        return "level"
    if compute_equivalence_p_value(wins, draws, losses) <= SIGNIFICANCE_LEVEL:
        return "close"
    return "too early"


def compute_sign_p_value(wins: int, losses: int) -> float:
    """Return the two-sided sign test's p-value for equal win and loss rates."""
    tail = sum(math.comb(wins + losses, count) for count in range(min(wins, losses) + 1))
    return min(1.0, 2 * tail / 2 ** (wins + losses))


def compute_equivalence_p_value(wins: int, draws: int, losses: int) -> float:
    """Return the p-value for win and loss rates that differ by EQUIVALENCE_MARGIN or more.

    It is the probability of a net win count this small, maximized over the unknown draw rate.
    """
    game_count = wins + draws + losses
    loss_rates = np.linspace(0, (1 - EQUIVALENCE_MARGIN) / 2, 31)
    win_rates = loss_rates + EQUIVALENCE_MARGIN
    game_distributions = np.column_stack([loss_rates, 1 - loss_rates - win_rates, win_rates])
    size = 2 * game_count + 1  # net win counts from -game_count to game_count
    distributions = np.fft.irfft(np.fft.rfft(game_distributions, size) ** game_count, size)
    return float(distributions[:, : game_count + abs(wins - losses) + 1].sum(axis=1).max())


def compute_paired_interval(
    scores: Sequence[float],
    opponent_scores: Sequence[float],
    other_scores: Sequence[float] = (),
    score_bounds: tuple[float, float] = (-math.inf, math.inf),
) -> tuple[float, float] | None:
    """Return the interval for the mean of the paired differences, or None below MIN_GAMES games.

    Scores are skewed or binary, where t and plain bootstrap intervals undercover. This is Gaffke's
    bound: a Bayesian bootstrap with one extra pseudo-observation at the extreme of each tail, which
    for a binary sample gives the Clopper-Pearson interval. The extremes that `score_bounds` allow
    would make it too wide to use, so they are extrapolated from the sample. To allow for a rare
    outcome that the sample lacks, it also covers a few more games at the lowest or the highest
    score of any player, `other_scores` included.
    """
    game_count = len(scores)
    if game_count < MIN_GAMES:
        return None
    differences = np.subtract(scores, opponent_scores, dtype=float).round(9)
    mean, max_difference = differences.mean(), score_bounds[1] - score_bounds[0]
    margin = _EXTRAPOLATION * differences.std(ddof=1) / math.sqrt(game_count)
    minimum = max(differences.min() - margin, -max_difference)
    maximum = min(differences.max() + margin, max_difference)
    weights = _sample_weights(game_count)
    partial_means, extra_weights = weights[:, :-1] @ differences, weights[:, -1]
    low = np.quantile(partial_means + extra_weights * minimum, _TAIL_PROBABILITY)
    high = np.quantile(partial_means + extra_weights * maximum, 1 - _TAIL_PROBABILITY)

    all_scores = np.concatenate([scores, opponent_scores, other_scores])
    lowest = all_scores.min() - np.mean(opponent_scores)
    # The largest difference arises from either a high score or a failure of the opponent.
    highest = max(all_scores.max() - np.mean(opponent_scores), np.mean(scores) - all_scores.min())
    if not differences.any():
        lowest, highest = -np.ptp(all_scores), np.ptp(all_scores)
    unobserved_probability = _PRIOR_COUNT / (game_count + _PRIOR_COUNT)
    if not np.ptp(differences):  # the largest probability that `game_count` games could all miss
        unobserved_probability = 1 - _TAIL_PROBABILITY ** (1 / game_count)
    low = min(low, mean + (lowest - mean) * unobserved_probability)
    high = max(high, mean + (highest - mean) * unobserved_probability)
    return float(max(low, -max_difference)), float(min(high, max_difference))


@lru_cache(maxsize=1)
def _sample_weights(game_count: int) -> np.ndarray:
    """Return uniform Dirichlet weights for `game_count` games and one pseudo-observation."""
    return np.random.default_rng(0).dirichlet(np.ones(game_count + 1), _RESAMPLE_COUNT)
