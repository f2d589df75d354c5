"""The MountainCar view, with a policy map over position and velocity."""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np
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
    CAR_MOVE_LIMIT,
    CAR_POSITION_BOUNDS,
    GOAL_POSITION,
    MAX_CAR_SPEED,
    MountainCarAction,
    MountainCarState,
)
from game.core.player import ActionAnalysis, Turn
from game.draw import canvas, effects, theme
from game.draw.lawn import BORDER_COLOR, GRASS_COLORS
from game.draw.sprites import stamp
from game.draw.surface_cache import cache_surface
from game.draw.view import NO_OVERLAY, Controls, Overlay, Sound

_UNITS_PER_METER = 7.4
_CENTER_POSITION = -0.34  # the car position at the viewport's center
_CAR_WIDTH, _WHEEL_SIZE = 1.75, 0.5

_ACTION_NAMES = ("←", "coast", "→")
_ACTION_COLORS = (theme.OTHER_PERSON, theme.LINE, theme.GOOD)
_MAP_COLUMNS, _MAP_ROWS = 44, 22


class MountainCarView(SideView):
    controls = Controls(
        "hold",
        {"left": MountainCarAction.LEFT, "right": MountainCarAction.RIGHT},
        [("←→", "hold to drive")],
    )
    observation_names = ("Position", "Speed")

    def draw(
        self,
        surface: pygame.Surface,
        previous_state: MountainCarState,
        state: MountainCarState,
        interpolation: float,
        overlay: Overlay = NO_OVERLAY,
    ) -> None:
        viewport, color = Viewport(surface.size), overlay.get_color()
        surface.blit(_render_background(viewport))
        viewport.draw_time_bar(surface, 1 - state.moves / CAR_MOVE_LIMIT, color)
        if overlay.policy_map:
            _draw_policy(surface, viewport, overlay.policy_map, state)
        if overlay.ghost:
            position = interpolate(
                (overlay.previous_ghost or overlay.ghost).position,
                overlay.ghost.position,
                interpolation,
            )
            _draw_car(surface, viewport, position, "kiko", theme.FAINT, GHOST_ALPHA)
        position = interpolate(previous_state.position, state.position, interpolation)
        _draw_car(surface, viewport, position, get_kiko_sprite(state.ending), color)
        if state.action in (MountainCarAction.LEFT, MountainCarAction.RIGHT) and not state.ending:
            direction = 1 if state.action == MountainCarAction.RIGHT else -1
            tail, tip = (
                _offset_from_ground(viewport, position, forward * direction, 0.9)
                for forward in (1.1, 1.7)
            )
            draw_arrow(surface, tail, tip, 0.12 * viewport.unit, color)
        if state.ending == "flag":
            effects.draw_burst(
                surface,
                _offset_from_ground(viewport, GOAL_POSITION, 0, 1),
                2 * viewport.unit,
                effects.get_phase(interpolation, 1, 3),
                effects.CONFETTI_COLORS,
            )
        viewport.draw_marks(surface, overlay, _ACTION_NAMES)

    def get_preview_state(self) -> MountainCarState:
        return MountainCarState(-0.08, 0.04, MountainCarAction.RIGHT, moves=80)

    def get_status(self, state: MountainCarState, seat: int) -> str:
        return f"{CAR_MOVE_LIMIT - state.moves} steps left"

    def get_sound(self, previous_state: MountainCarState, state: MountainCarState) -> Sound | None:
        has_hit_left_wall = state.speed == 0 and previous_state.speed < 0
        return super().get_sound(previous_state, state) or ("bump" if has_hit_left_wall else None)

    def get_idle_action(self, state: MountainCarState, seat: int) -> int:
        return MountainCarAction.COAST

    def get_sample_turns(self, state: MountainCarState) -> Sequence[Turn]:
        """Return a turn for the center of each policy map cell, column-major from the top left."""
        positions = [
            interpolate(CAR_POSITION_BOUNDS[0], GOAL_POSITION, (i + 0.5) / _MAP_COLUMNS)
            for i in range(_MAP_COLUMNS)
        ]
        speeds = [
            interpolate(MAX_CAR_SPEED, -MAX_CAR_SPEED, (i + 0.5) / _MAP_ROWS)
            for i in range(_MAP_ROWS)
        ]
        return [
            Turn(
                0,
                np.array(point, np.float32),
                np.ones(3, bool),
                MountainCarState(*point),
                (0, 1, 2),
            )
            for point in product(positions, speeds)
        ]


def _get_height(position: float) -> float:
    """Return the terrain height in viewport units: Gymnasium's profile, slightly flattened."""
    return 4.35 + 2.85 * math.sin(3 * position)


def _get_slope(position: float) -> float:
    """Return the terrain's slope in degrees, positive when it rises to the right."""
    return math.degrees(math.atan2(3 * 2.85 * math.cos(3 * position), _UNITS_PER_METER))


def _get_ground_point(viewport: Viewport, position: float) -> Vector2:
    return viewport.to_pixels(
        (position - _CENTER_POSITION) * _UNITS_PER_METER, _get_height(position)
    )


