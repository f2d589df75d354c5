"""The first screen of a lesson's step: its question, and the learner's prediction."""

from functools import partial
from typing import Any

from game.control.lesson_plan import StepPlan, plan_step
from game.core.errors import ArenaError
from game.core.options import Option
from game.draw import theme
from game.draw.layout import Area, LayoutPainter
from game.records.lesson import FIRST, SECOND, TIE, Lesson, Step
from game.ui import lesson_text
from game.ui.context import AppContext
from game.ui.scene import Scene
from game.ui.scenes.dialogs import Prompt
from game.ui.scenes.lesson_runs import LessonRunsScene
from game.ui.widgets.base import Label, Panel, Paragraph, Widget, make_heading
from game.ui.widgets.controls import CONTROL_HEIGHT, Field, KeyBinding
from game.ui.widgets.lesson import FittedText, PredictionCard, measure_paragraphs
from game.ui.widgets.preview import RulesPreview

GAP = 16
_QUESTION_SIZE, _MAX_QUESTION_HEIGHT = 20, 150
_MAX_CARD_HEIGHT, _TIE_CARD_WIDTH = 420, 184
_FIELDS_PER_ROW = 3
_PREDICTIONS = FIRST, TIE, SECOND  # from left to right


class LessonQuestionScene(Scene):
    def __init__(
        self,
        context: AppContext,
        lesson: Lesson,
        step_index: int,
        edits: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(context)
        self.lesson, self.step_index = lesson, step_index
        self.title, self.subtitle = self.step.title, lesson_text.format_position(lesson, step_index)
        self.edits: dict[str, Any] = {}  # the learner's values, which `plan` includes
        self.plan: StepPlan | None = None
        self.error_message = ""
        self._is_planning = False
        self._previews = RulesPreview(self.task_runner), RulesPreview(self.task_runner)
        self._request_plan(edits or {})

    @property
    def step(self) -> Step:
        return self.lesson.steps[self.step_index]

    def get_key_bindings(self) -> list[KeyBinding]:
        if not self.plan:
            return [self.back_binding]
        return [
            KeyBinding("←↑↓→", "Move"),
            KeyBinding("Enter", "Choose"),
            KeyBinding("1–3", "Predict"),
            self.back_binding,
        ]

    def run_shortcut(self, key: str) -> bool:
        if prediction := dict(zip("123", _PREDICTIONS, strict=True)).get(key):
            self._start_runs(prediction)
        return bool(prediction) or super().run_shortcut(key)

    def build_layout(self, area: Area) -> list[Widget]:
        question = [Paragraph(self.step.question, _QUESTION_SIZE)]
        height = measure_paragraphs(self.context.painter, question, area.w - 48)
        panel = area.take_top(min(height, _MAX_QUESTION_HEIGHT) + 37, GAP)
        widgets = [Panel(panel), FittedText(panel.inset(24, 18), question)]
        if self.error_message:
            notes = [make_heading("This step cannot run", theme.BAD), Paragraph(self.error_message)]
            return [*widgets, FittedText(area.inset(24), notes)]
        if not self.plan:
            return widgets
        widgets += self._build_fields(area, self.plan)
        prompt = "Which will score more? Make your prediction, and both will train."
        widgets.append(Label(area.take_top(26, 12), prompt, color=theme.MUTED, centered=True))
        return [
            *widgets,
            *self._build_cards(area.take_top(min(area.h, _MAX_CARD_HEIGHT)), self.plan),
        ]

    def _build_fields(self, area: Area, plan: StepPlan) -> list[Widget]:
        keys, fields = self.step.editable_keys, list[Widget]()
        for start in range(0, len(keys), _FIELDS_PER_ROW):
            cells = area.take_top(CONTROL_HEIGHT, 12).split_columns(_FIELDS_PER_ROW, 12)
            for key, cell in zip(keys[start:], cells, strict=False):
                value = plan[1].settings[key]
                caption = key.replace("_", " ").capitalize()
                prompt = partial(self._prompt_value, key, caption, plan)
                fields.append(
                    Field(
                        cell,
                        caption.removesuffix(" reward"),
                        prompt,
                        lesson_text.format_setting(value),
                    )
                )
        return fields

    def _build_cards(self, row: Area, plan: StepPlan) -> list[Widget]:
        width = (row.w - _TIE_CARD_WIDTH) / 2 - GAP
        first, second = (
            PredictionCard(
                cell,
                plan[index].label,
                partial(self._start_runs, prediction),
                partial(self._draw_board, plan, index),
                lesson_text.describe_difference(self.step, plan[index], plan[1 - index]),
                lesson_text.RUN_COLORS[index],
                prediction,
            )
            for index, prediction, cell in (
                (0, FIRST, row.take_left(width, GAP)),
                (1, SECOND, row.take_right(width, GAP)),
            )
        )
        margin = self.step.margin
        detail = f"within {margin:g} {self.lesson.spec.score_unit}" if margin else ""
        start_runs = partial(self._start_runs, TIE)
        tie = PredictionCard(
            row, lesson_text.TIE_LABEL, start_runs, _draw_tie, detail, theme.TEXT, TIE
        )
        return [first, tie, second]

    def _draw_board(
        self, plan: StepPlan, index: int, painter: LayoutPainter, area: Area, fill: theme.Color
    ) -> None:
        colors = (lesson_text.RUN_COLORS[index],)
        preview = self._previews[index].build_widget(plan[index].test_setup, [], fill, area, colors)
        preview.draw(painter, False)

    def _prompt_value(self, key: str, caption: str, plan: StepPlan) -> None:
        first_value, value = (lesson_text.format_setting(run.settings[key]) for run in plan)
        descriptions = {o.name: f"It is {o.help}. " for o in self.lesson.spec.learner_options}
        self.context.navigator.push(
            Prompt(
                self.context,
                caption,
                partial(_parse_number, key),
                lambda number: self._request_plan(self.edits | {key: number}),
                value,
                f"{descriptions.get(key, '')}The other run has {first_value}.",
            )
        )

    def _request_plan(self, edits: dict[str, Any]) -> None:
        self._is_planning = True
        function = partial(plan_step, self.context.trainer, self.lesson, self.step, edits)
        receive_plan = partial(self._receive_plan, edits)
        self.task_runner.run(function, receive_plan, receive_plan)

    def _receive_plan(self, edits: dict[str, Any], result: StepPlan | ArenaError) -> None:
        self._is_planning = False
        if not isinstance(result, ArenaError):
            self.plan, self.edits = result, edits
        elif self.plan:  # the learner's value is refused, and the previous one stays
            self.context.notify(result)
        else:
            self.error_message = str(result)

    def _start_runs(self, prediction: str) -> None:
        if not self.plan or self._is_planning:
            return
        if self.plan[0].settings == self.plan[1].settings and self.step.editable_keys:
            raise ArenaError("Change a value first, or the two runs will be identical.")
        context, lesson = self.context, self.lesson
        open_question = partial(LessonQuestionScene, context, lesson)
        context.navigator.replace(
            LessonRunsScene(
                context, lesson, self.step_index, self.plan, prediction, self.edits, open_question
            )
        )


def _parse_number(key: str, text: str) -> float:
    """Return an int for a whole number, which an integer setting requires."""
    number = Option(key, float, 0.0, "").parse_value(text.replace("−", "-"))
    return int(number) if number.is_integer() else number


def _draw_tie(painter: LayoutPainter, area: Area, _: theme.Color) -> None:
    bars = area.center_region(64, 44).split_rows(2, 16)
    for bar, color in zip(bars, lesson_text.RUN_COLORS, strict=True):
        painter.draw_box(bar, color, 7)
