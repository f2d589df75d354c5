"""The coverage and width of `arena compare`'s 95% interval, for simulated players.

python benchmarks/intervals.py [SEED]
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from game.analysis.significance import compute_paired_interval

FIRST_SEED = 1_000_000


@dataclass(frozen=True)
class ScoreDistribution:
    mean: float
    sample_scores: Callable[[np.random.Generator, int], np.ndarray]


def make_normal(mean: float, deviation: float = 0) -> ScoreDistribution:
    return ScoreDistribution(mean, lambda rng, game_count: rng.normal(mean, deviation, game_count))


def make_geometric(mean: float) -> ScoreDistribution:
    return ScoreDistribution(
        mean, lambda rng, game_count: rng.geometric(1 / (mean + 1), game_count) - 1
    )


def make_mixture(
    probability: float, first: ScoreDistribution, second: ScoreDistribution
) -> ScoreDistribution:
    def sample_scores(rng: np.random.Generator, game_count: int) -> np.ndarray:
        samples = first.sample_scores(rng, game_count), second.sample_scores(rng, game_count)
        return np.where(rng.random(game_count) < probability, *samples)

    return ScoreDistribution(
        probability * first.mean + (1 - probability) * second.mean, sample_scores
    )


def make_bernoulli(probability: float) -> ScoreDistribution:
    return make_mixture(probability, make_normal(1), make_normal(0))


# The person, the opponent, and the score bounds.
CASES = {
    "both normal": (make_normal(20, 5), make_normal(10, 4), (0, 141)),
    "skewed, against skewed": (make_geometric(12), make_geometric(10), (0, 141)),
    "skewed, against a stronger skewed": (make_geometric(12), make_geometric(35), (0, 141)),
    "skewed, against a solver": (make_geometric(25), make_normal(141), (0, 141)),
    "0 or 1: 30% against 74%": (make_bernoulli(0.3), make_bernoulli(0.74), (0, 1)),
    "0 or 1: 10% against 2%": (make_bernoulli(0.1), make_bernoulli(0.02), (0, 1)),
    "0 or 1: both 50%": (make_bernoulli(0.5), make_bernoulli(0.5), (0, 1)),
    "mostly timed out": (
        make_mixture(0.3, make_normal(-160, 15), make_normal(-200)),
        make_normal(-100, 7),
        (-200, -85),
    ),
    "sometimes caught": (
        make_mixture(0.15, make_normal(3, 3), make_normal(18, 2)),
        make_normal(21.7),
        (-20, 21.7),
    ),
    "0 or 1: 10% against 30%": (make_bernoulli(0.1), make_bernoulli(0.3), (0, 1)),
    "0 or 1: 70% against 91%": (make_bernoulli(0.7), make_bernoulli(0.91), (0, 1)),
    "0 or 1: 95% against 74%": (make_bernoulli(0.95), make_bernoulli(0.74), (0, 1)),
    "normal, against skewed": (make_normal(15, 3), make_geometric(30), (0, 141)),
    "strong skewed, against weak": (make_geometric(40), make_geometric(1), (0, 141)),
    "rarely fills the board": (
        make_mixture(0.08, make_normal(141), make_geometric(15)),
        make_normal(87, 10),
        (0, 141),
    ),
    "the opponent sometimes crashes": (
        make_geometric(20),
        make_mixture(0.2, make_geometric(30), make_normal(141)),
        (0, 141),
    ),
    "the opponent fills two in three": (
        make_geometric(30),
        make_mixture(0.67, make_normal(222), make_geometric(60)),
        (0, 222),
    ),
    "rarely caught": (
        make_mixture(0.05, make_normal(-5, 4), make_normal(20, 1)),
        make_normal(19, 1.5),
        (-19, 24),
    ),
    "both sometimes fall": (
        make_mixture(0.4, make_geometric(80), make_normal(500)),
        make_mixture(0.1, make_geometric(120), make_normal(500)),
        (1, 500),
    ),
}

# Not used for tuning the interval's constants.
HELD_OUT_CASES = {
    "0 or 1: 45% against 89%": (make_bernoulli(0.45), make_bernoulli(0.89), (0, 1)),
    "0 or 1: 20% against 36%": (make_bernoulli(0.2), make_bernoulli(0.36), (0, 1)),
    "skewed, against normal": (make_geometric(30), make_normal(33, 8), (0, 141)),
    "bimodal, against skewed": (
        make_mixture(0.5, make_geometric(3), make_normal(60, 10)),
        make_geometric(8),
        (0, 141),
    ),
    "rarely falls": (
        make_mixture(0.03, make_geometric(60), make_normal(490, 5)),
        make_normal(145, 30),
        (1, 500),
    ),
    "both often time out": (
        make_mixture(0.5, make_normal(-140, 20), make_normal(-200)),
        make_mixture(0.8, make_normal(-140, 15), make_normal(-200)),
        (-200, -85),
    ),
}


def sample_intervals(case: str, game_count: int, trial_count: int, seed: int) -> np.ndarray:
    """Return `trial_count` rows of (low, high), relative to the true mean difference."""
    person, opponent, bounds = (CASES | HELD_OUT_CASES)[case]
    rng = np.random.default_rng(seed + game_count)
    intervals = [
        compute_paired_interval(
            person.sample_scores(rng, game_count),
            opponent.sample_scores(rng, game_count),
            bounds,
            bounds,
        )
        for _ in range(trial_count)
    ]
    return np.array(intervals) - (person.mean - opponent.mean)


def compute_coverage(intervals: np.ndarray) -> float:
    return float(np.mean((intervals[:, 0] <= 0) & (intervals[:, 1] >= 0)))


def main(seed: int = FIRST_SEED) -> None:
    game_counts = 5, 10, 20, 50, 100
    print(
        f"{'games: coverage, median width':34}", *(f"{game_count:14}" for game_count in game_counts)
    )
    for case in CASES | HELD_OUT_CASES:
        samples = [sample_intervals(case, game_count, 1000, seed) for game_count in game_counts]
        cells = [f"{compute_coverage(s):7.1%}{np.median(np.diff(s)):7.2f}" for s in samples]
        print(f"{case:34}", *cells)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
