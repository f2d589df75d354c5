"""Validation and atomic reservation of the names of users' agents."""

import re
import unicodedata
from itertools import count
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from agents.catalog import get_agent_specs
from agents.storage import paths
from agents.storage.agent_file import read_card
from game.analysis.release import RESERVED_NAMES
from game.core.errors import ArenaError
from game.core.spec import GameSpec
from game.runtime.paths import get_data_directory

_NAME_PATTERN = re.compile(r"\w([\w '-]{0,38}\w)?")
_WINDOWS_DEVICE_PATTERN = re.compile(r"con|prn|aux|nul|(com|lpt)\d")


def casefold_name(name: str) -> str:
    """Return the comparison key of `name`. Many file systems are case-insensitive."""
    return unicodedata.normalize("NFC", name).strip().casefold()


def normalize_name(name: str, noun: str = "an agent") -> str:
    """Return `name` stripped and in NFC form, or raise ArenaError."""
    name = unicodedata.normalize("NFC", name).strip()
    if not _NAME_PATTERN.fullmatch(name) or _WINDOWS_DEVICE_PATTERN.fullmatch(casefold_name(name)):
        raise ArenaError(
            f"{name!r:.60} cannot name {noun}. Use up to 40 letters, digits, spaces and hyphens."
        )
    return name


def is_shipped_name(spec: GameSpec, name: str) -> bool:
    scripted_names = [agent.name for agent in get_agent_specs(spec.id).scripted_agents]
    shipped_files = paths.list_agent_files(paths.get_shipped_directory(spec))
    return casefold_name(name) in (*RESERVED_NAMES, *shipped_files, *scripted_names)


def validate_agent_name(spec: GameSpec, name: str) -> str:
    """Return `name` in the letter case of any existing agent or run, or raise ArenaError."""
    name = normalize_name(name)
    key = casefold_name(name)
    used_name = next((used for used in list_used_names(spec) if casefold_name(used) == key), None)
    if key in RESERVED_NAMES or (used_name is None and is_shipped_name(spec, name)):
        raise ArenaError(f"{name!r} is the name of a shipped agent. Choose another --name.")
    return used_name or name


def is_name_used(spec: GameSpec, name: str) -> bool:
    """Return whether saving under `name` would replace an agent or a run's progress."""
    return has_progress(paths.get_run_directory(spec, name), paths.get_user_agent_path(spec, name))


def has_progress(run_directory: Path, agent_path: Path) -> bool:
    if agent_path.exists() or (run_directory / paths.CHECKPOINT_FILE).exists():
        return True
    try:
        return read_card(run_directory / paths.LATEST_FILE).steps > 0
    except ArenaError:  # the file is missing or damaged
        return False


class NameReservedError(ArenaError):
    """Another command is writing the agent of this name."""


class Reservation:
    """An operating-system file lock, which is released even if its process crashes."""

    def __init__(self, lock_path: Path, conflict_message: str) -> None:
        self._lock = FileLock(lock_path, thread_local=False)
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise NameReservedError(conflict_message) from None
        except OSError as error:
            raise ArenaError(f"Cannot write {lock_path}: {error.strerror or error}.") from None

    def release(self) -> None:
        self._lock.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self.release()


class NameReservation(Reservation):
    """An exclusive lock on the agent file and the run directory of `name`."""

    def __init__(self, spec: GameSpec, name: str) -> None:
        self.name = name
        super().__init__(
            get_data_directory() / "locks" / spec.file_id / f"{casefold_name(name)}.lock",
            f"Another command is writing the {spec.id} agent {name!r}. "
            "Wait for it to finish, or choose another --name.",
        )


def reserve_directory(directory: Path) -> Reservation:
    return Reservation(directory / ".lock", f"Another command is training in {directory}.")


def reserve_name(
    spec: GameSpec, name: str | None, *, stem: str, overwrite: bool = False
) -> NameReservation:
    """Reserve `name` for a new agent or, if it is None, `stem` and the first free number."""
    if name is None:
        return _reserve_numbered_name(spec, stem)
    reservation = NameReservation(spec, validate_agent_name(spec, name))
    # The previous holder of the lock may have just saved this name in another letter case.
    reservation.name = name = validate_agent_name(spec, name)
    if overwrite or not is_name_used(spec, name):
        return reservation
    reservation.release()
    kind = "agent" if paths.get_user_agent_path(spec, name).exists() else "training run"
    raise ArenaError(
        f"You already have a {spec.id} {kind} named {name!r}. "
        "Choose another name, or add --overwrite to replace it."
    )


def _reserve_numbered_name(spec: GameSpec, stem: str) -> NameReservation:
    stem = "-".join(re.findall(r"\w+", stem))[:30] or "agent"
    used_names = set(map(casefold_name, list_used_names(spec)))
    numbers = count(1)
    while True:
        if casefold_name(name := f"{stem}-{next(numbers)}") in used_names:
            continue
        try:
            reservation = NameReservation(spec, name)
        except NameReservedError:
            continue
        # Another process may have saved and released this name since `used_names` was read.
        if not is_name_used(spec, name):
            return reservation
        reservation.release()


def list_used_names(spec: GameSpec) -> list[str]:
    run_directories = sorted(paths.get_run_directory(spec, "").glob("*/"))
    return [
        *paths.list_agent_files(paths.get_user_directory(spec)),
        *(path.name for path in run_directories),
    ]
