"""Renames and deletes a user's agent, with its variants, its run and its stored results."""

import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from agents.storage import names, paths
from agents.storage.versions import get_file_version
from game.analysis.release import RESERVED_NAMES, get_released_versions
from game.core.errors import ArenaError, make_unknown_value_error
from game.core.spec import GameSpec
from game.records.agent_results import move_agent_results
from game.records.ledger import Ledger
from game.runtime.files import replace_path


def find_user_name(spec: GameSpec, name: str) -> str:
    """Return the stored spelling of the user's agent or run `name`, or raise ArenaError."""
    used_names = list(dict.fromkeys(names.list_used_names(spec)))
    matches = [
        used for used in used_names if names.casefold_name(used) == names.casefold_name(name)
    ]
    if matches:
        return name if name in matches else matches[0]
    if names.is_shipped_name(spec, name):
        raise ArenaError(f"{name!r} is a shipped agent, which cannot be renamed or deleted.")
    raise make_unknown_value_error(
        f"{spec.id} agent of yours:", name, used_names[:20] or ["(there are none)"]
    )


def validate_new_name(spec: GameSpec, name: str, new_name: str) -> str:
    """Return `new_name` normalized, or raise ArenaError if the agent `name` cannot take it."""
    new_name = names.normalize_name(new_name)
    if new_name == name:
        raise ArenaError(f"It is already named {name!r}.")
    if names.is_shipped_name(spec, new_name):
        raise ArenaError(f"{new_name!r} is the name of a shipped agent. Choose another name.")
    for used_name in names.list_used_names(spec):
        if used_name != name and names.casefold_name(used_name) == names.casefold_name(new_name):
            raise ArenaError(
                f"You already have a {spec.id} agent or run named {used_name!r}. "
                "Choose another name."
            )
    return new_name


def rename_agent(spec: GameSpec, name: str, new_name: str) -> str:
    """Return the new name. On an error, nothing has changed."""
    name, new_name = find_user_name(spec, name), names.normalize_name(new_name)
    with _reserve_names(spec, name, new_name):
        validate_new_name(spec, find_user_name(spec, name), new_name)
        moves = {
            path: path.with_name(new_name + path.name.removeprefix(name))
            for path in _list_paths(spec, name)
        }
        _move_agent(spec, name, new_name, moves)
    return new_name


def delete_agent(spec: GameSpec, name: str) -> None:
    """Its stored games remain, under a name that no later agent can have."""
    name = find_user_name(spec, name)
    with _reserve_names(spec, name):
        # The files are first hidden, which can be undone if the ledger cannot be written.
        moves = {
            path: path.with_name(f".deleted-{secrets.token_hex(8)}")
            for path in _list_paths(spec, name)
        }
        _move_agent(spec, name, None, moves)
        for path in moves.values():
            try:
                if path.is_dir(follow_symlinks=False):
                    shutil.rmtree(path)
                else:
                    path.unlink()
            except OSError as error:
                raise ArenaError(f"Cannot delete {path}: {error.strerror or error}.") from None


@contextmanager
def _reserve_names(spec: GameSpec, *agent_names: str) -> Iterator[None]:
    with ExitStack() as reservations:
        for name in {names.casefold_name(name): name for name in agent_names}.values():
            try:
                reservations.enter_context(names.NameReservation(spec, name))
            except names.NameReservedError:
                raise ArenaError(
                    f"{name} is being trained or written. Stop that, or wait for it to finish."
                ) from None
        yield


def _list_paths(spec: GameSpec, name: str) -> list[Path]:
    """Return the run directory of `name`, if there is one, then its file and its variants."""
    run_directory = paths.get_run_directory(spec, name)
    agent_paths = _list_variants(paths.get_user_directory(spec), name)
    return [run_directory, *agent_paths] if run_directory.exists() else agent_paths


def _list_variants(directory: Path, name: str) -> list[Path]:
    candidates = directory.glob(f"*{paths.AGENT_SUFFIX}")
    return sorted(path for path in candidates if path.name.partition(".")[0] == name)


def _move_agent(
    spec: GameSpec, name: str, new_name: str | None, moves: Mapping[Path, Path]
) -> None:
    """Apply `moves` and update the ledger, or else undo the moves."""
    agent_path = paths.get_user_agent_path(spec, name)
    # A file with a reserved name never plays, so the results under that name are not its own.
    has_results = agent_path.exists() and names.casefold_name(name) not in RESERVED_NAMES
    shipped_paths = _list_variants(paths.get_shipped_directory(spec), name)
    shipped_versions = [
        *map(get_file_version, shipped_paths),
        *get_released_versions(spec.id, name).values(),
    ]
    try:
        version = get_file_version(agent_path) if has_results else ""
        with ExitStack() as rollback:
            for source, destination in moves.items():
                if destination.exists() and not destination.samefile(source):
                    raise ArenaError(f"{destination} exists already. Choose another name.")
                replace_path(source, destination)
                rollback.callback(replace_path, destination, source)
            if has_results:
                move_agent_results(Ledger(), spec.id, name, new_name, version, shipped_versions)
            rollback.pop_all()
    except OSError as error:
        raise ArenaError(f"Cannot change {error.filename}: {error.strerror or error}.") from None
