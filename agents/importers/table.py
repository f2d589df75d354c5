"""Matches a Q-table to a game's states and actions."""

import math
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Space, Tuple

from agents.importers.matching import find_match
from agents.importers.request import ImportRequest
from agents.importers.table_file import TableFile, open_table
from agents.importers.table_parsing import Table, TableError
from agents.policies.table import TablePolicy
from game.core.errors import ArenaError

type FeatureRanges = list[range | None]  # None if the space does not list a feature's values


def convert_table(request: ImportRequest) -> TablePolicy:
    try:
        return _convert_table(request)
    except TableError as error:
        raise ArenaError(f"{request.path} {error}.") from None


def _convert_table(request: ImportRequest) -> TablePolicy:
    file = open_table(request.path)
    matcher = _TableMatcher(file)
    try:
        match = find_match(
            request, matcher.accept_observation, matcher.accept_action, file.description
        )
    except ArenaError:
        if matcher.parse_error:
            raise matcher.parse_error from None
        raise
    values, states = matcher.arrays
    if np.isnan(values).any():
        raise TableError("contains NaN, so it has no greedy action. Replace it, such as by 0")
    card = match.create_card(
        policy_type="table", outputs="value", about=f"Imported from {request.path.name}, a Q-table."
    )
    return TablePolicy(card, values, states)


class _TableMatcher:
    """The predicates of `find_match`. They share state, because parsing needs both spaces."""

    def __init__(self, file: TableFile) -> None:
        self._file = file
        self._ranges: FeatureRanges = []
        self._has_parsed = False
        self._failed_counts: set[tuple[int, int]] = set()  # hundreds of options give the same ones
        self.parse_error: TableError | None = None  # under the first spaces that could fit
        self.arrays: tuple[np.ndarray, np.ndarray | None]  # values and states, once accepted

    def accept_observation(self, space: Space) -> bool:
        self._ranges = _list_feature_ranges(space)
        may_be_flat = None not in self._ranges
        return bool(self._ranges) and (
            may_be_flat or len(self._ranges) <= self._file.max_feature_count
        )

    def accept_action(self, space: Space) -> bool:
        if not isinstance(space, Discrete):
            return False
        if (counts := (len(self._ranges), int(space.n))) in self._failed_counts:
            return False
        is_first_parse, self._has_parsed = not self._has_parsed, True
        try:
            table = self._file.parse(*counts)
        except TableError as error:
            self._failed_counts.add(counts)
            if is_first_parse:
                self.parse_error = error
            return False
        arrays = _fit_table(table, self._ranges)
        if arrays is None or arrays[0].shape[-1] != space.n:
            return False
        self.arrays = arrays
        return True


def _fit_table(table: Table, ranges: FeatureRanges) -> tuple[np.ndarray, np.ndarray | None] | None:
    """Return the `values` and `states` of a TablePolicy, or None if `table` has other states."""
    if isinstance(table, dict):
        fits = all(
            len(state) == len(ranges)
            and all(
                values is None or value in values
                for value, values in zip(state, ranges, strict=True)
            )
            for state in table
        )
        return (np.array([*table.values()]), np.array([*table], np.int64)) if fits else None
    known_ranges = [values for values in ranges if values is not None]
    if len(known_ranges) < len(ranges):
        return (table, None) if table.ndim == len(ranges) + 1 else None
    sizes = tuple(map(len, known_ranges))
    if table.shape[:-1] not in (sizes, (math.prod(sizes),)):
        return None
    if any(starts := [values.start for values in known_ranges]):
        states = np.indices(sizes).reshape(len(sizes), -1).T + starts
        return table.reshape(len(states), -1), np.ascontiguousarray(states)
    return table.reshape(*sizes, -1), None


def _list_feature_ranges(space: Any) -> FeatureRanges:
    """Return the values of each number in `list_features`, or [] for a space without numbers."""
    match space:
        case Discrete() | MultiDiscrete():
            sizes = space.n if isinstance(space, Discrete) else space.nvec
            pairs = zip(np.ravel(space.start), np.ravel(sizes), strict=True)
            return [range(start, start + size) for start, size in pairs]
        case MultiBinary():
            return [range(2)] * math.prod(space.shape)
        case Box():
            return [None] * math.prod(space.shape)
        case Tuple() | Dict():
            subspaces = space.values() if isinstance(space, Dict) else space
            parts = [_list_feature_ranges(subspace) for subspace in subspaces]
            return [values for part in parts for values in part] if all(parts) else []
    return []
