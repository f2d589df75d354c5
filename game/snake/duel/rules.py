"""The rules of the duel, and the kernels that apply them to a batch.

For a batch of n boards:
    games   (n,) GAME records
    snakes  (n, 2) SNAKE records, indexed by seat
    cells   (n, cells) uint8, as `movement` describes
"""

from enum import IntEnum

import numpy as np

from game.envs.game_record import GAME_FIELDS, begin_episode
from game.runtime.jit import Record, interpretable, jit, jit_inline
from game.snake import movement
from game.snake.duel.state import MOVE_LIMIT
from game.snake.movement import NO_APPLE, SNAKE_FIELDS, TURN_DIRECTIONS, get_target
from game.snake.state import Cell, Direction

APPLE_COUNT = 2


class Ending(IntEnum):
    """One snake's ending. A GAME record's `ending` is that of seat 0. Replays store the names."""

    RUNNING = 0
    WALL = 1
    SELF = 2
    RIVAL = 3
    HEAD = 4
    SURVIVED = 5
    TIME = 6


GAME = np.dtype(
    [*GAME_FIELDS, ("apples", np.int32, APPLE_COUNT), ("spawn_count", np.int32)], align=True
)
SNAKE = np.dtype([*SNAKE_FIELDS, ("ending", np.int32)], align=True)


