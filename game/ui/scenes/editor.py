"""The level editor's screen, for any game that has a `level_format`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from game.control import saved_levels
from game.control.level_analysis import LevelAnalyzer, LevelReport
from game.control.level_editor import LevelEditor
from game.control.saved_levels import LevelEntry
from game.control.series import MatchConfig
from game.core.errors import ArenaError
from game.core.level_format import Tile, TileGrid, load_level_format
from game.core.seeds import FIRST_TEST_SEED
from game.core.spec import GameSpec
from game.draw import labels, theme
from game.draw.keys import DIRECTIONS, localize_key_label
from game.draw.layout import Area, LayoutPainter
from game.records import level_files
from game.records.challenge import Challenge
from game.records.level_drafts import DraftFile
from game.records.setup import Setup
from game.ui.clipboard import write_clipboard
from game.ui.context import AppContext
from game.ui.scene import DIRECTION_VECTORS, Scene
from game.ui.scenes.agent_picker import AgentPickerScene
from game.ui.scenes.dialogs import Confirm, Prompt
from game.ui.scenes.level_picker import UNTITLED, LevelPickerScene
from game.ui.scenes.start import create_game_scene
from game.ui.widgets.base import (
    Callback,
    CustomWidget,
    Widget,
    draw_paragraphs,
    make_caption,
    make_heading,
)
from game.ui.widgets.controls import Button, KeyBinding, take_control_row
from game.ui.widgets.level_canvas import BOARD_NAME, LevelCanvas, TileButton, build_stepper
from game.ui.widgets.list_box import Cursor
from game.ui.widgets.preview import get_preview_view

AUTOSAVE_INTERVAL_SECONDS = 1.0
PALETTE_WIDTH, SIDE_WIDTH = 96, 264
PAINT_KEYS, ERASE_KEYS = ("enter", "space"), ("x", "backspace", "delete")

type SetupAction = Callable[[Setup], object]


class EditorScene(Scene):
    """`source` is a setup's level, a file's path or a built-in name. None resumes the draft."""

    title = "Level editor"
    focus = BOARD_NAME

    def __init__(
        self, context: AppContext, spec: GameSpec, source: Setup | str | None = None
    ) -> None:
        super().__init__(context)
        self.spec, self.level_format = spec, load_level_format(spec)
        self._analyzer = LevelAnalyzer(spec, self.task_runner.run)
        self._agent_cursor = Cursor()
        self._stroke_key: str | None = None  # the key that is held down to paint
        self._held_direction: str | None = None
        self._deferred_action: tuple[TileGrid, SetupAction] | None = None  # awaits its report
        self._seconds_since_autosave = 0.0
        self._has_reported_autosave_error = False
        self._load_entry(self._resolve_source(source))

    @property
    def report(self) -> LevelReport | None:
        """The report of the level as it is now, or None while it is being solved."""
        return self._analyzer.get_report(self.editor.grid)

    def on_show(self) -> None:
        self.on_focus_lost()
        self._analyzer.request_report(self.editor.grid)

    def on_close(self) -> None:
        self._deferred_action = None
        self._store_draft()

    def on_focus_lost(self) -> None:
        self._stroke_key = self._held_direction = None
        self.editor.end_stroke()

    def update(self, elapsed_seconds: float) -> bool:
        self._analyzer.request_report(self.editor.grid)
        self._seconds_since_autosave += elapsed_seconds
        if self._seconds_since_autosave >= AUTOSAVE_INTERVAL_SECONDS:
            self._start_autosave()
        if self._deferred_action and self.report:
            (grid, action), self._deferred_action = self._deferred_action, None
            if grid == self.editor.grid:
                self._run_with_setup(action)
            return True
        return False

    def on_key_down(self, key: str) -> None:
        editor, is_on_board = self.editor, self.focus == BOARD_NAME
        tiles = {str(number): tile for number, tile in enumerate(self.level_format.tiles, 1)}
        commands = {shortcut.lower(): action for shortcut, action in self._get_commands().values()}
        if is_on_board and key in DIRECTIONS:
            self._move_cursor(key)
        elif key in DIRECTIONS and key == self._held_direction:
            pass  # the auto-repeat of the key that has just left the board
        elif is_on_board and key in PAINT_KEYS + ERASE_KEYS:
            self._stroke_key = key
            editor.begin_stroke(editor.selected_tile if key in PAINT_KEYS else editor.empty_tile)
            self.context.play_sound("tick")
        elif key in tiles:
            self._select_tile(tiles[key])
        elif key in ("q", "e"):
            editor.cycle_tile(1 if key == "e" else -1)
        elif key in commands:
            commands[key]()
        else:
            super().on_key_down(key)

    def on_key_up(self, key: str) -> None:
        if key == self._held_direction:
            self._held_direction = None
        elif key == self._stroke_key:
            self._stroke_key = None
            self.editor.end_stroke()

    def on_control_key(self, key: str) -> bool:
        actions: dict[str, Callback] = {
            "z": self.editor.undo_edit,
            "shift+z": self.editor.redo_edit,
            "y": self.editor.redo_edit,
            "s": partial(self._run_with_setup, self._prompt_save),
            "o": self._open_picker,
        }
        if key in actions:
            actions[key]()
        return key in actions

    def on_file_dropped(self, path: Path) -> None:
        self._open_entry(saved_levels.read_file_entry(self.spec, level_files.expand_path(path)))

    def get_key_bindings(self) -> list[KeyBinding]:
        is_on_board = self.focus == BOARD_NAME
        return [
            KeyBinding("←↑↓→", "Move"),
            KeyBinding("Enter", "Paint" if is_on_board else "Choose"),
            KeyBinding("Q E", "Tile"),
            *([KeyBinding("X", "Erase")] if is_on_board else []),
            KeyBinding("U", "Undo", self.editor.undo_edit),
            KeyBinding("Y", "Redo", self.editor.redo_edit),
            KeyBinding("Tab", "Buttons" if is_on_board else "Board", self._toggle_focus),
            KeyBinding("Esc", "Back", self._leave_editor),
        ]

    def draw(self, painter: LayoutPainter) -> None:
        draft = self.editor.draft
        self.subtitle = (draft.name or UNTITLED) + " · unsaved changes" * draft.is_modified
        super().draw(painter)

    def build_layout(self, area: Area) -> list[Widget]:
        editor, (width, height) = self.editor, self.editor.size
        palette, side = area.take_left(PALETTE_WIDTH, 16), area.take_right(SIDE_WIDTH, 16)
        view, state = get_preview_view(self.spec.id), self.level_format.build_state(editor.grid)
        commands, tiles = self._get_commands(), self.level_format.tiles
        controls = side.take_bottom(56 * (len(commands) + 2) - 8, 8)
        steppers = [
            ("Width", width, lambda value: editor.resize_grid(value, height)),
            ("Height", height, lambda value: editor.resize_grid(width, value)),
        ]
        return [
            LevelCanvas(area, view, state, editor, self.context.painter),
            CustomWidget(side, self._draw_report),
            *(
                w
                for stepper in steppers
                for w in build_stepper(take_control_row(controls), *stepper)
            ),
            *(
                Button(
                    take_control_row(controls),
                    caption,
                    action,
                    primary=caption == "Play",
                    shortcut=localize_key_label(shortcut),
                )
                for caption, (shortcut, action) in commands.items()
            ),
            *(
                TileButton(
                    row,
                    tile.name,
                    partial(self._select_tile, tile),
                    tile,
                    tile == editor.selected_tile,
                    shortcut=str(tiles.index(tile) + 1),
                )
                for tile, row in zip(tiles, palette.split_rows(len(tiles), 8), strict=True)
            ),
        ]

    def _get_commands(self) -> dict[str, tuple[str, Callback]]:
        """Return the shortcut and the action of each button, by caption."""
        return {
            "Play": ("P", partial(self._run_with_setup, self._start_game)),
            "Watch an agent": ("V", partial(self._run_with_setup, self._open_agent_picker)),
            "Save": ("F", partial(self._run_with_setup, self._prompt_save)),
            "Copy a code": ("C", partial(self._run_with_setup, self._copy_code)),
            "New or open": ("O", self._open_picker),
        }

    def _draw_report(self, painter: LayoutPainter, area: Area) -> None:
        painter.draw_box(area, theme.PANEL)
        paragraphs = [make_heading("Solving…", theme.MUTED)]
        if report := self.report:
            color = theme.GOOD if report.setup else theme.BAD
            analysis = report.analysis
            paragraphs = [make_heading(analysis.heading, color), make_caption(analysis.detail)]
        draw_paragraphs(painter, area.inset(16, 14), paragraphs)

    # Editing.

    def _move_cursor(self, key: str) -> None:
        """Move by one cell. A new press at the left or right edge moves the focus off the board."""
        editor, (dx, dy) = self.editor, DIRECTION_VECTORS[DIRECTIONS[key]]
        is_repeat, self._held_direction = key == self._held_direction, key
        if not self._stroke_key:
            editor.end_stroke()  # of a click, whose release is not reported
        target = editor.cursor[0] + dx, editor.cursor[1] + dy
        if editor.contains_position(target):
            editor.move_cursor(target)
        elif dx and not (is_repeat or self._stroke_key):
            self.focus = "Play" if dx > 0 else editor.selected_tile.name

    def _select_tile(self, tile: Tile) -> None:
        self.editor.end_stroke()
        self.editor.selected_tile, self.focus = tile, BOARD_NAME

    def _toggle_focus(self) -> None:
        self.focus = "Play" if self.focus == BOARD_NAME else BOARD_NAME

    # Opening levels and keeping drafts.

    def _resolve_source(self, source: Setup | str | None) -> LevelEntry:
        if isinstance(source, Setup):
            return saved_levels.create_setup_entry(source)
        if source is not None:
            return saved_levels.resolve_entry(self.spec, source)
        with self.context.report_errors():
            return saved_levels.read_latest_entry(self.spec)
        return saved_levels.create_blank_entry(self.spec)

    def _load_entry(self, entry: LevelEntry) -> None:
        self.editor = LevelEditor(self.level_format, entry.draft)
        self._draft_file = DraftFile(self.spec, entry.draft, entry.draft_path)
        self.focus = BOARD_NAME

    def _open_entry(self, entry: LevelEntry) -> None:
        draft = self._draft_file.draft = self.editor.draft
        self._draft_file.close()  # if it raises, the current level stays open
        if draft.is_modified:
            name = labels.truncate_name(draft.name or UNTITLED)
            self.context.notify(f"{name} is kept as a draft, under “New or open”.")
        self._load_entry(entry)

    def _open_picker(self) -> None:
        context, draft_file = self.context, self._draft_file
        self._deferred_action = None
        self._start_autosave()
        context.navigator.push(LevelPickerScene(context, self.spec, draft_file, self._open_entry))

    def _store_draft(self) -> None:
        self._draft_file.draft = self.editor.draft
        self._draft_file.flush()

    def _start_autosave(self) -> None:
        self._seconds_since_autosave, self._draft_file.draft = 0.0, self.editor.draft
        if not self._draft_file.is_stored:
            self.task_runner.run(
                self._draft_file.flush, lambda _: None, self._report_autosave_error
            )

    def _report_autosave_error(self, error: ArenaError) -> None:
        if not self._has_reported_autosave_error:
            self.context.notify(f"The draft is not being kept. {error}")
        self._has_reported_autosave_error = True

    def _leave_editor(self) -> None:
        context = self.context
        try:
            self._store_draft()
        except ArenaError as error:
            heading, leave = "The draft cannot be kept", self._discard_draft
            context.navigator.push(
                Confirm(context, heading, str(error), "Leave anyway", leave, destructive=True)
            )
        else:
            context.navigator.pop()

    def _discard_draft(self) -> None:
        self._draft_file.abandon()
        self.context.navigator.pop()

    # Commands that need a playable level.

    def _run_with_setup(self, action: SetupAction) -> None:
        """Call `action` with the level's setup, after its analysis if that is still running."""
        if not (report := self.report):
            self._deferred_action = self.editor.grid, action
        elif report.setup:
            self._start_autosave()  # `update` is not called while another scene is on top
            action(report.setup)
        else:
            raise ArenaError(f"{report.analysis.heading}. {report.analysis.detail}")

    def _start_game(self, setup: Setup, agent_name: str | None = None) -> None:
        context = self.context
        players = ((), (agent_name,)) if agent_name else ((context.player,), ())
        context.navigator.push(create_game_scene(context, MatchConfig(setup, *players)))

    def _open_agent_picker(self, setup: Setup) -> None:
        watch_agent = partial(self._start_game, setup)
        self.context.navigator.push(
            AgentPickerScene(self.context, setup, self._agent_cursor, watch_agent)
        )

    def _copy_code(self, setup: Setup) -> None:
        # A fixed seed gives a level one code, and so one challenge leaderboard.
        write_clipboard(Challenge(setup, FIRST_TEST_SEED).code)
        self.context.notify("Copied the challenge code. Whoever enters it plays this level.")

    def _prompt_save(self, setup: Setup) -> None:
        self.context.navigator.push(
            Prompt(
                self.context,
                "Save the level",
                partial(level_files.resolve_save_path, self.spec),
                self._confirm_save,
                saved_levels.suggest_save_target(self.spec, self.editor.draft),
                "Give it a name, or type the whole path of a file.",
            )
        )

    def _confirm_save(self, path: Path) -> None:
        if not saved_levels.would_lose_file(path, self.editor.draft):
            return self._save_level(path)
        heading = f"Replace {labels.truncate_name(level_files.get_level_name(path))}?"
        detail = "That file holds another level or other text, which would be gone for good."
        save_level = partial(self._save_level, path)
        return self.context.navigator.push(
            Confirm(self.context, heading, detail, "Replace", save_level, destructive=True)
        )

    def _save_level(self, path: Path) -> None:
        level_files.write_level_file(self.spec, path, self.editor.grid)
        self.editor.mark_saved(level_files.get_level_name(path), path)
        self.context.notify(f"Saved as {path}")
