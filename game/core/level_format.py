"""What the level editor needs to know about a game whose levels are grids of tiles."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, Protocol

from game.core.errors import ArenaError
from game.core.spec import GameSpec

type TileGrid = tuple[str, ...]  # rows of equal length, with one symbol per cell
type Position = tuple[int, int]  # x, y


@dataclass(frozen=True)
class Tile:
    symbol: str
    name: str
    sprite: str  # the name of its icon in assets/sprites
    is_unique: bool = False  # a level has at most one, so painting it moves it


@dataclass(frozen=True)
class LevelAnalysis:
    is_playable: bool
    heading: str  # the par, or why there is none
    detail: str  # in a player's words


class LevelFormat(Protocol):
    """Only `analyze_grid` may load compiled code."""

    option_name: str  # the rule option that takes a level's text
    tiles: tuple[Tile, ...]  # the first one is the empty tile
    max_dimension: int  # in cells
    max_file_bytes: int
    blank_grid: TileGrid  # must be playable

    def parse_grid(self, text: str, source: str) -> TileGrid:
        """Return the grid in a level file's `text`, or raise an ArenaError that names `source`."""

    def find_built_in_grid(self, name: str) -> TileGrid | None:
        """Return the grid of the fixed level that the option value `name` selects, if any."""

    def build_state(self, grid: TileGrid) -> Any:
        """Return a state that the game's view can draw, even if `grid` is not playable."""

    def analyze_grid(self, grid: TileGrid) -> LevelAnalysis:
        """Validate and solve `grid`, which may take seconds."""


def load_level_format(spec: GameSpec) -> LevelFormat:
    if not spec.level_format:
        raise ArenaError(f"{spec.title} has no level editor.")
    return resolve_name(spec.level_format)()


def format_grid(grid: TileGrid) -> str:
    """Return the text of a level file, which is also the value of the level option."""
    return "".join(f"{row}\n" for row in grid)
