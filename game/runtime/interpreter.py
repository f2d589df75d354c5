"""Runs a kernel as plain Python, so that a person can play while a worker compiles it.

Compiled code widens every integer that it loads to 64 bits, whereas NumPy's scalars keep their
width and overflow. So an interpreted kernel sees its arrays through proxies that return Python
numbers.
"""

from collections.abc import Iterator
from functools import cache
from types import FunctionType, ModuleType
from typing import Any

import numpy as np


def interpret_call(kernel: Any, *arguments: Any) -> Any:
    """Return `kernel(*arguments)`, without compiling."""
    with np.errstate(over="ignore"):  # uint64 arithmetic wraps around, as in compiled code
        return _rebind_function(kernel.py_func)(*map(_wrap_value, arguments))


@cache
def _rebind_function(function: FunctionType) -> FunctionType:
    """Return a copy of `function` whose global arrays and callees are interpreted too."""
    namespace = {
        name: _wrap_global(function.__globals__[name])
        for name in function.__code__.co_names
        if name in function.__globals__
    }
    return FunctionType(function.__code__, namespace, argdefs=function.__defaults__)


def _wrap_global(value: Any) -> Any:
    if isinstance(value, ModuleType):
        return _ModuleProxy(value)
    if hasattr(value, "py_func"):
        return _rebind_function(value.py_func)
    return _ArrayProxy(value) if isinstance(value, np.ndarray) else value


def _wrap_value(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return _ArrayProxy(value)
    if isinstance(value, np.void):
        return _RecordProxy(value)
    return value.item() if isinstance(value, np.generic) else value


class _ModuleProxy:
    def __init__(self, module: ModuleType) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, value := _wrap_global(getattr(self._module, name)))
        return value


class _ArrayProxy:
    __slots__ = ("_array", "shape")

    def __init__(self, array: np.ndarray) -> None:
        self._array, self.shape = array, array.shape

    def __len__(self) -> int:
        return len(self._array)

    def __iter__(self) -> Iterator[Any]:
        return map(_wrap_value, self._array)

    def __getitem__(self, index: Any) -> Any:
        return _wrap_value(self._array[index])

    def __setitem__(self, index: Any, value: Any) -> None:
        self._array[index] = value


class _RecordProxy:
    __slots__ = ("_record",)

    def __init__(self, record: np.void) -> None:
        object.__setattr__(self, "_record", record)

    def __getattr__(self, name: str) -> Any:
        return _wrap_value(self._record[name])

    def __setattr__(self, name: str, value: Any) -> None:
        self._record[name] = value
