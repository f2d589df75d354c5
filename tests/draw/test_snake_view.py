import numpy as np
import pygame
import pytest
from hypothesis import given
from hypothesis import strategies as st

from game.draw import theme
from game.draw.view import NO_OVERLAY, Overlay
from game.snake.board_view import build_body, fit_grid
from game.snake.duel.view import DuelView
from game.snake.state import STEP_X, STEP_Y, Direction, SnakeState
from game.snake.view import SnakeView

SIZE, SURFACE_SIZE = 8, 360
GRID = fit_grid(SIZE, (SURFACE_SIZE, SURFACE_SIZE))
INITIAL_STATE = SnakeState(
    SIZE, build_body((6, 1), (1, 1), (1, 3), (5, 3), (5, 5)), Direction.RIGHT, None
)


def render_pixels(previous_state, next_state, interpolation=3, overlay=NO_OVERLAY, view=None):
    surface = pygame.Surface((SURFACE_SIZE, SURFACE_SIZE), depth=32)
    (view or SnakeView()).draw(surface, previous_state, next_state, interpolation, overlay)
    return pygame.surfarray.array3d(surface).astype(int)


def is_blue(pixels):
    return pixels[..., 2] > pixels[..., 1] + 20


def get_pixel(pixels, position):
    x, y = GRID.centre(position)
    return pixels[int(x), int(y)]


def get_next_state(state, direction):
    """Return the next state, or None if `direction` causes a collision."""
    head = state.body[0] + (STEP_X[direction], STEP_Y[direction])
    if not 0 <= head.min() <= head.max() < SIZE or head.tolist() in state.body[:-1].tolist():
        return None
    return SnakeState(
        SIZE, np.vstack([head, state.body[:-1]]), direction, None, moves=state.moves + 1
    )


def test_the_body_is_continuous_and_covers_only_its_cells():
    pixels = render_pixels(INITIAL_STATE, INITIAL_STATE)
    for x, y in np.ndindex(SIZE, SIZE):
        assert is_blue(get_pixel(pixels, (x, y))) == ([x, y] in INITIAL_STATE.body.tolist())
    for midpoint in (INITIAL_STATE.body[1:] + INITIAL_STATE.body[:-1]) / 2:
        assert is_blue(get_pixel(pixels, midpoint))


def test_the_tail_tapers():
    blue_mask = is_blue(render_pixels(INITIAL_STATE, INITIAL_STATE))
    widths = [
        blue_mask[GRID.corner((4, 0))[0] :, int(GRID.centre((5, y)).y)].sum() for y in (4, 4.5, 5)
    ]
    assert widths[0] > widths[1] > widths[2] > 0


@given(st.lists(st.sampled_from(Direction), max_size=8))
def test_the_animation_is_continuous_across_moves(directions):
    previous_state = state = INITIAL_STATE
    for direction in directions:
        if next_state := get_next_state(state, direction):
            changed_mask = is_blue(render_pixels(previous_state, state, 1)) != is_blue(
                render_pixels(state, next_state, 0)
            )
            assert changed_mask.sum() < 0.04 * GRID.cell**2  # the tongue and a few edge pixels
            previous_state, state = state, next_state


def test_the_head_is_linearly_interpolated():
    next_state = get_next_state(INITIAL_STATE, Direction.RIGHT)
    head_extents = [
        np.flatnonzero(is_blue(render_pixels(INITIAL_STATE, next_state, i / 4)).any(axis=1))[-1]
        for i in range(5)
    ]
    assert np.diff(head_extents) == pytest.approx([GRID.cell / 4] * 4, abs=1.5)


def test_incremental_rendering_matches_a_full_redraw():
    view, state = SnakeView(), INITIAL_STATE
    for direction in (Direction.DOWN,) * 5 + (Direction.LEFT,) * 4:
        previous_state, state = state, get_next_state(state, direction)
        for interpolation in (0.3, 1):
            assert np.array_equal(
                render_pixels(previous_state, state, interpolation, view=view),
                render_pixels(previous_state, state, interpolation),
            )


def test_the_eyes_follow_the_apple():
    def get_mean_pupil_y(apple):
        state = SnakeState(SIZE, build_body((3, 4), (1, 4)), Direction.RIGHT, apple)
        return np.argwhere(render_pixels(state, state).max(axis=2) < 56)[:, 1].mean()

    assert get_mean_pupil_y((3, 0)) < GRID.centre((3, 4)).y - 1 < get_mean_pupil_y((3, 7)) - 2


@pytest.mark.parametrize("direction", [Direction.UP, Direction.DOWN, Direction.RIGHT])
def test_a_collision_marker_persists_at_the_impact_point(direction):
    crashed_state = SnakeState(SIZE, INITIAL_STATE.body, direction, None, moves=1, ending="self")
    impact_point = INITIAL_STATE.body[0] + 0.6 * np.array((STEP_X[direction], STEP_Y[direction]))
    assert get_pixel(render_pixels(crashed_state, crashed_state), impact_point).min() > 245


def test_a_plan_marks_its_cells():
    pixels = render_pixels(
        INITIAL_STATE,
        INITIAL_STATE,
        overlay=Overlay(plan=[Direction.RIGHT, Direction.DOWN, Direction.DOWN]),
    )
    marked_positions = {
        position for position in np.ndindex(SIZE, SIZE) if get_pixel(pixels, position).min() == 255
    }
    assert marked_positions == {(7, 1), (7, 2), (7, 3)}


@pytest.mark.parametrize("seat", [0, 1])
def test_duel_action_labels_are_adjacent_to_the_overlay_seat(seat):
    state = DuelView().get_preview_state()
    overlay = Overlay(best_action=Direction.DOWN, seat=seat)
    gold_pixels = np.argwhere(
        (render_pixels(state, state, overlay=overlay, view=DuelView()) == theme.GOLD).all(axis=2)
    )
    expected_position = state.snakes[seat].body[0] + (0, 1)
    assert GRID.get_cell_at(gold_pixels.mean(axis=0)) == tuple(expected_position)


def test_a_non_consecutive_state_leaves_no_stale_tiles():
    vertices = [(x, y) for y in range(20) for x in ((0, 29), (29, 0))[y % 2]]
    horizontal = SnakeState(30, build_body(*vertices), Direction.LEFT, None)
    vertical = SnakeState(30, horizontal.body[:, ::-1], Direction.UP, None, moves=900)
    view = SnakeView()
    render_pixels(horizontal, horizontal, view=view)
    assert np.array_equal(
        render_pixels(horizontal, vertical, 0.5, view=view), render_pixels(vertical, vertical)
    )
