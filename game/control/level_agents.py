"""The shipped agents' outcomes on fixed levels, from which medals and badges are derived."""

import threading
from collections.abc import Sequence
from datetime import date

from game.analysis.comparison import get_agent_outcomes, read_cached_outcomes
from game.control.campaign import get_campaign_levels
from game.control.daily import Medal, assign_medals, get_puzzle_setup
from game.core.errors import ArenaError
from game.core.seeds import FIRST_TEST_SEED
from game.core.simulation import Outcome
from game.core.spec import GameSpec
from game.records.ledger import Ledger
from game.records.setup import Setup
from game.runtime.worker import WorkerContext, WorkerProcess
from game.services.agents import LADDER, AgentInfo, AgentProvider

type AgentOutcomes = dict[str, Outcome]  # by name, in nominal ladder order
type _Request = tuple[Setup, list[AgentInfo]]

_CHAMPION = "champion"
_worker_lock = threading.Lock()  # a second caller waits, and then finds the first one's results


def measure_champion(
    ledger: Ledger, provider: AgentProvider, spec: GameSpec
) -> list[Outcome | None]:
    """Return the champion's outcome on each campaign level, or None where it cannot play."""
    setups = [level.setup for level in get_campaign_levels(spec.id)]
    return [o.get(_CHAMPION) for o in _measure_agents(ledger, provider, setups, [_CHAMPION])]


def measure_medals(
    ledger: Ledger, provider: AgentProvider, spec: GameSpec, days: Sequence[date]
) -> list[list[Medal]]:
    """Return the medals of the puzzle of each of `days`."""
    setups = [get_puzzle_setup(spec, day) for day in days]
    names = [name for name in LADDER if name != "random"]
    return [assign_medals(spec, o) for o in _measure_agents(ledger, provider, setups, names)]


def _measure_agents(
    ledger: Ledger, provider: AgentProvider, setups: Sequence[Setup], names: Sequence[str]
) -> list[AgentOutcomes]:
    """Return the outcomes of the shipped agents among `names`, for each deterministic setup.

    The ledger caches them by agent version. Missing ones are played in a worker process, so this
    call blocks, but loads no compiled code.
    """
    requests = [(setup, _list_agents(provider, setup, names)) for setup in setups]
    if (outcomes := _read_outcomes(ledger, requests)) is not None:
        return outcomes
    with _worker_lock:
        if (outcomes := _read_outcomes(ledger, requests)) is not None:
            return outcomes
        worker = WorkerProcess(_play_levels, ledger, provider, requests)
        worker.wait()
    if worker.error_message:
        raise ArenaError(f"The agents could not play the level. {worker.error_message}")
    return worker.result


def _list_agents(provider: AgentProvider, setup: Setup, names: Sequence[str]) -> list[AgentInfo]:
    agents = {
        agent.name: agent
        for agent in provider.list_agents(setup.spec, setup.rules)
        if agent.is_shipped and not agent.incompatibility
    }
    return [agents[name] for name in names if name in agents]


def _read_outcomes(ledger: Ledger, requests: Sequence[_Request]) -> list[AgentOutcomes] | None:
    """Return the cached outcomes, or None if any is missing."""
    try:
        return [
            {a.name: read_cached_outcomes(ledger, setup, a)[FIRST_TEST_SEED] for a in agents}
            for setup, agents in requests
        ]
    except KeyError:
        return None


def _play_levels(
    context: WorkerContext, ledger: Ledger, provider: AgentProvider, requests: Sequence[_Request]
) -> list[AgentOutcomes]:
    seeds = [FIRST_TEST_SEED]
    return [
        {a.name: get_agent_outcomes(ledger, provider, setup, a, seeds)[0] for a in agents}
        for setup, agents in requests
    ]
