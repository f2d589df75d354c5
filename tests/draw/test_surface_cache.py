import pygame
import pytest

from game.draw import surface_cache
from game.draw.surface_cache import SurfaceCache, cache_surface


@cache_surface
def render_square(size, variant=0):
    return pygame.Surface((size, size), depth=32)


@pytest.fixture
def small_cache(monkeypatch):
    """Install a cache that holds two 10 × 10 surfaces."""
    cache = SurfaceCache(max_bytes=800)
    monkeypatch.setattr(surface_cache, "surface_cache", cache)
    return cache


def test_least_recently_used_surface_is_evicted(small_cache):
    first, second = render_square(10, 1), render_square(10, 2)
    assert render_square(10, 1) is first
    render_square(10, 3)
    assert render_square(10, 1) is first
    assert render_square(10, 2) is not second


def test_surface_above_the_limit_is_cached_alone(small_cache):
    render_square(10)
    assert render_square(100) is render_square(100)
    assert len(small_cache.entries) == 1


def test_resize_clears_entries_only_if_the_limit_changes(small_cache):
    small_cache.fit_to_window(pygame.Surface((640, 480), depth=32))
    surface = render_square(10)
    small_cache.fit_to_window(pygame.Surface((1280, 720), depth=32))
    assert render_square(10) is surface
    small_cache.fit_to_window(pygame.Surface((2560, 1440), depth=32))
    assert small_cache.entries.maxsize == 2 * 4 * 2560 * 1440
    assert render_square(10) is not surface
