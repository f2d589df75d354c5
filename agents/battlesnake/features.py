"""The features of a position, from a Voronoi partition between one snake and its opponents.

The partition is a BFS from all heads at once, in which a body's cell opens on the turn that its
tail leaves it. The opponents count as one side.
"""

from collections.abc import Mapping
from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np

from game.battlesnake.boards import Boards
from game.battlesnake.rules import NO_SEAT, Ending, get_trail_cell
from game.battlesnake.state import MAX_HEALTH
from game.runtime.jit import Record, jit, jit_inline
from game.runtime.simd_bitboard import (
    NARROW_SIZE,
    WIDE_SIZE,
    Bitboard,
    count_cells,
    find_neighbors,
    find_wrapped_neighbors,
    has_cells,
    load_bitboard,
)


class SideFeature(IntEnum):
    """An index for the searching snake. The opponents' features follow in the same order.

    Most cell counts are relative to an equal share of the board. For the opponents, the features
    of one snake are those of the rival, which is the nearest opponent.
    """

    TERRITORY = 0  # the square root of the count of cells that this side reaches first
    EMPTY_CELLS = 1  # those of them that no body occupies now
    HAZARD_CELLS = 2
    EDGE_CELLS = 3
    BALANCED_CELLS = 4  # empty cells that pair up by checkerboard color, as a path's cells do
    INTERIOR_CELLS = 5  # those whose neighbors are all in the territory
    MOVE_COUNT = 6  # of the moves that no body blocks
    CELLS_WITHIN_2 = 7  # the territory within 2 moves; this count and the next two are absolute
    CELLS_WITHIN_4 = 8
    CELLS_WITHIN_8 = 9
    CONFINEMENT = 10  # larger if there are few empty cells
    ENCLOSURE = 11  # nonzero if the territory is filled before it opens; larger if it is small
    OPENING_PROXIMITY = 12  # larger the sooner it reaches a cell that a body has vacated
    OPENING_SLACK = 13  # the empty cells, less the turns until then
    HAS_OWN_TAIL = 14  # in the territory
    HAS_OTHER_TAIL = 15
    FOOD_COUNT = 16
    FOOD_PROXIMITY = 17
    HEALTH = 18
    HUNGER = 19  # rises as the health on arrival at the nearest food approaches 0
    IS_GROWING = 20
    CENTER_DISTANCE = 21
    EDGE_PROXIMITY = 22
    CORNER_PROXIMITY = 23
    IS_ON_HAZARD = 24


SIDE_FEATURE_COUNT = len(SideFeature)


class SharedFeature(IntEnum):
    LENGTH_LEAD = 2 * SIDE_FEATURE_COUNT  # over the longest opponent; it saturates
    RIVAL_COMPARISON = auto()  # the sign of the length lead over the rival
    RIVAL_LEAD = auto()  # that lead, clipped to 3
    RIVAL_PROXIMITY = auto()
    IS_RIVAL_ALIGNED = auto()  # the two heads share a row or a column
    CONTESTED_CELLS = auto()  # those that both sides reach on the same turn
    BORDER_CELLS = auto()  # those on the border between the territories
    OCCUPIED_FRACTION = auto()
    HAZARD_FRACTION = auto()
    OPPONENT_COUNT = auto()  # its logarithm
    BOARD_SIZE = auto()  # 0 for 11 x 11
    IS_WRAPPED = auto()
    IS_CONSTRICTOR = auto()


FEATURE_COUNT = 2 * SIDE_FEATURE_COUNT + len(SharedFeature)
_HUNGER_HEALTH = 30
_MAX_CELLS = WIDE_SIZE**2
# A mask table has a bitboard for each cell, at the cell's index, and then these.
_MASK_COUNT = _MAX_CELLS + 5
_EMPTY_MASK, _PASSABLE_MASK, _EDGE_MASK, _HAZARD_MASK, _EVEN_MASK = range(_MAX_CELLS, _MASK_COUNT)

# The data that is constant during one search.
TERRAIN = np.dtype(
    [
        ("narrow_masks", np.uint16, (_MASK_COUNT, NARROW_SIZE)),
        ("wide_masks", np.uint32, (_MASK_COUNT, WIDE_SIZE)),
        ("x", np.int8, _MAX_CELLS),
        ("y", np.int8, _MAX_CELLS),
        ("food_cells", np.int16, _MAX_CELLS),  # at the root; the search spawns no food
        ("food_count", np.int64),
        ("width", np.int64),
        ("height", np.int64),
        ("is_wrapped", np.bool_),
    ],
    align=True,
)


