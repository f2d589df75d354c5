"""Snake's view."""

from collections.abc import Mapping

import numpy as np

from game.core.options import Options
from game.draw.view import Sound
from game.snake import observation_layout as layout
from game.snake.board_view import (
    ARROWS,
    RELATIVE_COLUMNS,
    BoardFrame,
    BoardView,
    build_body,
)
from game.snake.observation_layout import GlobalFeature, MoveFeature
from game.snake.preview import build_example_state
from game.snake.snake_sprite import Pose
from game.snake.spec import get_modes
from game.snake.state import START_LENGTH, Direction, Position, SnakeState

_COLLISION_ENDINGS = ("wall", "self")
_WINNING_ENDINGS = ("won", "goal")
_FEATURE_LABELS = {
    MoveFeature.IS_SAFE: "Safe",
    MoveFeature.FOLLOWS_LANE: "In lane",
    MoveFeature.STARTS_SHORTEST_PATH: "To apple",
    MoveFeature.REACHABLE_FRACTION: "Room",
    MoveFeature.REACHES_TAIL: "Reaches tail",
}


class SnakeView(BoardView):
    def build_frame(self, previous_state: SnakeState, state: SnakeState) -> BoardFrame:
        is_consecutive = previous_state.moves + 1 == state.moves
        has_crashed = state.ending in _COLLISION_ENDINGS
        pose = Pose(
            state.body,
            state.heading,
            previous_body=previous_state.body if is_consecutive else None,
            has_crashed=has_crashed,
            has_won=state.ending in _WINNING_ENDINGS,
            hunger=state.hunger if state.score and not has_crashed else None,
            move_count=state.moves,
            directions=state.directions,
            previous_directions=previous_state.directions,
        )
        if not is_consecutive:
            previous_state = state
        goal = state.modes.goal
        return BoardFrame(
            state.size,
            [pose],
            state.apples,
            previous_state.apples,
            wraps=state.modes.wrap,
            blocks=state.blocks,
            previous_blocks=previous_state.blocks,
            portals=state.portals,
            pair_indices=_get_pair_indices(previous_state) | _get_pair_indices(state),
            progress=(previous_state.score / goal, state.score / goal) if goal else None,
        )

    def get_rules_preview(self, rules: Options) -> SnakeState:
        return build_example_state(rules["size"], get_modes(rules), rules["moves"])

    def get_preview_state(self) -> SnakeState:
        body = build_body((3, 1), (1, 1), (1, 3), (4, 3), (4, 4), (0, 4))
        return SnakeState(
            6, body, Direction.RIGHT, (5, 1), score=len(body) - START_LENGTH, hunger=9
        )

    def get_status(self, state: SnakeState, seat: int) -> str:
        moves_text = f"move {state.moves:,}"
        if state.move_limit:
            moves_text = f"{state.move_limit - state.moves:,} moves left"
        if state.modes.goal and not state.ending:
            return f"{state.modes.goal - state.score:,} to go · {moves_text}"
        return moves_text

    def get_sound(self, previous_state: SnakeState, state: SnakeState) -> Sound | None:
        if state.ending and not previous_state.ending:
            return (
                "win"
                if state.ending in _WINNING_ENDINGS
                else "hit"
                if state.ending in _COLLISION_ENDINGS
                else "lose"
            )
        return "collect" if state.score > previous_state.score else None

    def get_idle_action(self, state: SnakeState, seat: int) -> int:
        return state.heading

    def label_observation(
        self, observation: np.ndarray, options: Options, best_action: int
    ) -> Mapping[str, np.ndarray]:
        if options["observation"] == "features":
            return _label_features(observation, options["controls"] == "relative")
        if options["observation"] == "grid":
            return dict(zip(("Head", "Body", "Apple"), observation, strict=True))
        if options["observation"] == "window":
            return {"Cells around the head": observation}
        if options["observation"] == "raw":
            return _label_raw(observation, options["controls"] == "relative")
        labels = ("Head x", "Head y", "Apple − head, x", "Apple − head, y", "Length")
        scalars = dict(zip(labels, observation, strict=False))
        return scalars | {"Last 30 actions": observation[layout.HISTORY_ACTION_START :]}


def _label_features(features: np.ndarray, is_egocentric: bool) -> dict[str, np.ndarray]:
    """Label the most informative `features` individually, and group the others."""
    move_features = features[: layout.GLOBAL_START].reshape(-1, layout.MOVE_FEATURE_COUNT)
    global_features = features[layout.GLOBAL_START : layout.PATCH_START]
    apple_offset, *unlabeled = np.split(global_features, [GlobalFeature.CLIPPED_APPLE_OFFSET])
    if is_egocentric:  # the head faces up, so down is the neck, which is not an action
        unlabeled.append(move_features[Direction.DOWN])
        move_features = move_features[[Direction.LEFT, Direction.UP, Direction.RIGHT]]
    columns, axes = (RELATIVE_COLUMNS, "(right, behind)") if is_egocentric else (ARROWS, "→ ↓")
    unlabeled.insert(0, np.delete(move_features, list(_FEATURE_LABELS), axis=1).ravel())
    patch_label = "Cells around the head" + (", turned to face up" if is_egocentric else "")
    return {
        **{f"{label} {columns}": move_features[:, i] for i, label in _FEATURE_LABELS.items()},
        f"Apple {axes}": apple_offset,
        "Other facts": np.concatenate(unlabeled),
        patch_label: features[layout.PATCH_START :].reshape(-1, layout.PATCH_SIDE),
    }


def _label_raw(observation: np.ndarray, is_egocentric: bool) -> dict[str, np.ndarray]:
    offsets_size = 2 * layout.RAW_OFFSET_SIZE
    section_sizes = [layout.WINDOW_SIDE**2, 4 * layout.RAW_WALL_RANGE, offsets_size, offsets_size]
    window, walls, apple, tail, scalars = np.split(observation, np.cumsum(section_sizes))
    window_label = "Cells around the head" + (", turned to face up" if is_egocentric else "")
    return {
        **{
            f"{name} {axis}": one_hot
            for name, values in (("Apple", apple), ("Tail", tail))
            for axis, one_hot in zip("xy", np.split(values, 2), strict=True)
        },
        "Wall distances": walls,
        "Length, hunger": scalars,
        window_label: window.reshape(-1, layout.WINDOW_SIDE),
    }


def _get_pair_indices(state: SnakeState) -> dict[Position, int]:
    return {apple: state.apple_slots.index(apple) // 2 for apple in state.portals}
