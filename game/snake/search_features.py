"""The part of the `features` observation that needs a breadth-first search (BFS).

It finds the shortest paths to an apple, and each move's reachable region, on SIMD bitboards. The
dtype of the table `bitboards` selects their width.
"""

from functools import cache

import numpy as np

from game.runtime.jit import Record, interpretable, jit, jit_inline
from game.runtime.simd_bitboard import (
    Bitboard,
    count_cells,
    find_directed_neighbors,
    find_neighbors,
    find_wrapped_neighbors,
    has_cells,
    load_bitboard,
    pack_row,
)
from game.snake.movement import DX, DY, NO_APPLE, get_cell, get_position, is_lane_step
from game.snake.observation_layout import (
    GLOBAL_START,
    MOVE_FEATURE_COUNT,
    GlobalFeature,
    MoveFeature,
)
from game.snake.state import Cell
from game.snake.topology import get_distance, get_exit, get_neighbor, get_next_segment

# Rows of `bitboards`. `_REVERSED_LANES` has one for each Direction: the cells that a step enters
# against a lane. Each coordinate i has its column at `_LINES` + 2 × i, and then its row.
_SCRATCH, _EMPTY, _BOARD, _REVERSED_LANES, _LINES = 0, 1, 2, 3, 9
_LANE_WIDTHS = (16, 32, 64)


def create_bitboards(size: int, has_odd_lanes: bool) -> np.ndarray:
    """Return the `bitboards` argument for boards of `size`. Threads must not share it."""
    return _build_bitboards(size, has_odd_lanes).copy()


@cache
def _build_bitboards(size: int, has_odd_lanes: bool) -> np.ndarray:
    width = next(width for width in _LANE_WIDTHS if width >= size)
    masks = np.zeros((_LINES + 2 * (size + 1), width, width), bool)
    masks[_BOARD, :size, :size] = True
    _mark_reversed_lanes(size, has_odd_lanes, masks)
    for index in range(size):
        masks[_LINES + 2 * index, :, index] = masks[_LINES + 2 * index + 1, index] = True
    return np.packbits(masks, axis=2, bitorder="little").view(f"<u{width // 8}")[..., 0]


@interpretable
@jit
def _mark_reversed_lanes(size: int, has_odd_lanes: bool, masks: np.ndarray) -> None:
    for direction, y, x in np.ndindex(4, size, size):
        masks[_REVERSED_LANES + direction, y, x] = is_lane_step(x, y, direction ^ 1, has_odd_lanes)


@jit_inline
def write_search_features(
    game: Record,
    cells: np.ndarray,
    entry_times: np.ndarray,
    frame: np.ndarray,
    wraps: bool,
    bitboards: np.ndarray,
    out: np.ndarray,
) -> None:
    """`out` must already have each move's IS_SAFE and FOLLOWS_LANE."""
    size = game.size
    passable = _find_passable_cells(game, cells, entry_times, game.head, bitboards)
    apples = _find_apples(game, bitboards)
    lane_targets = _load_targets(game, frame, wraps, MoveFeature.FOLLOWS_LANE.value, bitboards, out)
    targets = _load_targets(game, frame, wraps, MoveFeature.IS_SAFE.value, bitboards, out)
    _mark_shortest_paths(size, wraps, True, apples, lane_targets, passable, bitboards, out)
    visited = _mark_shortest_paths(size, wraps, False, apples, targets, passable, bitboards, out)
    # Most moves enter the apple's connected component. Several apples can span several.
    region = visited if game.slot_count == 1 else load_bitboard(bitboards, _EMPTY)
    region = _fill_region(size, wraps, region, passable)
    tail = _load_cell(size, game.tail, bitboards)
    values = _describe_region(game, region, count_cells(passable), apples, tail)
    for slot in range(4):
        if game.has_portals and has_cells(targets[slot]):
            region, passable_count = _fill_portal_region(
                game, cells, entry_times, frame[slot], apples, bitboards
            )
            values = _describe_region(game, region, passable_count, apples, tail)
        elif has_cells(targets[slot] & ~region):
            region = _fill_region(size, wraps, targets[slot], passable)
            values = _describe_region(game, region, count_cells(passable), apples, tail)
        start = slot * MOVE_FEATURE_COUNT
        for index in range(len(values)):  # a branch on IS_SAFE would often be mispredicted
            out[start + MoveFeature.REACHABLE_FRACTION + index] = (
                values[index] * out[start + MoveFeature.IS_SAFE]
            )


