"""Draws the animals and items, and animates one move."""

from dataclasses import dataclass

import numpy as np
import pygame
from pygame import Vector2

from game.draw import effects, theme
from game.draw.effects import ANIMATION_END, ease_in_out, ease_parabolic, get_phase
from game.draw.lawn import Grid
from game.draw.sprites import stamp
from game.draw.surface_cache import cache_surface
from game.park.state import (
    MOVES_PER_ANIMAL,
    REWARD_TENTHS,
    STEP_X,
    STEP_Y,
    Cell,
    Event,
    ParkState,
    format_points,
)

Position = tuple[int, int]

ANIMALS = (Cell.KIKO, Cell.KAY)
DIRECTIONS = [Vector2(step) for step in zip(STEP_X, STEP_Y, strict=True)]
_FOOT_OFFSET = 0.38  # cells below the center

# In cells.
_JUMP_HEIGHTS = {Event.WALK: 0.22, Event.BONE: 0.26, Event.ATTACK: 0.6, Event.ESCAPE: 0.4}
_PENALTY_COLOR: theme.Color = (255, 150, 140)
_PARTICLE_COLORS = {
    Event.BONE: (theme.WHITE, theme.GOLD),
    Event.ATTACK: ((77, 91, 110), (255, 90, 82), (219, 228, 238)),
    Event.ESCAPE: effects.CONFETTI_COLORS,
}


