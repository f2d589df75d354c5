"""Computes the `routes` observation, whose layout `route_layout` defines."""

import numpy as np

from game.park.escape_paths import INFINITY, compute_move_counts, count_joint_escape_moves
from game.park.feature_layout import MAX_MAGNITUDE, SCALE
from game.park.features import (
    compute_distances,
    compute_features,
    find_nearest_items,
    write_distances,
)
from game.park.route_heuristic import estimate_route_cost
from game.park.route_layout import (
    COST_COUNT,
    COST_SIZE,
    COSTS_OFFSET,
    MAX_ROUTE_ITEMS,
    ROUTE_ROW_SIZE,
    VALUE_SCALE,
    WALK_COST,
    Cost,
    CostFeature,
)
from game.park.rules import EVENT_TENTHS, KAY, KIKO, NO_INDEX, predict_event
from game.park.state import FIRST_ATTACK, MOVES_PER_ANIMAL, Cell, Event
from game.runtime.jit import Record, jit, jit_allocating, jit_inline


def compute_route_features(
    games: np.ndarray, cells: np.ndarray, targets: np.ndarray, width: int, indices: np.ndarray
) -> np.ndarray:
    """Return (boards, actions, features) for the boards at `indices`."""
    # Numba optimizes a function's callees again, so a compiled wrapper would be slow to compile.
    rows = np.zeros((len(indices), 2 * MOVES_PER_ANIMAL, ROUTE_ROW_SIZE), np.float32)
    rows[:, :, :COSTS_OFFSET] = compute_features(games, cells, targets, width, indices)
    for board, board_rows in zip(indices.tolist(), rows, strict=True):
        _write_board_costs(games, cells[board], targets, width, board, board_rows)
    return rows


@jit_allocating
def _write_board_costs(
    games: np.ndarray,
    cells: np.ndarray,
    targets: np.ndarray,
    width: int,
    board: int,
    rows: np.ndarray,
) -> None:
    game = games[board]
    items = find_nearest_items(game, cells, width, MAX_ROUTE_ITEMS)
    rewards = np.empty(len(items), np.int64)
    for item, cell in enumerate(items):
        is_robot = cells[cell] == Cell.ROBOT
        rewards[item] = EVENT_TENTHS[Event.ATTACK.value if is_robot else Event.BONE.value]
    terrain = cells.copy()
    for cell in game.animals:
        if cell != NO_INDEX:
            terrain[cell] = Cell.GRASS
    animals = game.animals.astype(np.int64)
    distance_maps = _compute_distance_maps(terrain, targets, game.exit, animals, items)
    previous_costs = np.empty(COST_COUNT, np.int64)
    _write_escape_costs(terrain, targets, game.exit, animals, previous_costs)
    _write_route_costs(game, items, rewards, distance_maps, animals, previous_costs)
    costs = np.full((len(rows), COST_COUNT), INFINITY)
    for action in range(len(rows)):
        event, target = predict_event(game, cells, targets, action)
        if event == Event.ESCAPE:
            for index in range(COST_COUNT):
                costs[action, index] = WALK_COST if index <= Cost.JOINT_ESCAPE else 0
        if event >= Event.ESCAPE:
            continue
        animal, next_maps = action // MOVES_PER_ANIMAL, distance_maps
        animals[animal], terrain[target] = target, Cell.GRASS.value
        if event == Event.ATTACK:
            next_maps = _compute_distance_maps(terrain, targets, game.exit, animals, items)
        _write_escape_costs(terrain, targets, game.exit, animals, costs[action])
        _write_route_costs(game, items, rewards, next_maps, animals, costs[action])
        animals[animal], terrain[target] = game.animals[animal], cells[target]
        for index in range(COST_COUNT):
            if costs[action, index] < INFINITY:
                is_escape = index <= Cost.JOINT_ESCAPE
                costs[action, index] += WALK_COST if is_escape else -EVENT_TENTHS[event]
    _encode_costs(game, cells, targets, previous_costs, costs, rows)


