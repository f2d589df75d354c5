"""Converts between key names, such as "left", and the labels that players read, such as "←"."""

import re
import string
from collections.abc import Iterable, Sequence

ARROW_LABELS = {"left": "←", "up": "↑", "down": "↓", "right": "→"}
# A gamepad's controls, beside the directions of its d-pad and left stick.
PAD_LABELS = {
    "a": "Ⓐ",
    "b": "Ⓑ",
    "x": "Ⓧ",
    "y": "Ⓨ",
    "lb": "LB",
    "rb": "RB",
    "lt": "LT",
    "rt": "RT",
    "ls": "LS",
    "rs": "RS",
    "start": "Start",
    "select": "Select",
    **{f"stick-{direction}": f"R{arrow}" for direction, arrow in ARROW_LABELS.items()},
}
_SPECIAL_LABELS = ARROW_LABELS | {
    "lshift": "LShift",
    "rshift": "RShift",
    "pageup": "PageUp",
    "pagedown": "PageDown",
}
_MAX_LABEL_KEYS = 8
_MAX_ORDERED_KEYS = 4


def get_pad_key(pad_index: int, control: str) -> str:
    """Return the key name of `control` on the gamepad with the zero-based `pad_index`."""
    return f"pad{pad_index}:{control}"


def parse_pad_key(key: str) -> tuple[int, str] | None:
    """Return the arguments of `get_pad_key`, or None if `key` is on the keyboard."""
    match = re.fullmatch(r"pad(\d+):(.+)", key)
    return (int(match[1]), match[2]) if match else None


def is_pad_label(label: str) -> bool:
    """Return whether `label` names a gamepad's button, or a gamepad, as in "Pad2"."""
    return any(
        word in PAD_LABELS.values() or re.fullmatch(r"Pad\d", word) for word in label.split()
    )


def format_key(key: str) -> str:
    if pad_key := parse_pad_key(key):
        return (ARROW_LABELS | PAD_LABELS)[pad_key[1]]
    return _SPECIAL_LABELS.get(key, key.capitalize())


def format_chord(chord: Sequence[str]) -> str:
    return " + ".join(map(format_key, chord))


def format_keys(keys: Iterable[str]) -> str:
    """Return one short label for all of `keys`, such as "←↑↓→" or "1–6"."""
    labels = list(dict.fromkeys(map(format_key, keys)))
    arrows = "".join(arrow for arrow in ARROW_LABELS.values() if arrow in labels)
    others = [label for label in labels if label not in ARROW_LABELS.values()]
    if arrows and others and len(labels) <= _MAX_ORDERED_KEYS:
        return " ".join(labels)
    if len(others) > 2 and "123456789".startswith("".join(others)):
        others = [f"1–{others[-1]}"]
    elif len(others) > _MAX_LABEL_KEYS:
        others = [*others[:3], "…", others[-1]]
    return " ".join(filter(None, [arrows, *others]))


def parse_key_label(label: str) -> list[str]:
    """Return the names of the keys in a `label` such as "Enter", "↑↓", "Q E Z C" or "1–5"."""
    directions = {arrow: direction for direction, arrow in ARROW_LABELS.items()}
    keys: list[str] = []
    for word in label.split():
        if set(word) <= directions.keys():
            keys += map(directions.__getitem__, word)
        elif match := re.fullmatch("([0-9])[–-]([0-9])", word):
            keys += string.digits[int(match[1]) : int(match[2]) + 1]
        else:
            keys.append(word.lower())
    return keys
