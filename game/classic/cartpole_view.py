"""The CartPole view: Kiko rides the cart and balances the pole."""

import math

import pygame
from pygame import Vector2

from game.classic.drawing import (
    GHOST_ALPHA,
    SideView,
    Viewport,
    draw_arrow,
    get_kiko_sprite,
    interpolate,
)
from game.classic.state import (
    MAX_CART_POSITION,
    MAX_POLE_ANGLE,
    POLE_MOVE_LIMIT,
    CartPoleAction,
    CartPoleState,
)
from game.draw import canvas, effects, theme
from game.draw.lawn import GRASS_COLORS
from game.draw.sprites import get_outline_color, load_sprite, stamp
from game.draw.surface_cache import cache_surface
from game.draw.view import NO_OVERLAY, Controls, Overlay

# In viewport units. The pole's length is exaggerated so that small angles are visible.
_UNITS_PER_METER = 2.4
_RAIL_Y, _PIVOT_Y, _POLE_LENGTH = 1.75, 4.15, 4.4
_CART_WIDTH, _WHEEL_SIZE = 2.3, 0.66
_POLE_COLOR: theme.Color = (214, 158, 96)
_SLEEPER_COLOR: theme.Color = (150, 108, 72)
_RAIL_COLOR: theme.Color = (104, 115, 133)


class CartPoleView(SideView):
    controls = Controls(
        "hold",
        {"left": CartPoleAction.LEFT, "right": CartPoleAction.RIGHT},
        [("←→", "hold to push")],
    )
    observation_names = ("Cart position", "Cart speed", "Pole angle", "Pole spin")

    def draw(
        self,
        surface: pygame.Surface,
        previous_state: CartPoleState,
        state: CartPoleState,
        interpolation: float,
        overlay: Overlay = NO_OVERLAY,
    ) -> None:
        viewport, color = Viewport(surface.size), overlay.get_color()
        surface.blit(_render_background(viewport))
        viewport.draw_time_bar(surface, state.moves / POLE_MOVE_LIMIT, color)
        if overlay.ghost:
            _draw_ghost(
                surface,
                viewport,
                *_interpolate_pose(
                    overlay.previous_ghost or overlay.ghost, overlay.ghost, interpolation
                ),
            )
        x, angle = _interpolate_pose(previous_state, state, interpolation)
        angle_limits = _render_angle_limits(viewport.unit)
        surface.blit(angle_limits, angle_limits.get_rect(midbottom=viewport.to_pixels(x, _PIVOT_Y)))
        _draw_pole(surface, viewport, x, angle)
        _draw_cart(surface, viewport, x, state.ending if interpolation >= 1 else None, color)
        # Alternating pushes cancel out, and their arrows would flicker.
        if state.action is not None and state.action == previous_state.action and not state.ending:
            direction = 1 if state.action == CartPoleAction.RIGHT else -1
            tail, tip = (
                viewport.to_pixels(x + forward * direction, _RAIL_Y + 0.85)
                for forward in (1.5, 2.3)
            )
            draw_arrow(surface, tail, tip, 0.14 * viewport.unit, color)
        _draw_ending(surface, viewport, state, effects.get_phase(interpolation, 1, 3))
        viewport.draw_marks(surface, overlay, ("←", "→"))

    def get_preview_state(self) -> CartPoleState:
        return CartPoleState(-0.25, 0, 0.1, 0, CartPoleAction.RIGHT, moves=320)

    def get_status(self, state: CartPoleState, seat: int) -> str:
        return f"{POLE_MOVE_LIMIT - state.moves} to go"

    def get_idle_action(self, state: CartPoleState, seat: int) -> int:
        """Alternate the pushes, since CartPole has no no-op action."""
        return CartPoleAction.RIGHT if state.action == CartPoleAction.LEFT else CartPoleAction.LEFT


def _interpolate_pose(
    previous_state: CartPoleState, state: CartPoleState, interpolation: float
) -> tuple[float, float]:
    position = interpolate(previous_state.position, state.position, interpolation)
    angle = interpolate(previous_state.angle, state.angle, interpolation)
    return position * _UNITS_PER_METER, angle


def _get_pole_tip(viewport: Viewport, x: float, angle: float) -> Vector2:
    return viewport.to_pixels(
        x + _POLE_LENGTH * math.sin(angle), _PIVOT_Y + _POLE_LENGTH * math.cos(angle)
    )


def _draw_pole(surface: pygame.Surface, viewport: Viewport, x: float, angle: float) -> None:
    unit, tip = viewport.unit, _get_pole_tip(viewport, x, angle)
    angle_fraction = min(abs(angle) / MAX_POLE_ANGLE, 1)
    ball_color = theme.mix_colors(
        theme.GOOD, theme.GOLD, effects.get_phase(angle_fraction, 0.1, 0.45)
    )
    ball_color = theme.mix_colors(
        ball_color, theme.BAD, effects.get_phase(angle_fraction, 0.45, 0.85)
    )
    for color, width in ((get_outline_color(_POLE_COLOR), 0.25), (_POLE_COLOR, 0.15)):
        canvas.draw_polyline(
            surface, [viewport.to_pixels(x, _PIVOT_Y - 0.05), tip], color, width * unit
        )
    pygame.draw.aacircle(surface, get_outline_color(ball_color), tip, 0.33 * unit)
    pygame.draw.aacircle(surface, ball_color, tip, 0.28 * unit)
    highlight_color = theme.mix_colors(ball_color, theme.WHITE, 0.7)
    pygame.draw.aacircle(surface, highlight_color, tip - Vector2(0.09 * unit), 0.07 * unit)


