"""The decorators that compile functions with Numba, on their first call."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, cast

from numba import types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from game.runtime.callee import CalleeDispatcher
from game.runtime.interpreter import interpret_call
from game.runtime.jit_context import cache_miss_handler, is_interpreting
from game.runtime.kernel_cache import KernelCache

# One element of a structured array, whose fields compiled code reads by name.
Record = Any
_OPTIONS = {"nopython": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def jit[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that allocates no arrays.

    Reference counting is off, so passing a row of a batch to a callee has no overhead.
    """
    return cast(Function, Kernel(function, _nrt=False))


def jit_inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile like `jit`, and inline the function into its callers."""
    return cast(Function, Kernel(function, _nrt=False, forceinline=True))


def jit_allocating[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that allocates arrays. `jit` functions cannot call it."""
    return cast(Function, Kernel(function))


def interpretable[Function: Callable[..., Any]](kernel: Function) -> Function:
    """Let the window run `kernel` as plain Python until it is compiled.

    It and its callees must be fast enough for one board, and must not use signed overflow, `~` on
    a bool, float32 arithmetic or intrinsics.
    """
    cast(Kernel, kernel).is_interpretable = True
    return kernel


class Kernel(CPUDispatcher):
    """A compiled function. Only the signatures that Python calls have cached machine code.

    A kernel may call itself, but two kernels may not call each other.
    """

    is_interpretable = False

    def __init__(self, function: Any, **options: bool) -> None:
        super().__init__(function, targetoptions=_OPTIONS | options)
        if not function.__closure__:  # the cache key does not cover captured values
            self._cache = KernelCache(function)

    def __reduce__(self) -> str:
        return self.__qualname__  # pickled by name, like a function

    def compile(self, signature: Any) -> Callable[..., Any]:
        """Return the entry point for `signature`, from the cache if possible."""
        handle_miss = cache_miss_handler.get()
        # Under the lock, this kernel is the recursive callee of one that this process compiles.
        if (
            handle_miss
            and isinstance(self._cache, KernelCache)
            and not global_compiler_lock.is_locked()
            and not self._cache.has_overload(signature, self.targetctx)
        ):
            handle_miss(self, signature)
        return super().compile(signature)

    @cached_property
    def _callee(self) -> CPUDispatcher:
        # Numba resolves a recursive call through machine code.
        is_recursive = self.__name__ in self.__code__.co_names
        return self if is_recursive else CalleeDispatcher(self.py_func, self.targetoptions)

    @property
    def _numba_type_(self) -> types.Dispatcher:
        """The type through which compiled code calls this function."""
        return types.Dispatcher(self._callee)

    def _compile_for_args(self, *args: Any) -> Callable[..., Any]:
        """Return the function to call. Numba calls this if no loaded signature matches `args`."""
        if self.is_interpretable and is_interpreting.get():
            return partial(interpret_call, self)
        return super()._compile_for_args(*args)
