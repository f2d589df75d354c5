"""The checkered lawn background, and the mapping between cells and pixels."""

import random
from dataclasses import dataclass

import pygame
from pygame import Vector2
from pygame.typing import Point

from game.draw import canvas, theme
from game.draw.sprites import stamp
from game.draw.surface_cache import cache_surface

GRASS_COLORS: tuple[theme.Color, theme.Color] = ((176, 217, 103), (166, 210, 93))
BORDER_COLOR: theme.Color = (74, 136, 62)
_MIN_DECORATED_CELL_SIZE = 24  # pixels; smaller decorations look like noise


@dataclass(frozen=True)
class Grid:
    """Square cells of an integer pixel size, so that tiles have no seams."""

    columns: int
    rows: int
    cell: int
    left: int
    top: int

    @classmethod
    def fit(cls, size: tuple[int, int], columns: int, rows: int, margin: float) -> Grid:
        """Return the largest grid centered in `size`, with `margin` cells on every side."""
        width, height = size
        cell = max(1, int(min(width / (columns + 2 * margin), height / (rows + 2 * margin))))
        return cls(columns, rows, cell, (width - columns * cell) // 2, (height - rows * cell) // 2)

    @property
    def rect(self) -> pygame.Rect:
        return pygame.Rect(self.left, self.top, self.columns * self.cell, self.rows * self.cell)

    def corner(self, position: Point) -> tuple[int, int]:
        return self.left + int(position[0]) * self.cell, self.top + int(position[1]) * self.cell

    def centre(self, position: Point) -> Vector2:
        x, y = float(position[0]) + 0.5, float(position[1]) + 0.5
        return Vector2(self.left + x * self.cell, self.top + y * self.cell)

    def get_cell_at(self, point: tuple[int, int]) -> tuple[int, int]:
        return (point[0] - self.left) // self.cell, (point[1] - self.top) // self.cell


def render_lawn(size: tuple[int, int], grid: Grid) -> pygame.Surface:
    image = pygame.Surface(size, depth=32)
    image.fill(BORDER_COLOR)
    border_width = max(1, min(size) // 160)
    canvas.draw_rounded_rect(
        image,
        grid.rect.inflate(2 * border_width, 2 * border_width),
        theme.mix_colors(BORDER_COLOR, (0, 30, 10), 0.25),
        2 * border_width,
    )
    rng = random.Random(0)
    for y in range(grid.rows):
        for x in range(grid.columns):
            image.fill(GRASS_COLORS[(x + y) % 2], (grid.corner((x, y)), (grid.cell, grid.cell)))
            if grid.cell >= _MIN_DECORATED_CELL_SIZE and rng.random() < 0.2:
                center = grid.centre((x + rng.uniform(-0.3, 0.3), y + rng.uniform(-0.3, 0.3)))
                name, relative_size = ("daisy", 0.17) if rng.random() < 0.3 else ("tuft", 0.3)
                stamp(image, name, center, relative_size * grid.cell)
    # A shadow along the top edge makes the lawn look recessed.
    canvas.draw_rounded_rect(
        image, (grid.rect.topleft, (grid.rect.w, border_width)), BORDER_COLOR, 0, alpha=70
    )
    return image


lawn = cache_surface(render_lawn)
