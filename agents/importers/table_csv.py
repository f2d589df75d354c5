"""Parses a Q-table that `np.savetxt`, `csv.writer`, pandas or a spreadsheet wrote."""

import csv
import re

import numpy as np

from agents.importers.table_parsing import (
    Table,
    TableError,
    collect_unique,
    group_by_state,
    parse_float,
    parse_state,
)

type Rows = list[list[str]]


def split_table(text: str) -> tuple[list[str], Rows]:
    """Return the header, which may be empty, and the other rows, which have equal lengths."""
    rows = _split_cells(text)
    header = [cell.lower() for cell in rows.pop(0)] if _has_header(rows) else []
    if not rows:
        raise TableError("has no rows of numbers")
    if len(widths := sorted({len(row) for row in rows})) > 1:
        raise TableError(f"has rows of different lengths, {widths[0]} and {widths[-1]}")
    return header, rows


def parse_rows(header: list[str], rows: Rows, feature_count: int, action_count: int) -> Table:
    """Any columns before those of the actions hold a row index, the state, or both."""
    width = len(rows[0])
    has_index = _is_index_column(rows)
    if header[-2:-1] == ["action"]:  # one row for each state and action
        start = int(has_index and width == feature_count + 3)
        return group_by_state(
            collect_unique(
                (parse_state(" ".join(row[start:-1])), _parse_value(row[-1])) for row in rows
            )
        )
    key_width = width - action_count
    if key_width not in (1, feature_count) and not (
        has_index and key_width in (2, feature_count + 1)
    ):
        key_width = int(has_index)  # the caller reports any mismatch of the shape
    values = [[_parse_value(cell) for cell in row[key_width:]] for row in rows]
    if sorted(labels := header[key_width - width :]) == sorted(map(str, range(width - key_width))):
        values = np.array(values)[:, np.argsort([int(label) for label in labels])].tolist()
    if key_width == int(has_index):
        return np.array(values)
    try:
        start = int(has_index and len(parse_state(" ".join(rows[0][:key_width]))) > feature_count)
        states = [parse_state(" ".join(row[start:key_width])) for row in rows]
        return collect_unique(zip(states, values, strict=True))
    except TableError as error:
        raise TableError(
            f"has {width} columns for {action_count} actions, so the first {key_width} must "
            f"identify the state, but it {error}"
        ) from None


def _split_cells(text: str) -> Rows:
    """Return the cells of each line that is neither blank nor a comment, with decimal points."""
    lines = [line for line in text.splitlines() if not re.match(r'\s*+(#|"?sep=|[,;\s]*$)', line)]
    if not lines:
        raise TableError("is empty")
    # A comma can also be a decimal mark, or part of a tuple.
    last_line = re.sub(r'"[^"]*"', "", _quote_tuples(lines[-1])).strip()
    delimiter = next((mark for mark in ";\t|," if mark in last_line), " ")
    if delimiter == "," and re.fullmatch(r"[^\s,]+(,\d\S*)?(\s+[^\s,]+(,\d\S*)?)+", last_line):
        delimiter = " "
    lines = [*map(_quote_tuples, lines)]
    lines = [line.strip() for line in lines] if delimiter == " " else lines
    try:
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        rows = [[cell.strip() for cell in row] for row in reader]
    except csv.Error as error:
        raise TableError(f"is not valid CSV ({error})") from None
    width = max(
        len(row) - next(i for i, cell in enumerate([*row[::-1], "end"]) if cell) for row in rows
    )
    return [row[:width] for row in rows]  # without trailing delimiters


def _quote_tuples(line: str) -> str:
    """Quote from the first "(" to the last ")", which a hand-formatted line leaves unquoted."""
    start, stop = line.find("("), line.rfind(")") + 1
    if '"' in line or not 0 <= start < stop:
        return line
    return f'{line[:start]}"{line[start:stop]}"{line[stop:]}'


def _has_header(rows: Rows) -> bool:
    first_row = rows[0]
    if not first_row[0] or all(_parse_number(cell) is None for cell in first_row[-2:]):
        return True
    if first_row[0][0].isalpha() and not re.match("(?i)np|array|true|false|nan|inf", first_row[0]):
        return True
    if set(first_row) != set(map(str, range(len(first_row)))):
        return False
    # pandas names the columns 0, 1, 2, ... In a table of floats, these cannot be values.
    if all(re.fullmatch(r"-?\d+", cell) for row in rows for cell in row):
        raise TableError(
            "is ambiguous: its first row could be column numbers or Q-values. "
            "Save the values as floats"
        )
    return True


def _is_index_column(rows: Rows) -> bool:
    return len(rows) > 1 and all(_parse_number(row[0]) == index for index, row in enumerate(rows))


def _parse_number(cell: str) -> float | None:
    return parse_float(cell.replace(",", "."))


def _parse_value(cell: str) -> float:
    if (value := _parse_number(cell)) is None:
        raise TableError(f"has the cell {cell!r:.40} where a Q-value is expected")
    return value
