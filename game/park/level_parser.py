"""Parses level text, tolerating letter case, whitespace, a title and trailing notes."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from game.core.errors import ArenaError
from game.park.state import EXIT_SYMBOL, NO_EXIT, SYMBOLS, ParkState

MAX_DIMENSION = 32
MAX_CHARACTERS = 100_000

_VALID_SYMBOLS = frozenset(SYMBOLS + EXIT_SYMBOL)
_LEGEND = "D Kiko, C Kay, R robot, B bone, X exit, . grass, # hedge"
_UNIQUE_SYMBOL_NAMES = {"D": "Kiko", "C": "Kay", EXIT_SYMBOL: "exit"}
_COMMENT = re.compile(r"(?:<-|←|\s(?:<=|//|--|;|\(|–|—))(.*)")
_TOKEN_SEPARATORS = re.compile(r"""[\s<>=(),:;/|"'-]+""")
_RULE_CHARACTERS = frozenset("=*~-_+─━═—–")  # of a horizontal rule or an underline


class _Line(NamedTuple):
    number: int
    tokens: list[str]
    symbols: str  # the tokens, concatenated and uppercased

    @property
    def invalid_symbols(self) -> list[str]:
        return [symbol for symbol in self.symbols if symbol not in _VALID_SYMBOLS]


def parse_level(text: str, source: str = "The level") -> ParkState:
    """Return the park that `text` describes. Error messages begin with `source`."""
    if len(text) > MAX_CHARACTERS:
        raise ArenaError(f"{source} is too long: the limit is {MAX_CHARACTERS:,} characters.")
    rows = _extract_rows(text, source)
    if not rows:
        raise ArenaError(f"{source} shows no park. Draw one, a row to a line, with {_LEGEND}.")
    for index, row in enumerate(rows):
        if error_message := _find_row_error(row, rows[:index]):
            raise ArenaError(f"{source}, line {row.number}: {error_message}")
    symbols = "".join(row.symbols for row in rows)
    for symbol, name in _UNIQUE_SYMBOL_NAMES.items():
        if symbol != "C" and symbol not in symbols:
            raise ArenaError(f"{source} has no {name}. Mark a cell with {symbol}.")
    return decode_rows([row.symbols for row in rows])


def decode_rows(rows: Sequence[str]) -> ParkState:
    """Return the park in `rows` of valid symbols. Without an exit symbol, its exit is `NO_EXIT`."""
    symbols = "".join(rows)
    cells = np.array([max(SYMBOLS.find(symbol), 0) for symbol in symbols], np.uint8)
    y, x = divmod(symbols.find(EXIT_SYMBOL), len(rows[0]))
    return ParkState(cells.reshape(len(rows), -1), (x, y) if EXIT_SYMBOL in symbols else NO_EXIT)


def _extract_rows(text: str, source: str) -> list[_Line]:
    """Return the lines from the park's first row to its last.

    A line outside that range is skipped as a title or a note only if it cannot be a mistyped row.
    """
    # NFKC reverts word processor substitutions, such as an ellipsis character for three dots.
    token_lists = (
        _tokenize_line(line) for line in unicodedata.normalize("NFKC", text).splitlines()
    )
    lines = [
        _Line(number, tokens, "".join(tokens).upper())
        for number, tokens in enumerate(token_lists, 1)
        if tokens
    ]
    lines = _remove_underline(lines, source)
    widths = {len(line.symbols) for line in lines if not line.invalid_symbols}
    row_indices = {index for index, line in enumerate(lines) if _is_probable_row(line, widths)}
    if not row_indices:
        return []
    start, stop = min(row_indices), max(row_indices) + 1
    for index, line in enumerate(lines):
        is_underline = (
            index > 0
            and index - 1 not in row_indices
            and lines[index - 1].number + 1 == line.number
        )
        if not start <= index < stop and _may_be_row(line, widths, is_underline):
            raise ArenaError(
                f"{source}, line {line.number}: {line.invalid_symbols[0]!r} is not part of a park. "
                f"Use {_LEGEND}. If the line is a title or a note, reword it."
            )
    return lines[start:stop]


def _tokenize_line(line: str) -> list[str]:
    """Split `line` at whitespace, without a comment such as `<- bonus` that follows a row."""
    comment = _COMMENT.search(line)
    if comment and any(
        char.isalpha() and char not in _VALID_SYMBOLS for char in comment[1].upper()
    ):
        tokens = line[: comment.start()].split()
        if len("".join(tokens)) > 1:  # "B <- bone" is a legend
            return tokens
    return line.split()


