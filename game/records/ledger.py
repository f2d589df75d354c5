"""The ledger stores every played or imported game, with its actions."""

import json
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from game.core.errors import ArenaError
from game.core.match import PlayerKind
from game.core.player import Action
from game.core.simulation import Outcome
from game.records.database import Database
from game.records.names import DELETED_PLAYER, casefold_name, validate_player_name
from game.records.queries import (
    IS_VERIFIED,
    PAIR_VERDICT,
    PLAYER_NAME,
    RESULTS,
    ROUND_OF_RESULT,
    RULESET,
    build_filter,
    find_duplicate,
    get_ruleset_key,
    insert_round,
    parse_stored_setup,
    resolve_player,
)
from game.records.replay import PlayerRecord, Replay, decode_actions
from game.records.setup import Setup
from game.records.verdicts import RoundVerdict
from game.runtime.paths import get_data_directory


@dataclass(frozen=True, slots=True)
class Result:
    """One player's game, without its actions."""

    id: int
    setup: Setup
    player: str
    kind: PlayerKind
    match: str
    seed: int
    assisted: bool
    ranked: bool  # finished and unassisted
    outcome: Outcome
    verdict: RoundVerdict | None
    played_at: str
    agent_version: str = ""

    @property
    def score(self) -> float:
        return self.outcome.score


