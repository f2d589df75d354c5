"""The second screen of a lesson's step: two runs side by side, then the result and its reason."""

import secrets
from collections.abc import Callable
from functools import partial
from typing import Any

from game.analysis.lesson_verdict import StepVerdict
from game.control.lesson_experiment import Experiment
from game.control.lesson_plan import StepPlan
from game.control.lesson_timeline import Timeline
from game.control.speed import PlaybackSpeed
from game.core.errors import ArenaError
from game.core.seeds import generate_test_seed
from game.draw import theme
from game.draw.charts import Curve, draw_line_chart
from game.draw.layout import Area, LayoutPainter
from game.records.lesson import Lesson
from game.records.lesson_progress import StepRecord, get_step_key, store_step_record
from game.ui import lesson_text
from game.ui.context import AppContext
from game.ui.play.lesson_player import LessonPlayer
from game.ui.play.speed import create_pause_binding, create_speed_bindings
from game.ui.scene import Scene
from game.ui.widgets.base import CustomWidget, Panel, Paragraph, Widget, make_caption
from game.ui.widgets.board import TAG_HEIGHT, BoardWidget
from game.ui.widgets.controls import Button, KeyBinding, Slider
from game.ui.widgets.lesson import FittedText

GAP = 16
_TRAINING_SEED_COUNT = 100_000
# In a wide window, the text panel is shorter, and its button is at the right.
_TEXT_HEIGHT, _WIDE_TEXT_HEIGHT, _MIN_WIDE_WIDTH = 196, 148, 1150
_MAX_TEXT_HEIGHT, _VERDICT_WIDTH = 220, 280
_SUMMARY_HEIGHT, _MIN_CHART_WIDTH = 48, 330


