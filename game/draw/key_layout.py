"""Maps keys to the actions of any Gymnasium action space. It does not import pygame."""

import string
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np
from gymnasium.spaces import Box, Discrete, MultiDiscrete, Space

from game.core.errors import ArenaError
from game.core.player import Action
from game.draw.key_labels import ARROW_LABELS, format_key, get_pad_key, parse_pad_key

type Chord = tuple[str, ...]  # the names of keys that are down together; empty if unbound

# The keys that the play and watch screens use, and their functions. No default layout has them.
RESERVED_KEYS = {
    "p": "pauses",
    "r": "starts again",
    "m": "mutes",
    "u": "undoes a move",
    "h": "gives a hint",
    "k": "opens this screen",
    "o": "shows the overlay",
    "t": "takes over from an agent",
    "b": "hands back to an agent",
}
# The reserved keys that a player may bind, by whether the game is turn-based. The function of each
# is not needed during a move, or has another key.
_OVERRIDABLE_KEYS = {True: "kot", False: "kothu"}

LETTERS_BY_ARROW = {"left": "a", "up": "w", "down": "s", "right": "d"}
ARROWS_BY_LETTER = {letter: arrow for arrow, letter in LETTERS_BY_ARROW.items()}
DIAGONALS = {"q": "up-left", "e": "up-right", "z": "down-left", "c": "down-right"}
KEYPAD_ARROWS = {"num4": "left", "num8": "up", "num2": "down", "num6": "right"}
_KEYPAD_DIAGONALS = dict(zip(("num7", "num9", "num1", "num3"), DIAGONALS.values(), strict=True))
_ALIASES = LETTERS_BY_ARROW | ARROWS_BY_LETTER
_LETTERS = [letter for letter in string.ascii_lowercase if letter not in RESERVED_KEYS]
# The keys that a default layout may contain.
DEFAULT_KEYS = frozenset([*string.digits, *_LETTERS, *ARROW_LABELS, "space", ".", ","])
# The keys that are assigned by default, in order.
SPARE_KEYS = (*"1234567890", *(letter for letter in _LETTERS if letter not in _ALIASES))
_BINDABLE_KEYS = DEFAULT_KEYS | {
    *";/[]'\\`+-",
    *(f"num{digit}" for digit in string.digits),
    *("tab", "lshift", "rshift", "insert", "delete", "home", "end", "pageup", "pagedown"),
}

_BOX_LEVEL_COUNT = 21


@dataclass(frozen=True)
class Command:
    """One input that the player can rebind."""

    caption: str  # unique within a layout
    chord: Chord
    value: Any = None  # the action, or the value of its component `index`
    index: int | None = None  # into the flattened action
    group: str = ""  # adjacent commands with the same group share a footer entry
    _: KW_ONLY
    name: str = ""  # the key in the settings; the default is `caption`
    direction: str = ""  # such as "left" or "up-left"
    seat: int = 0  # the index of the player, where several share the keyboard
    pad_chord: Chord = ()  # rebinding leaves it unchanged

    def get_direction(self) -> str:
        """Return `direction`, or else the caption if that is the name of an arrow key."""
        caption = self.caption.lower()
        return self.direction or (caption if caption in ARROW_LABELS else "")


# The commands of a layout in which the player selects an action, and then plays it.
DECREASE, INCREASE, PREVIOUS, NEXT, SUBMIT = "Lower", "Higher", "Previous", "Next", "Play it"
PICKER_COMMANDS = (
    Command(PREVIOUS, ("left",), group="Choose an action"),
    Command(INCREASE, ("up",), group="Choose an action"),
    Command(DECREASE, ("down",), group="Choose an action"),
    Command(NEXT, ("right",), group="Choose an action"),
    Command(SUBMIT, ("space",)),
)


