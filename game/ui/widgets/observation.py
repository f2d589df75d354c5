"""Draws an observation's components: numbers, vectors, matrices and images."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pygame

from game.core.formatting import format_count, replace_minus_sign
from game.draw import theme
from game.draw.layout import Area, LayoutPainter

type Components = Mapping[str, np.ndarray | str]

_ROW_HEIGHT, _MIN_ROW_HEIGHT = 24, 17
_MAX_ROW_CELLS = 32  # a longer vector is wrapped into a matrix
_MAX_CHANNELS = 16
_MIN_IMAGE_BRIGHTNESS = 32  # an array of smaller bytes holds codes, as Minigrid's does


def label_inputs(
    inputs: Any, height: float, names: Sequence[str] = (), label: str = ""
) -> Components:
    """Label an array, or a dict or tuple of arrays. A vector that fits `height` gets rows."""
    if isinstance(inputs, Mapping | tuple):
        items = inputs.items() if isinstance(inputs, Mapping) else enumerate(inputs)
        return {
            name: component
            for key, value in items
            for name, component in label_inputs(value, 0, (), f"{label} {key}".strip()).items()
        }
    if isinstance(inputs, str):
        return {label: inputs}
    array = np.asarray(inputs)
    if array.size == 1:
        return {label or "Input": array.reshape(())}
    if array.ndim == 1 and array.size * _MIN_ROW_HEIGHT <= height:
        names = names if len(names) == array.size else [f"Input {i}" for i in range(array.size)]
        return dict(zip(names, array, strict=True))
    shape = " × ".join(map(str, array.shape))
    label = label or (format_count(array.size, "number") if array.ndim == 1 else shape)
    if array.ndim == 1 and array.size > _MAX_ROW_CELLS:
        column_count = math.ceil(math.sqrt(array.size * 2))
        array = np.pad(array, (0, -array.size % column_count)).reshape(-1, column_count)
    return {label: _arrange_channels(array) if array.ndim > 2 else array}


def _arrange_channels(array: np.ndarray) -> np.ndarray:
    """Return an RGB image of shape (height, width, 3), or else a matrix of tiled channels."""
    if array.shape[-1] < min(array.shape[-3:-1]):
        array = np.moveaxis(array, -1, -3)
    channels = array.reshape(-1, *array.shape[-2:])[-_MAX_CHANNELS:]
    if _is_image(channels) and len(channels) % 3 == 0:
        return np.hstack(list(channels.reshape(-1, 3, *channels.shape[1:]).transpose(0, 2, 3, 1)))
    column_count = len(channels) if len(channels) <= 4 else math.ceil(math.sqrt(len(channels) * 2))
    padding = (0, -len(channels) % column_count), (0, 1), (0, 1)
    tiles = np.pad(channels.astype(float), padding, constant_values=np.nan)
    return np.vstack(
        [np.hstack(list(row)) for row in tiles.reshape(-1, column_count, *tiles.shape[1:])]
    )[:-1, :-1]


def _is_image(array: np.ndarray) -> bool:
    return array.dtype == np.uint8 and array.max(initial=0) >= _MIN_IMAGE_BRIGHTNESS


def draw_components(painter: LayoutPainter, area: Area, components: Components) -> None:
    """Draw one row for each scalar or vector. Matrices share the remainder of `area`."""
    arrays = {label: np.asarray(component) for label, component in components.items()}
    matrices = {label: array for label, array in arrays.items() if array.ndim > 1}
    rows = {label: array for label, array in arrays.items() if array.ndim < 2}
    row_height = min(_ROW_HEIGHT, area.h * (0.62 if matrices else 1) / max(len(rows), 1))
    for label, array in rows.items():
        row = area.take_top(row_height)
        if array.ndim == 0:
            text = format_scalar(array.item())
            text_area = painter.draw_text(
                text, row.midright, theme.SMALL, anchor="midright", width=row.w * 0.75
            )
            row.take_right(text_area.w, 8)
        else:
            cells = row.take_right(min(array.size * 20, row.w * 0.5), 8)
            _draw_heat_map(painter, cells.inset(0, 3), array[None])
        painter.draw_text(label, row.midleft, theme.SMALL, theme.MUTED, width=row.w)
    area.take_top(4)
    columns = area.split_columns(len(matrices) or 1, 8)
    for (label, array), column in zip(matrices.items(), columns, strict=False):
        header = column.take_top(24)
        painter.draw_text(label, header.midleft, theme.SMALL, theme.MUTED, width=header.w)
        is_rgb = array.ndim == 3 and array.shape[2] == 3 and array.dtype == np.uint8
        matrix = array if is_rgb else np.vstack(list(array))  # stacks channels vertically
        aspect_ratio = matrix.shape[1] / matrix.shape[0]
        target = column.fit_aspect(aspect_ratio).move_to(top=column.top)
        (_draw_image if is_rgb else _draw_heat_map)(painter, target, matrix)


def format_scalar(value: float | str) -> str:
    if isinstance(value, str):
        return value
    return replace_minus_sign(f"{value:z.0f}" if value % 1 == 0 else f"{value:z.3f}")


def _draw_image(painter: LayoutPainter, area: Area, pixels: np.ndarray) -> None:
    rect = painter.to_pixels(area)
    if rect.w >= 1 and rect.h >= 1:
        surface = pygame.surfarray.make_surface(pixels.swapaxes(0, 1))
        painter.surface.blit(pygame.transform.scale(surface, rect.size), rect)


def _draw_heat_map(painter: LayoutPainter, area: Area, matrix: np.ndarray) -> None:
    """Draw positive elements of `matrix` in orange, negative ones in blue, and NaN as a gap."""
    rect = painter.to_pixels(area)
    if rect.w < 1 or rect.h < 1 or not matrix.size:
        return
    is_finite = np.isfinite(matrix)[..., None]
    values = np.where(is_finite, matrix[..., None], 0).astype(float)
    normalized = values / max(np.abs(values).max(), 1)
    hue = np.where(normalized > 0, theme.AGENT, theme.PERSON)
    colors = theme.RAISED + np.abs(normalized) * (hue - np.array(theme.RAISED))
    _draw_image(painter, area, np.where(is_finite, colors, theme.PANEL).astype(np.uint8))
    row_count, column_count = matrix.shape
    if area.w >= 6 * column_count:
        gap = max(1, round(1.5 * painter.scale))
        for x in np.linspace(rect.left, rect.right, column_count + 1)[1:-1]:
            painter.surface.fill(theme.PANEL, (x - gap // 2, rect.top, gap, rect.h))
        for y in np.linspace(rect.top, rect.bottom, row_count + 1)[1:-1]:
            painter.surface.fill(theme.PANEL, (rect.left, y - gap // 2, rect.w, gap))
