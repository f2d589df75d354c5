"""A thread-safe LRU cache of rendered surfaces."""

import time
from collections.abc import Callable, Hashable
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from threading import Lock

import pygame
from cachetools import LRUCache

# The limit is in bytes, not entries, because surface sizes scale with the window.
_MIN_BYTES, _MAX_BYTES = 24 * 2**20, 48 * 2**20


def _count_bytes(surface: pygame.Surface) -> int:
    return surface.get_pitch() * surface.height


def _make_entries(max_bytes: int) -> LRUCache[Hashable, pygame.Surface]:
    # LRUCache rejects a value above its limit. Clamping makes it evict all other entries instead.
    return LRUCache(max_bytes, getsizeof=lambda surface: min(_count_bytes(surface), max_bytes))


class SurfaceCache:
    def __init__(self, max_bytes: int = _MIN_BYTES) -> None:
        self.entries = _make_entries(max_bytes)
        self.lock = Lock()  # video export draws on another thread

    def fit_to_window(self, window: pygame.Surface) -> None:
        """Set the limit to twice the size of `window`, which a race of long snakes needs."""
        max_bytes = min(max(2 * _count_bytes(window), _MIN_BYTES), _MAX_BYTES)
        if max_bytes != self.entries.maxsize:
            with self.lock:
                self.entries = _make_entries(max_bytes)


surface_cache = SurfaceCache()


class RenderDeferred(BaseException):
    """Aborts a drawing whose surface must wait for the next frame. It is not an error."""


@dataclass
class RenderBudget:
    """Limits the time for which one frame renders surfaces that are not cached."""

    deadline: float  # of `time.perf_counter`
    may_overrun: bool  # whether one surface is rendered even after the deadline
    is_exceeded: bool = False

    def start_render(self) -> None:
        may_overrun, self.may_overrun = self.may_overrun, False
        if not may_overrun and time.perf_counter() > self.deadline:
            self.is_exceeded = True
            raise RenderDeferred


render_budget = ContextVar[RenderBudget | None]("render_budget", default=None)


def forbid_deferral[**P, T](function: Callable[P, T]) -> Callable[P, T]:
    """Return a version of `function` that RenderDeferred never aborts."""

    @wraps(function)
    def call_without_budget(*args: P.args, **kwargs: P.kwargs) -> T:
        with render_budget.set(None):
            return function(*args, **kwargs)

    return call_without_budget


def cache_surface[**P](render: Callable[P, pygame.Surface]) -> Callable[P, pygame.Surface]:
    """Memoize `render`. Its results are shared, so copy one before modifying it.

    Under a `render_budget`, a call may raise RenderDeferred.
    """
    render_in_full = forbid_deferral(render)  # or else a nested render could discard its work

    @wraps(render)
    def render_within_budget(*args: P.args, **kwargs: P.kwargs) -> pygame.Surface:
        if budget := render_budget.get():
            budget.start_render()
        return render_in_full(*args, **kwargs)

    return cache_essential_surface(render_within_budget)


def cache_essential_surface[**P](
    render: Callable[P, pygame.Surface],
) -> Callable[P, pygame.Surface]:
    """Like `cache_surface`, but `render` is never deferred."""

    @wraps(render)
    def render_cached(*args: P.args, **kwargs: P.kwargs) -> pygame.Surface:
        key = (render, args, *kwargs.items())
        try:
            with surface_cache.lock:
                return surface_cache.entries[key]
        except KeyError:
            pass
        surface = render(*args, **kwargs)  # outside the lock: it may call other cached functions
        with surface_cache.lock:
            surface_cache.entries[key] = surface
        return surface

    return render_cached
