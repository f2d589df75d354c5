"""Compiles kernels in a child process, because Numba holds the GIL and would stall the window."""

import gc
import pickle
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from game.runtime.ipc import ChildProcess, ConnectionClosed, ParentConnection
from game.runtime.jit_context import cache_miss_handler

worker_active = threading.Event()


@contextmanager
def compile_in_worker() -> Iterator[None]:
    """Within the block, wait for a child process to compile each kernel that is not cached.

    If the child fails, or cannot write the cache, this process compiles the kernel itself.
    """
    child: ChildProcess | None = None

    def fill_cache(kernel: Any, signature: Any) -> None:
        nonlocal child
        worker_active.set()
        child = child or ChildProcess(__name__)
        with suppress(pickle.PicklingError):  # the child could not import the kernel
            child.send(pickle.dumps((kernel, signature)))
            if isinstance(child.receive(timeout=None), ConnectionClosed):
                cache_miss_handler.set(None)

    try:
        with cache_miss_handler.set(fill_cache):
            yield
    finally:
        if child:
            worker_active.clear()
            child.kill()


def main() -> None:
    gc.set_threshold(50_000)  # compilation makes many objects but little garbage
    parent = ParentConnection()
    while True:
        request = parent.inbox.get()
        with suppress(Exception):  # it recurs in the parent, which reports it
            kernel, signature = pickle.loads(request)
            kernel.compile(signature)
        parent.send("done")


if __name__ == "__main__":
    main()
