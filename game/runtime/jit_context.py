"""How the current thread obtains a kernel's missing machine code. This imports no Numba."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

# If true, an `interpretable` kernel runs as plain Python until another thread has loaded it.
is_interpreting = ContextVar("is_interpreting", default=False)
# If set, it is called with a kernel and a signature that is not cached, and may fill the cache.
cache_miss_handler = ContextVar[Callable[[Any, Any], None] | None]("cache_miss", default=None)
