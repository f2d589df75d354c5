"""Progress bars. `rich.progress` is slow to import, so they are separate from `console`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from rich import progress

from game.cli.console import make_console


def make_progress_bar(*extra_columns: progress.ProgressColumn) -> progress.Progress:
    """Return a transient progress bar on stderr, which is disabled outside a terminal."""
    error_console = make_console(stderr=True)
    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        *extra_columns,
        console=error_console,
        transient=True,
        disable=not error_console.is_terminal,
    )


@contextmanager
def track_progress(description: str) -> Iterator[Callable[[int, int], None]]:
    """Display a progress bar, and yield its callback `on_progress(completed, total)`."""
    with make_progress_bar(progress.MofNCompleteColumn(), progress.TimeRemainingColumn()) as bar:
        task = bar.add_task(description, total=None)
        yield lambda completed, total: bar.update(task, completed=completed, total=total)


@contextmanager
def track_games(game_count: int) -> Iterator[Callable[[int], None]]:
    """Display a progress bar, and yield a callback that adds a number of finished games."""
    with make_progress_bar(progress.MofNCompleteColumn(), progress.TimeRemainingColumn()) as bar:
        yield partial(bar.advance, bar.add_task("Playing", total=game_count))
