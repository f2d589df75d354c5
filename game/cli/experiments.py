"""Output of `arena sweep` and `arena curves`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean

import numpy as np
from rich.progress import TaskProgressColumn, TimeRemainingColumn
from rich.table import Table

from game.analysis.curve_summary import list_caveats, serialize_experiment, summarize_experiment
from game.analysis.curves import Configuration, Experiment, MeanPoint
from game.analysis.student_t import compute_mean_interval
from game.cli.console import make_console, make_table, print_line
from game.cli.output import print_json
from game.cli.progress import make_progress_bar
from game.cli.training import list_watch_arguments
from game.core.errors import ArenaError
from game.core.formatting import format_count
from game.core.options import Options
from game.core.spec import GameSpec
from game.records.export import write_csv_rows
from game.records.names import sanitize_text
from game.runtime.files import check_writable
from game.runtime.shell_quoting import format_command
from game.services.sweeps import SweepProgress

_MAX_CURVE_TABLE_RUNS = 30  # with more, only the final scores are printed
_CURVE_COLUMN_COUNT = 4


def follow_sweep(name: str, run_jobs: Callable[[Callable[[SweepProgress], None]], None]) -> int:
    """Call `run_jobs` with a progress bar and a line for each run. Return the failure count."""
    ended_runs: list[SweepProgress] = []
    with make_progress_bar(TaskProgressColumn(), TimeRemainingColumn()) as bar:
        task = bar.add_task(f"Sweep {name}", total=None)

        def print_status(text: str) -> None:
            bar.console.print(sanitize_text(text), soft_wrap=True)

        def report_progress(progress: SweepProgress) -> None:
            if bar.tasks[0].total is None and progress.previous_run_count:
                print_status(
                    f"{progress.previous_run_count:,} of {progress.run_count:,} runs "
                    "have finished already."
                )
            total = progress.run_count - progress.previous_run_count
            bar.update(task, completed=progress.new_run_count, total=total)
            if progress.ended_run:
                if all(progress.tracebacks != other.tracebacks for other in ended_runs):
                    for traceback in progress.tracebacks:
                        bar.console.print(traceback, soft_wrap=True)
                ended_runs.append(progress)
                number = progress.previous_run_count + len(ended_runs)
                result = f"failed: {progress.error_message}" if progress.error_message else "done"
                print_status(f"{number}/{progress.run_count} {progress.ended_run} {result}")

        try:
            run_jobs(report_progress)
        except KeyboardInterrupt:
            print_status("Stopped. The finished runs are saved: repeat the command to resume.")
            raise
    return sum(bool(progress.error_message) for progress in ended_runs)


def print_sweep_result(
    spec: GameSpec, experiment: Experiment, typed_options: Options, failure_count: int
) -> None:
    """Print the summary and the next commands. Raise ArenaError if `failure_count` is positive."""
    _print_summary(experiment)
    highest = experiment.ranking[0]
    name, run = max(highest.runs.items(), key=lambda item: item[1].checkpoints[-1].score)
    commands = {
        "Curves:": ("arena", "curves", experiment.name),
        "Watch one:": list_watch_arguments(
            spec, name, run.rules, {**typed_options, **highest.varied_values}
        ),
    }
    for label, arguments in commands.items():
        make_console().print(f"{label:<11}{format_command(*arguments)}", soft_wrap=True)
    if failure_count:
        raise ArenaError(f"{format_count(failure_count, 'run')} failed. The others are saved.")


def check_output_files(csv: Path | None, plot: Path | None, overwrite: bool) -> None:
    """Raise ArenaError before either file is written, if one of them cannot be."""
    if csv and plot and csv.resolve() == plot.resolve():
        raise ArenaError(f"--csv and --plot both name {csv}. Give two files.")
    for path in filter(None, (csv, plot)):
        check_writable(path, overwrite)


def show_curves(
    experiment: Experiment, as_json: bool, csv: Path | None, plot: Path | None, overwrite: bool
) -> None:
    """Write `csv` and print the report. The caller has written `plot`."""
    if csv:
        write_csv_rows(csv, experiment.list_csv_rows(), overwrite)
    if as_json:
        return print_json(serialize_experiment(experiment))
    if len(experiment.runs) <= _MAX_CURVE_TABLE_RUNS:
        for configuration in experiment.configurations:
            if configuration.mean_curve:
                make_console().print(_make_curve_table(experiment, configuration))
    _print_summary(experiment)
    for path in filter(None, (plot, csv)):
        print_line(f"Saved {path}.")
    return None


def _print_summary(experiment: Experiment) -> None:
    make_console().print(_make_final_score_table(experiment))
    for sentence in (*summarize_experiment(experiment), *list_caveats(experiment)):
        print_line(sentence)


def _make_final_score_table(experiment: Experiment) -> Table:
    """A label has no column where it would only repeat the varied values."""
    numeric_columns = ("Seeds", "Mean", "95% interval")
    keys = experiment.varied_keys
    has_labels = not all(group.is_labelled_by_values for group in experiment.configurations)
    table = make_table(
        *["Name"] * has_labels,
        *map(sanitize_text, keys),
        *numeric_columns,
        "Each seed",
        title=f"Final validation scores in {sanitize_text(experiment.game_id)}",
        numeric_columns=numeric_columns,
    )
    for group in experiment.configurations:
        scores = group.final_scores
        texts = [*[group.label] * has_labels, *(str(group.varied_values[key]) for key in keys)]
        table.add_row(
            *map(sanitize_text, texts),
            str(len(scores)),
            experiment.format_score(fmean(scores)) if scores else "",
            experiment.format_interval(compute_mean_interval(scores)),
            "  ".join(map(experiment.format_score, scores)),
        )
    return table


def _make_curve_table(experiment: Experiment, configuration: Configuration) -> Table:
    points = _select_points(configuration.mean_curve)
    columns = tuple(f"{point.step_count:,} steps" for point in points)
    title = sanitize_text(configuration.label)
    table = make_table("Seed", *columns, title=title, numeric_columns=columns)
    for index, run in enumerate(configuration.runs.values()):
        table.add_row(str(run.seed), *(experiment.format_score(p.scores[index]) for p in points))
    if len(configuration.runs) > 1:
        table.add_row("Mean", *(experiment.format_score(p.mean) for p in points), style="bold")
        table.add_row("95%", *(experiment.format_interval(p.interval) for p in points))
    return table


def _select_points(curve: Sequence[MeanPoint]) -> list[MeanPoint]:
    """Return the points nearest to the last one's step count and to its successive thirds."""
    step_counts = np.array([point.step_count for point in curve])
    targets = step_counts[-1] / 3.0 ** np.arange(_CURVE_COLUMN_COUNT)
    return [curve[i] for i in sorted({np.abs(step_counts - target).argmin() for target in targets})]
