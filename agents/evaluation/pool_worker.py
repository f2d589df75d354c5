"""The main module of a `ProcessPool`'s child process."""

import gc

from agents.evaluation.pool_task import call_task
from game.runtime.ipc import ParentConnection


def serve_tasks() -> None:
    """Run the parent's tasks until it exits."""
    parent = ParentConnection()
    gc.set_threshold(50_000)  # imports make many objects but little garbage
    while True:
        result = call_task(parent.inbox.get(), lambda value: parent.send(("progress", value)))
        parent.send(("result", result))


if __name__ == "__main__":
    serve_tasks()
