"""Rule options as text, spelled as on the command line."""

import json
import re
import zlib
from typing import Any, Protocol, runtime_checkable

from game.core.options import Options


@runtime_checkable
class TrainedPlayer(Protocol):
    """A player that records the rules that it was trained under."""

    def describe_rule_mismatch(self, rules: Options) -> str | None:
        """Return a predicate to follow the player's name, or None if it trained on `rules`."""


def format_rules(rules: Options) -> str:
    return " and ".join(f"{name}={format_value(value)}" for name, value in rules.items())


def list_option_arguments(options: Options, typed_options: Options) -> list[str]:
    """Return `-o KEY=VALUE` arguments. A value read from a file keeps its `typed_options` path."""
    arguments = []
    for name, value in options.items():
        text = typed_options[name] if "\n" in str(value) else format_value(value)
        arguments += ["-o", f"{name}={text}"]
    return arguments


def format_value(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, (list, tuple, dict)):
        return json.dumps(value, separators=(",", ":"))
    if "\n" in str(value):
        return f"(custom {zlib.crc32(value.encode()) & 0xFFFF:04x})"
    return re.sub("@[0-9a-f]{64}$", "", str(value))  # omits the digest of a code reference
