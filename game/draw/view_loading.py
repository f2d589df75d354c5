"""Creates a game's view. Importing this module does not import pygame, which is slow."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from game.core.spec import GameSpec

if TYPE_CHECKING:
    from game.draw.view import View


def load_view(spec: GameSpec) -> View:
    view = resolve_name(spec.view or "game.draw.view:DefaultView")()
    view.spec = spec
    return view
