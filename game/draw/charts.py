"""Line charts and strip charts."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import pygame

from game.core.formatting import replace_minus_sign
from game.draw import theme
from game.draw.layout import Area, LayoutPainter

_MAX_POINTS = 160  # per curve; longer curves are subsampled
_REFERENCE_LABEL_WIDTH, _REFERENCE_LABEL_HEIGHT = 176, 28
_DASH_LENGTH = 6
_LINE_WIDTH = 2
_BAND_ALPHA = 48
_MAX_BAND_MARGIN = 0.25  # of the range of the curves; a band is clipped beyond the y axis
_LEGEND_ROW_HEIGHT, _LEGEND_KEY_WIDTH, _LEGEND_GAP, _MAX_LEGEND_ROW_COUNT = 20, 20, 12, 4
_SERIES_COLORS = (
    theme.AGENT,
    theme.PERSON,
    theme.GOOD,
    theme.OTHER_PERSON,
    *theme.AGENT_COLORS[1:],
)


@dataclass(frozen=True)
class Curve:
    name: str  # a curve without one is not in the legend
    color: theme.Color
    values: Sequence[float]
    x_values: Sequence[float] | None = None  # defaults to 1, 2, 3, ...
    is_scatter: bool = False
    width: float = _LINE_WIDTH  # a thinner line has no dot at its end
    band: tuple[Sequence[float], Sequence[float]] | None = None  # lower and upper bounds, shaded


@dataclass(frozen=True)
class ReferenceLine:
    """A dashed horizontal line, with a label to the right of the plot."""

    value: float
    color: theme.Color
    draw_label: Callable[[LayoutPainter, Area], object]


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    step: float

    @classmethod
    def from_values(
        cls, values: Sequence[float], interval_count: int = 4, min_step: float = 0
    ) -> Axis:
        """Return an axis that covers `values`, with a step of 1, 2 or 5 times a power of ten."""
        low, high = float(min(values, default=0)), float(max(values, default=1))
        raw_step = max(
            (high - low) / interval_count or max(abs(high), 1) / interval_count, min_step, 1e-3
        )
        power = 10.0 ** math.floor(math.log10(raw_step))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= raw_step)
        first_tick = math.floor(low / step)
        return cls(first_tick * step, max(math.ceil(high / step), first_tick + 1) * step, step)

    @property
    def ticks(self) -> list[float]:
        count = round((self.high - self.low) / self.step)
        return [round(self.low + self.step * index, 6) + 0.0 for index in range(count + 1)]

    def get_fraction(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)


@dataclass(frozen=True)
class LogAxis:
    """Starts at 0, and is logarithmic well above `scale`."""

    scale: float
    high: float

    @classmethod
    def from_values(cls, values: Sequence[float]) -> LogAxis:
        scale = min((value for value in values if value > 0), default=1)
        return cls(scale, max(10 * scale, *values))

    @property
    def ticks(self) -> list[float]:
        exponents = range(math.floor(math.log10(self.scale)), math.ceil(math.log10(self.high)) + 1)
        factors = (1, 3) if self.high < 100 * self.scale else (1,)
        ticks = (factor * 10.0**exponent for exponent in exponents for factor in factors)
        return [0, *(tick for tick in ticks if self.scale * 0.8 <= tick <= self.high)]

    def get_fraction(self, value: float) -> float:
        return math.log1p(value / self.scale) / math.log1p(self.high / self.scale)


def get_series_color(index: int) -> theme.Color:
    return _SERIES_COLORS[index % len(_SERIES_COLORS)]


def draw_line_chart(
    painter: LayoutPainter,
    area: Area,
    curves: Sequence[Curve],
    x_label: str = "",
    min_x_limit: float = 0,
    reference_lines: Sequence[ReferenceLine] = (),
    *,
    is_log_x: bool = False,
    marker_x: float | None = None,
) -> None:
    """Draw `curves`. The x axis covers `min_x_limit`, and is hidden without an `x_label`.

    The y axis extends to the nearest of `reference_lines` on each side. Any outside it are omitted.
    `marker_x` is the position of a vertical line.
    """
    plot = area.copy()
    if len(curves) > 1:
        _draw_legend(painter, plot, [curve for curve in curves if curve.name])
    plot.take_top(8)
    label_area = plot.take_bottom(40 if x_label else 8)
    values = [value for curve in curves for value in curve.values]
    values += _limit_band_values(curves, values)
    values += _find_enclosing_values(values, [line.value for line in reference_lines])
    y_axis = Axis.from_values(values, 8 if reference_lines else 4 if x_label else 2)
    plot.take_left(
        max(painter.measure_text(_format_tick(tick), theme.SMALL) for tick in y_axis.ticks), 8
    )
    plot.take_right(12 + _REFERENCE_LABEL_WIDTH * bool(reference_lines))
    x_values = [0, min_x_limit, *(x for curve in curves for x in _get_x_values(curve))]
    x_axis = LogAxis.from_values(x_values) if is_log_x else Axis.from_values(x_values, 6, 1)

    def list_points(curve: Curve, y_values: Sequence[float]) -> list[tuple[float, float]]:
        curve_x_values = _get_x_values(curve)
        return [
            (
                plot.x + x_axis.get_fraction(curve_x_values[index]) * plot.w,
                plot.bottom - y_axis.get_fraction(y_values[index]) * plot.h,
            )
            for index in _sample_indices(len(y_values), is_log_x)
        ]

    for tick in y_axis.ticks:
        y = plot.bottom - y_axis.get_fraction(tick) * plot.h
        painter.draw_box(Area(plot.x, y, plot.w, 1), theme.RAISED, 0)
        painter.draw_text(
            _format_tick(tick), (plot.x - 8, y), theme.SMALL, theme.MUTED, anchor="midright"
        )
    if x_label:
        _draw_x_ticks(painter, plot, x_axis)
        point = plot.centerx, label_area.bottom - 8
        painter.draw_text(x_label, point, theme.SMALL, theme.MUTED, anchor="center", width=plot.w)
    _draw_reference_lines(painter, plot, y_axis, reference_lines)
    for curve in curves:
        if curve.band and len(curve.values) > 1:
            lower, upper = (list_points(curve, bounds) for bounds in curve.band)
            _draw_band(painter, plot, [*lower, *reversed(upper)], curve.color)
    if marker_x is not None:
        x = plot.x + x_axis.get_fraction(marker_x) * plot.w
        painter.draw_box(Area(x - 1, plot.y, 2, plot.h), theme.MUTED, 0)
    for curve in curves:
        points = list_points(curve, curve.values)
        if not curve.is_scatter:
            painter.draw_line(list(points), curve.color, curve.width)
        end_points = points[-1:] if curve.width >= _LINE_WIDTH else []
        for point in points if curve.is_scatter else end_points:
            painter.draw_dot(point, 3 if curve.is_scatter else 4, curve.color)


def draw_strip_chart(painter: LayoutPainter, area: Area, curves: Sequence[Curve]) -> None:
    """Draw a row of dots for each of `curves`, with a bar at its mean."""
    plot = area.copy()
    plot.take_bottom(24)
    name_area = plot.take_left(88, 16)
    plot.take_right(16)
    x_axis = Axis.from_values([value for curve in curves for value in curve.values])
    for tick in x_axis.ticks:
        painter.draw_box(
            Area(plot.x + x_axis.get_fraction(tick) * plot.w, plot.y, 1, plot.h), theme.RAISED, 0
        )
    _draw_x_ticks(painter, plot, x_axis)
    for curve, row_area in zip(curves, plot.split_rows(len(curves), 0), strict=True):
        painter.draw_text(
            curve.name, (name_area.x, row_area.centery), theme.SMALL, curve.color, width=name_area.w
        )
        jitter = min(row_area.h * 0.3, 12)
        sorted_values = sorted(curve.values)
        for index in _sample_indices(len(sorted_values)):
            # A golden-ratio sequence gives deterministic, evenly spread jitter.
            y = row_area.centery + (index * 0.618 % 1 - 0.5) * 2 * jitter
            painter.draw_dot(
                (plot.x + x_axis.get_fraction(sorted_values[index]) * plot.w, y), 3, curve.color
            )
        if sorted_values:
            x = plot.x + x_axis.get_fraction(float(np.mean(sorted_values))) * plot.w
            painter.draw_box(
                Area(x - 1, row_area.centery - jitter - 3, 2, 2 * jitter + 6), theme.TEXT, 1
            )


def spread_positions(positions: Sequence[float], spacing: float, maximum: float) -> list[float]:
    """Shift the ascending `positions` until they are `spacing` apart and none exceeds `maximum`."""
    spread = list(accumulate(positions, lambda previous, y: max(y, previous + spacing)))
    return [min(y, maximum - spacing * (len(spread) - n)) for n, y in enumerate(spread, 1)]


def _limit_band_values(curves: Sequence[Curve], values: Sequence[float]) -> list[float]:
    """Return the bounds of the bands, limited so that a wide one does not flatten the curves."""
    low, high = min(values, default=0), max(values, default=0)
    margin = (high - low) * _MAX_BAND_MARGIN
    bounds = (bound for curve in curves for side in curve.band or () for bound in side)
    return [min(max(bound, low - margin), high + margin) for bound in bounds]


def _find_enclosing_values(values: Sequence[float], candidates: Sequence[float]) -> list[float]:
    """Return the nearest of `candidates` below all `values`, and the nearest above them."""
    low, high = min(values, default=0), max(values, default=0)
    ordered = sorted(candidates)
    return [c for c in ordered if c <= low][-1:] + [c for c in ordered if c > high][:1]


def _draw_reference_lines(
    painter: LayoutPainter, plot: Area, axis: Axis, lines: Sequence[ReferenceLine]
) -> None:
    lines = [line for line in lines if axis.low <= line.value <= axis.high]
    lines.sort(key=lambda line: -line.value)
    positions = [plot.bottom - axis.get_fraction(line.value) * plot.h for line in lines]
    spacing = min(_REFERENCE_LABEL_HEIGHT, plot.h / max(len(lines), 1))
    label_positions = spread_positions(positions, spacing, plot.bottom)
    for line, y, label_y in zip(lines, positions, label_positions, strict=True):
        for x in np.arange(plot.x, plot.right - _DASH_LENGTH, 2 * _DASH_LENGTH):
            painter.draw_box(Area(x, y - 0.75, _DASH_LENGTH, 1.5), line.color, 0)
        painter.draw_line([(plot.right, y), (plot.right + 16, label_y)], line.color, 1.5)
        label_width = _REFERENCE_LABEL_WIDTH - 8
        line.draw_label(painter, Area(plot.right + 20, label_y - spacing / 2, label_width, spacing))


def _draw_band(
    painter: LayoutPainter, plot: Area, outline: Sequence[tuple[float, float]], color: theme.Color
) -> None:
    rect = painter.to_pixels(plot)
    layer = pygame.Surface(rect.size, pygame.SRCALPHA)
    pixels = [((x - plot.x) * painter.scale, (y - plot.y) * painter.scale) for x, y in outline]
    pygame.draw.polygon(layer, (*color, _BAND_ALPHA), pixels)
    painter.surface.blit(layer, rect)


def _draw_legend(painter: LayoutPainter, area: Area, curves: Sequence[Curve]) -> None:
    """Draw in rows that are removed from the top of `area`, shortening names that do not fit."""
    column_count = math.ceil(len(curves) / _MAX_LEGEND_ROW_COUNT)
    row = Area()
    for curve in curves:
        text_width = min(
            painter.measure_text(curve.name, theme.SMALL) + 2,
            area.w / column_count - _LEGEND_KEY_WIDTH - _LEGEND_GAP,
        )
        if _LEGEND_KEY_WIDTH + text_width > row.w:
            row = area.take_top(_LEGEND_ROW_HEIGHT)
        x, y = row.take_left(_LEGEND_KEY_WIDTH + text_width, _LEGEND_GAP).midleft
        if curve.is_scatter:
            painter.draw_dot((x + 8, y), 3, curve.color)
        else:
            painter.draw_box(Area(x, y - 1, 14, 3), curve.color, 1)
        painter.draw_text(
            curve.name, (x + _LEGEND_KEY_WIDTH, y), theme.SMALL, theme.MUTED, width=text_width
        )
    area.take_top(4)


def _draw_x_ticks(painter: LayoutPainter, plot: Area, axis: Axis | LogAxis) -> None:
    for tick in axis.ticks:
        painter.draw_text(
            _abbreviate_tick(tick) if axis.high >= 10_000 else _format_tick(tick),
            (plot.x + axis.get_fraction(tick) * plot.w, plot.bottom + 14),
            theme.SMALL,
            theme.MUTED,
            anchor="center",
        )


def _get_x_values(curve: Curve) -> Sequence[float]:
    return range(1, len(curve.values) + 1) if curve.x_values is None else curve.x_values


def _sample_indices(count: int, is_dense_at_start: bool = False) -> list[int]:
    if count <= _MAX_POINTS:
        return list(range(count))
    fractions = np.linspace(0, 1, _MAX_POINTS) ** (3 if is_dense_at_start else 1)
    return np.unique((fractions * (count - 1)).round().astype(int)).tolist()


def _abbreviate_tick(value: float) -> str:
    for unit, suffix in ((1e6, "M"), (1e3, "k")):
        if abs(value) >= unit:
            return _format_tick(value / unit) + suffix
    return _format_tick(value)


def _format_tick(value: float) -> str:
    return replace_minus_sign(f"{value:,.7g}")
