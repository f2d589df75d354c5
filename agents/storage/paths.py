"""The locations of agent files and training runs."""

from pathlib import Path

from game.core.spec import GameSpec
from game.runtime.paths import get_asset_path, get_data_directory

AGENT_SUFFIX = ".safetensors"
SCORES_FILE = "scores.json"  # in a shipped directory

# In a run directory.
JOB_FILE = "job.json"
CHECKPOINT_FILE = "checkpoint.safetensors"
LATEST_FILE = "latest.safetensors"
BEST_FILE = "best.safetensors"  # only of a run that creates no named agent
HISTORY_FILE = "history.json"
HISTORY_DIRECTORY = "history"
LOG_DIRECTORY = "tensorboard"


def get_shipped_directory(spec: GameSpec) -> Path:
    return get_asset_path("agents", spec.file_id)


def get_shipped_path(spec: GameSpec, stem: str) -> Path:
    return get_shipped_directory(spec) / f"{stem}{AGENT_SUFFIX}"


def get_user_directory(spec: GameSpec) -> Path:
    return get_data_directory() / "agents" / spec.file_id


def get_user_agent_path(spec: GameSpec, name: str) -> Path:
    return get_user_directory(spec) / f"{name}{AGENT_SUFFIX}"


def get_run_directory(spec: GameSpec, name: str) -> Path:
    """Return the directory of a training run's checkpoints and TensorBoard log."""
    return get_data_directory() / "runs" / spec.file_id / name


def list_agent_files(directory: Path) -> dict[str, Path]:
    """Return the agent files in `directory`, by agent name."""
    # A dot in the stem marks a variant or a temporary file.
    agent_paths = sorted(directory.glob(f"*{AGENT_SUFFIX}"))
    return {path.stem: path for path in agent_paths if "." not in path.stem}
