"""Detects, within a bot's process, that it loads a shipped agent's weights or code."""

import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import safetensors


@dataclass(frozen=True)
class ShippedAgents:
    """Each value is the label that a flag gives the agent."""

    weight_files: Mapping[Path, str]
    source_files: Mapping[Path, str]
    module_names: tuple[str, ...]  # of `source_files`


def watch_shipped_agents(shipped: ShippedAgents, on_use: Callable[[str], None]) -> None:
    """From now on, call `on_use` with the label of each of `shipped` that this process loads."""
    labels = {path.resolve(): label for path, label in shipped.weight_files.items()}
    labels |= {path.resolve(): label for path, label in shipped.source_files.items()}
    file_names = tuple({path.name for path in labels})

    def check_path(path: object) -> None:
        text = os.fsdecode(path) if isinstance(path, str | bytes | os.PathLike) else ""
        if text.endswith(file_names) and (label := labels.get(Path(text).resolve())):
            on_use(label)

    def audit_event(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "exec":
            check_path(getattr(arguments[0], "co_filename", None))
        elif event == "open" and not str(arguments[0]).endswith(".py"):
            check_path(arguments[0])  # a source file is also opened to hash it, for Numba's cache

    _unload_modules(shipped.module_names)  # the worker may have loaded them, as opponents
    _watch_tensor_reads(check_path)
    sys.addaudithook(audit_event)


def _unload_modules(names: tuple[str, ...]) -> None:
    for name in sys.modules.keys() & names:
        del sys.modules[name]
        package_name, _, attribute = name.rpartition(".")
        if package := sys.modules.get(package_name):
            vars(package).pop(attribute, None)


def _watch_tensor_reads(on_read: Callable[[object], None]) -> None:
    """Wrap `safe_open`, which is compiled and so raises no audit event."""
    safe_open = safetensors.safe_open

    class WatchedFile:
        def __init__(self, filename: Any, *arguments: Any, **keywords: Any) -> None:
            self._path, self._file = filename, safe_open(filename, *arguments, **keywords)

        def __enter__(self) -> Self:
            return self

        def __exit__(self, *exception_info: Any) -> None:
            self._file.__exit__(*exception_info)

        def __getattr__(self, name: str) -> Any:
            # Resolving any agent's name reads the metadata of shipped files.
            if name != "metadata":
                on_read(self._path)
            return getattr(self._file, name)

    for name, module in sys.modules.copy().items():
        if name.startswith(("safetensors", "agents.")) and "safe_open" in vars(module):
            vars(module)["safe_open"] = WatchedFile
