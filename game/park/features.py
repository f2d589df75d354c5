"""Computes the `features` observation, whose layout `feature_layout` defines.

For shortest paths, goals are the items, then the exit. Sources are the items, Kiko, then Kay.
    distance_maps (goal, cell)   the number of walks on grass from the cell to the goal
    distances     (source, goal) the same per source; UNREACHABLE from and to a collected item
"""

from typing import NamedTuple

import numpy as np

from game.park.feature_layout import (
    DISPERSION_OFFSET,
    DISPERSION_SIZE,
    ITEM_SIZE,
    ITEMS_OFFSET,
    MAP_SIZE,
    MAPS_OFFSET,
    MAX_LISTED_ITEMS,
    MAX_MAGNITUDE,
    MAX_OBSERVED_ITEMS,
    ROW_SIZE,
    SCALE,
    Dispersion,
    ItemFeature,
    MoveFeature,
)
from game.park.rules import HISTORY_LENGTH, KAY, KIKO, NO_INDEX, encode_visit, predict_event
from game.park.state import FIRST_ATTACK, MOVES_PER_ANIMAL, STEP_X, STEP_Y, Cell, Event
from game.runtime.jit import Record, jit, jit_allocating, jit_inline

UNREACHABLE = 200


class LocalFrame(NamedTuple):
    """An egocentric coordinate frame: an origin cell, and forward and lateral unit vectors."""

    width: int
    x: int
    y: int
    forward_x: int
    forward_y: int
    lateral_x: int
    lateral_y: int


@jit_allocating
def compute_features(
    games: np.ndarray, cells: np.ndarray, targets: np.ndarray, width: int, indices: np.ndarray
) -> np.ndarray:
    """Return (boards, actions, features) for the boards at `indices`."""
    rows = np.zeros((len(indices), 2 * MOVES_PER_ANIMAL, ROW_SIZE), np.float32)
    for index, board in enumerate(indices):
        _write_board_features(games[board], cells[board], targets, width, rows[index])
    return rows


@jit_allocating
def _write_board_features(
    game: Record, cells: np.ndarray, targets: np.ndarray, width: int, rows: np.ndarray
) -> None:
    items = find_nearest_items(game, cells, width, MAX_OBSERVED_ITEMS)
    distance_maps = np.empty((len(items) + 1, len(cells)), np.int64)
    scratch = np.empty(len(cells) + FIRST_ATTACK, np.int64)
    for goal in range(len(distance_maps)):
        cell = items[goal] if goal < len(items) else game.exit
        compute_distances(cells, targets, game.exit, cell, distance_maps[goal], scratch)
    distances = np.empty((len(items) + 2, len(distance_maps)), np.int64)
    previous, dispersion = np.empty(DISPERSION_SIZE, np.int64), np.empty(DISPERSION_SIZE, np.int64)
    write_distances(game, items, distance_maps, KIKO, game.animals[KIKO], distances)
    _measure_dispersion(distances, NO_INDEX, previous, scratch)
    for action, row in enumerate(rows):
        event, target = predict_event(game, cells, targets, action)
        if event > Event.ESCAPE:
            continue
        animal, move = divmod(action, MOVES_PER_ANIMAL)
        frame = _make_frame(width, target, move, game.exit)
        collected_item = write_distances(game, items, distance_maps, animal, target, distances)
        _measure_dispersion(distances, collected_item, dispersion, scratch)
        row[event] = 1
        _write_move(game, frame, animal, target, len(items) - (collected_item != NO_INDEX), row)
        for index in range(DISPERSION_SIZE):
            row[DISPERSION_OFFSET + index] = dispersion[index] * SCALE
            row[DISPERSION_OFFSET + DISPERSION_SIZE + index] = dispersion[index] - previous[index]
        _write_items(game, frame, animal, cells, items, distance_maps, distances, scratch, row)
        _write_maps(frame, cells, row)
        for feature in range(len(row)):
            row[feature] = min(
                max(row[feature], np.float32(-MAX_MAGNITUDE)), np.float32(MAX_MAGNITUDE)
            )