@jit_inline
def _describe_region(
    game: Record, region: Bitboard, passable_count: int, apples: Bitboard, tail: Bitboard
) -> tuple[np.float32, ...]:
    """Return the four values of MoveFeature from REACHABLE_FRACTION on."""
    reachable_count = count_cells(region)
    return (
        np.float32(reachable_count / passable_count),
        np.float32(min(reachable_count / game.length, 1)),
        np.float32(has_cells(region & apples)),
        np.float32(has_cells(region & tail)),
    )


@jit_inline
def _load_position(x: int, y: int, bitboards: np.ndarray) -> Bitboard:
    return load_bitboard(bitboards, _LINES + 2 * x) & load_bitboard(bitboards, _LINES + 2 * y + 1)


@jit_inline
def _load_cell(size: int, cell: int, bitboards: np.ndarray) -> Bitboard:
    x, y = get_position(size, cell)
    return _load_position(x, y, bitboards)


@jit_inline
def _load_targets(
    game: Record,
    frame: np.ndarray,
    wraps: bool,
    feature: int,
    bitboards: np.ndarray,
    out: np.ndarray,
) -> tuple[Bitboard, ...]:
    """Return for each move the cell that it enters, or no cell unless it has `feature`."""
    return (
        _load_target(game, frame[0], wraps, out[feature], bitboards),
        _load_target(game, frame[1], wraps, out[feature + MOVE_FEATURE_COUNT], bitboards),
        _load_target(game, frame[2], wraps, out[feature + 2 * MOVE_FEATURE_COUNT], bitboards),
        _load_target(game, frame[3], wraps, out[feature + 3 * MOVE_FEATURE_COUNT], bitboards),
    )


@jit_inline
def _load_target(
    game: Record, direction: int, wraps: bool, is_eligible: float, bitboards: np.ndarray
) -> Bitboard:
    if wraps:
        x, y = get_position(game.size, get_neighbor(game, game.head, direction))
    else:
        x, y = get_position(game.size, game.head)
        x, y = x + DX[direction], y + DY[direction]  # the lines at -1 and `size` are empty
    return _load_position(x, y, bitboards) & load_bitboard(bitboards, _EMPTY + int(is_eligible))


@jit_inline
def _find_apples(game: Record, bitboards: np.ndarray) -> Bitboard:
    apples = _load_cell(game.size, game.apple, bitboards)
    for slot in range(game.slot_count if game.slot_count > 1 else 0):
        if game.apples[slot] != NO_APPLE:
            apples |= _load_cell(game.size, game.apples[slot], bitboards)
    return apples


@jit_inline
def _find_passable_cells(
    game: Record, cells: np.ndarray, entry_times: np.ndarray, head: int, bitboards: np.ndarray
) -> Bitboard:
    """Return the cells that are free by the time that a snake with its head on `head` arrives."""
    size = game.size
    for y in range(size):
        bitboards[_SCRATCH, y] = pack_row(bitboards, cells, get_cell(size, 0, y), Cell.APPLE.value)
    if game.wraps or game.has_portals:
        _mark_released_segments(game, cells, entry_times, head, bitboards)
    else:
        # Consecutive segments are adjacent, so stepping by coordinates avoids a division for each.
        head_x, head_y = get_position(size, head)
        x, y = get_position(size, game.tail)
        for tail_distance in range(min(game.length - 1, 2 * size)):
            is_released = tail_distance < abs(x - head_x) + abs(y - head_y)
            bitboards[_SCRATCH, np.uint64(y)] |= np.uint64(is_released) << np.uint64(x)
            direction = np.uint64(cells[np.uint64(get_cell(size, x, y))] - Cell.BODY)
            x, y = x + DX[direction], y + DY[direction]
    return load_bitboard(bitboards, _SCRATCH) & load_bitboard(bitboards, _BOARD)


@jit
def _mark_released_segments(
    game: Record, cells: np.ndarray, entry_times: np.ndarray, head: int, bitboards: np.ndarray
) -> None:
    cell = game.tail
    for tail_distance in range(min(game.length - 1, 2 * game.size)):
        if tail_distance < get_distance(game, head, cell):
            x, y = get_position(game.size, cell)
            bitboards[_SCRATCH, y] |= np.uint64(1) << np.uint64(x)
        cell = get_next_segment(game, cells, entry_times, cell)


