"""The types and parsing functions that the Q-table formats share."""

import re
from collections.abc import Iterable

import numpy as np

type State = tuple[int, ...]
# An array indexed by a state's features and then the action, or each listed state's row.
type Table = np.ndarray | dict[State, list[float]]

_NUMPY_SYNTAX = re.compile(r"np\.(?:u?int|float)\d+|np\.|array|dtype=\w+")
_BOOLEANS = {"false": "0", "true": "1"}


class TableError(ValueError):
    """Its message is a predicate, whose subject is the file."""


def split_key(text: str) -> list[str]:
    return re.findall(r"[^\s,;_|()\[\]]+", _NUMPY_SYNTAX.sub("", text).lower())


def parse_state(text: str) -> State:
    """Parse a state as `str` prints it: 7, (14, 10, False), [1 0 1] or 14_10_0."""
    tokens = split_key(text)
    numbers = [parse_float(_BOOLEANS.get(token, token)) for token in tokens]
    state = tuple(int(n) for n in numbers if n is not None and n.is_integer() and abs(n) < 2**53)
    if not tokens or len(state) < len(tokens):
        raise TableError(f"has the key {text!r:.40}, which is not an integer or a tuple of them")
    return state


def parse_float(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def collect_unique[Key, Value](pairs: Iterable[tuple[Key, Value]]) -> dict[Key, Value]:
    collected: dict[Key, Value] = {}
    for key, value in pairs:
        if key in collected:
            raise TableError(f"lists the key {key!r:.40} twice")
        collected[key] = value
    return collected


def group_by_state(values: dict[State, float]) -> dict[State, list[float]]:
    """Convert values keyed by (*state, action) to rows. An absent pair has the value 0."""
    actions = {key[-1] for key in values}
    if any(len(key) < 2 for key in values):
        raise TableError("has one number for each state, but a Q-table has one for each action")
    if not actions or actions != set(range(len(actions))):
        raise TableError(f"has the actions {sorted(actions)!s:.40}, which must count from 0")
    rows: dict[State, list[float]] = {}
    for key, value in values.items():
        rows.setdefault(key[:-1], [0.0] * len(actions))[key[-1]] = value
    return rows
