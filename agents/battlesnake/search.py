"""Iterative-deepening alpha-beta search over Battlesnake's rules.

Moves are simultaneous, so the search is paranoid: a turn is two levels of a negamax tree, the
searching snake's move and then a reply that knows it. With several opponents it is a best-reply
search: one near opponent selects its move, and all others make a default move.

Depth is fractional. A level costs the logarithm of its move count, so forced lines run deeper.
"""

import numpy as np

from agents.battlesnake.evaluation import EVALUATOR, Layers, evaluate_features, load_evaluator
from agents.battlesnake.features import (
    TERRAIN,
    compute_distance,
    compute_features,
    find_rival,
    load_cells,
)
from agents.battlesnake.intrinsics import copy_row, read_clock
from game.battlesnake.boards import MAX_SEARCH_DEPTH, Boards
from game.battlesnake.rules import NO_SEAT, Ending, apply_moves, is_safe
from game.runtime.jit import Record, jit, jit_inline

MAX_TURNS = MAX_SEARCH_DEPTH - 1
MAX_SEATS = 16
DECISIVE_VALUE = 90_000  # a value beyond it is a proven win or loss
NO_VALUE = 1_000_000
NO_LIMIT = 2**60  # for `node_budget` and `deadline`
_WIN_VALUE = 100_000
_DRAW_VALUE = -3000  # a draw is preferred only to a nearly lost position
_SURVIVAL_BONUS = 10  # for each turn that a loss is delayed
_HEAD_ON_BONUS = 200  # this loss needs the opponent to guess the move, so it is the best one
# Food is worth more for each turn that it is eaten before _TEMPO_TURNS. Otherwise every search
# would postpone eating until its horizon.
_TEMPO_BONUS, _TEMPO_TURNS = 12, 12

_DEPTH_STEP = 5  # a turn with three moves and three replies costs 7
_LATE_MOVE_REDUCTION, _MIN_REDUCED_DEPTH = 5, 4
_MIN_EXTENDED_DEPTH = -6  # a leaf in which two heads can collide is extended down to this depth
_REPLY_DISTANCE = 4  # an opponent beyond it makes the default move, unless it is the nearest
_MAX_MOVES = 4 * MAX_SEATS  # a move is encoded as 4 * seat + Direction
_TABLE_SIZE = 1 << 18
_CLOCK_INTERVAL = 16  # in nodes
_HASH_MULTIPLIER = 0x2545F4914F6CDD1D

SEARCH = np.dtype(
    [
        ("terrain", TERRAIN),
        ("evaluator", EVALUATOR),
        # The best move of each visited node, under its hash. Different move sequences leave
        # different bodies, so the tree has almost no transpositions, and values are not stored.
        ("move_table", np.int32, _TABLE_SIZE),
        ("table_mask", np.int64),
        ("history", np.int32, (2, TERRAIN["x"].shape[0], 4)),  # by level parity, cell and Direction
        ("moves", np.int64, (2 * MAX_TURNS, _MAX_MOVES)),  # by level
        ("priorities", np.int64, _MAX_MOVES),
        ("directions", np.int64, (MAX_TURNS, MAX_SEATS)),
        ("joint_move", np.int64, MAX_SEATS),
        ("tempo", np.int64, MAX_TURNS + 1),
        ("root_values", np.int64, 4),  # exact for `best_direction`, else upper bounds or NO_VALUE
        ("best_direction", np.int64),
        ("seat", np.int64),
        ("draw_value", np.int64),
        ("max_turns", np.int64),
        ("node_budget", np.int64),
        ("deadline", np.int64),  # on the clock of `time.monotonic_ns`
        ("node_count", np.int64),
        ("depth", np.int64),
        ("has_depth_cutoff", np.bool_),
        ("is_timed_out", np.bool_),
    ],
    align=True,
)


def create_search(
    weights: np.ndarray,
    layers: Layers,
    node_budget: int,
    max_turns: int = MAX_TURNS,
    draw_value: int = _DRAW_VALUE,
) -> np.void:
    """Return a SEARCH record without a deadline. `weights` and `layers` go to `load_evaluator`."""
    search = np.zeros(1, SEARCH)[0]
    search["node_budget"], search["deadline"] = node_budget, NO_LIMIT
    search["max_turns"], search["draw_value"] = max_turns, draw_value
    load_evaluator(search["evaluator"], weights, layers)
    return search


def create_stack(roots: Boards) -> Boards:
    """Return the boards in which to search any of `roots`. Board n is the n-th next turn."""
    games, snakes, cells = (np.empty((MAX_TURNS + 1, *a.shape[1:]), a.dtype) for a in roots[:3])
    return Boards(games, snakes, cells, np.empty_like(roots.trails[:1]), roots.neighbors)