def get_neighbor(state: ParkState, position: Position, move: int) -> Position:
    """Return the target position of `move` (0 to 7), which may be out of bounds."""
    x, y = position[0] + STEP_X[move], position[1] + STEP_Y[move]
    width = state.cells.shape[1]
    return (x % width, y + x // width) if state.wrap else (x, y)


@dataclass(frozen=True)
class MoveAnimation:
    """The move that produced a state, and its interpolation factor."""

    animal: Cell
    event: Event
    step: Vector2
    origin: Position
    target: Position
    interpolation: float

    @classmethod
    def from_states(
        cls, previous_state: ParkState, state: ParkState, interpolation: float
    ) -> MoveAnimation | None:
        if state.last_action is None or state.last_event is None:
            return None
        piece, move = divmod(state.last_action, MOVES_PER_ANIMAL)
        is_consecutive = previous_state.moves + 1 == state.moves
        origin = (previous_state if is_consecutive else state).find(ANIMALS[piece])
        current_position = state.find(ANIMALS[piece])
        if origin is None or current_position is None:  # a Kay action in a level without Kay
            return None
        target = (
            current_position
            if state.last_event in _JUMP_HEIGHTS
            else get_neighbor(state, origin, move)
        )
        return cls(
            ANIMALS[piece],
            state.last_event,
            DIRECTIONS[move],
            origin,
            target,
            interpolation if is_consecutive else ANIMATION_END,
        )


@dataclass(frozen=True)
class Pose:
    position: Vector2  # on the ground, in cells
    height: float = 0
    stretch: float = 1
    tilt: float = 0  # degrees
    alpha: float = 1


def get_pose(state: ParkState, animal: Cell, move: MoveAnimation | None) -> Pose | None:
    if move is None or move.animal != animal:
        position = state.find(animal)
        return Pose(Vector2(position)) if position else None
    progress = get_phase(move.interpolation, 0, 1)
    if move.event not in _JUMP_HEIGHTS:  # blocked or caught: the animal does not change cell
        amplitude = 0.45 if move.event == Event.CAUGHT else 0.24
        return Pose(
            move.origin + move.step * amplitude * ease_parabolic(progress),
            tilt=12 * move.step.x * ease_parabolic(progress),
        )
    # A wrapping move exits at one edge and enters at the opposite one.
    start = Vector2(move.origin) if progress < 0.5 else move.target - move.step
    wraps = move.origin + move.step != move.target
    squash = ease_parabolic(get_phase(move.interpolation, 1, 1.7))
    height = _JUMP_HEIGHTS[move.event] * ease_parabolic(progress)
    if move.event == Event.ESCAPE:
        height += 0.3 * ease_parabolic(get_phase(move.interpolation, 1.7, 3))  # celebration jump
    return Pose(
        start + move.step * ease_in_out(progress),
        height,
        stretch=1 + 0.1 * ease_parabolic(progress) - 0.12 * squash,
        tilt=-move.step.x * (26 if move.event == Event.ATTACK else 9) * ease_parabolic(progress),
        alpha=abs(2 * progress - 1) ** 0.5 if wraps else 1,
    )


def draw_items(
    surface: pygame.Surface, grid: Grid, state: ParkState, move: MoveAnimation | None
) -> None:
    collision = (
        move.target if move and move.event == Event.CAUGHT and move.interpolation > 0.5 else None
    )
    for item in (Cell.BONE, Cell.ROBOT):
        image = _render_item(item.name.lower(), grid.cell)
        positions = [(x, y) for y, x in np.argwhere(state.cells == item).tolist()]
        surface.fblits(
            [(image, grid.corner(position)) for position in positions if position != collision]
        )
    if collision:
        surface.blit(_render_item("robot-alarm", grid.cell), grid.corner(collision))
    if move is None or move.event not in (Event.BONE, Event.ATTACK):
        return
    center = grid.centre(move.target)
    if move.event == Event.BONE:
        remaining_scale = 1 - get_phase(move.interpolation, 0.6, 1)
        stamp(surface, "bone", center, _get_sprite_size("bone", grid.cell), scale=remaining_scale)
    elif move.interpolation < 0.85:
        surface.blit(_render_item("robot", grid.cell), grid.corner(move.target))
    elif (progress := get_phase(move.interpolation, 0.85, 2.9)) < 1:  # knockback
        center += (
            move.step * 1.3 * progress**0.6 - Vector2(0, 0.4 * ease_parabolic(progress))
        ) * grid.cell
        angle, size = -200 * progress * move.step.x, _get_sprite_size("robot", grid.cell)
        stamp(surface, "robot", center, size, angle=angle, scale=1 - progress**3)


def draw_animals(
    surface: pygame.Surface,
    grid: Grid,
    state: ParkState,
    move: MoveAnimation | None,
    color: theme.Color,
    alpha: float = 1,
) -> None:
    """Draw both animals, the moving one last so that it is on top."""
    for animal in sorted(ANIMALS, key=lambda animal: move is not None and move.animal == animal):
        pose = get_pose(state, animal, move)
        if pose is None:
            continue
        name, stun_progress = animal.name.lower(), 0.0
        if move and move.animal == animal:
            if move.event == Event.CAUGHT and move.interpolation > 0.5:
                name, stun_progress = f"{name}-dazed", get_phase(move.interpolation, 0.5, 2.5)
            elif move.event == Event.ESCAPE and move.interpolation > 0.7:
                name = "kiko-happy"
        ground_point = grid.centre(pose.position)
        opacity = alpha * pose.alpha
        # Offset the scaled sprite so that its bottom edge stays fixed.
        center = (
            ground_point - Vector2(0, pose.height + _FOOT_OFFSET * (pose.stretch - 1)) * grid.cell
        )
        stamp(
            surface,
            "shadow",
            ground_point + Vector2(0, _FOOT_OFFSET * grid.cell),
            0.7 * grid.cell,
            scale=1 - pose.height / 2,
            alpha=opacity,
        )
        scale = 1 if pose.stretch == 1 else (1 / pose.stretch, pose.stretch)
        size = _get_sprite_size(name, grid.cell)
        stamp(surface, name, center, size, color, angle=pose.tilt, scale=scale, alpha=opacity)
        if alpha == 1:
            effects.draw_stun_stars(
                surface, center - Vector2(0, 0.1 * size), 0.48 * size, stun_progress
            )


def draw_particles(surface: pygame.Surface, grid: Grid, move: MoveAnimation) -> None:
    """Draw the effects of `move`. Call before `draw_animals`, so that they occlude no animal."""
    unit, center = _get_effect_size(surface, grid), grid.centre(move.target)
    if move.event == Event.ATTACK:
        effects.draw_impact(surface, center, 1.35 * unit, get_phase(move.interpolation, 0.75, 2.2))
    elif move.event == Event.CAUGHT:
        center -= move.step * grid.cell / 2
        effects.draw_impact(surface, center, unit, get_phase(move.interpolation, 0.4, 2.6))
    if move.event in _PARTICLE_COLORS:
        effects.draw_burst(
            surface,
            center,
            unit * (1.7 if move.event == Event.ESCAPE else 1),
            get_phase(move.interpolation, 0.8, 3),
            _PARTICLE_COLORS[move.event],
        )


def draw_points(surface: pygame.Surface, grid: Grid, move: MoveAnimation) -> None:
    color, size = (theme.GOLD, 0.38) if REWARD_TENTHS[move.event] > 0 else (_PENALTY_COLOR, 0.3)
    if move.event == Event.WALK:  # the most frequent reward, so the least prominent
        color, size = theme.WHITE, 0.17
    center = grid.centre(move.target if move.event in _JUMP_HEIGHTS else move.origin)
    start = center + Vector2(0.48, -0.35) * grid.cell
    font_size = max(size * _get_effect_size(surface, grid), 12)
    effects.draw_floating_text(
        surface,
        format_points(move.event),
        start,
        font_size,
        get_phase(move.interpolation, 0.7, 3),
        color,
    )


def _get_effect_size(surface: pygame.Surface, grid: Grid) -> float:
    """Return the cell size, clamped relative to `surface` so that effects stay legible."""
    return min(max(grid.cell, max(surface.size) / 16), max(surface.size) / 5)


def _get_sprite_size(name: str, cell_size: int) -> float:
    return cell_size * (0.74 if name == "bone" else 0.92 if name.startswith("robot") else 0.96)


@cache_surface
def _render_item(name: str, cell_size: int) -> pygame.Surface:
    """Composite an item with its shadow once, since a park may hold a thousand items."""
    image = pygame.Surface((cell_size, cell_size), pygame.SRCALPHA)
    shadow_offset, width = (0.27, 0.52) if name == "bone" else (_FOOT_OFFSET, 0.66)
    stamp(image, "shadow", (cell_size / 2, cell_size * (0.5 + shadow_offset)), width * cell_size)
    stamp(image, name, (cell_size / 2, cell_size / 2), _get_sprite_size(name, cell_size))
    return image
