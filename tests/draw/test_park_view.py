import numpy as np
import pygame
import pytest

from game.draw import theme
from game.draw.view import NO_OVERLAY, Overlay
from game.park.spec import PARK
from game.park.view import ParkView, fit_grid

SIZE = (400, 400)
LEVEL = ".#..\nBDC.\n.RR.\n...X\n"
KIKO, KAY = 0, 1


def play_actions(actions, level=LEVEL, wrap=False):
    """Return the states before and after the last of `actions`."""
    simulation = PARK.make_simulation(PARK.rules({"level": level, "wrap": wrap}))
    simulation.reset(0)
    previous_state = simulation.get_state()
    for action in actions:
        previous_state = simulation.get_state()
        simulation.step({0: action})
    return previous_state, simulation.get_state()


def render_frame(previous_state, state, interpolation=3, overlay=NO_OVERLAY):
    surface = pygame.Surface(SIZE, depth=32)
    ParkView().draw(surface, previous_state, state, interpolation, overlay)
    return pygame.surfarray.array3d(surface)


def click_cell(state, position, piece):
    x, y = fit_grid(state, SIZE).centre(position)
    return ParkView().handle_click(state, SIZE, (int(x), int(y)), piece)


@pytest.mark.parametrize(
    ("position", "piece", "expected"),
    [
        ((0, 1), KIKO, (KIKO, 0)),  # a bone
        ((2, 2), KIKO, (KIKO, 4)),  # an attack
        ((1, 2), KAY, (KAY, 13)),
        ((2, 1), KIKO, (KAY, None)),  # the other animal
        ((1, 2), KIKO, (KIKO, None)),  # a fatal move requires a key press
        ((1, 0), KIKO, (KIKO, None)),  # a hedge
        ((3, 3), KIKO, (KIKO, None)),  # not adjacent
        ((-1, 1), KIKO, (KIKO, None)),
    ],
)
def test_click_moves_or_selects_a_piece(position, piece, expected):
    assert click_cell(play_actions([])[1], position, piece) == expected


def test_click_moves_across_a_wrapped_edge():
    assert click_cell(play_actions([0], wrap=True)[1], (3, 0), KIKO) == (KIKO, 0)


@pytest.mark.parametrize(
    ("key", "destination"),
    [
        *[("left", (0, 1)), ("right", (2, 1)), ("up", (1, 0)), ("down", (1, 2))],
        *[("q", (0, 0)), ("e", (2, 0)), ("z", (0, 2)), ("c", (2, 2))],
    ],
)
def test_key_directions_match_keyboard_positions(key, destination):
    state = play_actions([], "R.R.\n.D..\nR.RX\n")[1]
    assert state.legal[ParkView.controls.keys[key]] == destination


@pytest.mark.parametrize(
    ("piece", "expected_cells"), [(KIKO, {(0, 1), (2, 2)}), (KAY, {(2, 0), (3, 1), (1, 2)})]
)
def test_only_legal_moves_of_selected_piece_are_marked(piece, expected_cells):
    _, state = play_actions([])
    grid = fit_grid(state, SIZE)
    changed_pixels = (
        render_frame(state, state, overlay=Overlay(selected_piece=piece))
        != render_frame(state, state)
    ).any(axis=2)
    marked_cells = set()
    for position in np.ndindex(4, 4):
        x, y = grid.corner(position)
        if changed_pixels[x : x + grid.cell, y : y + grid.cell].mean() > 0.3:
            marked_cells.add(position)
    assert marked_cells - {(1, 1), (2, 1)} == expected_cells


@pytest.mark.parametrize("wrap", [False, True])
@pytest.mark.parametrize("action", range(16))
def test_animation_runs_from_previous_state_to_next_state(action, wrap):
    previous_state, state = play_actions([0, action], wrap=wrap)
    first_frame = render_frame(previous_state, state, 0).astype(int)
    # The tolerance covers a bone's shadow, which disappears immediately.
    assert (
        abs(first_frame - render_frame(previous_state, previous_state)).max(axis=2) > 48
    ).sum() < 40
    assert not np.array_equal(render_frame(previous_state, state, 0.5), first_frame)
    assert np.array_equal(render_frame(previous_state, state), render_frame(state, state))


def test_wrapping_move_is_not_animated_across_the_board():
    previous_state, state = play_actions([0, 0], wrap=True)
    grid = fit_grid(state, SIZE)
    for interpolation in np.linspace(0, 1, 9):
        xs = np.argwhere(
            (render_frame(previous_state, state, interpolation) == theme.PERSON).all(axis=2)
        )[:, 0]
        assert not any(grid.get_cell_at((x, 0))[0] == 1 for x in xs)


@pytest.mark.parametrize("level", ["DX\n", "D\nX\n", "D" + "\n".join(["." * 32] * 32)[1:-1] + "X"])
def test_kiko_is_drawn_at_start_in_smallest_and_largest_parks(level):
    previous_state, state = play_actions([8], level)  # a Kay action in a level without Kay
    image = render_frame(
        previous_state,
        state,
        0.5,
        Overlay(selected_piece=KIKO, plan=[9, 1], action_labels={9: "1%"}),
    )
    player_color_pixels = np.argwhere((image[..., 2] > 200) & (image[..., 0] < 120))
    assert fit_grid(state, SIZE).get_cell_at(player_color_pixels.mean(axis=0)) == (0, 0)
    assert ParkView().get_pieces(state) == ["Kiko"]
