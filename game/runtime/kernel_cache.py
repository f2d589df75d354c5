"""A disk cache of machine code that detects changed imports and corrupt files.

Numba's own cache detects changes only in the file that defines a function, does not verify its
files, and has an index that two processes can corrupt by writing different signatures at once.
"""

import ast
import hashlib
import pickle
import sys
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from numba.core import serialize
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys

from game.runtime.paths import get_kernel_directory

_CHECKSUM_SIZE = 4
loaded_paths: set[Path] = set()  # the cache files of the machine code in this process


class KernelCache:
    """Stores one file per signature of `function`. Its methods implement Numba's interface."""

    def __init__(self, function: FunctionType) -> None:
        source, package_depth = Path(function.__code__.co_filename), function.__module__.count(".")
        self.cache_path = get_kernel_directory() / _hash_sources(source, package_depth)
        self._name = f"{function.__module__}.{function.__name__}-{function.__code__.co_firstlineno}"

    def has_overload(self, signature: Any, context: Any) -> bool:
        return _read_payload(self._get_path(signature, context.codegen())) is not None

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Return the cached CompileResult, or None."""
        path = self._get_path(signature, context.codegen())
        if (payload := _read_payload(path)) is None:
            return None
        # Numba's cache calls `context.refresh`, which imports the whole compiler.
        rtsys.initialize(context)
        loaded_paths.add(path)
        return CompileResult._rebuild(context, *pickle.loads(payload))

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # addresses that are valid only in this process
            return
        path, payload = self._get_path(signature, result.codegen), serialize.dumps(result._reduce())
        loaded_paths.add(path)
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(payload + _compute_checksum(payload))

    def _get_path(self, signature: Any, codegen: Any) -> Path:
        digest = hashlib.sha256(repr((signature, codegen.magic_tuple())).encode())
        return self.cache_path / f"{self._name}-{digest.hexdigest()[:16]}.nbc"


@cache
def _hash_sources(source: Path, package_depth: int) -> str:
    """Return a digest of the compiler, `source` and its transitive imports."""
    sources, pending = set(), [source]
    while pending:
        sources.add(file := pending.pop())
        pending += _find_imported_files(file, root=source.parents[package_depth]) - sources
    compiler = sys.version, numba.__version__, numba.config.BOUNDSCHECK, int(numba.config.OPT)
    digest = hashlib.sha256(repr(compiler).encode())
    for file in sorted(sources):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


@cache
def _find_imported_files(source: Path, root: Path) -> frozenset[Path]:
    """Return the files under `root` that `source` imports with a top-level `from ... import`."""
    modules = []
    for node in ast.parse(source.read_bytes()).body:
        if isinstance(node, ast.ImportFrom) and node.module:
            modules += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    files = (root / f"{module.replace('.', '/')}.py" for module in modules)
    return frozenset(file for file in files if file.is_file())


def _read_payload(path: Path) -> bytes | None:
    """Return None if the file at `path` is missing, corrupt or partly written."""
    try:
        content = path.read_bytes()
    except OSError:
        return None
    payload, checksum = content[:-_CHECKSUM_SIZE], content[-_CHECKSUM_SIZE:]
    return payload if checksum == _compute_checksum(payload) else None


def _compute_checksum(content: bytes) -> bytes:
    # The nonzero start value makes a file of zeros invalid.
    return zlib.crc32(content, 1).to_bytes(_CHECKSUM_SIZE)
