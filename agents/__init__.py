"""Learned agents, scripted agents and bots, and the code that trains and evaluates them."""

from typing import Any

from game.core.player import Player


def load(game: str, name: str, **rules: Any) -> Player:
    """Return the player for `name`, any value of `--agent`, under the rule options `rules`.

    A trained or imported agent also has SB3's `predict` method.
    """
    from agents.loading import load_entrant
    from game.catalog import find_game

    spec = find_game(game)
    return load_entrant(spec, name, spec.rules(rules)).player