@jit_inline
def _reset_board(game: Record, snakes: np.ndarray, cells: np.ndarray) -> None:
    """Create an initial position with 180° rotational symmetry, so that no seat is favored."""
    for apple in game.apples:
        if apple > 0:
            cells[apple] = Cell.EMPTY
    for snake in snakes:
        movement.remove_snake(snake, cells)
        snake.ending = Ending.RUNNING
    begin_episode(game)
    size = snakes[0].size
    head = movement.get_cell(size, size // 4, size // 4)
    movement.spawn_snake(snakes[0], cells, head, Direction.RIGHT.value)
    movement.spawn_snake(snakes[1], cells, _get_symmetric_cell(cells, head), Direction.LEFT.value)
    game.spawn_count = 0
    apple = _spawn_next_apple(game, size, cells)
    while apple == _get_symmetric_cell(cells, apple):  # the center of an odd board
        cells[apple] = Cell.EMPTY
        apple = _spawn_next_apple(game, size, cells)
    game.apples[0], game.apples[1] = apple, _get_symmetric_cell(cells, apple)
    cells[game.apples[1]] = Cell.APPLE


@jit_inline
def _get_symmetric_cell(cells: np.ndarray, cell: int) -> int:
    return len(cells) - 1 - cell


@jit_inline
def _spawn_next_apple(game: Record, size: int, cells: np.ndarray) -> int:
    """Add the seed's next apple, which is independent of the seat that ate the previous one."""
    game.spawn_count += 1
    return movement.spawn_apple(size, cells, game.seed, game.spawn_count)


@jit_inline
def survives_move(
    snake: Record, opponent: Record, cells: np.ndarray, target: int, opponent_target: int
) -> bool:
    """Return whether `snake` survives when the heads move to `target` and `opponent_target`."""
    if _is_head_on(snake, opponent, target, opponent_target) and snake.length <= opponent.length:
        return False
    if target == opponent.head:
        return opponent_target == snake.head
    if target == opponent.tail:
        return cells[opponent_target] != Cell.APPLE  # the tail does not move when a snake eats
    return movement.is_safe(snake, cells, target)


@jit_inline
def is_survivable(snake: Record, opponent: Record, cells: np.ndarray, target: int) -> bool:
    """Return whether `snake` survives entering `target` against at least one opponent move."""
    wins_swap = target == opponent.head and snake.length > opponent.length
    return movement.is_safe(snake, cells, target) or target == opponent.tail or wins_swap


@jit_inline
def _is_head_on(snake: Record, opponent: Record, target: int, opponent_target: int) -> bool:
    return target == opponent_target or (target == opponent.head and opponent_target == snake.head)


@jit_inline
def advance_snakes(first: Record, second: Record, cells: np.ndarray) -> None:
    """Move two surviving snakes. Tails move first, so that a head can follow either tail."""
    _advance_tail_unless_eating(first, cells)
    _advance_tail_unless_eating(second, cells)
    movement.advance_head(first, cells)
    movement.advance_head(second, cells)


@jit_inline
def _advance_tail_unless_eating(snake: Record, cells: np.ndarray) -> None:
    if cells[get_target(snake, snake.heading)] != Cell.APPLE:
        movement.advance_tail(snake, cells)


@jit_inline
def _apply_moves(
    game: Record, snakes: np.ndarray, cells: np.ndarray, directions: np.ndarray
) -> None:
    first, second = snakes[0], snakes[1]
    first.heading = movement.resolve_heading(first, directions[0])
    second.heading = movement.resolve_heading(second, directions[1])
    game.moves += 1
    targets = get_target(first, first.heading), get_target(second, second.heading)
    first_survives = survives_move(first, second, cells, targets[0], targets[1])
    if first_survives and survives_move(second, first, cells, targets[1], targets[0]):
        advance_snakes(first, second, cells)
        if game.moves == MOVE_LIMIT:
            first.ending = second.ending = Ending.TIME
    else:
        _resolve_collision(snakes, cells)
    game.ending = first.ending
    _respawn_apples(game, snakes, cells)


@jit
def _resolve_collision(snakes: np.ndarray, cells: np.ndarray) -> None:
    """Set both endings. Only a survivor moves, and only if the dead snake does not block it."""
    snakes[0].ending = _classify_ending(snakes[0], snakes[1], cells)
    snakes[1].ending = _classify_ending(snakes[1], snakes[0], cells)
    for snake in snakes:
        can_advance = movement.is_safe(snake, cells, get_target(snake, snake.heading))
        if snake.ending == Ending.SURVIVED and can_advance:
            _advance_tail_unless_eating(snake, cells)
            movement.advance_head(snake, cells)


@jit
def _classify_ending(snake: Record, opponent: Record, cells: np.ndarray) -> int:
    target, opponent_target = (
        get_target(snake, snake.heading),
        get_target(opponent, opponent.heading),
    )
    if survives_move(snake, opponent, cells, target, opponent_target):
        return Ending.SURVIVED.value
    if cells[target] == Cell.WALL:
        return Ending.WALL.value
    is_passable = cells[target] < Cell.BODY or target in (snake.tail, opponent.tail)
    if is_passable and _is_head_on(snake, opponent, target, opponent_target):
        return Ending.HEAD.value
    segment = snake.tail
    while segment != target and segment != snake.head:
        segment = movement.get_next_segment(snake.size, cells, segment)
    return Ending.SELF.value if segment == target else Ending.RIVAL.value


@jit_inline
def has_apple(cells: np.ndarray, cell: int) -> bool:
    """Return whether `cell`, which may be NO_APPLE, contains an apple."""
    return cell != NO_APPLE and cells[cell] == Cell.APPLE


@jit_inline
def _respawn_apples(game: Record, snakes: np.ndarray, cells: np.ndarray) -> None:
    size = snakes[0].size
    empty_count = size * size - snakes[0].length - snakes[1].length
    for slot in range(APPLE_COUNT):
        if has_apple(cells, game.apples[slot]):
            empty_count -= 1
        else:
            game.apples[slot] = NO_APPLE
    for slot in range(APPLE_COUNT):
        if game.apples[slot] == NO_APPLE and empty_count > 0:
            game.apples[slot] = _spawn_next_apple(game, size, cells)
            empty_count -= 1


@jit_inline
def _get_score(snake: Record) -> int:
    return 0 if Ending.WALL <= snake.ending <= Ending.HEAD else snake.length


@interpretable
@jit
def reset_boards(
    games: np.ndarray, snakes: np.ndarray, cells: np.ndarray, indices: np.ndarray
) -> None:
    for i in indices:
        _reset_board(games[i], snakes[i], cells[i])


@interpretable
@jit
def step_boards(
    games: np.ndarray,
    snakes: np.ndarray,
    cells: np.ndarray,
    directions: np.ndarray,
    apple_reward: float,
    draw_reward: float,
    rewards: np.ndarray,
) -> None:
    """Step each running board. The result (±1) and `apple_reward` are zero-sum."""
    for i in range(len(games)):
        if games[i].ending != Ending.RUNNING:
            continue
        first, second = snakes[i, 0], snakes[i, 1]
        previous_lead = first.length - second.length
        _apply_moves(games[i], snakes[i], cells[i], directions[i])
        zero_sum_reward = apple_reward * (first.length - second.length - previous_lead)
        base_reward = 0.0
        if games[i].ending != Ending.RUNNING:
            zero_sum_reward += np.sign(_get_score(first) - _get_score(second))
            base_reward = draw_reward if _get_score(first) == _get_score(second) else 0.0
        rewards[i, 0], rewards[i, 1] = base_reward + zero_sum_reward, base_reward - zero_sum_reward


@interpretable
@jit
def write_action_masks(snakes: np.ndarray, cells: np.ndarray, masks: np.ndarray) -> None:
    """Mark each seat's survivable directions in zeroed `masks`, or all if none is survivable."""
    for i in range(len(snakes)):
        for seat in range(2):
            snake, opponent = snakes[i, seat], snakes[i, 1 - seat]
            has_safe_move = False
            for direction in TURN_DIRECTIONS[snake.heading]:
                if is_survivable(snake, opponent, cells[i], get_target(snake, direction)):
                    masks[i, seat, direction] = has_safe_move = True
            if not has_safe_move:
                masks[i, seat] = True


@interpretable
@jit
def write_scores(snakes: np.ndarray, scores: np.ndarray) -> None:
    for i in range(len(snakes)):
        scores[i, 0], scores[i, 1] = _get_score(snakes[i, 0]), _get_score(snakes[i, 1])


@jit
def import_body(snakes: np.ndarray, seat: int, cells: np.ndarray, body: np.ndarray) -> None:
    """Write `body` to `cells` as the snake of `seat`: the inverse of `movement.export_body`."""
    snake = snakes[seat]
    snake.head = snake.tail = movement.get_cell(snake.size, body[-1, 0], body[-1, 1])
    snake.length = 1
    for segment in body[-2::-1]:
        snake.heading = movement.get_direction(
            movement.get_cell(snake.size, segment[0], segment[1]) - snake.head
        )
        movement.advance_head(snake, cells)
