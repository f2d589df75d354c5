"""The menu through which a gamepad reaches every action that a scene lists in its footer."""

from collections.abc import Callable

from game.draw.layout import Area
from game.ui.context import AppContext
from game.ui.input.pad_shortcuts import Shortcut
from game.ui.scene import Scene
from game.ui.widgets.base import Callback, Widget
from game.ui.widgets.controls import KeyBinding
from game.ui.widgets.list_box import Column, Cursor, ListBox, Row

_COLUMNS = [Column("More actions", 1)]


class ActionMenu(Scene):
    """It is not on the scene stack, so the scene below is neither closed nor shown again."""

    is_dialog = True

    def __init__(
        self,
        context: AppContext,
        get_shortcuts: Callable[[], list[Shortcut]],
        on_select: Callable[[Shortcut], object],
        on_cancel: Callback,
    ) -> None:
        super().__init__(context)
        self._get_shortcuts, self._on_select, self._on_cancel = get_shortcuts, on_select, on_cancel
        self.cursor = Cursor()

    @property
    def back_binding(self) -> KeyBinding:
        return KeyBinding("Esc", "Back", self._on_cancel)

    def get_key_bindings(self) -> list[KeyBinding]:
        return [KeyBinding("↑↓", "Move"), KeyBinding("Enter", "Choose"), self.back_binding]

    def build_layout(self, area: Area) -> list[Widget]:
        shortcuts = self._get_shortcuts()
        rows = [Row([shortcut.caption]) for shortcut in shortcuts]
        box = area.center_region(440, 49 + ListBox.row_height * len(rows))
        return [
            ListBox(box, _COLUMNS, rows, self.cursor, lambda row: self._on_select(shortcuts[row]))
        ]
