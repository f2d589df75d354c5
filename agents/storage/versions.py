"""The version of an agent file, and the selection among a shipped agent's files."""

import hashlib
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from agents.catalog import get_agent_specs
from agents.storage import paths
from agents.storage.agent_file import read_card
from game.analysis.release import RELEASE, get_released_versions
from game.core.options import Options
from game.core.spec import GameSpec


def get_file_version(path: Path) -> str:
    status = path.stat()
    return _hash_file(path, (status.st_mtime_ns, status.st_size, status.st_ino))


def select_variant(spec: GameSpec, path: Path, rules: Options) -> Path:
    """Return the variant of `path` (such as champion.8x8) for `rules`, or else `path`.

    A file that was trained under `rules` precedes those of `AgentSpecs.list_variants`.
    """
    variant_paths = sorted(path.parent.glob(f"{path.stem}.*{path.suffix}"))
    if not variant_paths:
        return path
    suffixes = get_agent_specs(spec.id).list_variants(rules)
    listed_paths = (path.with_stem(f"{path.stem}.{suffix}") for suffix in suffixes)
    return _find_trained_variant(spec, [path, *variant_paths], rules) or next(
        (listed_path for listed_path in listed_paths if listed_path in variant_paths), path
    )


def find_released_file(spec: GameSpec, name: str, rules: Options) -> Path | None:
    """Return the file that played as `name` under `rules` in release 0.1.0, if there was one."""
    released_paths = {
        stem: archived_path
        if (archived_path := get_archived_path(spec, stem)).exists()
        else paths.get_shipped_path(spec, stem)
        for stem in get_released_versions(spec.id, name)
    }
    base_path = released_paths.pop(name, None)
    if not (base_path and base_path.exists()):  # a scripted agent has no file
        return None
    return _find_trained_variant(spec, released_paths.values(), rules) or base_path


def get_archived_path(spec: GameSpec, stem: str) -> Path:
    """Return the path that keeps a released file after a new one has replaced it."""
    return paths.get_shipped_directory(spec) / RELEASE / f"{stem}{paths.AGENT_SUFFIX}"


def _find_trained_variant(
    spec: GameSpec, variant_paths: Iterable[Path], rules: Options
) -> Path | None:
    canonical_rules = spec.get_canonical_rules(rules)
    for path in variant_paths:
        if spec.get_canonical_rules(read_card(path).rules) == canonical_rules:
            return path
    return None


@lru_cache(maxsize=256)
def _hash_file(path: Path, cache_key: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
