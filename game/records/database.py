"""The ledger's SQLite file: its schema, migrations, transactions and corruption recovery."""

import os
import sqlite3
from collections.abc import Callable
from contextlib import closing
from datetime import datetime
from pathlib import Path

from game.core.errors import ArenaError, check_format_version
from game.records.names import casefold_name
from game.records.salvage import salvage_rows
from game.records.sqlite_pages import read_user_version
from game.runtime.files import write_atomically

type Operation[T] = Callable[[sqlite3.Connection], T]

# Gives each person one spelling, the first that was stored. Part of migration step 1.
_MERGE_SPELLINGS = """
    UPDATE results SET player_key = casefold_name(player)
        WHERE kind = 'human' AND player_key IS NULL;
    UPDATE results SET original_player = coalesce(original_player, player), player = first.name
        FROM (SELECT player_key AS key, player AS name, min(id) FROM results GROUP BY 1) AS first
        WHERE player_key = first.key AND player != first.name
"""

# Step n takes a ledger from format n to n + 1. Add steps; never edit one that was released.
# `salvage.py` lists the column types of each table, and must follow every change.
MIGRATIONS = (
    """
    CREATE TABLE rulesets (
        id INTEGER PRIMARY KEY,
        game TEXT NOT NULL, rules_version INTEGER NOT NULL, options TEXT NOT NULL,
        UNIQUE (game, rules_version, options)
    );
    CREATE TABLE rounds (
        id INTEGER PRIMARY KEY,
        number INTEGER NOT NULL, planned INTEGER NOT NULL, fingerprint BLOB NOT NULL
    );
    CREATE TABLE results (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        round INTEGER NOT NULL REFERENCES rounds ON DELETE CASCADE,
        ruleset INTEGER NOT NULL REFERENCES rulesets,
        player TEXT NOT NULL, kind TEXT NOT NULL, match TEXT NOT NULL,
        seed INTEGER NOT NULL, pace TEXT, assisted INTEGER NOT NULL, ranked INTEGER NOT NULL,
        score NUMERIC NOT NULL, moves INTEGER NOT NULL, ending TEXT NOT NULL,
        tiebreak INTEGER NOT NULL, verdict TEXT, played_at TEXT NOT NULL
    );
    CREATE TABLE actions (
        result INTEGER PRIMARY KEY REFERENCES results ON DELETE CASCADE, deflated BLOB NOT NULL
    );
    CREATE TABLE agent_outcomes (
        ruleset INTEGER NOT NULL REFERENCES rulesets,
        agent TEXT NOT NULL, version TEXT NOT NULL, seed INTEGER NOT NULL,
        score NUMERIC NOT NULL, moves INTEGER NOT NULL, ending TEXT, tiebreak INTEGER NOT NULL,
        PRIMARY KEY (ruleset, agent, seed)
    ) WITHOUT ROWID;
    CREATE INDEX rounds_by_fingerprint ON rounds (fingerprint);
    CREATE INDEX results_by_round ON results (round);
    CREATE INDEX results_by_player
        ON results (ruleset, kind, player, pace, ranked, score, tiebreak, verdict, assisted);
    CREATE INDEX results_by_seed ON results (seed);
    CREATE INDEX contests ON results (ruleset, kind, pace) WHERE verdict IS NOT NULL
    """,
    # rounds.origin: NULL unless imported. results.original_player: the name in the round's replay,
    # if it is stored under another. deleted_matches: tells deleted games from lost ones.
    f"""
    ALTER TABLE rounds ADD COLUMN origin TEXT;
    ALTER TABLE results ADD COLUMN agent_version TEXT NOT NULL DEFAULT '';
    ALTER TABLE results ADD COLUMN player_key TEXT;
    ALTER TABLE results ADD COLUMN original_player TEXT;
    DROP INDEX results_by_player;
    {_MERGE_SPELLINGS};
    CREATE INDEX results_by_player ON results
        (ruleset, kind, player, agent_version, pace, ranked, score, tiebreak, verdict, assisted);
    CREATE INDEX results_by_player_key ON results (player_key) WHERE player_key IS NOT NULL;
    CREATE TABLE agent_checks (
        result INTEGER PRIMARY KEY REFERENCES results ON DELETE CASCADE, passed INTEGER NOT NULL
    );
    CREATE TABLE assistance (
        ruleset INTEGER NOT NULL REFERENCES rulesets,
        player TEXT NOT NULL, seed INTEGER NOT NULL, kind TEXT NOT NULL, received_at TEXT NOT NULL
    );
    CREATE INDEX assistance_by_player ON assistance (ruleset, player);
    CREATE TABLE deleted_matches (match TEXT NOT NULL);
    CREATE TABLE metadata (key TEXT PRIMARY KEY, value TEXT NOT NULL);
    INSERT INTO metadata VALUES ('id', lower(hex(randomblob(8))))
    """,
    # attempts: see `attempts.py`.
    """
    CREATE TABLE attempts (
        result INTEGER PRIMARY KEY REFERENCES results ON DELETE CASCADE,
        started_on TEXT NOT NULL, advised INTEGER NOT NULL
    )
    """,
)
FORMAT_VERSION = len(MIGRATIONS)

