"""Finds the source files that a script imports from its own directory, without running it."""

import ast
from collections.abc import Iterator
from pathlib import Path

_PROJECT_PACKAGES = [Path(__file__).resolve().parents[2] / name for name in ("game", "agents")]


def find_imported_files(script_path: Path) -> set[Path]:
    """Return `script_path` and its transitive imports under its directory, except Kiko Arena's.

    `modulefinder` is not used because it fails on namespace packages.
    """
    root, found_paths, pending_paths = script_path.parent, {script_path}, [script_path]
    while pending_paths:
        for name_parts in _list_imports(pending_paths.pop(), root):
            if (root / name_parts[0]).resolve() in _PROJECT_PACKAGES:
                continue
            directory = root
            for part in name_parts:
                candidates = {directory / f"{part}.py", directory / part / "__init__.py"}
                new_paths = set(filter(Path.is_file, candidates - found_paths))
                found_paths |= new_paths
                pending_paths += new_paths
                directory /= part
    return found_paths


def _list_imports(path: Path, root: Path) -> Iterator[tuple[str, ...]]:
    """Yield the parts of each absolute module name that `path` may import."""
    try:
        tree = ast.parse(path.read_bytes())
    except SyntaxError, ValueError:  # reported when the file is imported
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (tuple(alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = path.relative_to(root).parts[: -node.level] if node.level else ()
            module = node.module.split(".") if node.module else ()
            yield from ((*package, *module, alias.name) for alias in node.names)
