"""Trains a step's two agents in a temporary directory, and tests them on the same seeds."""

import shutil
import threading
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from game.analysis.lesson_verdict import StepVerdict, compute_verdict
from game.control.lesson_plan import RunPlan, StepPlan
from game.core.simulation import Outcome
from game.records.lesson import Step
from game.records.setup import Setup
from game.runtime.worker import WorkerContext, WorkerProcess
from game.services.agents import AgentProvider
from game.services.training import Trainer, TrainingHandle, TrainingProgress


class ExperimentRun:
    """A training worker, followed by a worker that tests its last checkpoint."""

    def __init__(self, plan: RunPlan, provider: AgentProvider, test_seeds: Sequence[int]) -> None:
        self.plan = plan
        self.reports: list[TrainingProgress] = []
        self.is_trained = False
        self.outcomes: list[Outcome] = []  # empty until the test has finished
        self.error_message: str | None = None
        self.worker: TrainingHandle | WorkerProcess | None = None
        self._provider, self._test_seeds = provider, test_seeds

    def poll(self) -> bool:
        """Receive the worker's messages, and return whether there were any."""
        if not (worker := self.worker):
            return False
        is_running, new_reports = worker.is_running, worker.poll()
        self.reports += new_reports
        if is_running:
            return bool(new_reports)
        self.worker = None
        if worker.error_message:
            self.error_message = f"{self.plan.label}: {worker.error_message}"
        elif self.is_trained and isinstance(worker, WorkerProcess):
            self.outcomes = worker.result
        else:
            self.is_trained = True
            arguments = self.plan.test_setup, self.reports[-1].checkpoint, self._test_seeds
            self.worker = WorkerProcess(_test_agent, self._provider, *arguments)
        return True


class Experiment:
    """`start` and `close` may run in threads. The other methods never block."""

    def __init__(self, step: Step, plan: StepPlan, provider: AgentProvider, test_seed: int) -> None:
        setups = [run_plan.test_setup for run_plan in plan]
        is_deterministic = all(setup.spec.is_deterministic(setup.rules) for setup in setups)
        test_seeds = range(test_seed, test_seed + (is_deterministic or step.test_episode_count))
        self.runs = [ExperimentRun(run_plan, provider, test_seeds) for run_plan in plan]
        self.verdict: StepVerdict | None = None
        self._margin = step.margin
        self._directory = TemporaryDirectory(prefix="arena-lesson-", ignore_cleanup_errors=True)
        self._lock = threading.Lock()
        self._is_closed = False

    @property
    def error_message(self) -> str | None:
        return next(filter(None, (run.error_message for run in self.runs)), None)

    def start(self, trainer: Trainer, seed: int) -> None:
        """Start both runs from the training seed `seed`."""
        with self._lock:
            for index, run in enumerate(() if self._is_closed else self.runs):
                plan, directory = run.plan, Path(self._directory.name, str(index))
                spec = plan.test_setup.spec
                run.worker = trainer.start_run(
                    spec, plan.recipe, plan.changes, directory, seed=seed
                )

    def poll(self) -> bool:
        """Update the runs and `verdict`, and return whether anything has changed."""
        changes = [run.poll() for run in self.runs]
        first, second = (run.outcomes for run in self.runs)
        if first and second and not self.verdict:
            self.verdict = compute_verdict(first, second, self._margin)
        return any(changes)

    def close(self) -> None:
        """Kill the workers, and delete the checkpoints."""
        with self._lock:
            self._is_closed = True
            for run in self.runs:
                worker, run.worker = run.worker, None
                if worker:
                    worker.kill()
            # `cleanup` first detaches the finalizer, which must run if the process exits meanwhile.
            shutil.rmtree(self._directory.name, ignore_errors=True)
            self._directory.cleanup()


def _test_agent(
    context: WorkerContext, provider: AgentProvider, setup: Setup, agent: str, seeds: Sequence[int]
) -> list[Outcome]:
    return provider.evaluate_agent(setup.spec, agent, setup.rules, seeds)
