"""Board annotations: action labels, name tags, key caps, move arrows and paths."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import pygame
from pygame import Vector2
from pygame.typing import Point

from game.draw import canvas, theme
from game.draw.effects import DARK_TEXT
from game.draw.sprites import load_sprite, stamp
from game.draw.surface_cache import cache_surface
from game.draw.theme import Color

_MAX_NAME_WIDTH = 6  # in font sizes
_TAG_ALPHA, _OCCLUDING_TAG_ALPHA = 210, 90


def label_size(surface: pygame.Surface, cell_size: float) -> int:
    """Return a font size proportional to `cell_size`, clamped so that it stays legible."""
    surface_size = max(surface.size)
    return round(max(min(cell_size * 0.27, surface_size / 26), surface_size / 56, 11))


class Mark(NamedTuple):
    text: str
    center: Vector2
    is_best: bool


class NameTag(NamedTuple):
    name: str
    center: Vector2
    color: Color


def draw_labels(surface: pygame.Surface, labels: Sequence[Mark], size: int) -> None:
    """Draw `labels` inside `surface` without overlap, highlighting the best action's.

    Labels that do not fit are omitted. The best has priority, then the earliest.
    """
    occupied_rects: list[pygame.Rect] = []
    for text, center, is_best in sorted(labels, key=lambda label: not label.is_best):
        fill_color, text_color = (theme.GOLD, DARK_TEXT) if is_best else (DARK_TEXT, theme.WHITE)
        badge = _render_badge(
            f"★ {text}" if is_best else text, size, fill_color, text_color, DARK_TEXT, 1
        )
        for offset in (0, 0.5, -0.5, 1.05, -1.05):
            rect = _get_clamped_rect(surface, badge, center + Vector2(0, offset * badge.height))
            if rect.collidelist(occupied_rects) < 0:
                occupied_rects.append(surface.blit(badge, rect))
                break


def draw_name_tags(
    surface: pygame.Surface,
    tags: Sequence[NameTag],
    size: int,
    protected_rects: Sequence[pygame.Rect],
) -> list[pygame.Rect]:
    """Draw `tags` inside `surface`, each below any earlier one that it would overlap.

    A tag that overlaps one of `protected_rects` is drawn translucent. Return the tags' bounds.
    """
    occupied_rects: list[pygame.Rect] = []
    for name, center, color in tags:
        text = canvas.truncate_text(name, size, _MAX_NAME_WIDTH * size, True)
        badge = _render_badge(text, size, DARK_TEXT, theme.WHITE, color, 1).copy()
        for offset in (0, 1, -1, 2, -2):
            rect = _get_clamped_rect(surface, badge, center + Vector2(0, offset * badge.height))
            if rect.collidelist(occupied_rects) < 0:
                break
        is_occluding = rect.collidelist(protected_rects) >= 0
        badge.set_alpha(_OCCLUDING_TAG_ALPHA if is_occluding else _TAG_ALPHA)
        occupied_rects.append(surface.blit(badge, rect))
    return occupied_rects


def draw_keycap(surface: pygame.Surface, key: str, center: Point, size: int, color: Color) -> None:
    border_color = theme.mix_colors(color, DARK_TEXT, 0.35)
    keycap = _render_badge(key, size, theme.WHITE, DARK_TEXT, border_color, 0.45)
    surface.blit(keycap, _get_clamped_rect(surface, keycap, center))


def draw_move_arrow(surface: pygame.Surface, origin: Vector2, step: Vector2, is_best: bool) -> None:
    """Draw an arrow between the piece at `origin` and the cell at `origin + step`.

    It is dashed for a played move, and solid with a star for the best move.
    """
    cell_size, surface_size = max(abs(step.x), abs(step.y)), max(surface.size)
    size = pygame.math.clamp(0.6 * cell_size, surface_size / 16, surface_size / 6)
    # An arrow that is enlarged for a small cell starts at the cell's edge, and not over the piece.
    distance = max(0.6 * step.length(), min(1.1 * size, (cell_size + size) / 2))
    rect = pygame.FRect(0, 0, size, size).move_to(center=origin + step.normalize() * distance)
    center = rect.clamp(surface.get_rect()).center
    stamp(surface, get_arrow_sprite(is_best), center, size, angle=step.angle_to((1, 0)))


def get_arrow_sprite(is_best: bool) -> str:
    return "move-best" if is_best else "move-played"


def draw_path(
    surface: pygame.Surface, points: Sequence[Vector2], cell_size: int, color: Color
) -> None:
    """Draw a dotted path through `points`, with dots that shrink along it."""
    fractions = (0.5, 1) if cell_size >= 24 else (1,)
    dots = []
    for step, (start, end) in enumerate(pairwise(points)):
        dot = load_sprite("dot", max(5, round(cell_size * max(0.13, 0.22 - step * 0.003))), color)
        dots += [(dot, start.lerp(end, fraction) - Vector2(dot.size) / 2) for fraction in fractions]
    surface.fblits(dots)


def _get_clamped_rect(surface: pygame.Surface, image: pygame.Surface, center: Point) -> pygame.Rect:
    rect = image.get_rect(center=(round(center[0]), round(center[1])))
    return rect.clamp(surface.get_rect().inflate(-4, -4))


@cache_surface
def _render_badge(
    text: str,
    size: int,
    fill_color: Color,
    text_color: Color,
    border_color: Color,
    roundness: float,
) -> pygame.Surface:
    text_image = canvas.render_text(text, size, text_color, True)
    height, border_width = round(size * 1.6), max(1, round(size / 11))
    width = height if len(text) == 1 else text_image.width + round(size * 0.9)
    image = pygame.Surface((width, height), pygame.SRCALPHA)
    box, radius = image.get_rect(), roundness * height / 2
    canvas.draw_rounded_rect(image, box, border_color, radius)
    canvas.draw_rounded_rect(
        image, box.inflate(-2 * border_width, -2 * border_width), fill_color, radius - border_width
    )
    image.blit(text_image, text_image.get_rect(center=box.center))
    return image
