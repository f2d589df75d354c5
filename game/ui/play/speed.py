"""The label and key bindings of a playback speed."""

from game.control.speed import PlaybackSpeed
from game.ui.widgets.controls import KeyBinding


def format_speed(speed: PlaybackSpeed) -> str:
    if speed.is_paused:
        return "Paused"
    return "As fast as it goes" if speed.factor is None else f"Speed {speed.factor:g}×"


def create_pause_binding(speed: PlaybackSpeed) -> KeyBinding:
    return KeyBinding(
        "Space", "Play" if speed.is_paused else "Pause", speed.toggle_pause, alternate_keys=("p",)
    )


def create_speed_bindings(speed: PlaybackSpeed) -> list[KeyBinding]:
    return [
        KeyBinding("-", "Slower", lambda: speed.change_factor(-1)),
        KeyBinding("+", "Faster", lambda: speed.change_factor(1)),
    ]
