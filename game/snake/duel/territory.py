"""Territory: the Voronoi partition of the board into the cells that each snake reaches first.

A BFS expands from both heads in lockstep, while both tails release one cell per step. Ties go to
the longer snake, which would win a head-on collision there. A search spends most of its time here,
so sets of cells are SIMD bitboards, and the BFS's inputs are updated incrementally by each move.
"""

import numpy as np

from game.runtime.jit import Record, jit, jit_inline
from game.runtime.simd_bitboard import (
    Bitboard,
    count_cells,
    find_neighbors,
    has_cells,
    load_bitboard,
)
from game.snake.duel.rules import has_apple
from game.snake.movement import BORDER, get_next_segment, get_offset

MAX_DISTANCE = 24  # bounds the cost of the BFS on large boards
UNREACHABLE = 1000
LOCAL_RADII = (1, 3, 6)
MAX_MOVE_COUNT = 40  # of `toggle_move` calls that are not undone

# The BFS result for one snake.
TERRITORY = np.dtype(
    [
        ("area", np.int32),
        ("apple_distance", np.int32),  # to the nearest apple in the territory, or UNREACHABLE
        ("is_trapped", np.bool_),  # the region is exhausted before a tail releases an exit
        # These are written only if `is_detailed` is true.
        ("reaches_tail", np.bool_),
        ("local_areas", np.int32, len(LOCAL_RADII)),  # within each of LOCAL_RADII
        ("free_area", np.int32),  # of the cells that no body occupies
        ("apple_count", np.int32),
    ],
    align=True,
)

_NARROW, _WIDE, _WIDEST = 16, 32, 64  # a board uses the smallest bitboard that holds it
_FREE, _BOARD, _EMPTY = range(3)  # indices of `masks`
_SEGMENT_COUNT = MAX_MOVE_COUNT + MAX_DISTANCE  # no BFS releases a later segment
_MAX_CELL_COUNT = (_WIDEST + 2 * BORDER) ** 2


def _make_bitboards_dtype(width: int) -> np.dtype:
    row_counts = {
        "masks": 3,
        "rows": width,
        "columns": width,
        # For each of the two snakes, one bitboard per segment from the tail, without the head.
        "segments": 2 * _SEGMENT_COUNT,
    }
    return np.dtype(
        [(name, f"u{width // 8}", (count, width)) for name, count in row_counts.items()]
    )


# The BFS's inputs and outputs, as fields of a larger record: the `workspace` of this module.
WORKSPACE_FIELDS = [
    ("narrow", _make_bitboards_dtype(_NARROW)),
    ("wide", _make_bitboards_dtype(_WIDE)),
    ("widest", _make_bitboards_dtype(_WIDEST)),
    ("positions", np.uint8, (_MAX_CELL_COUNT, 2)),  # by cell
    ("tail_indices", np.int32, 2),  # of each snake's tail, within its `segments`
    ("territory", TERRITORY),
    ("opponent_territory", TERRITORY),
]


def initialize_workspace(workspaces: np.ndarray, size: int) -> None:
    """Write the constants for boards of `size` to an array of one zeroed workspace."""
    bitboards = workspaces["narrow" if size <= _NARROW else "wide" if size <= _WIDE else "widest"]
    indices, full_row, stride = np.arange(size), 2**size - 1, size + 2 * BORDER
    bitboards["masks"][0, _BOARD, :size] = bitboards["rows"][0, indices, indices] = full_row
    bitboards["columns"][0, :size] = (1 << indices.astype(np.uint64))[:, None]
    y, x = np.indices((stride, stride)).reshape(2, -1) - BORDER
    workspaces["positions"][0, : stride**2] = np.column_stack([x, y]).clip(0)


@jit_inline
def look_up_position(workspace: Record, cell: int) -> tuple[np.int64, np.int64]:
    index = np.uint32(cell)  # an unsigned index needs no check for a negative value
    return np.int64(workspace.positions[index, 0]), np.int64(workspace.positions[index, 1])


