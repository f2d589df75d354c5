"""The FrozenLake view, with intended and actual moves and a value map."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pygame
from pygame import Vector2

from game.classic.drawing import (
    GHOST_ALPHA,
    ClassicView,
    draw_arrow,
    get_kiko_sprite,
)
from game.classic.lake_maps import BUILT_IN_MAPS, get_map_rows
from game.classic.state import LAKE_ACTION_OFFSETS, LakeAction, LakeState
from game.core.options import Options
from game.core.player import ActionAnalysis, Turn
from game.draw import canvas, effects, marks, theme
from game.draw.lawn import Grid
from game.draw.sprites import load_sprite, stamp
from game.draw.surface_cache import cache_surface
from game.draw.theme import Color
from game.draw.view import NO_OVERLAY, Controls, Overlay, Sound

_ARROWS = "←↓→↑"
_SNOW_COLOR: Color = (244, 249, 253)
_SHORE_COLOR: Color = (140, 182, 212)
_SLIPPERY_COLORS: tuple[Color, Color] = ((196, 229, 247), (184, 221, 243))
_NON_SLIPPERY_COLORS: tuple[Color, Color] = ((226, 236, 244), (215, 228, 239))
_SPLASH_COLORS = (theme.WHITE, _SHORE_COLOR, (77, 134, 184))
_LOW_VALUE_COLOR, _HIGH_VALUE_COLOR = (250, 232, 214), (64, 186, 120)
_ASPECT_RATIO_BOUNDS = (0.7, 3.0)  # a narrower board has no room for its status line


class FrozenLakeView(ClassicView):
    controls = Controls(
        "press", {direction.name.lower(): direction for direction in LakeAction}, [("←↑↓→", "step")]
    )

    def draw(
        self,
        surface: pygame.Surface,
        previous_state: LakeState,
        state: LakeState,
        interpolation: float,
        overlay: Overlay = NO_OVERLAY,
    ) -> None:
        grid, color = _fit_grid(surface.size, state), overlay.get_color()
        is_goal_collected = state.ending == "frisbee" and interpolation >= 1
        rows = _remove_collected_goal(state) if is_goal_collected else state.rows
        surface.blit(_render_lake(surface.size, grid, rows, state.slippery))
        if overlay.policy_map:
            _draw_values(surface, grid, state, overlay.policy_map)
        if overlay.ghost:
            center = _interpolate_position(
                grid, overlay.ghost, interpolation if overlay.previous_ghost != overlay.ghost else 1
            )
            stamp(surface, "kiko", center, 0.8 * grid.cell, theme.FAINT, alpha=GHOST_ALPHA)
        interpolation = interpolation if previous_state.moves + 1 == state.moves else 3
        if state.slipped:
            _draw_skid(surface, grid, state, interpolation)
        _draw_kiko(surface, grid, state, interpolation, color)
        if state.slipped and not (overlay.action_labels or overlay.policy_map):
            _draw_intent(surface, grid, state, interpolation, color)
        _draw_marks(surface, grid, state, overlay)

    def get_aspect_ratio(self, state: LakeState) -> float:
        margins = 2 * _get_margin(state)
        aspect_ratio = (state.width + margins) / (state.height + margins)
        return min(max(aspect_ratio, _ASPECT_RATIO_BOUNDS[0]), _ASPECT_RATIO_BOUNDS[1])

    def locate_move(
        self, state: LakeState, size: tuple[int, int], seat: int, action: int
    ) -> tuple[Vector2, Vector2]:
        grid = _fit_grid(size, state)
        step = Vector2(LAKE_ACTION_OFFSETS[action]) * grid.cell
        return _get_cell_center(grid, state, state.cell), step

    def get_preview_state(self) -> LakeState:
        return LakeState(BUILT_IN_MAPS["4x4"], True, cell=9, moves_left=90)

    def get_status(self, state: LakeState, seat: int) -> str:
        if state.slipped and state.action is not None and state.went is not None:
            intended, actual = _ARROWS[state.action], _ARROWS[state.went]
            return f"tried {intended}, slid {actual} · {state.moves_left} left"
        return f"{state.moves_left} moves left"

    def get_sound(self, previous_state: LakeState, state: LakeState) -> Sound | None:
        return super().get_sound(previous_state, state) or (
            "bump" if state.cell == previous_state.cell else "step"
        )

    def handle_click(
        self, state: LakeState, size: tuple[int, int], point: tuple[int, int], piece: int
    ) -> tuple[int, int | None]:
        """Accept clicks outside the grid: on slippery ice, moving into the edge can be optimal."""
        x, y = state.place(state.cell)
        target_x, target_y = _fit_grid(size, state).get_cell_at(point)
        step = (target_x - x, target_y - y)
        return piece, LAKE_ACTION_OFFSETS.index(step) if step in LAKE_ACTION_OFFSETS else None

    def label_observation(
        self, observation: np.ndarray, options: Options, best_action: int
    ) -> Mapping[str, np.ndarray]:
        return {"The cell that it stands on": observation.reshape(len(get_map_rows(options)), -1)}

    def get_sample_turns(self, state: LakeState) -> Sequence[Turn]:
        return [
            replace(state, cell=cell, action=None).as_turn()
            for cell in _get_nonterminal_cells(state)
        ]


def _fit_grid(size: tuple[int, int], state: LakeState) -> Grid:
    return Grid.fit(size, state.width, state.height, _get_margin(state))


def _get_margin(state: LakeState) -> float:
    return 0.2 + max(state.width, state.height) / 32


def _remove_collected_goal(state: LakeState) -> tuple[str, ...]:
    return tuple(str(state).replace("@", "F").split())


def _get_nonterminal_cells(state: LakeState) -> list[int]:
    return [cell for cell, symbol in enumerate("".join(state.rows)) if symbol in "SF"]


def _get_cell_center(grid: Grid, state: LakeState, cell: int) -> Vector2:
    return grid.centre(state.place(cell))


def _interpolate_position(grid: Grid, state: LakeState, interpolation: float) -> Vector2:
    """Return Kiko's position, on a path that bends toward the intended direction."""
    end = _get_cell_center(grid, state, state.cell)
    if state.action is None or state.went is None or interpolation >= 1:
        return end
    displacement = Vector2(LAKE_ACTION_OFFSETS[state.action]) * state.slipped
    if state.cell == state.came_from:
        displacement += LAKE_ACTION_OFFSETS[state.went]
    start = _get_cell_center(grid, state, state.came_from)
    offset = displacement * 0.2 * grid.cell * effects.ease_parabolic(interpolation)
    return start.lerp(end, effects.ease_in_out(interpolation)) + offset


