import os
import subprocess
import sys

import numpy as np
import pygame
import pytest

from game.catalog import GAMES
from game.draw import marks, theme
from game.draw.render import Renderer
from game.draw.sprites import get_outline_color, load_sprite
from game.draw.view_loading import load_view
from game.runtime.paths import get_asset_path


def get_colors(surface):
    return {tuple(pixel) for pixel in pygame.surfarray.array3d(surface).reshape(-1, 3).tolist()}


@pytest.mark.parametrize("spec", GAMES.values(), ids=GAMES)
def test_a_frame_is_rgb_with_the_aspect_ratio_of_the_view(spec):
    view = load_view(spec)
    frame = Renderer(spec).render_frame(view.get_preview_state())
    height, width, channels = frame.shape
    assert (frame.dtype, channels, height % 2, width % 2) == (np.uint8, 3, 0, 0)
    assert width / height == pytest.approx(
        view.get_aspect_ratio(view.get_preview_state()), rel=0.01
    )
    assert (frame == theme.PERSON).all(axis=2).any()


def test_closing_leaves_other_windows_and_pygame_running():
    spec = GAMES["snake"]
    first, second = Renderer(spec), Renderer(spec)
    for renderer in (first, second):
        renderer.show(load_view(spec).get_preview_state())
    first.close()
    first.close()
    assert pygame.display.get_init()
    second.show(load_view(spec).get_preview_state())
    second.close()


@pytest.mark.parametrize("reinitialize", [False, True])
def test_the_window_reopens_after_the_display_is_shut_down(reinitialize):
    spec = GAMES["snake"]
    renderer, state = Renderer(spec), load_view(spec).get_preview_state()
    renderer.show(state)
    pygame.display.quit()
    if reinitialize:
        pygame.display.init()
    renderer.show(state)
    assert renderer._window.get_surface().get_at((320, 320)) != pygame.Color("black")
    renderer.close()


def test_a_window_that_the_user_closes_stays_closed(monkeypatch):
    windows = []
    window_class = pygame.Window
    monkeypatch.setattr(
        pygame,
        "Window",
        lambda *args, **kwargs: windows.append(window_class(*args, **kwargs)) or windows[-1],
    )
    spec = GAMES["snake"]
    renderer, state = Renderer(spec), load_view(spec).get_preview_state()
    renderer.show(state)
    pygame.event.post(pygame.Event(pygame.WINDOWCLOSE, window=windows[0]))
    renderer.show(state)
    renderer.show(state)
    assert len(windows) == 1
    assert renderer._window is None


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_human_mode_without_a_display_raises():
    display_variables = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER", "XDG_RUNTIME_DIR")
    script = """
from game.catalog import GAMES
from game.draw.render import Renderer
from game.draw.view_loading import load_view
Renderer(GAMES["snake"]).show(load_view(GAMES["snake"]).get_preview_state())
"""
    env = {name: value for name, value in os.environ.items() if name not in display_variables}
    process = subprocess.run(
        [sys.executable, "-c", script], env=env, capture_output=True, text=True
    )
    assert "ArenaError: There is no display" in process.stderr


@pytest.mark.parametrize(
    "path", sorted(get_asset_path("sprites").glob("*.svg")), ids=lambda path: path.stem
)
def test_a_sprite_uses_only_svg_features_that_pygame_supports(path):
    assert not any(tag in path.read_text() for tag in ("<text", "<use", "<clipPath", "<filter"))
    assert pygame.surfarray.array_alpha(load_sprite(path.stem, 32)).any()


def test_a_sprite_takes_the_color_of_its_seat():
    colors = get_colors(load_sprite("snake-head", 128, theme.AGENT))
    assert {theme.AGENT, get_outline_color(theme.AGENT)} <= colors
    assert not {theme.PERSON, get_outline_color(theme.PERSON)} & colors


def test_the_best_label_is_never_covered_or_clipped():
    def count_gold_pixels(center, other_label_count):
        surface = pygame.Surface((200, 200))
        labels = [marks.Mark("12%", center, False)] * other_label_count + [
            marks.Mark("88%", center, True)
        ]
        marks.draw_labels(surface, labels, 16)
        return (pygame.surfarray.array3d(surface) == theme.GOLD).all(axis=2).sum()

    assert (
        count_gold_pixels(pygame.Vector2(-30, 0), 6)
        == count_gold_pixels(pygame.Vector2(100, 100), 0)
        > 0
    )