@jit_allocating
def find_nearest_items(game: Record, cells: np.ndarray, width: int, max_count: int) -> np.ndarray:
    """Return the cells of up to `max_count` items, by Manhattan distance from Kiko."""
    items = np.empty(max_count, np.int64)
    distances = np.empty(max_count, np.int64)
    kiko_y, kiko_x = divmod(game.animals[KIKO], width)
    item_count = 0
    for cell, content in enumerate(cells):
        if content == Cell.ROBOT or content == Cell.BONE:
            distance = abs(cell % width - kiko_x) + abs(cell // width - kiko_y)
            slot = item_count if item_count < max_count else distances.argmax()
            if slot == item_count or distance < distances[slot]:
                items[slot], distances[slot] = cell, distance
            item_count = min(item_count + 1, max_count)
    return items[:item_count]


@jit
def write_distances(
    game: Record,
    items: np.ndarray,
    distance_maps: np.ndarray,
    animal: int,
    target: int,
    distances: np.ndarray,
) -> int:
    """Fill `distances` with `animal` on `target`. Return the item at `target`, or NO_INDEX."""
    collected_item = NO_INDEX
    for source in range(len(distances)):
        if source < len(items):
            cell = items[source]
            if cell == target:
                collected_item, cell = source, NO_INDEX
        else:
            cell = target if source - len(items) == animal else game.animals[source - len(items)]
        for goal in range(len(distance_maps)):
            distances[source, goal] = UNREACHABLE if cell == NO_INDEX else distance_maps[goal, cell]
    for item in range(len(items)):
        distances[item, item] = UNREACHABLE
    if collected_item != NO_INDEX:
        distances[:, collected_item] = UNREACHABLE
    distances[len(items) + KAY, len(items)] = UNREACHABLE  # Kay cannot exit
    return collected_item


@jit_inline
def _make_frame(width: int, cell: int, move: int, exit_cell: int) -> LocalFrame:
    y, x = divmod(cell, width)
    step_x, step_y = STEP_X[move], STEP_Y[move]
    exit_x, exit_y = exit_cell % width - x, exit_cell // width - y
    if move >= FIRST_ATTACK:  # a diagonal is one forward plus one lateral step
        if exit_x * step_x > exit_y * step_y:
            return LocalFrame(width, x, y, 0, step_y, step_x, 0)
        return LocalFrame(width, x, y, step_x, 0, 0, step_y)
    handedness = 1 if exit_y * step_x >= exit_x * step_y else -1
    return LocalFrame(width, x, y, step_x, step_y, -handedness * step_y, handedness * step_x)


@jit_inline
def _write_relative_position(frame: LocalFrame, cell: int, row: np.ndarray, offset: int) -> None:
    x, y = cell % frame.width - frame.x, cell // frame.width - frame.y
    row[offset] = (x * frame.forward_x + y * frame.forward_y) * SCALE
    row[offset + 1] = (x * frame.lateral_x + y * frame.lateral_y) * SCALE


@jit_inline
def _write_move(
    game: Record, frame: LocalFrame, animal: int, target: int, item_count: int, row: np.ndarray
) -> None:
    row[MoveFeature.IS_KAY.value] = animal == KAY
    row[MoveFeature.IS_KAY_ABSENT.value] = game.animals[KAY] == NO_INDEX
    visit = encode_visit(animal, target)
    for index in range(min(game.walk_count, HISTORY_LENGTH)):
        row[MoveFeature.VISIT_COUNT.value] += game.visit_history[index] == visit
    row[MoveFeature.ITEM_COUNT.value] = item_count * SCALE
    row[MoveFeature.HAS_NO_ITEMS.value] = item_count == 0
    _write_relative_position(frame, game.exit, row, MoveFeature.EXIT_FORWARD.value)
    if game.animals[KAY] != NO_INDEX:
        _write_relative_position(
            frame, game.animals[1 - animal], row, MoveFeature.PARTNER_FORWARD.value
        )


@jit
def _write_items(
    game: Record,
    frame: LocalFrame,
    animal: int,
    cells: np.ndarray,
    items: np.ndarray,
    distance_maps: np.ndarray,
    distances: np.ndarray,
    sort_keys: np.ndarray,
    row: np.ndarray,
) -> None:
    item_count = len(items)
    mover, partner = item_count + animal, item_count + 1 - animal
    # Sort by distance. On a tie, the item farther from the exit is needed sooner.
    for item in range(item_count):
        sort_keys[item] = (
            distances[mover, item] * UNREACHABLE - min(distances[item, item_count], UNREACHABLE - 1)
        ) * item_count + item
    for item in range(item_count):
        slot = 0
        for other_item in range(item_count):
            slot += sort_keys[other_item] < sort_keys[item]
        distance = distances[mover, item]
        if slot >= MAX_LISTED_ITEMS or distance == UNREACHABLE:
            continue
        offset = ITEMS_OFFSET + slot * ITEM_SIZE
        inbound, outbound, transit = _measure_item_distances(distances, item, item_count)
        is_robot = cells[items[item]] == Cell.ROBOT
        row[offset + (ItemFeature.ROBOT.value if is_robot else ItemFeature.BONE.value)] = 1
        _write_relative_position(frame, items[item], row, offset + ItemFeature.FORWARD.value)
        row[offset + ItemFeature.DISTANCE.value] = distance * SCALE
        row[offset + ItemFeature.IS_ADJACENT.value] = distance == 0
        row[offset + ItemFeature.DISTANCE_DECREASE.value] = (
            distance_maps[item, game.animals[animal]] - distance
        ) / 2
        row[offset + ItemFeature.PARTNER_DISTANCE.value] = min(distances[partner, item], 8) * SCALE
        row[offset + ItemFeature.EXIT_DISTANCE.value] = distances[item, item_count] * SCALE
        row[offset + ItemFeature.INBOUND.value] = min(inbound, 4) / 2
        row[offset + ItemFeature.OUTBOUND.value] = min(outbound, 4) / 2
        row[offset + ItemFeature.TRANSIT.value] = min(transit, 4) / 2


@jit
def _write_maps(frame: LocalFrame, cells: np.ndarray, row: np.ndarray) -> None:
    radius, height = MAP_SIZE // 2, len(cells) // frame.width
    offset = MAPS_OFFSET
    for forward in range(radius, -radius - 1, -1):
        for lateral in range(-radius, radius + 1):
            x = frame.x + forward * frame.forward_x + lateral * frame.lateral_x
            y = frame.y + forward * frame.forward_y + lateral * frame.lateral_y
            in_bounds = 0 <= x < frame.width and 0 <= y < height
            content = cells[y * frame.width + x] if in_bounds else Cell.HEDGE.value
            if forward or lateral:
                row[offset] = content == Cell.BONE
                row[offset + MAP_SIZE**2] = content == Cell.ROBOT
                row[offset + 2 * MAP_SIZE**2] = content == Cell.HEDGE
            offset += 1


@jit
def compute_distances(
    cells: np.ndarray,
    targets: np.ndarray,
    exit_cell: int,
    goal: int,
    distance_map: np.ndarray,
    queue: np.ndarray,
) -> None:
    """Fill `distance_map` by BFS from `goal`. Robots and hedges block paths; animals do not."""
    distance_map[:] = UNREACHABLE
    first_move = FIRST_ATTACK if cells[goal] == Cell.ROBOT else 0
    tail = 0
    for move in range(first_move, first_move + MOVES_PER_ANIMAL // 2):
        if targets[goal, move] != NO_INDEX:
            distance_map[targets[goal, move]] = 0
            queue[tail] = targets[goal, move]
            tail += 1
    head = 0
    while head < tail:
        cell = queue[head]
        head += 1
        if cells[cell] == Cell.ROBOT or cells[cell] == Cell.HEDGE or cell == exit_cell:
            continue
        for move in range(FIRST_ATTACK):
            neighbor = targets[cell, move]
            if neighbor != NO_INDEX and distance_map[neighbor] > distance_map[cell] + 1:
                distance_map[neighbor] = distance_map[cell] + 1
                queue[tail] = neighbor
                tail += 1


@jit
def _measure_item_distances(
    distances: np.ndarray, item: int, source_count: int
) -> tuple[int, int, int]:
    """Return the minimum inbound, outbound and transit distances of `item`.

    Inbound edges come from the first `source_count` sources. A transit is an inbound edge plus an
    outbound edge that does not return to the same item.
    """
    inbound = second_inbound = outbound = second_outbound = UNREACHABLE
    nearest_source = nearest_goal = NO_INDEX
    for source in range(source_count):
        if distances[source, item] < inbound:
            second_inbound, inbound, nearest_source = inbound, distances[source, item], source
        else:
            second_inbound = min(second_inbound, distances[source, item])
    for goal in range(distances.shape[1]):
        if distances[item, goal] < outbound:
            second_outbound, outbound, nearest_goal = outbound, distances[item, goal], goal
        else:
            second_outbound = min(second_outbound, distances[item, goal])
    if nearest_source == nearest_goal and nearest_goal != distances.shape[1] - 1:
        return inbound, outbound, min(inbound + second_outbound, second_inbound + outbound)
    return inbound, outbound, inbound + outbound


@jit
def _measure_dispersion(
    distances: np.ndarray, collected_item: int, dispersion: np.ndarray, scratch: np.ndarray
) -> None:
    """Write each `Dispersion` feature to `dispersion`, excluding `collected_item`."""
    item_count = distances.shape[1] - 1
    kiko, kay = item_count, item_count + 1
    dispersion[:] = 0
    dispersion[Dispersion.MST.value] = _measure_mst(distances, item_count + 1, kay, scratch)
    dispersion[Dispersion.MST_WITHOUT_EXIT.value] = _measure_mst(
        distances, item_count, kay, scratch
    )
    dispersion[Dispersion.MST_FROM_KIKO.value] = _measure_mst(
        distances, item_count + 1, kiko, scratch
    )
    from_kiko = from_kay = UNREACHABLE
    max_excess = 0
    for item in range(item_count):
        inbound, outbound, transit = _measure_item_distances(distances, item, item_count + 2)
        if item != collected_item and transit < UNREACHABLE:
            dispersion[Dispersion.INBOUND_SUM.value] += inbound
            dispersion[Dispersion.OUTBOUND_SUM.value] += outbound
            dispersion[Dispersion.TRANSIT_SUM.value] += transit
            dispersion[Dispersion.DETOUR_COUNT.value] += transit > 0
            dispersion[Dispersion.NEARER_KAY_COUNT.value] += (
                distances[kay, item] < distances[kiko, item]
            )
            max_excess = max(max_excess, transit - inbound)
        from_kiko = min(from_kiko, distances[kiko, item])
        from_kay = min(from_kay, distances[kay, item])
    dispersion[Dispersion.MAX_TRANSIT_EXCESS.value] = max_excess
    dispersion[Dispersion.KIKO_TO_EXIT.value] = distances[kiko, item_count]
    dispersion[Dispersion.KIKO_TO_ITEM.value] = from_kiko % UNREACHABLE
    dispersion[Dispersion.KAY_TO_ITEM.value] = from_kay % UNREACHABLE


@jit_inline
def _measure_mst(
    distances: np.ndarray, goal_count: int, last_animal: int, tree_distances: np.ndarray
) -> int:
    """Return the length of the spanning tree rooted at the animals, by Prim's algorithm."""
    kiko = distances.shape[1] - 1
    for goal in range(goal_count):
        tree_distances[goal] = min(distances[kiko, goal], distances[last_animal, goal])
    tree_length = 0
    while True:
        next_goal, edge_length = NO_INDEX, UNREACHABLE
        for goal in range(goal_count):
            if 0 <= tree_distances[goal] < edge_length:
                next_goal, edge_length = goal, tree_distances[goal]
        if next_goal == NO_INDEX:
            return tree_length
        tree_length += edge_length
        tree_distances[next_goal] = NO_INDEX
        if next_goal < kiko:  # the exit has no outbound edges
            for goal in range(goal_count):
                tree_distances[goal] = min(tree_distances[goal], distances[next_goal, goal])
