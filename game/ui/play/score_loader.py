"""Measures the user's agents in a worker process."""

from collections.abc import Sequence
from dataclasses import replace

from game.analysis.user_scores import list_unscored_agents, measure_score
from game.core.errors import ArenaError
from game.records.setup import Setup
from game.runtime.worker import WorkerContext, WorkerProcess
from game.services.agents import AgentInfo, AgentProvider
from game.ui.play.ratings_loader import DEBOUNCE_SECONDS


class ScoreLoader:
    def __init__(self, agent_provider: AgentProvider) -> None:
        self._agent_provider = agent_provider
        self._setup: Setup | None = None
        self._results: dict[str, AgentInfo | str] = {}  # an agent or an error message, by version
        self._pending_agents: list[AgentInfo] = []
        self._delay_seconds = 0.0
        self._worker: WorkerProcess | None = None

    def request(self, setup: Setup, agents: Sequence[AgentInfo]) -> None:
        """Start measuring those of `agents` that have no score under `setup`."""
        if setup != self._setup:
            self.cancel()
            self._setup, self._results = setup, {}
        unscored = [a for a in list_unscored_agents(agents) if a.version not in self._results]
        if self._worker and all(agent in self._pending_agents for agent in unscored):
            return
        self.cancel()
        self._pending_agents = unscored
        self._delay_seconds = DEBOUNCE_SECONDS

    def poll(self, elapsed_seconds: float) -> bool:
        """Advance by `elapsed_seconds`, and return whether there is a new result."""
        self._delay_seconds -= elapsed_seconds
        if self._pending_agents and not self._worker and self._delay_seconds <= 0:
            self._worker = WorkerProcess(
                _run_worker, self._agent_provider, self._setup, self._pending_agents
            )
        if not (worker := self._worker):
            return False
        is_running, results = worker.is_running, dict(worker.poll())
        self._results |= results
        if not is_running:
            for agent in self._pending_agents:
                self._results.setdefault(agent.version, str(worker.error_message))
            self.cancel()
        return bool(results) or not is_running

    def apply_score(self, setup: Setup, agent: AgentInfo) -> AgentInfo:
        """Return `agent` with any score that has been measured under `setup`."""
        result = self._results.get(agent.version) if setup == self._setup else None
        if agent.is_shipped or not isinstance(result, AgentInfo):
            return agent
        return replace(result, name=agent.name)

    def get_error(self, agent: AgentInfo) -> str | None:
        """Return the reason that `agent` cannot be measured, if one is known."""
        result = self._results.get(agent.version)
        return agent.incompatibility or (result if isinstance(result, str) else None)

    def cancel(self) -> None:
        if self._worker:
            self._worker.kill()
        self._worker, self._pending_agents = None, []


def _run_worker(
    context: WorkerContext, agent_provider: AgentProvider, setup: Setup, agents: list[AgentInfo]
) -> None:
    for agent in agents:
        result: AgentInfo | str
        try:
            result = measure_score(agent_provider, setup.spec, setup.rules, agent)
        except ArenaError as error:
            result = str(error)
        context.report_progress((agent.version, result))
