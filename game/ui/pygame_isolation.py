"""Keeps an env's own pygame calls from disturbing the window.

Envs assume that they own pygame: they open a display, drain the event queue, sleep to hold a frame
rate, and call `quit` in `close()` or `__del__`, on any thread. The window uses `pygame.Window`,
and the two originals below, so the module-level functions are replaced while it is open.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pygame

get_events, Clock = pygame.event.get, pygame.Clock

_IGNORED_FUNCTIONS = {
    pygame: ("quit",),
    pygame.display: ("quit", "flip", "update", "set_caption", "set_icon", "toggle_fullscreen"),
    pygame.event: ("pump", "clear", "peek", "set_blocked", "set_allowed", "set_grab"),
    pygame.font: ("quit",),
    pygame.mixer: ("quit",),
    pygame.mouse: ("set_visible",),
    pygame.time: ("delay", "wait"),
}


class _UnthrottledClock:
    def __init__(self) -> None:
        self._clock = Clock()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._clock, name)

    def tick(self, framerate: float = 0) -> int:
        return self._clock.tick()

    tick_busy_loop = tick


class _OffscreenDisplay:
    def __init__(self) -> None:
        self._surface: pygame.Surface | None = None

    def set_mode(self, size: Any = (0, 0), *args: Any, **kwargs: Any) -> pygame.Surface:
        self._surface = pygame.Surface(size if all(size) else (640, 480), depth=32)
        return self._surface

    def get_surface(self) -> pygame.Surface | None:
        return self._surface


@contextmanager
def isolate_pygame() -> Iterator[None]:
    display = _OffscreenDisplay()
    replacements: dict[tuple[Any, str], Any] = {
        (module, name): lambda *args, **kwargs: 0
        for module, names in _IGNORED_FUNCTIONS.items()
        for name in names
    }
    replacements |= {
        (pygame.display, "set_mode"): display.set_mode,
        (pygame.display, "get_surface"): display.get_surface,
        (pygame.event, "get"): lambda *args, **kwargs: [],
        (pygame.event, "poll"): lambda: pygame.Event(pygame.NOEVENT),
        (pygame.event, "wait"): lambda timeout=0: pygame.Event(pygame.NOEVENT),
        (pygame.time, "Clock"): _UnthrottledClock,
        (pygame, "Clock"): _UnthrottledClock,
    }
    originals = {target: getattr(*target) for target in replacements}
    video_driver = os.environ.get("SDL_VIDEODRIVER")
    try:
        os.environ["SDL_VIDEODRIVER"] = "dummy"  # so that envs in worker processes open no window
        for (module, name), replacement in replacements.items():
            setattr(module, name, replacement)
        yield
    finally:
        for (module, name), original in originals.items():
            setattr(module, name, original)
        os.environ.pop("SDL_VIDEODRIVER", None)
        if video_driver is not None:
            os.environ["SDL_VIDEODRIVER"] = video_driver
