"""A run's learning curve, with a slider that selects a checkpoint and an overlay of another run."""

from collections.abc import Callable
from dataclasses import dataclass, field

from game.core.spec import GameSpec
from game.draw import labels, theme
from game.draw.charts import Curve, draw_line_chart, get_series_color
from game.draw.layout import Area, LayoutPainter
from game.services.training import Checkpoint, RunHistory
from game.ui.widgets.base import CustomWidget, Label, Widget
from game.ui.widgets.controls import Slider

LOG_STEPS, STEPS, SECONDS = X_AXES = ("steps, log scale", "steps", "seconds")


@dataclass
class CheckpointSlider(Slider):
    on_step: Callable[[int], object] = field(kw_only=True)

    @property
    def name(self) -> str:
        return "Checkpoint"

    def handle_key(self, key: str) -> bool:
        if key in ("left", "right"):
            self.on_step(1 if key == "right" else -1)
        return key in ("left", "right")

    def handle_scroll(self, offset: int) -> None:
        self.on_step(offset)

    def draw(self, painter: LayoutPainter, focused: bool) -> None:
        painter.draw_box(self.area, theme.RAISED, 10)
        if focused:
            painter.draw_box(self.area, theme.TEXT, 10, line_width=2)
        super().draw(painter, focused)


class CheckpointBrowser:
    """Until one is selected, it shows the newest checkpoint of a live run, or else the best."""

    def __init__(self, spec: GameSpec, run: RunHistory | None = None) -> None:
        self.spec, self.run = spec, run
        self.overlay: RunHistory | None = None
        self.is_live = False
        self.x_axis = LOG_STEPS
        self.selected_step_count: int | None = None

    @property
    def checkpoints(self) -> list[Checkpoint]:
        return self.run.playable_checkpoints if self.run else []

    @property
    def checkpoint(self) -> Checkpoint | None:
        """The playable checkpoint that is nearest to the selection."""
        if not (self.run and (checkpoints := self.checkpoints)):
            return None
        step_count = self.selected_step_count
        if step_count is None and not self.is_live:
            step_count = self.run.best_step_count
        if step_count is None:
            return checkpoints[-1]
        return min(checkpoints, key=lambda checkpoint: abs(checkpoint.step_count - step_count))

    @property
    def is_other_than_best(self) -> bool:
        """Whether the user has selected a checkpoint that is not the saved agent."""
        best_step_count = self.run.best_step_count if self.run else None
        return self.selected_step_count not in (None, best_step_count)

    def select_fraction(self, fraction: float) -> None:
        self._select_index(round(fraction * (len(self.checkpoints) - 1)))

    def move_selection(self, offset: int) -> None:
        if checkpoint := self.checkpoint:
            self._select_index(self.checkpoints.index(checkpoint) + offset)

    def cycle_x_axis(self) -> None:
        self.x_axis = X_AXES[(X_AXES.index(self.x_axis) + 1) % len(X_AXES)]

    def build_widgets(self, area: Area) -> list[Widget]:
        widgets: list[Widget] = []
        if checkpoint := self.checkpoint:
            index, count = self.checkpoints.index(checkpoint), len(self.checkpoints)
            title = f"Checkpoint {index + 1} of {count}{self._describe_role(checkpoint)}"
            for text, color in (
                (self._describe_checkpoint(checkpoint), theme.MUTED),
                (title, theme.TEXT),
            ):
                widgets.append(Label(area.take_bottom(21), text, theme.SMALL, color, centered=True))
            area.take_bottom(6)
            widgets.append(
                CheckpointSlider(
                    area.take_bottom(36, 8),
                    index / max(count - 1, 1),
                    self.select_fraction,
                    on_step=self.move_selection,
                )
            )
        return [*widgets, CustomWidget(area, self._draw_chart)]

    def _select_index(self, index: int) -> None:
        if checkpoints := self.checkpoints:
            checkpoint = checkpoints[max(0, min(index, len(checkpoints) - 1))]
            is_following = self.is_live and checkpoint is checkpoints[-1]
            self.selected_step_count = None if is_following else checkpoint.step_count

    def _describe_role(self, checkpoint: Checkpoint) -> str:
        if self.is_live and self.selected_step_count is None:
            return ", the newest"
        if not checkpoint.step_count:
            return ", untrained"
        return "" if self.is_other_than_best else ", the saved agent"

    def _describe_checkpoint(self, checkpoint: Checkpoint) -> str:
        seconds = checkpoint.elapsed_seconds
        duration = f"{seconds:.1f} s" if seconds < 10 else labels.format_duration(seconds)
        score = f"{labels.format_mean(checkpoint.score)} {self.spec.agent_unit}"
        return f"{checkpoint.step_count:,} steps · {duration} · {score}"

    def _get_x_value(self, checkpoint: Checkpoint) -> float:
        return checkpoint.elapsed_seconds if self.x_axis == SECONDS else checkpoint.step_count

    def _draw_chart(self, painter: LayoutPainter, area: Area) -> None:
        title = (
            "Rating against its earlier selves"
            if self.spec.rating_unit
            else f"Mean score in validation games ({self.spec.score_unit})"
        )
        painter.draw_text(
            title, area.take_top(24, 4).midleft, theme.SMALL, theme.MUTED, width=area.w
        )
        curves = [
            Curve(
                labels.truncate_name(run.name),
                get_series_color(index),
                [checkpoint.score for checkpoint in run.checkpoints],
                [*map(self._get_x_value, run.checkpoints)],
            )
            for index, run in enumerate((self.run, self.overlay))
            if run
        ]
        checkpoint = self.checkpoint
        draw_line_chart(
            painter,
            area,
            curves,
            self.x_axis,
            is_log_x=self.x_axis == LOG_STEPS,
            marker_x=self._get_x_value(checkpoint) if checkpoint else None,
        )
