"""A game's setup-screen selections, persisted in the settings."""

import shlex
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from game.core.errors import ArenaError
from game.core.options import Option, Options, parse_pairs
from game.core.spec import GameSpec, Preset
from game.draw import labels
from game.draw.layout import Area
from game.records.setup import Setup
from game.ui.context import AppContext
from game.ui.widgets.controls import Selector, take_control_row

SELECTOR_COLUMN_WIDTH = 396


@dataclass
class SetupChoices:
    context: AppContext
    spec: GameSpec
    preset: Preset | None = None  # one with rules has its own stored rule options
    # Values beyond an option's menu, such as saved levels: option name -> value -> label.
    extra_values: dict[str, dict[str, str]] = field(default_factory=dict)

    @property
    def fixed_rules(self) -> Options:
        return self.preset.rules if self.preset else {}

    @property
    def setup(self) -> Setup:
        """The chosen setup. An option that is invalid with the earlier ones has its default."""
        rules = self._get_chosen_rules()
        with suppress(ArenaError):  # an edit of the env may have removed a keyword
            rules = self.parse_options(self.options_text) if self.spec.is_gym_game else rules
        with suppress(ArenaError):
            return Setup.from_spec(self.spec, rules, self.pace)
        valid_rules = dict(self.fixed_rules)
        for name, value in rules.items():
            if self._accepts_rules(valid_rules | {name: value}):
                valid_rules[name] = value
        return Setup.from_spec(self.spec, valid_rules, self.pace)

    @property
    def has_unlisted_value(self) -> bool:
        """Whether a stored rule option has a value that is not offered, as a saved level may."""
        return any(
            self._get_stored_value(option.name, option.default)
            not in (option.default, *self._list_values(option))
            for option in self.spec.rule_options
        )

    @property
    def mode_options(self) -> list[Option]:
        return [o for o in self._list_editable_options() if o.name in self.spec.mode_names]

    @property
    def pace(self) -> str:
        return self.get_value("pace", list(self.spec.paces), self.spec.default_pace)

    @property
    def options_text(self) -> str:
        """The keyword arguments of a `gym:` game, such as "size=7 is_slippery=false"."""
        return str(self._get_stored_value("options text", ""))

    def parse_options(self, text: str) -> dict[str, Any]:
        try:
            pairs = shlex.split(text)
        except ValueError:
            raise ArenaError("A quotation mark is not closed.") from None
        return self.spec.rules(parse_pairs(pairs))

    def set_options_text(self, text: str) -> None:
        self.set_value("options text", text.strip())

    def get_value(self, name: str, values: Sequence[Any], default: Any) -> Any:
        """Return the stored value of `name` if it is in `values`, otherwise `default`."""
        stored = self._get_stored_value(name, default)
        return next((value for value in values if value == stored), default)

    def set_value(self, name: str, value: Any) -> None:
        self.context.update_settings(
            setup_values=self.context.settings.setup_values | {self._get_key(name): value}
        )

    def build_selector(
        self,
        column: Area,
        name: str,
        label: str,
        values: Sequence[Any],
        default: Any,
        format_value: Callable[[Any], str] = labels.format_option_value,
    ) -> Selector:
        """Return a selector for `name`, in a row removed from the top of `column`."""
        return Selector(
            take_control_row(column),
            label,
            values,
            self.get_value(name, values, default),
            partial(self.set_value, name),
            format_value,
        )

    def build_rule_selectors(self, column: Area) -> list[Selector]:
        """Return the selectors of the rule options that are not modes."""
        return [
            self.build_selector(
                column,
                option.name,
                option.label or option.name,
                self._list_values(option),
                option.default,
                partial(self._format_value, option),
            )
            for option in self._list_editable_options()
            if option.name not in self.spec.mode_names
        ]

    def build_mode_selectors(self, column: Area) -> list[Selector]:
        """Return a selector for each mode, with the values that are valid with the other rules."""
        rules = self.setup.rules
        return [
            self.build_selector(
                column,
                option.name,
                option.label or option.name,
                [v for v in option.menu if self._accepts_rules({**rules, option.name: v})],
                option.default,
                lambda value: "Off" if value is None else labels.format_option_value(value),
            )
            for option in self.mode_options
        ]

    def reset_modes(self) -> None:
        for option in self.mode_options:
            self.set_value(option.name, option.default)

    def _get_chosen_rules(self) -> dict[str, Any]:
        return {
            option.name: self.get_value(option.name, self._list_values(option), option.default)
            for option in self.spec.rule_options
        } | dict(self.fixed_rules)

    def _accepts_rules(self, rules: Options) -> bool:
        with suppress(ArenaError):
            self.spec.resolve_stored_rules(rules)
            return True
        return False

    def _list_editable_options(self) -> list[Option]:
        options = () if self.spec.is_gym_game else self.spec.rule_options
        return [option for option in options if option.menu and option.name not in self.fixed_rules]

    def _list_values(self, option: Option) -> list[Any]:
        return [*option.menu, *self.extra_values.get(option.name, ())]

    def _format_value(self, option: Option, value: Any) -> str:
        label = self.extra_values.get(option.name, {}).get(value)
        return label or labels.format_option_value(value)

    def _get_key(self, name: str) -> str:
        """Return the key of `name` in `Settings.setup_values`."""
        is_rule = any(option.name == name for option in self.spec.rule_options)
        if is_rule and self.preset and self.preset.rules:
            return f"{self.spec.id}/{self.preset.title}.{name}"
        return f"{self.spec.id}.{name}"

    def _get_stored_value(self, name: str, default: Any) -> Any:
        return self.context.settings.setup_values.get(self._get_key(name), default)
