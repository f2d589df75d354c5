"""The name tags that follow the snakes on a board with several players."""

import pygame

from game.draw import marks
from game.draw.effects import get_phase
from game.draw.lawn import Grid
from game.draw.view import Overlay
from game.snake.board_view import BoardFrame, fit_grid
from game.snake.snake_sprite import Pose

_TAGGED_SEGMENT = 2  # behind the head, so that a name tag does not hide the cells ahead


def draw_name_tags(
    surface: pygame.Surface, frame: BoardFrame, interpolation: float, overlay: Overlay
) -> list[pygame.Rect]:
    """Draw a tag for each of `overlay.names`, and return their bounds."""
    grid = fit_grid(frame.size, surface.size)
    font_size = marks.label_size(surface, grid.cell)
    offset = pygame.Vector2(0, 0.42 * grid.cell + 0.8 * font_size)
    tags = [
        marks.NameTag(
            name,
            _locate_tagged_segment(grid, pose, interpolation) - offset,
            overlay.get_color(seat),
        )
        for seat, (name, pose) in enumerate(zip(overlay.names, frame.poses, strict=False))
    ]
    protected_rects = [
        pygame.Rect(grid.corner(position), (grid.cell, grid.cell)).scale_by(0.8)
        for position in (*frame.apples, *(pose.body[0] for pose in frame.poses))
    ]
    return marks.draw_name_tags(surface, tags, font_size, protected_rects)


def _locate_tagged_segment(grid: Grid, pose: Pose, interpolation: float) -> pygame.Vector2:
    center = grid.centre(pose.body[: 1 if pose.is_coiled else _TAGGED_SEGMENT + 1][-1])
    if pose.previous_body is None or pose.is_coiled:
        return center
    previous_center = grid.centre(pose.previous_body[: _TAGGED_SEGMENT + 1][-1])
    if previous_center.distance_to(center) > 1.5 * grid.cell:  # across a wrapped edge
        return center
    return previous_center.lerp(center, get_phase(interpolation, 0, 1))
