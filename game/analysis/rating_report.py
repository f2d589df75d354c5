"""Agents' and people's ratings for one setup.

A round against an agent is rated only after a check that the agent reproduces its stored actions.
"""

import json
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import batched, groupby
from typing import cast

from game.analysis.ladder import ProgressCallback, measure_ladder, needs_measurement
from game.analysis.ratings import (
    JSON_PAIRS,
    Rating,
    compute_player_ratings,
    identify_stored_agents,
)
from game.core.errors import ArenaError
from game.core.match import RESIGNED_ENDINGS, Entrant, hash_turn
from game.core.player import ManagedPlayer
from game.core.simulation import replay_actions
from game.records.ledger import Ledger, Result
from game.records.queries import RULESET, get_ruleset_key
from game.records.replay import pack_actions
from game.records.setup import Setup
from game.services.agents import AgentInfo, AgentProvider, find_agent

_BATCH_SIZE = 200  # results per transaction, so an interrupted check keeps its progress


@dataclass(frozen=True)
class RatingReport:
    agent_infos: list[AgentInfo]
    player_ratings: dict[str, Rating]
    is_measured: bool = True  # false if the ratings are omitted because the ladder is unmeasured

    def get_agent_rating(self, name: str, version: str) -> float | None:
        """Return the rating of the agent that played a stored result, if it has one."""
        agent = find_agent(self.agent_infos, name, version)
        return agent.rating if agent else None


def compute_rating_report(
    ledger: Ledger,
    agent_provider: AgentProvider,
    setup: Setup,
    on_progress: ProgressCallback | None = None,
    *,
    should_measure: bool = True,
) -> RatingReport:
    """Return the ratings under `setup`. Slow only while `needs_agent_evaluation` is true.

    If the ladder is unmeasured and `should_measure` is false, the report has no ratings at all:
    people's ratings depend on the agents'.
    """
    # Agents cannot play another version of the rules, nor repeat an irreproducible game.
    if not (setup.is_current and setup.is_replayable):
        return RatingReport([], compute_player_ratings(ledger, setup, []))
    agents = (
        measure_ladder(agent_provider, setup.spec, setup.rules, on_progress)
        if should_measure
        else agent_provider.list_agents(setup.spec, setup.rules)
    )
    passed_ids = _check_agent_results(ledger, agent_provider, setup, agents, on_progress)
    if not should_measure and needs_measurement(setup.spec, setup.rules, agents):
        return RatingReport(agents, {}, is_measured=False)
    return RatingReport(agents, compute_player_ratings(ledger, setup, agents, passed_ids))


def needs_agent_evaluation(ledger: Ledger, agent_provider: AgentProvider, setup: Setup) -> bool:
    """Return whether the ladder is unmeasured, or any agent's stored result is unchecked."""
    if not setup.is_replayable:
        return False
    agents = agent_provider.list_agents(setup.spec, setup.rules)
    has_unchecked = bool(_find_unchecked_results(ledger, setup, agents))
    return has_unchecked or needs_measurement(setup.spec, setup.rules, agents)


def _find_unchecked_results(
    ledger: Ledger, setup: Setup, agents: Sequence[AgentInfo]
) -> list[Result]:
    """Return the unchecked results of `agents`, imported or against people, sorted by agent."""
    stored_agents = identify_stored_agents(ledger, setup, agents)
    return ledger.select_results(
        f"""
        ruleset = {RULESET} AND kind = 'agent' AND (player, agent_version) IN {JSON_PAIRS}
        AND results.id NOT IN (SELECT result FROM agent_checks)
        AND ((SELECT origin IS NOT NULL FROM rounds WHERE id = results.round) OR EXISTS (
            SELECT 1 FROM results AS other WHERE other.round = results.round AND kind = 'human'
        ))
        ORDER BY player, agent_version, results.id
        """,
        *get_ruleset_key(setup),
        json.dumps([key for key, agent in stored_agents.items() if not agent.incompatibility]),
    )


