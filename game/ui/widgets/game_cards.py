"""The home screen's cards, which select a game."""

from dataclasses import dataclass
from typing import Protocol

from pygame.typing import Point

from game.control.campaign import CampaignProgress
from game.control.progress import LadderStatus
from game.core.spec import GameSpec
from game.draw import theme
from game.draw.layout import LINE_SPACING, Area, LayoutPainter
from game.ui.widgets.base import Widget, draw_focusable_box
from game.ui.widgets.preview import draw_preview
from game.ui.widgets.progress import draw_ladder_bar
from game.ui.widgets.tiles import PicturePainter

CAPTION_HEIGHT = 44


class GameSelection(Protocol):
    specs: list[GameSpec]
    spec: GameSpec

    def select_game(self, spec: GameSpec) -> None: ...

    def open_mode(self, mode: str) -> None: ...


@dataclass
class Card(Widget):
    """Only the selected card is focusable. Its left and right keys move the selection."""

    spec: GameSpec
    selection: GameSelection

    @property
    def is_selected(self) -> bool:
        return self.spec.id == self.selection.spec.id

    @property
    def name(self) -> str | None:
        return "card" if self.is_selected else None

    def handle_key(self, key: str) -> bool:
        if key == "enter":
            self.selection.open_mode("Play")
        elif key in ("left", "right"):
            self.handle_scroll(1 if key == "right" else -1)
        return key in ("enter", "left", "right")

    def handle_click(self, point: Point) -> None:
        if self.is_selected:
            self.selection.open_mode("Play")
        self.selection.select_game(self.spec)

    def handle_scroll(self, offset: int) -> None:
        specs = self.selection.specs
        index = [spec.id for spec in specs].index(self.selection.spec.id)
        self.selection.spec = specs[(index + offset) % len(specs)]

    def draw(self, painter: LayoutPainter, focused: bool) -> None:
        fill, color = (theme.PERSON, theme.FRAME) if self.is_selected else (theme.PANEL, theme.TEXT)
        draw_focusable_box(painter, self.area, fill, 14, focused)
        self.draw_content(painter, self.area.inset(6), fill, color)

    def draw_content(
        self, painter: LayoutPainter, area: Area, fill: theme.Color, color: theme.Color
    ) -> None:
        raise NotImplementedError


@dataclass
class GameCard(Card):
    ladder: LadderStatus | None
    campaign: CampaignProgress | None

    def draw_content(
        self, painter: LayoutPainter, area: Area, fill: theme.Color, color: theme.Color
    ) -> None:
        caption = area.take_bottom(CAPTION_HEIGHT)
        bar = caption.take_bottom(12 if self.ladder else 0).inset(10, 0).move(0, -2)
        draw_preview(painter, area, self.spec, fill)
        point = caption.move(0, 2).center
        painter.draw_text(
            self.spec.title, point, color=color, anchor="center", bold=True, width=caption.w
        )
        if self.ladder and self.is_selected:
            draw_ladder_bar(painter, bar, self.ladder, color, theme.mix_colors(fill, color, 0.2))
        elif self.ladder:
            draw_ladder_bar(painter, bar, self.ladder)
        if self.campaign and self.campaign.star_count:
            text = format_star_total(self.campaign)
            width = painter.measure_text(text, theme.SMALL, True) + 16
            badge = area.inset(5).take_top(24).take_right(width)
            painter.draw_box(badge, theme.FRAME, 12)
            painter.draw_text(
                text, badge.center, theme.SMALL, theme.GOLD, anchor="center", bold=True
            )


@dataclass
class AddedGameCard(Card):
    """The smaller card of a `gym:` game, with its title beside its picture."""

    draw_picture: PicturePainter

    def draw_content(
        self, painter: LayoutPainter, area: Area, fill: theme.Color, color: theme.Color
    ) -> None:
        self.draw_picture(painter, area.take_left(1.4 * area.h, 10), fill)
        title = self.spec.title
        if painter.measure_text(title, theme.SMALL, True) > area.w:
            title = title.replace("-", " ")  # allows wrapping
        line_count = min(len(painter.wrap_text(title, theme.SMALL, area.w, True)), 2)
        caption = area.center_region(area.w, line_count * theme.SMALL * LINE_SPACING)
        painter.draw_paragraph(title, caption, theme.SMALL, color, bold=True)


def format_star_total(campaign: CampaignProgress) -> str:
    return f"★ {campaign.star_count} of {campaign.max_star_count}"
