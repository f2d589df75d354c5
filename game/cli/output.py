"""Reserves stdout for a command's results, so that users' `print` calls cannot corrupt them."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from contextvars import ContextVar
from typing import TextIO

_reserved_stdout: ContextVar[TextIO] = ContextVar("reserved_stdout")


@contextmanager
def reserve_stdout() -> Iterator[None]:
    """Redirect `sys.stdout` to stderr. `get_stdout` returns the original stream."""
    with _reserved_stdout.set(get_stdout()), redirect_stdout(sys.stderr):
        yield


def get_stdout() -> TextIO:
    return _reserved_stdout.get(sys.stdout)


def print_json(value: object) -> None:
    print(json.dumps(value), file=get_stdout())