@jit
def run_search(search: Record, boards: Boards, roots: Boards, index: int, seat: int) -> None:
    """Search board `index` of `roots` for `seat`, and set `best_direction` and `root_values`.

    `boards` is from `create_stack`, and `search.terrain` must have the geometry of `roots`.
    """
    copy_row(boards.games, 0, roots.games, index)
    copy_row(boards.snakes, 0, roots.snakes, index)
    copy_row(boards.cells, 0, roots.cells, index)
    copy_row(boards.trails, 0, roots.trails, index)
    load_cells(search.terrain, boards.games[0], boards.cells[0])
    search.seat, search.is_timed_out = seat, False
    table_size = 256  # clearing the whole table would take longer than a small search
    while table_size < min(4 * search.node_budget, _TABLE_SIZE):
        table_size *= 2
    search.table_mask = table_size - 1
    search.move_table[:table_size].fill(0)
    search.history[:, : boards.cells.shape[1]].fill(0)
    search.root_values.fill(NO_VALUE)
    search.node_count = 0
    search.depth = 1
    # Literal arguments would compile a second signature of the recursive function, which crashes
    # when it is loaded from Numba's cache.
    zero, infinity = np.int64(0), np.int64(NO_VALUE)
    while True:
        search.has_depth_cutoff = False
        value = _search_level(search, boards, zero, search.depth, -infinity, infinity, zero)  # type: ignore[arg-type]
        viable_count = 0
        for root_value in search.root_values:
            viable_count += -DECISIVE_VALUE < root_value < NO_VALUE
        is_decided = value > DECISIVE_VALUE or viable_count <= 1 or not search.has_depth_cutoff
        search.depth += _DEPTH_STEP
        if is_decided or _is_stopped(search):
            return


@jit
def _search_level(
    search: Record, boards: Boards, level: int, depth: int, alpha: int, beta: int, key: int
) -> int:
    """Return the fail-soft value for the side that moves at `level`; invalid if `_is_stopped`."""
    ply, is_reply = level >> 1, level & 1
    moves = search.moves[level]
    if is_reply:
        move_count = _list_replies(search, boards, ply, moves)
    else:
        move_count = _append_moves(boards, ply, search.seat, moves, 0)
    slot, checksum = key >> 40 & search.table_mask, key >> 16 & 0x7FFFFF | 1
    entry = search.move_table[slot]
    table_move = entry & 0xFF if entry >> 8 == checksum else -1
    _sort_moves(search, boards.snakes[ply], is_reply, table_move, moves, move_count)
    depth -= is_reply + (move_count >= 2) * 2 + (move_count >= 3) + (move_count >= 5)

    best_value, best_move = -NO_VALUE, moves[0]
    for index in range(move_count):
        move, value = moves[index], NO_VALUE
        if is_reply:
            _play_turn(search, boards, ply, move)
            value = -_evaluate_leaf(search, boards, ply + 1, depth)
        else:
            search.directions[ply, search.seat] = move & 3
        if abs(value) == NO_VALUE:
            child_key = (key + move + 1) * _HASH_MULTIPLIER
            child_key ^= child_key >> 29
            is_reduced = index > 0 and depth - _LATE_MOVE_REDUCTION >= _MIN_REDUCED_DEPTH
            if is_reduced:
                reduced_depth = depth - _LATE_MOVE_REDUCTION
                value = -_search_level(
                    search, boards, level + 1, reduced_depth, -alpha - 1, -alpha, child_key
                )
            if not is_reduced or value > alpha:
                value = -_search_level(search, boards, level + 1, depth, -beta, -alpha, child_key)
            if _is_stopped(search):
                # An incompletely searched move is better than a proven loss.
                is_lost = level == 0 and -NO_VALUE < best_value < -DECISIVE_VALUE
                if is_lost and search.root_values[move & 3] > best_value:
                    search.best_direction = move & 3
                return 0
        if level == 0:
            search.root_values[move & 3] = value
        if value > best_value:
            best_value, best_move, alpha = value, move, max(alpha, value)
            if level == 0:
                search.best_direction = move & 3
            if alpha >= beta:
                break
    search.move_table[slot] = checksum << 8 | best_move
    if best_value >= alpha and move_count > 1:
        head = boards.snakes[ply, best_move >> 2].head
        search.history[is_reply, head, best_move & 3] += 1 + max(depth, 0)
    return best_value


@jit_inline
def _is_stopped(search: Record) -> bool:
    """The first iteration always completes, so there is a move for any budget."""
    return search.depth > 1 and (search.node_count > search.node_budget or search.is_timed_out)


@jit_inline
def _append_moves(boards: Boards, ply: int, seat: int, moves: np.ndarray, move_count: int) -> int:
    """Append the safe moves of `seat`, or else one fatal move, and return the new count."""
    game, snakes, cells = boards.games[ply], boards.snakes[ply], boards.cells[ply]
    first_index = move_count
    moves[first_index] = 4 * seat + snakes[seat].heading
    for direction in range(4):
        if is_safe(game, snakes, cells, seat, boards.neighbors[snakes[seat].head, direction]):
            moves[move_count] = 4 * seat + direction
            move_count += 1
    return max(move_count, first_index + 1)


