"""Lists the levels that the editor can open, and the saved levels that can be played."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, count
from os.path import lexists
from pathlib import Path
from typing import Literal

from game.control.campaign import get_campaign_levels
from game.control.level_analysis import build_setup, load_level_solver
from game.core.errors import ArenaError
from game.core.level_format import format_grid, load_level_format
from game.core.spec import GameSpec
from game.draw.labels import format_option_value
from game.records import level_files
from game.records.level_drafts import Draft, list_draft_paths, read_draft
from game.records.setup import Setup

DEFAULT_NAME = "My level"


@dataclass(frozen=True)
class LevelEntry:
    kind: Literal["New", "Draft", "Saved", "Built in", "Campaign"]
    draft: Draft
    draft_path: Path | None = None  # the file of a stored draft


def load_level_menu(spec: GameSpec) -> dict[str, dict[str, str]]:
    """Return {option name: {option value: level name}} for the playable saved levels.

    Call this in a thread: it validates each level, after which creating its setup is fast.
    """
    if not spec.level_format or not (entries := list(_read_saved_levels(spec))):
        return {}
    load_level_solver(spec)
    names = {}
    for entry in entries:
        with suppress(ArenaError):
            build_setup(spec, entry.draft.grid)
            names[format_grid(entry.draft.grid)] = entry.draft.name
    return {load_level_format(spec).option_name: names} if names else {}


def list_level_entries(spec: GameSpec) -> list[LevelEntry]:
    """Return a blank level, the modified drafts, the saved levels, and the built-in ones."""
    setups = [Setup.from_spec(spec), *(level.setup for level in get_campaign_levels(spec.id))]
    return [
        create_blank_entry(spec),
        *(entry for entry in _read_drafts(spec) if entry.draft.is_modified),
        *_read_saved_levels(spec),
        *map(create_setup_entry, setups),
    ]


def create_blank_entry(spec: GameSpec) -> LevelEntry:
    return LevelEntry("New", Draft.from_grid(load_level_format(spec).blank_grid))


def create_setup_entry(setup: Setup) -> LevelEntry:
    """Return a copy of the level of `setup`, which is built in or else given as text."""
    level_format = load_level_format(setup.spec)
    value = setup.full_rules[level_format.option_name]
    if not (grid := level_format.find_built_in_grid(value)):
        return LevelEntry("New", Draft.from_grid(level_format.parse_grid(value, "The level")))
    for level in get_campaign_levels(setup.game):
        if level.setup == setup:
            return LevelEntry("Campaign", Draft.from_grid(grid, level.definition.title))
    return LevelEntry("Built in", Draft.from_grid(grid, format_option_value(value)))


def read_file_entry(spec: GameSpec, path: Path) -> LevelEntry:
    grid = level_files.read_level_file(spec, path)
    return LevelEntry("Saved", Draft.from_grid(grid, level_files.get_level_name(path), path))


def read_latest_entry(spec: GameSpec) -> LevelEntry:
    """Return the latest draft, or a blank level if there is none."""
    for path in list_draft_paths(spec)[:1]:
        return LevelEntry("Draft", read_draft(spec, path), path)
    return create_blank_entry(spec)


def resolve_entry(spec: GameSpec, source: str) -> LevelEntry:
    """Return the level that a command names: a built-in one, or a file, which may be new.

    A draft with unsaved changes to that file takes its place.
    """
    level_format, path = load_level_format(spec), level_files.expand_path(source)
    if level_format.find_built_in_grid(source):
        return create_setup_entry(Setup.from_spec(spec, {level_format.option_name: source}))
    if path.suffix == level_files.SUFFIX and not lexists(path):
        name = level_files.get_level_name(path)
        entry = LevelEntry("New", Draft.from_grid(level_format.blank_grid, name, path))
    else:
        entry = read_file_entry(spec, path)
    for stored in _read_drafts(spec):
        is_same_file = stored.draft.level_path == entry.draft.level_path
        if is_same_file and stored.draft.base_grid == entry.draft.grid:
            return stored
    return entry


def suggest_save_target(spec: GameSpec, draft: Draft) -> str:
    """Return the name or path of the file of `draft`, or else a name that no level has."""
    if draft.level_path:
        is_listed = Path(draft.level_path).parent == level_files.get_level_directory(spec)
        is_short = len(draft.name) <= level_files.MAX_NAME_LENGTH
        return draft.name if is_listed and is_short else draft.level_path
    base_name = f"{draft.name} remix" if draft.name else DEFAULT_NAME
    names = chain([base_name], (f"{base_name} {number}" for number in count(2)))
    return next(name for name in names if not lexists(level_files.resolve_save_path(spec, name)))


def would_lose_file(path: Path, draft: Draft) -> bool:
    """Return whether saving `draft` at `path` would replace anything but its own earlier rows."""
    own_grids = [draft.grid, *([draft.base_grid] if draft.level_path == str(path) else [])]
    return lexists(path) and not any(level_files.contains_only_grid(path, g) for g in own_grids)


def _read_drafts(spec: GameSpec) -> Iterator[LevelEntry]:
    for path in list_draft_paths(spec):
        with suppress(ArenaError):
            yield LevelEntry("Draft", read_draft(spec, path), path)


def _read_saved_levels(spec: GameSpec) -> Iterator[LevelEntry]:
    for path in level_files.list_level_paths(spec):
        with suppress(ArenaError):
            yield read_file_entry(spec, path)
