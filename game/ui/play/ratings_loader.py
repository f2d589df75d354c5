"""Loads a setup's ratings without blocking the window's thread."""

from game.analysis.rating_report import RatingReport, compute_rating_report, needs_agent_evaluation
from game.core.errors import ArenaError
from game.records.ledger import Ledger
from game.records.setup import Setup
from game.runtime.worker import WorkerContext, WorkerProcess
from game.services.agents import AgentProvider
from game.ui.tasks import TaskRunner

# The delay before a worker starts, so that cycling through rule options starts none.
DEBOUNCE_SECONDS = 0.4


class RatingsLoader:
    """Reads ratings in a thread or, if agents must play first, in a worker process."""

    def __init__(
        self, ledger: Ledger, agent_provider: AgentProvider, task_runner: TaskRunner
    ) -> None:
        self.ratings: RatingReport | None = None
        self.error: str | None = None
        self.progress = 0.0  # of the worker, from 0 to 1
        self._ledger, self._agent_provider, self._task_runner = ledger, agent_provider, task_runner
        self._request_id = 0
        self._pending_setup: Setup | None = None
        self._delay_seconds = 0.0
        self._worker: WorkerProcess | None = None
        self._has_changed = False

    def request(self, setup: Setup, delay_seconds: float = DEBOUNCE_SECONDS) -> None:
        """Discard `ratings`, and start loading those of `setup`."""
        self.cancel()
        self.ratings, self.error, self.progress = None, None, 0.0
        ledger, agent_provider, request_id = self._ledger, self._agent_provider, self._request_id

        def read_ratings() -> RatingReport | None:
            is_slow = needs_agent_evaluation(ledger, agent_provider, setup)
            return None if is_slow else compute_rating_report(ledger, agent_provider, setup)

        def receive_result(result: RatingReport | ArenaError | None) -> None:
            if request_id != self._request_id:
                return
            self._has_changed = True
            if isinstance(result, ArenaError):
                self.error = str(result)
            elif result:
                self.ratings = result
            else:
                self._pending_setup, self._delay_seconds = setup, delay_seconds

        self._task_runner.run(read_ratings, receive_result, receive_result)

    def poll(self, elapsed_seconds: float) -> bool:
        """Advance by `elapsed_seconds`. Return whether `ratings`, `error` or `progress` changed."""
        has_changed, self._has_changed = self._has_changed, False
        self._delay_seconds -= elapsed_seconds
        if self._pending_setup and self._delay_seconds <= 0:
            self._worker = WorkerProcess(
                _run_worker, self._ledger, self._agent_provider, self._pending_setup
            )
            self._pending_setup = None
        if worker := self._worker:
            for progress in worker.poll():
                self.progress, has_changed = progress, True
            if not worker.is_running:
                self.ratings, self.error, self._worker = worker.result, worker.error_message, None
                has_changed = True
        return has_changed

    def cancel(self) -> None:
        self._request_id += 1
        if self._worker:
            self._worker.kill()
        self._worker = self._pending_setup = None


def _run_worker(
    context: WorkerContext, ledger: Ledger, agent_provider: AgentProvider, setup: Setup
) -> RatingReport:
    return compute_rating_report(
        ledger,
        agent_provider,
        setup,
        lambda completed_count, total_count: context.report_progress(completed_count / total_count),
    )
