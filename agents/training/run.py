"""The training loop that every recipe shares: train, validate, checkpoint, report and resume."""

import math
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from copy import replace
from pathlib import Path
from pkgutil import resolve_name

import numpy as np

from agents.policies.mlp import MlpPolicy, save_policy
from agents.specs.settings import TrainingSettings, list_user_functions
from agents.storage import agent_file, history, names, paths
from agents.training.job import (
    RESUMED_COMMAND_SUFFIX,
    Job,
    is_same_command,
    read_job_file,
    write_job_file,
)
from agents.training.learner import Learner, load_agent_policy
from agents.training.run_state import RunState, open_checkpoint_file, write_checkpoint_file
from agents.training.scalar_log import SCORE_TAG, ScalarLog
from agents.training.stored_runs import load_history
from game.core.env_errors import EnvError
from game.core.errors import ArenaError, PlayerError
from game.core.spec import GameSpec
from game.runtime.files import replace_path, write_atomically
from game.runtime.shell_quoting import format_command
from game.runtime.user_code import format_code_name
from game.services.training import TrainingProgress

_MAX_SAVE_INTERVAL_SECONDS = 60  # bounds the work lost to a kill, whatever `checkpoint_steps` is
# In units of the steps before the first regular checkpoint. Most of the learning happens early.
_EARLY_CHECKPOINT_POSITIONS = (
    *(1 / 64, 1 / 32, 1 / 16, 1 / 8, 1 / 4, 3 / 8, 1 / 2, 3 / 4),
    *(9 / 8, 5 / 4, 3 / 2, 7 / 4, 5 / 2),
)


