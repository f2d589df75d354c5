"""The protocols through which the window starts and monitors training."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from game.core.options import Options
from game.core.spec import GameSpec


@dataclass(frozen=True)
class RecipeInfo:
    name: str
    about: str
    settings: Options  # the defaults that `--set` can change, rewards included
    descriptions: Mapping[str, str]  # a sentence for each key of `settings`
    is_valid_value: Callable[[str, Any], bool]  # whether a setting can take a value


@dataclass(frozen=True)
class Checkpoint:
    step_count: int
    elapsed_seconds: float
    score: float  # the mean on validation seeds
    agent: str | None  # a path for `AgentProvider.load_entrant`; None if the policy is not stored


@dataclass(frozen=True, kw_only=True)
class RunHistory:
    """A stored run, which may still be training."""

    name: str
    directory: Path
    checkpoints: tuple[Checkpoint, ...]  # by ascending step count
    best_step_count: int | None  # of the checkpoint that is saved as the agent
    is_complete: bool  # False while it trains, and if it was stopped or killed
    game_id: str
    recipe: str
    seed: int
    changes: Options  # to the recipe, by `--set` key
    rules: Options

    @property
    def playable_checkpoints(self) -> list[Checkpoint]:
        return [checkpoint for checkpoint in self.checkpoints if checkpoint.agent]


@dataclass(frozen=True)
class TrainingProgress:
    """The report of one checkpoint."""

    elapsed_seconds: float
    step_count: int
    fraction: float  # of the budget
    score: float  # the checkpoint's mean on validation seeds
    best_score: float
    checkpoint: str  # its policy, as a path that `AgentProvider.load_entrant` accepts
    note: str = ""  # extra text for the user, such as a clone's accuracy
    run_directory: Path | None = None  # None for a clone

    @property
    def remaining_seconds(self) -> float:
        return self.elapsed_seconds * (1 - self.fraction) / self.fraction if self.fraction else 0.0


class TrainingHandle(Protocol):
    """A run in a child process, which exits with this process."""

    name: str  # the agent name under which the best checkpoint is saved
    error_message: str | None  # the error message, if the run failed

    @property
    def is_running(self) -> bool: ...

    def poll(self) -> list[TrainingProgress]:
        """Return the reports since the last call. Never blocks."""

    def stop(self) -> None:
        """Request that the run saves a checkpoint and exits. Never blocks."""

    def kill(self) -> None:
        """End the run at once, losing the work since its last checkpoint."""


class Trainer(Protocol):
    def list_recipes(self, spec: GameSpec, rules: Options | None = None) -> list[RecipeInfo]:
        """Return the recipes of `spec` under `rules`, with the default first."""

    def start_training(
        self, spec: GameSpec, recipe: str, settings: Options, seconds: float, name: str | None
    ) -> TrainingHandle:
        """Start a run with a budget of `seconds`. If `name` is None, generate an unused name.

        This and `start_cloning` raise ArenaError if they need an extra that is not installed.
        """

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
    ) -> TrainingHandle:
        """Start a run that replaces any in `directory`, and creates no named agent."""

    def validate_run(self, spec: GameSpec, recipe: str, changes: Options) -> None:
        """Raise the ArenaError that `start_run` would raise for these arguments, if any."""

    def list_runs(self, spec: GameSpec) -> list[RunHistory]:
        """Return the user's named runs, newest first, omitting empty and damaged ones."""

    def list_sweep_runs(self, spec: GameSpec) -> list[RunHistory]: ...

    def read_run(self, directory: Path) -> RunHistory: ...

    def start_cloning(self, spec: GameSpec, player: str, name: str | None) -> TrainingHandle:
        """Start behavior cloning on the stored games of `player`."""
