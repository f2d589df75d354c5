"""Converts Gymnasium spaces to and from the JSON in a card, and formats them for messages."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Space, Tuple

from game.core.errors import ArenaError

MAX_SPACE_SIZE = 5_000_000
_BOUND_TOLERANCE = 1e-3  # Gym and Gymnasium round some bounds differently


def encode_space(space: Space) -> dict[str, Any]:
    match space:
        case Box():
            low, high = (
                bound.flat[0].item() if bound.min() == bound.max() else bound.ravel().tolist()
                for bound in (space.low, space.high)
            )
            fields = {"low": low, "high": high, "shape": [*space.shape], "dtype": str(space.dtype)}
            return {"type": "Box", **fields}
        case Discrete():
            return {"type": "Discrete", "n": int(space.n), "start": int(space.start)}
        case MultiDiscrete():
            return {
                "type": "MultiDiscrete",
                "n": space.nvec.tolist(),
                "start": space.start.tolist(),
            }
        case MultiBinary():
            return {"type": "MultiBinary", "shape": [*space.shape]}
        case Dict():
            return {"type": "Dict", "items": [[key, encode_space(space[key])] for key in space]}
        case Tuple():
            return {"type": "Tuple", "items": [*map(encode_space, space)]}
    raise ArenaError(f"An agent cannot have the space {space!s:.80}. Convert it with a wrapper.")


def count_elements(shape: Iterable[Any]) -> int:
    """Return the size of an untrusted `shape`, or raise if it is not one that NumPy allows.

    `math.prod` alone would repeat a string or a list that stands in for a length.
    """
    return np.broadcast_to(False, tuple(shape)).size


def decode_space(fields: dict[str, Any]) -> Space:
    if _count_space_elements(fields) > MAX_SPACE_SIZE:
        raise ValueError(f"the space has more than {MAX_SPACE_SIZE} elements")
    shape = tuple(fields.get("shape", ()))
    match fields["type"]:
        case "Box":
            dtype = np.dtype(fields["dtype"])
            low, high = (np.resize(np.array(fields[key], dtype), shape) for key in ("low", "high"))
            return Box(low, high, shape, dtype.type)
        case "Discrete":
            return Discrete(fields["n"], start=fields["start"])
        case "MultiDiscrete":
            return MultiDiscrete(fields["n"], start=fields["start"])
        case "MultiBinary":
            return MultiBinary(shape[0] if len(shape) == 1 else shape)
        case "Dict":
            return Dict([(key, decode_space(item)) for key, item in fields["items"]])
        case "Tuple":
            return Tuple(map(decode_space, fields["items"]))
    raise ValueError(f"unknown space type {fields['type']!r}")


def _count_space_elements(fields: dict[str, Any]) -> int:
    if fields["type"] == "Dict":
        return sum(_count_space_elements(item) for _, item in fields["items"])
    if fields["type"] == "Tuple":
        return sum(map(_count_space_elements, fields["items"]))
    return count_elements(fields.get("shape", ()))


def is_same_space(actual: Space, expected: Space | None) -> bool:
    if not (isinstance(actual, Box) and isinstance(expected, Box)):
        return actual == expected
    if (actual.shape, actual.dtype) != (expected.shape, expected.dtype):
        return False
    # Some envs declare the largest float32 where others declare infinity.
    actual_bounds, expected_bounds = (
        np.array([space.low, space.high], float).clip(-1e38, 1e38) for space in (actual, expected)
    )
    return np.allclose(actual_bounds, expected_bounds, rtol=_BOUND_TOLERANCE, atol=0)


def format_space(space: Space) -> str:
    """Return `space` on one short line."""
    if isinstance(space, Dict):
        return f"Dict({', '.join(f'{key}: {format_space(space[key])}' for key in space)})"
    if not isinstance(space, Box):
        return " ".join(str(space).split())[:120]
    low, high = map(_format_bound, (space.low, space.high))
    return f"Box({low}, {high}, {space.shape}, {space.dtype})"


def _format_bound(bound: np.ndarray) -> str:
    if bound.min() == bound.max():
        return f"{bound.min():g}"
    values = [f"{value:.4g}" for value in bound.flat[:6]] + ["..."] * (bound.size > 6)
    return f"[{' '.join(values)}]"
