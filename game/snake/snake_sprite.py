"""Draws one snake: its interpolated body, one cell at a time, its head and its collision effect.

Each pixel has two curvilinear coordinates: `longitudinal`, from 0 where the spine enters the cell
to 1 where it exits, and `lateral`, the signed distance from the spine. Any width profile then gives
a signed distance field (SDF), so edges are antialiased and adjacent cells join without a seam.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pygame
from pygame import Vector2

from game.draw import effects, theme
from game.draw.effects import ANIMATION_END, ease_in_out, ease_out_back, ease_parabolic, get_phase
from game.draw.lawn import Grid
from game.draw.sprites import get_outline_color, stamp
from game.draw.surface_cache import cache_surface
from game.snake.skin import PLAIN, compute_motif_distance, get_motif_color
from game.snake.state import STEP_X, STEP_Y, Direction

# Lengths are in cells.
BODY_RADIUS = 0.385
OUTLINE_WIDTH = 0.053
SHADOW_OFFSET = 0.075
TIP_RADIUS = 0.15
TAPER_LENGTH = 3.5
BULGE_HEIGHT = 0.1  # at an eaten apple
HEAD_SPRITE_SIZE = 2.05
EYE_OFFSETS = (Vector2(-0.128, -0.288), Vector2(-0.128, 0.288))  # for a head that faces right
COLLISION_DISPLACEMENT = 0.2  # of the head, towards the obstacle

BULGE_MOVE_COUNT = 6  # moves until the bulge disappears
TURN_FRAME_COUNT = 6  # low, because each angle is a separate cached surface

# The Direction of a unit step, at index dx + 2 dy + 2.
_DIRECTIONS = np.array([Direction.UP, Direction.LEFT, 0, Direction.RIGHT, Direction.DOWN])
_STEPS = np.column_stack([STEP_X, STEP_Y])

SHADE_COUNT = 48  # from head to tail; enough to avoid visible banding
GHOST_ALPHA = 0.5

_SHADOW_RGBA = (29, 74, 26, 62)
_LEVELS_PER_PIXEL = 8  # palette entries per pixel of signed distance
_COVERAGE_LEVEL_COUNT = 5  # from outside a skin pattern's motif to inside it

Coordinates = tuple[np.ndarray, np.ndarray]  # longitudinal and lateral; they broadcast to a cell

DIRECTION_VECTORS = [Vector2(step) for step in zip(STEP_X, STEP_Y, strict=True)]


@dataclass(frozen=True)
class Pose:
    """The state of one snake that rendering depends on."""

    body: np.ndarray  # (length, 2) positions as x, y; the head is first
    heading: int
    previous_body: np.ndarray | None = None  # None if there is no move to animate
    has_crashed: bool = False
    has_won: bool = False
    hunger: int | None = None  # moves since the last apple, and so the segment index of the bulge
    move_count: int = 0
    is_coiled: bool = False  # the body is hidden under the head; `body[1]` only orients it
    # As in SnakeState. They are required if consecutive segments may not be adjacent.
    directions: Sequence[int] = ()
    previous_directions: Sequence[int] = ()

    def get_step(self, index: int) -> Vector2:
        """Return the unit vector of the move that entered `body[index]`."""
        if self.directions:
            return DIRECTION_VECTORS[self.directions[index]]
        return Vector2((self.body[index] - self.body[index + 1]).tolist())

    @property
    def has_moved(self) -> bool:
        return (
            self.previous_body is not None
            and self.previous_body[0].tolist() == self.body[1].tolist()
        )

    @property
    def has_grown(self) -> bool:
        return (
            self.has_moved
            and self.previous_body is not None
            and len(self.body) > len(self.previous_body)
        )


class Body:
    """The cells that a snake covers in one frame, head first, and its shape in each.

    Most cells are static: they have the full width, so cached tiles can draw them.
    """

    def __init__(self, pose: Pose, style: SnakeStyle, interpolation: float) -> None:
        self.pose, self.style = pose, style
        self.interpolation = ANIMATION_END if pose.previous_body is None else interpolation
        self._progress = get_phase(interpolation, 0, 1) if pose.has_moved else 1
        self.positions = pose.body
        if pose.previous_body is not None and not pose.has_grown and self._progress < 1:
            self.positions = np.concatenate([pose.body, pose.previous_body[-1:]])
        cell_count = len(self.positions)
        self._is_tail_moving = cell_count > len(pose.body)
        if pose.directions:
            directions = np.array([*pose.directions, *pose.previous_directions[-1:]])
            directions = directions[: cell_count - 1]
        else:
            steps = self.positions[:-1] - self.positions[1:]
            directions = _DIRECTIONS.take(steps[:, 0] + 2 * steps[:, 1] + 2, mode="clip")
        self.entry_directions = np.append(directions, directions[-1])
        self.exit_directions = np.append(directions[0], directions)
        self.shades = np.arange(cell_count) * SHADE_COUNT // max(len(pose.body), 3 * SHADE_COUNT)

        # Arc lengths along the spine, measured from its entry into the last cell.
        self._tip = 0.5 + (self._progress if self._is_tail_moving else 0)
        self._neck = cell_count - 1.62 + self._progress
        self._tip = self._neck if pose.is_coiled else self._tip
        self._taper_length = max(0, min(TAPER_LENGTH, self._neck - self._tip - 0.4))
        index = pose.hunger or 0
        has_bulge = 0 < index < min(BULGE_MOVE_COUNT, cell_count) and (
            self.entry_directions[index] == self.exit_directions[index]
        )
        self._bulge_index = index if has_bulge else None

        self.static_mask = np.ones(cell_count, bool)
        self.static_mask[[0, 1, self._bulge_index or 0]] = False
        self.static_mask[-math.ceil(self._tip + self._taper_length) :] = False

    def list_portal_jumps(self, board_size: int) -> list[tuple[int, float]]:
        """Return the index of each cell that was entered by a portal, and the scale of its mouths.

        They grow as the head arrives, and shrink as the tail leaves.
        """
        steps = _STEPS[self.entry_directions[:-1]]
        errors = (self.positions[1:] + steps - self.positions[:-1]) % board_size
        scales = {0: get_phase(self._progress, 0, 0.25)}
        if self._is_tail_moving:
            scales[len(steps) - 1] = 1 - get_phase(self._progress, 0.5, 1)
        return [(i, scales.get(i, 1)) for i in np.flatnonzero(errors.any(axis=1)).tolist()]

    def draw_dynamic_cells(self, surface: pygame.Surface, grid: Grid) -> None:
        for index in reversed(np.flatnonzero(~self.static_mask).tolist()):
            _draw_segment(
                surface,
                grid.corner(self.positions[index]),
                self.style,
                self._compute_signed_distance(index),
                int(self.shades[index]),
                (int(self.entry_directions[index]), int(self.exit_directions[index])),
            )

    def _get_coordinates(self, index: int) -> Coordinates:
        cell_size = self.style.cell_size
        entry_direction, exit_direction = (
            int(self.entry_directions[index]),
            int(self.exit_directions[index]),
        )
        coordinates = _compute_coordinates(cell_size, entry_direction, exit_direction)
        if self._is_tail_moving and index == len(self.positions) - 2:
            # The tail straightens once its tip is in the cell.
            return _interpolate_coordinates(
                coordinates,
                _compute_coordinates(cell_size, exit_direction, exit_direction),
                ease_in_out(get_phase(self._progress, 0.66, 1)),
            )
        if index == 1:  # the neck bends as the head exits the cell
            straight = _compute_coordinates(cell_size, entry_direction, entry_direction)
            return _interpolate_coordinates(
                straight, coordinates, get_phase(self._progress, 0, 0.3)
            )
        return coordinates

    def _compute_signed_distance(self, index: int) -> np.ndarray:
        """Return each pixel's distance inside the body's outline, for the cell at `index`."""
        longitudinal, lateral = self._get_coordinates(index)
        start = len(self.positions) - 1 - index
        clipped_length = arc_length = start + longitudinal
        if start < self._tip or start + 1 > self._neck:  # a round cap
            clipped_length = arc_length.clip(self._tip, self._neck)
            lateral = np.sqrt(lateral**2 + (arc_length - clipped_length) ** 2)
        distance = BODY_RADIUS - np.abs(lateral)
        if self._taper_length and start < self._tip + self._taper_length:
            taper = np.maximum(1 - (clipped_length - self._tip) / self._taper_length, 0)
            distance = distance - (BODY_RADIUS - TIP_RADIUS) * taper**2
        if index == self._bulge_index:
            amplitude = 1 - (index - 1 + self._progress) / BULGE_MOVE_COUNT
            distance = distance + BULGE_HEIGHT * amplitude**0.5 * np.sin(np.pi * longitudinal) ** 2
        return distance


class SnakeStyle(NamedTuple):
    cell_size: int  # in pixels
    color: theme.Color
    is_ghost: bool = False
    pattern: int = PLAIN  # see `game.snake.skin`


@lru_cache(maxsize=32)
def _compute_coordinates(cell_size: int, entry_direction: int, exit_direction: int) -> Coordinates:
    pixel_centers = (np.arange(cell_size, dtype=np.float32) + 0.5) / cell_size - 0.5
    x, y = np.meshgrid(pixel_centers, pixel_centers, sparse=True)
    dx, dy = STEP_X[entry_direction], STEP_Y[entry_direction]
    forward, right = (0.5 + dx * x, dx * y) if dx else (0.5 + dy * y, -dy * x)
    turn_sign = dx * STEP_Y[exit_direction] - dy * STEP_X[exit_direction]
    if turn_sign == 0:
        return forward, right
    inward = 0.5 - turn_sign * right  # the spine is a quarter circle around the inner corner
    longitudinal = np.arctan2(forward, inward) / np.float32(np.pi / 2)
    return longitudinal, turn_sign * (0.5 - np.hypot(forward, inward))


def _interpolate_coordinates(start: Coordinates, end: Coordinates, weight: float) -> Coordinates:
    if start is end or weight in (0, 1):
        return end if weight else start
    return start[0] + (end[0] - start[0]) * weight, start[1] + (end[1] - start[1]) * weight


@cache_surface
def render_tile(
    style: SnakeStyle, entry_direction: int, exit_direction: int, shade: int
) -> pygame.Surface:
    """Return a full-width segment, including its shadow."""
    _, lateral = _compute_coordinates(style.cell_size, entry_direction, exit_direction)
    tile = pygame.Surface((style.cell_size, style.cell_size), pygame.SRCALPHA)
    directions = entry_direction, exit_direction
    _draw_segment(tile, (0, 0), style, BODY_RADIUS - np.abs(lateral), shade, directions)
    return tile


def _draw_segment(
    surface: pygame.Surface,
    corner: tuple[int, int],
    style: SnakeStyle,
    signed_distance: np.ndarray,
    shade: int,
    directions: tuple[int, int],
) -> None:
    """Draw one cell from each pixel's `signed_distance`, which is positive inside the body.

    `directions` are those of the spine at its entry and its exit, and orient the skin pattern.
    """
    levels = ((signed_distance * style.cell_size + 0.5) * _LEVELS_PER_PIXEL).astype(np.intp)
    levels = np.broadcast_to(levels, (style.cell_size, style.cell_size))
    if not style.is_ghost:
        offset = round(SHADOW_OFFSET * style.cell_size)
        shadow = _SHADOW_PALETTE.take(levels, mode="clip")
        shadow[offset:] = shadow[: style.cell_size - offset]
        shadow[:offset] = shadow[offset]  # a body that enters from above is straight there
        surface.blit(_wrap_pixels(shadow), corner)
    if style.pattern != PLAIN:
        coverage = _compute_coverage(style.cell_size, style.pattern, *directions)
        levels = levels * _COVERAGE_LEVEL_COUNT + coverage
    surface.blit(_wrap_pixels(_build_palette(style, shade).take(levels, mode="clip")), corner)


@lru_cache(maxsize=64)
def _compute_coverage(
    cell_size: int, pattern: int, entry_direction: int, exit_direction: int
) -> np.ndarray:
    """Return how much of each pixel the motif covers, from 0 to _COVERAGE_LEVEL_COUNT - 1."""
    coordinates = _compute_coordinates(cell_size, entry_direction, exit_direction)
    coverage = (compute_motif_distance(pattern, *coordinates) * cell_size + 0.5).clip(0, 1)
    return (coverage * (_COVERAGE_LEVEL_COUNT - 1)).round().astype(np.uint8)


def _wrap_pixels(pixels: np.ndarray) -> pygame.Surface:
    return pygame.image.frombuffer(pixels.data, pixels.shape[::-1], "BGRA")


@lru_cache(maxsize=8 * SHADE_COUNT)
def _build_palette(style: SnakeStyle, shade: int) -> np.ndarray:
    """Return the color at each distance level: transparent, outline, then a highlight gradient.

    With a skin pattern, each distance level has _COVERAGE_LEVEL_COUNT consecutive entries.
    """
    cell_size = style.cell_size
    distances = np.arange(cell_size * _LEVELS_PER_PIXEL // 2 + 1)[:, None] / _LEVELS_PER_PIXEL
    base_color = theme.mix_colors(style.color, _darken_color(style.color), shade / SHADE_COUNT)
    color = np.array(base_color, float)
    if style.pattern != PLAIN:
        motif_color = get_motif_color(style.pattern, style.color)
        color = np.tile(np.linspace(color, motif_color, _COVERAGE_LEVEL_COUNT), (len(distances), 1))
        distances = distances.repeat(_COVERAGE_LEVEL_COUNT, axis=0)
    highlight = np.clip((distances / cell_size - 0.16) / 0.2, 0, 1)
    color = color + (255 - color) * 0.13 * highlight
    outline_color = np.array(get_outline_color(style.color))
    color = outline_color + (color - outline_color) * np.clip(
        distances - max(OUTLINE_WIDTH * cell_size, min(1.3, cell_size / 10)), 0, 1
    )
    alpha = np.clip(distances, 0, 1) * 255 * (GHOST_ALPHA if style.is_ghost else 1)
    return _pack_bgra(np.hstack([color, alpha]))


def _darken_color(color: theme.Color) -> theme.Color:
    """Apply a gamma curve, which adds saturation. Mixing with black would turn orange brown."""
    red, green, blue = (round(238 * (channel / 255) ** 1.55) for channel in color)
    return red, green, blue


def _pack_bgra(rgba: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(rgba.round()[:, [2, 1, 0, 3]], np.uint8).view(np.uint32).ravel()


_SHADOW_PALETTE = _pack_bgra(
    np.linspace((*_SHADOW_RGBA[:3], 0), _SHADOW_RGBA, _LEVELS_PER_PIXEL + 1)
)


def draw_snake(
    surface: pygame.Surface, grid: Grid, body: Body, apples: Sequence[tuple[int, int]]
) -> None:
    """Draw `body` except for its static cells, which BackgroundCache draws."""
    pose, step = body.pose, body.pose.get_step(0)
    position, angle = _get_head_transform(pose, body.interpolation)
    # Across an edge or a portal, the head enters at one cut and leaves at the other.
    jump = Vector2((pose.body[0] - pose.body[1]).tolist()) - step
    heads = [(position, surface.get_clip())]
    if jump:
        cut = grid.centre(pose.body[0]) - step * grid.cell / 2
        heads = [
            (position, _get_half_plane(surface, cut, step)),
            (position - jump, _get_half_plane(surface, cut - jump * grid.cell, -step)),
        ]
    if not body.style.is_ghost:
        offset = Vector2(0, SHADOW_OFFSET) + Vector2(0.05, 0).rotate(-angle)
        for position, clip in heads:
            with _clip_surface(surface, clip):
                stamp(surface, "snake-shadow", grid.centre(position + offset), 0.88 * grid.cell)
    body.draw_dynamic_cells(surface, grid)
    for position, clip in heads:
        with _clip_surface(surface, clip):
            _draw_head(surface, grid, body, position, angle, apples)


def _get_half_plane(surface: pygame.Surface, point: Vector2, normal: Vector2) -> pygame.Rect:
    """Return the part of `surface` that lies beyond `point`, in the axis-aligned `normal`."""
    side = 2 * max(surface.size)
    return pygame.Rect(0, 0, 2 * side, 2 * side).move_to(center=point + normal * side)


@contextmanager
def _clip_surface(surface: pygame.Surface, rect: pygame.Rect) -> Iterator[None]:
    previous_clip = surface.get_clip()
    surface.set_clip(rect.clip(previous_clip))
    yield
    surface.set_clip(previous_clip)


def _draw_head(
    surface: pygame.Surface,
    grid: Grid,
    body: Body,
    position: Vector2,
    angle: float,
    apples: Sequence[tuple[int, int]],
) -> None:
    pose, style, interpolation = body.pose, body.style, body.interpolation
    center, forward = grid.centre(position), Vector2(1, 0).rotate(-angle)
    if pose.has_crashed and not style.is_ghost and forward != pose.get_step(0):
        # The head sprite is open at the back, so it needs a cap when it is not aligned to the neck.
        cap_center, radius = center - forward * 0.1 * grid.cell, BODY_RADIUS * grid.cell
        pygame.draw.aacircle(surface, get_outline_color(style.color), cap_center, radius)
        pygame.draw.aacircle(surface, style.color, cap_center, radius - OUTLINE_WIDTH * grid.cell)

    apple = min(apples, key=position.distance_to, default=None)
    apple_offset = 9 * forward if apple is None else Vector2(apple) - position
    sprite = _select_head_sprite(pose, interpolation, apple_offset, forward)
    alpha = GHOST_ALPHA if style.is_ghost else 1
    stamp(
        surface, sprite, center, HEAD_SPRITE_SIZE * grid.cell, style.color, angle=angle, alpha=alpha
    )
    if sprite not in ("snake-head-dazed", "snake-head-happy"):
        gaze_direction = apple_offset.normalize() if apple_offset.length() > 0.3 else forward
        for eye_offset in EYE_OFFSETS:
            pupil_center = center + (eye_offset.rotate(-angle) + gaze_direction * 0.07) * grid.cell
            stamp(surface, "snake-pupil", pupil_center, 0.25 * grid.cell, alpha=alpha)


def _get_head_transform(pose: Pose, interpolation: float) -> tuple[Vector2, float]:
    """Return the head's position in cells, and its angle in degrees."""
    head = Vector2(pose.body[0].tolist())
    previous_step, step = pose.get_step(0), DIRECTION_VECTORS[pose.heading]
    if pose.has_moved:
        previous_step, step = pose.get_step(1), previous_step
        head -= step * (1 - get_phase(interpolation, 0, 1))
    if pose.has_crashed:
        recoil = 0.8 * ease_in_out(get_phase(interpolation, 0.3, 1.2))
        head += step * COLLISION_DISPLACEMENT * (get_phase(interpolation, 0, 0.3) - recoil)
    turn_progress = (
        round(TURN_FRAME_COUNT * ease_in_out(get_phase(interpolation, 0, 0.55))) / TURN_FRAME_COUNT
    )
    return head, previous_step.angle_to((1, 0)) - 90 * previous_step.cross(step) * turn_progress


