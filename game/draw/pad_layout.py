"""Assigns a gamepad's controls to a game's commands."""

from collections.abc import Sequence
from dataclasses import replace

from game.draw.key_labels import ARROW_LABELS, get_pad_key
from game.draw.key_layout import ARROWS_BY_LETTER, Command

# Each diagonal is on the shoulder button or trigger at that corner of the gamepad.
_DIAGONAL_CONTROLS = {"up-left": "lb", "up-right": "rb", "down-left": "lt", "down-right": "rt"}
# In order of assignment. B, Y, Start and Select belong to the window.
_SPARE_CONTROLS = (
    *("a", "x", "lb", "rb", "lt", "rt"),
    *ARROW_LABELS,
    *(f"stick-{direction}" for direction in ARROW_LABELS),
    *("ls", "rs"),
)


def assign_pad_controls(commands: Sequence[Command], pad_index: int = 0) -> tuple[Command, ...]:
    """Set each `pad_chord` from the default `chord`. It stays empty if no control is left."""
    keys = list(dict.fromkeys(key for command in commands for key in command.chord))
    directions = {c.chord[0]: c.get_direction() for c in commands if len(c.chord) == 1}
    has_arrows = not ARROW_LABELS.keys().isdisjoint(keys)
    preferences = [(key, key) for key in keys if key in ARROW_LABELS]
    preferences += [(key, _DIAGONAL_CONTROLS.get(name, name)) for key, name in directions.items()]
    preferences += [
        (letter, f"stick-{arrow}" if has_arrows else arrow)
        for letter, arrow in ARROWS_BY_LETTER.items()
        if letter in keys
    ]
    preferences += [(key, control) for key in keys for control in _SPARE_CONTROLS]
    controls: dict[str, str] = {}
    for key, control in preferences:
        if control and key not in controls and control not in controls.values():
            controls[key] = control
    return tuple(
        replace(
            command, pad_chord=tuple(get_pad_key(pad_index, controls[k]) for k in command.chord)
        )
        if controls.keys() >= set(command.chord)
        else command
        for command in commands
    )
