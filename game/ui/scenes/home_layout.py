"""The areas of the home screen's sections."""

from dataclasses import dataclass

from game.draw.layout import Area
from game.ui.widgets.game_cards import CAPTION_HEIGHT
from game.ui.widgets.game_strip import STRIP_HEIGHT
from game.ui.widgets.tiles import TILE_HEIGHT

GAP = 12
_HEADER_HEIGHT, _PANEL_HEIGHT = 56, 188
_MIN_SECTION_GAP, _MAX_SECTION_GAP = 14, 28
_MIN_WIDTH = 912  # the body of the smallest window
_MAX_PICTURE_HEIGHT = 186
_MAX_PICTURE_ASPECT = 1.15  # a wider card would crop its square picture


@dataclass(frozen=True)
class Sections:
    header: Area
    tiles: Area
    cards: Area
    strip: Area
    panel: Area


def arrange_sections(area: Area, card_count: int, has_strip: bool) -> Sections:
    """Center the sections in `area`. Its spare height goes to the cards, and then to the gaps."""
    strip_height = (GAP + STRIP_HEIGHT) * has_strip
    fixed_height = _HEADER_HEIGHT + TILE_HEIGHT + CAPTION_HEIGHT + strip_height + _PANEL_HEIGHT
    free_height, gaps_width = area.h - fixed_height, GAP * (card_count - 1)
    picture_height = min(
        free_height - 3 * _MIN_SECTION_GAP, (area.w - gaps_width) / card_count, _MAX_PICTURE_HEIGHT
    )
    gap = min((free_height - picture_height) / 3, _MAX_SECTION_GAP)
    width = max(card_count * picture_height * _MAX_PICTURE_ASPECT + gaps_width, _MIN_WIDTH)
    area = area.center_region(width, fixed_height + picture_height + 3 * gap)
    header, tiles = area.take_top(_HEADER_HEIGHT, gap), area.take_top(TILE_HEIGHT, gap)
    panel = area.take_bottom(_PANEL_HEIGHT, gap)
    cards = area.take_top(picture_height + CAPTION_HEIGHT, GAP)
    return Sections(header, tiles, cards, area, panel)
