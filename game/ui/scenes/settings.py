"""The settings screen, and the selection, renaming and deletion of human players."""

from collections.abc import Callable
from functools import partial

from game.core.formatting import format_count
from game.draw import labels, theme
from game.draw.labels import truncate_name
from game.draw.layout import Area
from game.records.lesson_progress import transfer_step_records
from game.records.names import casefold_name, validate_player_name
from game.records.settings import DEFAULT_PLAYER, MAX_VOLUME
from game.runtime.paths import get_data_directory
from game.ui.context import AppContext
from game.ui.scene import Scene
from game.ui.scenes.dialogs import Confirm, Prompt
from game.ui.scenes.keys import AllKeysScene
from game.ui.widgets.base import Label, Widget
from game.ui.widgets.controls import Button, Field, KeyBinding, Selector, take_control_row
from game.ui.widgets.list_box import Column, Cursor, ListBox, Row

_VOLUME_STEP = 10
_PLAYER_COLUMNS = [
    Column("Name", 4, badged=True),
    Column("", 1.2),
    Column("Games", 1, numeric=True),
]


class SettingsScene(Scene):
    title = "Settings"
    max_width = 640

    def build_layout(self, area: Area) -> list[Widget]:
        context = self.context

        def build_toggle(label: str, value: bool, on_change: Callable[[bool], object]) -> Selector:
            row = take_control_row(area)
            return Selector(row, label, (False, True), value, on_change, labels.format_option_value)

        volume = _VOLUME_STEP * round(context.settings.volume / _VOLUME_STEP)
        return [
            Field(
                take_control_row(area), "Player", partial(prompt_player_name, self), context.player
            ),
            build_toggle("Sound", not context.settings.is_muted, lambda _: context.toggle_sound()),
            Selector(
                take_control_row(area),
                "Volume",
                range(0, MAX_VOLUME + 1, _VOLUME_STEP),
                volume,
                self._set_volume,
                "{}%".format,
                wraps=False,
            ),
            build_toggle(
                "Full screen (F11)", context.full_screen, partial(setattr, context, "full_screen")
            ),
            Button(
                take_control_row(area),
                "Keys",
                lambda: context.navigator.push(AllKeysScene(context)),
            ),
            Button(
                take_control_row(area),
                "Rename or delete players",
                lambda: context.navigator.push(PlayersScene(context)),
            ),
            Label(
                area.inset(0, 16),
                f"Scores, replays and your own agents are kept in {get_data_directory()}",
                theme.SMALL,
                theme.MUTED,
            ),
        ]

    def _set_volume(self, volume: int) -> None:
        self.context.update_settings(volume=volume, is_muted=False)
        self.context.play_sound("collect")


def prompt_player_name(scene: Scene) -> None:
    """Prompt for the current player's name, and refresh `scene` once it is submitted."""
    context = scene.context

    def set_player(name: str) -> None:
        context.update_settings(player=name)
        scene.on_show()

    context.navigator.push(
        Prompt(context, "Who is playing?", validate_player_name, set_player, context.player)
    )


class PlayersScene(Scene):
    title = "Players"
    max_width = 640

    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self.game_counts = {context.player: 0}
        self.cursor = Cursor()

    @property
    def selected_name(self) -> str:
        return list(self.game_counts)[min(self.cursor.index, len(self.game_counts) - 1)]

    def on_show(self) -> None:
        ledger, player = self.context.ledger, self.context.player
        self.game_counts = {ledger.resolve_player(player): 0} | ledger.get_game_counts()

    def get_key_bindings(self) -> list[KeyBinding]:
        return [
            KeyBinding("Enter", "Play as", self._switch_player),
            KeyBinding("N", "New", partial(prompt_player_name, self)),
            KeyBinding("R", "Rename", self._prompt_new_name),
            KeyBinding("X", "Delete", self._confirm_deletion),
            self.back_binding,
        ]

    def build_layout(self, area: Area) -> list[Widget]:
        rows = [
            Row([name, "Playing" if self.context.is_player(name) else "", f"{count:,}"], "human")
            for name, count in self.game_counts.items()
        ]
        return [ListBox(area, _PLAYER_COLUMNS, rows, self.cursor, lambda _: self._switch_player())]

    def _switch_player(self) -> None:
        self.context.update_settings(player=self.selected_name)

    def _prompt_new_name(self) -> None:
        context, name = self.context, self.selected_name
        context.navigator.push(
            Prompt(context, "New name", validate_player_name, self._confirm_rename, name)
        )

    def _confirm_rename(self, new_name: str) -> None:
        context, name = self.context, self.selected_name

        def rename_player() -> None:
            context.ledger.rename_player(name, new_name)
            transfer_step_records(name, new_name)
            self._replace_player(name, new_name)

        detail = f"All the games of {truncate_name(name)} will belong to {truncate_name(new_name)}."
        if casefold_name(new_name) in map(casefold_name, self.game_counts.keys() - {name}):
            detail += " That name is in use, so the two players will be merged for good."
        context.navigator.push(
            Confirm(
                context, "Rename this player?", detail, "Rename", rename_player, destructive=True
            )
        )

    def _confirm_deletion(self) -> None:
        context, name = self.context, self.selected_name

        def delete_player() -> None:
            context.ledger.delete_player(name)
            transfer_step_records(name, None)
            self._replace_player(name, DEFAULT_PLAYER)

        game_count = self.game_counts[name]
        games = f" and their {format_count(game_count, 'game')}" if game_count else ""
        detail = f"{truncate_name(name)}{games} will be removed. This cannot be undone."
        context.navigator.push(
            Confirm(
                context, "Delete this player?", detail, "Delete", delete_player, destructive=True
            )
        )

    def _replace_player(self, old_name: str, new_name: str) -> None:
        if self.context.is_player(old_name):
            self.context.update_settings(player=new_name)
        self.on_show()
