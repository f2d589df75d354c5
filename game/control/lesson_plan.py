"""Resolves a lesson's step into the validated arguments of its two training runs."""

from dataclasses import dataclass
from typing import Any

from game.core.errors import ArenaError, make_unknown_value_error
from game.core.options import Options
from game.records.lesson import RECIPE_KEY, Lesson, Step, Variant
from game.records.setup import Setup
from game.services.training import Trainer


@dataclass(frozen=True)
class RunPlan:
    label: str
    recipe: str
    changes: Options  # by `--set` key
    settings: Options  # the recipe's defaults, with `changes` applied
    test_setup: Setup
    is_tested_on_other_rules: bool


type StepPlan = tuple[RunPlan, RunPlan]


def plan_step(trainer: Trainer, lesson: Lesson, step: Step, edits: Options) -> StepPlan:
    """Raise ArenaError if a run could not start. `edits` are the learner's, to the second run."""
    first = _plan_run(trainer, lesson, step, step.first, {})
    for key in step.editable_keys:
        if key not in first.settings:
            raise make_unknown_value_error(f"setting of {first.recipe}:", key, first.settings)
        if type(value := first.settings[key]) not in (int, float):
            raise ArenaError(f"edit takes only numeric settings, but {key} is {value!r:.40}.")
    return first, _plan_run(trainer, lesson, step, step.second, edits)


def _plan_run(
    trainer: Trainer, lesson: Lesson, step: Step, variant: Variant, edits: Options
) -> RunPlan:
    spec = lesson.spec
    if spec.seat_count(spec.rules()) > 1:
        raise ArenaError(f"A lesson needs a game for one player, and {spec.id} has several.")
    # The two runs share the processor, so each has one thread.
    changes: dict[str, Any] = {"threads": 1, **lesson.settings, **step.settings, **variant.settings}
    recipe_name = step.recipe or lesson.recipe
    if step.varied_key == RECIPE_KEY:
        recipe_name = str(variant.value)
    elif step.varied_key:
        changes[step.varied_key] = variant.value
    changes |= edits
    if spec.is_gym_game and "mix" in changes:  # it would bypass the validation of the rules
        raise ArenaError("A lesson on a Gymnasium env cannot set mix.")
    rule_names = [option.name for option in spec.rule_options]
    # Unlike `--set`, this never reads the file that a value names.
    rules = spec.resolve_stored_rules({key: changes[key] for key in rule_names if key in changes})
    recipes = {recipe.name: recipe for recipe in trainer.list_recipes(spec, rules)}
    if not (recipe := recipes.get((recipe_name or next(iter(recipes), "")).lower())):
        raise make_unknown_value_error(f"{spec.id} recipe", recipe_name, recipes)
    trainer.validate_run(spec, recipe.name, changes)
    settings = {**recipe.settings, **changes}
    # Defaults are omitted, because one option can replace another.
    rules = {o.name: settings[o.name] for o in spec.rule_options if settings[o.name] != o.default}
    setup, test_setup = Setup.from_spec(spec, rules), Setup.from_spec(spec, rules | step.test_rules)
    return RunPlan(variant.label, recipe.name, changes, settings, test_setup, test_setup != setup)
