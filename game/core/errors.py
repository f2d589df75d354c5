"""Errors that a user can correct."""

from collections.abc import Iterable


class ArenaError(ValueError):
    """One line that names the cause and the fix. The command line prints it and exits with 2."""


class PlayerError(ArenaError):
    """A player failed to return an action, and forfeits the episode."""


def make_unknown_value_error(label: str, value: object, choices: Iterable[object]) -> ArenaError:
    return ArenaError(
        f"Unknown {label} {value!r:.60}. Choose from: {', '.join(map(str, choices))}."
    )


def check_format_version(
    source: object, format_name: str, version: int, latest_version: int
) -> None:
    """Raise ArenaError, naming `source`, if `version` is newer than `latest_version`."""
    if version > latest_version:
        raise ArenaError(
            f"{source} has {format_name} format {version}, newer than format {latest_version}, "
            "which this Kiko Arena reads. Update Kiko Arena."
        )
