"""Reads the arrays and spaces in SB3's pickles, without importing or calling anything they name."""

import io
import math
import pickle
import re
from collections import OrderedDict
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Space

from agents.importers.torch_file import validate_memo_indices
from agents.specs.spaces import MAX_SPACE_SIZE
from game.core.errors import ArenaError


class Record:
    """Replaces a class or function in a pickle, and only stores what the pickle passes to it."""

    class_name = ""
    arguments: tuple[Any, ...] = ()
    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def _discard_items(self, *items: Any) -> None:
        """Accept the items of a pickled container, such as a deque."""

    __setitem__ = append = extend = _discard_items


class _RecordUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("collections", "OrderedDict"):
            return OrderedDict
        return type("Record", (Record,), {"class_name": name})


def read_records(content: bytes) -> Any:
    """Return the pickle `content`, with a `Record` for each object that is not a builtin."""
    validate_memo_indices(content)
    return _RecordUnpickler(io.BytesIO(content)).load()


def convert_array(value: Any) -> np.ndarray:
    """Return the array that a number, or the record of a NumPy array or scalar, holds."""
    if isinstance(value, int | float):
        return np.array(value)
    match value.class_name:
        case "_reconstruct":
            _, shape, dtype, is_fortran, buffer = value.state
            order: Any = "F" if is_fortran else "C"
        case "_frombuffer":
            buffer, dtype, shape, order = value.arguments
        case "scalar":
            (dtype, buffer), shape, order = value.arguments, (), "C"
        case _:
            raise TypeError(f"{value.class_name} is not an array")
    if not re.fullmatch(r"[biuf][1248]", dtype.arguments[0]):
        raise TypeError(f"dtype {dtype.arguments[0]} is not numeric")
    array = np.frombuffer(buffer, dtype.state[1] + dtype.arguments[0])
    return array.reshape(shape, order=order).copy()


def convert_space(record: Record) -> Space:
    """Return the space that the record of a Gym or Gymnasium space holds."""
    fields = record.state
    match record.class_name:
        case "Box":
            low, high = convert_array(fields["low"]), convert_array(fields["high"])
            if low.dtype.kind == "f":  # Gym wrote the largest float32 for infinity
                low, high = np.where(low < -1e38, -np.inf, low), np.where(high > 1e38, np.inf, high)
            return Box(low, high, low.shape, low.dtype.type)
        case "Discrete":
            size, start = convert_array(fields["n"]), convert_array(fields.get("start", 0))
            return Discrete(int(size), start=int(start))
        case "MultiDiscrete":
            starts = convert_array(fields["start"]) if "start" in fields else None
            return MultiDiscrete(convert_array(fields["nvec"]), start=starts)
        case "MultiBinary":
            shape = [int(convert_array(size)) for size in fields.get("_shape") or fields["shape"]]
            if math.prod(shape) > MAX_SPACE_SIZE:
                raise OverflowError(f"shape {shape}")
            return MultiBinary(shape[0] if len(shape) == 1 else shape)
        case "Dict":
            return Dict([(key, convert_space(item)) for key, item in fields["spaces"].items()])
    raise ArenaError(f"its space is a {record.class_name!r:.60}, not one of Gymnasium's")
