"""Reads run directories, without PyTorch, TensorBoard or compiled code."""

import math
from contextlib import suppress
from pathlib import Path

from agents.storage import history, paths
from agents.storage.agent_file import read_card
from agents.storage.event_log import read_scalars
from agents.storage.history import HistoryEntry, HistoryRecord
from agents.training.job import is_same_command, read_job_file
from agents.training.run_state import open_checkpoint_file
from agents.training.scalar_log import SCORE_TAG
from game.catalog import get_game
from game.core.errors import ArenaError
from game.core.options import Options
from game.core.spec import GameSpec
from game.services.training import Checkpoint, RunHistory


def list_run_directories(spec: GameSpec) -> list[Path]:
    """Return the directories of the user's runs of `spec`, newest first."""
    job_paths = paths.get_run_directory(spec, "").glob(f"*/{paths.JOB_FILE}")
    directories = (path.parent for path in job_paths)
    return sorted(directories, key=lambda directory: directory.stat().st_mtime, reverse=True)


def read_run(directory: Path) -> RunHistory:
    """Return the run in `directory`, which may still be training."""
    if not (directory / paths.JOB_FILE).is_file():
        raise ArenaError(f"{directory} is not a training run: it has no {paths.JOB_FILE}.")
    job = read_job_file(directory / paths.JOB_FILE)
    record, policy_paths = load_history(directory, job.game_id)
    checkpoints = tuple(
        Checkpoint(
            entry.step_count,
            entry.elapsed_seconds,
            entry.score,
            str(policy_paths[entry.step_count]) if entry.step_count in policy_paths else None,
        )
        for entry in record.entries
        if math.isfinite(entry.score)
    )
    return RunHistory(
        name=directory.name,
        directory=directory,
        checkpoints=checkpoints,
        best_step_count=record.best_step_count,
        is_complete=record.is_complete,
        game_id=job.game_id,
        recipe=job.recipe_name,
        seed=job.seed,
        changes=job.changes,
        rules=_read_rules([directory / paths.LATEST_FILE, *policy_paths.values()]),
    )


def load_history(directory: Path, game_id: str) -> tuple[HistoryRecord, dict[int, Path]]:
    """Return a run's history, and its policy files by step count."""
    if (directory / paths.HISTORY_FILE).exists():
        return history.read_history(directory), history.list_policy_paths(directory)
    return _reconstruct_history(directory, game_id)


def _reconstruct_history(directory: Path, game_id: str) -> tuple[HistoryRecord, dict[int, Path]]:
    """Release 0.1.0 stored a TensorBoard log, and only the best and the latest policy."""
    record, latest_path = HistoryRecord(), directory / paths.LATEST_FILE
    try:
        latest_card = read_card(latest_path)
        with open_checkpoint_file(directory / paths.CHECKPOINT_FILE) as (state, _):
            record.is_complete = state.progress == 1
    except ArenaError:  # it ended before its first checkpoint
        return record, {}
    # The cards' values are exact. The log has float32 scores, and its times include start-up.
    entries = [HistoryEntry(latest_card.steps, latest_card.seconds, state.latest_score)]
    policy_paths = {latest_card.steps: latest_path}
    with suppress(ArenaError):  # the agent or its game has been removed
        agent_path = paths.get_user_agent_path(get_game(game_id), directory.name)
        card = read_card(agent_path)
        if is_same_command(card.command, latest_card.command):
            record.best_step_count = card.steps
            if card.steps < latest_card.steps:
                entries.append(HistoryEntry(card.steps, card.seconds, state.best_score))
                policy_paths[card.steps] = agent_path
    scalars = read_scalars(directory / paths.LOG_DIRECTORY, SCORE_TAG)
    logged_seconds = scalars[-1].elapsed_seconds if scalars else 0
    time_scale = latest_card.seconds / logged_seconds if logged_seconds > 0 else 0
    for step_count, seconds, score in scalars:
        record.add_entry(HistoryEntry(step_count, max(0, seconds * time_scale), score))
    entry_by_step_count = {entry.step_count: entry for entry in (*record.entries, *entries)}
    record.entries = [entry for _, entry in sorted(entry_by_step_count.items())]
    return record, policy_paths


def _read_rules(policy_paths: list[Path]) -> Options:
    for path in policy_paths:
        with suppress(ArenaError):
            return read_card(path).rules
    return {}
