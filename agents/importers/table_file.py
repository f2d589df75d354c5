"""Opens a Q-table in a .npy, .csv or .json file, without unpickling anything."""

import codecs
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from agents.importers import table_csv, table_json
from agents.importers.table_parsing import Table, TableError, split_key
from game.core.errors import ArenaError

MAX_VALUE_COUNT = 20_000_000
MAX_TEXT_BYTES = 20_000_000


class TableFile(NamedTuple):
    # Takes the numbers of state features and of actions, which determine a text table's layout.
    parse: Callable[[int, int], Table]
    description: str  # of its shape, for error messages
    max_feature_count: int  # that any layout can give, unless the table is flat


def open_table(path: Path) -> TableFile:
    openers = {".npy": _open_array, ".csv": _open_csv, ".json": _open_json}
    try:
        return openers[path.suffix.lower()](path)
    except OSError as error:
        raise ArenaError(f"Cannot read {path}: {error.strerror or error}.") from None


def _open_array(path: Path) -> TableFile:
    array = _read_array(path)
    return TableFile(lambda *counts: array, _describe_table(array), array.ndim - 1)


def _open_csv(path: Path) -> TableFile:
    header, rows = table_csv.split_table(_read_text(path))
    return TableFile(
        cache(partial(table_csv.parse_rows, header, rows)),
        f"a table of {len(rows):,} rows and {len(rows[0])} columns",
        sum(len(split_key(cell)) for cell in rows[0]),
    )


def _open_json(path: Path) -> TableFile:
    document = table_json.load_document(_read_text(path))
    parse = cache(partial(table_json.parse_document, document))
    try:
        table = parse()
    except TableError:
        table = parse(len(document))  # it may be keyed by action
    key_length = table.ndim - 1 if isinstance(table, np.ndarray) else max(map(len, table))
    return TableFile(
        lambda _, action_count: parse(action_count), _describe_table(table), key_length
    )


def _describe_table(table: Table) -> str:
    if isinstance(table, np.ndarray):
        return f"a Q-table of shape {table.shape}"
    state = max(table)
    return (
        f"a Q-table of {len(table[state])} actions for {len(table):,} states, "
        f"such as {state if len(state) > 1 else state[0]!s:.60}"
    )


def _read_array(path: Path) -> np.ndarray:
    try:
        array = np.lib.format.open_memmap(path, "r")  # never unpickles, and allocates nothing
    except OSError:
        raise
    except Exception as error:  # the header is Python source, whose parser raises many types
        if "Python objects" not in str(error):
            raise TableError("is damaged or was not written by np.save") from None
        raise TableError(
            "holds pickled Python objects, which are never loaded. Save a dict as JSON: "
            "json.dump({str(state): list(map(float, row)) for state, row in Q.items()}, file)"
        ) from None
    if array.dtype.kind not in "fiub":
        raise TableError(f"has the dtype {array.dtype}, but Q-values are real numbers")
    if array.size > MAX_VALUE_COUNT:
        raise TableError(f"is too large: the limit is {MAX_VALUE_COUNT:,} values")
    return np.array(array, np.float64, order="C")


def _read_text(path: Path) -> str:
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise TableError(f"is too large: the limit for text is {MAX_TEXT_BYTES:,} bytes. Use .npy")
    content = path.read_bytes()
    is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    # Only column names can be outside ASCII, and they are not used.
    return content.decode("utf-16" if is_utf16 else "utf-8-sig", "replace").replace("−", "-")
