"""Draws hazard cells on the lawn."""

from collections.abc import Sequence

import numpy as np
import pygame

from game.draw.lawn import Grid
from game.snake.state import Position

_HAZARD_RGBA, _HAZARD_STRIPE_RGBA = (92, 28, 170, 150), (66, 14, 134, 180)


def draw_hazards(surface: pygame.Surface, grid: Grid, hazards: Sequence[Position]) -> None:
    """A position that is repeated in `hazards` is darker."""
    tile = _render_hazard_tile(grid.cell)
    surface.fblits((tile, grid.corner(position)) for position in hazards)


def _render_hazard_tile(cell_size: int) -> pygame.Surface:
    """Return a translucent cell whose diagonal stripes continue into adjacent cells."""
    pixel_centers = (np.arange(cell_size) + 0.5) / cell_size
    phase = np.add.outer(pixel_centers, pixel_centers) * 2 % 1
    coverage = ((0.2 - abs(phase - 0.5)) * cell_size / 2 + 0.5).clip(0, 1)[..., None]
    pixels = _HAZARD_RGBA + coverage * np.subtract(_HAZARD_STRIPE_RGBA, _HAZARD_RGBA)
    return pygame.image.frombytes(pixels.astype(np.uint8).tobytes(), (cell_size, cell_size), "RGBA")
