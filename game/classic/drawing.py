"""The classics' base views, side-on viewport, sprites and arrows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pygame
from pygame import Vector2

from game.core.options import Options
from game.draw import canvas, effects, marks, theme
from game.draw.sprites import stamp
from game.draw.theme import Color
from game.draw.view import Overlay, Sound, View

GHOST_ALPHA = 0.4

_WINNING_ENDINGS = ("balanced", "flag", "frisbee")
_ENDING_SOUNDS: dict[str, Sound] = {"time": "lose", **dict.fromkeys(_WINNING_ENDINGS, "win")}

_SKY_COLORS: tuple[Color, Color] = ((140, 205, 245), (226, 244, 250))
_EDGE_HEIGHT, _VERTEX_SPACING = 4, 12  # pixels; filling a polygon is slow with many vertices
_HILL_COLORS: tuple[Color, Color] = ((188, 224, 214), (168, 215, 170))


class ClassicView(View):
    def get_sound(self, previous_state: Any, state: Any) -> Sound | None:
        if not state.ending or previous_state.ending:
            return None
        return _ENDING_SOUNDS.get(state.ending, "hit")


def get_kiko_sprite(ending: str | None) -> str:
    """Return the name of Kiko's sprite for `ending`."""
    if ending in (None, "time"):
        return "kiko"
    return "kiko-happy" if ending in _WINNING_ENDINGS else "kiko-dazed"


def draw_arrow(
    surface: pygame.Surface, tail: Vector2, tip: Vector2, width: float, color: Color
) -> None:
    barb = (tail - tip).normalize() * 2.6 * width
    arrowhead = [tip + barb.rotate(45), tip, tip + barb.rotate(-45)]
    for stroke_color, thickness in ((theme.WHITE, 1.85 * width), (color, width)):
        for line in ([tail, tip], arrowhead):
            canvas.draw_polyline(surface, line, stroke_color, thickness)


def interpolate(start: float, end: float, interpolation: float) -> float:
    return start + (end - start) * min(interpolation, 1)


@dataclass(frozen=True)
class Viewport:
    """Maps a 16 × 10 unit scene to the bottom center of a surface. The y axis points up."""

    size: tuple[int, int]

    @property
    def unit(self) -> float:
        return min(self.size[0] / 16, self.size[1] / 10)

    def to_pixels(self, x: float, y: float) -> Vector2:
        """Convert scene coordinates to pixels. x = 0 is the horizontal center."""
        return Vector2(self.size[0] / 2 + x * self.unit, self.size[1] - y * self.unit)

    def get_column_xs(self) -> list[float]:
        """Return the scene x coordinate of each pixel column."""
        return [(column - self.size[0] / 2) / self.unit for column in range(self.size[0])]

    def fill_below(self, surface: pygame.Surface, heights: Sequence[float], color: Color) -> None:
        """Fill below `heights`, one per pixel column, with an antialiased edge."""
        width, bottom = self.size
        tops = np.clip(bottom - np.array(heights) * self.unit, 0, bottom - 1)
        columns, rows = np.arange(width), tops.astype(int)
        pixels, transparency = pygame.surfarray.pixels3d(surface), (tops % 1)[:, None]
        pixels[columns, rows] = pixels[columns, rows] * transparency + (1 - transparency) * color
        for offset in range(1, _EDGE_HEIGHT + 1):
            pixels[columns, np.minimum(rows + offset, bottom - 1)] = color
        del pixels  # unlocks the surface
        # The polygon's edge is aliased, so it is inset beneath the antialiased one.
        vertex_columns = [*range(0, width - 1, _VERTEX_SPACING), width - 1]
        interior = [(column, tops[column] + _EDGE_HEIGHT - 1) for column in vertex_columns]
        pygame.draw.polygon(surface, color, [*interior, (width, bottom), (0, bottom)])

    def render_sky(self, horizon: float) -> pygame.Surface:
        """Render the sky, clouds and distant hills at height `horizon`."""
        image = pygame.Surface(self.size, depth=32)
        width, height = self.size
        for row in range(height):
            image.fill(
                theme.mix_colors(*_SKY_COLORS, min(1.4 * row / height, 1)), (0, row, width, 1)
            )
        for x, y, size in ((-5.6, 8.1, 2.6), (-1.2, 8.8, 1.5), (2.6, 7.7, 1.9), (4.9, 9.0, 1.3)):
            stamp(image, "classic/cloud", self.to_pixels(x, y), size * self.unit)
        for layer, color in enumerate(_HILL_COLORS):
            waves = [
                math.sin(0.55 * x + 2.4 * layer) + 0.4 * math.sin(1.3 * x)
                for x in self.get_column_xs()
            ]
            self.fill_below(image, [horizon - 0.9 * layer + 0.5 * wave for wave in waves], color)
        return image

    def draw_time_bar(self, surface: pygame.Surface, fraction: float, color: Color) -> None:
        """Draw a progress bar along the top edge, filled to `fraction`."""
        bar = pygame.Rect(0, 0, 6 * self.unit, max(4, 0.2 * self.unit))
        bar.midtop = (self.size[0] // 2, round(0.35 * self.unit))
        canvas.draw_rounded_rect(surface, bar, effects.DARK_TEXT, bar.h, alpha=50)
        if fraction > 0:
            canvas.draw_rounded_rect(
                surface, (bar.topleft, (max(bar.w * fraction, bar.h), bar.h)), color, bar.h
            )

    def draw_marks(self, surface: pygame.Surface, overlay: Overlay, names: Sequence[str]) -> None:
        """Draw the action labels at fixed positions along the bottom edge, for legibility."""
        size = marks.label_size(surface, round(1.5 * self.unit))
        centers = [
            self.to_pixels(0, 0.55) + Vector2((index - (len(names) - 1) / 2) * 8 * size, 0)
            for index in range(len(names))
        ]
        labels = [
            marks.Mark(
                f"{names[action]} {text}".strip(), centers[action], action == overlay.best_action
            )
            for action, text in overlay.label_texts.items()
        ]
        marks.draw_labels(surface, labels, size)


class SideView(ClassicView):
    """Base class of the CartPole and MountainCar views."""

    observation_names: tuple[str, ...]

    def get_aspect_ratio(self, state: Any) -> float:
        return 1.6

    def label_observation(
        self, observation: np.ndarray, options: Options, best_action: int
    ) -> Mapping[str, np.ndarray]:
        return dict(zip(self.observation_names, map(np.asarray, observation), strict=True))