@jit_inline
def _toggle_free_cell(workspace: Record, size: int, cell: int) -> None:
    x, y = look_up_position(workspace, cell)
    if size <= _NARROW:
        workspace.narrow.masks[_FREE, y] ^= 1 << x
    elif size <= _WIDE:
        workspace.wide.masks[_FREE, y] ^= 1 << x
    else:
        workspace.widest.masks[_FREE, y] ^= 1 << x


@jit_inline
def _toggle_segment(workspace: Record, size: int, side: int, index: int, cell: int) -> None:
    if index >= _SEGMENT_COUNT:
        return
    x, y = look_up_position(workspace, cell)
    row = np.uint32(side * _SEGMENT_COUNT + index)
    if size <= _NARROW:
        workspace.narrow.segments[row, y] ^= 1 << x
    elif size <= _WIDE:
        workspace.wide.segments[row, y] ^= 1 << x
    else:
        workspace.widest.segments[row, y] ^= 1 << x


@jit
def load_snakes(workspace: Record, snake: Record, opponent: Record, cells: np.ndarray) -> None:
    """Initialize the BFS's inputs. In `toggle_move`, `snake` is side 0 and `opponent` side 1."""
    if snake.size <= _NARROW:
        _clear_snakes(workspace.narrow)
    elif snake.size <= _WIDE:
        _clear_snakes(workspace.wide)
    else:
        _clear_snakes(workspace.widest)
    for side, body in enumerate((snake, opponent)):
        workspace.tail_indices[side], segment = 0, body.tail
        for index in range(body.length - 1):
            _toggle_free_cell(workspace, body.size, segment)
            _toggle_segment(workspace, body.size, side, index, segment)
            segment = get_next_segment(body.size, cells, segment)
        _toggle_free_cell(workspace, body.size, body.head)


@jit_inline
def _clear_snakes(bitboards: Record) -> None:
    for y in range(len(bitboards.rows)):
        bitboards.masks[_FREE, y] = bitboards.masks[_BOARD, y]
    for row in range(len(bitboards.segments)):
        for y in range(len(bitboards.rows)):
            bitboards.segments[row, y] = 0


@jit_inline
def toggle_move(workspace: Record, side: int, snake: Record, previous_tail: int, step: int) -> None:
    """Apply (`step` 1) or revert (`step` -1) the move that `snake` has just made."""
    neck = snake.head - get_offset(snake.size, snake.heading)
    has_tail_moved = snake.tail != previous_tail
    tail_index = workspace.tail_indices[side] + (has_tail_moved and step > 0)
    workspace.tail_indices[side] += step * has_tail_moved
    _toggle_segment(workspace, snake.size, side, tail_index + snake.length - 2, neck)
    _toggle_free_cell(workspace, snake.size, snake.head)
    if has_tail_moved:
        _toggle_free_cell(workspace, snake.size, previous_tail)


@jit_inline
def compute_territories(
    workspace: Record,
    snake: Record,
    opponent: Record,
    cells: np.ndarray,
    apples: np.ndarray,
    is_detailed: bool,
) -> None:
    """Write `workspace.territory` and `workspace.opponent_territory`, for the loaded snakes."""
    territories = workspace.territory, workspace.opponent_territory
    tail_rows = workspace.tail_indices[0] + 0, workspace.tail_indices[1] + _SEGMENT_COUNT
    if snake.length < opponent.length:
        snake, opponent = opponent, snake
        territories, tail_rows = (territories[1], territories[0]), (tail_rows[1], tail_rows[0])
    arguments = workspace, snake, opponent, *territories, *tail_rows, cells, apples, is_detailed
    if snake.size <= _NARROW:
        _run_bfs(workspace.narrow, *arguments)
    elif snake.size <= _WIDE:
        _run_bfs(workspace.wide, *arguments)
    else:
        _run_bfs(workspace.widest, *arguments)


