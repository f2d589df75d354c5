"""Antialiased text and shapes, which pygame lacks or draws slowly. Lengths are pixels."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import pygame
from pygame.typing import Point, RectLike

from game.draw import theme
from game.draw.fonts import get_font, split_runs
from game.draw.surface_cache import cache_essential_surface
from game.draw.theme import Color

ELLIPSIS = "…"
_OVERSAMPLING = 4


@cache_essential_surface
def render_text(text: str, size: int, color: Color, bold: bool = False) -> pygame.Surface:
    """Render one line on a transparent surface. The result is cached: copy it to modify it."""
    default_font = get_font(size, bold, None)
    # Rendering raises for text without width, such as a zero-width joiner.
    runs = [(font, run) for font, run in split_runs(text, size, bold) if font.size(run)[0]]
    if [font for font, _ in runs] == [default_font]:
        return default_font.render(text, True, color)
    images = [font.render(run, True, color) for font, run in runs]
    line_size = sum(image.width for image in images), default_font.get_height()
    line, x = pygame.Surface(line_size, pygame.SRCALPHA), 0
    for (font, _), image in zip(runs, images, strict=True):
        line.blit(image, (x, default_font.get_ascent() - font.get_ascent()))  # on one baseline
        x += image.width
    return line


def _measure_width(text: str, size: int, bold: bool) -> int:
    return sum(font.size(run)[0] for font, run in split_runs(text, size, bold))


@lru_cache(maxsize=512)
def truncate_text(text: str, size: int, width: int, bold: bool = False) -> str:
    """Return `text`, truncated with an ellipsis if it is wider than `width`."""
    if _measure_width(text, size, bold) <= width:
        return text
    text = text[: max(width, 0) * 5 // size]  # no glyph is narrower than size / 5
    while text and _measure_width(text + ELLIPSIS, size, bold) > width:
        text = text[:-1]
    return text.rstrip() + ELLIPSIS


@lru_cache(maxsize=128)
def wrap_text(text: str, size: int, width: int, bold: bool = False) -> tuple[str, ...]:
    """Split `text` into lines no wider than `width`."""
    lines: list[str] = []
    for word in text.split():
        if lines and _measure_width(f"{lines[-1]} {word}", size, bold) <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return tuple(truncate_text(line, size, width, bold) for line in lines)


def draw_text(
    surface: pygame.Surface,
    text: str,
    point: Point,
    size: float,
    color: Color = theme.TEXT,
    *,
    anchor: str = "topleft",
    bold: bool = False,
    width: float | None = None,
) -> pygame.Rect:
    """Draw one line with its `anchor`, a Rect attribute such as "center", on `point`."""
    if width is not None:
        text = truncate_text(text, round(size), int(width), bold)
    image = render_text(text, round(size), color, bold)
    rect = image.get_rect(**{anchor: (round(point[0]), round(point[1]))})
    surface.blit(image, rect)
    return rect


def draw_rounded_rect(
    surface: pygame.Surface,
    rect: RectLike,
    color: Color,
    radius: float,
    *,
    line_width: float = 0,
    alpha: int = 255,
) -> None:
    """Draw a rounded rectangle: filled, or outlined if the stroke width is positive."""
    box = pygame.Rect(rect)
    if box.w <= 0 or box.h <= 0:
        return
    if alpha < 255:
        layer = pygame.Surface(box.size, pygame.SRCALPHA)
        draw_rounded_rect(layer, layer.get_rect(), color, radius, line_width=line_width)
        layer.set_alpha(alpha)
        surface.blit(layer, box)
        return
    corner_radius = min(round(radius), box.w // 2, box.h // 2)
    thickness = max(1, round(line_width)) if line_width else 0
    _blit_corners(surface, box, _render_circle(corner_radius, color, thickness))
    horizontal, vertical = box.inflate(-2 * corner_radius, 0), box.inflate(0, -2 * corner_radius)
    if thickness:
        strips = [
            (horizontal.x, box.y, horizontal.w, thickness),
            (horizontal.x, box.bottom - thickness, horizontal.w, thickness),
            (box.x, vertical.y, thickness, vertical.h),
            (box.right - thickness, vertical.y, thickness, vertical.h),
        ]
    else:
        strips = [
            (horizontal.x, box.y, horizontal.w, corner_radius),
            (horizontal.x, vertical.bottom, horizontal.w, corner_radius),
            (vertical.x, vertical.y, vertical.w, vertical.h),
        ]
    for strip in strips:
        # `fill` moves a rectangle that starts off the surface instead of clipping it.
        surface.fill(color, surface.get_rect().clip(strip))


def round_corners(
    surface: pygame.Surface, rect: RectLike, radius: float, background: Color
) -> None:
    """Round the corners of `rect` by painting over them with `background`."""
    box = pygame.Rect(rect)
    corner_radius = min(round(radius), box.w // 2, box.h // 2)
    _blit_corners(surface, box, _render_circle(corner_radius, background, inverted=True))


def draw_polyline(
    surface: pygame.Surface, points: Sequence[Point], color: Color, width: float
) -> None:
    """Draw a line through `points`, with round joins and caps."""
    # pygame draws diagonal wide lines too thin, so each segment is a polygon.
    for start, end in pairwise(map(pygame.Vector2, points)):
        if start != end:
            normal = (end - start).normalize().rotate(90) * max(width - 1, 0) / 2
            corners = [start + normal, end + normal, end - normal, start - normal]
            pygame.draw.polygon(surface, color, corners)
            pygame.draw.aalines(surface, color, True, corners)
    if width > 2:
        for point in points:
            pygame.draw.aacircle(surface, color, point, (width - 1) / 2)


def _blit_corners(surface: pygame.Surface, box: pygame.Rect, disc: pygame.Surface) -> None:
    radius = disc.width // 2
    for source_x, x in ((0, box.left), (radius, box.right - radius)):
        for source_y, y in ((0, box.top), (radius, box.bottom - radius)):
            surface.blit(disc, (x, y), (source_x, source_y, radius, radius))


@lru_cache(maxsize=288)
def _render_circle(
    radius: int, color: Color, line_width: int = 0, inverted: bool = False
) -> pygame.Surface:
    """Render a disc or a ring in `color`; if `inverted`, the area outside it instead."""
    oversampled_radius = radius * _OVERSAMPLING
    image = pygame.Surface((2 * oversampled_radius, 2 * oversampled_radius), pygame.SRCALPHA)
    image.fill((*color, 255 if inverted else 0))
    pygame.draw.circle(
        image,
        (*color, 0 if inverted else 255),
        (oversampled_radius, oversampled_radius),
        oversampled_radius,
        line_width * _OVERSAMPLING,
    )
    return pygame.transform.smoothscale(image, (2 * radius, 2 * radius))