@dataclass(frozen=True)
class KeyLayout:
    commands: tuple[Command, ...]
    is_turn_based: bool
    idle_actions: tuple[Action, ...] = ()  # played in rotation while no key is down, in real time
    is_picker: bool = False  # `commands` are PICKER_COMMANDS
    player_count: int = 1

    def resolve_key(self, key: str) -> str | None:
        """Return the bound key that `key` stands for.

        Unless they are bound, the keypad stands for directions or else digits, and a single
        player's arrows and WASD stand for each other, or for the command in their direction.
        """
        bound_keys = {name for c in self.commands for name in (*c.chord, *c.pad_chord)}
        return next((name for name in self._list_candidates(key) if name in bound_keys), None)

    def match_commands(self, keys: Sequence[str]) -> list[Command]:
        """Return the commands whose chords are in `keys`: longer chords and later keys last."""
        matches = [
            ((len(chord), max(map(keys.index, chord))), command)
            for command in self.commands
            for chord in (command.chord, command.pad_chord)
            if chord and set(chord) <= set(keys)
        ]
        return [command for _, command in sorted(matches, key=lambda match: match[0])]

    def get_action(self, keys: Sequence[str], move: int = 0) -> Action:
        """Return the action while `keys`, in the order of their presses, are down."""
        action = self.idle_actions[move % len(self.idle_actions)]
        for command in self.match_commands(keys):
            if command.index is None:
                action = command.value
            else:
                action = np.array(action)
                action.flat[command.index] = command.value
        return action

    def rebind_command(self, index: int, chord: Chord) -> Self:
        """Bind `chord` to the command at `index`. A command that had `chord` gets the old one."""
        for key in chord:
            if not self._is_bindable(key):
                reason = RESERVED_KEYS.get(key, "belongs to the window")
                raise ArenaError(f"{format_key(key)} {reason}. Press another key.")
        target = self.commands[index]

        def rebind(command: Command) -> Command:
            if command is target:
                return replace(command, chord=chord)
            return replace(command, chord=target.chord) if {*command.chord} == {*chord} else command

        return replace(self, commands=tuple(map(rebind, self.commands)))

    def get_bindings(self) -> dict[str, list[str]]:
        """Return the stored form of the chords."""
        return {command.name or command.caption: list(command.chord) for command in self.commands}

    def apply_bindings(self, bindings: Any) -> Self:
        """Apply a stored result of `get_bindings`, ignoring entries that are no longer valid."""
        layout = self
        for index, command in enumerate(self.commands if isinstance(bindings, Mapping) else ()):
            stored = bindings.get(command.name or command.caption)
            chord = tuple(map(str, stored)) if isinstance(stored, list) else ()
            is_playable = len(chord) == 1 or (chord and self.allows_chords)
            if is_playable and all(map(layout._is_bindable, chord)):
                layout = layout.rebind_command(index, chord)
        return layout

    @property
    def allows_chords(self) -> bool:
        """Whether a command may need several keys. Only keys that act while held can combine."""
        return bool(self.idle_actions) and not (self.is_turn_based or self.is_picker)

    def _is_bindable(self, key: str) -> bool:
        return (
            key in _BINDABLE_KEYS
            or key in tuple(_OVERRIDABLE_KEYS[self.is_turn_based])
            or any(key in command.chord for command in self.commands)
        )

    def _list_candidates(self, key: str) -> list[str]:
        """Return the keys that `key` may stand for, best first."""
        if pad_key := parse_pad_key(key):
            seat, control = pad_key[0] % self.player_count, pad_key[1]
            return [get_pad_key(seat, control)] + [
                c.pad_chord[0]
                for c in self.commands
                if (c.seat, c.direction, len(c.pad_chord)) == (seat, control, 1)
            ]
        alias = (KEYPAD_ARROWS | _KEYPAD_DIAGONALS).get(key, key)
        candidates = [key, alias]
        if self.player_count == 1:
            candidates.append(_ALIASES.get(alias, alias))
            candidates += [
                command.chord[0]
                for command in self.commands
                if command.get_direction() in candidates and len(command.chord) == 1
            ]
        return [*candidates, key.removeprefix("num")]


def get_component_levels(space: Space) -> list[Sequence[Any]]:
    """Return the ascending values that a player can select for each component of an action."""
    if isinstance(space, Discrete):
        return [range(space.n)]
    if isinstance(space, MultiDiscrete):
        counts = zip(space.start.flat, space.nvec.flat, strict=True)
        return [range(start, start + count) for start, count in counts]
    if isinstance(space, Box):
        low, high = get_finite_bounds(space)
        levels = np.linspace(low, high, _BOX_LEVEL_COUNT, axis=1).astype(space.dtype)
        return [np.unique(row).tolist() for row in levels]
    return [range(2)] * int(np.prod(space.shape or ()))


def get_finite_bounds(space: Box) -> tuple[np.ndarray, np.ndarray]:
    """Return the flattened bounds. An infinite one is replaced by -1 or 1, if that is in range."""
    low, high = space.low.ravel().astype(float), space.high.ravel().astype(float)
    low = np.where(np.isfinite(low), low, np.minimum(high - 1, -1))
    return low, np.where(np.isfinite(high), high, np.maximum(low + 1, 1))


def get_neutral_action(space: Space) -> Action:
    """Return the action of `space` that is nearest to zero."""
    if isinstance(space, Discrete):
        return 0
    values = [np.clip(0, levels[0], levels[-1]) for levels in get_component_levels(space)]
    return np.array(values, space.dtype).reshape(space.shape or ())
