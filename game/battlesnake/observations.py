"""The kernels that encode observations. `observation_layout` describes their outputs.

Each writes to zeroed `out`, whose leading axes follow `indices` and `seats`.
"""

import numpy as np

from game.battlesnake.observation_layout import Feature, Plane
from game.battlesnake.rules import (
    OFF_BOARD,
    Ending,
    compute_next_health,
    count_blocked_moves,
    get_trail_cell,
    is_safe,
)
from game.battlesnake.state import MAX_HEALTH
from game.runtime.jit import Record, jit, jit_allocating, jit_inline

_NO_FOOD_DISTANCE = 1 << 30


@jit_inline
def _is_on_board(snake: Record) -> bool:
    return snake.ending == Ending.RUNNING or snake.ending >= Ending.SURVIVED


@jit
def encode_grid(
    games: np.ndarray,
    snakes: np.ndarray,
    cells: np.ndarray,
    trails: np.ndarray,
    neighbors: np.ndarray,
    indices: np.ndarray,
    seats: np.ndarray,
    out: np.ndarray,
) -> None:
    """The last two axes of `out` are the plane and the cell index."""
    for row, i in enumerate(indices):
        first_planes = out[row, 0]
        for index in range(cells.shape[1]):
            first_planes[Plane.FOOD.value, index] = cells[i, index].has_food
            first_planes[Plane.HAZARDS.value, index] = cells[i, index].hazard_count
        for column, seat in enumerate(seats):
            planes = out[row, column]
            if column > 0:
                for index in range(cells.shape[1]):
                    planes[Plane.FOOD.value, index] = first_planes[Plane.FOOD.value, index]
                    planes[Plane.HAZARDS.value, index] = first_planes[Plane.HAZARDS.value, index]
            for owner in range(snakes.shape[1]):
                snake = snakes[i, owner]
                if not _is_on_board(snake):
                    continue
                head_plane = Plane.HEAD.value if owner == seat else Plane.RIVAL_HEADS.value
                planes[head_plane, snake.head] = snake.health
                for offset in range(snake.head_index - snake.tail_index + 1):
                    cell = get_trail_cell(trails[i], owner, snake.head_index - offset)
                    planes[head_plane + 1, cell] = min(255, snake.length - offset)


@jit_allocating
def encode_features(
    games: np.ndarray,
    snakes: np.ndarray,
    cells: np.ndarray,
    trails: np.ndarray,
    neighbors: np.ndarray,
    indices: np.ndarray,
    seats: np.ndarray,
    out: np.ndarray,
) -> None:
    queue = np.empty(cells.shape[1], np.int16)
    distances = np.zeros(cells.shape[1], np.int16)
    _encode_all_features(games, snakes, cells, neighbors, indices, seats, out, queue, distances)


@jit
def _encode_all_features(
    games: np.ndarray,
    snakes: np.ndarray,
    cells: np.ndarray,
    neighbors: np.ndarray,
    indices: np.ndarray,
    seats: np.ndarray,
    out: np.ndarray,
    queue: np.ndarray,
    distances: np.ndarray,
) -> None:
    for row, i in enumerate(indices):
        game = games[i]
        for column, seat in enumerate(seats):
            snake, features = snakes[i, seat], out[row, column]
            if not _is_on_board(snake):
                continue
            food_distance = _measure_food_distance(game, cells[i], neighbors, snake.head)
            for direction, target in enumerate(neighbors[snake.head]):
                if not is_safe(game, snakes[i], cells[i], seat, target):
                    continue
                move, area_limit = features[direction], 2 * snake.length
                area = _count_reachable_cells(
                    game, snakes[i], cells[i], neighbors, target, area_limit, queue, distances
                )
                distance = _measure_food_distance(game, cells[i], neighbors, target)
                health = compute_next_health(game, snake, cells[i, target])
                move[Feature.IS_SAFE.value] = 1
                move[Feature.AREA.value] = min(1, area / area_limit)
                move[Feature.FOOD_PROXIMITY.value] = (game.food_count > 0) / (1 + distance)
                move[Feature.IS_TOWARDS_FOOD.value] = distance < food_distance
                move[Feature.HEALTH.value] = health / MAX_HEALTH
                move[Feature.IS_HAZARD.value] = cells[i, target].hazard_count > 0
                _encode_rivals(snakes[i], neighbors, seat, target, move)


@jit_inline
def _encode_rivals(
    snakes: np.ndarray, neighbors: np.ndarray, seat: int, target: int, move: np.ndarray
) -> None:
    move[Feature.IS_LONGEST.value] = 1
    for rival_seat in range(len(snakes)):
        rival = snakes[rival_seat]
        if rival_seat == seat or not _is_on_board(rival):
            continue
        is_shorter = rival.length < snakes[seat].length
        if not is_shorter:
            move[Feature.IS_LONGEST.value] = 0
        for rival_target in neighbors[rival.head]:
            if rival_target == target:
                move[Feature.MAY_WIN.value if is_shorter else Feature.MAY_LOSE.value] = 1


@jit
def _measure_food_distance(
    game: Record, cells: np.ndarray, neighbors: np.ndarray, start: int
) -> int:
    is_wrapped = neighbors[0, 0] != OFF_BOARD
    start_x, start_y = start % game.width, start // game.width
    distance = _NO_FOOD_DISTANCE
    for cell in range(len(cells)):
        if cells[cell].has_food:
            delta_x, delta_y = abs(cell % game.width - start_x), abs(cell // game.width - start_y)
            if is_wrapped:
                delta_x = min(delta_x, game.width - delta_x)
                delta_y = min(delta_y, game.height - delta_y)
            distance = min(distance, delta_x + delta_y)
    return distance


@jit_inline
def _count_reachable_cells(
    game: Record,
    snakes: np.ndarray,
    cells: np.ndarray,
    neighbors: np.ndarray,
    start: int,
    limit: int,
    queue: np.ndarray,
    distances: np.ndarray,
) -> int:
    """Search breadth-first from `start` until `limit` cells are found, as tails move away.

    `distances` must be all zeros, and is restored.
    """
    queue[0], distances[start] = start, 1
    read_index, found_count = 0, 1
    while read_index < found_count < limit:
        cell = queue[read_index]
        read_index += 1
        elapsed_moves = 0 if game.is_constrictor else distances[cell]
        for target in neighbors[cell]:
            if (
                target != OFF_BOARD
                and distances[target] == 0
                and count_blocked_moves(snakes, cells[target]) <= elapsed_moves
            ):
                queue[found_count], distances[target] = target, distances[cell] + 1
                found_count += 1
    for index in range(found_count):
        distances[queue[index]] = 0
    return found_count
