"""The base class of screens: a widget layout, a keyboard focus and key bindings."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from game.core.errors import ArenaError
from game.draw import theme
from game.draw.keys import DIRECTIONS
from game.draw.layout import Area, LayoutPainter
from game.draw.surface_cache import RenderDeferred, render_budget
from game.ui.clipboard import read_clipboard
from game.ui.context import AppContext
from game.ui.stick import StickMode
from game.ui.tasks import TaskRunner
from game.ui.widgets.base import Widget
from game.ui.widgets.controls import FOOTER_HEIGHT, Button, KeyBinding

MARGIN = 24
DIRECTION_VECTORS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}


class MoveInput(Protocol):
    """The part of `KeyboardPlayer` that determines how input is routed."""

    @property
    def stick_mode(self) -> StickMode: ...

    def has_binding(self, key: str) -> bool: ...


class Scene:
    title = ""
    subtitle = ""
    is_dialog = False  # drawn over the scene below
    accepts_text_input = False
    text_input_area: Area | None = None  # where an input method places its candidate window
    captures_keys = False  # receives every key by its physical name, M and the keypad included
    repeats_keys = True  # receives auto-repeat events of direction keys
    max_width: float | None = 1200  # None uses the full window
    focus: str | None = None  # the name of the focused widget; None selects the first

    def __init__(self, context: AppContext) -> None:
        self.context = context
        self.task_runner = TaskRunner(context.tasks, context.notify)

    # Hooks for subclasses.

    def build_layout(self, area: Area) -> list[Widget]:
        raise NotImplementedError

    def get_key_bindings(self) -> list[KeyBinding]:
        return [KeyBinding("←↑↓→", "Move"), KeyBinding("Enter", "Choose"), self.back_binding]

    @property
    def is_composing(self) -> bool:
        """Whether an input method is composing text, and so owns the keyboard."""
        return False

    def get_keyboards(self) -> Sequence[MoveInput]:
        """Return the players that accept moves now. Their keys reach the scene untranslated."""
        return ()

    def on_show(self) -> None:
        """Called whenever the scene becomes the top of the stack."""

    def on_close(self) -> None:
        """Called when the scene is removed from the stack, including at window close."""

    def update(self, elapsed_seconds: float, /) -> bool:
        """Advance by `elapsed_seconds` and return whether the scene must be redrawn."""
        return False

    def on_key_up(self, key: str) -> None:
        """Called when `key` is released."""

    def on_control_key(self, key: str) -> bool:
        """Handle `key`, such as "z" or "shift+z", with Ctrl or Cmd. Return whether it was used."""
        return False

    def on_file_dropped(self, path: Path) -> None:
        """Called when the file at `path` is dropped on the window."""

    def on_text_input(self, text: str) -> None:
        """Called with typed or pasted `text`."""

    def on_text_editing(self, text: str, start: int, length: int) -> None:
        """Called with an input method's composition, and its cursor or selection in `text`."""

    def on_focus_lost(self) -> None:
        """Called when the window loses the input focus, or a gamepad is disconnected."""

    def on_env_error(self, error: ArenaError) -> None:
        """Called when an env raises. A scene that steps one must stop doing so."""
        self.context.notify(error)

    # Shared behavior.

    @property
    def back_binding(self) -> KeyBinding:
        return KeyBinding("Esc", "Back", self.context.navigator.pop)

    def on_key_down(self, key: str) -> None:
        """Offer `key` to the focused widget, then to the shortcuts, then to focus navigation."""
        focusable = [widget for widget in self.get_widgets() if widget.name]
        focused = self._find_focused_widget(focusable)
        key = DIRECTIONS.get(key, key)
        if focused and key in ("enter", *DIRECTION_VECTORS) and focused.handle_key(key):
            self.context.play_sound("tick")
        elif not self.run_shortcut(key) and focused and key in ("tab", *DIRECTION_VECTORS):
            self.focus = _find_neighbor(focused, focusable, key).name
            self.context.play_sound("tick")

    def paste_text(self) -> None:
        self.on_text_input(" ".join(read_clipboard().splitlines()))

    def run_shortcut(self, key: str) -> bool:
        """Run the action bound to `key` and return whether there was one."""
        for binding in self.get_key_bindings():
            if binding.action and key in binding.keys:
                binding.action()
                return True
        return False

    def get_widgets(self) -> list[Widget]:
        return self.build_layout(self._get_header_and_body()[1])

    def draw(self, painter: LayoutPainter) -> None:
        header, body = self._get_header_and_body()
        if self.title:
            title_area = painter.draw_text(
                self.title, header.midleft, theme.HEADING, bold=True, width=header.w
            )
            x, y = title_area.right + 16, header.centery + 3
            painter.draw_text(self.subtitle, (x, y), color=theme.MUTED, width=header.right - x)
        widgets = self.build_layout(body)
        focused = self._find_focused_widget(widgets)
        for widget in widgets:
            if self.context.is_pad_active and isinstance(widget, Button):
                widget.shortcut = ""  # a keyboard key
            with suppress(RenderDeferred), render_budget.set(self.context.render_budget):
                widget.draw(painter, widget is focused)

    def _get_header_and_body(self) -> tuple[Area, Area]:
        body = self.context.painter.bounds
        body.take_bottom(FOOTER_HEIGHT)
        body = body.inset(MARGIN, 16)
        if self.max_width:
            body = body.center_region(self.max_width, 800)
        return body.take_top(48, 16) if self.title else body, body

    def _find_focused_widget(self, widgets: Sequence[Widget]) -> Widget | None:
        focusable = [widget for widget in widgets if widget.name]
        matches = [widget for widget in focusable if widget.name == self.focus]
        return next(iter(matches or focusable), None)


def _find_neighbor(current: Widget, focusable: list[Widget], key: str) -> Widget:
    """Return the nearest widget in the direction of `key`, or else the adjacent one in order."""
    dx, dy = DIRECTION_VECTORS.get(key, (0, 0))
    origin = current.area

    def get_gap(widget: Widget) -> float:
        area = widget.area
        return {
            "left": origin.left - area.right,
            "right": area.left - origin.right,
            "up": origin.top - area.bottom,
            "down": area.top - origin.bottom,
        }[key]

    def get_distance(widget: Widget) -> float:
        area = widget.area
        lateral_offset = area.centery - origin.centery if dx else area.centerx - origin.centerx
        return get_gap(widget) + abs(lateral_offset) / 100

    def is_candidate(widget: Widget) -> bool:
        overlaps_row = widget.area.top < origin.bottom and origin.top < widget.area.bottom
        return get_gap(widget) > -1 and (overlaps_row or not dx)

    if key != "tab" and (candidates := list(filter(is_candidate, focusable))):
        return min(candidates, key=get_distance)
    return focusable[(focusable.index(current) + (dx + dy or 1)) % len(focusable)]
