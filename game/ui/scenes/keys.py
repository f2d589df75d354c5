"""The screens that list and rebind a game's keys."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from game.catalog import GAMES
from game.core.errors import ArenaError
from game.core.spec import GameSpec
from game.draw import theme
from game.draw.env_controls import uses_env_rendering
from game.draw.key_labels import format_chord
from game.draw.key_layout import Chord, KeyLayout
from game.draw.keys import localize_key_label
from game.draw.labels import format_option_value
from game.draw.layout import Area
from game.records.setup import Setup
from game.ui.choices import SetupChoices
from game.ui.context import AppContext
from game.ui.play.key_store import KeyStore, get_key_owner
from game.ui.scene import Scene
from game.ui.scenes.dialogs import Confirm
from game.ui.widgets.base import Label, Panel, Widget
from game.ui.widgets.controls import KeyBinding, Selector, take_control_row
from game.ui.widgets.list_box import Column, Cursor, ListBox, Row

_COLUMNS = [Column("Action", 3), Column("Key", 1.6, numeric=True), Column("Pad", 1, numeric=True)]


class KeysScene(Scene):
    """A Gymnasium env's pace is editable if `on_done` is given, which receives the new setup."""

    title = "Keys"
    max_width = 640
    focus: str | None = "table"

    def __init__(
        self,
        context: AppContext,
        setup: Setup,
        on_done: Callable[[Setup], object] | None = None,
        player_count: int = 1,
    ) -> None:
        super().__init__(context)
        self.cursor = Cursor()
        self._on_done = on_done
        self._open_store(KeyStore(context, setup, player_count))
        self.subtitle = _format_title(setup.spec, player_count)

    def get_key_bindings(self) -> list[KeyBinding]:
        return [
            KeyBinding("↑↓", "Move"),
            KeyBinding("Enter", "Change the key"),
            KeyBinding("X", "Default keys", self._confirm_reset),
            KeyBinding("Esc", "Back", self._leave),
        ]

    def build_layout(self, area: Area) -> list[Widget]:
        widgets: list[Widget] = []
        setup = self.store.setup
        if self._on_done and uses_env_rendering(setup.spec) and (paces := list(setup.spec.paces)):
            row = take_control_row(area)
            widgets.append(
                Selector(row, "Pace", paces, setup.pace, self._set_pace, format_option_value)
            )
        rows = [
            Row(
                [command.caption, _format_label(command.chord), format_chord(command.pad_chord)],
                color=theme.GOLD if index == self._displaced_index else theme.TEXT,
            )
            for index, command in enumerate(self.layout.commands if self.layout else ())
        ]
        color = theme.MUTED if self._displaced_index is None else theme.GOLD
        note = Label(area.take_bottom(44, 12), self.note, theme.SMALL, color)
        table = ListBox(area, _COLUMNS, rows, self.cursor, self._capture_chord, self._status)
        return [*widgets, table, note]

    @property
    def note(self) -> str:
        """The outcome of the last conflict, or else how the keys act."""
        if self.layout and self._displaced_index is not None:
            command = self.layout.commands[self._displaced_index]
            new_key = _format_label(command.chord) or "no key"
            return f"That key was in use, so “{command.caption}” now has {new_key}."
        if self.store.player_count > 1:
            return "The first gamepad is player 1, and the second is player 2."
        return "The arrows, WASD and the keypad all work alike, unless you give one its own action."

    def _open_store(self, store: KeyStore) -> None:
        self.store, self._status = store, "Loading…"
        self.layout: KeyLayout | None = None  # None while an env is loading
        self._displaced_index: int | None = None  # of the command whose key another one took

        def show_layout(layout: KeyLayout) -> None:
            if self.store is store:
                self.layout, self._status = layout, "This game has no keys."

        def show_error(error: ArenaError) -> None:
            if self.store is store:
                self._status = str(error)

        if uses_env_rendering(store.setup.spec):
            self.task_runner.run(store.load_layout, show_layout, show_error)
        else:
            show_layout(store.load_layout())

    def _set_pace(self, pace: str) -> None:
        SetupChoices(self.context, self.store.setup.spec).set_value("pace", pace)
        self._open_store(replace(self.store, setup=replace(self.store.setup, pace=pace)))

    def _capture_chord(self, index: int) -> None:
        assert self.layout
        caption, rebind = self.layout.commands[index].caption, partial(self._rebind_command, index)
        capture = KeyCapture(self.context, caption, self.layout.allows_chords, rebind)
        self.context.navigator.push(capture)

    def _rebind_command(self, index: int, chord: Chord) -> None:
        assert self.layout
        old_commands, self.layout = self.layout.commands, self.layout.rebind_command(index, chord)
        self.store.save_bindings(self.layout.get_bindings())
        self._displaced_index = next(
            (
                other_index
                for other_index, command in enumerate(self.layout.commands)
                if other_index != index and command.chord != old_commands[other_index].chord
            ),
            None,
        )

    def _confirm_reset(self) -> None:
        def reset_keys() -> None:
            self.store.save_bindings({})
            self.layout, self._displaced_index = self.store.load_layout(), None

        if self.layout:
            title = _format_title(self.store.setup.spec, self.store.player_count)
            detail = f"Your own keys for {title} will be forgotten."
            self.context.navigator.push(
                Confirm(self.context, "Use the default keys?", detail, "Reset", reset_keys)
            )

    def _leave(self) -> None:
        self.context.navigator.pop()
        if self._on_done:
            self._on_done(self.store.setup)


