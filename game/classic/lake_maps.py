"""FrozenLake's built-in maps, and the `map` option, which is stored as text."""

import os
from collections.abc import Sequence
from pathlib import Path

from game.classic.lake_parser import MAX_CHARACTERS, parse_map
from game.core.errors import ArenaError
from game.core.options import Options
from game.runtime.files import read_text

# Copies of Gymnasium's, so that listing games imports no env. A test checks that they are equal.
BUILT_IN_MAPS = {
    "4x4": ("SFFF", "FHFH", "FFFH", "HFFG"),
    "8x8": (
        *("SFFFFFFF", "FFFFFFFF", "FFFHFFFF", "FFFFFHFF"),
        *("FFFHFFFF", "FHHFFFHF", "FHFFHFHF", "FFFHFFFG"),
    ),
}
# These give Gymnasium's move limits for the built-in maps, 100 and 200.
MIN_MOVE_LIMIT = 100
MOVES_PER_SIDE_CELL = 25


def get_map_rows(rules: Options) -> tuple[str, ...]:
    return tuple(rules["map"].split()) if rules.get("map") else BUILT_IN_MAPS[rules["map_name"]]


def get_move_limit(rows: Sequence[str]) -> int:
    return max(MIN_MOVE_LIMIT, MOVES_PER_SIDE_CELL * max(len(rows), len(rows[0])))


def read_map(value: str | Path | Sequence[Sequence[str]] | None) -> str | None:
    """Return the text for `value`: a path, a map's text, or rows as in Gymnasium's `desc`."""
    if isinstance(value, list | tuple):
        return f"{list(value)}\n"
    text = str(value)
    path = os.path.expanduser(text)  # noqa: PTH111 (Path's raises for unknown users)
    if text.strip().lower() == "none":
        return None
    if os.path.isfile(path):  # noqa: PTH113
        return normalize_map(read_text(Path(path), MAX_CHARACTERS), source=path)
    if "\n" in text or text.startswith("["):
        return text
    raise ArenaError(
        f"No map file {text!r:.200}. Give map a text file, "
        f"or use -o map_name={' or '.join(BUILT_IN_MAPS)} for a built-in map."
    )


def normalize_map(text: str, source: str = "The map") -> str:
    """Return the canonical form of `text`, one line for each row, or raise ArenaError."""
    rows = parse_map(text, source)
    for symbol, name in (("S", "start"), ("G", "goal")):
        if symbol not in "".join(rows):
            raise ArenaError(f"{source} has no {name}. Mark a cell with {symbol}.")
    if isolated_starts := _find_cells(rows, "S") - _find_cells_reaching_goal(rows):
        row, column = min(isolated_starts)
        raise ArenaError(
            f"{source} has no path from S (row {row + 1}, column {column + 1}) to G. "
            "Steps are not diagonal: change an H to F."
        )
    return "".join(f"{row}\n" for row in rows)


def _find_cells(rows: Sequence[str], symbols: str) -> set[tuple[int, int]]:
    return {(y, x) for y, row in enumerate(rows) for x, cell in enumerate(row) if cell in symbols}


def _find_cells_reaching_goal(rows: Sequence[str]) -> set[tuple[int, int]]:
    """Flood fill from the goals. Slipping does not change which cells are reachable."""
    passable, reached = _find_cells(rows, "SF"), set[tuple[int, int]]()
    pending = list(_find_cells(rows, "G"))
    while pending:
        y, x = pending.pop()
        neighbors = ({(y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)} & passable) - reached
        reached |= neighbors
        pending += neighbors
    return reached