def _draw_kiko(
    surface: pygame.Surface, grid: Grid, state: LakeState, interpolation: float, color: Color
) -> None:
    center, size = _interpolate_position(grid, state, interpolation), 0.8 * grid.cell
    name = get_kiko_sprite(state.ending if interpolation >= 1 else None)
    progress = effects.get_phase(interpolation, 1, 3)
    if state.ending == "hole" and interpolation >= 1:
        sink_depth = effects.ease_in_out(effects.get_phase(interpolation, 1, 1.8)) * 0.36 * size
        image = load_sprite(name, round(size), color)
        corner = center - (size / 2, size / 2 - 0.6 * sink_depth)
        surface.blit(image, corner, (0, 0, image.width, image.height - sink_depth))
        effects.draw_burst(surface, center, 0.75 * grid.cell, progress, _SPLASH_COLORS)
        return
    tilt = 21 * effects.ease_parabolic(effects.get_phase(interpolation, 0, 2)) * state.slipped
    stamp(surface, "shadow", center + Vector2(0, 0.42 * size), 0.8 * size)
    stamp(surface, name, center, size, color, angle=tilt)
    if state.ending == "frisbee" and interpolation >= 1:
        stamp(surface, "classic/frisbee", center + Vector2(0, 0.17 * size), 0.5 * size)
        effects.draw_burst(surface, center, grid.cell, progress, effects.CONFETTI_COLORS)


def _draw_skid(surface: pygame.Surface, grid: Grid, state: LakeState, interpolation: float) -> None:
    start = _get_cell_center(grid, state, state.came_from)
    end = _interpolate_position(grid, state, interpolation)
    if state.cell != state.came_from and state.went is not None:
        for lateral in (-0.09, 0.09):
            offset = Vector2(LAKE_ACTION_OFFSETS[state.went]).rotate(90) * lateral * grid.cell
            canvas.draw_polyline(
                surface, [start + offset, end + offset], theme.WHITE, 0.05 * grid.cell
            )


def _draw_intent(
    surface: pygame.Surface, grid: Grid, state: LakeState, interpolation: float, color: Color
) -> None:
    """Draw an arrow for the intended move, which stays until the next move."""
    start = _get_cell_center(grid, state, state.came_from)
    direction = Vector2(LAKE_ACTION_OFFSETS[state.action or 0]) * grid.cell
    tail = 0.42 if state.cell == state.came_from else 0  # avoids overlapping Kiko
    tip = start + direction * (0.72 if tail else 0.5)
    draw_arrow(surface, start + direction * tail, tip, 0.07 * grid.cell, color)
    size, progress = marks.label_size(surface, grid.cell), effects.get_phase(interpolation, 0.2, 3)
    effects.draw_floating_text(
        surface,
        "Slipped!",
        _get_cell_center(grid, state, state.cell) - (0, 0.3 * grid.cell),
        size,
        progress,
        theme.WHITE,
    )


