"""Selects the bot or the model among a student's files, without running any of them."""

import ast
import filecmp
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from agents.storage.paths import AGENT_SUFFIX, CHECKPOINT_FILE, LATEST_FILE
from game.core.errors import ArenaError
from game.runtime.archives import extract_zip, is_zip_path, list_zip_names, walk_files
from game.runtime.files import find_unused_path
from game.runtime.imports import find_imported_files

_DEFAULT_NAME = "bot"  # of the file or the class that is selected among several
_MAX_ARCHIVE_DEPTH = 2
_MAX_LISTED_NAMES = 5
_SB3_MEMBERS = {"data", "policy.pth"}
_TEST_FILE = re.compile(r"(.*/)?(tests?/.*|test_[^/]*|[^/]*_test\.py)")
_CLASS_WITH_ACT = re.compile(rb"\bclass\b.*\bact\b", re.DOTALL)


@dataclass(frozen=True)
class EntryPoint:
    path: Path
    class_name: str | None = None  # None for an agent file or an SB3 zip

    def format_name(self, root: Path) -> str:
        path = self.path.relative_to(root).as_posix()
        return f"{path}:{self.class_name}" if self.class_name else path


@dataclass(frozen=True)
class _ClassInfo:
    entry_point: EntryPoint
    base_names: frozenset[str] = frozenset()
    used_names: frozenset[str] = frozenset()  # every name in its definition
    is_bot: bool = True  # by its own definition, without its bases
    needs_arguments: bool = False


def is_source_path(path: Path) -> bool:
    return path.suffix.lower() == ".py"


def parse_source(content: bytes) -> ast.Module | None:
    try:
        return ast.parse(content)
    except SyntaxError, ValueError, RecursionError, MemoryError:
        return None


def find_entry_point(root: Path) -> EntryPoint:
    """Return what to grade under `root`, or raise ArenaError if there is nothing or it is unclear.

    A bot precedes a model, which may be its weights. Zips are extracted if there is no bot.
    """
    opened_archives: set[Path] = set()
    for depth in range(_MAX_ARCHIVE_DEPTH + 1):
        paths = list(walk_files(root))
        bots, models = _find_bots(root, paths), list(filter(is_model_path, paths))
        archives = set(filter(is_zip_path, paths)) - {*models, *opened_archives}
        if bots or not archives or depth == _MAX_ARCHIVE_DEPTH:
            break
        for path in sorted(archives):
            extract_zip(path, find_unused_path(path.with_suffix("")))
        opened_archives |= archives
    # A learner's class, such as `Agent(state_size)`, has an `act` too.
    if models and all(bot.needs_arguments for bot in bots):
        models = _prefer(models, lambda path: path.name not in (CHECKPOINT_FILE, LATEST_FILE))
        return _select_single(root, [EntryPoint(path) for path in models], "model")
    if bots:
        bots = _prefer(bots, lambda bot: not bot.needs_arguments)
        return _select_single(root, _remove_helpers(bots), "bot")
    names = [path.relative_to(root).as_posix() for path in paths if path not in opened_archives]
    raise ArenaError(
        f"Found no class with a method act(turn), agent file or SB3 zip in: {join_names(names)}."
        if names
        else "The submission has no files."
    )


def is_model_path(path: Path) -> bool:
    is_sb3_zip = is_zip_path(path) and set(list_zip_names(path)) >= _SB3_MEMBERS
    return is_sb3_zip or path.suffix.lower() == AGENT_SUFFIX


def _find_bots(root: Path, paths: Sequence[Path]) -> list[_ClassInfo]:
    classes = [info for path in paths if is_source_path(path) for info in _list_classes(path)]
    bots = [info for info in classes if info.is_bot]
    while subclasses := [
        info
        for info in classes
        if info not in bots and info.base_names & {bot.entry_point.class_name for bot in bots}
    ]:
        bots += subclasses
    return _prefer(
        bots,
        lambda bot: not _TEST_FILE.fullmatch(bot.entry_point.path.relative_to(root).as_posix()),
    )