def _select_head_sprite(
    pose: Pose, interpolation: float, apple_offset: Vector2, forward: Vector2
) -> str:
    if pose.has_crashed and interpolation > 0.3:
        return "snake-head-dazed"
    if pose.has_won and interpolation > 0.8:
        return "snake-head-happy"
    is_apple_ahead = (
        apple_offset.length() < 2.1 and apple_offset.dot(forward) > 0.9 * apple_offset.length()
    )
    is_eating = pose.has_moved and pose.hunger == 0
    if (is_eating and interpolation < 0.85) or (is_apple_ahead and not pose.has_won):
        return "snake-head-open"
    shows_tongue = pose.move_count % 16 in (6, 7) and pose.hunger not in (0, 1)
    return "snake-head-tongue" if shows_tongue else "snake-head"


def draw_collision(surface: pygame.Surface, grid: Grid, pose: Pose, interpolation: float) -> None:
    """Draw a burst, and a persistent marker at the point of impact that shows the cause."""
    head, step = grid.centre(pose.body[0]), DIRECTION_VECTORS[pose.heading]
    impact_point = head + step * 0.6 * grid.cell
    effect_size = max(grid.cell, min(surface.size) / 20)
    if effect_size > 1.5 * grid.cell:  # on a large board, a ring makes the head easier to locate
        radius = 1.1 * effect_size * ease_out_back(get_phase(interpolation, 0.3, 1.2))
        pygame.draw.aacircle(surface, theme.WHITE, head, radius * 1.07, round(effect_size * 0.24))
        pygame.draw.aacircle(surface, theme.BAD, head, radius, round(effect_size * 0.11))
    else:
        effects.draw_stun_stars(
            surface, head, 0.85 * grid.cell, get_phase(interpolation, 0.5, 2.5), -step
        )
    scale = 0.55 * ease_out_back(get_phase(interpolation, 0.3, 0.7))
    scale += 0.45 * ease_parabolic(get_phase(interpolation, 0.3, 1.8))
    stamp(surface, "impact", impact_point, 1.2 * grid.cell, scale=scale)
    effects.draw_burst(
        surface,
        impact_point,
        1.5 * effect_size,
        get_phase(interpolation, 0.3, 2.6),
        (theme.GOLD, theme.WHITE),
    )
