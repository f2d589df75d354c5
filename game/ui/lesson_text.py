"""The text of a lesson's screens that is derived from its runs."""

from game.analysis.lesson_verdict import OutcomeSummary, StepVerdict
from game.control.lesson_plan import RunPlan
from game.core.formatting import format_count
from game.core.spec import GameSpec
from game.draw import labels, theme
from game.records.lesson import FIRST, RECIPE_KEY, TIE, Lesson, Step
from game.ui.widgets.base import Paragraph, make_caption

RUN_COLORS = theme.AGENT, theme.OTHER_AGENT
TIE_LABEL = "About the same"


def format_position(lesson: Lesson, step_index: int) -> str:
    return f"{lesson.spec.title} · step {step_index + 1} of {len(lesson.steps)}"


def get_result_label(step: Step, result: str) -> str:
    return TIE_LABEL if result == TIE else (step.first if result == FIRST else step.second).label


def describe_difference(step: Step, plan: RunPlan, other_plan: RunPlan) -> str:
    """Return what distinguishes `plan` from `other_plan`, as `arena train --set` spells it."""
    if step.varied_key == RECIPE_KEY:
        return f"recipe {plan.recipe}"
    edited_keys = [k for k in step.editable_keys if plan.settings[k] != other_plan.settings[k]]
    keys = [step.varied_key] if step.varied_key else edited_keys
    return ", ".join(f"{key}={format_setting(plan.settings[key])}" for key in keys)


def format_setting(value: object) -> str:
    if isinstance(value, list):
        return ",".join(map(str, value))
    return f"{value:g}" if isinstance(value, float) else str(value).lower().replace("\n", "/")


def describe_outcomes(spec: GameSpec, summary: OutcomeSummary) -> list[Paragraph]:
    score = f"{labels.format_mean(summary.mean_score)} {spec.score_unit}"
    moves = f"{format_count(round(summary.mean_moves), 'move')} a game"
    ending = labels.format_ending(spec, summary.modal_ending)
    return [
        Paragraph(
            score if summary.mean_moves == abs(summary.mean_score) else f"{score} · {moves}", gap=0
        ),
        make_caption(f"{summary.modal_ending_share:.0%}: {ending}"),
    ]


def describe_verdict(step: Step, verdict: StepVerdict, prediction: str) -> list[Paragraph]:
    """Return the measured result, and how the learner's prediction compares with it."""
    gap = labels.format_mean(abs(verdict.difference))
    games = format_count(verdict.episode_count, "test game")
    if verdict.result != TIE:
        heading = f"Ahead: {get_result_label(step, verdict.result)}"
        detail = f"It leads by {gap} in {games}."
    elif verdict.is_inconclusive:
        heading, detail = "Too close to tell", f"A gap of {gap} in {games} could be luck."
    else:
        heading = TIE_LABEL
        detail = f"Only {gap} apart in {games}." if verdict.difference else f"Level in {games}."
    feedback = Paragraph("✓ As you predicted", color=theme.GOOD)
    if prediction != verdict.result:
        feedback = Paragraph(f"You said: {get_result_label(step, prediction)}", color=theme.GOLD)
    return [Paragraph(heading, 20, bold=True, gap=2), make_caption(detail, 4), feedback]


def describe_contradiction(step: Step, verdict: StepVerdict) -> str:
    """Return a warning if the runs contradict the step's reason, or else an empty string."""
    if step.expected_result in (None, verdict.result):
        return ""
    expected_label = get_result_label(step, str(step.expected_result))
    return (
        f"These runs contradict the lesson, which expects “{expected_label}”. Training depends "
        "on luck, so run them again. The text below describes what it expects."
    )
