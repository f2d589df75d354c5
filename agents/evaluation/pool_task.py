"""A task of a `ProcessPool`, and its failure."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from game.core.errors import ArenaError

type FractionCallback = Callable[[float], None]
type Task = Callable[[FractionCallback], Any]  # it must be picklable


@dataclass(frozen=True)
class TaskFailure:
    """Takes the place of a failed task's result."""

    message: str
    tracebacks: tuple[str, ...] = ()


def call_task(task: Task, on_progress: FractionCallback) -> Any:
    """Run `task` in this process, and return its result or a TaskFailure."""
    try:
        return task(on_progress)
    except ArenaError as error:
        return TaskFailure(str(error), tuple(getattr(error, "__notes__", ())))
    except Exception as error:
        return TaskFailure(f"{type(error).__name__}: {error!s:.200}", (traceback.format_exc(),))