def _offset_from_ground(
    viewport: Viewport, position: float, forward: float, normal: float
) -> Vector2:
    return (
        _get_ground_point(viewport, position)
        + Vector2(forward, -normal).rotate(-_get_slope(position)) * viewport.unit
    )


def _draw_car(
    surface: pygame.Surface,
    viewport: Viewport,
    position: float,
    driver_sprite: str,
    color: theme.Color,
    alpha: float = 1,
) -> None:
    slope, wheel_angle = _get_slope(position), -position * 2000 % 90
    for name, forward, normal, size, angle in (
        (driver_sprite, -0.16, 0.98, 1.15, slope),
        ("classic/car", 0, 0.58, _CAR_WIDTH, slope),
        ("classic/wheel", -0.48, 0.25, _WHEEL_SIZE, wheel_angle),
        ("classic/wheel", 0.48, 0.25, _WHEEL_SIZE, wheel_angle),
    ):
        center = _offset_from_ground(viewport, position, forward, normal)
        stamp(surface, name, center, size * viewport.unit, color, angle=angle, alpha=alpha)


def _draw_policy(
    surface: pygame.Surface,
    viewport: Viewport,
    analyses: Sequence[ActionAnalysis],
    state: MountainCarState,
) -> None:
    size = max(10, round(0.27 * viewport.unit))
    chart = pygame.Rect(viewport.to_pixels(-3.9, 8.6), (4.9 * viewport.unit, 2.45 * viewport.unit))
    panel = chart.inflate(size, 3.6 * size).union(chart.move(-2.1 * size, 0))
    canvas.draw_rounded_rect(surface, panel, theme.PANEL, 0.6 * size)
    actions = np.nanargmax([analysis.action_scores for analysis in analyses], axis=1)
    surface.blit(_render_policy_map(bytes(actions.tolist()), chart.size), chart)
    for action, name in enumerate(("← left", "coast", "right →")):
        color = theme.MUTED if action == MountainCarAction.COAST else _ACTION_COLORS[action]
        anchor = ("bottomleft", "midbottom", "bottomright")[action]
        point = (chart.x + chart.w * action / 2, chart.y - 0.25 * size)
        canvas.draw_text(surface, name, point, size, color, anchor=anchor, bold=True)
    canvas.draw_text(
        surface,
        "position →",
        (chart.centerx, chart.bottom + 0.2 * size),
        size,
        theme.MUTED,
        anchor="midtop",
    )
    axis_label = pygame.transform.rotate(canvas.render_text("speed →", size, theme.MUTED), 90)
    surface.blit(axis_label, axis_label.get_rect(midright=(chart.x - 0.4 * size, chart.centery)))
    x_fraction = effects.get_phase(state.position, CAR_POSITION_BOUNDS[0], GOAL_POSITION)
    marker = (
        chart.x + chart.w * x_fraction,
        chart.centery - chart.h * state.speed / MAX_CAR_SPEED / 2,
    )
    pygame.draw.aacircle(surface, effects.DARK_TEXT, marker, 0.5 * size)
    pygame.draw.aacircle(surface, theme.WHITE, marker, 0.35 * size)


@cache_surface
def _render_policy_map(actions: bytes, size: tuple[int, int]) -> pygame.Surface:
    pixels = np.array(_ACTION_COLORS)[list(actions)].reshape(_MAP_COLUMNS, _MAP_ROWS, 3)
    image = pygame.transform.scale(pygame.surfarray.make_surface(pixels), size)
    image.fill(theme.PANEL, (0, size[1] // 2, size[0], 1))  # zero velocity
    return image


@cache_surface
def _render_background(viewport: Viewport) -> pygame.Surface:
    image, unit = viewport.render_sky(horizon=4.6), viewport.unit
    buffer = _offset_from_ground(viewport, CAR_POSITION_BOUNDS[0], -_CAR_WIDTH / 2 - 0.12, 0.5)
    stamp(image, "classic/buffer", buffer, 1.3 * unit, angle=_get_slope(CAR_POSITION_BOUNDS[0]))
    stamp(
        image,
        "classic/flag",
        _get_ground_point(viewport, GOAL_POSITION) - (0, 0.95 * unit),
        2 * unit,
    )
    heights = [
        _get_height(x / _UNITS_PER_METER + _CENTER_POSITION) for x in viewport.get_column_xs()
    ]
    for depth, color in ((0, BORDER_COLOR), (0.09, GRASS_COLORS[0]), (1.5, GRASS_COLORS[1])):
        viewport.fill_below(image, [height - depth for height in heights], color)
    for x, y, size in (
        (-7.0, 3.9, 1.5),
        (-5.9, 2.7, 1.2),
        (4.6, 3.4, 1.3),
        (6.0, 4.4, 1.7),
        (7.1, 3.2, 1.3),
    ):
        stamp(image, "classic/pine", viewport.to_pixels(x, y), size * unit)
    for index in range(-9, 10):
        position = _CENTER_POSITION + index * 0.11
        center = _get_ground_point(viewport, position) + Vector2(
            0, (0.6 + index * 3 % 4 * 0.17) * unit
        )
        stamp(image, "tuft" if index % 3 else "daisy", center, (0.45 if index % 3 else 0.26) * unit)
    return image