class TrainingRun:
    """Releases the job's reserved names when `train` ends, or if it cannot be constructed."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.agent_name = job.output_name  # becomes `job.name` once --overwrite has replaced it
        self._start_time = 0.0  # from which `state.elapsed_seconds` is counted
        try:
            self.learner: Learner = resolve_name(job.recipe.learner)(job)
            self._initial_limits = (
                math.inf if job.budget_seconds else self.learner.settings.steps,
                job.budget_seconds or math.inf,
            )
            self.state = RunState(*self._initial_limits)
            job_path = job.run_directory / paths.JOB_FILE
            if job.is_resumed:
                self.state = _restore_run(self.learner, self.state)
                self._history = _restore_history(job)
                if read_job_file(job_path).changes != job.changes:  # a function has been edited
                    write_job_file(job_path, job)
            else:
                self._history = history.HistoryRecord()
                _clear_run_directory(job)
                write_job_file(job_path, job)
        except BaseException:
            job.release_names()
            raise

    def train(
        self,
        on_progress: Callable[[TrainingProgress], None] = lambda progress: None,
        should_stop: Callable[[], bool] = lambda: False,
    ) -> TrainingProgress:
        """Train until the run completes or `should_stop` returns True, then save it."""
        log_directory = None if self.job.directory else self.job.run_directory / paths.LOG_DIRECTORY
        try:
            with closing(ScalarLog(log_directory)) as log:
                progress = self._run_loop(log, on_progress, should_stop)
            stop_reason = self._get_stop_reason()
            self._history.is_complete = bool(stop_reason)
            history.write_history(self.job.run_directory, self._history)
            if stop_reason and self.state.progress < 1:
                progress = replace(progress, note=f"Stopped early: {stop_reason}.")
            if self.job.staging_name:
                progress = self._replace_previous_agent(progress, is_complete=bool(stop_reason))
        except (PlayerError, EnvError) as error:
            if self.state.step_count:
                _write_checkpoint(self.learner, self.state)
                if not self.job.directory:
                    error.args = (f"{error} {self._describe_resumption()}",)
            raise
        except FloatingPointError:
            raise ArenaError(
                "Training diverged. Check that observations and rewards are finite, "
                "or lower learning_rate."
            ) from None
        finally:
            self.job.release_names()
        on_progress(progress)
        return progress

    def _describe_resumption(self) -> str:
        arguments = ["train", self.job.game_id, "--name", self.agent_name, "--resume"]
        for name in list_user_functions(self.job.changes):
            arguments += [f"--{name}", format_code_name(self.job.changes[name])]
        return (
            f"The run is saved at {self.state.step_count:,} steps. Fix the code, "
            f"and in its directory run: {format_command('arena', *arguments)}"
        )

    def _run_loop(
        self,
        log: ScalarLog,
        on_progress: Callable[[TrainingProgress], None],
        should_stop: Callable[[], bool],
    ) -> TrainingProgress:
        """Report each checkpoint except the last, which is returned."""
        state, learner, interval = self.state, self.learner, self.learner.settings.checkpoint_steps
        early_step_counts = (
            _list_early_step_counts(learner.settings) if learner.has_early_checkpoints else []
        )
        self._history.is_complete = False
        on_progress(self._validate_and_save(log) if state.step_count else self._save_preview())
        saved_seconds = state.elapsed_seconds
        self._start_time = time.monotonic() - state.elapsed_seconds
        while True:
            previous_step_count = state.step_count
            state.step_count += learner.train_iteration(state.progress)
            state.elapsed_seconds = time.monotonic() - self._start_time
            is_final = should_stop() or state.progress == 1 or learner.completion_reason
            if is_final or state.step_count // interval > previous_step_count // interval:
                progress = self._validate_and_save(log)
                if is_final or self._get_stop_reason():
                    return progress
                on_progress(progress)
                saved_seconds = state.elapsed_seconds
                continue
            if any(previous_step_count < n <= state.step_count for n in early_step_counts):
                self._save_early_checkpoint(log, on_progress)
            if state.elapsed_seconds > saved_seconds + _MAX_SAVE_INTERVAL_SECONDS:
                # Without validation, so that wall-clock time cannot affect model selection.
                _write_checkpoint(learner, state)
                saved_seconds = state.elapsed_seconds

    def _get_stop_reason(self) -> str | None:
        """Return why the run is complete, or None if it is not."""
        state, target_score = self.state, self.learner.settings.target_score
        is_extended = (state.max_steps, state.max_seconds) != self._initial_limits
        if is_extended and "target" not in self.job.changes:
            target_score = None  # a budget given with --resume overrides the recipe's target
        if target_score is not None and state.latest_score >= target_score:
            return f"the validation score reached target={target_score:g}"
        return self.learner.completion_reason or (
            "it has used its budget" if state.progress == 1 else None
        )

    def _replace_previous_agent(
        self, progress: TrainingProgress, is_complete: bool
    ) -> TrainingProgress:
        """Apply --overwrite, unless an interrupted run would replace a better agent."""
        job = self.job
        if not is_complete and not self._is_improvement():
            note = f"{job.name} is unchanged, because this run stopped before outscoring it."
            return replace(progress, note=note)
        _rename_run(job.spec, self.agent_name, job.name)
        self.agent_name = job.name
        directory = paths.get_run_directory(job.spec, job.name)
        policy_path = history.get_policy_path(directory, progress.step_count)
        return replace(progress, checkpoint=str(policy_path), run_directory=directory)

    def _is_improvement(self) -> bool:
        """Return whether the best validation score exceeds that of the agent to be replaced."""
        try:
            policy = load_agent_policy(self.job, self.job.name)
        except ArenaError:  # it is missing or cannot play under these rules, so it has no score
            return False
        return policy is not None and self.state.best_score > self.learner.evaluate_policy(policy)

    def _save_preview(self) -> TrainingProgress:
        """Save the untrained policy for the window to display. It is never selected as the best."""
        policy = self.learner.get_policy()
        self._save_policy(policy, self.job.run_directory / paths.LATEST_FILE)
        progress = self._record_checkpoint(policy, self.learner.evaluate_policy(policy))
        note = self.job.about if list_user_functions(self.job.changes) else ""
        return replace(progress, note=note)

    def _validate_and_save(self, log: ScalarLog) -> TrainingProgress:
        state, learner = self.state, self.learner
        policy = learner.get_policy()
        state.latest_score = learner.evaluate_policy(policy)
        if state.latest_score >= state.best_score:  # a tie goes to the longer training
            state.best_score, self._history.best_step_count = state.latest_score, state.step_count
            self._save_policy(policy, self.job.agent_path)
        self._save_policy(policy, self.job.run_directory / paths.LATEST_FILE)
        _write_checkpoint(learner, state)
        scalars = {SCORE_TAG: state.latest_score, **learner.get_metrics()}
        log.write_scalars(scalars, state.step_count)
        with self._pause_clock():
            return self._record_checkpoint(policy, state.latest_score)

    def _save_early_checkpoint(
        self, log: ScalarLog, on_progress: Callable[[TrainingProgress], None]
    ) -> None:
        """It affects neither model selection, nor `target`, nor a budget in seconds."""
        with self._pause_clock():
            policy = self.learner.get_policy()
            score = self.learner.estimate_score(policy)
            log.write_scalars({SCORE_TAG: score}, self.state.step_count)
            on_progress(self._record_checkpoint(policy, score))

    @contextmanager
    def _pause_clock(self) -> Iterator[None]:
        pause_time = time.monotonic()
        yield
        self._start_time += time.monotonic() - pause_time

    def _record_checkpoint(self, policy: MlpPolicy, score: float) -> TrainingProgress:
        """Add `policy` to the history, and return its report."""
        state, directory = self.state, self.job.run_directory
        policy_path = history.get_policy_path(directory, state.step_count)
        self._save_policy(policy, policy_path)
        seconds = round(state.elapsed_seconds, 3)
        self._history.add_entry(history.HistoryEntry(state.step_count, seconds, score))
        history.write_history(directory, self._history)
        return TrainingProgress(
            state.elapsed_seconds,
            state.step_count,
            state.progress,
            score,
            max(score, state.best_score),
            str(policy_path),
            run_directory=directory,
        )

    def _save_policy(self, policy: MlpPolicy, path: Path) -> None:
        job = self.job
        save_policy(
            policy,
            path,
            seconds=round(self.state.elapsed_seconds, 1),
            about=job.about,
            recipe=job.recipe_name,
            command=job.command + (RESUMED_COMMAND_SUFFIX if job.is_resumed else ""),
            steps=self.state.step_count,
        )


def _list_early_step_counts(settings: TrainingSettings) -> list[float]:
    first_interval = min(settings.checkpoint_steps, settings.steps)
    return [first_interval * position for position in _EARLY_CHECKPOINT_POSITIONS]


def _clear_run_directory(job: Job) -> None:
    """Delete what an overwritten run, or one that failed before its first checkpoint, has left."""
    directory = job.run_directory
    history.write_history(directory, history.HistoryRecord())
    shutil.rmtree(directory / paths.LOG_DIRECTORY, ignore_errors=True)
    for name in (paths.BEST_FILE, paths.CHECKPOINT_FILE, paths.LATEST_FILE):
        (directory / name).unlink(missing_ok=True)


def _restore_history(job: Job) -> history.HistoryRecord:
    """Return a resumed run's history, first copying into it the policies of a 0.1.0 run."""
    record, policy_paths = load_history(job.run_directory, job.game_id)
    for step_count, source in policy_paths.items():
        if source != (destination := history.get_policy_path(job.run_directory, step_count)):
            with write_atomically(destination) as temporary_path:
                shutil.copyfile(source, temporary_path)
    return record


