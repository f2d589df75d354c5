"""The locations of sweeps and of their runs."""

import re
from pathlib import Path

from agents.storage.names import casefold_name
from game.runtime.paths import get_data_directory

RECORD_FILE = "sweep.json"
_RUN_NAME = re.compile(r"(?P<sweep>[^/]+)/(?P<run>config[0-9]{1,6}-seed[0-9]{1,6})")


def get_sweep_directory(name: str) -> Path:
    return get_data_directory() / "sweeps" / name


def list_sweep_directories() -> list[Path]:
    return sorted(path.parent for path in get_sweep_directory("").glob(f"*/{RECORD_FILE}"))


def find_sweep_directory(name: str) -> Path | None:
    """Return the directory of the sweep `name`, in any letter case."""
    key = casefold_name(name)
    return next((d for d in list_sweep_directories() if casefold_name(d.name) == key), None)


def get_sweep_run_directory(sweep_directory: Path, configuration_index: int, seed: int) -> Path:
    """Return the directory of a run, which exists only once the run has finished."""
    return sweep_directory / f"config{configuration_index + 1}-seed{seed}"


def list_sweep_run_directories(sweep_directory: Path) -> list[Path]:
    return sorted(sweep_directory.glob("config*-seed*"))


def format_sweep_run_name(run_directory: Path) -> str:
    return f"{run_directory.parent.name}/{run_directory.name}"


def find_sweep_run(name: str) -> Path | None:
    """Return the directory of the finished run whose `format_sweep_run_name` is `name`."""
    match = _RUN_NAME.fullmatch(casefold_name(name))
    if match and (sweep_directory := find_sweep_directory(match["sweep"])):
        run_directory = sweep_directory / match["run"]
        return run_directory if run_directory.is_dir() else None
    return None