def _check_agent_results(
    ledger: Ledger,
    agent_provider: AgentProvider,
    setup: Setup,
    agents: Sequence[AgentInfo],
    on_progress: ProgressCallback | None = None,
) -> set[int]:
    """Check each unchecked result, store whether it passed, and return the ids that did."""
    unchecked = _find_unchecked_results(ledger, setup, agents)
    has_passed: dict[int, bool] = {}
    for key, results in groupby(unchecked, lambda result: (result.player, result.agent_version)):
        agent = cast(AgentInfo, find_agent(agents, *key))
        for batch in batched(results, _BATCH_SIZE, strict=False):
            if on_progress:
                on_progress(len(has_passed), len(unchecked))
            try:
                checks = _check_batch(ledger, agent_provider, setup, agent.name, batch)
            except ArenaError:
                if agent.is_shipped:
                    raise
                checks = {result.id: False for result in batch}  # a user's agent file is corrupt
            _store_checks(ledger, checks)
            has_passed |= checks
    return {id for id in has_passed if has_passed[id]}


def _check_batch(
    ledger: Ledger, agent_provider: AgentProvider, setup: Setup, name: str, batch: Sequence[Result]
) -> dict[int, bool]:
    """Return whether each result of `batch`, which claim to be of the agent `name`, passes."""
    spec = setup.spec
    if setup.seat_count > 1:
        with closing(agent_provider.load_entrant(spec, name, setup.rules)) as entrant:
            ids = {result.id for result in batch if _reproduces_seat(ledger, entrant, result.id)}
    else:
        stored = ledger.get_actions(setup, [result.id for result in batch])
        seeds, max_moves = [r.seed for r in batch], max(map(len, stored.values()), default=0)
        expected = agent_provider.record_actions(spec, name, setup.rules, seeds, max_moves)
        ids = {
            result.id
            for result, actions in zip(batch, expected, strict=True)
            if result.id in stored
            and pack_actions(setup.action_space, actions)[: len(stored[result.id])]
            == stored[result.id]
        }
    return {result.id: result.id in ids and _has_valid_ending(setup, result) for result in batch}


def _has_valid_ending(setup: Setup, result: Result) -> bool:
    """Reject a prefix of the agent's real game, if the round is scored as its loss or a draw."""
    if result.outcome.ending in setup.spec.endings or result.verdict is None:
        return True
    return result.outcome.ending not in RESIGNED_ENDINGS and result.verdict == "win"


def _reproduces_seat(ledger: Ledger, entrant: Entrant, id: int) -> bool:
    """Return whether `entrant` selects the actions of the result `id` in its shared episode."""
    try:
        replay, player_index = ledger.locate_result(id)
    except ArenaError:
        return False
    episode_index, seat = divmod(player_index, replay.setup.seat_count)
    seat_actions = [player.actions for player in replay.player_groups[episode_index]]
    simulation = replay.make_simulation([entrant.options] * len(seat_actions))
    if isinstance(entrant.player, ManagedPlayer):
        entrant.player.reset(replay.seed)
    actions, space = [], replay.setup.action_space
    for move in replay_actions(simulation, seat_actions, stop=len(seat_actions[seat])):
        turn = simulation.get_turn(seat)
        turn.move, turn.luck = move, hash_turn(replay.seed, seat, move)
        actions.append(action := entrant.player.act(turn))
        if action is None or pack_actions(space, [action]) != seat_actions[seat][move : move + 1]:
            return False
    return len(actions) == len(seat_actions[seat])


def _store_checks(ledger: Ledger, checks: dict[int, bool]) -> None:
    # Selecting from `results` skips a round that was deleted during the check.
    sql = "INSERT OR REPLACE INTO agent_checks SELECT id, ?2 FROM results WHERE id = ?1"
    with suppress(ArenaError):  # a read-only ledger is checked again on the next call
        ledger.database.write(lambda db: db.executemany(sql, checks.items()).rowcount)