@jit_inline
def _find_adjacent_cells(size: int, wraps: bool, region: Bitboard) -> Bitboard:
    if wraps:
        return find_neighbors(region) | find_wrapped_neighbors(region, size - 1, size - 1)
    return find_neighbors(region)


@jit_inline
def _find_lane_predecessors(
    size: int, wraps: bool, region: Bitboard, bitboards: np.ndarray
) -> Bitboard:
    """Return the cells from which a step along a lane enters `region`."""
    left, right, down, up = (
        load_bitboard(bitboards, _REVERSED_LANES),
        load_bitboard(bitboards, _REVERSED_LANES + 1),
        load_bitboard(bitboards, _REVERSED_LANES + 2),
        load_bitboard(bitboards, _REVERSED_LANES + 3),
    )
    predecessors = find_directed_neighbors(region, (left, right, down, up))
    if wraps:
        first, last = _LINES, _LINES + 2 * (size - 1)
        predecessors |= _cross_edge(size, region, first, last, bitboards) & left
        predecessors |= _cross_edge(size, region, last, first, bitboards) & right
        predecessors |= _cross_edge(size, region, last + 1, first + 1, bitboards) & down
        predecessors |= _cross_edge(size, region, first + 1, last + 1, bitboards) & up
    return predecessors


@jit_inline
def _cross_edge(
    size: int, region: Bitboard, edge: int, opposite_edge: int, bitboards: np.ndarray
) -> Bitboard:
    """Return the cells of `opposite_edge` that a step enters from `region`, over `edge`."""
    sources = region & load_bitboard(bitboards, edge)
    entered = find_wrapped_neighbors(sources, size - 1, size - 1)
    return entered & load_bitboard(bitboards, opposite_edge)


@jit_inline
def _fill_region(size: int, wraps: bool, region: Bitboard, passable: Bitboard) -> Bitboard:
    """Return `region` with the `passable` cells that are connected to it."""
    while True:
        expanded = region | _find_adjacent_cells(size, wraps, region) & passable
        if not has_cells(expanded & ~region):
            return region
        region = expanded


@jit
def _fill_portal_region(
    game: Record,
    cells: np.ndarray,
    entry_times: np.ndarray,
    direction: int,
    apples: Bitboard,
    bitboards: np.ndarray,
) -> tuple[Bitboard, int]:
    """Return the region that a move in `direction` enters, and the number of passable cells.

    A move that eats starts at the other apple. The region includes apples, but ends at them.
    """
    size, target = game.size, get_neighbor(game, game.head, direction)
    is_eating = cells[target] == Cell.APPLE
    start = get_exit(game, target) if is_eating else target
    head = start if is_eating else game.head
    passable = _find_passable_cells(game, cells, entry_times, head, bitboards)
    traversable = passable & ~apples | _load_cell(size, target, bitboards)
    region = _fill_region(size, game.wraps, _load_cell(size, start, bitboards), traversable)
    return region | _find_adjacent_cells(size, game.wraps, region) & apples, count_cells(passable)


@jit_inline
def _mark_shortest_paths(
    size: int,
    wraps: bool,
    follows_lanes: bool,
    apples: Bitboard,
    targets: tuple[Bitboard, Bitboard, Bitboard, Bitboard],
    passable: Bitboard,
    bitboards: np.ndarray,
    out: np.ndarray,
) -> Bitboard:
    """Run a BFS from `apples` to the nearest of `targets`, and return the cells that it visits.

    Write the path's length, and mark the moves that the BFS reaches.
    """
    move_feature = MoveFeature.STARTS_SHORTEST_PATH.value
    length_index = GLOBAL_START + GlobalFeature.PATH_LENGTH
    if follows_lanes:
        move_feature = MoveFeature.STARTS_SHORTEST_LANE_PATH.value
        length_index = GLOBAL_START + GlobalFeature.LANE_PATH_LENGTH
    goals, visited, path_length = targets[0] | targets[1] | targets[2] | targets[3], apples, 1
    while not has_cells(visited & goals):
        if follows_lanes:
            expanded = visited | _find_lane_predecessors(size, wraps, visited, bitboards) & passable
        else:
            expanded = visited | _find_adjacent_cells(size, wraps, visited) & passable
        if not has_cells(expanded & ~visited):
            out[length_index] = 1
            return visited
        visited, path_length = expanded, path_length + 1
    for slot in range(4):
        out[slot * MOVE_FEATURE_COUNT + move_feature] = has_cells(visited & targets[slot])
    out[length_index] = min(path_length / (4 * size), 1.0)
    return visited
