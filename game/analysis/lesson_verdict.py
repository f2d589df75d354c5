"""The result of a lesson's step, from the test episodes of its two agents on the same seeds."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from game.analysis.significance import compute_paired_interval
from game.core.simulation import Outcome
from game.records.lesson import FIRST, SECOND, TIE


@dataclass(frozen=True)
class OutcomeSummary:
    mean_score: float
    mean_moves: float
    modal_ending: str | None
    modal_ending_share: float

    @classmethod
    def from_outcomes(cls, outcomes: Sequence[Outcome]) -> OutcomeSummary:
        ((ending, count),) = Counter(outcome.ending for outcome in outcomes).most_common(1)
        mean_score = fmean(outcome.score for outcome in outcomes)
        return cls(mean_score, fmean(o.moves for o in outcomes), ending, count / len(outcomes))


@dataclass(frozen=True)
class StepVerdict:
    result: str  # one of `lesson.RESULTS`
    summaries: tuple[OutcomeSummary, OutcomeSummary]
    episode_count: int
    # For a tie: whether sampling error, rather than the step's margin, hides the difference.
    is_inconclusive: bool

    @property
    def difference(self) -> float:
        return self.summaries[0].mean_score - self.summaries[1].mean_score


def compute_verdict(
    first: Sequence[Outcome], second: Sequence[Outcome], margin: float
) -> StepVerdict:
    """A run wins if it leads by `margin`, and the 95% interval of its lead excludes 0.

    One episode stands for a deterministic game, whose difference is exact.
    """
    summaries = OutcomeSummary.from_outcomes(first), OutcomeSummary.from_outcomes(second)
    difference = round(summaries[0].mean_score - summaries[1].mean_score, 9)
    interval = compute_paired_interval([o.score for o in first], [o.score for o in second])
    is_negligible = not difference or abs(difference) < margin
    is_inconclusive = not is_negligible and interval is not None and interval[0] <= 0 <= interval[1]
    result = TIE if is_negligible or is_inconclusive else FIRST if difference > 0 else SECOND
    return StepVerdict(result, summaries, len(first), is_inconclusive)