@jit_inline
def _list_replies(search: Record, boards: Boards, ply: int, moves: np.ndarray) -> int:
    """Write the replies to `moves`, and the default moves to `search.directions`."""
    snakes, own_seat = boards.snakes[ply], search.seat
    rival_seat, _ = find_rival(search.terrain, snakes, own_seat)
    if rival_seat == NO_SEAT:
        moves[0] = 4 * own_seat + search.directions[ply, own_seat]
        return 1
    move_count = 0
    for seat in range(len(snakes)):
        if seat == own_seat or snakes[seat].ending != Ending.RUNNING:
            continue
        end_index = _append_moves(boards, ply, seat, moves, move_count)
        if boards.games[ply].alive_count > 2:
            default_index = _select_default_move(boards, ply, moves, move_count, end_index)
            search.directions[ply, seat] = moves[default_index] & 3
            if seat != rival_seat:
                head, own_head = snakes[seat].head, snakes[own_seat].head
                if compute_distance(search.terrain, head, own_head) > _REPLY_DISTANCE:
                    continue
                # One of the rival's replies already consists of all default moves.
                end_index -= 1
                moves[default_index] = moves[end_index]
        move_count = end_index
    return move_count


@jit
def _select_default_move(
    boards: Boards, ply: int, moves: np.ndarray, first_index: int, end_index: int
) -> int:
    """Return the index of the move in the range that has the most exits, preferring food."""
    game, snakes, cells = boards.games[ply], boards.snakes[ply], boards.cells[ply]
    best_index, best_score = first_index, -1
    if end_index - first_index > 1:
        for index in range(first_index, end_index):
            seat = moves[index] >> 2
            target = boards.neighbors[snakes[seat].head, moves[index] & 3]
            score = 3 * cells[target].has_food
            for direction in range(4):
                score += 2 * is_safe(game, snakes, cells, seat, boards.neighbors[target, direction])
            if score > best_score:
                best_index, best_score = index, score
    return best_index


@jit_inline
def _sort_moves(
    search: Record,
    snakes: np.ndarray,
    is_reply: int,
    table_move: int,
    moves: np.ndarray,
    move_count: int,
) -> None:
    """Insertion-sort `moves`: `table_move` first, then by the history heuristic."""
    priorities = search.priorities
    for end_index in range(move_count):
        move, index = moves[end_index], end_index
        priority = search.history[is_reply, snakes[move >> 2].head, move & 3]
        priority += (move == table_move) << 40
        while index > 0 and priorities[index - 1] < priority:
            moves[index], priorities[index] = moves[index - 1], priorities[index - 1]
            index -= 1
        moves[index], priorities[index] = move, priority


@jit_inline
def _play_turn(search: Record, boards: Boards, ply: int, reply: int) -> None:
    """Write the board after `search.directions` and `reply` to board `ply` + 1."""
    search.node_count += 1
    if search.node_count % _CLOCK_INTERVAL == 0:
        search.is_timed_out = read_clock() > search.deadline
    copy_row(boards.games, ply + 1, boards.games, ply)
    copy_row(boards.snakes, ply + 1, boards.snakes, ply)
    copy_row(boards.cells, ply + 1, boards.cells, ply)
    snakes, seat, reply_seat = boards.snakes[ply + 1], search.seat, reply >> 2
    for other_seat in range(len(snakes)):
        search.joint_move[other_seat] = search.directions[ply, other_seat]
    search.joint_move[reply_seat] = reply & 3
    old_lead = snakes[seat].length - snakes[reply_seat].length
    game, cells = boards.games[ply + 1], boards.cells[ply + 1]
    apply_moves(game, snakes, cells, boards.trails[0], boards.neighbors, search.joint_move)
    gain = snakes[seat].length - snakes[reply_seat].length - old_lead
    search.tempo[ply + 1] = search.tempo[ply] + gain * _TEMPO_BONUS * max(_TEMPO_TURNS - ply, 0)


@jit_inline
def _evaluate_leaf(search: Record, boards: Boards, ply: int, depth: int) -> int:
    """Return the searching snake's value of board `ply`, or NO_VALUE if it is not a leaf."""
    game, snakes = boards.games[ply], boards.snakes[ply]
    ending = snakes[search.seat].ending
    # The `solo` ruleset continues after the last opponent's elimination.
    is_last_alive = game.alive_count == 1 < boards.games[0].alive_count
    if ending == Ending.SURVIVED or (ending == Ending.RUNNING and is_last_alive):
        return _WIN_VALUE - _SURVIVAL_BONUS * ply
    if ending != Ending.RUNNING:
        if game.alive_count == 0 and not game.is_solo:
            return search.draw_value
        return -_WIN_VALUE + _SURVIVAL_BONUS * ply + _HEAD_ON_BONUS * (ending == Ending.HEAD)
    if ply < search.max_turns:
        if depth > 0:
            return NO_VALUE
        if depth > _MIN_EXTENDED_DEPTH and find_rival(search.terrain, snakes, search.seat)[1] <= 2:
            return NO_VALUE
        search.has_depth_cutoff = True
    compute_features(search.terrain, boards, ply, search.seat, search.evaluator.features[:])
    return search.tempo[ply] + evaluate_features(search.evaluator, game.alive_count > 1)
