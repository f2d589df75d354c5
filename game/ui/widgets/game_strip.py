"""The home screen's row of added Gymnasium games, one page at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pygame.typing import Point

from game.core.spec import GameSpec
from game.draw import theme
from game.draw.layout import Area, LayoutPainter
from game.ui.widgets.base import Callback, Widget

STRIP_HEIGHT = 52
_GAP = 12
_MIN_CARD_WIDTH, _PAGE_BUTTON_WIDTH = 196, 64


@dataclass
class StripButton(Widget):
    """A button for the mouse. The keyboard reaches its action through the cards or a shortcut."""

    caption: str
    action: Callback

    def handle_click(self, point: Point) -> None:
        self.action()

    def draw(self, painter: LayoutPainter, focused: bool) -> None:
        painter.draw_box(self.area, theme.LINE, 10, line_width=1.5)
        painter.draw_text(self.caption, self.area.center, theme.SMALL, theme.MUTED, anchor="center")


def build_game_strip(
    area: Area,
    specs: Sequence[GameSpec],
    selected_id: str,
    create_card: Callable[[Area, GameSpec], Widget],
    on_select: Callable[[GameSpec], object],
) -> list[Widget]:
    """Lay out the page of `specs` that has the selected game, or else the first page."""
    if not specs:
        return []
    widgets: list[Widget] = []
    page_size = int((area.w - _PAGE_BUTTON_WIDTH) // (_MIN_CARD_WIDTH + _GAP))
    pages = [specs[start : start + page_size] for start in range(0, len(specs), page_size)]
    page_index = next(
        (index for index, page in enumerate(pages) if any(s.id == selected_id for s in page)), 0
    )
    if len(pages) > 1:
        next_spec = pages[(page_index + 1) % len(pages)][0]
        caption, cell = (
            f"{page_index + 1}/{len(pages)} →",
            area.take_right(_PAGE_BUTTON_WIDTH, _GAP),
        )
        widgets.append(StripButton(cell, caption, lambda: on_select(next_spec)))
    cells = area.split_columns(page_size, _GAP)
    return widgets + list(map(create_card, cells, pages[page_index], strict=False))
