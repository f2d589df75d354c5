"""The list of lessons, with the selected lesson's steps and the player's progress."""

from functools import partial
from pathlib import Path

from game.core.errors import ArenaError
from game.draw import theme
from game.draw.layout import Area
from game.records import lesson_library
from game.records.lesson import Lesson
from game.records.lesson_library import LessonFile
from game.records.lesson_progress import PlayerRecords, StepRecord, get_step_key, read_step_records
from game.records.level_files import expand_path
from game.ui.context import AppContext
from game.ui.scene import Scene
from game.ui.scenes.lesson_question import LessonQuestionScene
from game.ui.widgets.base import Label, Panel, Paragraph, Widget, make_caption, make_heading
from game.ui.widgets.controls import Button, KeyBinding
from game.ui.widgets.lesson import LESSON_TILE, FittedText, LessonTile, measure_paragraphs
from game.ui.widgets.list_box import Column, Cursor, ListBox, Row

_LIST_WIDTH, _TILE_GAP, _VISIBLE_TILE_COUNT = 372, 10, 6
_MAX_TILE_HEIGHT, _MAX_SUMMARY_HEIGHT = 104, 240
_STEP_COLUMNS = Column("Step", 3), Column("Prediction", 1, numeric=True)


class LessonsScene(Scene):
    title, subtitle = "Lessons", "Predict what will happen, then watch two agents learn."
    focus = LESSON_TILE

    def __init__(self, context: AppContext, path: Path | None = None) -> None:
        """`path` is a lesson file to select, and to add to the list."""
        super().__init__(context)
        self.files: list[LessonFile] = []
        self.index = 0
        self.records: PlayerRecords = {}
        self._scroll_offset = 0
        self._step_cursor = Cursor()
        self._request_count = 0
        self._requested_path = path

    @property
    def file(self) -> LessonFile | None:
        return self.files[self.index] if self.files else None

    def on_show(self) -> None:
        """Read the files again, so that an author sees each edit."""
        path, self._requested_path = self._requested_path, None
        if path:
            add_path = partial(lesson_library.add_lesson_path, path)
            self.task_runner.run(add_path, lambda _: self._request_files(path))
        self._request_files(None)
        self.task_runner.run(
            partial(read_step_records, self.context.player), partial(setattr, self, "records")
        )

    def on_file_dropped(self, path: Path) -> None:
        if not lesson_library.is_lesson_path(path):
            raise ArenaError(f"A lesson is a {lesson_library.SUFFIX} file, and {path.name} is not.")
        self._requested_path = expand_path(path)
        self.on_show()

    def get_key_bindings(self) -> list[KeyBinding]:
        bindings = [KeyBinding("←↑↓→", "Move"), KeyBinding("Enter", "Choose")]
        if self.file and self.file.is_external:
            bindings.append(KeyBinding("X", "Remove from the list", self._remove_lesson))
        return [*bindings, self.back_binding]

    def build_layout(self, area: Area) -> list[Widget]:
        column = area.take_left(_LIST_WIDTH, 20)
        footnote = "Drop a lesson file on the window to add it."
        if len(self.files) > _VISIBLE_TILE_COUNT:
            footnote = f"Lesson {self.index + 1} of {len(self.files)}"
        label = Label(column.take_bottom(22, 8), footnote, theme.SMALL, theme.MUTED, centered=True)
        if not (file := self.file):
            return [label]
        widgets = [*self._build_tiles(column), label, Panel(area)]
        if file.lesson:
            return [*widgets, *self._build_lesson_panel(area.inset(8), file.lesson)]
        notes = [make_heading(file.title), Paragraph(file.error_message, color=theme.BAD)]
        return [*widgets, FittedText(area.inset(24), [*notes, make_caption(str(file.path))])]

    def _build_tiles(self, column: Area) -> list[Widget]:
        start = self._scroll_offset
        files = self.files[start : start + _VISIBLE_TILE_COUNT]
        height = min((column.h + _TILE_GAP) / len(files) - _TILE_GAP, _MAX_TILE_HEIGHT)
        return [
            LessonTile(
                column.take_top(height, _TILE_GAP),
                file.title,
                file.lesson.spec if file.lesson else None,
                [bool(record) for record in self._list_records(file.lesson)],
                index - self.index,
                self._move_selection,
                self._open_next_step,
            )
            for index, file in enumerate(files, start)
        ]

    def _build_lesson_panel(self, area: Area, lesson: Lesson) -> list[Widget]:
        records = self._list_records(lesson)
        summary = [make_heading(lesson.title), Paragraph(lesson.summary, color=theme.MUTED)]
        height = measure_paragraphs(self.context.painter, summary, area.w - 48)
        summary_area = area.take_top(min(height, _MAX_SUMMARY_HEIGHT) + 29).inset(24, 14)
        caption = "Start again" if all(records) else "Continue" if any(records) else "Start"
        button_area = area.take_bottom(76).inset(16, 14)
        rows = [
            Row([f"{number}.  {step.title}", _describe_record(record)])
            for number, (step, record) in enumerate(zip(lesson.steps, records, strict=True), 1)
        ]
        return [
            FittedText(summary_area, summary),
            ListBox(area, _STEP_COLUMNS, rows, self._step_cursor, partial(self._open_step, lesson)),
            Button(button_area, caption, self._open_next_step, primary=True),
        ]

    def _list_records(self, lesson: Lesson | None) -> list[StepRecord | None]:
        if not lesson:
            return []
        return [self.records.get(get_step_key(lesson, step)) for step in lesson.steps]

    def _request_files(self, selected_path: Path | None) -> None:
        self._request_count += 1
        receive_files = partial(self._receive_files, self._request_count, selected_path)
        self.task_runner.run(lesson_library.load_lesson_files, receive_files)

    def _receive_files(
        self, request_number: int, selected_path: Path | None, files: list[LessonFile]
    ) -> None:
        if request_number == self._request_count:  # otherwise a later request supersedes it
            selected_path = selected_path or (self.file.path if self.file else None)
            self.files, paths = files, [file.path for file in files]
            index = paths.index(selected_path) if selected_path in paths else self.index
            self._move_selection(index - self.index)

    def _move_selection(self, offset: int) -> bool:
        previous_index, self.focus = self.index, LESSON_TILE
        self.index = max(0, min(self.index + offset, len(self.files) - 1))
        scroll_offset = min(self._scroll_offset, self.index, len(self.files) - _VISIBLE_TILE_COUNT)
        self._scroll_offset = max(0, scroll_offset, self.index - _VISIBLE_TILE_COUNT + 1)
        if self.index != previous_index:
            self._step_cursor = Cursor()
        return self.index != previous_index

    def _open_next_step(self) -> None:
        """Open the first step that the player has not completed, or else the first."""
        if lesson := self.file and self.file.lesson:
            records = self._list_records(lesson)
            self._open_step(lesson, records.index(None) if None in records else 0)

    def _open_step(self, lesson: Lesson, step_index: int) -> None:
        self.context.navigator.push(LessonQuestionScene(self.context, lesson, step_index))

    def _remove_lesson(self) -> None:
        if self.file:
            lesson_library.remove_lesson_path(self.file.path)
            self.on_show()


def _describe_record(record: StepRecord | None) -> str:
    return "" if not record else "✓ Right" if record.is_correct else "Missed"