class LessonRunsScene(Scene):
    max_width = 1360

    def __init__(
        self,
        context: AppContext,
        lesson: Lesson,
        step_index: int,
        plan: StepPlan,
        prediction: str,
        edits: dict[str, Any],
        open_question: Callable[[int, dict[str, Any]], Scene],
    ) -> None:
        """`open_question` returns the first screen of a step, given its index and `edits`."""
        super().__init__(context)
        self.lesson, self.step = lesson, lesson.steps[step_index]
        self.title, self.subtitle = self.step.title, lesson_text.format_position(lesson, step_index)
        self.prediction = prediction
        self.verdict: StepVerdict | None = None  # set once the timeline has reached its end
        self.error_message = ""
        self._plan = plan
        self._create_repeat = partial(
            LessonRunsScene, context, lesson, step_index, plan, prediction, edits, open_question
        )
        self._create_question = partial(open_question, step_index, edits)
        is_last = step_index + 1 == len(lesson.steps)
        self._create_next = None if is_last else partial(open_question, step_index + 1, {})
        test_seed = generate_test_seed()
        self.speed = PlaybackSpeed(lesson.spec.watching_pace)
        self.speed.change_factor(int(lesson.spec.turn_based))
        self.players = [
            LessonPlayer(
                context, self.task_runner, run, color, self.speed, test_seed, lesson.shows_policy
            )
            for run, color in zip(plan, lesson_text.RUN_COLORS, strict=True)
        ]
        self.experiment = Experiment(self.step, plan, context.agent_provider, test_seed)
        self.timeline = Timeline(self.experiment.runs)
        seed = secrets.randbelow(_TRAINING_SEED_COUNT)
        start = partial(self.experiment.start, context.trainer, seed)
        self.task_runner.run(start, lambda _: None, self._abort)

    def on_close(self) -> None:
        self.task_runner.run(self.experiment.close, lambda _: None)

    def update(self, elapsed_seconds: float) -> bool:
        if self.error_message:
            return False
        experiment, timeline = self.experiment, self.timeline
        has_changed = experiment.poll() | timeline.update(elapsed_seconds)
        if experiment.error_message:
            self._abort(experiment.error_message)
            return True
        self._show_checkpoints(restart=False)
        for player, other in zip(self.players, reversed(self.players), strict=True):
            # A turn-based game is short, so both boards can wait to start the same level.
            player.is_held = self.lesson.spec.turn_based and other.position < player.position
            has_changed |= player.update(elapsed_seconds)
        if experiment.verdict and timeline.is_complete and not self.verdict:
            self._reveal_verdict(experiment.verdict)
            return True
        return has_changed

    def on_env_error(self, error: ArenaError) -> None:
        self._abort(error)

    def on_key_down(self, key: str) -> None:
        if key in ("left", "right"):
            self._select_point(self.timeline.index + (1 if key == "right" else -1))
        else:
            super().on_key_down(key)

    def get_key_bindings(self) -> list[KeyBinding]:
        replace_scene = self.context.navigator.replace
        bindings = [
            KeyBinding("←→", "Earlier, later"),
            create_pause_binding(self.speed),
            *create_speed_bindings(self.speed),
        ] * (not self.error_message)
        if self.verdict:
            bindings.insert(0, KeyBinding("Enter", self._next_caption, self._open_next_step))
        if self.verdict or self.error_message:
            bindings.append(
                KeyBinding("R", "Run again", lambda: replace_scene(self._create_repeat()))
            )
        if self.step.editable_keys:
            bindings.append(KeyBinding("E", "Edit", lambda: replace_scene(self._create_question())))
        return [*bindings, self.back_binding]

    def build_layout(self, area: Area) -> list[Widget]:
        board = self.players[0].board
        aspect_ratio = board.view.get_aspect_ratio(board.state)
        fixed_height = TAG_HEIGHT + _SUMMARY_HEIGHT + 8
        text_height = _WIDE_TEXT_HEIGHT if area.w >= _MIN_WIDE_WIDTH else _TEXT_HEIGHT
        board_width = min(
            (area.w - _MIN_CHART_WIDTH) / 2 - GAP,
            (area.h - text_height - GAP - fixed_height) * aspect_ratio,
        )
        row_height = max(board_width / aspect_ratio + fixed_height, area.h - _MAX_TEXT_HEIGHT - GAP)
        row, widgets = area.take_top(row_height, GAP), list[Widget]()
        for index, player in enumerate(self.players):
            column = row.take_left(board_width, GAP)
            aspect_ratio = player.board.view.get_aspect_ratio(player.board.state)
            height = min(board_width / aspect_ratio, column.h - fixed_height)
            board_area = column.take_top(TAG_HEIGHT + height, 8)
            widgets += [
                BoardWidget(board_area.center_region(height * aspect_ratio, row.h), player.board),
                FittedText(column.take_top(_SUMMARY_HEIGHT).inset(4, 0), self._describe_run(index)),
            ]
        return [*widgets, *self._build_chart(row), *self._build_text_panel(area)]

    @property
    def _next_caption(self) -> str:
        return "Next step" if self._create_next else "Finish"

    def _build_chart(self, panel: Area) -> list[Widget]:
        content, last_index = panel.inset(14, 12), max(len(self.timeline.fractions) - 1, 1)
        slider = Slider(
            content.take_bottom(24, 4),
            self.timeline.index / last_index,
            lambda fraction: self._select_point(round(fraction * last_index)),
        )
        return [Panel(panel), CustomWidget(content, self._draw_curves), slider]

    def _build_text_panel(self, panel: Area) -> list[Widget]:
        content = panel.inset(20, 14)
        column = content.take_left(_VERDICT_WIDTH, 24)
        if self.error_message:
            status = [Paragraph("A run has failed", 20, theme.BAD, bold=True)]
            text = [Paragraph(self.error_message)]
        elif self.verdict:
            status = lesson_text.describe_verdict(self.step, self.verdict, self.prediction)
            warning = lesson_text.describe_contradiction(self.step, self.verdict)
            text = [Paragraph(warning, color=theme.GOLD, gap=4), Paragraph(self.step.reason)]
        else:
            prediction = lesson_text.get_result_label(self.step, self.prediction)
            heading = "Testing…" if self.timeline.is_complete else "Learning…"
            status = [
                Paragraph(heading, 20, bold=True, gap=2),
                make_caption(f"You said: {prediction}"),
            ]
            text = [Paragraph(self.step.question, color=theme.MUTED)]
        widgets: list[Widget] = [Panel(panel), FittedText(content, text)]
        if self.verdict:
            is_wide = panel.w >= _MIN_WIDE_WIDTH
            button_area = (content.take_right(128, 16) if is_wide else column).take_bottom(44, 8)
            widgets.append(
                Button(button_area, self._next_caption, self._open_next_step, primary=True)
            )
        return [*widgets, FittedText(column, status)]

    def _describe_run(self, index: int) -> list[Paragraph]:
        run, timeline = self.experiment.runs[index], self.timeline
        if self.verdict and timeline.index == len(timeline.fractions) - 1:
            return lesson_text.describe_outcomes(self.lesson.spec, self.verdict.summaries[index])
        report = timeline.get_selected_report(run)
        difference = lesson_text.describe_difference(self.step, run.plan, self._plan[1 - index])
        return [
            Paragraph(f"After {report.step_count:,} steps" if report else "Starting…", gap=0),
            make_caption(difference),
        ]

    def _draw_curves(self, painter: LayoutPainter, area: Area) -> None:
        is_transfer = any(plan.is_tested_on_other_rules for plan in self._plan)
        title = "Score where it trains" if is_transfer else "Score while it learns"
        title += f" ({self.lesson.spec.score_unit})"
        painter.draw_text(title, area.take_top(22, 2).midleft, theme.SMALL, bold=True, width=area.w)
        first_budget, second_budget = (int(plan.settings["steps"]) for plan in self._plan)
        x_limit, x_label = (first_budget, "steps") if first_budget == second_budget else (100, "%")
        curves = []
        for run, color in zip(self.experiment.runs, lesson_text.RUN_COLORS, strict=True):
            reports = self.timeline.get_revealed_reports(run)
            x_values = [report.fraction * x_limit for report in reports]
            curves.append(Curve(run.plan.label, color, [r.score for r in reports], x_values))
        fractions = self.timeline.fractions
        marker_x = fractions[self.timeline.index] * x_limit if fractions else None
        draw_line_chart(painter, area, curves, f"{x_label} of training", x_limit, marker_x=marker_x)

    def _select_point(self, index: int) -> None:
        self.timeline.select_point(index)
        self._show_checkpoints(restart=True)

    def _show_checkpoints(self, restart: bool) -> None:
        for run, player in zip(self.experiment.runs, self.players, strict=True):
            if report := self.timeline.get_selected_report(run):
                player.show(report.checkpoint, restart)

    def _reveal_verdict(self, verdict: StepVerdict) -> None:
        self.verdict, context = verdict, self.context
        context.play_sound("collect" if verdict.result == self.prediction else "tick")
        key, record = (
            get_step_key(self.lesson, self.step),
            StepRecord(self.prediction, verdict.result),
        )
        self.task_runner.run(
            partial(store_step_record, context.player, key, record), lambda _: None
        )

    def _abort(self, error: object) -> None:
        self.error_message = str(error)
        for player in self.players:
            player.board.banner = ""
        self.on_close()

    def _open_next_step(self) -> None:
        if self._create_next:
            self.context.navigator.replace(self._create_next())
        else:
            self.context.navigator.pop()