def _list_classes(path: Path) -> list[_ClassInfo]:
    content = path.read_bytes()
    if not (module := parse_source(content)):  # running the file reports the error
        is_bot = _CLASS_WITH_ACT.search(content.replace(b"\0", b""))  # UTF-16 has null bytes
        class_name = re.search(rb"^class\s+(\w+)", content, re.MULTILINE)
        entry_point = EntryPoint(path, class_name[1].decode() if class_name else "Bot")
        return [_ClassInfo(entry_point)] if is_bot else []
    shipped_names = {
        alias.asname or alias.name
        for node in ast.walk(module)
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("agents.")
        for alias in node.names
    }
    # As at run time, a later definition replaces an earlier one.
    nodes = {node.name: node for node in module.body if isinstance(node, ast.ClassDef)}
    return [_describe_class(path, node, shipped_names) for node in nodes.values()]


def _describe_class(path: Path, node: ast.ClassDef, shipped_names: set[str]) -> _ClassInfo:
    methods = {child.name: child for child in node.body if isinstance(child, ast.FunctionDef)}
    assignments = (child for child in node.body if isinstance(child, ast.Assign))
    attribute_names = _collect_names([t for child in assignments for t in child.targets])
    base_names, constructor = _collect_names(node.bases), methods.get("__init__")
    parameters = constructor and constructor.args
    return _ClassInfo(
        EntryPoint(path, node.name),
        base_names,
        _collect_names([node]) - {node.name},
        is_bot="act" in {*methods, *attribute_names} or bool(base_names & shipped_names),
        needs_arguments=bool(parameters and len(parameters.args) - 1 > len(parameters.defaults)),
    )


def _collect_names(nodes: Sequence[ast.expr | ast.stmt]) -> frozenset[str]:
    return frozenset(
        child.id if isinstance(child, ast.Name) else child.attr
        for node in nodes
        for child in ast.walk(node)
        if isinstance(child, ast.Name | ast.Attribute)
    )


def _remove_helpers(bots: list[_ClassInfo]) -> list[EntryPoint]:
    """Remove the bots that another one imports, extends or uses."""
    paths = {bot.entry_point.path for bot in bots}
    imported_paths = {other for path in paths for other in find_imported_files(path) - {path}}
    used_names = {name for bot in bots for name in bot.used_names}
    bots = _prefer(bots, lambda bot: bot.entry_point.path not in imported_paths)
    bots = _prefer(bots, lambda bot: bot.entry_point.class_name not in used_names)
    return [bot.entry_point for bot in bots]


def _select_single(root: Path, candidates: list[EntryPoint], noun: str) -> EntryPoint:
    distinct: list[EntryPoint] = []
    for candidate in sorted(candidates, key=lambda c: (len(str(c.path)), c.format_name(root))):
        if not any(
            other.class_name == candidate.class_name
            and filecmp.cmp(other.path, candidate.path, shallow=False)
            and (noun == "model" or other.path.parent == candidate.path.parent)
            for other in distinct
        ):
            distinct.append(candidate)
    # `bot.py` beside `bot (1).py` or `bot_v2.py` may be the older of the two.
    if not any(re.match(rf"{_DEFAULT_NAME}.", c.path.stem.lower()) for c in distinct):
        distinct = _prefer(distinct, lambda c: c.path.stem.lower() == _DEFAULT_NAME)
    if len({candidate.path for candidate in distinct}) == 1:
        distinct = _prefer(distinct, lambda c: str(c.class_name).lower() == _DEFAULT_NAME)
    if len(distinct) > 1:
        names = join_names(sorted(candidate.format_name(root) for candidate in distinct))
        raise ArenaError(f"It is ambiguous which {noun} to grade: {names}. Keep only one.")
    return distinct[0]


def _prefer[Item](items: list[Item], predicate: Callable[[Item], object]) -> list[Item]:
    """Return the `items` that satisfy `predicate`, or all of them if none does."""
    return list(filter(predicate, items)) or items


def join_names(names: Sequence[str]) -> str:
    other_count = len(names) - _MAX_LISTED_NAMES
    return ", ".join(names[:_MAX_LISTED_NAMES]) + f" and {other_count:,} more" * (other_count > 0)
