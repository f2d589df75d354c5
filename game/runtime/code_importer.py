"""Imports each directory of the code store as a package of its own.

Two users' files may both import a sibling named `helpers`, so no directory joins `sys.path`.
Instead, a stored module's `import` statements resolve its siblings within its package.
"""

import builtins
import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from importlib.machinery import FileFinder, ModuleSpec, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from game.runtime.code_store import get_code_directory

PACKAGE_PREFIX = "_arena_code_"  # followed by the digest

_source_directories: dict[str, Path] = {}  # by package


def import_stored_file(path: Path, source_directory: Path | None = None) -> ModuleType:
    """Import `path`, a result of `find_stored_file`, once per process.

    If `source_directory` is given, `__file__` points there, so the code finds its data files.
    """
    package = PACKAGE_PREFIX + path.parent.name
    if source_directory:
        _source_directories[package] = source_directory.absolute()
    return import_module(f"{package}.{path.stem}")


def _get_package_directory(package: str) -> Path:
    return get_code_directory(package.removeprefix(PACKAGE_PREFIX))


def _import_siblings_first(
    package: str,
    name: str,
    globals: Any = None,
    locals: Any = None,
    fromlist: Sequence[str] = (),
    level: int = 0,
) -> ModuleType:
    """Implement `__import__` for the modules of `package`."""
    top_name, directory = name.partition(".")[0], _get_package_directory(package)
    if level or not ((directory / f"{top_name}.py").is_file() or (directory / top_name).is_dir()):
        return builtins.__import__(name, globals, locals, fromlist, level)
    module = builtins.__import__(f"{package}.{name}", fromlist=fromlist)
    return module if fromlist else sys.modules[f"{package}.{top_name}"]


class _StoredModuleLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        package = self.name.partition(".")[0]
        if source_directory := _source_directories.get(package):
            relative_path = Path(self.path).relative_to(_get_package_directory(package).absolute())
            module.__file__ = str(source_directory / relative_path)
        import_function = partial(_import_siblings_first, package)
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": import_function}
        super().exec_module(module)

    def set_data(self, *arguments: Any, **keywords: Any) -> None:
        """Write no bytecode, which the digest would not cover."""


class _StoredModuleFinder:
    """A meta path finder. It also lets worker processes unpickle stored functions and classes."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if not name.startswith(PACKAGE_PREFIX):
            return None
        package, *parts = name.split(".")
        directory = _get_package_directory(package).joinpath(*parts[:-1])
        if parts:
            return FileFinder(str(directory), (_StoredModuleLoader, [".py"])).find_spec(name)
        return ModuleSpec(name, None, is_package=True) if directory.is_dir() else None


sys.meta_path.insert(0, _StoredModuleFinder())
