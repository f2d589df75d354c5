"""Delivers keyboard keys and gamepad controls to the top scene, under the names that it expects."""

from game.draw.key_labels import ARROW_LABELS, PAD_LABELS, get_pad_key, parse_pad_key
from game.draw.key_layout import KEYPAD_ARROWS
from game.draw.keys import DIRECTIONS
from game.ui.context import MENU_BUTTONS, AppContext, KeyPress
from game.ui.input.action_menu import ActionMenu
from game.ui.input.pad_shortcuts import (
    ACTION_MENU_BUTTON,
    Shortcut,
    assign_buttons,
    list_shortcuts,
    relabel_bindings,
)
from game.ui.scene import Scene
from game.ui.stick import StickMode
from game.ui.widgets.controls import KeyBinding

_REPEATABLE_KEYS = {*DIRECTIONS, "backspace", ".", ","}
_KEYS_BY_BUTTON = {button: key for key, button in MENU_BUTTONS.items()}


class InputRouter:
    """A key that makes a move keeps its physical name. Any other becomes a menu key."""

    def __init__(self, context: AppContext, scenes: list[Scene]) -> None:
        self._context, self._scenes = context, scenes
        self._menu: ActionMenu | None = None

    @property
    def scene(self) -> Scene:
        return self._menu or self._scenes[-1]

    def press_key(self, key: str) -> None:
        if not self._scenes:
            return
        context, scene = self._context, self.scene
        # An auto-repeated key never reaches a scene other than the one in which it was pressed.
        if (press := context.key_presses.get(key)) and not (
            press.scene is scene and scene.repeats_keys and press.key in _REPEATABLE_KEYS
        ):
            return
        context.needs_redraw = True
        if pad_key := parse_pad_key(key):
            context.is_pad_active = True
            self._press_pad_control(key, pad_key[1])
            return
        # One of two players may be on a gamepad, and the hints must not flicker between them.
        context.is_pad_active &= len(scene.get_keyboards()) > 1
        is_untranslated = scene.captures_keys or scene.accepts_text_input or self._is_move(key)
        name = key if is_untranslated else KEYPAD_ARROWS.get(key, key)
        context.key_presses[key] = KeyPress(name, scene)
        if key == "f11":
            context.full_screen = not context.full_screen
        elif key == "m" and _can_mute(scene):
            context.toggle_sound()
        elif not (scene.is_composing or (scene.is_dialog and key in self._get_overridden_keys())):
            scene.on_key_down(name)

    def release_key(self, key: str) -> None:
        press = self._context.key_presses.pop(key, None)
        if self._scenes:
            scene = self._scenes[-1]
            scene.on_key_up(press.key if press and not _has_move(scene, key) else key)

    def get_stick_mode(self) -> StickMode:
        keyboards = self.scene.get_keyboards() if self._scenes else ()
        return keyboards[0].stick_mode if keyboards else StickMode.NEAREST

    def on_pad_connected(self, pad_index: int) -> None:
        self._context.notify(f"Gamepad {pad_index + 1} is connected.")

    def on_pad_disconnected(self, pad_index: int) -> None:
        self._context.notify(f"Gamepad {pad_index + 1} was disconnected.")
        self._context.is_pad_active = False
        self.close_menu()
        self.scene.on_focus_lost()

    def close_menu(self) -> None:
        self._menu = None

    def get_footer_bindings(self) -> list[KeyBinding]:
        scene = self.scene
        if not self._context.is_pad_active:
            overridden_keys = self._get_overridden_keys()
            return [
                binding
                for binding in self._list_bindings(scene)
                if not (binding.action and binding.label.lower() in overridden_keys)
            ]
        bindings = relabel_bindings(scene.get_key_bindings(), self._assign_buttons())
        more = KeyBinding(PAD_LABELS[ACTION_MENU_BUTTON], "More", self._open_menu)
        return bindings if self._menu or scene.captures_keys else [*bindings, more]

    def _press_pad_control(self, key: str, control: str) -> None:
        scene = self.scene
        shortcut = self._assign_buttons().get(control)
        if self._is_move(key):
            name = key
        elif scene.captures_keys:
            name = "esc" if control == MENU_BUTTONS["esc"] else ""
        elif shortcut:
            name = "" if shortcut.action else shortcut.key
        elif control in ARROW_LABELS:
            # In a game, an arrow key may be bound to a move in another direction.
            name = "" if self._is_move(control) else control
        else:
            name = "enter" if control == "start" else _KEYS_BY_BUTTON.get(control, "")
        self._context.key_presses[key] = KeyPress(name, scene)
        if name:
            scene.on_key_down(name)
        elif shortcut and shortcut.action:
            shortcut.action()
        elif control == ACTION_MENU_BUTTON and not scene.captures_keys:
            (self.close_menu if self._menu else self._open_menu)()

    def _is_move(self, key: str) -> bool:
        return _has_move(self.scene, key)

    def _get_overridden_keys(self) -> list[str]:
        """Return the shortcuts that are bound to moves, in this game or the one below a dialog.

        Otherwise a player who steers with L would leave the game when the pause menu opens.
        """
        game_scene = next(scene for scene in reversed(self._scenes) if not scene.is_dialog)
        keys = [b.label.lower() for b in self.scene.get_key_bindings() if b.action]
        return [key for key in keys if _has_move(game_scene, key)]

    def _assign_buttons(self) -> dict[str, Shortcut]:
        return assign_buttons(
            self.scene.get_key_bindings(), lambda button: not self._is_move(get_pad_key(0, button))
        )

    def _list_bindings(self, scene: Scene) -> list[KeyBinding]:
        context = self._context
        caption = "Unmute" if context.settings.is_muted else "Mute"
        mute = [KeyBinding("M", caption, context.toggle_sound)] if _can_mute(scene) else []
        return scene.get_key_bindings() + mute

    def _open_menu(self) -> None:
        scene = self.scene
        # A real-time game opens its pause menu, which counts the pause. A composition is cancelled.
        if scene.get_keyboards() or scene.is_composing:
            scene.on_focus_lost()
        if scene is self.scene:
            self._menu = ActionMenu(
                self._context,
                lambda: list_shortcuts(self._list_bindings(scene), scene.get_widgets()),
                self._run_menu_item,
                self.close_menu,
            )

    def _run_menu_item(self, shortcut: Shortcut) -> None:
        self.close_menu()
        if shortcut.action:
            shortcut.action()
        else:
            scene = self.scene
            scene.on_key_down(shortcut.key)
            scene.on_key_up(shortcut.key)


def _has_move(scene: Scene, key: str) -> bool:
    return any(keyboard.has_binding(key) for keyboard in scene.get_keyboards())


def _can_mute(scene: Scene) -> bool:
    return not (scene.accepts_text_input or scene.captures_keys)
