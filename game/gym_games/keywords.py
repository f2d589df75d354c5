"""An env's keyword arguments, as rule options."""

import hashlib
import inspect
import json
import math
from annotationlib import Format
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from game.core.errors import ArenaError
from game.core.options import Option, Options
from game.core.rule_text import format_value
from game.gym_games.record import GymRecord, get_game_directory, write_marker
from game.runtime.shell_quoting import format_command

STEP_LIMIT_OPTION = "max_episode_steps"
DEFAULT_STEP_LIMIT = 2_000  # for an env that registers no limit
MAX_STEP_LIMIT = 1_000_000
MAX_VALUE_LENGTH = 1_000  # characters of JSON; a challenge code contains every value

_RESERVED_NAMES = (STEP_LIMIT_OPTION, "observation", "reward")
_CONSTANTS = {"true": True, "false": False, "none": None}


def list_parameters(factory: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """Return the named parameters of `factory`, following `**kwargs` into its base classes."""
    functions = [factory]
    if isinstance(factory, type):
        functions = [vars(base)["__init__"] for base in factory.__mro__ if "__init__" in vars(base)]
    parameters: dict[str, inspect.Parameter] = {}
    for depth, function in enumerate(functions):
        signature = inspect.signature(function, annotation_format=Format.STRING)
        declared = list(signature.parameters.values())
        for p in declared[isinstance(factory, type) :]:  # skips `self`
            # A subclass supplies the required parameters of its base class.
            is_supplied = depth > 0 and p.default is p.empty
            if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY) and not is_supplied:
                parameters.setdefault(p.name, p)
        if not any(p.kind is p.VAR_KEYWORD for p in declared):
            break
    return parameters


def convert_to_json(value: Any) -> Any:
    """Return `value` as JSON would restore it, or None if JSON cannot hold it."""
    with suppress(TypeError, ValueError, RecursionError):
        return json.loads(json.dumps(value, allow_nan=False))
    return None


@dataclass(frozen=True, kw_only=True)
class KeywordOption(Option):
    """A JSON value, whose type must be that of the default, if there is one.

    An env may open a file or import a module that a string names. So stored data can supply only
    the strings that a user has typed for this option on this computer.
    """

    game_id: str
    keyword: str  # `name`, as the constructor spells it

    @property
    def allowed_values(self) -> str:
        if self.value_type is list:
            return "a JSON list, such as [1, 2]"
        if self.value_type is int:  # a default such as `gravity=10` need not be whole
            return "a number"
        if self.value_type is object:
            return "a number, true, false, none, text or a JSON list"
        return super().allowed_values

    def parse_value(self, raw_value: Any) -> Any:
        value = self._convert_keyword(raw_value)
        if self._needs_approval(value) and not self._get_marker_path(value).exists():
            pair = f"{self.name}={format_value(value)}"
            command = format_command("arena", "play", self.game_id, "-o", pair)
            raise ArenaError(
                f"{self.name} is text from another computer, which could name a file or code. "
                f"If you trust it, run this once: {command}"
            )
        return value

    def approve_value(self, raw_value: Any) -> Any:
        """Record that the user supplied `raw_value`, and return it."""
        value = self._convert_keyword(raw_value)
        if self._needs_approval(value) and not self._get_marker_path(value).exists():
            write_marker(self._get_marker_path(value))
        return raw_value

    def _needs_approval(self, value: Any) -> bool:
        return value != self.default and '"' in json.dumps(value)

    def _get_marker_path(self, value: Any) -> Path:
        digest = hashlib.sha256(json.dumps([self.name, value]).encode()).hexdigest()
        return get_game_directory(self.game_id) / "approved" / digest

    def _convert_keyword(self, raw_value: Any) -> Any:
        value = _parse_text(raw_value) if isinstance(raw_value, str) else raw_value
        if value is None:
            return None
        if self.value_type is int and isinstance(value, float) and math.isfinite(value):
            return int(value) if value.is_integer() else value
        if self.value_type in (bool, int, float, str):
            value = super().parse_value(raw_value)
        value = convert_to_json(value)
        if value is None or not isinstance(value, self.value_type):
            raise ArenaError(f"{self.name} must be {self.allowed_values}, not {raw_value!r:.60}.")
        if len(json.dumps(value)) > MAX_VALUE_LENGTH:
            raise ArenaError(f"{self.name} must have at most {MAX_VALUE_LENGTH:,} characters.")
        return value


def _parse_text(text: str) -> Any:
    """Return the constant or the JSON value that `text` spells, or else `text`."""
    if text.strip().lower() in _CONSTANTS:
        return _CONSTANTS[text.strip().lower()]
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    if text.lstrip().startswith(("[", "{", "(")):
        raise ArenaError(f'{text!r:.60} is not valid JSON. Write a list as [1, 2] or ["a", "b"].')
    return text


def make_rule_options(record: GymRecord) -> tuple[Option, ...]:
    step_limit = Option(
        STEP_LIMIT_OPTION,
        int,
        record.step_limit or DEFAULT_STEP_LIMIT,
        "a game stops after this many steps",
        bounds=(1, MAX_STEP_LIMIT),
    )
    options = []
    for name, keyword in _list_option_names(record):
        default = record.keywords[keyword]
        is_required = keyword in record.required_keywords
        option = KeywordOption(
            name,
            object if default is None or isinstance(default, dict) else type(default),
            default,
            f"the env's {'required ' * is_required}keyword argument {keyword}",
            game_id=record.id,
            keyword=keyword,
        )
        options.append(replace(option, read_value=option.approve_value))
    return *options, step_limit


def _list_option_names(record: GymRecord) -> Iterator[tuple[str, str]]:
    """Yield (option name, keyword). Option names are in lower case, and must be distinct."""
    counts = Counter(map(str.lower, record.keywords))
    for keyword in record.keywords:
        name = keyword.lower()
        if counts[name] > 1:
            name = f"{'lower' if keyword == name else 'upper'}_{name}"
        yield f"env_{name}" if name in _RESERVED_NAMES else name, keyword


def get_changed_keywords(record: GymRecord, rules: Options) -> dict[str, Any]:
    """Return the keyword arguments that differ from the constructor's defaults."""
    keywords = {}
    for name, keyword in _list_option_names(record):
        value = rules.get(name, record.keywords[keyword])
        if value != record.keywords[keyword]:
            is_tuple = keyword in record.tuple_keywords and isinstance(value, list)
            keywords[keyword] = tuple(value) if is_tuple else value
        elif keyword in record.required_keywords:
            raise ArenaError(f"{record.title} has no default {keyword}. Add -o {name}=VALUE.")
    return keywords
