"""Implements `Trainer` with a worker process for each run."""

import secrets
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from agents.catalog import list_recipes
from agents.storage import names, paths, sweep_paths
from agents.training import stored_runs
from agents.training.job import MAX_TRAINING_SEED, Job, get_recipe_defaults, get_recipe_descriptions
from agents.training.planning import plan_job
from agents.training.requirements import require_train_extra
from game.catalog import get_game
from game.core.errors import ArenaError
from game.core.options import Options
from game.core.spec import GameSpec
from game.runtime.worker import WorkerContext, WorkerProcess
from game.services.training import RecipeInfo, RunHistory, TrainingProgress


class TrainingProcess(WorkerProcess):
    """Holds `reservations` until the worker exits. `target` returns the agent's final name."""

    def __init__(
        self,
        name: str,
        reservations: Sequence[names.Reservation],
        target: Callable[..., str],
        *arguments: Any,
    ) -> None:
        super().__init__(target, *arguments)
        self.name = name
        self._reservations = reservations

    @classmethod
    def from_job(cls, job: Job) -> TrainingProcess:
        return cls(job.output_name, job.reservations, _run_training, replace(job, reservations=()))

    def _receive_messages(self, timeout: float | None) -> None:
        super()._receive_messages(timeout)
        if not self._is_running:
            self.name = self.result or self.name

    def kill(self) -> None:
        """The base class also calls this when the worker has finished."""
        super().kill()
        for reservation in self._reservations:
            reservation.release()


class SubprocessTrainer:
    def list_recipes(self, spec: GameSpec, rules: Options | None = None) -> list[RecipeInfo]:
        return [
            RecipeInfo(
                recipe.name,
                recipe.about,
                get_recipe_defaults(spec, recipe),
                get_recipe_descriptions(spec, recipe),
                partial(
                    recipe.settings.is_valid_value, options=spec.resolve_options(recipe.options)
                ),
            )
            for recipe in list_recipes(spec, rules or {})
        ]

    def start_training(
        self, spec: GameSpec, recipe: str, settings: Options, seconds: float, name: str | None
    ) -> TrainingProcess:
        seed = secrets.randbelow(MAX_TRAINING_SEED)
        return TrainingProcess.from_job(
            plan_job(spec, recipe, options=settings, name=name, seed=seed, seconds=seconds)
        )

    def start_run(
        self,
        spec: GameSpec,
        recipe: str,
        changes: Options,
        directory: Path,
        *,
        seed: int = 0,
        steps: int | None = None,
        seconds: float | None = None,
    ) -> TrainingProcess:
        job = plan_job(
            spec,
            recipe,
            changes,
            seed=seed,
            steps=steps,
            seconds=seconds,
            overwrite=True,
            directory=directory,
        )
        return TrainingProcess.from_job(job)

    def validate_run(self, spec: GameSpec, recipe: str, changes: Options) -> None:
        with TemporaryDirectory() as directory:
            plan_job(spec, recipe, changes, directory=Path(directory)).release_names()

    def list_runs(self, spec: GameSpec) -> list[RunHistory]:
        return _read_runs(spec, {p.name: p for p in stored_runs.list_run_directories(spec)})

    def list_sweep_runs(self, spec: GameSpec) -> list[RunHistory]:
        directories = {
            sweep_paths.format_sweep_run_name(directory): directory
            for sweep_directory in sweep_paths.list_sweep_directories()
            for directory in sweep_paths.list_sweep_run_directories(sweep_directory)
        }
        return _read_runs(spec, directories)

    def read_run(self, directory: Path) -> RunHistory:
        return stored_runs.read_run(directory)

    def start_cloning(self, spec: GameSpec, player: str, name: str | None) -> TrainingProcess:
        require_train_extra()
        reservation = names.reserve_name(spec, name, stem=f"{player} clone")
        return TrainingProcess(
            reservation.name, [reservation], _run_cloning, spec.id, player, reservation.name
        )


def _read_runs(spec: GameSpec, directory_by_name: dict[str, Path]) -> list[RunHistory]:
    runs = []
    for name, directory in directory_by_name.items():
        with suppress(ArenaError):
            runs.append(replace(stored_runs.read_run(directory), name=name))
    return [run for run in runs if run.checkpoints and run.game_id == spec.id]


def _run_training(context: WorkerContext, job: Job) -> str:
    from agents.training.run import TrainingRun

    run = TrainingRun(job)
    run.train(context.report_progress, context.is_stop_requested)
    return run.agent_name


def _run_cloning(context: WorkerContext, game_id: str, player: str, name: str) -> str:
    from agents.algorithms.cloning import train_clone

    spec = get_game(game_id)
    note = str(train_clone(spec, player, name))
    agent_path = paths.get_user_agent_path(spec, name)
    context.report_progress(TrainingProgress(0, 0, 1, 0, 0, str(agent_path), note))
    return name
