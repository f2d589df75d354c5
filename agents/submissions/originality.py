"""Finds the submissions that copy a shipped agent or each other."""

import ast
import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from agents.bots.supervision.shipped_use import ShippedAgents
from agents.catalog import get_agent_specs
from agents.storage.paths import AGENT_SUFFIX
from agents.submissions.entry_point import EntryPoint, is_source_path, join_names, parse_source
from agents.submissions.staging import find_named_files
from game.core.spec import GameSpec
from game.runtime.archives import walk_files
from game.runtime.imports import find_imported_files
from game.runtime.paths import get_asset_path

_WEIGHT_SUFFIXES = (AGENT_SUFFIX, ".zip", ".npy", ".npz", ".pt", ".pth", ".pkl", ".onnx")
_HEADER_LENGTH_BYTES = 8  # of a safetensors file, before its JSON header


class Fingerprint(NamedTuple):
    """Digests of the code and the data that a submission plays with, whatever their names."""

    content: bytes
    syntax: bytes  # also ignores comments and layout


def list_shipped_agents(spec: GameSpec) -> ShippedAgents:
    """Return every game's weights, and the scripted agents and the oracle of `spec`."""
    paths = sorted(get_asset_path("agents").rglob(f"*{AGENT_SUFFIX}"))
    weight_files = {path: f"the shipped agent {path.name.partition('.')[0]}" for path in paths}
    entry_points = {a.name: a.player_class for a in get_agent_specs(spec.id).scripted_agents}
    names_by_module = defaultdict(list)
    for name, entry_point in entry_points.items():
        names_by_module[entry_point.partition(":")[0]].append(name)
    labels = {
        module: f"the shipped agent {' or '.join(names)}"
        for module, names in names_by_module.items()
    }
    if spec.oracle:
        labels[spec.oracle.partition(":")[0]] = "the shipped agent that gives hints"
    module_specs = {module: find_spec(module) for module in labels}
    source_files = {
        Path(module_spec.origin): labels[module]
        for module, module_spec in module_specs.items()
        if module_spec and module_spec.origin
    }
    return ShippedAgents(weight_files, source_files, tuple(labels))


def find_shipped_copies(root: Path, shipped: ShippedAgents) -> list[str]:
    """Return a flag for each file under `root` that has a shipped agent's weights or source."""
    shipped_files = {**shipped.weight_files, **shipped.source_files}
    labels = {_hash_shipped_file(path): label for path, label in shipped_files.items()}
    return [
        f"{path.relative_to(root).as_posix()} is a copy of {label}."
        for path in walk_files(root)
        if (label := labels.get(_hash_file(path).syntax))
    ]


def list_used_files(root: Path, entry_point: EntryPoint) -> list[Path]:
    """Return the entry point's file, the modules that it imports, and the data that it may read."""
    if not entry_point.class_name:
        return [entry_point.path]
    sources = find_imported_files(entry_point.path)
    data_paths = [path for path in walk_files(root) if not is_source_path(path)]
    weight_paths = (
        path
        for path in data_paths
        if path.suffix.lower() in _WEIGHT_SUFFIXES and path.is_relative_to(entry_point.path.parent)
    )
    return sorted({*sources, *weight_paths, *find_named_files(sources, data_paths)})


def compute_fingerprint(paths: Iterable[Path]) -> Fingerprint:
    digests = zip(*map(_hash_file, paths), strict=True)
    return Fingerprint(*(hashlib.sha256(b"".join(sorted({*d}))).digest() for d in digests))


def describe_matches(digests: Mapping[str, bytes]) -> dict[str, str]:
    """Return, for each student whose digest is not unique, the names of the others who have it."""
    students_by_digest = defaultdict(list)
    for student, digest in digests.items():
        students_by_digest[digest].append(student)
    descriptions = {}
    for student, digest in digests.items():
        if others := [other for other in students_by_digest[digest] if other != student]:
            descriptions[student] = join_names(others)
    return descriptions


@cache
def _hash_shipped_file(path: Path) -> bytes:
    return _hash_file(path).syntax


def _hash_file(path: Path) -> Fingerprint:
    if is_source_path(path):
        content = b"\n".join(path.read_bytes().removeprefix(b"\xef\xbb\xbf").strip().splitlines())
        syntax = ast.dump(module).encode() if (module := parse_source(content)) else content
        return Fingerprint(hashlib.sha256(content).digest(), hashlib.sha256(syntax).digest())
    with path.open("rb") as file:
        # Skipping a safetensors header makes the digest independent of the agent's card.
        start = file.read(_HEADER_LENGTH_BYTES + 1)
        offset = _HEADER_LENGTH_BYTES + int.from_bytes(start[:_HEADER_LENGTH_BYTES], "little")
        file.seek(offset if start.endswith(b"{") and offset < path.stat().st_size else 0)
        digest = hashlib.file_digest(file, "sha256").digest()
    return Fingerprint(digest, digest)