_BUSY_TIMEOUT_SECONDS = 20
_CORRUPTION_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_POSSIBLE_CORRUPTION_CODES = (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT)
_MAX_FORMAT_VERSION = 255  # a larger or negative `user_version` is a corrupt header


class _CorruptFileError(sqlite3.DatabaseError):
    """Corruption that SQLite itself does not report."""


class Database:
    """Each transaction opens a new connection, so any thread or process may start one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.notice: str | None = None

    def read[T](self, operation: Operation[T]) -> T:
        """Run `operation` in a transaction. A missing file reads as empty, and is not created."""
        return self._run_with_recovery(operation, is_write=False)

    def write[T](self, operation: Operation[T]) -> T:
        """Run `operation` in a durable transaction, which is rolled back if it raises."""
        return self._run_with_recovery(operation, is_write=True)

    def _run_with_recovery[T](self, operation: Operation[T], is_write: bool) -> T:
        try:
            initial_stat = self.path.stat() if self.path.exists() else None
            try:
                return self._run_transaction(operation, is_write)
            except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
                if not initial_stat or not self._is_corruption(error):
                    raise
            self._salvage_file(initial_stat)
            return self._run_transaction(operation, is_write)
        except (sqlite3.Error, OSError) as error:
            raise ArenaError(
                f"Cannot {'write' if is_write else 'read'} the scores in {self.path}: "
                f"{getattr(error, 'strerror', None) or error}. "
                "Check that directory, or set ARENA_HOME to another."
            ) from None

    def _run_transaction[T](self, operation: Operation[T], is_write: bool) -> T:
        if is_write:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        file = self.path if is_write or self.path.exists() else ":memory:"
        # The default rollback journal keeps the ledger in one file that is safe to copy, and
        # works on network file systems, where write-ahead logging does not.
        with closing(_open_connection(file)) as db:
            try:
                if self._read_version(db) < FORMAT_VERSION:
                    self._migrate_schema(db)
            except sqlite3.OperationalError as error:
                if is_write or _get_error_code(error) != sqlite3.SQLITE_READONLY:
                    raise
                db.deserialize(db.serialize())  # migrate a read-only file in memory
                self._migrate_schema(db)
                file = ":memory:"
            db.execute("BEGIN IMMEDIATE" if is_write else "BEGIN")
            with db:
                if file == self.path:
                    self._check_size(db)
                return operation(db)

    def _check_size(self, db: sqlite3.Connection) -> None:
        """SQLite reads the missing part of a truncated last page as zeros, without an error."""
        (page_count,) = db.execute("PRAGMA page_count").fetchone()
        (page_size,) = db.execute("PRAGMA page_size").fetchone()
        if self.path.stat().st_size < page_count * page_size:
            raise _CorruptFileError("the last page is truncated")

    def _read_version(self, db: sqlite3.Connection) -> int:
        (version,) = db.execute("PRAGMA user_version").fetchone()
        if not 0 <= version <= _MAX_FORMAT_VERSION:
            raise _CorruptFileError(f"user_version is {version}")
        check_format_version(self.path, "ledger", version, FORMAT_VERSION)
        return version

    def _migrate_schema(self, db: sqlite3.Connection) -> None:
        db.execute("BEGIN IMMEDIATE")
        with db:
            # Read the version again under the lock: another process may have migrated the file.
            version = self._read_version(db)
            if 0 < version < FORMAT_VERSION:  # a migration would hide a truncation
                self._check_size(db)
            _execute_scripts(db, *MIGRATIONS[version:])
            db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    def _is_corruption(self, error: Exception) -> bool:
        code = _get_error_code(error)
        if (
            isinstance(error, _CorruptFileError | UnicodeDecodeError)
            or code in _CORRUPTION_CODES
            or str(error).startswith("Could not decode to UTF-8")  # has no error code
        ):
            return True
        if code not in _POSSIBLE_CORRUPTION_CODES:
            return False
        with (
            closing(_open_connection(self.path)) as db,
            closing(_open_connection(":memory:")) as expected_db,
        ):
            try:
                _execute_scripts(
                    expected_db, *MIGRATIONS[: self._read_version(db) or FORMAT_VERSION]
                )
                is_intact = db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
                has_schema = _read_schema(expected_db) <= _read_schema(db)
                return not (is_intact and has_schema and self._read_version(db) > 0)
            except sqlite3.DatabaseError as check_error:
                return _get_error_code(check_error) in (0, sqlite3.SQLITE_ERROR, *_CORRUPTION_CODES)

    def _salvage_file(self, corrupt_stat: os.stat_result) -> None:
        """Replace the file with one that has its readable rows, and keep a copy of the original."""
        lock_path = self.path.with_name(f".{self.path.name}.lock")
        with closing(_open_connection(lock_path)) as lock:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
            if not os.path.samestat(corrupt_stat, self.path.stat()):
                return  # another process has salvaged it
            content = None
            # A process that touches no damaged page can still commit meanwhile.
            while content != (content := self.path.read_bytes()):
                version = read_user_version(content)
                if version <= _MAX_FORMAT_VERSION:
                    check_format_version(self.path, "ledger", version, FORMAT_VERSION)
                with closing(_open_connection(":memory:")) as db:
                    db.execute("PRAGMA foreign_keys = OFF")
                    self._migrate_schema(db)
                    summary = salvage_rows(content, db)
                    _execute_scripts(db, _MERGE_SPELLINGS)
                    salvaged = db.serialize()
            stem = f"{self.path.stem}-damaged-{datetime.now():%Y%m%d-%H%M%S-%f}"
            backup = self.path.with_stem(stem)
            for path, data in ((backup, content), (self.path, salvaged)):
                with write_atomically(path) as temporary_path:
                    temporary_path.write_bytes(data)
        self.notice = f"The scores file was damaged. {summary} The original is kept as {backup}."


def _open_connection(file: Path | str) -> sqlite3.Connection:
    db = sqlite3.connect(file, timeout=_BUSY_TIMEOUT_SECONDS, isolation_level=None)
    db.create_function("casefold_name", 1, casefold_name, deterministic=True)
    db.execute("PRAGMA foreign_keys = ON")
    return db


def _execute_scripts(db: sqlite3.Connection, *scripts: str) -> None:
    """Unlike `executescript`, this does not commit the open transaction."""
    for statement in ";".join(scripts).split(";"):
        db.execute(statement)


def _read_schema(db: sqlite3.Connection) -> set[tuple[str, str]]:
    return set(db.execute("SELECT name, sql FROM sqlite_schema"))


def _get_error_code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