def _draw_marks(surface: pygame.Surface, grid: Grid, state: LakeState, overlay: Overlay) -> None:
    origin = _get_cell_center(grid, state, state.cell)
    size = marks.label_size(surface, grid.cell / 2)
    offset = Vector2(0.4 * grid.cell) + Vector2(1.7, 0.8) * size
    labels = [
        marks.Mark(
            text or _ARROWS[direction],
            origin + offset.elementwise() * Vector2(LAKE_ACTION_OFFSETS[direction]),
            direction == overlay.best_action,
        )
        for direction, text in overlay.label_texts.items()
    ]
    marks.draw_labels(surface, labels, size)


def _draw_values(
    surface: pygame.Surface, grid: Grid, state: LakeState, analyses: Sequence[ActionAnalysis]
) -> None:
    """Draw each cell's greedy action and value. A cell whose Q-values are all 0 stays blank."""
    size = max(9, round(min(grid.cell * 0.22, max(surface.size) / 24)))
    has_value_labels = grid.cell >= 2.5 * size  # a label is about 2.2 font sizes wide
    for cell, analysis in zip(_get_nonterminal_cells(state), analyses, strict=False):
        rect = pygame.Rect(grid.corner(state.place(cell)), (grid.cell, grid.cell))
        has_q_values = analysis.kind == "value"
        if has_q_values and not analysis.action_scores.any():
            continue
        if analysis.value is not None:
            surface.fill(_get_value_color(analysis.value), rect.inflate(-2, -2))
            if has_q_values:
                _draw_q_values(surface, rect.inflate(-2, -2), analysis.action_scores)
            if cell != state.cell and has_value_labels:
                canvas.draw_text(
                    surface,
                    f"{analysis.value:.2f}",
                    (rect.centerx, rect.y + 0.78 * rect.h),
                    size,
                    effects.DARK_TEXT,
                    anchor="center",
                )
        if cell != state.cell and np.nanmax(analysis.action_scores) > np.nanmin(
            analysis.action_scores
        ):
            arrow = _ARROWS[np.nanargmax(analysis.action_scores)]
            canvas.draw_text(
                surface,
                arrow,
                (rect.centerx, rect.y + (0.4 if has_value_labels else 0.5) * rect.h),
                (0.4 if has_value_labels else 0.7) * rect.h,
                effects.DARK_TEXT,
                anchor="center",
                bold=True,
            )


def _draw_q_values(surface: pygame.Surface, rect: pygame.Rect, q_values: np.ndarray) -> None:
    """Shade a triangle for each action, on the side of `rect` that the action leads to."""
    center, radius = Vector2(rect.center), rect.w / 2 - 0.5
    for offset, q_value in zip(LAKE_ACTION_OFFSETS, np.nan_to_num(q_values), strict=True):
        side = Vector2(offset) * radius
        corners = [center + side + side.rotate(angle) for angle in (-90, 90)]
        pygame.draw.polygon(surface, _get_value_color(q_value), [center, *corners])


def _get_value_color(value: float) -> Color:
    return theme.mix_colors(_LOW_VALUE_COLOR, _HIGH_VALUE_COLOR, effects.get_phase(value, 0, 1))


@cache_surface
def _render_lake(
    size: tuple[int, int], grid: Grid, rows: tuple[str, ...], slippery: bool
) -> pygame.Surface:
    image = pygame.Surface(size, depth=32)
    image.fill(_SNOW_COLOR)
    border_width = max(2, min(size) // 110)
    canvas.draw_rounded_rect(
        image, grid.rect.inflate(2 * border_width, 2 * border_width), _SHORE_COLOR, 2 * border_width
    )
    ice_colors = _SLIPPERY_COLORS if slippery else _NON_SLIPPERY_COLORS
    for y, row in enumerate(rows):
        for x, symbol in enumerate(row):
            center = grid.centre((x, y))
            image.fill(ice_colors[(x + y) % 2], (grid.corner((x, y)), (grid.cell, grid.cell)))
            if symbol == "H":
                stamp(image, "classic/hole", center, grid.cell)
            elif symbol == "G":
                stamp(image, "classic/frisbee", center, 0.75 * grid.cell)
            elif not slippery:
                stamp(image, "classic/grit", center, grid.cell, angle=90 * (x + 2 * y))
            elif (2 * x + y) % 3:
                stamp(image, "classic/sheen", center, grid.cell, angle=180 * (x % 2))
    return image
