"""The pause menu. Restarting or leaving a round in progress requires a selection here."""

from game.draw import theme
from game.draw.layout import Area
from game.ui.context import AppContext
from game.ui.scene import Scene
from game.ui.widgets.base import Callback, Label, Panel, Widget
from game.ui.widgets.controls import CONTROL_HEIGHT, Button, KeyBinding


class PauseScene(Scene):
    """Popping this scene resumes the game below it."""

    is_dialog = True
    repeats_keys = False

    def __init__(
        self,
        context: AppContext,
        detail: str,
        on_restart: Callback,
        on_leave: Callback,
        on_keys: Callback | None = None,
    ) -> None:
        super().__init__(context)
        self.detail = detail
        self._on_restart = on_restart
        self._on_leave = on_leave
        self._on_keys = on_keys

    def get_key_bindings(self) -> list[KeyBinding]:
        return [
            KeyBinding("↑↓", "Move"),
            KeyBinding("Enter", "Choose"),
            KeyBinding("Esc", "Resume", self.context.navigator.pop, alternate_keys=("p", "space")),
            KeyBinding("R", "Again", lambda: self._close_menu(self._on_restart)),
            KeyBinding("L", "Leave", lambda: self._close_menu(self._on_leave)),
            *([KeyBinding("K", "Keys", self._on_keys)] if self._on_keys else []),
        ]

    def on_key_down(self, key: str) -> None:
        # A player may already hold left or right, to steer as soon as the game resumes.
        if key not in ("left", "right", "a", "d"):
            super().on_key_down(key)

    def build_layout(self, area: Area) -> list[Widget]:
        actions: dict[str, Callback] = {
            "Resume": self.context.navigator.pop,
            "Again": lambda: self._close_menu(self._on_restart),
            "Leave": lambda: self._close_menu(self._on_leave),
            **({"Keys": self._on_keys} if self._on_keys else {}),
        }
        buttons_height = len(actions) * (CONTROL_HEIGHT + 12) - 12
        panel_area = area.center_region(480, 224 + buttons_height)
        content_area = panel_area.inset(32, 28)
        button_areas = content_area.take_bottom(buttons_height, 8).split_rows(len(actions), 12)
        return [
            Panel(panel_area),
            Label(content_area.take_top(40, 8), "Paused", theme.HEADING, bold=True),
            Label(content_area, self.detail, color=theme.MUTED),
            *(
                Button(button_area, caption, action, primary=caption == "Resume")
                for button_area, (caption, action) in zip(
                    button_areas, actions.items(), strict=True
                )
            ),
        ]

    def _close_menu(self, on_closed: Callback) -> None:
        self.context.navigator.pop()
        on_closed()
