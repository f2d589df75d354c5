"""Export of scores as JSON and CSV, oldest first.

An export is not overwritten if it contains games that the ledger has lost.
"""

import csv
import json
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from game.core.errors import ArenaError
from game.core.formatting import format_count
from game.records.ledger import Ledger
from game.records.queries import RESULTS, build_filter
from game.records.setup import Setup
from game.runtime.files import write_new_file

COLUMNS = (
    *("id", "game", "player", "kind", "match", "seed", "options", "pace"),
    *("assisted", "score", "moves", "ending", "played_at"),
)
# The SQL expression of each column.
_CSV_EXPRESSIONS = {column: column for column in COLUMNS} | {
    "id": "results.id",
    "assisted": "IIF(assisted, 'true', 'false')",
}
_JSON_EXPRESSIONS = _CSV_EXPRESSIONS | {
    column: f"json({_CSV_EXPRESSIONS[column]})" for column in ("options", "assisted")
}

# A spreadsheet evaluates a cell that starts with a formula character, unless an apostrophe precedes
# it. In many locales it also splits at ";" or a tab, even inside a quoted comma-separated cell.
_FORMULA_START = re.compile(r'(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])')
_DELIMITERS = re.compile('[,;"\t\r\n]')


def format_scores_json(
    ledger: Ledger, scope: Setup | str | None = None, player: str | None = None
) -> str:
    # SQLite serializes the rows several times as fast as Python would.
    pairs = ", ".join(f"'{column}', {sql}" for column, sql in _JSON_EXPRESSIONS.items())
    rows = _select_rows(ledger, f"json_object({pairs})", scope, player)
    return "[" + ",\n".join(row for (row,) in rows) + "]\n"


def write_json(
    ledger: Ledger,
    path: Path,
    scope: Setup | str | None = None,
    player: str | None = None,
    overwrite: bool = False,
) -> None:
    content = format_scores_json(ledger, scope, player)
    if overwrite:
        check_scores_overwrite(ledger, path)
    with write_new_file(path, overwrite) as temporary_path:
        temporary_path.write_text(content, "utf-8")


def write_csv(
    ledger: Ledger,
    path: Path,
    scope: Setup | str | None = None,
    player: str | None = None,
    overwrite: bool = False,
) -> None:
    rows = _select_rows(ledger, ", ".join(_CSV_EXPRESSIONS.values()), scope, player)
    if overwrite:
        check_scores_overwrite(ledger, path)
    write_csv_rows(path, [COLUMNS, *rows], overwrite)


def write_csv_rows(path: Path, rows: list, overwrite: bool = False) -> None:
    """Write `rows` with formulas escaped, and with the byte-order mark that spreadsheets need."""
    content = "".join(",".join(map(_format_cell, row)) + "\r\n" for row in rows)
    with write_new_file(path, overwrite) as temporary_path:
        temporary_path.write_text(content, "utf-8-sig", newline="")


def _format_cell(cell: object) -> str:
    """`csv.writer` cannot quote a second delimiter without quoting every text cell."""
    if not isinstance(cell, str):
        return "" if cell is None else str(cell)
    cell = _FORMULA_START.sub(r"\1'", cell)
    return '"' + cell.replace('"', '""') + '"' if _DELIMITERS.search(cell) else cell


def _select_rows(
    ledger: Ledger, columns: str, scope: Setup | str | None, player: str | None
) -> list:
    where, parameters = build_filter(scope, player)
    return ledger.query(
        f"SELECT {columns} FROM {RESULTS} WHERE {where} ORDER BY results.id", *parameters
    )


def check_scores_overwrite(ledger: Ledger, path: Path) -> None:
    """Raise if `path` is a scores export with games that were lost, not deleted."""
    exported = Counter(
        (str(row["match"]).removeprefix("'"), str(row["seed"]))
        for row in _read_rows(path)
        if {"id", "match", "seed", "played_at"} <= row.keys()
    )
    if not exported:
        return
    stored = Counter(ledger.query("SELECT match, CAST(seed AS TEXT) FROM results"))
    deleted = {match for (match,) in ledger.query("SELECT match FROM deleted_matches")}
    lost_count = sum(
        count for (match, _), count in (exported - stored).items() if match not in deleted
    )
    _require_no_loss(ledger, path, lost_count, "game")


def check_leaderboard_overwrite(
    ledger: Ledger, path: Path, header: Sequence[str], rows: Sequence[Sequence[Any]]
) -> None:
    """Raise if `path` is this challenge's CSV, with scores that the ledger may have lost."""
    exported = _read_rows(path)
    if not exported or list(exported[0])[: len(header)] != list(header):
        return
    ((may_be_incomplete,),) = ledger.query(
        "SELECT EXISTS (SELECT 1 FROM metadata WHERE key = 'has_lost_games') "
        "OR NOT EXISTS (SELECT 1 FROM sqlite_sequence)"
    )
    lost_count = 0
    for index, column in enumerate(header):
        if may_be_incomplete and column.startswith("seed "):
            # Names can change, so each old score needs only a distinct new one that is as high.
            scores = sorted(row[index] for row in rows if row[index] is not None)
            for exported_score in sorted(_parse_scores(exported, column), reverse=True):
                if scores and scores[-1] >= exported_score:
                    scores.pop()
                else:
                    lost_count += 1
    _require_no_loss(ledger, path, lost_count, "score")


def _parse_scores(rows: list[dict[str, Any]], column: str) -> list[float]:
    cells = (row[column] or "" for row in rows)
    return [float(cell) for cell in cells if cell.removeprefix("-").replace(".", "", 1).isdecimal()]


def _read_rows(path: Path) -> list[dict[str, Any]]:
    """Return the rows of a CSV or JSON export, or none for any other file."""
    if not path.is_file():
        return []
    try:
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            is_json = file.read(1) == "["
            file.seek(0)
            rows = json.load(file) if is_json else list(csv.DictReader(file))
    except OSError, ValueError, RecursionError, csv.Error:
        return []
    return [row for row in rows if isinstance(row, dict)]


def _require_no_loss(ledger: Ledger, path: Path, lost_count: int, noun: str) -> None:
    if lost_count:
        raise ArenaError(
            f"{path} was not replaced: it has {format_count(lost_count, noun)} missing from "
            f"{ledger.database.path}. Choose another name, or delete that export first."
        )
