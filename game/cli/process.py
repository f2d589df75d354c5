"""Runs a command as a process: its signals, error messages and exit status."""

import io
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NoReturn

import typer

from game.cli.parsing import enable_strict_parsing
from game.core.errors import ArenaError


def run_app(app: typer.Typer) -> NoReturn:
    """Run the command in `sys.argv`. A usage error gets one line on stderr and exit status 2."""
    enable_strict_parsing(app)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a pipe's encoding may lack characters
    try:
        with _exit_on_termination():
            sys.exit(app(prog_name="arena", standalone_mode=False))
    except typer.TyperException as error:
        message = f"{error.format_message()} See `arena --help`."
    except ArenaError as error:
        for note in getattr(error, "__notes__", ()):  # a bot's traceback
            print(note, file=sys.stderr)
        message = str(error)
    print("arena:", *message.splitlines(), file=sys.stderr)
    sys.exit(2)


@contextmanager
def _exit_on_termination() -> Iterator[None]:
    """Raise SystemExit on SIGTERM and SIGHUP, to stop workers and delete temporary files."""

    def raise_exit(signal_number: int, frame: object) -> None:
        signal.signal(signal_number, signal.SIG_DFL)  # a second signal does not wait for cleanup
        sys.exit(128 + signal_number)

    with ExitStack() as cleanup:
        for number in signal.Signals:
            if number.name in ("SIGTERM", "SIGHUP") and signal.getsignal(number) == signal.SIG_DFL:
                cleanup.callback(signal.signal, number, signal.signal(number, raise_exit))
        yield
