"""Keeps the ledger's results with a user's agent when it is renamed or deleted."""

import json
from collections.abc import Collection
from sqlite3 import Connection

from game.records.ledger import Ledger

_DELETED_SUFFIX = " (deleted)"  # an agent's name cannot contain parentheses
_IN_GAME = "ruleset IN (SELECT id FROM rulesets WHERE game = :game)"


def move_agent_results(
    ledger: Ledger,
    game: str,
    name: str,
    new_name: str | None,
    version: str,
    shipped_versions: Collection[str],
) -> None:
    """Give the results of the agent `name` to `new_name` or, if it is None, mark them as deleted.

    They include those of its earlier versions, but an imported one must have its `version`.
    `shipped_versions` are those of any shipped agent of that name, whose results stay.
    """

    def move_rows(db: Connection, source: str, destination: str, imported_version: str) -> None:
        parameters = {
            "game": game,
            "source": source,
            "destination": destination,
            "version": imported_version,
            "shipped": json.dumps(list(shipped_versions)),
        }
        db.execute(
            f"""
            UPDATE results SET player = :destination
            WHERE {_IN_GAME} AND kind = 'agent' AND player = :source
                AND agent_version NOT IN (SELECT value FROM json_each(:shipped))
                AND (agent_version = nullif(:version, '')
                    OR (SELECT origin IS NULL FROM rounds WHERE id = results.round))
            """,
            parameters,
        )
        db.execute(f"DELETE FROM agent_outcomes WHERE {_IN_GAME} AND agent = :source", parameters)

    def update_rows(db: Connection) -> None:
        if new_name:  # an agent whose file was removed by hand may have left results there
            move_rows(db, new_name, new_name + _DELETED_SUFFIX, "")
        move_rows(db, name, new_name or name + _DELETED_SUFFIX, version)

    ledger.database.write(update_rows)