@jit
def _run_bfs(
    bitboards: Record,
    workspace: Record,
    longer: Record,
    shorter: Record,
    longer_territory: Record,
    shorter_territory: Record,
    longer_tail_row: int,
    shorter_tail_row: int,
    cells: np.ndarray,
    apples: np.ndarray,
    is_detailed: bool,
) -> None:
    """`longer` is at least as long as `shorter`."""
    unclaimed = load_bitboard(bitboards.masks, _FREE)
    apple_cells = load_bitboard(bitboards.masks, _EMPTY)
    for slot in range(2):
        if has_apple(cells, apples[slot]):
            apple_cells |= _load_cell(bitboards, workspace, apples[slot])
    # The shorter snake cannot enter these cells at the same time as the longer one.
    tied_cells = load_bitboard(
        bitboards.masks, _BOARD if longer.length > shorter.length else _EMPTY
    )
    longer_region = _load_cell(bitboards, workspace, longer.head)
    shorter_region = _load_cell(bitboards, workspace, shorter.head)
    # A trapped snake's range is empty.
    longer_range = shorter_range = load_bitboard(bitboards.masks, _BOARD)
    longer_territory.is_trapped = shorter_territory.is_trapped = False
    longer_apple_distance = shorter_apple_distance = next_count_distance = 1
    max_length = longer.length
    for distance in range(1, MAX_DISTANCE + 1):
        unclaimed |= load_bitboard(bitboards.segments, longer_tail_row + distance - 1)
        unclaimed |= load_bitboard(bitboards.segments, shorter_tail_row + distance - 1)
        longer_region |= find_neighbors(longer_region) & unclaimed & longer_range
        passable = unclaimed & shorter_range & ~(longer_region & tied_cells)
        shorter_region |= find_neighbors(shorter_region) & passable
        unclaimed &= ~(longer_region | shorter_region)
        longer_apple_distance += not has_cells(longer_region & apple_cells)
        shorter_apple_distance += not has_cells(shorter_region & apple_cells)
        if distance == next_count_distance:
            next_count_distance = min(
                _count_area(longer_territory, longer_region, distance, is_detailed),
                _count_area(shorter_territory, shorter_region, distance, is_detailed),
            )
            if longer_territory.is_trapped:
                longer_range = load_bitboard(bitboards.masks, _EMPTY)
            if shorter_territory.is_trapped:
                shorter_range = load_bitboard(bitboards.masks, _EMPTY)
        if not has_cells(unclaimed) and distance >= max_length:
            break
    for snake, territory, region, apple_distance in (
        (longer, longer_territory, longer_region, longer_apple_distance),
        (shorter, shorter_territory, shorter_region, shorter_apple_distance),
    ):
        territory.area = count_cells(region) - 1
        territory.apple_distance = apple_distance if apple_distance <= distance else UNREACHABLE
        if is_detailed:
            tail_cell = _load_cell(bitboards, workspace, snake.tail)
            territory.reaches_tail = has_cells(region & tail_cell)
            territory.free_area = count_cells(region & load_bitboard(bitboards.masks, _FREE))
            territory.apple_count = count_cells(region & apple_cells)


@jit_inline
def _load_cell(bitboards: Record, workspace: Record, cell: int) -> Bitboard:
    x, y = look_up_position(workspace, cell)
    return load_bitboard(bitboards.rows, y) & load_bitboard(bitboards.columns, x)


@jit_inline
def _count_area(territory: Record, region: Bitboard, distance: int, is_detailed: bool) -> int:
    """Update `territory` from the area of `region`, and return the next distance to do so at.

    A snake is trapped once `distance` exceeds its area, which never shrinks.
    """
    area = count_cells(region) - 1
    territory.is_trapped |= area < distance
    if is_detailed and distance <= LOCAL_RADII[-1]:
        for slot in range(len(LOCAL_RADII)):
            if distance <= LOCAL_RADII[slot]:  # a larger radius too, since the BFS can end first
                territory.local_areas[slot] = area
        return distance + 1
    return UNREACHABLE if territory.is_trapped else area + 1
