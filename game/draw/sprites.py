"""Rasterizes and draws the SVG sprites in assets/sprites."""

from functools import cache
from io import BytesIO

import pygame
from pygame.typing import Point

from game.draw import theme
from game.draw.surface_cache import cache_surface
from game.draw.theme import Color
from game.runtime.paths import get_asset_path

_ANGLE_STEP = 3  # degrees


def get_outline_color(color: Color) -> Color:
    return theme.mix_colors(color, (0, 0, 0), 0.45)


@cache
def _read_svg(name: str) -> bytes:
    return get_asset_path("sprites", f"{name}.svg").read_bytes()


@cache_surface
def load_sprite(name: str, size: int, color: Color = theme.PERSON) -> pygame.Surface:
    """Rasterize `name` to fit `size` pixels, with `color` in place of `theme.PERSON`."""
    svg = _read_svg(name)
    for old_color, new_color in (
        (theme.PERSON, color),
        (get_outline_color(theme.PERSON), get_outline_color(color)),
    ):
        svg = svg.replace(b"#%02x%02x%02x" % old_color, b"#%02x%02x%02x" % new_color)
    image = pygame.image.load_sized_svg(BytesIO(svg), (max(size, 1),) * 2)
    # Fast blits need the display's channel order, and `convert_alpha` would need a window.
    converted = pygame.Surface(image.size, pygame.SRCALPHA)
    converted.blit(image)
    return converted


@cache_surface
def _rotate_sprite(name: str, size: int, color: Color, angle: int) -> pygame.Surface:
    image = load_sprite(name, size, color)
    # Rotation is slow, so crop the transparent margins, symmetrically to preserve the center.
    bounds, content_bounds = image.get_rect(), image.get_bounding_rect().inflate(4, 4)
    margin_x = max(0, min(content_bounds.left, bounds.right - content_bounds.right))
    margin_y = max(0, min(content_bounds.top, bounds.bottom - content_bounds.bottom))
    image = image.subsurface(bounds.inflate(-2 * margin_x, -2 * margin_y))
    if angle % 90 == 0:
        return pygame.transform.rotate(image, angle)
    return pygame.transform.rotozoom(image, angle, 1)


def stamp(
    surface: pygame.Surface,
    name: str,
    center: Point,
    size: float,
    color: Color = theme.PERSON,
    *,
    angle: float = 0,
    scale: float | Point = 1,
    alpha: float = 1,
) -> None:
    """Draw the sprite `name`, rotated counterclockwise by `angle` degrees.

    Animate with `scale`, not `size`: each new `size` rasterizes the SVG again.
    """
    quantized_angle = round(angle / _ANGLE_STEP) * _ANGLE_STEP % 360
    image = (
        _rotate_sprite(name, round(size), color, quantized_angle)
        if quantized_angle
        else load_sprite(name, round(size), color)
    )
    if scale != 1:
        scaled_size = pygame.Vector2(scale).elementwise() * pygame.Vector2(image.size)
        image = pygame.transform.smoothscale(image, (max(scaled_size.x, 0), max(scaled_size.y, 0)))
    if alpha < 1:
        image = image.copy()
        image.set_alpha(round(255 * max(alpha, 0)))
    surface.blit(image, image.get_rect(center=(round(center[0]), round(center[1]))))
