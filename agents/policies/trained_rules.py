"""Compares the rules that a policy was trained under with those that it plays under."""

import re
from contextlib import suppress

from agents.catalog import get_agent_specs
from agents.specs.card import Card
from agents.specs.learners.ppo import parse_mix_entry
from game.catalog import get_game
from game.core.errors import ArenaError
from game.core.options import Options
from game.core.rule_text import format_rules, format_value
from game.core.spec import GameSpec


def describe_rule_mismatch(card: Card, rules: Options) -> str | None:
    """Return a predicate such as "was trained with size=12, but plays with size=8", or None.

    Any value matches for a mode that the training varied, for the recipe's `varied_rules`, and
    for a sprint's goal if the training had none.
    """
    spec = get_game(card.game)
    if spec.is_gym_game and card.rules_version != spec.rules_version:
        return f"was trained on another version of {spec.title}'s code"
    trained_rules, modes = {}, spec.list_modes(rules)
    for name in card.get_differing_rules(spec, rules):
        values = _list_trained_values(card, spec, name)
        is_varied = (name in modes and len(values) > 1) or name in _list_varied_rules(card)
        is_truncation = _is_sprint_goal(spec, rules, name) and format_value(None) in values
        if not (format_value(rules[name]) in values or is_varied or is_truncation):
            trained_rules[name] = "/".join(values)
    if not trained_rules:
        return None
    actual = format_rules({name: rules[name] for name in trained_rules})
    return f"was trained with {format_rules(trained_rules)}, but plays with {actual}"


def list_untrained_modes(card: Card, spec: GameSpec, rules: Options) -> list[str]:
    """Return the modes that `rules` turn on, and that were off throughout the training.

    A sprint's goal is not listed, because the game up to the goal is unchanged.
    """
    defaults = {option.name: format_value(option.default) for option in spec.rule_options}
    return [
        name
        for name in spec.list_modes(rules)
        if _list_trained_values(card, spec, name) == [defaults[name]]
        and not _is_sprint_goal(spec, rules, name)
    ]


def _list_varied_rules(card: Card) -> tuple[str, ...]:
    """Return the `varied_rules` of the recipe of `card`, or none if the run overrode one."""
    for recipe in get_agent_specs(card.game).recipes:
        if recipe.about == card.about:  # `card.recipe` may now name another recipe
            names = recipe.options.keys() & recipe.varied_rules
            if all(card.rules.get(name) == recipe.options[name] for name in names):
                return recipe.varied_rules
    return ()


def _is_sprint_goal(spec: GameSpec, rules: Options, name: str) -> bool:
    """Return whether the option `name` is what makes `rules` a sprint."""
    return spec.sprint_goal({**rules, name: None}) != spec.sprint_goal(rules)


def _list_trained_values(card: Card, spec: GameSpec, name: str) -> list[str]:
    """Return the distinct values of the rule option `name` during training, as text."""
    option = next((option for option in spec.rule_options if option.name == name), None)
    base_value = card.rules.get(name, option and option.default)
    values = [variant.get(name, base_value) for variant in _get_training_mix(card) or [{}]]
    if option and option.value_type is bool:  # `mix` keeps the user's spelling, such as "on"
        with suppress(ArenaError):
            values = [option.parse_value(value) for value in values]
    return list(dict.fromkeys(map(format_value, values)))


def _get_training_mix(card: Card) -> list[dict[str, str]]:
    """Return the run's `mix` setting, which `card` records through its recipe and command."""
    if override := re.search(r"""--set ['"]?mix=([^\s'"]*)""", card.command):
        return [parse_mix_entry(entry) for entry in override[1].lower().split(",") if "=" in entry]
    recipes = (r for r in get_agent_specs(card.game).recipes if r.name == card.recipe)
    return [variant for r in recipes for variant in getattr(r.settings, "mix_variants", ())]
