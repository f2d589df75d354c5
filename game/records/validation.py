"""Conversion of parsed JSON to msgspec types, with one-line errors."""

import re
from functools import reduce
from operator import getitem
from typing import Any

import msgspec

from game.core.errors import ArenaError

_UNNAMED_KEY = "[...]"  # how msgspec locates a value of a dict
_TYPE_DESCRIPTIONS = {
    "int": "a whole number",
    "float": "a number",
    "int | float": "a number",
    "str": "text",
    "bool": "true or false",
    "array": "a list",
    "object": "an object",
}


class FieldError(ArenaError):
    """A missing or invalid field. `path` locates it, as in `players[0].score`."""

    def __init__(self, path: str, problem: str) -> None:
        super().__init__(f'The field "{path}" {problem}.')
        self.path = path


def convert_json(data: Any, target_type: Any, path: str = "") -> Any:
    """Return `data`, located at `path`, as `target_type`, or raise ArenaError."""
    try:
        return msgspec.convert(data, target_type)
    except UnicodeEncodeError as error:  # a key has a lone surrogate
        raise ArenaError(f"The field name {error.object!a:.40} is not valid Unicode.") from None
    except msgspec.ValidationError as error:
        message, _, location = str(error).partition(" - at `$")
    path += location.removesuffix("`")
    if missing := re.fullmatch("Object missing required field `(.*)`", message):
        raise FieldError(f"{path}.{missing[1]}".lstrip("."), "is missing")
    if unknown := re.fullmatch("Object contains unknown field `(.*)`", message, re.DOTALL):
        raise FieldError(f"{path}.{unknown[1]:.40}".lstrip("."), "is unknown")
    expected = message.removeprefix("Expected ").partition(", got")[0]
    expected = re.sub("`(.*?)`", lambda name: _TYPE_DESCRIPTIONS.get(name[1], name[1]), expected)
    if _UNNAMED_KEY in location:
        raise FieldError(
            path.partition(_UNNAMED_KEY)[0].lstrip("."), f"has a value that must be {expected}"
        )
    keys = [int(key) if key.isdecimal() else key for key in re.findall(r"\w+", location)]
    value = reduce(getitem, keys, data)
    raise FieldError(path.lstrip("."), f"must be {expected}, not {value!r:.40}")
