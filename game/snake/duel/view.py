"""The duel's view."""

from collections.abc import Mapping

import numpy as np
import pygame

from game.core.options import Options
from game.draw.view import NO_OVERLAY, Overlay, Sound
from game.snake.board_view import (
    ARROWS,
    RELATIVE_COLUMNS,
    BoardFrame,
    BoardView,
    build_body,
)
from game.snake.duel.observation_layout import (
    SNAKE_FEATURE_COUNT,
    WORST_CASE_START,
    MoveFeature,
    SnakeFeature,
)
from game.snake.duel.state import MOVE_LIMIT, DuelSnake, DuelState
from game.snake.name_tags import draw_name_tags
from game.snake.snake_sprite import Pose
from game.snake.state import Direction


class DuelView(BoardView):
    def draw(
        self,
        surface: pygame.Surface,
        previous_state: DuelState,
        state: DuelState,
        interpolation: float,
        overlay: Overlay = NO_OVERLAY,
    ) -> None:
        super().draw(surface, previous_state, state, interpolation, overlay)
        if overlay.names:
            frame = self.build_frame(previous_state, state)
            draw_name_tags(surface, frame, interpolation, overlay)

    def build_frame(self, previous_state: DuelState, state: DuelState) -> BoardFrame:
        is_consecutive = previous_state.moves + 1 == state.moves
        poses = [
            Pose(
                snake.body,
                snake.heading,
                previous_body=previous.body if is_consecutive else None,
                has_crashed=snake.crashed,
                has_won=snake.ending == "survived",
                hunger=0 if is_consecutive and len(snake.body) > len(previous.body) else None,
                move_count=state.moves + 8 * seat,  # offsets the phase of the tongue animation
            )
            for seat, (previous, snake) in enumerate(
                zip(previous_state.snakes, state.snakes, strict=True)
            )
        ]
        return BoardFrame(
            state.size, poses, state.apples, (previous_state if is_consecutive else state).apples
        )

    def get_preview_state(self) -> DuelState:
        return DuelState(
            8,
            (
                DuelSnake(build_body((3, 3), (1, 3), (1, 1), (5, 1)), Direction.RIGHT),
                DuelSnake(build_body((5, 4), (5, 6), (1, 6)), Direction.UP),
            ),
            ((5, 3), (1, 5)),
        )

    def get_status(self, state: DuelState, seat: int) -> str:
        return f"{MOVE_LIMIT - state.moves:,} moves left"

    def get_sound(self, previous_state: DuelState, state: DuelState) -> Sound | None:
        pairs = list(zip(previous_state.snakes, state.snakes, strict=True))
        if any(snake.crashed and not previous.crashed for previous, snake in pairs):
            return "hit"
        return "collect" if any(snake.score > previous.score for previous, snake in pairs) else None

    def get_idle_action(self, state: DuelState, seat: int) -> int:
        return state.snakes[seat].heading

    def label_observation(
        self, observation: np.ndarray, options: Options, best_action: int
    ) -> Mapping[str, np.ndarray]:
        if options["observation"] == "window":
            return {"Cells around the head": observation}
        if options["observation"] == "grid":
            return dict(
                zip(("Head", "Body", "Rival", "Its body", "Apples"), observation, strict=True)
            )
        columns = RELATIVE_COLUMNS if options["controls"] == "relative" else ARROWS
        indices = {
            "Possible": MoveFeature.IS_SURVIVABLE,
            "May lose": MoveFeature.MAY_LOSE,
            "May win": MoveFeature.WIN_FRACTION,
            "Own area": WORST_CASE_START + SnakeFeature.TERRITORY,
            "Rival's area": WORST_CASE_START + SNAKE_FEATURE_COUNT + SnakeFeature.TERRITORY,
            "Foresight": MoveFeature.SEARCH_VALUE,
        }
        if options["foresight"] < 2:  # the search does not run, and the feature stays 0
            del indices["Foresight"]
        labeled = {f"{label} {columns}": observation[:, i] for label, i in indices.items()}
        return labeled | {"Every fact, a row for each move": observation}
