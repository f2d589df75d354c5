import pygame
import pytest

from game.draw import canvas, fonts, theme


@pytest.fixture(autouse=True)
def clear_font_cache():
    fonts.find_font_path.cache_clear()
    yield
    fonts.find_font_path.cache_clear()


def render_pixels(text):
    return pygame.image.tobytes(canvas.render_text(text, 20, theme.TEXT), "RGBA")


def test_text_that_inter_covers_needs_no_system_font(monkeypatch):
    monkeypatch.delattr(pygame.font, "match_font")
    for text in ("Ada", "Zoë ← −3", "Юля"):
        assert fonts.split_runs(text, 20, False) == [(fonts.get_font(20, False, None), text)]


def test_only_the_glyphs_missing_from_inter_use_a_system_font():
    if not fonts.find_font_path("李", False):
        pytest.skip("no CJK font is installed")
    runs = fonts.split_runs("Li 李雷!", 20, False)
    assert [run for _, run in runs] == ["Li ", "李雷", "!"]
    assert runs[0][0] is runs[2][0] is fonts.get_font(20, False, None)
    assert render_pixels("Li 李") != render_pixels("Li 雷")  # two boxes would be equal
    truncated = canvas.truncate_text("Li " + "李雷" * 20, 20, 100)
    assert 70 < canvas.render_text(truncated, 20, theme.TEXT).width <= 100


def test_characters_without_width_are_skipped():
    assert canvas.render_text("\u200b", 20, theme.TEXT).width == 0
    assert render_pixels("李\u200d") == render_pixels("李")


@pytest.mark.parametrize("path", [None, __file__, "missing.ttf"])
def test_an_unusable_system_font_falls_back_to_inter(monkeypatch, path):
    monkeypatch.setattr(pygame.font, "match_font", lambda family, bold: path)
    assert fonts.split_runs("Li 李", 20, False) == [(fonts.get_font(20, False, None), "Li 李")]
