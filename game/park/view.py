"""The park's view: controls, background, and overlays for legal moves, labels and the plan."""

from collections.abc import Mapping, Sequence

import numpy as np
import pygame
from pygame import Vector2

from game.core.options import Options
from game.draw import canvas, marks, theme
from game.draw.keys import localize_key_label
from game.draw.lawn import Grid, render_lawn
from game.draw.sprites import stamp
from game.draw.surface_cache import cache_surface
from game.draw.view import NO_OVERLAY, Controls, Overlay, Sound, View
from game.park import animation
from game.park.feature_labels import describe_counts
from game.park.feature_layout import MAP_SIZE, MAPS_OFFSET, ROW_SIZE
from game.park.level_parser import parse_level
from game.park.levels import starting_state
from game.park.route_layout import ROW_SIZES
from game.park.state import FIRST_ATTACK, MOVES_PER_ANIMAL, NO_EXIT, Cell, Event, ParkState

_SOUNDS: dict[Event | None, Sound] = {
    Event.WALK: "step",
    Event.BONE: "collect",
    Event.ATTACK: "hit",
    Event.ESCAPE: "win",
    Event.CAUGHT: "lose",
    Event.ILLEGAL: "bump",
}

_KEY_NAMES = ("left", "right", "up", "down", *"czqe")  # indexed by move
_KEY_LABELS = "←→↑↓CZQE"  # indexed by move
_ARROWS = "←→↑↓↘↙↖↗"
_MAX_PLAN_STEPS = 40

BORDER_CELLS = 0.5  # visible width of the hedge around the lawn


class ParkView(View):
    controls = Controls(
        style="press",
        keys={key: move for move, key in enumerate(_KEY_NAMES)},
        legend=[("←↑↓→", "walk"), ("Q E Z C", "pounce")],
    )

    def draw(
        self,
        surface: pygame.Surface,
        previous_state: ParkState,
        state: ParkState,
        interpolation: float,
        overlay: Overlay = NO_OVERLAY,
    ) -> None:
        grid = fit_grid(state, surface.size)
        color = overlay.get_color()
        move = animation.MoveAnimation.from_states(previous_state, state, interpolation)
        is_settled = move is None or move.interpolation >= 0.7
        hedge_mask = (state.cells == Cell.HEDGE).tobytes()
        surface.blit(_render_background(surface.size, grid, hedge_mask, state.exit, state.wrap))
        if overlay.selected_piece is not None and not state.ending:
            if is_settled:
                _draw_destinations(surface, grid, state, overlay.selected_piece)
            if pose := animation.get_pose(state, animation.ANIMALS[overlay.selected_piece], move):
                stamp(
                    surface,
                    "ring",
                    grid.centre(pose.position),
                    max(1.04 * grid.cell, max(surface.size) / 20),
                    color,
                )
        _draw_plan(surface, grid, state, overlay, color)
        if move:
            animation.draw_particles(surface, grid, move)
        animation.draw_items(surface, grid, state, move)
        if overlay.ghost:
            ghost_move = animation.MoveAnimation.from_states(
                overlay.previous_ghost or overlay.ghost, overlay.ghost, interpolation
            )
            animation.draw_animals(
                surface, grid, overlay.ghost, ghost_move, theme.WHITE, alpha=0.45
            )
        animation.draw_animals(surface, grid, state, move, color)
        if is_settled:
            _draw_keys(surface, grid, state, overlay, color)
        _draw_labels(surface, grid, state, overlay)
        if move:
            animation.draw_points(surface, grid, move)

    def get_aspect_ratio(self, state: ParkState) -> float:
        rows, columns = state.cells.shape
        return (columns + 2 * BORDER_CELLS) / (rows + 2 * BORDER_CELLS)

    def fit_grid(self, state: ParkState, size: tuple[int, int]) -> Grid:
        return fit_grid(state, size)

    def locate_move(
        self, state: ParkState, size: tuple[int, int], seat: int, action: int
    ) -> tuple[Vector2, Vector2] | None:
        piece, move = divmod(action, MOVES_PER_ANIMAL)
        position, grid = state.find(animation.ANIMALS[piece]), fit_grid(state, size)
        if position is None:
            return None
        return grid.centre(position), animation.DIRECTIONS[move] * grid.cell

    def get_preview_state(self) -> ParkState:
        return parse_level("D.B\nBR.\nC.X")

    def get_status(self, state: ParkState, seat: int) -> str:
        return f"{state.move_limit - state.moves:,} moves left"

    def get_sound(self, previous_state: ParkState, state: ParkState) -> Sound | None:
        if state.moves == previous_state.moves:
            return None
        return "lose" if state.ending == "time" else _SOUNDS.get(state.last_event)

    def get_pieces(self, state: ParkState) -> Sequence[str]:
        return [animal.name.title() for animal in animation.ANIMALS if state.find(animal)]

    def handle_click(
        self, state: ParkState, size: tuple[int, int], point: tuple[int, int], piece: int
    ) -> tuple[int, int | None]:
        """Select the clicked animal, or move `piece` to the clicked destination."""
        position = fit_grid(state, size).get_cell_at(point)
        positions = [state.find(animal) for animal in animation.ANIMALS]
        if position in positions:
            return positions.index(position), None
        actions = (
            piece * MOVES_PER_ANIMAL + move
            for move, destination in _get_destinations(state, piece).items()
            if destination == position
        )
        return piece, next(actions, None)

    def label_observation(
        self, observation: np.ndarray, options: Options, best_action: int
    ) -> Mapping[str, np.ndarray | str]:
        if row_size := ROW_SIZES.get(options["observation"]):
            return _label_features(observation.reshape(-1, row_size), best_action)
        shape = starting_state(options["level"]).cells.shape
        return {"A number for each cell, from 0 for grass": observation.reshape(shape)}


