"""Snakes are distinguishable without color: by their skin patterns and their name tags."""

from itertools import combinations

import numpy as np
import pygame
import pytest
from hypothesis import given
from hypothesis import strategies as st

from game.draw import theme
from game.draw.view import Overlay
from game.snake.board_view import build_body, fit_grid
from game.snake.duel.state import DuelSnake, DuelState
from game.snake.duel.view import DuelView
from game.snake.skin import PATTERN_COUNT, PLAIN, assign_patterns
from game.snake.state import Direction

SIZE = 12
# Applied to linear RGB. Deuteranopia is from Machado, Oliveira and Fernandes (2009).
VISION_MATRICES = {
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "grayscale": [[0.2126, 0.7152, 0.0722]] * 3,
}


def simulate_vision(pixels, vision):
    linear_pixels = (pixels / 255) ** 2.2 @ np.transpose(VISION_MATRICES[vision])
    return 255 * linear_pixels.clip(0, 1) ** (1 / 2.2)


def render_pixels(state, overlay, side=480, previous_state=None, interpolation=3, view=None):
    surface = pygame.Surface((side, side), depth=32)
    (view or DuelView()).draw(surface, previous_state or state, state, interpolation, overlay)
    return pygame.surfarray.array3d(surface).astype(int)


def create_state(rows, length=9, size=SIZE, apples=(), moves=0):
    """Return a state with a snake that faces right in each of `rows`."""
    bodies = [build_body((moves + length - 1, y), (moves, y)) for y in rows]
    return DuelState(size, tuple(DuelSnake(b, Direction.RIGHT) for b in bodies), apples, moves)


def crop_skin(pixels, grid, position):
    """Return the pixels of the cell at `position` that are inside a horizontal body's outline."""
    (x, y), margin = grid.corner(position), round(0.2 * grid.cell)
    return pixels[x : x + grid.cell, y + margin : y + grid.cell - margin]


@pytest.mark.parametrize("vision", VISION_MATRICES)
@pytest.mark.parametrize(
    ("kinds", "size", "length"),
    [
        (["human"] * 2, SIZE, 3),
        (["human"] * 2, 64, 9),
        (["agent"] * 2, SIZE, 3),
        (["human", "agent"], SIZE, 3),
        (["human", "agent"] * 4, SIZE, 9),
        (["agent"] * PATTERN_COUNT, SIZE, 9),
    ],
)
def test_skins_differ_in_texture_without_color_vision(vision, kinds, size, length):
    state = create_state(range(len(kinds)), length, size)
    pixels = simulate_vision(render_pixels(state, Overlay(theme.get_player_colors(kinds))), vision)
    grid = fit_grid(size, pixels.shape[:2])
    skins = [crop_skin(pixels, grid, (length // 2, y)) for y in range(len(kinds))]
    for first, second in combinations(skins, 2):
        # Subtracting the median removes any uniform difference, which a color alone would cause.
        difference = first - second - np.median(first - second, axis=(0, 1))
        assert np.mean(abs(difference).max(axis=2) > 45) > 0.1


@given(st.lists(st.sampled_from(["human", "agent"]), max_size=3 * PATTERN_COUNT))
def test_patterns_repeat_only_after_all_are_used(kinds):
    patterns = assign_patterns(theme.get_player_colors(kinds))
    assert len(patterns) == len(kinds)
    assert len(set(patterns[:PATTERN_COUNT])) == min(len(kinds), PATTERN_COUNT)


def test_a_pattern_depends_on_the_player_and_not_on_the_seat():
    person, agent = assign_patterns([theme.PERSON, theme.AGENT])
    assert person == PLAIN != agent
    assert assign_patterns([theme.AGENT, theme.PERSON]) == [agent, person]
    assert assign_patterns([theme.AGENT]) == [agent]


def test_incremental_rendering_of_patterns_matches_a_full_redraw():
    view, overlay = DuelView(), Overlay([theme.AGENT, theme.OTHER_PERSON], names=["Ada", "Bo"])
    for moves in range(1, 4):
        previous_state, state = (create_state((3, 8), moves=m) for m in (moves - 1, moves))
        assert np.array_equal(
            render_pixels(state, overlay, 240, previous_state, 0.5, view),
            render_pixels(state, overlay, 240, previous_state, 0.5),
        )


@pytest.mark.parametrize("seat", [0, 1])
@pytest.mark.parametrize("name", ["Cy", "W" * 200])
def test_a_name_tag_is_drawn_beside_its_own_snake(seat, name):
    state, names = create_state((3, 8)), ["Ada", "Bo"]
    changed_names = [name if index == seat else other for index, other in enumerate(names)]
    pixels, changed_pixels = (
        render_pixels(state, Overlay(names=n)) for n in (names, changed_names)
    )
    changed_points = np.argwhere(
        abs(
            simulate_vision(pixels, "grayscale") - simulate_vision(changed_pixels, "grayscale")
        ).max(axis=2)
        > 60
    )
    grid = fit_grid(SIZE, pixels.shape[:2])
    assert len(changed_points) > 20
    assert abs(changed_points - grid.centre(state.snakes[seat].body[2])).max() < 1.5 * grid.cell


def test_an_apple_is_visible_through_a_name_tag():
    state = create_state((3, 8), apples=((6, 2),))
    pixels = render_pixels(state, Overlay(names=["champion", "Bo"]))
    skin = crop_skin(pixels, fit_grid(SIZE, pixels.shape[:2]), (6, 2))
    assert np.mean(skin[..., 0] > skin[..., 1] + 60) > 0.5
