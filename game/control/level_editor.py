"""The level editor's model: a cursor, painting, resizing, and undo. It performs no I/O."""

import math
from pathlib import Path

from msgspec.structs import replace

from game.core.level_format import LevelFormat, Position, Tile, TileGrid
from game.records.level_drafts import Draft

MAX_UNDO_COUNT = 500


class LevelEditor:
    """Every edit replaces the immutable `draft`. A stroke is one undo step."""

    def __init__(self, level_format: LevelFormat, draft: Draft) -> None:
        self.level_format, self.draft = level_format, draft
        self.empty_tile, self.selected_tile = level_format.tiles[:2]
        self.cursor: Position = (0, 0)
        self._unique_symbols = {tile.symbol for tile in level_format.tiles if tile.is_unique}
        self._stroke: tuple[Tile, Draft] | None = None  # its tile, and the draft before it
        self._uncropped_grid: TileGrid | None = None  # the grid before consecutive resizes

    @property
    def grid(self) -> TileGrid:
        return self.draft.grid

    @property
    def size(self) -> tuple[int, int]:
        """The width and height, in cells."""
        return len(self.grid[0]), len(self.grid)

    def contains_position(self, position: Position) -> bool:
        return all(0 <= value < limit for value, limit in zip(position, self.size, strict=True))

    def cycle_tile(self, offset: int) -> None:
        tiles = self.level_format.tiles
        self.selected_tile = tiles[(tiles.index(self.selected_tile) + offset) % len(tiles)]

    def begin_stroke(self, tile: Tile) -> None:
        """Paint `tile` at the cursor, and wherever the cursor moves until `end_stroke`."""
        self._stroke = tile, self.draft
        self._paint_cells([self.cursor])

    def end_stroke(self) -> None:
        self._stroke = None

    def move_cursor(self, position: Position) -> None:
        """Move to the cell nearest to `position`.

        A stroke paints the line to it, because a fast mouse skips cells. It passes over the unique
        tiles, so that only a stroke's first cell can replace one.
        """
        (width, height), origin = self.size, self.cursor
        self.cursor = min(max(position[0], 0), width - 1), min(max(position[1], 0), height - 1)
        if self._stroke:
            cells = _trace_line(origin, self.cursor)
            self._paint_cells(
                [(x, y) for x, y in cells if self.grid[y][x] not in self._unique_symbols]
            )

    def resize_grid(self, width: int, height: int) -> None:
        """Add or remove columns on the right and rows at the bottom, within the format's limits.

        A unique tile that is cut off moves to the nearest empty cell. Until another edit, growing
        the grid again restores what was cut off.
        """
        width, height = (min(max(n, 1), self.level_format.max_dimension) for n in (width, height))
        source, empty_symbol = self._uncropped_grid or self.grid, self.empty_tile.symbol
        rows = [*source, *[""] * height][:height]
        grid = tuple(row[:width].ljust(width, empty_symbol) for row in rows)
        for symbol in sorted(self._unique_symbols):
            vacancies = _find_cells(grid, empty_symbol)
            if (origins := _find_cells(source, symbol)) and not _find_cells(grid, symbol):
                vacancies.sort(key=lambda cell: math.dist(cell, origins[0]))
                grid = _replace_cells(grid, vacancies[:1], symbol)
        self.end_stroke()
        self._commit_grid(grid, self.draft)
        self._uncropped_grid = source

    def undo_edit(self) -> None:
        if undo_stack := self.draft.undo_stack:
            self._restore_grid(undo_stack[-1], undo_stack[:-1], (*self.draft.redo_stack, self.grid))

    def redo_edit(self) -> None:
        if redo_stack := self.draft.redo_stack:
            self._restore_grid(redo_stack[-1], (*self.draft.undo_stack, self.grid), redo_stack[:-1])

    def mark_saved(self, name: str, path: Path) -> None:
        self.end_stroke()
        self.draft = replace(self.draft, base_grid=self.grid, name=name, level_path=str(path))

    def _paint_cells(self, cells: list[Position]) -> None:
        if not (self._stroke and cells):
            return
        (tile, previous_draft), grid = self._stroke, self.grid
        if tile.is_unique:  # the tile is dragged, and leaves the cells that it crosses unchanged
            grid = tuple(
                row.replace(tile.symbol, self.empty_tile.symbol) for row in previous_draft.grid
            )
            cells = cells[-1:]
        self._commit_grid(_replace_cells(grid, cells, tile.symbol), previous_draft)

    def _commit_grid(self, grid: TileGrid, previous_draft: Draft) -> None:
        """Make `grid` the edit that follows `previous_draft`."""
        if grid == self.grid:
            return
        undo_stack = (*previous_draft.undo_stack, previous_draft.grid)[-MAX_UNDO_COUNT:]
        self.draft = (
            previous_draft
            if grid == previous_draft.grid
            else replace(previous_draft, grid=grid, undo_stack=undo_stack, redo_stack=())
        )
        self._uncropped_grid = None
        if not self.contains_position(self.cursor):
            self.move_cursor(self.cursor)

    def _restore_grid(
        self, grid: TileGrid, undo_stack: tuple[TileGrid, ...], redo_stack: tuple[TileGrid, ...]
    ) -> None:
        self.draft = replace(self.draft, grid=grid, undo_stack=undo_stack, redo_stack=redo_stack)
        self._stroke = self._uncropped_grid = None
        self.move_cursor(self.cursor)


def _trace_line(start: Position, end: Position) -> list[Position]:
    """Return the cells on the line from `start`, which is excluded, to `end`."""
    dx, dy = end[0] - start[0], end[1] - start[1]
    step_count = max(abs(dx), abs(dy))
    return [
        (start[0] + round(dx * step / step_count), start[1] + round(dy * step / step_count))
        for step in range(1, step_count + 1)
    ]


def _find_cells(grid: TileGrid, symbol: str) -> list[Position]:
    return [(x, y) for y, row in enumerate(grid) for x, cell in enumerate(row) if cell == symbol]


def _replace_cells(grid: TileGrid, cells: list[Position], symbol: str) -> TileGrid:
    rows = list(grid)
    for x, y in cells:
        rows[y] = rows[y][:x] + symbol + rows[y][x + 1 :]
    return tuple(rows)
