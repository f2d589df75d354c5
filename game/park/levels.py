"""Resolves a level name, path or text. Resolving a name loads no compiled code."""

import math
import os
from dataclasses import replace
from datetime import date
from functools import cache, lru_cache
from pathlib import Path

from game.core.daily import DAILY, format_puzzle_name, parse_puzzle_name
from game.core.errors import ArenaError
from game.core.options import Options
from game.park.difficulty import get_difficulty
from game.park.level_parser import MAX_CHARACTERS, parse_level
from game.park.state import ParkState
from game.runtime.files import read_text
from game.runtime.paths import get_asset_path

RANDOM = "random"


@cache
def get_built_in_levels() -> dict[str, str]:
    """Return the rows of each built-in level, by name."""
    paths = sorted(get_asset_path("levels").glob("*.txt"))
    return {path.stem: f"{parse_level(path.read_text('utf-8'))}\n" for path in paths}


def read_level(value: str | Path) -> str:
    """Return the level name or text for `value`, reading the file if `value` is a path."""
    if "\n" in str(value) or _match_built_in_name(str(value)):
        return str(value)
    path = os.path.expanduser(str(value))  # noqa: PTH111 (Path's raises for unknown users)
    if not os.path.isfile(path):  # noqa: PTH113
        raise _make_unknown_level_error(str(value))
    return _normalize_text(read_text(Path(path), MAX_CHARACTERS), source=path)


def normalize_level(level: str) -> str:
    """Return the canonical form of `level`: a built-in name, or else its rows."""
    if name := _match_built_in_name(level):
        return name
    if "\n" not in level:
        raise _make_unknown_level_error(level)
    return _normalize_text(level, source="The level")


def validate_reachability(rules: Options) -> None:
    """Raise ArenaError if the level is solvable only with `wrap` and `rules` disable it.

    `normalize_level` has already rejected levels that are unsolvable in both modes.
    """
    level = rules["level"]
    if not rules["wrap"] and "\n" in level and not _is_solvable(level, wrap=False):
        raise ArenaError(
            "The level has no way out with wrap=false: Kiko can reach the exit only across an "
            "edge. Open a path to X, or add -o wrap=true."
        )


def starting_state(level: str) -> ParkState:
    """Return the initial state of a normalized `level`; for `random`, before the shuffle.

    A daily puzzle is generated on first use, which loads compiled code.
    """
    if day := parse_puzzle_name(level):
        return parse_level(_generate_daily_rows(day))
    return parse_level(get_built_in_levels().get("classic" if level == RANDOM else level, level))


def count_cells(level: str) -> int:
    """Return the size of a normalized `level`, without generating it."""
    day = parse_puzzle_name(level)
    return math.prod(get_difficulty(day).shape) if day else starting_state(level).cells.size


def is_within_solver_reach(level: str) -> bool:
    """Return whether the solver takes a normalized `level`, without generating it."""
    return bool(parse_puzzle_name(level)) or starting_state(level).within_solver_reach


@lru_cache(maxsize=256)
def _generate_daily_rows(day: date) -> str:
    from game.park.daily import generate_puzzle  # imports Numba

    return str(generate_puzzle(day))


def _match_built_in_name(value: str) -> str | None:
    if day := parse_puzzle_name(value):
        return format_puzzle_name(day)
    name = value.strip().lower()
    return name if name == RANDOM or name in get_built_in_levels() else None


def _make_unknown_level_error(value: str) -> ArenaError:
    names = ", ".join([RANDOM, DAILY, f"{DAILY}-YYYY-MM-DD", *get_built_in_levels()])
    return ArenaError(f"No level {value!r:.200}. Give a level file, or one of: {names}.")


def _normalize_text(text: str, source: str) -> str:
    rows = f"{parse_level(text, source)}\n"
    for name, built_in_rows in get_built_in_levels().items():
        if rows == built_in_rows:
            return name
    if not (_is_solvable(rows, wrap=False) or _is_solvable(rows, wrap=True)):
        raise ArenaError(f"{source} has no way out: Kiko cannot reach the exit. Open a path to X.")
    return rows


@lru_cache(maxsize=256)
def _is_solvable(rows: str, *, wrap: bool) -> bool:
    from game.park.coach import is_exit_reachable  # imports Numba

    return is_exit_reachable(replace(parse_level(rows), wrap=wrap))
