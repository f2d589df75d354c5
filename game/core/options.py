"""Typed options, validated identically for Python calls, command lines and files."""

import math
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from game.core.errors import ArenaError, make_unknown_value_error

Options = Mapping[str, Any]

_BOOLEANS = {
    **dict.fromkeys(("true", "yes", "on", "1"), True),
    **dict.fromkeys(("false", "no", "off", "0"), False),
}
_TYPE_DESCRIPTIONS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


@dataclass(frozen=True)
class Option:
    name: str
    value_type: type
    default: Any  # None means that the option is nullable
    help: str
    label: str = ""  # its name in the window
    choices: tuple[str, ...] = ()
    bounds: tuple[float, float] | None = None
    menu: tuple[Any, ...] = ()  # the values that the setup screen offers
    is_advanced: bool = False  # a setup's description omits it while it has its default
    # Converts user input, such as a path, to the option's text.
    read_value: Callable[[Any], str | None] | None = None
    # Validates text and returns its canonical form.
    normalize_value: Callable[[str], str] | None = None
    replaces: str | None = None  # the option that has no effect while this one is not None

    @property
    def allowed_values(self) -> str:
        if self.choices:
            return " or ".join(self.choices)
        range_text = " from {:,} to {:,}".format(*self.bounds) if self.bounds else ""
        null_text = ", or none" if self.default is None else ""
        return _TYPE_DESCRIPTIONS[self.value_type] + range_text + null_text

    def parse_value(self, raw_value: Any) -> Any:
        """Convert and validate `raw_value`, which may be text such as "12" or "Yes"."""
        text = raw_value.strip().lower() if isinstance(raw_value, str) else None
        if self.default is None and (raw_value is None or text == "none"):
            return None
        value = self._convert_value(raw_value, text)
        if (
            value is None
            or (self.choices and value not in self.choices)
            or (self.bounds and not self.bounds[0] <= value <= self.bounds[1])
        ):
            raise ArenaError(f"{self.name} must be {self.allowed_values}, not {raw_value!r:.60}.")
        return self.normalize_value(value) if self.normalize_value else value

    def _convert_value(self, raw_value: Any, text: str | None) -> Any:
        if self.value_type is bool:
            return _BOOLEANS.get(text or str(raw_value).lower())
        if self.value_type is str:
            return text if self.choices or text is None else raw_value
        number_type = Integral if self.value_type is int else Real
        if text is not None or (
            isinstance(raw_value, number_type) and not isinstance(raw_value, bool)
        ):
            with suppress(ValueError, OverflowError):
                value = self.value_type(raw_value)
                return value if math.isfinite(value) else None
        return None


def resolve_options(
    definitions: Iterable[Option], overrides: Options, *, read_files: bool = True
) -> dict[str, Any]:
    """Return a validated value for each of `definitions`: its override, or else its default."""
    options = {option.name: option for option in definitions}
    values = {name: option.default for name, option in options.items()}
    for name, value in overrides.items():
        if name not in options:
            raise make_unknown_value_error("option", name, options or ["(there are none)"])
        option = options[name]
        values[name] = option.parse_value(
            option.read_value(value) if option.read_value and read_files else value
        )
    for name, option in options.items():
        if not option.replaces or option.replaces not in overrides or values[name] is None:
            continue
        # Already resolved options name both: this one canonical, and the other with its default.
        replaced = options[option.replaces]
        if overrides[name] != values[name] or values[replaced.name] != replaced.default:
            raise ArenaError(f"{name} replaces {replaced.name}. Give only one of the two.")
    return values


def parse_pairs(pairs: Iterable[str]) -> dict[str, str]:
    """Split the `key=value` arguments of a command line."""
    parsed = {}
    for pair in pairs:
        key, separator, value = pair.partition("=")
        if not separator:
            raise ArenaError(f"Write {pair!r} as key=value, such as size=12.")
        parsed[key.strip().lower()] = value.strip()
    return parsed