def _draw_cart(
    surface: pygame.Surface,
    viewport: Viewport,
    x: float,
    ending: str | None,
    color: theme.Color,
    alpha: float = 1,
) -> None:
    unit = viewport.unit
    stamp(
        surface,
        get_kiko_sprite(ending),
        viewport.to_pixels(x, _PIVOT_Y - 0.78),
        1.9 * unit,
        color,
        alpha=alpha,
    )
    stamp(
        surface,
        "classic/cart",
        viewport.to_pixels(x, _RAIL_Y + 0.72),
        _CART_WIDTH * unit,
        color,
        alpha=alpha,
    )
    wheel_angle = -math.degrees(2 * x / _WHEEL_SIZE) % 90  # the sprite has fourfold symmetry
    for offset in (-0.62, 0.62):
        hub = viewport.to_pixels(x + offset, _RAIL_Y + _WHEEL_SIZE / 2 - 0.03)
        stamp(surface, "classic/wheel", hub, _WHEEL_SIZE * unit, angle=wheel_angle, alpha=alpha)


def _draw_ghost(surface: pygame.Surface, viewport: Viewport, x: float, angle: float) -> None:
    canvas.draw_polyline(
        surface,
        [viewport.to_pixels(x, _PIVOT_Y), _get_pole_tip(viewport, x, angle)],
        theme.mix_colors(_RAIL_COLOR, theme.WHITE, 0.5),
        0.15 * viewport.unit,
    )
    _draw_cart(surface, viewport, x, None, _RAIL_COLOR, GHOST_ALPHA)


def _draw_ending(
    surface: pygame.Surface, viewport: Viewport, state: CartPoleState, progress: float
) -> None:
    x = state.position * _UNITS_PER_METER
    if state.ending == "balanced":
        effects.draw_burst(
            surface,
            _get_pole_tip(viewport, x, state.angle),
            2 * viewport.unit,
            progress,
            effects.CONFETTI_COLORS,
        )
    elif state.ending == "fell":
        effects.draw_impact(
            surface, _get_pole_tip(viewport, x, state.angle), 1.5 * viewport.unit, progress
        )
    elif state.ending == "track":
        cart_front = viewport.to_pixels(x + math.copysign(_CART_WIDTH / 2, x), _RAIL_Y + 1)
        effects.draw_impact(surface, cart_front, 1.5 * viewport.unit, progress)


@cache_surface
def _render_angle_limits(unit: float) -> pygame.Surface:
    """Render the sector of non-terminal pole angles, with the pivot at the bottom center."""
    radius = 2 * (_POLE_LENGTH + 0.45) * unit  # 2x supersampling
    image = pygame.Surface((radius * 0.5, radius + 4), pygame.SRCALPHA)
    image.fill((*theme.WHITE, 0))
    pivot = Vector2(image.width / 2, image.height)
    arc = [
        pivot + Vector2(0, -radius).rotate_rad(MAX_POLE_ANGLE * index / 8) for index in range(-8, 9)
    ]
    pygame.draw.polygon(image, (*theme.WHITE, 110), [pivot, *arc])
    for edge in (arc[0], arc[-1]):
        for dash in range(1, 20, 2):
            start, end = pivot.lerp(edge, dash / 20), pivot.lerp(edge, (dash + 1) / 20)
            pygame.draw.line(image, theme.BAD, start, end, max(2, round(0.14 * unit)))
    return pygame.transform.smoothscale_by(image, 0.5)


@cache_surface
def _render_background(viewport: Viewport) -> pygame.Surface:
    image, unit = viewport.render_sky(horizon=4.2), viewport.unit
    viewport.fill_below(image, [2.3] * image.width, GRASS_COLORS[0])
    for x, size in ((-6.3, 1.5), (-5.3, 1.1), (3.9, 1.0), (4.9, 1.6), (5.9, 1.2)):
        stamp(image, "classic/pine", viewport.to_pixels(x, 2.2 + size / 2), size * unit)
    viewport.fill_below(image, [1.2] * image.width, GRASS_COLORS[1])
    for index in range(-7, 8):
        stamp(
            image,
            "tuft" if index % 3 else "daisy",
            viewport.to_pixels(index * 1.07, 0.3 + index * 7 % 5 * 0.16),
            (0.5 if index % 3 else 0.28) * unit,
        )
    # The cart touches a buffer stop exactly when its center reaches MAX_CART_POSITION.
    end = MAX_CART_POSITION * _UNITS_PER_METER + _CART_WIDTH / 2
    for index in range(-13, 14):
        sleeper = (
            viewport.to_pixels(index * 0.56 - 0.17, _RAIL_Y - 0.1),
            (0.34 * unit, 0.24 * unit),
        )
        canvas.draw_rounded_rect(
            image, sleeper, _SLEEPER_COLOR if index else theme.WHITE, 0.06 * unit
        )
    rail = (viewport.to_pixels(-end - 0.8, _RAIL_Y), ((2 * end + 1.6) * unit, max(2, 0.14 * unit)))
    canvas.draw_rounded_rect(image, rail, _RAIL_COLOR, 0.07 * unit)
    buffer = load_sprite("classic/buffer", round(1.5 * unit))
    for side, sprite in ((-1, buffer), (1, pygame.transform.flip(buffer, True, False))):
        center = viewport.to_pixels(side * (end + 0.15), _RAIL_Y + 0.7)
        image.blit(sprite, sprite.get_rect(center=center))
    return image
