"""Battlesnake's view. Snake's sprites draw it, with the y axis flipped."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pygame

from game.battlesnake.observation_layout import Feature, Plane
from game.battlesnake.spec import get_settings
from game.battlesnake.state import (
    MAX_HEALTH,
    START_LENGTH,
    BattlesnakeState,
    SnakeState,
    infer_heading,
)
from game.core.options import Options
from game.core.urls import abbreviate_url
from game.draw import canvas, effects, marks, theme
from game.draw.view import NO_OVERLAY, Overlay, Sound
from game.snake.board_view import ARROWS, BoardFrame, BoardView, build_body, fit_grid
from game.snake.name_tags import draw_name_tags
from game.snake.snake_sprite import Pose
from game.snake.state import STEP_X, STEP_Y, Direction, Position

_LOW_HEALTH, _MEDIUM_HEALTH = 20, 50
_CAUSE_MOVE_COUNT = 10  # for which the cause of an elimination stays on the board
_CAUSE_LABELS = {
    "wall": "Wall",
    "self": "Own body",
    "rival": "Collision",
    "head": "Head-on",
    "starved": "Starved",
    "hazard": "Hazard",
}
_RIVAL_ENDINGS = {"rival": "Ran into {}", "head": "Head-on with {}"}
_FEATURE_LABELS = {
    Feature.IS_SAFE: "Safe",
    Feature.MAY_LOSE: "May lose",
    Feature.MAY_WIN: "May win",
    Feature.AREA: "Room",
    Feature.IS_TOWARDS_FOOD: "To food",
}


class BattlesnakeView(BoardView):
    def draw(
        self,
        surface: pygame.Surface,
        previous_state: BattlesnakeState,
        state: BattlesnakeState,
        interpolation: float,
        overlay: Overlay = NO_OVERLAY,
    ) -> None:
        # The frame omits snakes that have vanished, so the overlay's seats are renumbered.
        seats = _list_visible_seats(state)
        visible_overlay = replace(
            overlay,
            colors=[overlay.get_color(seat) for seat in seats],
            names=[
                abbreviate_url(overlay.names[seat]) for seat in seats if seat < len(overlay.names)
            ],
            seat=seats.index(overlay.seat) if overlay.seat in seats else len(seats),
        )
        super().draw(surface, previous_state, state, interpolation, visible_overlay)
        frame = self.build_frame(previous_state, state)
        tag_rects = draw_name_tags(surface, frame, interpolation, visible_overlay)
        if not state.settings.is_constrictor:
            for seat, rect in zip(seats, tag_rects, strict=False):
                _draw_health_bar(surface, rect, state.snakes[seat].health)
        self._draw_causes(surface, state, interpolation, overlay)

    def _draw_causes(
        self,
        surface: pygame.Surface,
        state: BattlesnakeState,
        interpolation: float,
        overlay: Overlay,
    ) -> None:
        grid = fit_grid(state.width, surface.size)
        font_size = 1.3 * marks.label_size(surface, grid.cell)
        for seat, snake in enumerate(state.snakes):
            if not snake.is_alive:
                age = state.moves - snake.moves + min(interpolation, 1)
                effects.draw_floating_text(
                    surface,
                    _CAUSE_LABELS[str(snake.ending)],
                    grid.centre(_flip_positions(state, snake.body[1:2].tolist())[0])
                    - (0, grid.cell),
                    font_size,
                    age / _CAUSE_MOVE_COUNT,
                    theme.mix_colors(overlay.get_color(seat), theme.WHITE, 0.5),
                )

    def build_frame(self, previous_state: BattlesnakeState, state: BattlesnakeState) -> BoardFrame:
        is_consecutive = previous_state.moves + 1 == state.moves
        poses = [
            _build_pose(state, seat, previous_state.snakes[seat] if is_consecutive else None)
            for seat in _list_visible_seats(state)
        ]
        return BoardFrame(
            state.width,
            poses,
            _flip_positions(state, state.food),
            _flip_positions(state, (previous_state if is_consecutive else state).food),
            wraps=state.settings.is_wrapped,
            hazards=_flip_positions(state, state.hazards),
        )

    def locate_move(
        self, state: BattlesnakeState, size: tuple[int, int], seat: int, action: int
    ) -> tuple[pygame.Vector2, pygame.Vector2]:
        return super().locate_move(state, size, _list_visible_seats(state).index(seat), action)

    def get_preview_state(self) -> BattlesnakeState:
        bodies = (
            build_body((3, 4), (1, 4), (1, 6), (3, 6)),
            build_body((5, 3), (5, 1), (4, 1)),
            build_body((6, 6), (6, 7), (7, 7), (7, 4)),
            build_body((2, 2), (2, 0), (0, 0)),
        )
        snakes = tuple(SnakeState(body, heading=infer_heading(body)) for body in bodies)
        return BattlesnakeState(8, 8, snakes, ((5, 5), (0, 2)))

    def get_rules_preview(self, rules: Options) -> BattlesnakeState:
        size, settings = rules["size"], get_settings(rules)
        low, middle, high = 1, (size - 1) // 2, size - 2
        corners = [(low, high), (high, low), (low, low), (high, high)]
        sides = [(middle, high), (middle, low), (low, middle), (high, middle)]
        heads = [*corners, *sides][: rules["snakes"]]
        edge = [(x, y) for x in range(size) for y in range(size) if x == 0 or y == size - 1]
        return BattlesnakeState(
            size,
            size,
            tuple(SnakeState(np.array([head] * START_LENGTH)) for head in heads),
            () if settings.is_constrictor else ((middle, middle),),
            tuple(edge) if settings.ruleset == "royale" else (),
            settings=settings,
        )

    def get_status(self, state: BattlesnakeState, seat: int) -> str:
        snake = state.snakes[seat]
        length_text = f"length {len(snake.body)}"
        if state.settings.is_constrictor:
            return length_text
        return f"health {snake.health} · {length_text}"

    def describe_ending(self, state: BattlesnakeState, seat: int, names: Sequence[str]) -> str:
        snake = state.snakes[seat]
        if snake.ending not in _RIVAL_ENDINGS or snake.eliminated_by is None:
            return ""
        return _RIVAL_ENDINGS[snake.ending].format(names[snake.eliminated_by])

    def get_sound(self, previous_state: BattlesnakeState, state: BattlesnakeState) -> Sound | None:
        pairs = zip(previous_state.snakes, state.snakes, strict=True)
        if any(previous.is_alive and not snake.is_alive for previous, snake in pairs):
            return "hit"
        return "collect" if {*previous_state.food} - {*state.food} else None

    def get_idle_action(self, state: BattlesnakeState, seat: int) -> int:
        return state.snakes[seat].heading

    def can_reverse(self, state: BattlesnakeState, seat: int) -> bool:
        return state.moves == 0

    def label_observation(
        self, observation: np.ndarray, options: Options, best_action: int
    ) -> Mapping[str, np.ndarray]:
        if options["observation"] == "grid":
            return {p.name.capitalize().replace("_", " "): observation[p, ::-1] for p in Plane}
        labeled = {f"{label} {ARROWS}": observation[:, i] for i, label in _FEATURE_LABELS.items()}
        return labeled | {"Every fact, a row for each move": observation}


def _list_visible_seats(state: BattlesnakeState) -> list[int]:
    """Return the seats of the snakes that are alive, or were eliminated on the latest turn."""
    return [
        seat
        for seat, snake in enumerate(state.snakes)
        if snake.is_alive or snake.moves == state.moves
    ]


def _flip_positions(state: BattlesnakeState, positions: Sequence[Position]) -> list[Position]:
    return [(x, state.height - 1 - y) for x, y in positions]


def _trace_body(state: BattlesnakeState, body: np.ndarray) -> tuple[np.ndarray, list[int]]:
    """Return the distinct cells of `body` on the screen, and the Direction that entered each.

    The tail has no Direction, except that the sprite requires at least two.
    """
    positions = body.tolist()
    while len(positions) > 1 and positions[-1] == positions[-2]:
        positions.pop()
    directions = [infer_heading(pair) for pair in pairwise(positions)] or [Direction.UP.value]
    if len(directions) == 1:
        directions *= 2
    return np.array(_flip_positions(state, positions)), directions


def _build_pose(state: BattlesnakeState, seat: int, previous: SnakeState | None) -> Pose:
    snake = state.snakes[seat]
    segments = snake.body
    if not snake.is_alive:  # drawn before its fatal move
        segments = previous.body if previous else snake.body[1:]
    body, directions = _trace_body(state, segments)
    if is_coiled := len(body) == 1:
        directions = [snake.heading] * 2
        body = np.array([body[0], body[0] - (STEP_X[snake.heading], STEP_Y[snake.heading])])
    previous_body, previous_directions = (
        _trace_body(state, previous.body) if previous else (None, [])
    )
    has_eaten = len(snake.body) > START_LENGTH and not state.settings.is_constrictor
    return Pose(
        body,
        snake.heading,
        previous_body=previous_body,
        has_crashed=not snake.is_alive,
        has_won=snake.ending == "survived",
        hunger=MAX_HEALTH - snake.health if has_eaten and snake.is_alive else None,
        move_count=state.moves + 5 * seat,  # offsets the phase of the tongue animation
        is_coiled=is_coiled,
        directions=directions,
        previous_directions=previous_directions,
    )


def _draw_health_bar(surface: pygame.Surface, tag: pygame.Rect, health: int) -> None:
    """Draw a bar along the bottom edge of the name tag that covers `tag`."""
    height = max(4, tag.h // 4)
    track = pygame.Rect(0, 0, max(2 * tag.h, tag.w - tag.h // 2), height)
    track.center = tag.midbottom
    canvas.draw_rounded_rect(surface, track, effects.DARK_TEXT, height / 2)
    bar = track.inflate(-2, -2)
    bar.w = -(-bar.w * health // MAX_HEALTH)
    color = theme.GOOD if health > _MEDIUM_HEALTH else theme.GOLD
    if bar.w:
        surface.fill(color if health > _LOW_HEALTH else theme.BAD, bar)
