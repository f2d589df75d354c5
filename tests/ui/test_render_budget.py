"""After a scene change, pictures that exceed a frame's budget appear in the following frames."""

import math

import pygame
import pytest

from game.draw.sprites import stamp
from game.draw.surface_cache import RenderBudget, render_budget, surface_cache
from game.draw.view import DefaultView
from game.ui.scene_stack import MAX_INCOMPLETE_FRAME_COUNT

EXPIRED_START_TIME = -math.inf


def draw_late_frames(driver):
    """Draw frames that are all past their deadline, and return their pixels."""
    frames = []
    while not frames or driver.context.needs_redraw:
        driver.context.needs_redraw = False
        driver.stack.draw_within_budget(EXPIRED_START_TIME)
        frames.append(pygame.image.tobytes(driver.context.painter.surface, "RGB"))
    return frames


@pytest.mark.parametrize(
    ("screen", "game"),
    [("menu", None), *(("play", game) for game in ("snake", "park", "cartpole", "frozenlake"))],
)
def test_deferred_frames_converge_to_the_complete_frame(open_window, screen, game):
    driver = open_window(screen, game, seed=1)
    surface_cache.entries.clear()
    frames = draw_late_frames(driver)
    assert 1 < len(frames) <= MAX_INCOMPLETE_FRAME_COUNT + 1
    assert frames[0] != frames[-1]
    surface_cache.entries.clear()
    assert frames[-1] == pygame.image.tobytes(driver.render_frame(), "RGB")


def test_a_scene_that_was_complete_defers_nothing(open_window):
    driver = open_window("play", "park")
    expected = draw_late_frames(driver)[-1]
    surface_cache.entries.clear()
    assert draw_late_frames(driver) == [expected]


def test_a_plug_ins_view_is_never_aborted():
    class PlugInView(DefaultView):
        def draw(self, surface):
            stamp(surface, "tuft", (10, 10), 17)

    surface_cache.entries.clear()
    budget = RenderBudget(EXPIRED_START_TIME, may_overrun=False)
    with render_budget.set(budget):
        PlugInView().draw(pygame.Surface((20, 20)))
    assert not budget.is_exceeded
