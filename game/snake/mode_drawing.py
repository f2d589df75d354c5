"""Draws what Snake's modes add to a board: open edges, blocks, portals and a sprint's progress."""

from collections.abc import Collection
from typing import NamedTuple

import pygame
from pygame import Vector2

from game.draw import canvas, effects, theme
from game.draw.effects import get_phase
from game.draw.lawn import Grid, render_lawn
from game.draw.sprites import get_outline_color, load_sprite, stamp
from game.draw.surface_cache import cache_surface
from game.snake.snake_sprite import DIRECTION_VECTORS, Body
from game.snake.state import Position

_OPEN_EDGE_COLOR: theme.Color = (62, 132, 168)
_OVERSAMPLING = 4


class PortalStyle(NamedTuple):
    """A regular polygon, whose `radii` repeat from vertex to vertex."""

    color: theme.Color
    vertex_count: int
    radii: tuple[float, ...]  # in units of half of the marker's side
    angle: float = 0  # of the first vertex, clockwise from the top, in degrees


# By pair. The shapes suffice without the colors.
PORTAL_STYLES = (
    PortalStyle((139, 92, 246), 48, (0.84,)),  # circle
    PortalStyle((255, 214, 64), 10, (1, 0.56)),  # star
    PortalStyle((34, 78, 190), 4, (1.08,), 45),  # square
    PortalStyle((255, 255, 255), 4, (1,)),  # diamond
    PortalStyle((40, 44, 58), 6, (1.12, 0.6)),  # triangle
    PortalStyle((255, 150, 206), 12, (0.52, 0.95, 0.95), 45),  # plus
    PortalStyle((64, 224, 230), 6, (0.9,), 30),  # hexagon
    PortalStyle((255, 140, 40), 24, (0.98, 0.66)),  # sun
    PortalStyle((16, 112, 96), 8, (1.3, 0.52), 45),  # saltire
)


@cache_surface
def render_wrapped_lawn(size: tuple[int, int], grid: Grid) -> pygame.Surface:
    """Return the lawn with an outward chevron, instead of a wall, beyond each edge cell."""
    image = pygame.Surface(size, depth=32)
    image.fill(_OPEN_EDGE_COLOR)
    image.blit(render_lawn(size, grid), grid.rect, grid.rect)
    margin = min(grid.left, grid.top)
    radius, color = 0.26 * margin, theme.mix_colors(_OPEN_EDGE_COLOR, theme.WHITE, 0.7)
    chevron_count = min(grid.columns, 15)
    for outward in DIRECTION_VECTORS:
        along = outward.rotate(90)
        for index in range(chevron_count):
            center = grid.rect.center + outward * (grid.rect.w + margin) / 2
            center += along * grid.rect.w * ((index + 0.5) / chevron_count - 0.5)
            back = center - outward * radius * 0.6
            points = [back - along * radius, center + outward * radius * 0.6, back + along * radius]
            canvas.draw_polyline(image, points, color, max(1, round(0.13 * margin)))
    return image


def draw_blocks(
    surface: pygame.Surface,
    grid: Grid,
    blocks: Collection[Position],
    previous_blocks: Collection[Position],
    interpolation: float,
) -> None:
    sprite = load_sprite("block", grid.cell)
    surface.fblits((sprite, grid.corner(block)) for block in {*blocks} & {*previous_blocks})
    scale = effects.ease_out_back(get_phase(interpolation, 0.45, 1))
    for block in {*blocks} - {*previous_blocks}:
        stamp(surface, "block", grid.centre(block), grid.cell, scale=scale)


def draw_portal_apple(
    surface: pygame.Surface, center: Vector2, cell_size: int, pair_index: int, scale: float
) -> None:
    image = _render_portal_apple(round(1.16 * cell_size), pair_index)
    if scale != 1:
        image = pygame.transform.smoothscale_by(image, max(scale, 0))
    surface.blit(image, image.get_rect(center=center))


@cache_surface
def _render_portal_apple(side: int, pair_index: int) -> pygame.Surface:
    style, radius = PORTAL_STYLES[pair_index], _OVERSAMPLING * side / 2
    outline_color = get_outline_color(style.color)
    image = pygame.Surface((2 * radius, 2 * radius), pygame.SRCALPHA)
    image.fill((*outline_color, 0))  # so that the downscaled edge has no black fringe
    vertices = [
        Vector2(0, -radius * style.radii[index % len(style.radii)]).rotate(
            style.angle + 360 * index / style.vertex_count
        )
        for index in range(style.vertex_count)
    ]
    for color, scale in ((outline_color, 1), (style.color, 0.88)):
        pygame.draw.polygon(image, color, [vertex * scale + Vector2(radius) for vertex in vertices])
    image = pygame.transform.smoothscale(image, (side, side))
    stamp(image, "apple", (side / 2, 0.48 * side), 0.52 * side)
    return image


def draw_portal_mouths(surface: pygame.Surface, grid: Grid, body: Body) -> None:
    """Cover both cut ends of `body` wherever it passes through a portal."""
    for index, scale in body.list_portal_jumps(grid.columns):
        step = DIRECTION_VECTORS[body.entry_directions[index]] * grid.cell / 2
        exit_center, entrance_center = map(grid.centre, body.positions[index : index + 2])
        for center in (entrance_center + step, exit_center - step):
            angle = 90 if step.y else 0
            stamp(surface, "portal-mouth", center, 1.1 * grid.cell, angle=angle, scale=scale)


def draw_progress_bar(surface: pygame.Surface, grid: Grid, fraction: float) -> None:
    """Draw a sprint's progress in the border above the board."""
    margin = min(grid.left, grid.top)
    height = max(3, round(0.64 * margin))
    track = pygame.Rect(grid.left, grid.top - (margin + height) // 2, grid.rect.w, height)
    canvas.draw_rounded_rect(surface, track, theme.PANEL, height / 2)
    if fraction:
        filled = (track.topleft, (max(height, round(fraction * track.w)), height))
        canvas.draw_rounded_rect(surface, filled, theme.GOLD, height / 2)