class Ledger:
    """Every method is thread-safe, and may raise ArenaError."""

    def __init__(self, path: Path | None = None) -> None:
        self.database = Database(path or get_data_directory() / "ledger.sqlite")

    def pop_notice(self) -> str | None:
        """Return and clear the pending message, such as that a damaged file was salvaged."""
        notice, self.database.notice = self.database.notice, None
        return notice

    def query(self, sql: str, *parameters: Any) -> list[Any]:
        return self.database.read(lambda db: db.execute(sql, parameters).fetchall())

    def store_replays(self, *replays: Replay) -> list[int]:
        """Commit locally played rounds, and return the result id of each player of each."""
        return self.database.write(lambda db: [id for r in replays for id in insert_round(db, r)])

    def store_if_new(self, replay: Replay) -> tuple[int, bool]:
        """Import `replay` unless it is a duplicate. Return its first id, and whether it is new."""

        def import_round(db: Connection) -> tuple[int, bool]:
            duplicate_id = find_duplicate(db, replay)
            return duplicate_id or insert_round(db, replay, imported=True)[0], not duplicate_id

        return self.database.write(import_round)

    def get_results(
        self,
        scope: Setup | str | None = None,
        *,
        player: str | None = None,
        kind: PlayerKind | None = None,
        ranked: bool | None = None,
        seeds: Sequence[int] | None = None,
        best_first: bool = False,
        limit: int = -1,
    ) -> list[Result]:
        """Return the results in `scope`, a setup or a game id, by default newest first."""
        where, parameters = build_filter(scope, player, kind, ranked, seeds)
        order = "score DESC, tiebreak DESC, results.id" if best_first else "results.id DESC"
        return self.select_results(f"{where} ORDER BY {order} LIMIT ?", *parameters, limit)

    def get_result(self, id: int) -> Result:
        if 0 < id < 2**63 and (results := self.select_results("results.id = ?", id)):
            return results[0]
        raise ArenaError(f"No stored game has the id {id}. `arena scores` lists the ids.")

    def get_personal_best(self, setup: Setup, player: str) -> Result | None:
        results = self.get_results(
            setup, player=player, kind="human", ranked=True, best_first=True, limit=1
        )
        return results[0] if results else None

    def get_revision(self, game: str, player: str) -> tuple[int, int | None]:
        """Return a value that changes when a person's games of `game` are added or removed."""
        where, parameters = build_filter(game, player, "human")
        return self.query(f"SELECT count(*), max(id) FROM results WHERE {where}", *parameters)[0]

    def resolve_player(self, name: str) -> str:
        """Return the stored spelling of a person's name, which may differ in letter case."""
        return self.database.read(lambda db: resolve_player(db, name))

    def get_beaten_agents(self, setup: Setup, player: str) -> set[str]:
        """Return the names in `get_beaten_versions`."""
        return {name for name, _ in self.get_beaten_versions(setup, player)}

    def get_beaten_versions(self, setup: Setup, player: str) -> set[tuple[str, str]]:
        """Return the (name, version) of each agent that `player` has beaten in a match."""
        rows = self.query(
            f"""
            SELECT DISTINCT opponent.player, opponent.agent_version FROM results AS subject
            JOIN results AS opponent ON opponent.round = subject.round AND opponent.kind = 'agent'
            JOIN rounds ON rounds.id = subject.round
            WHERE subject.ruleset = {RULESET} AND subject.kind = 'human'
                AND subject.player = {PLAYER_NAME}
                AND subject.verdict IS NOT NULL AND {IS_VERIFIED.format("opponent")}
            GROUP BY subject.match, opponent.player, opponent.agent_version
            HAVING sum({PAIR_VERDICT} = 'win' AND NOT subject.assisted)
                > sum({PAIR_VERDICT} = 'loss' OR subject.assisted)
                    + max(0, max(planned) - count(DISTINCT subject.round))
            """,  # an unplayed round counts as a loss
            *get_ruleset_key(setup),
            casefold_name(validate_player_name(player)),
        )
        return set(rows)

    def get_actions(self, setup: Setup, ids: Iterable[int]) -> dict[int, Sequence[Action]]:
        """Return the actions of results under `setup` by id, omitting missing or corrupt ones."""
        actions, space = {}, setup.action_space
        for id, deflated in self.query(
            "SELECT result, deflated FROM actions WHERE result IN (SELECT value FROM json_each(?))",
            json.dumps(list(ids)),
        ):
            with suppress(zlib.error, ValueError):
                actions[id] = decode_actions(space, zlib.decompress(deflated))
        return actions

    def get_replay(self, id: int) -> Replay:
        """Return the round that contains the result `id`."""
        return self.locate_result(id)[0]

    def get_round_results(self, id: int) -> list[Result]:
        """Return every player's result in the round that contains the result `id`."""
        return self.select_results(f"round = {ROUND_OF_RESULT} ORDER BY results.id", id)

    def get_round_position(self, id: int) -> tuple[int, int] | None:
        """Return the number of the round with the result `id`, and its match's round count."""
        rows = self.query(f"SELECT number, planned FROM rounds WHERE id = {ROUND_OF_RESULT}", id)
        return rows[0] if rows else None

    def locate_result(self, id: int) -> tuple[Replay, int]:
        """Return the round that contains the result `id`, and its index in `Replay.players`."""
        result, results = self.get_result(id), self.get_round_results(id)
        position = self.get_round_position(id)
        ids = [other.id for other in results]
        actions = self.get_actions(result.setup, ids)
        # A salvaged round may have lost a player's actions or row.
        if (
            not position
            or id not in ids
            or len(actions) < len(ids)
            or len(ids) % result.setup.seat_count
        ):
            raise ArenaError(f"The moves of game {id} are damaged, so it has no replay.")
        players = tuple(
            PlayerRecord(r.player, r.kind, actions[r.id], r.outcome, r.assisted, r.agent_version)
            for r in results
        )
        replay = Replay(
            result.setup, result.seed, players, result.played_at, result.match, *position
        )
        return replay, ids.index(id)

    def iterate_games(
        self, game: str, player: str, limit: int = -1
    ) -> Iterator[tuple[Replay, int]]:
        """Yield `locate_result` for a person's unassisted current-version games, newest first."""
        for result in self.get_results(game, player=player, kind="human", limit=limit):
            is_usable = result.setup.is_current and result.setup.is_replayable
            if is_usable and result.outcome.moves and not result.assisted:
                with suppress(ArenaError):  # a salvaged game may have no actions
                    yield self.locate_result(result.id)

    def get_game_counts(self) -> dict[str, int]:
        """Return each person's game count by name, most recently active first."""
        return dict(
            self.query(
                "SELECT player, count(*) FROM results WHERE kind = 'human' AND player != ? "
                "GROUP BY player ORDER BY max(id) DESC",
                DELETED_PLAYER,
            )
        )

    def rename_player(self, old_name: str, new_name: str) -> int:
        """Return the count of renamed games. If `new_name` is in use, the two people are merged."""
        old_key, new_key = (casefold_name(validate_player_name(n)) for n in (old_name, new_name))

        def update_rows(db: Connection) -> int:
            name = (
                validate_player_name(new_name)
                if old_key == new_key
                else resolve_player(db, new_name)
            )
            db.execute("UPDATE assistance SET player = ? WHERE player = ?", (new_key, old_key))
            return db.execute(
                "UPDATE results SET original_player = coalesce(original_player, player), "
                "player = ?, player_key = ? WHERE player_key = ?",
                (name, new_key, old_key),
            ).rowcount

        return self.database.write(update_rows)

    def delete_player(self, name: str) -> int:
        """Return the count of deleted games. A round against another person is anonymized."""
        parameters = {"key": casefold_name(validate_player_name(name)), "deleted": DELETED_PLAYER}

        def delete_rows(db: Connection) -> int:
            db.execute("PRAGMA secure_delete = ON")
            db.execute("DELETE FROM assistance WHERE player = :key", parameters)
            db.execute(
                "INSERT INTO deleted_matches "
                "SELECT DISTINCT match FROM results WHERE player_key = :key",
                parameters,
            )
            game_count = db.execute(
                "UPDATE results SET player = :deleted, player_key = :deleted, "
                "original_player = NULL, ranked = 0 WHERE player_key = :key",
                parameters,
            ).rowcount
            db.execute(
                "DELETE FROM rounds WHERE id IN (SELECT round FROM results WHERE kind = 'human' "
                "GROUP BY round HAVING min(player = :deleted))",
                parameters,
            )
            return game_count

        return self.database.write(delete_rows)

    def select_results(self, where: str, *parameters: Any) -> list[Result]:
        """Return the results that satisfy `where`, an SQL condition on the RESULTS join."""
        rows = self.query(
            "SELECT results.id, game, rules_version, options, pace, player, kind, match, seed, "
            "assisted, ranked, score, moves, ending, tiebreak, verdict, played_at, "
            f"agent_version FROM {RESULTS} WHERE {where}",
            *parameters,
        )
        parse_setup = cache(parse_stored_setup)  # most rows share a setup
        return [_parse_result(row[0], parse_setup(*row[1:5]), row[5:]) for row in rows]


def _parse_result(id: int, setup: Setup, row: Sequence[Any]) -> Result:
    player, kind, match_id, seed, assisted, ranked, *outcome, verdict, played_at, version = row
    return Result(
        id,
        setup,
        player,
        kind,
        match_id,
        seed,
        bool(assisted),
        bool(ranked),
        Outcome(*outcome),
        verdict,
        played_at,
        version,
    )
