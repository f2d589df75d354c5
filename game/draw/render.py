"""A game's view as Gymnasium's `rgb_array` and `human` render modes."""

import os
from typing import Any
from weakref import WeakSet

import numpy as np
import pygame

from game.core.errors import ArenaError
from game.core.spec import GameSpec
from game.draw.effects import ANIMATION_END
from game.draw.sprites import load_sprite
from game.draw.view_loading import load_view

LONG_SIDE_PIXELS = 640

_renderers_with_windows: WeakSet[Renderer] = WeakSet()


def _close_windows() -> None:
    """Release all windows after a display shutdown, before SDL reuses their handles."""
    for renderer in list(_renderers_with_windows):
        renderer.close()


def _is_valid_window(window: pygame.Window) -> bool:
    """Return False after `pygame.display.quit()`, which Gymnasium's envs call in `close()`."""
    try:
        return window.id != 0
    except pygame.error:
        return False


class Renderer:
    def __init__(self, spec: GameSpec) -> None:
        self._spec = spec
        self._view = load_view(spec)
        self._window: pygame.Window | None = None
        self._is_closed_by_user = False
        self._clock = pygame.Clock()

    def render_frame(self, state: Any) -> np.ndarray:
        """Return `state` as an RGB array of shape (height, width, 3) and dtype uint8."""
        surface = pygame.Surface(self._get_frame_size(state), depth=32)
        self._view.draw(surface, state, state, ANIMATION_END)
        pixels = np.frombuffer(pygame.image.tobytes(surface, "RGB"), np.uint8)
        return pixels.reshape(surface.height, surface.width, 3).copy()

    def show(self, state: Any) -> None:
        """Draw `state` in a window at `watching_pace`, unless the user has closed the window."""
        if self._is_closed_by_user:
            return
        if self._window is not None and not _is_valid_window(self._window):
            _close_windows()
        window = self._window = self._window or self._open_window(state)
        # All other events stay queued for the caller's event loop.
        for event in pygame.event.get(pygame.WINDOWCLOSE):
            if getattr(event, "window", None) is window:
                self._is_closed_by_user = True
            else:
                pygame.event.post(event)
        if self._is_closed_by_user:
            self.close()
            return
        self._view.draw(window.get_surface(), state, state, ANIMATION_END)
        window.flip()
        self._clock.tick(self._spec.watching_pace)

    def close(self) -> None:
        """Close only this window: others in the process may still be using pygame."""
        if self._window is not None:
            self._window.destroy()
            self._window = None

    def _get_frame_size(self, state: Any) -> tuple[int, int]:
        aspect = self._view.get_aspect_ratio(state)
        # Video encoders require even dimensions.
        width, height = (
            2 * round(LONG_SIDE_PIXELS / 2 * min(ratio, 1)) for ratio in (aspect, 1 / aspect)
        )
        return width, height

    def _open_window(self, state: Any) -> pygame.Window:
        pygame.display.init()
        # With no display SDL falls back to a driver whose windows are invisible.
        if pygame.display.get_driver() == "offscreen" and not os.environ.get("SDL_VIDEODRIVER"):
            raise ArenaError('There is no display to draw on. Use render_mode="rgb_array".')
        window = pygame.Window(self._spec.title, self._get_frame_size(state), resizable=True)
        window.set_icon(load_sprite("icon", 64))
        _renderers_with_windows.add(self)
        pygame.register_quit(_close_windows)
        return window
