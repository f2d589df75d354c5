"""Opens gamepads through SDL's controller API, and reports their controls as key presses."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import Protocol

import pygame
from pygame._sdl2 import controller

from game.draw.key_labels import ARROW_LABELS, get_pad_key
from game.runtime.stderr import suppress_stderr
from game.ui.stick import StickMode, exceeds_threshold, get_stick_directions

REPEAT_DELAY_SECONDS, REPEAT_INTERVAL_SECONDS = 0.35, 0.09
AXIS_MAX = 32_767
BUTTON_NAMES = {
    pygame.CONTROLLER_BUTTON_A: "a",
    pygame.CONTROLLER_BUTTON_B: "b",
    pygame.CONTROLLER_BUTTON_X: "x",
    pygame.CONTROLLER_BUTTON_Y: "y",
    pygame.CONTROLLER_BUTTON_BACK: "select",
    pygame.CONTROLLER_BUTTON_START: "start",
    pygame.CONTROLLER_BUTTON_LEFTSHOULDER: "lb",
    pygame.CONTROLLER_BUTTON_RIGHTSHOULDER: "rb",
    pygame.CONTROLLER_BUTTON_LEFTSTICK: "ls",
    pygame.CONTROLLER_BUTTON_RIGHTSTICK: "rs",
    pygame.CONTROLLER_BUTTON_DPAD_LEFT: "left",
    pygame.CONTROLLER_BUTTON_DPAD_RIGHT: "right",
    pygame.CONTROLLER_BUTTON_DPAD_UP: "up",
    pygame.CONTROLLER_BUTTON_DPAD_DOWN: "down",
}
TRIGGER_NAMES = {
    pygame.CONTROLLER_AXIS_TRIGGERLEFT: "lt",
    pygame.CONTROLLER_AXIS_TRIGGERRIGHT: "rt",
}
# The prefix of each stick's direction names, and its x and y axes.
_STICK_AXES = {
    "": (pygame.CONTROLLER_AXIS_LEFTX, pygame.CONTROLLER_AXIS_LEFTY),
    "stick-": (pygame.CONTROLLER_AXIS_RIGHTX, pygame.CONTROLLER_AXIS_RIGHTY),
}


class GamepadListener(Protocol):
    def press_key(self, key: str) -> None:
        """Called when `key` goes down, and again for each auto-repeat."""

    def release_key(self, key: str) -> None: ...

    def get_stick_mode(self) -> StickMode: ...

    def on_pad_connected(self, pad_index: int) -> None: ...

    def on_pad_disconnected(self, pad_index: int) -> None: ...


@dataclass
class _Gamepad:
    index: int
    device: controller.Controller | None = None
    buttons: set[str] = field(default_factory=set)  # the buttons and triggers that are down
    axes: dict[int, float] = field(default_factory=dict)
    moved_axes: set[int] = field(default_factory=set)  # since the sticks were last read
    directions: dict[str, list[str]] = field(default_factory=dict)  # by stick prefix
    held_controls: list[str] = field(default_factory=list)  # as reported, oldest first
    repeat_seconds: float = 0  # until the newest held control repeats


class Gamepads:
    """Each gamepad takes the lowest free index, so one that is reconnected keeps its player."""

    def __init__(self, listener: GamepadListener) -> None:
        self._listener = listener
        self._pads: dict[int, _Gamepad] = {}  # by SDL instance id
        self._is_open = False

    def open(self) -> None:
        """Start SDL's controller subsystem, once. It sends an event for each connected device."""
        if not self._is_open:
            self._is_open = True
            os.environ.setdefault("SDL_JOYSTICK_ALLOW_BACKGROUND_EVENTS", "0")
            with suppress(pygame.error), suppress_stderr():
                controller.init()

    def close(self) -> None:
        for pad in self._pads.values():
            if pad.device:
                pad.device.quit()
        self._pads.clear()

    def handle_event(self, event: pygame.Event) -> None:
        match event.type:
            case pygame.CONTROLLERDEVICEADDED:
                self._open_device(event.device_index)
            case pygame.CONTROLLERDEVICEREMOVED if pad := self._pads.pop(event.instance_id, None):
                self._release_controls(pad)
                if pad.device:
                    pad.device.quit()
                self._listener.on_pad_disconnected(pad.index)
            case pygame.CONTROLLERBUTTONDOWN | pygame.CONTROLLERBUTTONUP:
                if name := BUTTON_NAMES.get(event.button):
                    is_down = event.type == pygame.CONTROLLERBUTTONDOWN
                    self._set_button(self._get_pad(event.instance_id), name, is_down)
            case pygame.CONTROLLERAXISMOTION:
                self._move_axis(
                    self._get_pad(event.instance_id), event.axis, event.value / AXIS_MAX
                )

    def update(self, elapsed_seconds: float) -> None:
        """Read the sticks that have moved, and repeat a held direction."""
        for pad in self._pads.values():
            pad.repeat_seconds -= elapsed_seconds
            if pad.moved_axes:
                self._read_sticks(pad)
            if pad.repeat_seconds <= 0 and (control := _get_repeating_control(pad)):
                pad.repeat_seconds = REPEAT_INTERVAL_SECONDS
                self._listener.press_key(get_pad_key(pad.index, control))

    def release_all(self) -> None:
        """Release every control. SDL sends no events while the window lacks the input focus."""
        for pad in self._pads.values():
            self._release_controls(pad)

    def _open_device(self, device_index: int) -> None:
        with suppress(pygame.error, IndexError):  # it may have been disconnected again
            device = controller.Controller(device_index)
            pad = self._get_pad(device.as_joystick().get_instance_id())
            if not pad.device:
                pad.device = device
                self._listener.on_pad_connected(pad.index)

    def _get_pad(self, instance_id: int) -> _Gamepad:
        if instance_id not in self._pads:
            used_indices = {pad.index for pad in self._pads.values()}
            self._pads[instance_id] = _Gamepad(next(i for i in count() if i not in used_indices))
        return self._pads[instance_id]

    def _set_button(self, pad: _Gamepad, name: str, is_down: bool) -> None:
        (pad.buttons.add if is_down else pad.buttons.discard)(name)
        self._report_changes(pad)

    def _move_axis(self, pad: _Gamepad, axis: int, value: float) -> None:
        if name := TRIGGER_NAMES.get(axis):
            self._set_button(pad, name, exceeds_threshold(value, name in pad.buttons))
            return
        # Each axis has its own event, so a stick is read only once its sample is complete: at the
        # next frame, or when an axis moves again. Otherwise a diagonal would start as a straight.
        if axis in pad.moved_axes:
            self._read_sticks(pad)
        pad.axes[axis] = value
        pad.moved_axes.add(axis)

    def _read_sticks(self, pad: _Gamepad) -> None:
        pad.moved_axes.clear()
        mode = self._listener.get_stick_mode()
        for prefix, axes in _STICK_AXES.items():
            x, y = (pad.axes.get(axis, 0) for axis in axes)
            pad.directions[prefix] = get_stick_directions(
                x, y, pad.directions.get(prefix, []), mode
            )
        self._report_changes(pad)

    def _release_controls(self, pad: _Gamepad) -> None:
        for state in (pad.buttons, pad.axes, pad.moved_axes, pad.directions):
            state.clear()
        self._report_changes(pad)

    def _report_changes(self, pad: _Gamepad) -> None:
        """Report the controls that changed. The d-pad and the left stick share their names."""
        controls = pad.buttons.union(
            prefix + name for prefix, names in pad.directions.items() for name in names
        )
        for control in sorted(set(pad.held_controls) - controls):
            pad.held_controls.remove(control)
            pad.repeat_seconds = REPEAT_DELAY_SECONDS
            self._listener.release_key(get_pad_key(pad.index, control))
        for control in sorted(controls.difference(pad.held_controls)):
            pad.held_controls.append(control)
            pad.repeat_seconds = REPEAT_DELAY_SECONDS
            self._listener.press_key(get_pad_key(pad.index, control))


def _get_repeating_control(pad: _Gamepad) -> str | None:
    return next((name for name in reversed(pad.held_controls) if name in ARROW_LABELS), None)
