"""A one-line text field that displays an input method's composition."""

from dataclasses import dataclass

from game.draw import theme
from game.draw.layout import Area, LayoutPainter
from game.ui.widgets.base import Widget, draw_outlined_box

_MAX_VISIBLE_CHARACTERS = 120
_MIN_CHUNK_BYTES = 28  # a text event holds 31 bytes, and splits no character


@dataclass(frozen=True)
class Composition:
    """The text that an input method has not committed yet."""

    text: str = ""
    cursor: int = 0  # an index into `text`

    def apply_edit(self, text: str, start: int, length: int) -> Composition:
        """Return the composition after a TEXTEDITING event with these attributes."""
        # With IBus and Fcitx, SDL sends the whole text in chunks, each with its offset and length.
        if text and length == len(text):
            is_next_chunk = start == len(self.text) and len(self.text.encode()) >= _MIN_CHUNK_BYTES
            text = self.text + text if is_next_chunk else text
            return Composition(text, len(text))
        return Composition(text, start if 0 <= start <= len(text) else len(text))


@dataclass
class TextField(Widget):
    """Shows the end of `text`, followed by the underlined `composition`."""

    text: str
    is_selected: bool
    composition: Composition

    def get_input_area(self, painter: LayoutPainter) -> Area:
        """Return the part of the field from the start of the composition."""
        text, _ = self._get_visible_parts(painter)
        area = self.area.inset(16, 0)
        area.take_left(painter.measure_text(text, theme.BODY))
        return area

    def draw(self, painter: LayoutPainter, focused: bool) -> None:
        draw_outlined_box(painter, self.area, theme.PERSON, fill_color=theme.FRAME)
        text, composed_text = self._get_visible_parts(painter)
        content = self.area.inset(16, 12)
        text_area = content.take_left(painter.measure_text(text, theme.BODY))
        if self.is_selected:
            painter.draw_box(text_area, theme.mix_colors(theme.FRAME, theme.PERSON, 0.5), 3)
        painter.draw_text(text, text_area.midleft)
        if composed_text:
            width = painter.draw_text(composed_text, content.midleft).w
            painter.draw_box(Area(content.x, content.bottom, width, 2), theme.GOLD, 0)
        hidden_count = len(self.composition.text) - len(composed_text)
        before_cursor = composed_text[: max(0, self.composition.cursor - hidden_count)]
        x = content.x + painter.measure_text(before_cursor, theme.BODY) + 1
        painter.draw_box(Area(x, content.y, 2, content.h), theme.TEXT, 0)

    def _get_visible_parts(self, painter: LayoutPainter) -> tuple[str, str]:
        """Return the ends of `text` and of the composition that fit the field together."""
        visible_text = (self.text + self.composition.text)[-_MAX_VISIBLE_CHARACTERS:]
        while painter.measure_text(visible_text, theme.BODY) > self.area.w - 36:
            visible_text = visible_text[2:]
        split_index = max(0, len(visible_text) - len(self.composition.text))
        return visible_text[:split_index], visible_text[split_index:]
