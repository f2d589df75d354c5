"""A sweep's plan, as stored in its sweep.json."""

from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, field

from agents.storage.sweep_paths import RECORD_FILE
from agents.training.job import MAX_TRAINING_SEED, JobRecord
from game.core.errors import ArenaError, check_format_version
from game.runtime.files import read_text, write_atomically

FORMAT_VERSION = 1
MAX_CONFIGURATION_COUNT = 500
MAX_SEED_COUNT = 100
MAX_RUN_COUNT = 5_000
RECIPE_KEY = "recipe"  # `--vary` takes it besides the keys of `--set`
_MAX_FILE_BYTES = 50_000_000


class ConfigurationRecord(msgspec.Struct, frozen=True, kw_only=True):
    """One point of the grid. A field's `name` is its stored key, and must never change."""

    varied_values: dict[str, str | int | float] = field(name="values")
    job: JobRecord = field(name="job")  # its `name` and `seed` are replaced for each run


class _VersionedRecord(msgspec.Struct, frozen=True, kw_only=True):
    format_version: int = field(name="format", default=FORMAT_VERSION)


class SweepRecord(_VersionedRecord, frozen=True, kw_only=True):
    """A field's `name` is its stored key, and must never change."""

    configurations: Annotated[
        list[ConfigurationRecord], Meta(min_length=1, max_length=MAX_CONFIGURATION_COUNT)
    ] = field(name="configurations")
    first_seed: Annotated[int, Meta(ge=0, le=MAX_TRAINING_SEED)] = field(name="seed")
    seed_count: Annotated[int, Meta(ge=1, le=MAX_SEED_COUNT)] = field(name="seeds")
    # These change if the env's file is edited, or if the agent of `--from` is replaced.
    rules_version: int = field(name="rules_version")
    initial_agent_version: str | None = field(name="from_version")

    @property
    def game_id(self) -> str:
        return self.configurations[0].job.game_id

    @property
    def seeds(self) -> range:
        return range(self.first_seed, self.first_seed + self.seed_count)


def get_job_parameters(job: JobRecord) -> dict[str, Any]:
    """Return what determines the result of `job`, besides its seed and the recipe's defaults."""
    flags = {"game": job.game_id, RECIPE_KEY: job.recipe_name, "from": job.initial_agent}
    return flags | {"seconds": job.budget_seconds} | job.changes


def read_sweep_record(directory: Path) -> SweepRecord:
    path = directory / RECORD_FILE
    text = read_text(path, _MAX_FILE_BYTES)
    try:
        format_version = msgspec.json.decode(text, type=_VersionedRecord).format_version
        check_format_version(path, "sweep", format_version, FORMAT_VERSION)
        return msgspec.json.decode(text, type=SweepRecord)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ArenaError(
            f"{path} is damaged: {str(error).rstrip('.'):.200}. "
            "Delete it, and repeat the sweep's command: its finished runs are kept."
        ) from None


def write_sweep_record(directory: Path, record: SweepRecord) -> None:
    with write_atomically(directory / RECORD_FILE) as temporary_path:
        temporary_path.write_bytes(msgspec.json.format(msgspec.json.encode(record)))
