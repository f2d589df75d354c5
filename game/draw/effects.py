"""Easing functions and short effects after a move. `progress` runs from 0 to 1."""

import math

import pygame
from pygame import Vector2
from pygame.typing import Point

from game.core.spec import GameSpec
from game.draw import canvas, theme
from game.draw.sprites import stamp
from game.draw.surface_cache import cache_surface

ANIMATION_END = 3.0  # the interpolation factor at which every effect has ended
_TURN_ANIMATION_SECONDS = 0.16  # duration of one move in a turn-based game
DARK_TEXT: theme.Color = (27, 36, 51)
CONFETTI_COLORS = (theme.GOLD, theme.PERSON, theme.OTHER_AGENT, theme.WHITE, theme.OTHER_PERSON)


def get_phase(interpolation: float, start: float, end: float) -> float:
    """Map `interpolation` from [`start`, `end`] to [0, 1], with clamping."""
    return min(max((interpolation - start) / (end - start), 0.0), 1.0)


def ease_in_out(progress: float) -> float:
    return progress * progress * (3 - 2 * progress)


def ease_parabolic(progress: float) -> float:
    """Return a parabola that is 0 at both ends and 1 at the midpoint."""
    return 4 * progress * (1 - progress)


def ease_out_back(progress: float) -> float:
    """Ease from 0 to 1 with overshoot."""
    return 1 + 2.7 * (progress - 1) ** 3 + 1.7 * (progress - 1) ** 2


def draw_burst(
    surface: pygame.Surface,
    center: Point,
    radius: float,
    progress: float,
    colors: tuple[theme.Color, ...],
) -> None:
    """Draw particles that move outward to `radius` and shrink."""
    if not 0 < progress < 1:
        return
    distance = radius * (0.35 + 0.65 * (1 - (1 - progress) ** 3))
    for particle in range(12):
        # The golden angle distributes the particles evenly, with no visible pattern.
        offset = Vector2(1 - particle % 3 * 0.17, 0).rotate(particle * 137.5)
        particle_radius = radius * (0.085 - particle % 4 * 0.012) * (1 - progress**2)
        pygame.draw.aacircle(
            surface, colors[particle % len(colors)], offset * distance + center, particle_radius
        )


def draw_impact(surface: pygame.Surface, center: Point, size: float, progress: float) -> None:
    if 0 < progress < 1:
        stamp(
            surface,
            "impact",
            center,
            size,
            scale=ease_out_back(get_phase(progress, 0, 0.3)),
            alpha=1 - get_phase(progress, 0.55, 1),
        )


def draw_stun_stars(
    surface: pygame.Surface,
    center: Point,
    radius: float,
    progress: float,
    direction: Point = (0, -1),
) -> None:
    """Draw three stars that move from `center` along `direction` and remain there."""
    if progress <= 0:
        return
    for star in range(3):
        offset = (Vector2(direction) * radius * ease_out_back(progress)).rotate(
            (star - 1) * 52 - 70 * (1 - progress)
        )
        stamp(
            surface, "star", offset + center, radius * (0.52 if star == 1 else 0.4), angle=star * 21
        )


def draw_floating_text(
    surface: pygame.Surface,
    text: str,
    start: Point,
    size: float,
    progress: float,
    color: theme.Color,
) -> None:
    """Draw `text` rising from `start` and fading out."""
    if not 0 < progress < 1:
        return
    image = _render_outlined_text(text, round(size), color).copy()
    image.set_alpha(round(255 * (1 - get_phase(progress, 0.65, 1))))
    rise = 1.3 * size * math.sqrt(progress)
    rect = image.get_rect(center=(round(start[0]), round(start[1] - rise)))
    surface.blit(image, rect.clamp(surface.get_rect()))


@cache_surface
def _render_outlined_text(text: str, size: int, color: theme.Color) -> pygame.Surface:
    outline = canvas.render_text(text, size, theme.mix_colors(color, DARK_TEXT, 0.88), True)
    outline_width = max(1, round(size / 11))
    image = pygame.Surface(
        (outline.width + 2 * outline_width, outline.height + 2 * outline_width), pygame.SRCALPHA
    )
    for angle in range(0, 360, 30):
        image.blit(outline, round(Vector2(outline_width, 0).rotate(angle) + Vector2(outline_width)))
    image.blit(canvas.render_text(text, size, color, True), (outline_width, outline_width))
    return image


def get_animation_rate(spec: GameSpec, step_rate: float) -> float:
    """Return the interpolation units per second. A turn-based move may end before the next."""
    return max(step_rate, 1 / _TURN_ANIMATION_SECONDS) if spec.turn_based else step_rate
