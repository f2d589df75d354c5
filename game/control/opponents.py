"""Selects the agent to watch or to play against, and reports a player's ladder progress."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from game.analysis.ratings import ANCHOR, Rating
from game.records.ledger import Ledger
from game.records.setup import Setup
from game.services.agents import AgentInfo, find_agent


@dataclass(frozen=True)
class LadderProgress:
    passed_count: int  # of the opponents up to the highest beaten one
    total_count: int
    next_agent: AgentInfo | None  # None once the top agent is beaten


def list_compatible_agents(agents: Sequence[AgentInfo]) -> list[str]:
    return [agent.name for agent in agents if not agent.incompatibility]


def list_opponents(agents: Sequence[AgentInfo]) -> list[AgentInfo]:
    """Return the ladder that a player climbs, weakest first. It omits "random" unless alone."""
    ladder = _list_ladder_agents(agents)
    return [agent for agent in ladder if agent.name != ANCHOR] or ladder


def get_beaten_agents(
    ledger: Ledger, setup: Setup, player: str, agents: Sequence[AgentInfo]
) -> set[str]:
    """Return the names of `agents` that `player` has beaten. A win over a predecessor counts."""
    beaten = {find_agent(agents, *key) for key in ledger.get_beaten_versions(setup, player)} - {
        None
    }
    return {agent.name for agent in agents if agent in beaten or agent.predecessor in beaten}


def get_ladder_progress(
    agents: Sequence[AgentInfo], beaten_names: Collection[str]
) -> LadderProgress:
    """Return the progress. A win passes every weaker opponent, even one that is added later."""
    opponents = list_opponents(agents)
    passed_count = max((n for n, a in enumerate(opponents, 1) if a.name in beaten_names), default=0)
    return LadderProgress(passed_count, len(opponents), next(iter(opponents[passed_count:]), None))


def select_strongest_agent(agents: Sequence[AgentInfo]) -> str:
    """Return the strongest learned ladder agent: "champion", unless a mode has its own agents."""
    ladder = _list_ladder_agents(agents)
    names = [agent.name for agent in ladder]
    if any(agent.is_mode_opponent for agent in ladder):
        return [name for name in names if name != "solver"][-1]
    return "champion" if "champion" in names else names[-1]


def select_next_opponent(agents: Sequence[AgentInfo], beaten_names: Collection[str]) -> str:
    """Return the opponent above the highest of `beaten_names`, or else the top one."""
    return (get_ladder_progress(agents, beaten_names).next_agent or list_opponents(agents)[-1]).name


def select_opponent_after(agents: Sequence[AgentInfo], name: str) -> str | None:
    """Return the weakest opponent that is stronger than the agent `name`, if there is one."""
    opponents = list_opponents(agents)
    names = [agent.name for agent in opponents]
    if name in names:
        return next(iter(names[names.index(name) + 1 :]), None)
    rating = next((agent.rating for agent in agents if agent.name == name), None)
    if rating is None:  # an unrated agent has no position, except "random"
        return names[0] if name == ANCHOR else None
    return next((agent.name for agent in opponents if (agent.rating or 0) > rating), None)


def select_quick_match(
    agents: Sequence[AgentInfo], rating: Rating | None, beaten_names: Collection[str] = ()
) -> str:
    """Return the opponent whose rating is nearest to `rating`, the weaker at equal distances.

    For an unrated player or an unmeasured ladder, return `select_next_opponent`.
    """
    ratings = {a.name: a.rating for a in list_opponents(agents) if a.rating is not None}
    if rating is None or not ratings:
        return select_next_opponent(agents, beaten_names)
    return min(ratings, key=lambda name: abs(ratings[name] - rating.value))


def _list_ladder_agents(agents: Sequence[AgentInfo]) -> list[AgentInfo]:
    """Return the compatible ladder agents. A game with only "random" adds the user's agents."""
    compatible = [agent for agent in agents if not agent.incompatibility]
    ladder = [agent for agent in compatible if agent.is_on_ladder]
    if [agent.name for agent in ladder] != [ANCHOR]:
        return ladder
    own_agents = [agent for agent in compatible if not agent.is_shipped]
    own_agents.sort(key=lambda agent: -math.inf if agent.score is None else agent.score)
    return ladder + own_agents
