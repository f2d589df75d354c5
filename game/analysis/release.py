"""The agents that release 0.1.0 shipped.

That release stored no version with an agent's result, so an empty version denotes its agent.
"""

import json
from functools import cache

from game.runtime.paths import get_asset_path

RELEASE = "0.1.0"
# No release lets a user's agent have one of these names, in any game.
RESERVED_NAMES = ("random", "rookie", "skilled", "expert", "champion", "solver")


def get_released_versions(game: str, name: str) -> dict[str, str]:
    """Return the versions of the agent `name` and of its variants, by file stem."""
    versions = _read_manifest().get(game, {"random": "1"})
    return {stem: version for stem, version in versions.items() if stem.partition(".")[0] == name}


def is_new_name(game: str, name: str) -> bool:
    """Return whether a user of the release could give `name` to an agent of a built-in game."""
    is_reserved = name in RESERVED_NAMES or bool(get_released_versions(game, name))
    return game in _read_manifest() and not is_reserved


def format_released_name(name: str) -> str:
    """Return the value of `--agent` that selects the released version of the agent `name`."""
    return f"{name}@{RELEASE}"


@cache
def _read_manifest() -> dict[str, dict[str, str]]:
    return json.loads(get_asset_path("agents", f"{RELEASE}.json").read_bytes())
