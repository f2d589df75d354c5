"""Minimax search with alpha-beta pruning, evaluated by territory.

The search does not respawn eaten apples, because their future positions are hidden information.
"""

import numpy as np

from game.runtime.jit import Record, jit, jit_inline
from game.snake.duel.rules import APPLE_COUNT, advance_snakes, has_apple, survives_move
from game.snake.duel.territory import (
    MAX_DISTANCE,
    MAX_MOVE_COUNT,
    WORKSPACE_FIELDS,
    compute_territories,
    initialize_workspace,
    look_up_position,
    toggle_move,
)
from game.snake.movement import TURN_DIRECTIONS, get_offset, get_target
from game.snake.state import Cell

# A value is the territory difference, from −1 to 1, plus the weighted length lead.
# These two terms are in units of length.
APPLE_PROXIMITY_WEIGHT = 0.8
TEMPO_WEIGHT = 0.2  # per move that an apple is eaten earlier; prevents indefinite postponement
WIN_VALUE = 1000.0
DRAW_VALUE = -0.5  # below a balanced position, so that the search avoids draws

MAX_DEPTH = MAX_MOVE_COUNT
NODE_OVERHEAD_WORDS = 3  # a leaf evaluation costs this much, plus its bitboard's word count

SEARCH = np.dtype(
    [
        *WORKSPACE_FIELDS,
        ("length_weight", np.float64),
        ("node_budget", np.int32),  # remaining leaf evaluations
        ("tempo", np.int32),  # remaining depth at each apple eaten, summed; minus the opponent's
        ("apples", np.int32, APPLE_COUNT),
        # The killer heuristic: by depth, the most recent best direction, which is searched first.
        ("killer_moves", np.int8, MAX_DEPTH + 1),
        ("killer_replies", np.int8, MAX_DEPTH + 1),
    ],
    align=True,
)

# Indexed by heading, then by the direction to search first: the three moves in search order.
MOVE_ORDER = np.array(
    [
        [sorted(directions, key=lambda direction: direction != first) for first in range(4)]
        for directions in TURN_DIRECTIONS
    ]
)

# The values that a move overwrites: tail, heading, length, and the tail and target cells' contents.
UndoRecord = tuple[int, int, int, int, int]


def create_workspace(size: int, length_weight: float) -> np.ndarray:
    """Return an array of one SEARCH record, for boards of `size`."""
    searches = np.zeros(1, SEARCH)
    searches["length_weight"] = length_weight
    initialize_workspace(searches, size)
    return searches


@jit_inline
def reset_search(
    search: Record, apples: np.ndarray, snake: Record, opponent: Record, node_budget: int
) -> None:
    """Prepare a search in which `snake` maximizes."""
    search.apples[0], search.apples[1] = apples[0], apples[1]
    search.node_budget, search.tempo = node_budget, 0
    search.killer_moves[:] = snake.heading
    search.killer_replies[:] = opponent.heading


@jit_inline
def make_moves(
    search: Record, snake: Record, opponent: Record, cells: np.ndarray, move: int, reply: int
) -> tuple[UndoRecord, UndoRecord]:
    """Apply `move` and `reply`, which both snakes must survive, and return their undo records."""
    undo_records = _turn_snake(snake, cells, move), _turn_snake(opponent, cells, reply)
    advance_snakes(snake, opponent, cells)
    toggle_move(search, 0, snake, undo_records[0][0], 1)
    toggle_move(search, 1, opponent, undo_records[1][0], 1)
    return undo_records


@jit_inline
def undo_moves(
    search: Record,
    snake: Record,
    opponent: Record,
    cells: np.ndarray,
    undo_records: tuple[UndoRecord, UndoRecord],
) -> None:
    toggle_move(search, 0, snake, undo_records[0][0], -1)
    toggle_move(search, 1, opponent, undo_records[1][0], -1)
    _restore_snake(snake, cells, undo_records[0])
    _restore_snake(opponent, cells, undo_records[1])


@jit_inline
def _turn_snake(snake: Record, cells: np.ndarray, direction: int) -> UndoRecord:
    target = get_target(snake, direction)
    undo_record = snake.tail, snake.heading, snake.length, cells[snake.tail], cells[target]
    snake.heading = direction
    return undo_record