def build_weights(
    side_weights: Mapping[SideFeature, float],
    shared_weights: Mapping[SharedFeature, float],
    opponent_factor: float = -1.0,
) -> np.ndarray:
    """Return a weight for each feature. The opponents get `side_weights` * `opponent_factor`."""
    own_weights = np.array([side_weights.get(feature, 0.0) for feature in SideFeature])
    other_weights = [shared_weights.get(feature, 0.0) for feature in SharedFeature]
    return np.concatenate(
        [own_weights, opponent_factor * own_weights, other_weights], dtype=np.float32
    )


def load_geometry(terrain: np.void, boards: Boards, is_wrapped: bool) -> None:
    """Fill the fields of `terrain` that are the same for all of `boards`, on every turn."""
    width, height = int(boards.games["width"][0]), int(boards.games["height"][0])
    if (terrain["width"], terrain["height"]) != (width, height):
        terrain["width"], terrain["height"] = width, height
        cells = np.arange(width * height)
        terrain["y"][cells], terrain["x"][cells] = y, x = np.divmod(cells, width)
        masks = terrain["narrow_masks" if max(width, height) <= NARROW_SIZE else "wide_masks"]
        masks[:] = 0
        masks[cells, y] = 1 << x
    terrain["is_wrapped"] = is_wrapped


@jit
def load_cells(terrain: Record, game: Record, cells: np.ndarray) -> None:
    """Fill the other fields of `terrain` from one board, after `load_geometry`."""
    masks = terrain.wide_masks
    masks[_PASSABLE_MASK:].fill(0)
    terrain.food_count = 0
    for index in range(len(cells)):
        x, y = terrain.x[index], terrain.y[index]
        damage = cells[index].hazard_count * game.hazard_damage
        if cells[index].has_food:
            terrain.food_cells[terrain.food_count] = index
            terrain.food_count += 1
        if cells[index].has_food or damage < MAX_HEALTH - 1:
            masks[_PASSABLE_MASK, y] |= 1 << x
        if damage > 0:
            masks[_HAZARD_MASK, y] |= 1 << x
        if not (terrain.is_wrapped or (0 < x < game.width - 1 and 0 < y < game.height - 1)):
            masks[_EDGE_MASK, y] |= 1 << x
        masks[_EVEN_MASK, y] |= (~(x + y) & 1) << x
    for index in range(_PASSABLE_MASK, _MASK_COUNT):
        for y in range(NARROW_SIZE):
            terrain.narrow_masks[index, y] = masks[index, y]


@jit_inline
def compute_distance(terrain: Record, cell: int, other_cell: int) -> int:
    """Return the Manhattan distance between two cells."""
    delta_x = abs(terrain.x[cell] - terrain.x[other_cell])
    delta_y = abs(terrain.y[cell] - terrain.y[other_cell])
    if terrain.is_wrapped:
        return min(delta_x, terrain.width - delta_x) + min(delta_y, terrain.height - delta_y)
    return delta_x + delta_y


@jit_inline
def find_rival(terrain: Record, snakes: np.ndarray, seat: int) -> tuple[int, int]:
    """Return the seat of the nearest living opponent, or NO_SEAT, and its head's distance."""
    rival_seat, min_distance = NO_SEAT, _MAX_CELLS
    for other_seat in range(len(snakes)):
        if other_seat != seat and snakes[other_seat].ending == Ending.RUNNING:
            distance = compute_distance(terrain, snakes[seat].head, snakes[other_seat].head)
            if distance < min_distance:
                rival_seat, min_distance = other_seat, distance
    return rival_seat, min_distance


@jit_inline
def compute_features(
    terrain: Record, boards: Boards, ply: int, seat: int, features: np.ndarray
) -> None:
    """Write the features of board `ply` for `seat`. All boards share the trails of board 0."""
    board = boards.games[ply], boards.snakes[ply], boards.cells[ply], boards.trails[0]
    if max(terrain.width, terrain.height) <= NARROW_SIZE:
        _compute_features(terrain, terrain.narrow_masks, board, seat, features)
    else:
        _compute_features(terrain, terrain.wide_masks, board, seat, features)