def _label_features(rows: np.ndarray, action: int) -> dict[str, np.ndarray | str]:
    """Return the most interpretable features in the row of `action`."""
    row, (piece, move) = rows[action], divmod(action, MOVES_PER_ANIMAL)
    move_label = f"after {animation.ANIMALS[piece].name.title()} {_ARROWS[move]}"
    maps = row[MAPS_OFFSET:ROW_SIZE].reshape(-1, MAP_SIZE, MAP_SIZE)
    return {
        **describe_counts(row, move_label),
        f"All {rows.size:,} facts": rows.ravel(),
        "Maps, with the move pointing up": "",
        **dict(zip(("Bones", "Robots", "Hedges"), maps, strict=True)),
    }


def _get_destinations(state: ParkState, piece: int) -> dict[int, tuple[int, int]]:
    """Return the destination of each legal move (0 to 7) of `piece`."""
    first_action = piece * MOVES_PER_ANIMAL
    return {
        move: state.legal[first_action + move]
        for move in range(MOVES_PER_ANIMAL)
        if first_action + move in state.legal
    }


def _draw_destinations(surface: pygame.Surface, grid: Grid, state: ParkState, piece: int) -> None:
    for move, position in _get_destinations(state, piece).items():
        rect = pygame.Rect(grid.corner(position), (grid.cell, grid.cell)).scale_by(0.9)
        canvas.draw_rounded_rect(surface, rect, theme.WHITE, 0.16 * grid.cell, alpha=85)
        if move >= FIRST_ATTACK:
            canvas.draw_rounded_rect(
                surface, rect, theme.BAD, 0.16 * grid.cell, line_width=0.04 * grid.cell
            )


def _draw_keys(
    surface: pygame.Surface, grid: Grid, state: ParkState, overlay: Overlay, color: theme.Color
) -> None:
    """Draw a key cap on each legal move that has no label."""
    position = (
        None
        if overlay.selected_piece is None
        else state.find(animation.ANIMALS[overlay.selected_piece])
    )
    if overlay.selected_piece is None or position is None:
        return
    size = marks.label_size(surface, 0.7 * grid.cell)
    offset = max(0.62 * grid.cell, 0.5 * grid.cell + 0.9 * size)
    for move in _get_destinations(state, overlay.selected_piece):
        # On small cells a key cap would occlude items, so the arrow keys are omitted.
        is_visible = move >= FIRST_ATTACK or grid.cell > 3 * size
        if (
            is_visible
            and overlay.selected_piece * MOVES_PER_ANIMAL + move not in overlay.label_texts
        ):
            marks.draw_keycap(
                surface,
                overlay.key_labels.get(_KEY_NAMES[move]) or localize_key_label(_KEY_LABELS[move]),
                grid.centre(position) + animation.DIRECTIONS[move] * offset,
                size,
                theme.BAD if move >= FIRST_ATTACK else color,
            )