def _rename_run(spec: GameSpec, source_name: str, destination_name: str) -> None:
    """Move an agent and its run directory over those of `destination_name`.

    After a crash at any point, the new agent exists under one name and its run can be resumed.
    """
    destination_directory = paths.get_run_directory(spec, destination_name)
    try:
        if destination_directory.exists():
            shutil.rmtree(destination_directory)
        replace_path(
            paths.get_user_agent_path(spec, source_name),
            paths.get_user_agent_path(spec, destination_name),
        )
        replace_path(paths.get_run_directory(spec, source_name), destination_directory)
    except OSError as error:
        raise ArenaError(
            f"Cannot replace {destination_name} with {source_name}: {error.strerror or error}."
        ) from None


def _write_checkpoint(learner: Learner, state: RunState) -> None:
    path = learner.job.run_directory / paths.CHECKPOINT_FILE
    write_checkpoint_file(path, state, learner.get_checkpoint())


def _restore_run(learner: Learner, initial_state: RunState) -> RunState:
    """Load the run's checkpoint into `learner`, and return its state with any extra budget.

    A run that was killed before its first checkpoint restarts from `initial_state`.
    """
    job, state = learner.job, initial_state
    checkpoint_path = job.run_directory / paths.CHECKPOINT_FILE
    agent_path = job.agent_path
    if checkpoint_path.exists():
        state = _read_checkpoint(checkpoint_path, learner)
    elif names.has_progress(job.run_directory, agent_path):
        source = job.name if agent_path.exists() else job.run_directory / paths.LATEST_FILE
        raise ArenaError(
            f"{checkpoint_path} is missing, so {job.name} cannot be resumed. "
            f"Start a new run with {format_command('--from', source)}."
        )
    if not agent_path.exists():
        state.best_score = -math.inf
    elif not is_same_command((card := agent_file.read_card(agent_path)).command, job.command):
        raise ArenaError(f"{job.name} is now another agent than this run's. Use --from instead.")
    elif card.rules_version != job.spec.rules_version:  # the env's file has been edited
        state.best_score = -math.inf
    elif card.steps > state.step_count:  # the checkpoint predates the agent, as a backup does
        agent_score = learner.evaluate_policy(learner.read_policy(agent_path))
        state.best_score = max(state.best_score, agent_score)
    if job.extra_seconds or job.extra_steps:
        state.max_steps = state.step_count + (job.extra_steps or math.inf)
        state.max_seconds = state.elapsed_seconds + (job.extra_seconds or math.inf)
    elif state.progress == 1:
        raise ArenaError(f"{job.name} has used its budget. Add --seconds or --steps for more.")
    return state


def _read_checkpoint(path: Path, learner: Learner) -> RunState:
    with open_checkpoint_file(path) as (state, file):
        learner.load_checkpoint(file.get_tensors())
    seed_sequence = np.random.SeedSequence([learner.job.seed, state.step_count])
    learner.reseed_episodes(int(seed_sequence.generate_state(1)[0]))
    return state
