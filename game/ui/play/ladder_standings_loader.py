"""Loads the ladder's rows of a challenge's board, without blocking the window."""

from functools import partial

from game.analysis.classroom import ChallengeStanding, iterate_ladder_standings
from game.records.challenge import Challenge
from game.records.ledger import Ledger
from game.runtime.worker import WorkerContext, WorkerProcess
from game.services.agents import AgentProvider
from game.ui.context import AppContext

_START_DELAY_SECONDS = 0.3  # so that stepping through round counts starts no process for each


class LadderStandingsLoader:
    """The agents play in a worker process. The ledger caches their results."""

    def __init__(self, context: AppContext, challenge: Challenge) -> None:
        self.standings: list[ChallengeStanding] = []
        self.is_finished = False
        self._start_worker = partial(
            WorkerProcess, _play_ladder, context.ledger, context.agent_provider, challenge
        )
        self._worker: WorkerProcess | None = None
        self._delay_seconds = _START_DELAY_SECONDS

    def update(self, elapsed_seconds: float) -> bool:
        """Return whether `standings` or `is_finished` has changed."""
        self._delay_seconds -= elapsed_seconds
        if self.is_finished or self._delay_seconds > 0:
            return False
        self._worker = self._worker or self._start_worker()
        self.is_finished = not self._worker.is_running
        if messages := self._worker.poll():
            self.standings = messages[-1]
        return bool(messages) or self.is_finished

    def stop(self) -> None:
        """Kill the worker. The next `update` resumes from the cached results."""
        if self._worker:
            self._worker.kill()
        self._worker = None


def _play_ladder(
    worker: WorkerContext, ledger: Ledger, agent_provider: AgentProvider, challenge: Challenge
) -> None:
    standings = []
    for standing in iterate_ladder_standings(ledger, agent_provider, challenge):
        standings.append(standing)
        worker.report_progress(standings)
