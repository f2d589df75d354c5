"""The duel's observations, whose indices `observation_layout` defines.

Each `encode_*` kernel writes a zeroed `out` for `indices` × `seats`.
"""

import numpy as np

from game.runtime.jit import Record, jit, jit_inline
from game.snake.duel import minimax
from game.snake.duel.observation_layout import (
    FEATURE_BOUND,
    MEAN_START,
    OPPONENT_CELL_OFFSET,
    SNAKE_FEATURE_COUNT,
    WORST_CASE_START,
    MoveFeature,
    SnakeFeature,
)
from game.snake.duel.rules import has_apple, is_survivable, survives_move
from game.snake.duel.state import MOVE_LIMIT
from game.snake.duel.territory import LOCAL_RADII, load_snakes
from game.snake.movement import (
    DX,
    DY,
    NO_APPLE,
    TURN_DIRECTIONS,
    get_manhattan_distance,
    get_next_segment,
    get_position,
    get_target,
)
from game.snake.observation_layout import WINDOW_RADIUS
from game.snake.observations import copy_window
from game.snake.state import Cell

LENGTH_WEIGHT = 0.2  # low, so that territory determines the worst-case reply
CELL_BUDGET = 250_000  # leaf evaluations × board cells, per move; bounds the time on any size

# The position after one joint move, for one snake. `leaves` is indexed by the first snake's
# relative action, the second's, and the snake, so that two seats share the nine evaluations.
LEAF = np.dtype([("value", np.float64), ("features", np.float32, SNAKE_FEATURE_COUNT)], align=True)


