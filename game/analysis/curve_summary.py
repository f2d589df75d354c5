"""What an experiment's seeds show and what they do not, in sentences."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from game.analysis.curves import MAX_PAIRWISE_CONFIGURATIONS, ConfigurationPair, Experiment
from game.analysis.student_t import compute_mean_interval
from game.core.formatting import format_count

_MAX_LISTED_LABELS = 5
_MAX_STEP_RATIO = 1.1  # between runs whose budgets count as equal


def summarize_experiment(experiment: Experiment) -> list[str]:
    """Return the conclusions about the final scores."""
    highest, *others = experiment.ranking
    if not others:
        mean = experiment.format_score(fmean(highest.final_scores))
        if not (interval := compute_mean_interval(highest.final_scores)):
            return [f"{highest.label} ends at {mean}. One seed gives no interval."]
        return [
            f"{highest.label} ends at a mean of {mean} over {len(highest.runs)} seeds "
            f"(95% interval {experiment.format_interval(interval)})."
        ]
    if len(experiment.ranking) <= MAX_PAIRWISE_CONFIGURATIONS:
        return [_describe_pair(experiment, pair) for pair in experiment.pairs]
    sentences = [f"{highest.label} has the highest mean final score."]
    if labels := [pair.lower.label for pair in experiment.pairs if not pair.is_significant]:
        sentences.append(f"The seeds cannot tell it apart from {_join_labels(labels)}.")
    if labels := [pair.lower.label for pair in experiment.pairs if pair.is_significant]:
        sentences.append(f"It ends higher than {_join_labels(labels)}.")
    return sentences


def list_caveats(experiment: Experiment) -> list[str]:
    """Return what limits the conclusions of `summarize_experiment`."""
    ranking, runs, caveats = experiment.ranking, experiment.runs, []
    if missing_count := sum(group.missing_run_count for group in experiment.configurations):
        caveats.append(
            f"Left out: {format_count(missing_count, 'run')} that failed or did not finish, "
            "which can bias the means. Repeat the sweep's command to train them."
        )
    if len(ranking) > 2:
        caveats.append(
            f"The verdicts allow for all {experiment.pair_count:,} pairs (Bonferroni). The highest "
            f"of {len(ranking)} means is partly luck, so confirm it on new seeds."
        )
    if any(run.rules != runs[0].rules for run in runs):
        caveats.append("The runs were scored under different rules, so their scales can differ.")
    parameters = [group.parameters for group in ranking]
    for key in ("validation_moves", "validation_length"):
        if len({values[key] for values in parameters if key in values}) > 1:
            caveats.append(f"The runs differ in {key}, which affects the score itself.")
    if any(
        group.parameters.get("target") is not None
        and max(group.final_scores) >= group.parameters["target"]
        for group in ranking
    ):
        caveats.append(
            "Some runs stopped as soon as a score reached their target, which overstates that "
            "score. Give --steps to train without a target."
        )
    step_counts = [run.checkpoints[-1].step_count for run in runs]
    if max(step_counts) > _MAX_STEP_RATIO * min(step_counts):
        caveats.append(
            f"The runs end at different steps, from {min(step_counts):,} to {max(step_counts):,}."
        )
    if experiment.is_multiplayer and len(ranking) > 1:
        caveats.append(
            "In self-play a score rates a run only against its own earlier policies. "
            "To compare the runs' agents, use `arena tournament`."
        )
    return caveats


def serialize_experiment(experiment: Experiment) -> dict[str, Any]:
    """Return the report that `arena curves --json` prints."""
    return {
        "name": experiment.name,
        "game": experiment.game_id,
        "varied": experiment.varied_keys,
        "configurations": [group.to_dict() for group in experiment.configurations],
        "comparisons": [pair.to_dict() for pair in experiment.pairs],
        "summary": " ".join(summarize_experiment(experiment)),
        "caveats": list_caveats(experiment),
    }


def _describe_pair(experiment: Experiment, pair: ConfigurationPair) -> str:
    higher, lower = pair.higher.label, pair.lower.label
    difference = experiment.format_score(pair.difference)
    if pair.test is None:
        return f"One seed cannot tell {higher} and {lower} apart. They differ by {difference}."
    interval = experiment.format_interval(pair.test.interval)
    detail = f"95% interval {interval}" if interval else "the seeds of each agree exactly"
    if pair.is_significant:
        return f"{higher} ends higher than {lower}, by {difference} ({detail})."
    return (
        f"The seeds cannot tell {higher} and {lower} apart: "
        f"their final scores differ by {difference} ({detail})."
    )


def _join_labels(labels: Sequence[str]) -> str:
    other_count = len(labels) - _MAX_LISTED_LABELS
    suffix = f"; and {format_count(other_count, 'other')}" if other_count > 0 else ""
    return "; ".join(labels[:_MAX_LISTED_LABELS]) + suffix
