"""A comparison's table and charts, for the compare screen and `arena compare --plot`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pygame

from game.analysis.comparison import TREND_GAMES, AgentComparison, Comparison
from game.core.errors import ArenaError
from game.core.formatting import format_count, format_optional_mean
from game.draw import labels, theme
from game.draw.charts import Curve, draw_line_chart, draw_strip_chart
from game.draw.layout import Area, LayoutPainter
from game.runtime.files import write_new_file
from game.ui.widgets.base import PADDING, CustomWidget, Label, Widget
from game.ui.widgets.list_box import Column, Cursor, ListBox, Row

PLOT_SIZE = (1600, 1200)
_IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg")
_MAX_ROW_COUNT, _ROW_HEIGHT = 6, 30
_VERDICT_LABELS = {
    "ahead": "▲ ahead",
    "behind": "▼ behind",
    "level": "level",
    "close": "close",
    "too early": "too few games",
}


@dataclass
class ChartPanel(CustomWidget):
    title: str

    def draw(self, painter: LayoutPainter, focused: bool) -> None:
        painter.draw_box(self.area, theme.PANEL)
        content = self.area.inset(PADDING, 8)
        painter.draw_text(self.title, content.take_top(28).midleft, theme.SMALL, bold=True)
        self.on_draw(painter, content)


def build_comparison_widgets(
    area: Area, comparison: Comparison, cursor: Cursor, status: str | None = None
) -> list[Widget]:
    """Return a summary, a table of agents and two charts. The charts depend on `cursor`.

    `status` replaces the summary, which would be misleading while agents are missing.
    """
    summary_area = area.take_top(52, 4)
    summary = (
        Label(summary_area, comparison.summary, bold=True)
        if status is None
        else Label(summary_area, status, color=theme.MUTED)
    )
    if not (opponents := comparison.opponents):
        return [summary]
    rows = [_build_row(comparison, opponent) for opponent in opponents]
    table_area = area.take_top(48 + _ROW_HEIGHT * min(len(rows), _MAX_ROW_COUNT), 16)
    table = ListBox(table_area, _build_columns(comparison), rows, cursor, row_height=_ROW_HEIGHT)
    selected, visible = opponents[cursor.index], opponents[cursor.scroll_offset :][:_MAX_ROW_COUNT]
    distributions = build_distribution_curves(comparison, visible)
    trends = build_trend_curves(comparison, selected)
    spread_title, trend_title, x_label = (
        ("Moves to the goal: fewer is better", "Progress, in moves", "sprints finished")
        if comparison.sprint_move_counts
        else ("Score spread", "Progress", "games played")
    )
    left, right = area.split_columns(2, 16)
    return [
        summary,
        table,
        ChartPanel(
            left,
            lambda painter, area: draw_strip_chart(painter, area, distributions),
            spread_title,
        ),
        ChartPanel(
            right,
            lambda painter, area: draw_line_chart(painter, area, trends, x_label),
            trend_title,
        ),
    ]


def build_distribution_curves(
    comparison: Comparison, opponents: Sequence[AgentComparison]
) -> list[Curve]:
    """Return the player's `trend_values`, and the same quantity for each of `opponents`."""
    has_moves = bool(comparison.sprint_move_counts)
    return [
        Curve(comparison.player, theme.PERSON, comparison.trend_values),
        *(
            Curve(o.name, theme.AGENT, o.sprint_move_counts if has_moves else o.scores)
            for o in opponents
        ),
    ]


def build_trend_curves(comparison: Comparison, opponent: AgentComparison) -> list[Curve]:
    """Return the player's games and moving average, and a constant for `opponent` if it has one."""
    values = comparison.trend_values
    curves = [
        Curve("Game", theme.PERSON, values, is_scatter=True),
        Curve(f"Last {TREND_GAMES}", theme.TEXT, comparison.moving_average),
    ]
    score, _ = comparison.get_score_and_lead(opponent)
    reference_value = opponent.sprint_moves if comparison.sprint_move_counts else score
    if reference_value is not None:
        curves.append(Curve(opponent.name, theme.AGENT, [reference_value] * 2, [0, len(values)]))
    return curves


def save_plot(comparison: Comparison, path: Path, overwrite: bool = False) -> None:
    def draw_content(painter: LayoutPainter, area: Area) -> None:
        for widget in build_comparison_widgets(area, comparison, create_initial_cursor(comparison)):
            widget.draw(painter, False)

    title = f"{comparison.setup}: {format_count(comparison.game_count, 'game')}"
    save_image(title, draw_content, path, overwrite)


def save_image(
    title: str, draw_content: Callable[[LayoutPainter, Area], None], path: Path, overwrite: bool
) -> None:
    """Render offscreen, and write the image file `path`."""
    if path.suffix.lower() not in _IMAGE_SUFFIXES:
        raise ArenaError(f"Cannot write a chart to {path.name}. Use the suffix .png or .jpg.")
    painter = LayoutPainter(pygame.Surface(PLOT_SIZE))
    painter.surface.fill(theme.FRAME)
    area = painter.bounds.inset(24, 16)
    painter.draw_text(title, area.take_top(48, 8).midleft, theme.HEADING, bold=True, width=area.w)
    draw_content(painter, area)
    with write_new_file(path, overwrite) as temporary_path, temporary_path.open("wb") as file:
        pygame.image.save(painter.surface, file, path.name.lower())


def create_initial_cursor(comparison: Comparison) -> Cursor:
    """Return a cursor on the agent nearest to the player: by score, or in a sprint by record."""
    differences = [
        (abs(o.wins - o.losses) * comparison.is_sprint, abs(comparison.get_score_and_lead(o)[1]))
        for o in comparison.opponents
    ]
    return Cursor(differences.index(min(differences)) if differences else 0)


def _build_columns(comparison: Comparison) -> list[Column]:
    if comparison.is_sprint:
        middle_columns = [
            Column("Its moves", 1.7, numeric=True),
            Column("Your moves", 1.7, numeric=True),
        ]
    else:
        has_intervals = any(opponent.interval for opponent in comparison.opponents)
        middle_columns = [
            Column("Your lead", 1.1, numeric=True),
            *([Column("95% interval", 2.3, numeric=True)] if has_intervals else []),
        ]
    return [
        Column("Agent", 2, badged=True),
        Column(f"Its {comparison.basis}", 1.1, numeric=True),
        *middle_columns,
        Column("Won–drawn–lost", 1.8, numeric=True),
        Column("Verdict", 1.9, numeric=True),
    ]


def _build_row(comparison: Comparison, opponent: AgentComparison) -> Row:
    bounds = [labels.format_mean(bound, signed=True) for bound in opponent.interval or ()]
    score, difference = comparison.get_score_and_lead(opponent)
    middle_cells = [
        labels.format_mean(difference, signed=True),
        *([" to ".join(bounds)] if bounds else []),
    ]
    if comparison.is_sprint:
        middle_cells = [format_optional_mean(side.sprint_moves) for side in (opponent, comparison)]
    cells = [
        opponent.name,
        labels.format_mean(score),
        *middle_cells,
        f"{opponent.wins}–{opponent.draws}–{opponent.losses}",
        _VERDICT_LABELS[opponent.verdict],
    ]
    return Row(cells, "agent")