class _Side(NamedTuple):
    """The state of one side's BFS."""

    territory: Bitboard
    sources: Bitboard  # `territory`, or no cells once the side is enclosed
    cells_within_2: Bitboard
    cells_within_4: Bitboard
    cells_within_8: Bitboard
    food_distance: int  # in turns; valid if `territory` has food
    opening_distance: int  # to a vacated cell; valid if `territory` has one


class _Contents(NamedTuple):
    segments: Bitboard  # the bodies without their heads
    heads: Bitboard
    tails: Bitboard
    food: Bitboard


@jit
def _compute_features(
    terrain: Record, masks: np.ndarray, board: tuple[Record, ...], seat: int, features: np.ndarray
) -> None:
    game, snakes, cells, trails = board
    snake, contents = snakes[seat], _load_contents(terrain, masks, snakes, cells, trails)
    rival_seat, rival_distance = find_rival(terrain, snakes, seat)
    rival = snake if rival_seat == NO_SEAT else snakes[rival_seat]
    max_other_length = 0
    for other_seat in range(len(snakes)):
        if other_seat != seat and snakes[other_seat].ending == Ending.RUNNING:
            max_other_length = max(max_other_length, snakes[other_seat].length)

    # The last turn on which a tail opens a cell. Longer forecasts are slow and unreliable.
    horizon = min(max(snake.length, max_other_length), game.width + game.height + 8)
    horizon *= not game.is_constrictor
    head, empty = load_bitboard(masks, snake.head), load_bitboard(masks, _EMPTY_MASK)
    own, others = _create_side(head), _create_side(contents.heads & ~head)
    unclaimed = load_bitboard(masks, _PASSABLE_MASK) & ~(contents.segments | contents.heads)
    all_contested, turn = empty, 0
    while True:
        turn += 1
        if turn <= horizon:
            unclaimed |= _find_vacated_cells(masks, snakes, trails, turn) & ~contents.heads
        own_added = _find_adjacent_cells(terrain, own.sources) & unclaimed
        others_added = _find_adjacent_cells(terrain, others.sources) & unclaimed
        unclaimed &= ~(own_added | others_added)
        contested = own_added & others_added
        all_contested |= contested
        if snake.length <= rival.length:
            own_added &= ~contested
        if rival.length <= snake.length:
            others_added &= ~contested
        own = _expand_side(own, own_added, contents, turn, snake.length, empty)
        others = _expand_side(others, others_added, contents, turn, rival.length, empty)
        if turn >= horizon and not has_cells(own_added | others_added):
            break

    cell_share, size = 1 / len(cells), (terrain.width + terrain.height) / 2
    share = game.alive_count * cell_share
    _write_territory(terrain, masks, contents, own, share, features)
    _write_snake(terrain, masks, board, contents, own, seat, features)
    if rival_seat == NO_SEAT:
        features[SIDE_FEATURE_COUNT:].fill(0)
        lead = -snake.length / 8  # without an opponent, growth only costs space
        features[SharedFeature.LENGTH_LEAD.value] = 2 * lead / (abs(lead) + 6)
        return
    other_features, opponent_count = features[SIDE_FEATURE_COUNT:], game.alive_count - 1
    _write_territory(terrain, masks, contents, others, share / opponent_count, other_features)
    _write_snake(terrain, masks, board, contents, others, rival_seat, other_features)

    lead, rival_lead = snake.length - max_other_length, snake.length - rival.length
    border = own.territory & _find_adjacent_cells(terrain, others.territory)
    border |= others.territory & _find_adjacent_cells(terrain, own.territory)
    hazard_count = count_cells(load_bitboard(masks, _HAZARD_MASK))
    features[SharedFeature.LENGTH_LEAD.value] = 2 * lead / (abs(lead) + 6)
    features[SharedFeature.RIVAL_COMPARISON.value] = np.sign(rival_lead)
    features[SharedFeature.RIVAL_LEAD.value] = max(-3, min(rival_lead, 3)) * 0.5
    features[SharedFeature.RIVAL_PROXIMITY.value] = 4 / (rival_distance + 1)
    features[SharedFeature.IS_RIVAL_ALIGNED.value] = (
        terrain.x[snake.head] == terrain.x[rival.head]
    ) | (terrain.y[snake.head] == terrain.y[rival.head])
    features[SharedFeature.CONTESTED_CELLS.value] = np.sqrt(count_cells(all_contested) * share * 4)
    features[SharedFeature.BORDER_CELLS.value] = count_cells(border) / (size * game.alive_count)
    features[SharedFeature.OCCUPIED_FRACTION.value] = (
        3 * count_cells(contents.segments) * cell_share
    )
    features[SharedFeature.HAZARD_FRACTION.value] = 2 * hazard_count * cell_share
    features[SharedFeature.OPPONENT_COUNT.value] = (
        np.log(opponent_count) if opponent_count > 1 else 0
    )
    features[SharedFeature.BOARD_SIZE.value] = 2 - 22 / size
    features[SharedFeature.IS_WRAPPED.value] = terrain.is_wrapped
    features[SharedFeature.IS_CONSTRICTOR.value] = game.is_constrictor


