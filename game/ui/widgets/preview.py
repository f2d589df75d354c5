"""Static pictures of games for cards, and of the board under the chosen rules for setup screens."""

import traceback
from collections.abc import Callable
from functools import cache, partial
from typing import Any, Protocol, runtime_checkable

import pygame

from game.catalog import GAMES
from game.control import precompile
from game.core.options import Options
from game.core.spec import GameSpec
from game.draw import canvas, theme
from game.draw.effects import ANIMATION_END
from game.draw.layout import Area, LayoutPainter
from game.draw.surface_cache import cache_surface
from game.draw.theme import Color
from game.draw.view import Overlay, View
from game.draw.view_loading import load_view
from game.records.setup import Setup
from game.ui.tasks import TaskRunner
from game.ui.widgets.base import CustomWidget
from game.ui.widgets.thumbnails import ThumbnailLoader

_failed_game_ids: set[str] = set()


@runtime_checkable
class RulesPreviewView(Protocol):
    """A view that builds its own preview of given rules, without compiled code."""

    def get_rules_preview(self, rules: Options) -> Any:
        """Return a hashable state with the board of `rules`."""


class RulesPreview:
    """Draws the board of a setup. Without a `RulesPreviewView`, a thread loads an initial state."""

    def __init__(self, task_runner: TaskRunner) -> None:
        self.state: Any = None  # the latest that has loaded
        self._task_runner = task_runner
        self._thumbnails = ThumbnailLoader(task_runner)
        self._requested_rules: Options | None = None
        self._is_loading = False
        self._render = _cache_renders(None)

    def build_widget(
        self,
        setup: Setup,
        player_kinds: list[str],
        background_color: Color,
        area: Area,
        colors: tuple[Color, ...] = (),
    ) -> CustomWidget:
        """Return the preview, at the top of `area`. `colors` override those of `player_kinds`."""
        colors = colors or tuple(theme.get_player_colors(player_kinds)[: setup.seat_count])
        return CustomWidget(area, partial(self._draw_board, setup, colors, background_color))

    def _draw_board(
        self,
        setup: Setup,
        colors: tuple[Color, ...],
        background_color: Color,
        painter: LayoutPainter,
        area: Area,
    ) -> None:
        spec = setup.spec
        if spec.is_gym_game:
            viewport = area.fit_aspect(self._thumbnails.get_aspect_ratio(setup))
            self._thumbnails.draw(painter, viewport.move_to(top=area.top), setup, background_color)
            return
        if setup.rules != self._requested_rules and not self._is_loading:
            self._request_state(setup)
        if self.state is None:
            painter.draw_box(area.fit_aspect(1).move_to(top=area.top), theme.PANEL)
            return
        viewport = area.fit_aspect(get_preview_view(spec.id).get_aspect_ratio(self.state))
        render = partial(self._render, spec.id, player_colors=colors)
        _blit_preview(painter, viewport.move_to(top=area.top), spec, background_color, render)

    def _request_state(self, setup: Setup) -> None:
        spec, view = setup.spec, get_preview_view(setup.game)
        self._requested_rules = setup.rules
        if isinstance(view, RulesPreviewView):
            self._set_state(view.get_rules_preview(setup.rules))
        elif not spec.rule_options:
            self._set_state(view.get_preview_state())
        else:
            self._is_loading = True
            load_state = partial(_load_initial_state, spec, setup.rules)
            # Starting the game reports the error.
            self._task_runner.run(load_state, self._set_state, lambda _: self._set_state(None))

    def _set_state(self, state: Any) -> None:
        self.state, self._render, self._is_loading = state, _cache_renders(state), False


def find_rules_preview(spec: GameSpec, rules: Options) -> Any:
    """Return the state that previews `rules` if the game's view builds one, or else None."""
    view = get_preview_view(spec.id)
    return view.get_rules_preview(spec.rules(rules)) if isinstance(view, RulesPreviewView) else None


def draw_preview(
    painter: LayoutPainter,
    area: Area,
    spec: GameSpec,
    background_color: Color,
    state: Any = None,
    player_colors: tuple[Color, ...] = (),
) -> None:
    """Fill `area` with `state`, or the view's preview state, cropping it to the aspect ratio."""
    render = partial(_render_cached_preview, spec.id, state=state, player_colors=player_colors)
    _blit_preview(painter, area, spec, background_color, render)


def _blit_preview(
    painter: LayoutPainter,
    area: Area,
    spec: GameSpec,
    background_color: Color,
    render: Callable[[tuple[int, int]], pygame.Surface],
) -> None:
    """Fill `area` with the surface that `render` returns for its size in pixels.

    If the view raises, print the traceback once and leave `area` blank, so that a broken plug-in
    does not make the menu unusable.
    """
    if spec.id in _failed_game_ids:
        return
    rect = painter.to_pixels(area)
    try:
        painter.surface.blit(render(rect.size), rect)
    except Exception:
        _failed_game_ids.add(spec.id)
        traceback.print_exc()
    canvas.round_corners(painter.surface, rect, 8 * painter.scale, background_color)


@cache
def get_preview_view(game_id: str) -> View:
    return load_view(GAMES[game_id])


def _load_initial_state(spec: GameSpec, rules: Options) -> Any:
    precompile.load_simulation(spec, rules)
    simulation = spec.make_simulation(rules)
    simulation.reset(0)
    return simulation.get_state()


def _cache_renders(state: Any) -> Callable[..., pygame.Surface]:
    """Return a memoized `_render_preview` of `state`, which need not be hashable."""
    return cache_surface(partial(_render_preview, state=state))


def _render_preview(
    game_id: str, size: tuple[int, int], state: Any, player_colors: tuple[Color, ...]
) -> pygame.Surface:
    view = get_preview_view(game_id)
    state = view.get_preview_state() if state is None else state
    (width, height), aspect_ratio = size, view.get_aspect_ratio(state)
    surface = pygame.Surface((max(width, height * aspect_ratio), max(height, width / aspect_ratio)))
    view.draw(surface, state, state, ANIMATION_END, Overlay(player_colors))
    if surface.size == size:
        return surface
    crop = pygame.Rect((0, 0), size).move_to(center=surface.get_rect().center)
    return surface.subsurface(crop).copy()


_render_cached_preview = cache_surface(_render_preview)
