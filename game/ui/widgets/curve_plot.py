"""An experiment's learning curves as an image, for `arena curves --plot`."""

from pathlib import Path

import numpy as np

from game.analysis.curve_summary import list_caveats, summarize_experiment
from game.analysis.curves import Configuration, Experiment
from game.draw import theme
from game.draw.charts import Curve, draw_line_chart, get_series_color
from game.draw.layout import Area, LayoutPainter
from game.ui.widgets.plot import ChartPanel, save_image

_MAX_CONFIGURATION_COUNT = 8
_SEED_FADE = 0.4  # towards the panel's color
_LINE_HEIGHT = 22


def save_curve_plot(experiment: Experiment, path: Path, overwrite: bool = False) -> None:
    highest = experiment.ranking[:_MAX_CONFIGURATION_COUNT]
    configurations = [group for group in experiment.configurations if group in highest]
    curves = [
        curve
        for index, configuration in enumerate(configurations)
        for curve in _build_curves(configuration, get_series_color(index), experiment.score_bounds)
    ]
    curves.sort(key=lambda curve: curve.width)  # the means are drawn last
    title = "Validation score"
    if any(curve.band for curve in curves):
        title += ": each seed, and the mean with its 95% interval"
    if len(highest) < len(experiment.ranking):
        title += f" (the highest {len(highest)} of {len(experiment.ranking)} configurations)"

    def draw_content(painter: LayoutPainter, area: Area) -> None:
        for sentences, color in (
            (list_caveats(experiment), theme.MUTED),
            (summarize_experiment(experiment), theme.TEXT),
        ):
            for sentence in reversed(sentences):
                for line in reversed(painter.wrap_text(sentence, theme.SMALL, area.w)[:2]):
                    point = area.take_bottom(_LINE_HEIGHT).midleft
                    painter.draw_text(line, point, theme.SMALL, color, width=area.w)
        area.take_bottom(12)
        panel = ChartPanel(
            area, lambda painter, area: draw_line_chart(painter, area, curves, "steps"), title
        )
        panel.draw(painter, False)

    save_image(f"{experiment.name} · {experiment.game_id}", draw_content, path, overwrite)


def _build_curves(
    configuration: Configuration, color: theme.Color, score_bounds: tuple[float, float]
) -> list[Curve]:
    points, run_count = configuration.mean_curve, len(configuration.runs)
    series = [
        ([c.score for c in run.checkpoints], [c.step_count for c in run.checkpoints])
        for run in configuration.runs.values()
    ]
    if run_count == 1:
        return [Curve(configuration.label, color, *series[0], width=3)]
    intervals = np.reshape([point.interval or () for point in points], (-1, 2))
    lows, highs = intervals.clip(*score_bounds).T.tolist()
    seed_color = theme.mix_colors(color, theme.PANEL, _SEED_FADE)
    mean_curve = Curve(
        f"{configuration.label} ({run_count} seeds)",
        color,
        [point.mean for point in points],
        [point.step_count for point in points],
        width=3,
        band=(lows, highs),
    )
    return [*(Curve("", seed_color, *values, width=1) for values in series), mean_curve]
