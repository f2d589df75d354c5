"""The base view of Snake and the duel: a board with apples and any number of snakes."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pygame
from pygame import Vector2

from game.draw import effects, marks, theme
from game.draw.effects import get_phase
from game.draw.lawn import Grid, lawn
from game.draw.sprites import stamp
from game.draw.view import NO_OVERLAY, Controls, Overlay, View
from game.snake import mode_drawing
from game.snake.hazard_drawing import draw_hazards
from game.snake.skin import assign_patterns
from game.snake.snake_sprite import (
    DIRECTION_VECTORS,
    SHADE_COUNT,
    Body,
    Pose,
    SnakeStyle,
    draw_collision,
    draw_snake,
    render_tile,
)
from game.snake.state import STEP_X, STEP_Y, Direction, Position

Apples = Sequence[Position]

ARROWS = "←→↓↑"  # indexed by Direction
RELATIVE_COLUMNS = "(left, ahead, right)"  # screen arrows would be wrong for relative controls

_MIN_WALL_THICKNESS = 0.25  # in cells
_MAX_PLAN_LENGTH = 120
_GHOST_COLOR: theme.Color = (244, 248, 255)
_APPLE_PARTICLE_COLORS = ((239, 68, 56), (255, 244, 214), (207, 47, 43), (255, 255, 255))

_NO_TILE = -1
_SHAPE_COUNT = 16  # a shape is 4 × the entry Direction + the exit Direction
_MAX_DIRTY_CELLS = 250  # above this, one blit of the whole lawn is faster


class BoardFrame(NamedTuple):
    """One state transition, in a form that is common to Snake and the duel."""

    size: int
    poses: Sequence[Pose]  # indexed by seat
    apples: Apples
    previous_apples: Apples
    hazards: Sequence[Position] = ()
    # The remaining fields are for Snake's modes.
    wraps: bool = False
    blocks: Sequence[Position] = ()
    previous_blocks: Sequence[Position] = ()
    portals: Mapping[Position, Position] = {}
    pair_indices: Mapping[Position, int] = {}  # of the paired ones in both sets of apples
    progress: tuple[float, float] | None = None  # the previous and current fraction of the goal


class BoardView(View):
    controls = Controls(
        style="queue",
        keys={direction.name.lower(): direction.value for direction in Direction},
        legend=[("←↑↓→", "steer")],
        opposites={direction.value: direction.value ^ 1 for direction in Direction},
    )

    def __init__(self) -> None:
        self._background = BackgroundCache()

    @abstractmethod
    def build_frame(self, previous_state: Any, state: Any) -> BoardFrame: ...

    def draw(
        self,
        surface: pygame.Surface,
        previous_state: Any,
        state: Any,
        interpolation: float,
        overlay: Overlay = NO_OVERLAY,
    ) -> None:
        frame = self.build_frame(previous_state, state)
        grid = fit_grid(frame.size, surface.size)
        colors = [overlay.get_color(seat) for seat in range(len(frame.poses))]
        patterns = assign_patterns(colors)
        bodies = [
            Body(pose, SnakeStyle(grid.cell, color, pattern=pattern), interpolation)
            for pose, color, pattern in zip(frame.poses, colors, patterns, strict=True)
        ]
        layers = sorted(bodies, key=lambda body: body.pose.has_crashed)  # over its obstacle
        if overlay.ghost:
            ghost_frame = self.build_frame(overlay.previous_ghost or overlay.ghost, overlay.ghost)
            layers[:0] = [
                Body(pose, SnakeStyle(grid.cell, _GHOST_COLOR, is_ghost=True), interpolation)
                for pose in ghost_frame.poses
            ]

        self._background.draw(surface, grid, layers, frame.wraps, frame.hazards)
        if frame.progress:
            fraction = pygame.math.lerp(*frame.progress, get_phase(interpolation, 0.35, 1))
            mode_drawing.draw_progress_bar(surface, grid, fraction)
        if frame.blocks:
            mode_drawing.draw_blocks(
                surface, grid, frame.blocks, frame.previous_blocks, interpolation
            )
        _draw_apples(surface, grid, frame, interpolation)
        for pose in frame.poses:
            _draw_apple_particles(surface, grid, pose, interpolation)
        visible_apples = frame.previous_apples if interpolation < 0.85 else frame.apples
        for body in layers:
            draw_snake(surface, grid, body, () if body.style.is_ghost else visible_apples)
            if body.pose.directions and not body.style.is_ghost:
                mode_drawing.draw_portal_mouths(surface, grid, body)
        for pose, body in zip(frame.poses, bodies, strict=True):
            if pose.has_crashed:
                draw_collision(surface, grid, pose, body.interpolation)
            elif pose.has_won and pose.has_moved:
                effects.draw_burst(
                    surface,
                    grid.centre(pose.body[0]),
                    min(surface.size) / 5,
                    get_phase(interpolation, 0.8, effects.ANIMATION_END),
                    effects.CONFETTI_COLORS,
                )
        for pose in frame.poses[overlay.seat : overlay.seat + 1]:  # a board may have no snake left
            _draw_plan(surface, grid, frame, pose, overlay.plan)
            _draw_action_labels(surface, grid, pose, overlay)

    def locate_move(
        self, state: Any, size: tuple[int, int], seat: int, action: int
    ) -> tuple[Vector2, Vector2]:
        frame = self.build_frame(state, state)
        grid = fit_grid(frame.size, size)
        return grid.centre(frame.poses[seat].body[0]), DIRECTION_VECTORS[action] * grid.cell


def fit_grid(board_size: int, surface_size: tuple[int, int]) -> Grid:
    return Grid.fit(surface_size, board_size, board_size, _MIN_WALL_THICKNESS + board_size / 64)


def build_body(*vertices: tuple[int, int]) -> np.ndarray:
    """Return the positions along the axis-aligned polyline through `vertices`."""
    positions = [np.array(vertices[0])]
    for start, end in pairwise(np.array(vertices)):
        positions += [start + np.sign(end - start) * (i + 1) for i in range(abs(end - start).sum())]
    return np.array(positions)


def _draw_apples(
    surface: pygame.Surface, grid: Grid, frame: BoardFrame, interpolation: float
) -> None:
    for apple in sorted({*frame.apples, *frame.previous_apples}):
        scale = 1.0
        if apple not in frame.apples:
            scale = 1 - get_phase(interpolation, 0.35, 0.85)
        elif apple not in frame.previous_apples:
            scale = effects.ease_out_back(get_phase(interpolation, 0.45, 1))
        center = grid.centre(apple)
        if apple in frame.pair_indices:
            pair_index = frame.pair_indices[apple]
            mode_drawing.draw_portal_apple(surface, center, grid.cell, pair_index, scale)
            continue
        stamp(
            surface, "shadow", center + Vector2(0, 0.37 * grid.cell), 0.72 * grid.cell, scale=scale
        )
        stamp(
            surface, "apple", center - Vector2(0, 0.05 * grid.cell), 1.04 * grid.cell, scale=scale
        )


def _draw_apple_particles(
    surface: pygame.Surface, grid: Grid, pose: Pose, interpolation: float
) -> None:
    if pose.has_moved and pose.hunger is not None and pose.hunger < len(pose.body):
        # The effect spans several moves, so its progress includes the moves since the apple.
        radius = max(1.5 * grid.cell, min(surface.size) / 20)
        effects.draw_burst(
            surface,
            grid.centre(pose.body[pose.hunger]),
            radius,
            get_phase(pose.hunger + interpolation, 0.6, effects.ANIMATION_END),
            _APPLE_PARTICLE_COLORS,
        )


def _draw_plan(
    surface: pygame.Surface, grid: Grid, frame: BoardFrame, pose: Pose, plan: Sequence[int]
) -> None:
    """Draw one path for each part of `plan` between jumps across an edge or a portal."""
    (x, y), portals = pose.body[0].tolist(), dict(frame.portals)
    paths: list[list[Position]] = [[]]
    for action in plan[:_MAX_PLAN_LENGTH]:
        target = x + STEP_X[action], y + STEP_Y[action]
        paths[-1].append(target)
        x, y = (target[0] % frame.size, target[1] % frame.size) if frame.wraps else target
        if (x, y) in portals:
            x, y = portals.pop((x, y))
            del portals[x, y]
        if (x, y) != target:
            paths.append([(x, y)])
    for path in filter(None, paths):
        marks.draw_path(surface, [*map(grid.centre, path[:1] + path)], grid.cell, theme.WHITE)


def _draw_action_labels(surface: pygame.Surface, grid: Grid, pose: Pose, overlay: Overlay) -> None:
    font_size = marks.label_size(surface, grid.cell)
    offset = Vector2(max(1.1 * grid.cell, 3.4 * font_size), max(grid.cell, 2 * font_size))
    head = grid.centre(pose.body[0])
    labels = [
        marks.Mark(
            text or ARROWS[action],
            head + DIRECTION_VECTORS[action].elementwise() * offset,
            action == overlay.best_action,
        )
        for action, text in overlay.label_texts.items()
    ]
    marks.draw_labels(surface, labels, font_size)


class BackgroundCache:
    """A layer that holds the lawn and the static cells of every body.

    Only the dirty cells are redrawn, because a move changes few cells of a long snake.
    """

    def __init__(self) -> None:
        self._cache_key: object = None
        self._surface = self._lawn = pygame.Surface((0, 0))
        self._tile_ids = np.empty(0, int)  # the tile on `_surface` in each cell
        self._tiles: dict[int, pygame.Surface] = {}  # those of the last update, by tile id

    def draw(
        self,
        surface: pygame.Surface,
        grid: Grid,
        bodies: Sequence[Body],
        wraps: bool,
        hazards: Sequence[Position] = (),
    ) -> None:
        """Draw the layer on `surface`. Where `bodies` overlap, the later one is on top."""
        styles = [body.style for body in bodies]
        tile_ids = np.full(grid.columns * grid.rows, _NO_TILE)
        for index, body in enumerate(bodies):
            # A segment is symmetric under reversal, which halves the number of distinct tiles.
            reversed_shapes = 4 * (body.exit_directions ^ 1) + (body.entry_directions ^ 1)
            shapes = np.minimum(4 * body.entry_directions + body.exit_directions, reversed_shapes)
            body_tile_ids = (index * SHADE_COUNT + body.shades) * _SHAPE_COUNT + shapes
            cells = body.positions[:, 1] * grid.columns + body.positions[:, 0]
            tile_ids[cells[body.static_mask]] = body_tile_ids[body.static_mask]

        if self._cache_key != (surface.size, grid, styles, wraps, hazards):
            self._lawn = (mode_drawing.render_wrapped_lawn if wraps else lawn)(surface.size, grid)
            if hazards:
                self._lawn = self._lawn.copy()
                draw_hazards(self._lawn, grid, hazards)
            self._surface, self._tile_ids = self._lawn.copy(), np.full_like(tile_ids, _NO_TILE)
            self._tiles = {}
            # Set last, because rendering the lawn may be deferred.
            self._cache_key = (surface.size, grid, styles, wraps, hazards)
        erase_mask = (tile_ids != self._tile_ids) & (self._tile_ids != _NO_TILE)
        if np.count_nonzero(erase_mask) > _MAX_DIRTY_CELLS:
            self._surface.blit(self._lawn)
            self._tile_ids[:] = _NO_TILE
        else:
            for corner in _get_corners(grid, erase_mask):
                self._surface.blit(self._lawn, corner, (corner, (grid.cell, grid.cell)))
        draw_mask = (tile_ids != self._tile_ids) & (tile_ids != _NO_TILE)
        new_ids = tile_ids[draw_mask].tolist()
        self._tiles = {
            tile_id: self._tiles.get(tile_id) or _get_tile(styles, tile_id)
            for tile_id in set(new_ids)
        }
        tiles = map(self._tiles.__getitem__, new_ids)
        self._surface.fblits(zip(tiles, _get_corners(grid, draw_mask), strict=True))
        self._tile_ids = tile_ids
        surface.blit(self._surface)


def _get_corners(grid: Grid, cell_mask: np.ndarray) -> Iterator[tuple[int, int]]:
    y, x = np.divmod(np.flatnonzero(cell_mask), grid.columns)
    return zip(
        (grid.left + x * grid.cell).tolist(), (grid.top + y * grid.cell).tolist(), strict=True
    )


def _get_tile(styles: Sequence[SnakeStyle], tile_id: int) -> pygame.Surface:
    color_id, shape = divmod(tile_id, _SHAPE_COUNT)
    return render_tile(
        styles[color_id // SHADE_COUNT], shape // 4, shape % 4, color_id % SHADE_COUNT
    )
