"""The on-screen keyboard, for entering text with a gamepad."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from game.draw.layout import Area
from game.ui.widgets.base import Callback, Widget
from game.ui.widgets.controls import Button

KEYBOARD_HEIGHT = 232
INITIAL_KEY = "a"
_ROWS = ("1234567890-", "abcdefghijk", "lmnopqrstuv", "wxyz._:/='\\")
_GAP = 8


@dataclass
class _CharacterKey(Button):
    @property
    def name(self) -> str:
        return self.caption.lower()  # so that Shift keeps the focus where it is


@dataclass
class ScreenKeyboard:
    """The keyboard's state, which its scene holds between frames."""

    is_shifted: bool = False  # for the next character only

    def toggle_shift(self) -> None:
        self.is_shifted = not self.is_shifted

    def build_keys(
        self, area: Area, on_text: Callable[[str], object], on_delete: Callback
    ) -> list[Widget]:
        def type_character(character: str) -> None:
            self.is_shifted = False
            on_text(character)

        *row_areas, last_row = area.split_rows(len(_ROWS) + 1, _GAP)
        rows = [row.upper() for row in _ROWS] if self.is_shifted else _ROWS
        shift_area, space_area, delete_area = last_row.split_columns(3, _GAP)
        return [
            *(
                _CharacterKey(cell, character, partial(type_character, character))
                for row_area, row in zip(row_areas, rows, strict=True)
                for cell, character in zip(row_area.split_columns(len(row), _GAP), row, strict=True)
            ),
            Button(shift_area, "Shift", self.toggle_shift, primary=self.is_shifted),
            Button(space_area, "Space", partial(type_character, " ")),
            Button(delete_area, "Delete", on_delete),
        ]
