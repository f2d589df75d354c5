"""The bundled font, and the system fonts that supply the glyphs it lacks."""

from functools import lru_cache
from itertools import groupby

import pygame

from game.runtime.paths import get_asset_path

# Families by pygame's normalized names, best first.
_FALLBACK_FAMILIES = (
    *("notosanscjksc", "notosanscjkjp", "notosanscjkkr", "sourcehansanssc", "wenquanyimicrohei"),
    *("microsoftyahei", "microsoftjhenghei", "yugothic", "meiryo", "malgungothic"),
    *("pingfangsc", "hiraginosansgb", "hiraginosans", "applesdgothicneo"),
    *("wenquanyizenhei", "droidsansfallback", "ipagothic", "nanumgothic"),
    *("notosans", "segoeui", "dejavusans", "arialunicodems", "unifont"),
)
_PROBE_SIZE = 200  # large, so that no glyph has the metrics of the missing glyph by rounding


@lru_cache(maxsize=48)
def get_font(size: int, bold: bool, path: str | None) -> pygame.Font:
    """Return the font at `path`, or Inter if that is None."""
    if not pygame.font.get_init():
        pygame.font.init()
    # A font that outlives `pygame.quit` crashes when it is used.
    if get_font.cache_info().currsize == 0:
        pygame.register_quit(get_font.cache_clear)
    name = "Inter-Bold.otf" if bold else "Inter-Medium.otf"
    return pygame.Font(path or get_asset_path("fonts", name), max(size, 4))


def split_runs(text: str, size: int, bold: bool) -> list[tuple[pygame.Font, str]]:
    """Split `text` into the longest pieces that one font draws, and return each with its font."""
    if text.isascii():
        return [(get_font(size, bold, None), text)]
    return [
        (get_font(size, bold, path), "".join(characters))
        for path, characters in groupby(text, lambda character: find_font_path(character, bold))
    ]


def drop_missing_glyphs(text: str) -> str:
    """Return `text` without the characters that Inter lacks, which need a slow font search."""
    return "".join(character for character in text if _has_bundled_glyph(character, False))


@lru_cache(maxsize=4096)
def find_font_path(character: str, bold: bool) -> str | None:
    """Return a system font for `character`, or None if Inter has its glyph or no font has."""
    if _has_bundled_glyph(character, bold):
        return None
    paths = (pygame.font.match_font(family, bold) for family in _FALLBACK_FAMILIES)
    return next((path for path in paths if path and _has_glyph(path, character, bold)), None)


@lru_cache(maxsize=4096)
def _has_bundled_glyph(character: str, bold: bool) -> bool:
    return character.isascii() or _has_glyph(None, character, bold)


def _has_glyph(path: str | None, character: str, bold: bool) -> bool:
    try:
        font = get_font(_PROBE_SIZE, bold, path)
    except pygame.error, OSError:  # the file is damaged or was removed
        return False
    # A missing glyph has the metrics of the noncharacter U+FFFF.
    return font.metrics(character)[0] not in (None, font.metrics("\uffff")[0])