@jit_allocating
def _compute_distance_maps(
    terrain: np.ndarray, targets: np.ndarray, exit_cell: int, animals: np.ndarray, items: np.ndarray
) -> np.ndarray:
    """Return the strict and the relaxed distance maps, with the axes (2, goal, cell)."""
    relaxed_terrain, removal_costs = terrain.copy(), np.full(len(terrain), INFINITY)
    for source in animals:
        counts = compute_move_counts(terrain, targets, exit_cell, source, removal_costs)
        for cell in range(len(terrain)):
            if counts[cell] < INFINITY:
                relaxed_terrain[cell] = Cell.GRASS
    distance_maps = np.empty((2, len(items) + 1, len(terrain)), np.int64)
    queue = np.empty(len(terrain) + FIRST_ATTACK, np.int64)
    for goal in range(len(items) + 1):
        cell = items[goal] if goal < len(items) else exit_cell
        compute_distances(terrain, targets, exit_cell, cell, distance_maps[0, goal], queue)
        # The goal keeps its content, so that a robot is still approached diagonally.
        content, relaxed_terrain[cell] = relaxed_terrain[cell], terrain[cell]
        compute_distances(relaxed_terrain, targets, exit_cell, cell, distance_maps[1, goal], queue)
        relaxed_terrain[cell] = content
    return distance_maps


@jit_allocating
def _write_escape_costs(
    terrain: np.ndarray, targets: np.ndarray, exit_cell: int, animals: np.ndarray, costs: np.ndarray
) -> None:
    kiko, kay, no_removals = animals[KIKO], animals[KAY], np.full(len(terrain), INFINITY)
    solo = compute_move_counts(terrain, targets, exit_cell, kiko, no_removals)[exit_cell]
    assisted = blocked = joint = solo
    if kay != NO_INDEX:
        removals = compute_move_counts(terrain, targets, exit_cell, kay, no_removals)
        assisted = compute_move_counts(terrain, targets, exit_cell, kiko, removals)[exit_cell]
        terrain[kay] = Cell.KAY
        blocked = compute_move_counts(terrain, targets, exit_cell, kiko, no_removals)[exit_cell]
        terrain[kay] = Cell.GRASS
        if blocked > solo:
            joint = count_joint_escape_moves(terrain, targets, exit_cell, animals, blocked)
    for index, move_count in enumerate((solo, assisted, blocked, joint)):
        costs[index] = min(WALK_COST * move_count, INFINITY)


@jit_allocating
def _write_route_costs(
    game: Record,
    items: np.ndarray,
    rewards: np.ndarray,
    distance_maps: np.ndarray,
    animals: np.ndarray,
    costs: np.ndarray,
) -> None:
    """Write the costs of the routes from `animals`, of which at most one differs from `game`'s."""
    animal = KAY if animals[KAY] != game.animals[KAY] else KIKO
    target = animals[animal]
    # The last column stays 0, because Kay's route may end anywhere.
    walk_counts = np.zeros((len(items) + 2, len(items) + 2), np.int64)
    for variant, offset in enumerate(
        (Cost.STRICT_CHEAPEST_ROUTE.value, Cost.RELAXED_CHEAPEST_ROUTE.value)
    ):
        write_distances(game, items, distance_maps[variant], animal, target, walk_counts[:, :-1])
        for order in range(2):
            costs[offset + order] = estimate_route_cost(walk_counts, rewards, order == 1)
        costs[offset + 2] = min(costs[offset], costs[offset + 1])


@jit
def _encode_costs(
    game: Record,
    cells: np.ndarray,
    targets: np.ndarray,
    previous_costs: np.ndarray,
    costs: np.ndarray,
    rows: np.ndarray,
) -> None:
    for index in range(COST_COUNT):
        min_cost, offset = INFINITY, COSTS_OFFSET + index * COST_SIZE
        for action in range(len(rows)):
            min_cost = min(min_cost, costs[action, index])
        for action, row in enumerate(rows):
            if predict_event(game, cells, targets, action)[0] > Event.ESCAPE:
                continue
            cost = costs[action, index]
            if cost == INFINITY:
                row[offset + CostFeature.IS_INFINITE.value] = 1
            else:
                row[offset + CostFeature.VALUE.value] = _clip_feature(cost * VALUE_SCALE)
            row[offset + CostFeature.INCREASE.value] = _clip_feature(
                (cost - previous_costs[index]) * SCALE
            )
            row[offset + CostFeature.EXCESS.value] = _clip_feature((cost - min_cost) * SCALE)


@jit_inline
def _clip_feature(value: float) -> float:
    return min(max(value, -MAX_MAGNITUDE), MAX_MAGNITUDE)
