"""Key maps for `gymnasium.utils.play`, derived from a game's keyboard controls."""

from collections.abc import Mapping

from game.core.spec import GameSpec
from game.draw.view_loading import load_view

KeyMap = dict[tuple[int, ...], int]

# Names in `Controls.keys`, and each piece's characters for them. `play` has no notion of a
# selected piece, so the second piece gets the same layout around IJKL.
_KEY_NAMES = ("left", "right", "up", "down", "q", "e", "z", "c")
_CHARACTERS_BY_PIECE = ("adwsqezc", "jlikuom.")


def build_key_map(key_actions: Mapping[str, int], piece_count: int = 1) -> KeyMap:
    """Map pygame key codes to actions. `key_actions` has the form of `Controls.keys`."""
    import pygame  # slow to import

    arrows = pygame.K_LEFT, pygame.K_RIGHT, pygame.K_UP, pygame.K_DOWN
    layouts = [(0, arrows)] + [
        (piece, tuple(map(ord, characters)))
        for piece, characters in enumerate(_CHARACTERS_BY_PIECE[:piece_count])
    ]
    digit_map: KeyMap = {
        (ord(name),): action for name, action in key_actions.items() if name.isdigit()
    }
    return digit_map | {
        (key_code,): int(key_actions[name]) + piece * len(key_actions)
        for piece, key_codes in layouts
        for name, key_code in zip(_KEY_NAMES, key_codes, strict=False)
        if name in key_actions
    }


def build_absolute_key_map(spec: GameSpec) -> KeyMap:
    """Map pygame key codes to the absolute actions of `spec`."""
    key_actions = load_view(spec).controls.keys
    return build_key_map(
        key_actions, piece_count=spec.count_actions(spec.rules()) // max(len(key_actions), 1)
    )
