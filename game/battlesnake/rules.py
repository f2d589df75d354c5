"""The deterministic part of a Battlesnake turn, shared by the batch, the search and the server.

One board consists of these arrays, where a cell index is y * width + x:
    game       a GAME record
    snakes     (seats,) SNAKE records
    cells      (cells,) CELL records
    trails     (seats, capacity) int16 ring buffers of the cells that each head has entered
    neighbors  (cells, 4) int16, the adjacent cell for each Direction, or OFF_BOARD

A body is its trail from `tail_index` to `head_index`, plus `stacked_count` copies of the tail.
Trails are append-only, so a depth-first search copies only `game`, `snakes` and `cells`.
"""

from enum import IntEnum

import numpy as np

from game.battlesnake.state import MAX_HEALTH
from game.envs.game_record import GAME_FIELDS
from game.runtime.jit import Record, jit, jit_inline

OFF_BOARD = -1
NO_SEAT = -1


class Ending(IntEnum):
    """One snake's ending. A GAME record's is RUNNING, SURVIVED or TIME. Replays store the names."""

    RUNNING = 0
    WALL = 1
    SELF = 2
    RIVAL = 3
    HEAD = 4
    STARVED = 5
    HAZARD = 6
    SURVIVED = 7
    TIME = 8


GAME = np.dtype(
    [
        *GAME_FIELDS,
        ("width", np.int16),
        ("height", np.int16),
        ("hazard_damage", np.int16),
        ("food_count", np.int16),
        ("alive_count", np.int16),
        ("is_constrictor", np.bool_),
        ("is_solo", np.bool_),  # the game continues until no snake is alive
    ],
    align=True,
)
SNAKE = np.dtype(
    [
        ("head", np.int16),  # a cell index
        ("head_index", np.int16),  # trail indices increase without wrapping
        ("tail_index", np.int16),
        ("stacked_count", np.int16),
        ("length", np.int16),
        ("health", np.int16),
        ("moves", np.int16),
        ("heading", np.int8),
        ("ending", np.int8),
        ("eliminated_by", np.int8),
        ("is_moving", np.bool_),  # scratch space of `apply_moves`: not removed from `cells` yet
    ],
    align=True,
)
CELL = np.dtype(
    [
        ("trail_index", np.int16),  # in the trail of `owner`
        ("owner", np.int8),  # the seat of a living snake, or NO_SEAT
        ("hazard_count", np.uint8),
        ("has_food", np.bool_),
    ],
    align=True,
)


@jit_inline
def get_trail_cell(trails: np.ndarray, seat: int, trail_index: int) -> int:
    return trails[seat, trail_index & (trails.shape[1] - 1)]


@jit_inline
def count_blocked_moves(snakes: np.ndarray, cell: Record) -> int:
    """Return for how many of the next moves `cell` is fatal, if its owner does not grow."""
    if cell.owner == NO_SEAT:
        return 0
    owner = snakes[cell.owner]
    return cell.trail_index - owner.tail_index + owner.stacked_count


@jit_inline
def compute_next_health(game: Record, snake: Record, cell: Record) -> int:
    """Return the health of `snake` after its head enters `cell`."""
    if cell.has_food:
        return MAX_HEALTH
    return max(0, min(MAX_HEALTH, snake.health - 1 - cell.hazard_count * game.hazard_damage))


@jit_inline
def is_safe(game: Record, snakes: np.ndarray, cells: np.ndarray, seat: int, target: int) -> bool:
    """Return whether `seat` survives entering `target`, if no other head enters it.

    A body counts as an obstacle even if its owner is about to starve or leave the board.
    """
    return (
        target != OFF_BOARD
        and count_blocked_moves(snakes, cells[target]) == 0
        and compute_next_health(game, snakes[seat], cells[target]) > 0
    )


@jit
def apply_moves(
    game: Record,
    snakes: np.ndarray,
    cells: np.ndarray,
    trails: np.ndarray,
    neighbors: np.ndarray,
    directions: np.ndarray,
) -> None:
    """Play one turn of a running game in place, without adding food or hazards.

    `directions` holds a Direction per seat; those of eliminated snakes are ignored.
    """
    game.moves += 1
    for seat in range(len(snakes)):
        snake = snakes[seat]
        snake.is_moving = snake.ending == Ending.RUNNING
        if snake.is_moving:
            snake.heading = directions[seat]
            _move_snake(snake, seat, cells, trails, neighbors[snake.head, snake.heading])
            _update_health(game, snake, cells)
    # Snakes that starved or left the board are removed first, so they are not obstacles.
    _remove_eliminated_snakes(game, snakes, cells, trails)
    for seat in range(len(snakes)):
        if snakes[seat].is_moving:
            _detect_collision(snakes, seat, cells)
            if cells[snakes[seat].head].has_food:
                cells[snakes[seat].head].has_food = False
                game.food_count -= 1
    _remove_eliminated_snakes(game, snakes, cells, trails)
    for seat in range(len(snakes)):
        snake = snakes[seat]
        if snake.is_moving:
            cells[snake.head].owner = seat
            cells[snake.head].trail_index = snake.head_index
    if game.is_constrictor:
        _apply_constrictor_rules(game, snakes, cells)
    if game.alive_count <= (0 if game.is_solo else 1):
        end_game(game, snakes, Ending.SURVIVED.value)


