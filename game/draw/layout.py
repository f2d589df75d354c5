"""Drawing in resolution-independent layout units."""

from typing import Self

import pygame
from pygame.typing import Point

from game.draw import canvas, theme
from game.draw.theme import Color

# The minimum size of a screen in units. One unit is one pixel at 1280 × 720.
MIN_WIDTH, MIN_HEIGHT = 960, 720
LINE_SPACING = 1.4


class Area(pygame.FRect):
    """A layout rectangle. Each `take_*` method removes a slice and returns it."""

    def take_top(self, height: float, gap: float = 0) -> Self:
        region = type(self)(self.x, self.y, self.w, height)
        self.update(self.x, self.y + height + gap, self.w, self.h - height - gap)
        return region

    def take_bottom(self, height: float, gap: float = 0) -> Self:
        region = type(self)(self.x, self.bottom - height, self.w, height)
        self.h -= height + gap
        return region

    def take_left(self, width: float, gap: float = 0) -> Self:
        region = type(self)(self.x, self.y, width, self.h)
        self.update(self.x + width + gap, self.y, self.w - width - gap, self.h)
        return region

    def take_right(self, width: float, gap: float = 0) -> Self:
        region = type(self)(self.right - width, self.y, width, self.h)
        self.w -= width + gap
        return region

    def split_columns(self, count: int, gap: float) -> list[Self]:
        remainder, width = self.copy(), (self.w - gap * (count - 1)) / count
        return [remainder.take_left(width, gap) for _ in range(count)]

    def split_rows(self, count: int, gap: float) -> list[Self]:
        remainder, height = self.copy(), (self.h - gap * (count - 1)) / count
        return [remainder.take_top(height, gap) for _ in range(count)]

    def inset(self, horizontal: float, vertical: float | None = None) -> Self:
        return self.inflate(-2 * horizontal, -2 * (horizontal if vertical is None else vertical))

    def center_region(self, width: float, height: float) -> Self:
        """Return a centered region no larger than `width` by `height`."""
        return self.inflate(min(width - self.w, 0), min(height - self.h, 0))

    def fit_aspect(self, aspect: float) -> Self:
        """Return the largest centered region with the aspect ratio `aspect`."""
        return self.center_region(self.h * aspect, self.w / aspect)


class LayoutPainter:
    def __init__(self, surface: pygame.Surface) -> None:
        self.surface = surface
        self.scale = min(surface.width / MIN_WIDTH, surface.height / MIN_HEIGHT)

    @property
    def bounds(self) -> Area:
        return Area(0, 0, self.surface.width / self.scale, self.surface.height / self.scale)

    def to_pixels(self, area: pygame.FRect) -> pygame.Rect:
        left, top = round(area.left * self.scale), round(area.top * self.scale)
        return pygame.Rect(left, top, round(area.w * self.scale), round(area.h * self.scale))

    def to_units(self, pixel: Point) -> tuple[float, float]:
        return pixel[0] / self.scale, pixel[1] / self.scale

    def draw_box(
        self,
        area: pygame.FRect,
        color: Color,
        radius: float = theme.RADIUS,
        *,
        line_width: float = 0,
    ) -> None:
        canvas.draw_rounded_rect(
            self.surface,
            self.to_pixels(area),
            color,
            radius * self.scale,
            line_width=line_width * self.scale,
        )

    def draw_dot(self, center: Point, radius: float, color: Color) -> None:
        pygame.draw.aacircle(self.surface, color, self._scale_point(center), radius * self.scale)

    def draw_line(self, points: list[Point], color: Color, width: float = 1) -> None:
        canvas.draw_polyline(
            self.surface, [self._scale_point(point) for point in points], color, width * self.scale
        )

    def measure_text(self, text: str, size: float, bold: bool = False) -> float:
        return (
            canvas.render_text(text, round(size * self.scale), theme.TEXT, bold).width / self.scale
        )

    def draw_text(
        self,
        text: str,
        point: Point,
        size: float = theme.BODY,
        color: Color = theme.TEXT,
        *,
        anchor: str = "midleft",
        bold: bool = False,
        width: float | None = None,
    ) -> Area:
        rect = canvas.draw_text(
            self.surface,
            text,
            self._scale_point(point),
            size * self.scale,
            color,
            anchor=anchor,
            bold=bold,
            width=None if width is None else width * self.scale,
        )
        return Area(self.to_units(rect.topleft), self.to_units(rect.size))

    def wrap_text(
        self, text: str, size: float, width: float, bold: bool = False
    ) -> tuple[str, ...]:
        return canvas.wrap_text(text, round(size * self.scale), int(width * self.scale), bold)

    def draw_paragraph(
        self,
        text: str,
        area: pygame.FRect,
        size: float = theme.BODY,
        color: Color = theme.TEXT,
        *,
        centered: bool = False,
        bold: bool = False,
    ) -> float:
        """Draw `text` wrapped and truncated to `area`, and return the height used."""
        line_height = size * LINE_SPACING
        lines = self.wrap_text(text, size, area.w, bold)
        max_line_count = max(1, int((area.h + 2) // line_height))
        if len(lines) > max_line_count:
            lines = (*lines[: max_line_count - 1], " ".join(lines[max_line_count - 1 :]))
        x, anchor = (area.centerx, "center") if centered else (area.x, "midleft")
        for row, line in enumerate(lines):
            point = x, area.y + line_height * (row + 0.5)
            self.draw_text(line, point, size, color, anchor=anchor, bold=bold, width=area.w)
        return line_height * len(lines)

    def _scale_point(self, point: Point) -> tuple[float, float]:
        return point[0] * self.scale, point[1] * self.scale
