"""Derives a gamepad's shortcuts, footer and action menu from any scene's key bindings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from game.draw.key_labels import ARROW_LABELS, PAD_LABELS, format_key, is_pad_label, parse_key_label
from game.ui.context import MENU_BUTTONS
from game.ui.widgets.base import Callback, Widget
from game.ui.widgets.controls import Button, KeyBinding

ACTION_MENU_BUTTON = "y"
# Each button takes the first of its keys that the scene lists.
_PREFERRED_KEYS = {
    "x": ("u", "backspace", "space"),
    "lb": ("-", "q", "pageup", "shift"),
    "rb": ("+", "e", "pagedown", "tab", "end"),
    "select": ("h", "tab"),
    "start": ("start", "p"),
}


@dataclass(frozen=True)
class Shortcut:
    """One action that a scene lists. Without an `action`, the scene handles `key` itself."""

    key: str
    caption: str
    action: Callback | None
    alternate_keys: tuple[str, ...] = ()


def list_shortcuts(
    bindings: Sequence[KeyBinding], widgets: Sequence[Widget] = ()
) -> list[Shortcut]:
    """Return the actions in `bindings` that neither the d-pad, A nor B performs.

    Of several keys in one binding, each is named after the button in `widgets` that displays it.
    """
    captions = {w.shortcut.lower(): w.caption for w in widgets if isinstance(w, Button)}
    shortcuts = []
    for binding in bindings:
        if is_pad_label(binding.label) and not binding.action:
            continue
        keys = parse_key_label(binding.label)[: 1 if binding.action else None]
        shortcuts += [
            Shortcut(
                key,
                captions.get(key, f"{binding.caption}: {format_key(key)}")
                if len(keys) > 1
                else binding.caption,
                binding.action,
                binding.alternate_keys,
            )
            for key in keys
            if key not in ARROW_LABELS and key not in MENU_BUTTONS
        ]
    return shortcuts


def assign_buttons(
    bindings: Sequence[KeyBinding], is_available: Callable[[str], bool]
) -> dict[str, Shortcut]:
    """Return the shortcut of each button for which `is_available` is true, if it has one."""
    unassigned = list_shortcuts(bindings)
    assignments: dict[str, Shortcut] = {}
    for button, keys in _PREFERRED_KEYS.items():
        matches = [s for key in keys for s in unassigned if key in (s.key, *s.alternate_keys)]
        if matches and is_available(button):
            assignments[button] = matches[0]
            unassigned.remove(matches[0])
    if is_available("x") and (first := next((s for s in unassigned if s.action), None)):
        assignments.setdefault("x", first)
    for binding in bindings:
        if "p" in binding.alternate_keys:
            assignments.setdefault("start", Shortcut("p", binding.caption, binding.action))
    return assignments


def relabel_bindings(
    bindings: Sequence[KeyBinding], assignments: dict[str, Shortcut]
) -> list[KeyBinding]:
    """Label `bindings` with gamepad buttons, and omit those that have none."""
    buttons = {shortcut.key: button for button, shortcut in assignments.items()} | MENU_BUTTONS
    relabeled = []
    for binding in bindings:
        keys = parse_key_label(binding.label)
        if is_pad_label(binding.label) or ARROW_LABELS.keys() >= set(keys):
            relabeled.append(binding)
        elif labels := [
            ARROW_LABELS.get(key) or PAD_LABELS[buttons[key]]
            for key in keys
            if key in ARROW_LABELS or key in buttons
        ]:
            relabeled.append(replace(binding, label=" ".join(labels)))
    return relabeled
