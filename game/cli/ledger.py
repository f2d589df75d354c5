"""Opens the ledger for a command."""

from collections.abc import Iterator
from contextlib import contextmanager

from game.cli.console import print_warning
from game.records.ledger import Ledger


@contextmanager
def open_ledger() -> Iterator[Ledger]:
    """Yield the user's ledger, and afterwards print a warning if it had to be salvaged."""
    ledger = Ledger()
    try:
        yield ledger
    finally:
        if notice := ledger.pop_notice():
            print_warning(notice)
