from itertools import combinations, pairwise, product

import numpy as np
import pygame
import pytest

from game.draw.effects import ANIMATION_END
from game.draw.view import Overlay
from game.snake.board_view import fit_grid
from game.snake.mode_drawing import PORTAL_STYLES, draw_portal_apple
from game.snake.spec import SNAKE
from game.snake.state import MAX_APPLE_COUNT
from game.snake.view import SnakeView
from tests.support.snake_boards import RIGHT, get_body_positions, make_snake_env, play_random_game

SURFACE_SIZE = (240, 240)
SNAKE_COLOR = (0, 0, 255)


def draw_pixels(previous_state, state, interpolation=ANIMATION_END, view=None, **overlay):
    surface = pygame.Surface(SURFACE_SIZE, depth=32)
    overlay = Overlay([SNAKE_COLOR], **overlay)
    (view or SnakeView()).draw(surface, previous_state, state, interpolation, overlay)
    return pygame.surfarray.array3d(surface).astype(int)


def find_positions(pixel_mask, size):
    """Return the cells, including those of the border, that have several pixels of the mask."""
    grid = fit_grid(size, SURFACE_SIZE)
    cells = (np.argwhere(pixel_mask) - (grid.left, grid.top)) // grid.cell
    positions, counts = np.unique(cells, axis=0, return_counts=True)
    return set(map(tuple, positions[counts > 5].tolist()))


@pytest.mark.parametrize(
    ("diagram", "options", "head"),
    [
        ("...... ...... ...>>@ ...... ...... *.....", {"wrap": True}, (0, 2)),
        ("...... >>@1.. ...... ...... ...1.. ......", {}, (3, 4)),
    ],
)
def test_a_jumping_head_shows_at_both_cuts_and_nowhere_between(diagram, options, head):
    env = make_snake_env(diagram, **options)
    before = env.state
    env.step(RIGHT)
    pixels = draw_pixels(before, env.state, 0.55)
    is_snake = (pixels[..., 2] > 200) & (pixels[..., 0] < 60)
    assert find_positions(is_snake, 6) == {head, *get_body_positions(before)}


def test_a_reused_view_draws_the_same_as_a_new_one():
    options = {"size": 8, "wrap": True, "walls": True, "portals": True, "apples": 2, "goal": 5}
    view, states = SnakeView(), [env.state for env in play_random_game(0, **options)]
    assert states[-1].ending == "goal"
    for before, after in pairwise(states):
        pixels = draw_pixels(before, after, 0.5, view)
        np.testing.assert_array_equal(pixels, draw_pixels(before, after, 0.5))


def test_a_plan_continues_across_the_edge():
    state = make_snake_env("...... ...... ...>>@ ...... ...... *.....", wrap=True).state
    is_changed = (draw_pixels(state, state) != draw_pixels(state, state, plan=[RIGHT] * 2)).any(2)
    assert find_positions(is_changed, 6) - {(6, 2)} == {(0, 2), (1, 2)}


def test_portal_pairs_differ_in_silhouette():
    assert len(PORTAL_STYLES) == MAX_APPLE_COUNT
    silhouettes = []
    for pair_index in range(MAX_APPLE_COUNT):
        surface = pygame.Surface((48, 48), pygame.SRCALPHA)
        draw_portal_apple(surface, pygame.Vector2(24), 40, pair_index, 1)
        silhouettes.append(pygame.surfarray.array_alpha(surface) > 127)
    for first, second in combinations(silhouettes, 2):
        assert (first ^ second).sum() > 0.08 * (first | second).sum()


def test_the_status_counts_down_to_the_goal():
    state = make_snake_env("...... .>>@*. ...... ...... ...... ......", 4, goal=10).state
    assert SnakeView().get_status(state, 0) == "6 to go · move 0"


@pytest.mark.parametrize("size", [6, 7, 12, 50])
def test_the_preview_is_a_valid_board_with_each_mode(size):
    for wrap, apples, goal in product((False, True), (1, 9), (None, 1, 25)):
        options = {"wrap": wrap, "apples": apples, "goal": goal, "walls": True, "portals": True}
        state = SnakeView().get_rules_preview(SNAKE.rules({"size": size, **options}))
        pieces = [*get_body_positions(state), *state.apples, *state.blocks]
        assert len(set(pieces)) == len(pieces)
        assert 0 <= np.min(pieces) <= np.max(pieces) < size == state.size
        assert len(state.portals) == 2 * apples
        assert bool(state.blocks) == (goal != 1)
        assert (np.ptp(state.body[:, 0]) == size - 1) == wrap