class AllKeysScene(KeysScene):
    """Adds a selector of the game, for the settings screen."""

    focus = "Game"

    def __init__(self, context: AppContext) -> None:
        self._choices = _list_key_sets()
        game_ids = [game_id for game_id, _ in self._choices]
        last_game_id = context.settings.last_game_id
        index = game_ids.index(last_game_id) if last_game_id in game_ids else 0
        game_id, player_count = self._choices[index]
        super().__init__(context, SetupChoices(context, GAMES[game_id]).setup, None, player_count)
        self.subtitle = ""

    def build_layout(self, area: Area) -> list[Widget]:
        selector = Selector(
            take_control_row(area),
            "Game",
            self._choices,
            (self.store.setup.spec.id, self.store.player_count),
            self._select_game,
            lambda choice: _format_title(GAMES[choice[0]], choice[1]),
        )
        return [selector, *super().build_layout(area)]

    def _select_game(self, choice: tuple[str, int]) -> None:
        game_id, player_count = choice
        setup = SetupChoices(self.context, GAMES[game_id]).setup
        self._open_store(KeyStore(self.context, setup, player_count))


def _list_key_sets() -> list[tuple[str, int]]:
    """Return the game id and the player count of each set of keys that is stored separately."""
    key_sets = []
    for spec in GAMES.values():
        if get_key_owner(spec) is spec:
            key_sets.append((spec.id, 1))
        if not spec.is_gym_game and spec.seat_count(spec.rules()) > 1:
            key_sets.append((spec.id, 2))
    return key_sets


def _format_title(spec: GameSpec, player_count: int) -> str:
    return f"{spec.title}, two people" if player_count > 1 else get_key_owner(spec).title


def _format_label(chord: Chord) -> str:
    return localize_key_label(format_chord(chord))


class KeyCapture(Scene):
    """Reads keys until one is released. If `on_submit` raises ArenaError, it stays open."""

    is_dialog = True
    captures_keys = True
    repeats_keys = False

    def __init__(
        self,
        context: AppContext,
        caption: str,
        allows_chords: bool,
        on_submit: Callable[[Chord], object],
    ) -> None:
        super().__init__(context)
        self.error_message = ""
        self._caption, self._allows_chords, self._on_submit = caption, allows_chords, on_submit
        self._chord: Chord = ()

    def get_key_bindings(self) -> list[KeyBinding]:
        return [KeyBinding("Esc", "Cancel", self.context.navigator.pop)]

    def on_key_down(self, key: str) -> None:
        if not self.run_shortcut(key):
            self._chord = (*self._chord, key) if self._allows_chords else (key,)
            self.error_message = ""

    def on_key_up(self, key: str) -> None:
        if key in self._chord:
            chord, self._chord = self._chord, ()
            try:
                self._on_submit(chord)
                self.context.navigator.pop()
            except ArenaError as error:
                self.error_message = str(error)

    def on_focus_lost(self) -> None:
        self._chord = ()

    def build_layout(self, area: Area) -> list[Widget]:
        box = area.center_region(520, 192)
        content = box.inset(32, 28)
        prompt = "Press a key, or several together." if self._allows_chords else "Press a key."
        return [
            Panel(box),
            Label(content.take_top(40, 12), self._caption, theme.HEADING, bold=True),
            Label(
                content.take_top(28, 12), _format_label(self._chord) or prompt, color=theme.MUTED
            ),
            Label(content, self.error_message, theme.SMALL, theme.BAD),
        ]
