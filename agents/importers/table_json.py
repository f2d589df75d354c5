"""Parses a Q-table that `json.dump` or `DataFrame.to_json` wrote."""

import json
from typing import Any

import numpy as np

from agents.importers.table_parsing import (
    Table,
    TableError,
    collect_unique,
    group_by_state,
    parse_state,
)


def load_document(text: str) -> Any:
    """Return the table in `text`, as nested lists or a dict."""
    try:
        document = _unwrap_table(json.loads(text, object_pairs_hook=collect_unique))
    except TableError:
        raise
    except (ValueError, RecursionError) as error:
        raise TableError(f"is not valid JSON ({error})") from None
    if isinstance(document, list) and any(isinstance(row, dict) for row in document):
        return {str(index): row for index, row in enumerate(document)}  # orient="records"
    if not document or not isinstance(document, list | dict):
        raise TableError("holds no list or dict of Q-values")
    return document


def parse_document(document: Any, action_count: int | None = None) -> Table:
    """`action_count` identifies a document whose outer keys are the actions."""
    if not isinstance(document, dict):
        return _convert_numbers(document)
    if all(isinstance(row, list) for row in document.values()):
        values = _convert_numbers([*document.values()], ndim=2).tolist()
        return collect_unique(zip(map(parse_state, document), values, strict=True))
    pairs = []
    is_transposed = action_count and _is_keyed_by_action(document, action_count)
    for outer_key, row in document.items():
        outer = parse_state(outer_key)
        for inner_key, value in row.items() if isinstance(row, dict) else [(None, row)]:
            inner = () if inner_key is None else parse_state(inner_key)
            key = inner + outer if is_transposed else outer + inner
            pairs.append((key, _convert_numbers(value, ndim=0).item()))
    return group_by_state(collect_unique(pairs))


def _unwrap_table(document: Any) -> Any:
    """Return the table in a document such as {"q_table": [...], "epsilon": 0.1}."""
    if not isinstance(document, dict):
        return document
    if document.keys() == {"columns", "index", "data"}:  # pandas' orient="split"
        index, data = document["index"], document["data"]
        if isinstance(index, list) and isinstance(data, list) and len(index) == len(data):
            return collect_unique(zip(map(str, index), data, strict=True))
    if not document or not all(key.isidentifier() for key in document):
        return document
    names = [key for key, value in document.items() if isinstance(value, list | dict)]
    if len(names) > 1:
        names = [name for name in names if name.lower().startswith("q")] or names
    if len(names) != 1:
        raise TableError(f"has the keys {[*document]!s:.80}. Save only the table")
    return document[names[0]]


def _is_keyed_by_action(document: dict[str, Any], action_count: int) -> bool:
    """Return whether `document` is {action: {state: value}}, as `DataFrame.to_json` writes."""
    action_keys = set(map(str, range(action_count)))
    rows = list(document.values())
    if document.keys() != action_keys or not all(isinstance(row, dict) for row in rows):
        return False
    if all(row.keys() <= action_keys for row in rows):
        raise TableError(
            "is ambiguous: its outer and its inner keys could both be the actions. "
            "Save each state's values as a list"
        )
    return True


def _convert_numbers(value: Any, ndim: int | None = None) -> np.ndarray:
    try:
        array = np.array(value)
    except ValueError:
        raise TableError("has rows of different lengths") from None
    if array.dtype.kind not in "fiu" or ndim not in (None, array.ndim):
        raise TableError(f"has {json.dumps(value):.40} where Q-values are expected")
    return array.astype(np.float64)
