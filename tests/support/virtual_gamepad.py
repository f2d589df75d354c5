"""A virtual gamepad inside SDL, whose input passes through SDL's own controller mapping."""

import ctypes
from pathlib import Path

_TYPE_GAME_CONTROLLER, _AXIS_COUNT, _BUTTON_COUNT = 1, 6, 15


def find_sdl_library():
    """Return the SDL library that pygame has loaded, or None except on Linux."""
    maps = Path("/proc/self/maps")
    lines = maps.read_text().splitlines() if maps.exists() else []
    paths = [line[line.index("/") :] for line in lines if "/libSDL2-2" in line]
    return ctypes.CDLL(paths[0]) if paths else None


class VirtualGamepad:
    """SDL reports each change at the next poll of its event queue."""

    def __init__(self):
        self._sdl = sdl = find_sdl_library()
        sdl.SDL_JoystickOpen.restype = ctypes.c_void_p
        index = sdl.SDL_JoystickAttachVirtual(_TYPE_GAME_CONTROLLER, _AXIS_COUNT, _BUTTON_COUNT, 0)
        self._joystick = ctypes.c_void_p(sdl.SDL_JoystickOpen(index))
        self._instance_id = sdl.SDL_JoystickInstanceID(self._joystick)

    def set_button(self, button, is_down):
        self._sdl.SDL_JoystickSetVirtualButton(self._joystick, button, int(is_down))

    def set_axis(self, axis, value):
        self._sdl.SDL_JoystickSetVirtualAxis(self._joystick, axis, value)

    def disconnect(self):
        sdl = self._sdl
        instance_ids = map(sdl.SDL_JoystickGetDeviceInstanceID, range(sdl.SDL_NumJoysticks()))
        sdl.SDL_JoystickDetachVirtual(list(instance_ids).index(self._instance_id))
        sdl.SDL_JoystickClose(self._joystick)