@jit_inline
def end_game(game: Record, snakes: np.ndarray, ending: int) -> None:
    """Assign `ending` to the game and to every living snake."""
    game.ending = ending
    for snake in snakes:
        if snake.ending == Ending.RUNNING:
            snake.ending = ending


@jit_inline
def _move_snake(
    snake: Record, seat: int, cells: np.ndarray, trails: np.ndarray, target: int
) -> None:
    """Append `target` to the trail and release the tail. `cells` does not get the head yet."""
    snake.moves += 1
    snake.head = target
    snake.head_index += 1
    trails[seat, snake.head_index & (trails.shape[1] - 1)] = target
    if snake.stacked_count > 0:
        snake.stacked_count -= 1
        return
    tail = cells[get_trail_cell(trails, seat, snake.tail_index)]
    if tail.owner == seat and tail.trail_index == snake.tail_index:
        tail.owner = NO_SEAT
    snake.tail_index += 1


@jit_inline
def _update_health(game: Record, snake: Record, cells: np.ndarray) -> None:
    if snake.head == OFF_BOARD:
        snake.health = max(0, snake.health - 1)
        snake.ending = Ending.WALL if snake.health > 0 else Ending.STARVED
        return
    cell = cells[snake.head]
    snake.health = compute_next_health(game, snake, cell)
    if cell.has_food:
        _grow_snake(snake)
    elif snake.health == 0:
        snake.ending = Ending.HAZARD if cell.hazard_count > 0 else Ending.STARVED


@jit_inline
def _grow_snake(snake: Record) -> None:
    snake.stacked_count += 1
    snake.length += 1


@jit_inline
def _detect_collision(snakes: np.ndarray, seat: int, cells: np.ndarray) -> None:
    snake = snakes[seat]
    owner = cells[snake.head].owner
    if snake.head_index == snake.tail_index and snake.stacked_count > 0:
        owner = seat  # a snake of length 1 has eaten, so its new tail is under its head
    if owner != NO_SEAT:
        snake.ending = Ending.SELF if owner == seat else Ending.RIVAL
        snake.eliminated_by = owner
        return
    fatal_length = snake.length
    for other_seat in range(len(snakes)):
        other = snakes[other_seat]
        is_head_on = other_seat != seat and other.is_moving and other.head == snake.head
        if is_head_on and other.length >= fatal_length:
            snake.ending = Ending.HEAD
            snake.eliminated_by = other_seat
            fatal_length = other.length + 1  # the longest rival gets the credit


@jit_inline
def _remove_eliminated_snakes(
    game: Record, snakes: np.ndarray, cells: np.ndarray, trails: np.ndarray
) -> None:
    for seat in range(len(snakes)):
        snake = snakes[seat]
        if snake.is_moving and snake.ending != Ending.RUNNING:
            snake.is_moving = False
            game.alive_count -= 1
            for trail_index in range(snake.tail_index, snake.head_index):
                cell = cells[get_trail_cell(trails, seat, trail_index)]
                if cell.owner == seat:
                    cell.owner = NO_SEAT


@jit_inline
def _apply_constrictor_rules(game: Record, snakes: np.ndarray, cells: np.ndarray) -> None:
    if game.food_count > 0:
        game.food_count = 0
        for cell in cells:
            cell.has_food = False
    for snake in snakes:
        if snake.is_moving:
            snake.health = MAX_HEALTH
            if snake.stacked_count == 0:
                _grow_snake(snake)


@jit
def step_board(
    games: np.ndarray,
    snakes: np.ndarray,
    cells: np.ndarray,
    trails: np.ndarray,
    neighbors: np.ndarray,
    index: int,
    directions: np.ndarray,
) -> None:
    """Call `apply_moves` for board `index` of arrays that have a leading board axis."""
    apply_moves(games[index], snakes[index], cells[index], trails[index], neighbors, directions)
