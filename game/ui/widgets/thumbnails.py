"""Pictures of the added Gymnasium games. They are cached on disk, so the menu creates no env."""

import json
import zlib
from contextlib import suppress
from pathlib import Path

import pygame

from game.core.errors import ArenaError
from game.draw import canvas, theme
from game.draw.layout import Area, LayoutPainter
from game.draw.surface_cache import cache_surface
from game.draw.view import render_state, scale_image
from game.records.setup import Setup
from game.runtime.files import write_atomically
from game.runtime.paths import get_data_directory
from game.ui.tasks import TaskRunner

_MAX_SIDE_PIXELS = 800


class ThumbnailLoader:
    """Renders missing thumbnails in a thread, one at a time, when they are first drawn."""

    def __init__(self, task_runner: TaskRunner) -> None:
        self._task_runner = task_runner
        self._requested_paths: set[Path] = set()
        self._is_busy = False

    def draw(
        self, painter: LayoutPainter, area: Area, setup: Setup, background_color: theme.Color
    ) -> None:
        """Fill `area` with the thumbnail, or with the title's initial if there is none."""
        rect, path = painter.to_pixels(area), _get_thumbnail_path(setup)
        try:
            painter.surface.blit(_load_cropped_image(path, rect.size), rect)
        except OSError, pygame.error:
            self._request_thumbnail(setup, path)
            painter.draw_box(area, theme.RAISED, 0)
            initial = setup.spec.title[:1].upper()
            painter.draw_text(initial, area.center, theme.HEADING, theme.MUTED, anchor="center")
        canvas.round_corners(painter.surface, rect, 8 * painter.scale, background_color)

    def get_aspect_ratio(self, setup: Setup) -> float:
        try:
            image = _load_image(_get_thumbnail_path(setup))
        except OSError, pygame.error:
            return 1.5
        return image.width / image.height

    def _request_thumbnail(self, setup: Setup, path: Path) -> None:
        if not self._is_busy and path not in self._requested_paths:
            self._is_busy = True
            self._requested_paths.add(path)
            self._task_runner.run(lambda: _save_thumbnail(setup, path), self._finish_request)

    def _finish_request(self, _: None) -> None:
        self._is_busy = False


def _get_thumbnail_path(setup: Setup) -> Path:
    stem = f"{setup.spec.file_id}-{setup.rules_version}"
    if rules := setup.canonical_rules:
        stem += f"-{zlib.crc32(json.dumps(rules, sort_keys=True).encode()):08x}"
    return get_data_directory() / "thumbnails" / f"{stem}.png"


def _save_thumbnail(setup: Setup, path: Path) -> None:
    """Write nothing if the env fails. Opening the game then reports the error."""
    with suppress(ArenaError, OSError, pygame.error):
        simulation = setup.spec.make_simulation(setup.rules)
        simulation.reset(0)
        image = render_state(simulation.get_state())
        size = image.get_rect().fit((0, 0, _MAX_SIDE_PIXELS, _MAX_SIDE_PIXELS)).size
        with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
            pygame.image.save(scale_image(image, size), file, "png")


@cache_surface
def _load_image(path: Path) -> pygame.Surface:
    return pygame.image.load(path)


@cache_surface
def _load_cropped_image(path: Path, size: tuple[int, int]) -> pygame.Surface:
    image = _load_image(path)
    crop = pygame.Rect((0, 0), size).fit(image.get_rect()).clip(image.get_rect())
    return pygame.transform.smoothscale(image.subsurface(crop), size)