@jit_inline
def _load_contents(
    terrain: Record, masks: np.ndarray, snakes: np.ndarray, cells: np.ndarray, trails: np.ndarray
) -> _Contents:
    segments = heads = tails = food = load_bitboard(masks, _EMPTY_MASK)
    for seat in range(len(snakes)):
        snake = snakes[seat]
        if snake.ending == Ending.RUNNING:
            for index in range(snake.tail_index, snake.head_index):
                segments |= load_bitboard(masks, get_trail_cell(trails, seat, index))
            heads |= load_bitboard(masks, snake.head)
            tails |= load_bitboard(masks, get_trail_cell(trails, seat, snake.tail_index))
    for index in range(terrain.food_count):
        if cells[terrain.food_cells[index]].has_food:
            food |= load_bitboard(masks, terrain.food_cells[index])
    return _Contents(segments, heads, tails, food)


@jit_inline
def _create_side(heads: Bitboard) -> _Side:
    return _Side(heads, heads, heads, heads, heads, np.int64(1), np.int64(1))  # type: ignore[arg-type]


@jit_inline
def _expand_side(
    side: _Side, added: Bitboard, contents: _Contents, turn: int, length: int, empty: Bitboard
) -> _Side:
    """A side is enclosed if its territory has stopped growing, and it cannot last until `turn`."""
    territory = side.territory | added
    is_open = has_cells(added) or count_cells(territory) > min(turn, length)
    return _Side(
        territory,
        territory if is_open else empty,
        territory if turn <= 2 else side.cells_within_2,
        territory if turn <= 4 else side.cells_within_4,
        territory if turn <= 8 else side.cells_within_8,
        side.food_distance + (not has_cells(territory & contents.food)),
        side.opening_distance + (not has_cells(territory & contents.segments)),
    )


@jit_inline
def _find_vacated_cells(
    masks: np.ndarray, snakes: np.ndarray, trails: np.ndarray, turn: int
) -> Bitboard:
    """Return the cells that tails leave on the `turn`-th move from now, if no snake grows."""
    vacated = load_bitboard(masks, _EMPTY_MASK)
    for seat in range(len(snakes)):
        snake = snakes[seat]
        if snake.ending == Ending.RUNNING and snake.stacked_count < turn <= snake.length:
            trail_index = snake.head_index - snake.length + turn
            vacated |= load_bitboard(masks, get_trail_cell(trails, seat, trail_index))
    return vacated


@jit_inline
def _find_adjacent_cells(terrain: Record, region: Bitboard) -> Bitboard:
    adjacent = find_neighbors(region)
    if terrain.is_wrapped:
        adjacent |= find_wrapped_neighbors(region, terrain.width - 1, terrain.height - 1)
    return adjacent


