"""Modal dialogs: a confirmation and a text prompt."""

from collections.abc import Callable

from game.core.errors import ArenaError
from game.draw import theme
from game.draw.layout import Area
from game.records.names import sanitize_text
from game.ui.context import AppContext
from game.ui.scene import Scene
from game.ui.widgets.base import Label, Panel, Widget
from game.ui.widgets.controls import CONTROL_HEIGHT, Button, KeyBinding
from game.ui.widgets.screen_keyboard import INITIAL_KEY, KEYBOARD_HEIGHT, ScreenKeyboard
from game.ui.widgets.text_field import Composition, TextField

MAX_INPUT_LENGTH = 4_000


class Confirm(Scene):
    """Calls `on_submit` after closing. A `destructive` dialog initially focuses Cancel."""

    is_dialog = True

    def __init__(
        self,
        context: AppContext,
        heading: str,
        detail: str,
        submit_caption: str,
        on_submit: Callable[..., object],
        *,
        destructive: bool = False,
        cancel_caption: str = "Cancel",
    ) -> None:
        super().__init__(context)
        self.heading, self.detail, self.submit_caption = heading, detail, submit_caption
        self.on_submit = on_submit
        self.destructive, self.cancel_caption = destructive, cancel_caption
        self.focus = cancel_caption if destructive else submit_caption

    @property
    def extra_height(self) -> float:
        """The height that `build_body` needs beyond that of its text and field."""
        return 0

    def build_layout(self, area: Area) -> list[Widget]:
        has_text, has_field = bool(self.detail), self.accepts_text_input
        height = 184 + 104 * (has_text or has_field) + 48 * (has_text and has_field)
        box = area.center_region(600, height + self.extra_height)
        content = box.inset(32, 28)
        left, right = content.take_bottom(CONTROL_HEIGHT, 12).split_columns(2, 16)
        return [
            Panel(box),
            Label(content.take_top(40, 12), self.heading, theme.HEADING, bold=True),
            *self.build_body(content),
            Button(left, self.cancel_caption, self.context.navigator.pop),
            Button(
                right, self.submit_caption, self.submit, primary=True, destructive=self.destructive
            ),
        ]

    def build_body(self, area: Area) -> list[Widget]:
        return [Label(area, self.detail, color=theme.MUTED)]

    def submit(self) -> None:
        self.context.navigator.pop()
        self.on_submit()


class Prompt(Confirm):
    """Reads one line of text. If `parse` raises ArenaError, it shows the error and stays open."""

    accepts_text_input = True

    def __init__[T](
        self,
        context: AppContext,
        heading: str,
        parse: Callable[[str], T],
        on_submit: Callable[[T], object],
        text: str = "",
        hint: str = "",
    ) -> None:
        super().__init__(context, heading, hint, "OK", on_submit)
        self.text = text
        self.error_message = ""
        self._is_selected = bool(text)  # typing replaces the initial text
        self._parse = parse
        self.composition = Composition()
        self._keyboard = ScreenKeyboard()
        if context.is_pad_active:
            self.focus = INITIAL_KEY

    @property
    def is_composing(self) -> bool:
        return bool(self.composition.text)

    @property
    def extra_height(self) -> float:
        return KEYBOARD_HEIGHT + 12 if self.context.is_pad_active else 0

    def get_key_bindings(self) -> list[KeyBinding]:
        paste = KeyBinding("Ctrl+V", "Paste", self.paste_text)
        cancel = KeyBinding("Esc", "Cancel", self.context.navigator.pop)
        if not self.context.is_pad_active:
            return [KeyBinding("Enter", "OK", self.submit), paste, cancel]
        return [
            KeyBinding("←↑↓→", "Move"),
            KeyBinding("Enter", "Choose"),
            KeyBinding("Backspace", "Delete", self._delete_character),
            KeyBinding("Shift", "Shift", self._keyboard.toggle_shift),
            *([KeyBinding("End", "Keep the text", self._deselect_text)] * self._is_selected),
            KeyBinding("Start", "OK", self.submit),
            paste,
            cancel,
        ]

    def on_key_down(self, key: str) -> None:
        if self.context.is_pad_active:
            super().on_key_down(key)
        elif key == "backspace":
            self._delete_character()
        elif key in ("right", "end"):
            self._deselect_text()
        else:
            self.run_shortcut(key)

    def on_text_input(self, text: str) -> None:
        self._set_text(("" if self._is_selected else self.text) + sanitize_text(text))

    def on_text_editing(self, text: str, start: int, length: int) -> None:
        self.composition = self.composition.apply_edit(sanitize_text(text), start, length)

    def on_focus_lost(self) -> None:
        self.composition = Composition()

    def build_body(self, area: Area) -> list[Widget]:
        is_replaced = self._is_selected and self.is_composing
        field = TextField(
            area.take_top(CONTROL_HEIGHT, 8),
            "" if is_replaced else self.text,
            self._is_selected,
            self.composition,
        )
        self.text_input_area = field.get_input_area(self.context.painter)
        keys: list[Widget] = []
        if self.context.is_pad_active:
            keyboard_area = area.take_bottom(KEYBOARD_HEIGHT, 12)
            keys = self._keyboard.build_keys(
                keyboard_area, self.on_text_input, self._delete_character
            )
        color = theme.BAD if self.error_message else theme.MUTED
        return [field, Label(area, self.error_message or self.detail, theme.SMALL, color), *keys]

    def submit(self) -> None:
        if self.is_composing:  # OK was clicked
            self.on_text_input(self.composition.text)
        try:
            value = self._parse(self.text)
        except ArenaError as error:
            self.error_message = str(error)
            return
        self.context.navigator.pop()
        self.on_submit(value)

    def _set_text(self, text: str) -> None:
        self.text, self.error_message, self._is_selected = text[:MAX_INPUT_LENGTH], "", False
        self.composition = Composition()

    def _delete_character(self) -> None:
        self._set_text("" if self._is_selected else self.text[:-1])

    def _deselect_text(self) -> None:
        self._is_selected = False
