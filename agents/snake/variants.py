"""Selects Snake's shipped agent files and ladder agents from the rule options."""

from game.core.options import Options
from game.snake.spec import SNAKE


def list_variants(rules: Options) -> list[str]:
    """Return the file suffixes for `rules`, as in `raw.20`, `champion.odd`, `explorer.open`."""
    suffixes = [str(rules["size"]), *(["odd"] if rules["size"] % 2 else [])]
    if rules.get("portals"):
        return ["portals", *suffixes]
    return suffixes if rules.get("walls") else ["open", *suffixes]


def list_mode_opponents(rules: Options) -> list[str]:
    """Return the agents that join the ladder while a mode is on, weakest first."""
    modes = SNAKE.list_modes(rules)
    return ["scout", "ranger", "explorer", *(["sprinter"] * ("goal" in modes))] if modes else []