def _remove_underline(lines: list[_Line], source: str) -> list[_Line]:
    """Remove a line of # that underlines the title. Raise ArenaError if it may be a row."""
    index = next((index for index, line in enumerate(lines) if not line.invalid_symbols), 0)
    rows = [line for line in lines[index + 1 :] if not line.invalid_symbols]
    if not index or not rows or len(lines[index].tokens) > 1:
        return lines
    title, line, first_row = lines[index - 1], lines[index], rows[0]
    if set(line.symbols) != {"#"}:
        return lines
    has_park_width = len(line.symbols) == len(first_row.symbols)
    has_title_width = len(line.symbols) == len(" ".join(title.tokens))
    touches_title = title.number + 1 == line.number
    touches_park = line.number + 1 == first_row.number
    is_park_contiguous = rows[-1].number - first_row.number == len(rows) - 1
    is_frame = first_row.symbols != line.symbols and all(
        row.symbols[0] == row.symbols[-1] == "#" for row in rows
    )
    if has_park_width and is_frame and touches_park:
        return lines
    if touches_title and (
        (has_title_width and not has_park_width) or (is_park_contiguous and not touches_park)
    ):
        return lines[:index] + lines[index + 1 :]
    if touches_title or (is_park_contiguous and not touches_park):
        raise ArenaError(
            f"{source}, line {line.number}: this may be the title's underline or a row of hedges. "
            "For a row, put a blank line above it and none below. Underline a title with =."
        )
    return lines


def _may_be_row(line: _Line, widths: set[int], is_underline: bool) -> bool:
    """Return whether `line`, or a token in it, resembles a row with one of these `widths`."""
    if set(line.symbols) <= _RULE_CHARACTERS:  # - and _ are also common spellings of grass
        return not is_underline and line.symbols[0] in "-_" and len(line.symbols) in widths
    cells = "".join(takewhile(lambda word: len(word) == 1, line.tokens))  # as in `B . B bonus`
    is_one_token = len(line.tokens) in (1, len(cells))
    if is_one_token and not _is_prose("".join(line.tokens)):
        distance = min((abs(len(line.symbols) - width) for width in widths), default=MAX_DIMENSION)
        valid_count = len(line.symbols) - len(line.invalid_symbols)
        if distance <= min(valid_count, 1) or valid_count > len(line.invalid_symbols):
            return True
    candidates = [cells, *_TOKEN_SEPARATORS.split(" ".join(line.tokens))]
    return any(_is_row_token(token, widths) for token in candidates if not _is_prose(token))


def _is_row_token(token: str, widths: set[int]) -> bool:
    valid_count = sum(symbol in _VALID_SYMBOLS for symbol in token.upper())
    # A short token or a run of # or . is usually punctuation, unless it has the exact width.
    tolerance = 1 if len(token) > 2 and set(token) not in ({"#"}, {"."}) else 0
    has_width = any(abs(len(token) - width) <= tolerance for width in widths)
    return has_width and 2 * valid_count > len(token)


def _is_prose(token: str) -> bool:
    """Return whether `token` reads as a word, as `Park` and `box` do and `OOBOO` does not."""
    letters = [char for char in token.upper() if char.isalpha()]
    other_letters = set(letters) - _VALID_SYMBOLS
    if not any(letter in "AEIOUY" or not letter.isascii() for letter in other_letters):
        return False
    return len(other_letters) > 1 or (len(set(letters)) == len(letters) and not token.isupper())


def _is_probable_row(line: _Line, widths: set[int]) -> bool:
    """Return True also for a row with a typo: skipping it as a title would change the park."""
    length, invalid_count = len(line.symbols), len(line.invalid_symbols)
    if not invalid_count:
        return True
    if line.symbols.isalpha() and length not in widths:
        return False
    terrain_count = line.symbols.count(".") + line.symbols.count("#")
    return 2 * invalid_count <= length or (
        length in widths and terrain_count > 0 and len(line.tokens) == 1
    )


def _find_row_error(row: _Line, previous_rows: list[_Line]) -> str | None:
    """Return the error message for `row`, or None if it is valid after `previous_rows`."""
    width = len(row.symbols)
    if row.invalid_symbols:
        return f"{row.invalid_symbols[0]!r} is not part of a park. Use {_LEGEND}."
    if 1 < len(row.tokens) < width:
        return "a gap in a row may or may not mean grass. Write . for grass."
    if width > MAX_DIMENSION or len(previous_rows) >= MAX_DIMENSION:
        return f"the park is too large: the limit is {MAX_DIMENSION} × {MAX_DIMENSION} cells."
    if previous_rows and width != len(previous_rows[0].symbols):
        return (
            f"this row has {width} cells, but line {previous_rows[0].number} "
            f"has {len(previous_rows[0].symbols)}. "
            "Make all rows as long, with . for grass."
        )
    for symbol, name in _UNIQUE_SYMBOL_NAMES.items():
        if sum(line.symbols.count(symbol) for line in [*previous_rows, row]) > 1:
            return f"a second {name} ({symbol}). A park has only one."
    return None
