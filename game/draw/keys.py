"""Key names that are independent of the keyboard layout."""

import re
import string
from functools import cache

import pygame

from game.draw.key_labels import ARROW_LABELS
from game.draw.key_layout import ARROWS_BY_LETTER

DIRECTIONS = {arrow: arrow for arrow in ARROW_LABELS} | ARROWS_BY_LETTER

_ALPHANUMERIC_NAMES = {
    getattr(pygame, f"KSCAN_{character.upper()}"): character
    for character in string.ascii_lowercase + string.digits
}
_SCANCODE_NAMES = _ALPHANUMERIC_NAMES | {
    # The keypad's scancodes do not depend on Num Lock.
    **{getattr(pygame, f"KSCAN_KP_{digit}"): f"num{digit}" for digit in string.digits},
    pygame.KSCAN_LEFT: "left",
    pygame.KSCAN_RIGHT: "right",
    pygame.KSCAN_UP: "up",
    pygame.KSCAN_DOWN: "down",
    pygame.KSCAN_RETURN: "enter",
    pygame.KSCAN_KP_ENTER: "enter",
    pygame.KSCAN_ESCAPE: "esc",
    pygame.KSCAN_SPACE: "space",
    pygame.KSCAN_TAB: "tab",
    pygame.KSCAN_BACKSPACE: "backspace",
    pygame.KSCAN_LSHIFT: "lshift",
    pygame.KSCAN_RSHIFT: "rshift",
    pygame.KSCAN_INSERT: "insert",
    pygame.KSCAN_DELETE: "delete",
    pygame.KSCAN_PAGEUP: "pageup",
    pygame.KSCAN_PAGEDOWN: "pagedown",
    pygame.KSCAN_HOME: "home",
    pygame.KSCAN_END: "end",
    pygame.KSCAN_F11: "f11",
    pygame.KSCAN_PERIOD: ".",
    pygame.KSCAN_COMMA: ",",
    pygame.KSCAN_SEMICOLON: ";",
    pygame.KSCAN_APOSTROPHE: "'",
    pygame.KSCAN_SLASH: "/",
    pygame.KSCAN_BACKSLASH: "\\",
    pygame.KSCAN_LEFTBRACKET: "[",
    pygame.KSCAN_RIGHTBRACKET: "]",
    pygame.KSCAN_GRAVE: "`",
    pygame.KSCAN_EQUALS: "+",
    pygame.KSCAN_KP_PLUS: "+",
    pygame.KSCAN_MINUS: "-",
    pygame.KSCAN_KP_MINUS: "-",
}
# These keys are identified by scancode. The others, such as M for mute, are identified by
# character, and by scancode only if the layout lacks that character. 6 to 0 are among the others
# because AZERTY has the "-" shortcut on its 6 key.
_POSITIONAL_KEYS = frozenset("wasdqezc12345")
_CHARACTERS = frozenset(name for name in _SCANCODE_NAMES.values() if len(name) == 1)
# The parts of a label that name keys whose characters depend on the layout.
_CHARACTER_LABEL = re.compile(r"(?<!\S)(WASD|[A-Z.;'/\\\[\]`-])(?!\S)")
_ACCENTED_LETTERS = "àäåæçèìñòöøùü"
_SCANCODES = {name: code for code, name in _ALPHANUMERIC_NAMES.items()}


def get_key_name(event: pygame.Event) -> str | None:
    return _resolve_key_name(event.scancode, chr(event.key) if 0 < event.key < 128 else "")


def get_control_key_name(event: pygame.Event) -> str:
    """Return the name of a key pressed with Ctrl. It goes by letter, as in other programs."""
    is_letter = pygame.K_a <= event.key <= pygame.K_z
    name = chr(event.key) if is_letter else _SCANCODE_NAMES.get(event.scancode, "")
    return f"shift+{name}" if event.mod & pygame.KMOD_SHIFT else name


def localize_key_label(label: str) -> str:
    """Translate a QWERTY `label` such as "Q E Z C" to the active keyboard layout."""

    def localize_word(match: re.Match[str]) -> str:
        return "".join(_get_key_labels().get(key.lower(), key) for key in match[0]).upper()

    return _CHARACTER_LABEL.sub(localize_word, label)


def clear_layout_cache() -> None:
    _get_layout_characters.cache_clear()
    _get_key_labels.cache_clear()


def _resolve_key_name(scancode: int, character: str) -> str | None:
    positional_name = _SCANCODE_NAMES.get(scancode)
    if positional_name in _POSITIONAL_KEYS:
        return positional_name
    # A shortcut whose character is on a positional key, as R is on Colemak, swaps with that key.
    for _ in _POSITIONAL_KEYS:
        character = (
            _get_layout_characters().get(_SCANCODES[character], "")
            if character in _POSITIONAL_KEYS
            else character
        )
    return character if character in _CHARACTERS else positional_name


@cache
def _get_layout_characters() -> dict[int, str]:
    """Return the character of each scancode. A non-Latin layout has few entries."""
    if not pygame.display.get_init():
        return {}
    # pygame has no keycode-to-scancode function, but ScancodeWrapper converts its indices.
    scancodes = pygame.key.ScancodeWrapper(range(512))  # type: ignore[arg-type]
    return {
        scancodes[ord(character)]: character
        for character in string.ascii_lowercase + string.punctuation + _ACCENTED_LETTERS
    }


@cache
def _get_key_labels() -> dict[str | None, str]:
    """Return the character on the key of each name, preferring the character equal to it."""
    names = {
        character: _resolve_key_name(scancode, character)
        for scancode, character in _get_layout_characters().items()
        if scancode
    }
    labels = {name: character for character, name in names.items()}
    return labels | {name: name for character, name in names.items() if character == name}