@jit_inline
def _write_territory(
    terrain: Record,
    masks: np.ndarray,
    contents: _Contents,
    side: _Side,
    share: float,
    features: np.ndarray,
) -> None:
    """Write the features of a side's territory. `share` is the weight of one cell."""
    territory = side.territory
    empty_cells = territory & ~(contents.segments | contents.heads)
    cell_count, empty_count = count_cells(territory), count_cells(empty_cells)
    even_count = count_cells(empty_cells & load_bitboard(masks, _EVEN_MASK))
    hazards, edges = load_bitboard(masks, _HAZARD_MASK), load_bitboard(masks, _EDGE_MASK)
    outside = load_bitboard(masks, _PASSABLE_MASK) & ~empty_cells
    interior = empty_cells & ~_find_adjacent_cells(terrain, outside)
    features[SideFeature.TERRITORY.value] = np.sqrt(cell_count * share)
    features[SideFeature.EMPTY_CELLS.value] = empty_count * share
    features[SideFeature.HAZARD_CELLS.value] = count_cells(territory & hazards) * share
    features[SideFeature.EDGE_CELLS.value] = 2 * count_cells(territory & edges) * share
    features[SideFeature.BALANCED_CELLS.value] = (
        2 * min(even_count, empty_count - even_count) * share
    )
    features[SideFeature.INTERIOR_CELLS.value] = np.sqrt(count_cells(interior) * share)
    features[SideFeature.CELLS_WITHIN_2.value] = min(count_cells(side.cells_within_2) / 8, 1.75)
    features[SideFeature.CELLS_WITHIN_4.value] = min(count_cells(side.cells_within_4) / 24, 1.75)
    features[SideFeature.CELLS_WITHIN_8.value] = min(count_cells(side.cells_within_8) / 48, 2.5)
    features[SideFeature.CONFINEMENT.value] = 12 / (6 + empty_count)
    features[SideFeature.ENCLOSURE.value] = 0 if has_cells(side.sources) else 10 / (10 + cell_count)
    is_opened, slack = has_cells(territory & contents.segments), empty_count - side.opening_distance
    features[SideFeature.OPENING_PROXIMITY.value] = is_opened * 6 / (4 + side.opening_distance)
    features[SideFeature.OPENING_SLACK.value] = is_opened * (slack + 2) / (abs(slack + 2) + 6)
    food_count = count_cells(territory & contents.food)
    features[SideFeature.FOOD_COUNT.value] = 2 * food_count / (food_count + 3)


@jit_inline
def _write_snake(
    terrain: Record,
    masks: np.ndarray,
    board: tuple[Record, ...],
    contents: _Contents,
    side: _Side,
    seat: int,
    features: np.ndarray,
) -> None:
    """Write the features of the snake in `seat`, which belongs to `side`."""
    _, snakes, cells, trails = board
    snake, size = snakes[seat], (terrain.width + terrain.height) / 2
    tail = load_bitboard(masks, get_trail_cell(trails, seat, snake.tail_index))
    targets = _find_adjacent_cells(terrain, load_bitboard(masks, snake.head))
    obstacles = contents.heads | contents.segments & ~_find_vacated_cells(masks, snakes, trails, 1)
    move_count = count_cells(targets & load_bitboard(masks, _PASSABLE_MASK) & ~obstacles)
    features[SideFeature.MOVE_COUNT.value] = move_count - 2
    features[SideFeature.HAS_OWN_TAIL.value] = has_cells(side.territory & tail)
    features[SideFeature.HAS_OTHER_TAIL.value] = has_cells(side.territory & contents.tails & ~tail)

    has_food = has_cells(side.territory & contents.food)
    spare_health = snake.health - (side.food_distance if has_food else 1.5 * size)
    features[SideFeature.FOOD_PROXIMITY.value] = has_food * size / (size + 2 * side.food_distance)
    features[SideFeature.HEALTH.value] = snake.health / MAX_HEALTH
    features[SideFeature.HUNGER.value] = max(0, 1 - spare_health / _HUNGER_HEALTH) ** 2
    features[SideFeature.IS_GROWING.value] = snake.stacked_count > 0
    features[SideFeature.IS_ON_HAZARD.value] = cells[snake.head].hazard_count > 0

    x, y, has_edges = terrain.x[snake.head], terrain.y[snake.head], not terrain.is_wrapped
    margin_x, margin_y = min(x, terrain.width - 1 - x), min(y, terrain.height - 1 - y)
    center_distance = (size - 1 - margin_x - margin_y) / size
    features[SideFeature.CENTER_DISTANCE.value] = has_edges * center_distance
    features[SideFeature.EDGE_PROXIMITY.value] = has_edges / (1 + min(margin_x, margin_y))
    features[SideFeature.CORNER_PROXIMITY.value] = has_edges * 2 / (1 + max(margin_x, margin_y))