@jit_inline
def _restore_snake(snake: Record, cells: np.ndarray, undo_record: UndoRecord) -> None:
    head = snake.head
    snake.head -= get_offset(snake.size, snake.heading)
    snake.tail, snake.heading, snake.length, cells[undo_record[0]], cells[head] = undo_record
    cells[snake.head] = Cell.HEAD


@jit
def evaluate_position(
    search: Record, snake: Record, opponent: Record, cells: np.ndarray, is_detailed: bool
) -> float:
    """Return the static evaluation for `snake`: territory, length and apple proximity."""
    search.node_budget -= 1
    compute_territories(search, snake, opponent, cells, search.apples, is_detailed)
    return score_territories(
        search, snake, opponent, search.territory, search.opponent_territory, cells
    )


@jit_inline
def score_territories(
    search: Record,
    snake: Record,
    opponent: Record,
    territory: Record,
    opponent_territory: Record,
    cells: np.ndarray,
) -> float:
    area_lead = (territory.area - opponent_territory.area) / (
        territory.area + opponent_territory.area + 1
    )
    lead = snake.length - opponent.length + TEMPO_WEIGHT * search.tempo
    lead += APPLE_PROXIMITY_WEIGHT * _get_apple_proximity(search, snake, territory, cells)
    lead -= APPLE_PROXIMITY_WEIGHT * _get_apple_proximity(
        search, opponent, opponent_territory, cells
    )
    return area_lead + search.length_weight * lead


@jit_inline
def _get_apple_proximity(
    search: Record, snake: Record, territory: Record, cells: np.ndarray
) -> float:
    """Return 0 to 1 for the nearest apple that is in `territory` or beyond the BFS radius."""
    min_distance = territory.apple_distance
    x, y = look_up_position(search, snake.head)
    for slot in range(APPLE_COUNT):
        if has_apple(cells, search.apples[slot]):
            apple_x, apple_y = look_up_position(search, search.apples[slot])
            distance = abs(x - apple_x) + abs(y - apple_y)
            if distance > MAX_DISTANCE:
                min_distance = min(min_distance, distance)
    return max(1 - min_distance / (2 * snake.size), 0.0)


@jit
def evaluate_move(
    search: Record,
    snake: Record,
    opponent: Record,
    cells: np.ndarray,
    move: int,
    depth: int,
    alpha: float,
    beta: float,
) -> float:
    """Return the minimax value of `move` at `depth`.

    Moves are simultaneous, so this is a paranoid search: the opponent replies as if it knew `move`.
    The value is exact only between `alpha` and `beta`, and invalid if `search.node_budget` < 0.
    """
    target = get_target(snake, move)
    min_value = WIN_VALUE + depth  # the depth term prefers earlier wins and later losses
    for reply in TURN_DIRECTIONS[opponent.heading]:
        opponent_target = get_target(opponent, reply)
        survives = survives_move(snake, opponent, cells, target, opponent_target)
        if not survives_move(opponent, snake, cells, opponent_target, target):
            if not survives:
                min_value = min(min_value, DRAW_VALUE)
        elif not survives:
            return -WIN_VALUE - depth
    for reply in MOVE_ORDER[opponent.heading, search.killer_replies[depth]]:
        if min_value <= alpha or search.node_budget < 0:
            break
        opponent_target = get_target(opponent, reply)
        if not survives_move(opponent, snake, cells, opponent_target, target):
            continue
        tempo = (depth - 1) * (has_apple(cells, target) - has_apple(cells, opponent_target))
        search.tempo += tempo
        undo_records = make_moves(search, snake, opponent, cells, move, reply)
        if depth == 1:
            max_value = evaluate_position(search, snake, opponent, cells, False)
        else:
            max_value, child_beta = -np.inf, min(min_value, beta)
            for next_move in MOVE_ORDER[snake.heading, search.killer_moves[depth]]:
                if max_value < child_beta:
                    child_alpha = max(max_value, alpha)
                    value = evaluate_move(
                        search,
                        snake,
                        opponent,
                        cells,
                        next_move,
                        depth - 1,
                        child_alpha,
                        child_beta,
                    )
                    if value > max_value:
                        max_value, search.killer_moves[depth] = value, next_move
        undo_moves(search, snake, opponent, cells, undo_records)
        search.tempo -= tempo
        if max_value < min_value:
            min_value, search.killer_replies[depth] = max_value, reply
    return min_value
