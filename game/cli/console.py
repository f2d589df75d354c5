"""Tables and lines that never interpret users' text as markup."""

from rich import box
from rich.console import Console
from rich.table import Table

from game.cli.output import get_stdout
from game.core.errors import ArenaError
from game.records.names import sanitize_text

KIND_LABELS = {"human": "person", "agent": "agent"}
KIND_STYLES = {"human": "#3d9be9", "agent": "#d9861a"}


def make_console(*, stderr: bool = False) -> Console:
    file = None if stderr else get_stdout()
    console = Console(file=file, stderr=stderr, markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 200  # a pipe or a file needs no line wrapping
    return console


def make_table(
    *columns: str, title: str | None = None, numeric_columns: tuple[str, ...] = ()
) -> Table:
    """Return an empty table whose `numeric_columns` are right-aligned."""
    table = Table(title=title, title_justify="left", title_style="bold", box=box.SIMPLE_HEAD)
    for column in columns:
        table.add_column(
            column, justify="right" if column in numeric_columns else "left", overflow="fold"
        )
    return table


def print_line(line: str) -> None:
    make_console().print(sanitize_text(line), soft_wrap=True)


def print_warning(line: str) -> None:
    make_console(stderr=True).print("arena:", sanitize_text(line), soft_wrap=True)


def require_confirmation(question: str, confirmed: bool) -> None:
    try:
        confirmed = confirmed or input(f"{question} [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        print()
    if not confirmed:
        raise ArenaError("Nothing was changed. Answer y, or add --yes.")
