"""The arrows with which a review shows the played move and the best move."""

from types import SimpleNamespace

import numpy as np
import pygame
import pytest

from game.catalog import GAMES
from game.core.simulation import Outcome
from game.draw import marks
from game.draw.layout import LayoutPainter
from game.draw.sprites import load_sprite
from game.ui.widgets.board import BoardDisplay, BoardWidget, MoveArrow

SPECS = [spec for spec in GAMES.values() if spec.oracle]


def render_pixels(board):
    painter = LayoutPainter(pygame.Surface((800, 600)))
    BoardWidget(painter.bounds.fit_aspect(1), board).draw(painter, False)
    return pygame.surfarray.array3d(painter.surface)


@pytest.mark.parametrize("spec", SPECS, ids=lambda spec: spec.id)
def test_each_move_has_its_own_arrow_in_its_direction(spec):
    seat_count = spec.seat_count(spec.rules())
    board = BoardDisplay(spec, [SimpleNamespace(name="Ada", kind="human")] * seat_count)
    board.outcomes, centers = [Outcome(0, 0)] * seat_count, {}
    background = render_pixels(board)
    for key in ("left", "right", "up", "down"):
        board.arrows = [MoveArrow(seat_count - 1, board.view.controls.keys[key], is_best=False)]
        centers[key] = np.argwhere((render_pixels(board) != background).any(axis=2)).mean(axis=0)
    for start, end, axis in (("left", "right", 0), ("up", "down", 1)):
        offset = centers[end] - centers[start]
        assert offset[axis] > 20 > 5 > abs(offset[1 - axis])


def test_the_two_arrows_have_different_silhouettes():
    played_mask, best_mask = (
        pygame.surfarray.array_alpha(load_sprite(marks.get_arrow_sprite(is_best), 32)) > 127
        for is_best in (False, True)
    )
    assert (played_mask & best_mask).sum() < 0.7 * (played_mask | best_mask).sum()