def _draw_labels(surface: pygame.Surface, grid: Grid, state: ParkState, overlay: Overlay) -> None:
    texts = overlay.label_texts
    if len(overlay.action_labels or ()) > MOVES_PER_ANIMAL:  # 16 labels would occlude the animals
        texts = {
            action: texts[action]
            for action in texts
            if action in (*state.legal, overlay.best_action)
        }
    size = marks.label_size(surface, 0.6 * grid.cell)
    offset = Vector2(max(0.74 * grid.cell, 3.6 * size), max(0.66 * grid.cell, 2 * size))
    labels = []
    for action in sorted(texts, key=lambda action: action not in state.legal):
        piece, move = divmod(action, MOVES_PER_ANIMAL)
        if position := state.find(animation.ANIMALS[piece]):
            center = grid.centre(position) + animation.DIRECTIONS[move].elementwise() * offset
            labels.append(
                marks.Mark(texts[action] or _ARROWS[move], center, action == overlay.best_action)
            )
    marks.draw_labels(surface, labels, size)


def _draw_plan(
    surface: pygame.Surface, grid: Grid, state: ParkState, overlay: Overlay, color: theme.Color
) -> None:
    """Draw Kiko's planned path in `color`, and Kay's in a second color."""
    positions = [state.find(animal) for animal in animation.ANIMALS]
    for index, action in enumerate(overlay.plan[:_MAX_PLAN_STEPS]):
        piece, move = divmod(action, MOVES_PER_ANIMAL)
        if position := positions[piece]:
            step = animation.DIRECTIONS[move] * grid.cell
            # The lateral offset separates the two directions of a path that reverses.
            midpoint = (
                grid.centre(position) + step / 2 + step.normalize().rotate(90) * 0.13 * grid.cell
            )
            size, angle = 0.8 * grid.cell, step.angle_to((1, 0))
            stamp(
                surface,
                "stride",
                midpoint,
                size,
                color if animation.ANIMALS[piece] == Cell.KIKO else theme.OTHER_PERSON,
                angle=angle,
                alpha=max(0.6, 1 - index / 30),
            )
            positions[piece] = animation.get_neighbor(state, position, move)


def fit_grid(state: ParkState, size: tuple[int, int]) -> Grid:
    rows, columns = state.cells.shape
    return Grid.fit(size, columns, rows, BORDER_CELLS)


@cache_surface
def _render_background(
    size: tuple[int, int], grid: Grid, hedge_mask: bytes, exit_position: tuple[int, int], wrap: bool
) -> pygame.Surface:
    image = render_lawn(size, grid)
    hedge_positions = [
        (cell % grid.columns, cell // grid.columns)
        for cell, is_hedge in enumerate(hedge_mask)
        if is_hedge
    ]
    _draw_hedges(image, grid, [(x, -1) for x in range(-1, grid.columns + 1)])
    for y in range(grid.rows):
        if wrap:
            _draw_wrapped_edges(image, grid, y)
        else:
            _draw_hedges(image, grid, [(-1, y), (grid.columns, y)])
    for position in hedge_positions:
        stamp(
            image, "shadow", grid.centre(position) + Vector2(0, 0.41 * grid.cell), 1.06 * grid.cell
        )
    _draw_hedges(image, grid, hedge_positions)
    _draw_hedges(image, grid, [(x, grid.rows) for x in range(-1, grid.columns + 1)])
    if exit_position != NO_EXIT:
        stamp(image, "gate", grid.centre(exit_position), 1.04 * grid.cell)
    return image


def _draw_hedges(image: pygame.Surface, grid: Grid, positions: list[tuple[int, int]]) -> None:
    for position in positions:
        stamp(image, "hedge", grid.centre(position), 1.1 * grid.cell)


def _draw_wrapped_edges(image: pygame.Surface, grid: Grid, y: int) -> None:
    """Draw wrap arrows beside row `y`. Only the park's first and last cells have a hedge."""
    for x, outward, is_closed in ((0, -1, y == 0), (grid.columns - 1, 1, y == grid.rows - 1)):
        if is_closed:
            _draw_hedges(image, grid, [(x + outward, y)])
        else:
            stamp(
                image,
                "arrow",
                grid.centre((x + 0.76 * outward, y)),
                0.26 * grid.cell,
                theme.WHITE,
                angle=90 - 90 * outward,
                alpha=0.55,
            )