@jit
def encode_window(
    games: np.ndarray,
    snakes: np.ndarray,
    cells: np.ndarray,
    indices: np.ndarray,
    seats: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write Snake's `window` observation, with distinct values for the opponent's cells."""
    for row, i in enumerate(indices):
        for column, seat in enumerate(seats):
            copy_window(snakes[i, seat], cells[i], out[row, column])
            _mark_opponent(snakes[i, seat], snakes[i, 1 - seat], cells[i], out[row, column])


@jit_inline
def _mark_opponent(snake: Record, opponent: Record, cells: np.ndarray, window: np.ndarray) -> None:
    head_x, head_y = get_position(snake.size, snake.head)
    segment = opponent.tail
    for _ in range(opponent.length):
        x, y = get_position(snake.size, segment)
        if max(abs(x - head_x), abs(y - head_y)) <= WINDOW_RADIUS:
            window[y - head_y + WINDOW_RADIUS, x - head_x + WINDOW_RADIUS] += OPPONENT_CELL_OFFSET
        if segment != opponent.head:
            segment = get_next_segment(snake.size, cells, segment)


@jit
def encode_grid(
    games: np.ndarray,
    snakes: np.ndarray,
    cells: np.ndarray,
    indices: np.ndarray,
    seats: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write planes for the player's head and body, the opponent's head and body, and the apples."""
    for row, i in enumerate(indices):
        for column, seat in enumerate(seats):
            _write_snake_planes(snakes[i, seat], cells[i], out[row, column, :2])
            _write_snake_planes(snakes[i, 1 - seat], cells[i], out[row, column, 2:])
            for apple in games[i].apples:
                if apple != NO_APPLE:
                    x, y = get_position(snakes[i, seat].size, apple)
                    out[row, column, 4, y, x] = 1


@jit_inline
def _write_snake_planes(snake: Record, cells: np.ndarray, planes: np.ndarray) -> None:
    """Write the head plane, then the body plane (1 + the direction towards the head)."""
    segment = snake.tail
    while segment != snake.head:
        x, y = get_position(snake.size, segment)
        planes[1, y, x] = cells[segment] - Cell.HEAD.value
        segment = get_next_segment(snake.size, cells, segment)
    x, y = get_position(snake.size, snake.head)
    planes[0, y, x] = 1


def create_workspace(size: int) -> tuple[np.ndarray, ...]:
    """Return the last two arguments of `encode_features`."""
    return minimax.create_workspace(size, LENGTH_WEIGHT), np.zeros((3, 3, 2), LEAF)


@jit
def encode_features(
    games: np.ndarray,
    snakes: np.ndarray,
    cells: np.ndarray,
    indices: np.ndarray,
    seats: np.ndarray,
    out: np.ndarray,
    search_depth: int,
    searches: np.ndarray,
    leaves: np.ndarray,
) -> None:
    """Write one row per action: 3 for relative controls, else 4."""
    search, node_budget = searches[0], CELL_BUDGET // cells.shape[1]
    for row, i in enumerate(indices):
        for column, seat in enumerate(seats):
            snake, opponent = snakes[i, seat], snakes[i, 1 - seat]
            if column == 0 or search_depth > 1:
                load_snakes(search, snake, opponent, cells[i])
            if column == 0 and not snake.ending:
                minimax.reset_search(search, games[i].apples, snake, opponent, node_budget)
                _evaluate_leaves(search, snake, opponent, cells[i], leaves)
            for relative_action, move in enumerate(TURN_DIRECTIONS[snake.heading]):
                features = out[row, column, relative_action if out.shape[2] == 3 else move]
                _write_global_features(games[i], snake, opponent, features)
                if snake.ending or not is_survivable(
                    snake, opponent, cells[i], get_target(snake, move)
                ):
                    continue
                _write_move_features(snake, opponent, cells[i], move, features)
                leaf_count = _write_reply_features(
                    snake, opponent, cells[i], relative_action, leaves, column, features
                )
                if search_depth > 1:
                    search_budget = node_budget - leaf_count
                    minimax.reset_search(search, games[i].apples, snake, opponent, search_budget)
                    value = minimax.evaluate_move(
                        search, snake, opponent, cells[i], move, search_depth, -np.inf, np.inf
                    )
                    _write_search_features(search, snake, opponent, value, features)


@jit_inline
def _clip_value(value: float, bound: float) -> float:
    return max(-bound, min(value, bound))


@jit_inline
def _remove_length_lead(value: float, snake: Record, opponent: Record) -> float:
    return _clip_value(value - LENGTH_WEIGHT * (snake.length - opponent.length), FEATURE_BOUND)


@jit
def _write_global_features(game: Record, snake: Record, opponent: Record, out: np.ndarray) -> None:
    size, lead = snake.size, snake.length - opponent.length
    out[MoveFeature.LENGTH_LEAD.value] = _clip_value(lead / 10, 1.0)
    out[MoveFeature.FINE_LENGTH_LEAD.value] = _clip_value(lead / 2, 1.0)
    out[MoveFeature.HAS_EQUAL_LENGTH.value] = lead == 0
    out[MoveFeature.OCCUPANCY.value] = (snake.length + opponent.length) / size**2
    out[MoveFeature.ELAPSED_FRACTION.value] = game.moves / MOVE_LIMIT
    out[MoveFeature.LENGTH.value] = min(snake.length / (2 * size), FEATURE_BOUND)
    if min(game.apples[0], game.apples[1]) != NO_APPLE:
        out[MoveFeature.APPLE_SEPARATION.value] = (
            get_manhattan_distance(size, game.apples[0], game.apples[1]) / size
        )


@jit
def _write_move_features(
    snake: Record, opponent: Record, cells: np.ndarray, move: int, out: np.ndarray
) -> None:
    size, target = snake.size, get_target(snake, move)
    x, y = get_position(size, target)
    opponent_x, opponent_y = get_position(size, opponent.head)
    forward_offset = (opponent_x - x) * DX[move] + (opponent_y - y) * DY[move]
    distance = get_manhattan_distance(size, target, opponent.head)
    projection = x * DX[move] + y * DY[move]
    out[MoveFeature.IS_SURVIVABLE.value] = 1
    out[MoveFeature.EATS_APPLE.value] = has_apple(cells, target)
    out[MoveFeature.OPPONENT_FORWARD_OFFSET.value] = _clip_value(forward_offset / 4, 1.0)
    out[MoveFeature.OPPONENT_LATERAL_DISTANCE.value] = min(
        (distance - abs(forward_offset)) / 4, 1.0
    )
    out[MoveFeature.OPPONENT_DISTANCE.value] = distance / size
    out[MoveFeature.WALL_PROXIMITY.value] = 1 / (
        size - projection if DX[move] + DY[move] > 0 else 1 - projection
    )


@jit
def _evaluate_leaves(
    search: Record, snake: Record, opponent: Record, cells: np.ndarray, leaves: np.ndarray
) -> None:
    """Write the `leaves` of the joint moves that both snakes survive."""
    length, opponent_length = snake.length, opponent.length
    territory, opponent_territory = search.territory, search.opponent_territory
    for action, move in enumerate(TURN_DIRECTIONS[snake.heading]):
        for opponent_action, reply in enumerate(TURN_DIRECTIONS[opponent.heading]):
            target, opponent_target = get_target(snake, move), get_target(opponent, reply)
            if not (
                survives_move(snake, opponent, cells, target, opponent_target)
                and survives_move(opponent, snake, cells, opponent_target, target)
            ):
                continue
            leaf, opponent_leaf = (
                leaves[action, opponent_action, 0],
                leaves[action, opponent_action, 1],
            )
            undo_records = minimax.make_moves(search, snake, opponent, cells, move, reply)
            leaf.value = minimax.evaluate_position(search, snake, opponent, cells, True)
            opponent_leaf.value = minimax.score_territories(
                search, opponent, snake, opponent_territory, territory, cells
            )
            _write_snake_features(search, snake, length, territory, leaf.features)
            _write_snake_features(
                search, opponent, opponent_length, opponent_territory, opponent_leaf.features
            )
            minimax.undo_moves(search, snake, opponent, cells, undo_records)


@jit
def _write_reply_features(
    snake: Record,
    opponent: Record,
    cells: np.ndarray,
    action: int,
    leaves: np.ndarray,
    side: int,
    out: np.ndarray,
) -> int:
    """Aggregate over the replies to `action`, and return how many of them reach a leaf.

    `side` is the index of `snake` in `leaves`.
    """
    target = get_target(snake, TURN_DIRECTIONS[snake.heading, action])
    reply_count, win_count, leaf_count, min_value = 0, 0, 0, np.inf
    for reply_action, reply in enumerate(TURN_DIRECTIONS[opponent.heading]):
        opponent_target = get_target(opponent, reply)
        if not is_survivable(opponent, snake, cells, opponent_target):
            continue
        reply_count += 1
        opponent_survives = survives_move(opponent, snake, cells, opponent_target, target)
        if not survives_move(snake, opponent, cells, target, opponent_target):
            out[MoveFeature.MAY_LOSE.value if opponent_survives else MoveFeature.MAY_DRAW.value] = 1
        elif not opponent_survives:
            win_count += 1
        else:
            pair = leaves[action, reply_action] if side == 0 else leaves[reply_action, action]
            value = pair[side].value
            leaf_count += 1
            for block in range(2):
                features = pair[side ^ block].features
                for feature in range(SNAKE_FEATURE_COUNT):
                    index = block * SNAKE_FEATURE_COUNT + feature
                    mean = out[MEAN_START + index]
                    out[MEAN_START + index] = mean + (features[feature] - mean) / leaf_count
                    if value < min_value:
                        out[WORST_CASE_START + index] = features[feature]
            min_value = min(min_value, value)
    out[MoveFeature.REPLY_COUNT.value] = reply_count / 3
    out[MoveFeature.WIN_FRACTION.value] = win_count / reply_count if reply_count else 1
    out[MoveFeature.VALUE.value] = (
        _remove_length_lead(min_value, snake, opponent) if leaf_count else 0
    )
    return leaf_count


@jit
def _write_snake_features(
    search: Record, snake: Record, previous_length: int, territory: Record, out: np.ndarray
) -> None:
    """Write one SnakeFeature block."""
    size, free_area = snake.size, territory.free_area
    out[SnakeFeature.GROWTH.value] = snake.length - previous_length
    out[SnakeFeature.REACHES_TAIL.value] = territory.reaches_tail
    out[SnakeFeature.TERRITORY.value] = territory.area / size**2
    out[SnakeFeature.FREE_AREA.value] = free_area / (free_area + snake.length)
    for slot, radius in enumerate(LOCAL_RADII):
        area = territory.local_areas[slot]
        out[SnakeFeature.LOCAL_TERRITORY.value + slot] = area / (2 * radius * (radius + 1))
    out[SnakeFeature.IS_TRAPPED.value] = territory.is_trapped
    out[SnakeFeature.APPLE_COUNT.value] = territory.apple_count / 2
    out[SnakeFeature.APPLE_PROXIMITY.value] = 3 / (3 + territory.apple_distance)
    first, second = (
        _get_apple_distance(snake, search.apples[0]),
        _get_apple_distance(snake, search.apples[1]),
    )
    out[SnakeFeature.MIN_APPLE_DISTANCE.value] = min(first, second) / size
    out[SnakeFeature.MAX_APPLE_DISTANCE.value] = max(first, second) / size
    x, y = get_position(size, snake.head)
    x_margin, y_margin = min(x, size - 1 - x), min(y, size - 1 - y)
    out[SnakeFeature.MIN_WALL_DISTANCE.value] = 2 * min(x_margin, y_margin) / size
    out[SnakeFeature.MAX_WALL_DISTANCE.value] = 2 * max(x_margin, y_margin) / size
    out[SnakeFeature.TAIL_DISTANCE.value] = (
        get_manhattan_distance(size, snake.head, snake.tail) / size
    )


@jit_inline
def _get_apple_distance(snake: Record, apple: int) -> int:
    return (
        snake.size if apple == NO_APPLE else get_manhattan_distance(snake.size, snake.head, apple)
    )


@jit_inline
def _write_search_features(
    search: Record, snake: Record, opponent: Record, value: float, out: np.ndarray
) -> None:
    if search.node_budget < 0:  # `value` is invalid, so fall back to the depth-1 value
        out[MoveFeature.SEARCH_VALUE.value] = out[MoveFeature.VALUE.value]
        return
    out[MoveFeature.SEARCH_VALUE.value] = _remove_length_lead(value, snake, opponent)
    out[MoveFeature.IS_FORCED_LOSS.value] = value <= -minimax.WIN_VALUE
    out[MoveFeature.IS_FORCED_WIN.value] = value >= minimax.WIN_VALUE
