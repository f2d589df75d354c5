"""Parses a FrozenLake map from plain rows, spreadsheet rows or a Python list."""

import re
import unicodedata
from itertools import pairwise
from typing import NamedTuple

from game.core.errors import ArenaError

MAX_DIMENSION = 32
MAX_CHARACTERS = 100_000

_SYMBOLS = frozenset("SFHG")
_LEGEND = "S start, F frozen, H hole, G goal"
_COMMENT = re.compile(r"(?<![^\s,])(?:#|//|<-|←|\((?=\w))(.*)")
# A comment requires a quote or a letter that no row has, so that `# F F` is an invalid row.
_PROSE_CHARACTER = re.compile(r"""["']|[^\W\d_SFHGsfhg]""")
_LIST_START = re.compile(r"""\[\s*+(?:\[\s*+)?b?["']""")
_STRING = re.compile(r"""b?(?:"([^"]*)"|'([^']*)')""")
_SEPARATORS = re.compile(r"""[\s,;|/"'`\[\]()]+""")
_SMART_QUOTES = str.maketrans("“”‘’", "\"\"''")


class _Line(NamedTuple):
    number: int
    tokens: list[str]  # uppercase

    @property
    def symbols(self) -> str:
        return "".join(self.tokens)


def parse_map(text: str, source: str) -> tuple[str, ...]:
    """Return the rows of the rectangular map in `text`. Error messages begin with `source`."""
    if len(text) > MAX_CHARACTERS:
        raise ArenaError(f"{source} is too long: the limit is {MAX_CHARACTERS:,} characters.")
    rows = _remove_notes(_split_rows(text))
    if not rows:
        raise ArenaError(f"{source} has no rows. Write one row on each line, with {_LEGEND}.")
    for index, row in enumerate(rows):
        if error_message := _find_row_error(row, index, rows[0]):
            raise ArenaError(f"{source}, line {row.number}: {error_message}")
    line_gaps = {later.number - earlier.number for earlier, later in pairwise(rows)}
    if len(line_gaps) > 1 and sum(row.symbols.count("S") for row in rows) > 1:
        raise ArenaError(f"{source} seems to hold several maps. Keep one, without blank lines.")
    return tuple(row.symbols for row in rows)


def _split_rows(text: str) -> list[_Line]:
    lines = unicodedata.normalize("NFKC", text).translate(_SMART_QUOTES).splitlines()
    text = "\n".join(map(_remove_comment, lines))
    start, stop = 0, len(text)
    if match := _LIST_START.search(text):  # skips the code around it, such as `desc = `
        start, stop = match.start(), text.rfind("]") + 1 or stop
    first_number = text.count("\n", 0, start) + 1
    rows = [
        _Line(number, tokens)
        for number, line in enumerate(text[start:stop].split("\n"), first_number)
        for part in line.split("]")  # a nested list ends a row
        if (tokens := _tokenize_row(part))
    ]
    if not match and len(rows) > 1:
        return rows
    # In a list or on a single line, each token of several symbols is a row.
    return [
        _Line(row.number, tokens)
        for row in rows
        for tokens in ([[token] for token in row.tokens] if row.tokens[0][1:] else [row.tokens])
    ]


def _remove_comment(line: str) -> str:
    comment = _COMMENT.search(line)
    return line[: comment.start()] if comment and _PROSE_CHARACTER.search(comment[1]) else line


def _tokenize_row(text: str) -> list[str]:
    """Split `text` at separators. A quoted string is one token, as in `"S F F"`."""
    text = _STRING.sub(lambda match: f" {_SEPARATORS.sub('', match[1] or match[2] or '')} ", text)
    return [token for token in _SEPARATORS.split(text.upper()) if token]


def _remove_notes(lines: list[_Line]) -> list[_Line]:
    """Return `lines` without the titles and notes before the first row and after the last."""
    width = next((len(line.symbols) for line in lines if set(line.symbols) <= _SYMBOLS), 0)
    indices = [index for index, line in enumerate(lines) if _may_be_row(line.symbols, width)]
    return lines[indices[0] : indices[-1] + 1] if indices else []


def _may_be_row(symbols: str, width: int) -> bool:
    """Return True also for a mistyped row, because skipping it would change the map."""
    invalid_symbols = [symbol for symbol in symbols if symbol not in _SYMBOLS]
    is_underline = set(symbols) <= set("=-")
    return (
        2 * len(invalid_symbols) <= len(symbols)
        or (len(symbols) == width and len(set(invalid_symbols)) == 1 and not is_underline)
        or re.search(f"[SFHG]{{{min(width or 3, 4)}}}", symbols) is not None
    )


def _find_row_error(row: _Line, index: int, first_row: _Line) -> str | None:
    width = len(row.symbols)
    if invalid_symbols := [symbol for symbol in row.symbols if symbol not in _SYMBOLS]:
        return f"{invalid_symbols[0]!r} is not a map symbol. Use {_LEGEND}, and # before a note."
    if 1 < len(row.tokens) < width:
        return "the gap in this row is ambiguous. Write one row on each line, with F for ice."
    if width > MAX_DIMENSION or index >= MAX_DIMENSION:
        return f"the map is too large: the limit is {MAX_DIMENSION} × {MAX_DIMENSION} cells."
    if width != len(first_row.symbols):
        return (
            f"row {index + 1} has {width} cells, but row 1 has {len(first_row.symbols)}. "
            "Give all rows the same length."
        )
    return None
