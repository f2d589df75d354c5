"""Selects the level that the editor opens: blank, a draft, a saved level or a built-in one."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from game.control.saved_levels import LevelEntry, list_level_entries, read_file_entry
from game.core.level_format import load_level_format
from game.core.spec import GameSpec
from game.draw import theme
from game.draw.layout import Area
from game.records import level_files
from game.records.level_drafts import DraftFile
from game.ui.context import AppContext
from game.ui.scene import Scene
from game.ui.scenes.dialogs import Confirm, Prompt
from game.ui.widgets.base import Widget
from game.ui.widgets.controls import CONTROL_HEIGHT, Button, KeyBinding
from game.ui.widgets.level_canvas import LevelPicture
from game.ui.widgets.list_box import Column, Cursor, ListBox, Row
from game.ui.widgets.preview import get_preview_view

UNTITLED = "Untitled"
_COLUMNS = [Column("Level", 4), Column("From", 2), Column("Size", 1.6, numeric=True)]


class LevelPickerScene(Scene):
    title = "Open a level"
    subtitle = "Unsaved work is kept here as a draft."
    focus = "table"

    def __init__(
        self,
        context: AppContext,
        spec: GameSpec,
        open_draft_file: DraftFile,
        on_select: Callable[[LevelEntry], object],
    ) -> None:
        super().__init__(context)
        self.spec, self.cursor = spec, Cursor()
        self.entries: list[LevelEntry] = []
        self._level_format = load_level_format(spec)
        self._open_draft_file = open_draft_file
        self._on_select = on_select
        self.task_runner.run(partial(list_level_entries, spec), self._receive_entries)

    def on_file_dropped(self, path: Path) -> None:
        self._select_entry(self._read_file(path))

    def get_key_bindings(self) -> list[KeyBinding]:
        bindings = [
            KeyBinding("↑↓", "Move"),
            KeyBinding("Enter", "Open"),
            KeyBinding("F", "Open a file", self._prompt_file),
        ]
        if entry := self._get_deletable_entry():
            delete = partial(self._confirm_deletion, entry)
            bindings.append(KeyBinding("X", "Delete", delete, alternate_keys=("delete",)))
        return [*bindings, self.back_binding]

    def build_layout(self, area: Area) -> list[Widget]:
        side = area.take_right(0.38 * area.w, 24)
        rows = list(map(_build_row, self.entries))
        table = ListBox(area, _COLUMNS, rows, self.cursor, self._select_index, "Loading…")
        left, right = side.take_bottom(CONTROL_HEIGHT, 16).split_columns(2, 12)
        widgets = [table, Button(left, "Open a file", self._prompt_file)]
        if entry := self._get_deletable_entry():
            widgets.append(Button(right, "Delete", partial(self._confirm_deletion, entry)))
        if self.entries:
            state = self._level_format.build_state(self.entries[self.cursor.index].draft.grid)
            widgets.append(LevelPicture(side, get_preview_view(self.spec.id), state))
        return widgets

    def _receive_entries(self, entries: list[LevelEntry]) -> None:
        self.entries = [e for e in entries if not self._open_draft_file.owns_path(e.draft_path)]

    def _select_index(self, index: int) -> None:
        self._select_entry(self.entries[index])

    def _select_entry(self, entry: LevelEntry) -> None:
        self.context.navigator.pop()
        self._on_select(entry)

    def _read_file(self, path: str | Path) -> LevelEntry:
        return read_file_entry(self.spec, level_files.expand_path(path))

    def _prompt_file(self) -> None:
        self.context.navigator.push(
            Prompt(
                self.context,
                "Open a level file",
                lambda text: self._read_file(text.strip().strip('"')),
                self._select_entry,
                hint="Type its path. You can also drop a file on the editor.",
            )
        )

    def _get_deletable_entry(self) -> LevelEntry | None:
        entry = self.entries[self.cursor.index] if self.entries else None
        return entry if entry and entry.kind in ("Draft", "Saved") else None

    def _confirm_deletion(self, entry: LevelEntry) -> None:
        path = entry.draft_path or Path(str(entry.draft.level_path))
        if entry.draft_path:
            detail = "Its unsaved changes will be gone for good."
        elif path.parent == level_files.get_level_directory(self.spec):
            detail = "Its file will be gone for good. Its scores and challenge codes stay."
        else:
            detail = "It leaves this list. Its file stays where you saved it."

        def delete_entry() -> None:
            level_files.remove_level_file(self.spec, path)
            self.entries, self.focus = [e for e in self.entries if e is not entry], "table"
            self.cursor.index = min(self.cursor.index, len(self.entries) - 1)

        heading = f"Delete {entry.draft.name or UNTITLED}?"
        self.context.navigator.push(
            Confirm(self.context, heading, detail, "Delete", delete_entry, destructive=True)
        )


def _build_row(entry: LevelEntry) -> Row:
    grid, is_new = entry.draft.grid, entry.kind == "New"
    name = "Blank level" if is_new else entry.draft.name or UNTITLED
    color = theme.GOLD if entry.kind == "Draft" else theme.TEXT
    return Row([name, entry.kind, f"{len(grid[0])} × {len(grid)}"], color=color)
