"""Discovery and loading of the entry points that installed packages declare."""

import sys
from collections.abc import Callable
from importlib import metadata


def find_plugins(group: str) -> dict[str, metadata.EntryPoint]:
    """Return the entry points of `group`, sorted by name, without importing them."""
    return dict(sorted({point.name: point for point in metadata.entry_points(group=group)}.items()))


def load_plugin[Value](
    entry_point: metadata.EntryPoint,
    expected_type: type[Value],
    register: Callable[[Value], None] = lambda value: None,
) -> Value | None:
    """Import `entry_point`, pass it to `register` and return it.

    A failure prints one line on stderr and returns None, so it affects no other plug-in.
    """
    try:
        value = entry_point.load()
        if not isinstance(value, expected_type):
            raise TypeError(f"expected a {expected_type.__name__}, got {value!r:.40}")
        register(value)
    except (Exception, SystemExit) as error:
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        print(
            f"Skipped the plug-in {entry_point.name} ({entry_point.value}). "
            f"Fix or uninstall its package. {cause}",
            file=sys.stderr,
        )
        return None
    return value
