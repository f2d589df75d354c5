"""The random parts of Battlesnake: the initial position, new food and Royale's hazards.

The arrays are those of `rules`. Boards are square, with a side of at least 7.
"""

import numpy as np

from game.battlesnake.rules import NO_SEAT, Ending
from game.battlesnake.state import MAX_HEALTH, START_LENGTH
from game.envs.game_record import begin_episode
from game.runtime.jit import Record, interpretable, jit, jit_inline
from game.runtime.rng import hash_random_int
from game.snake.state import Direction

_START_STREAM, _START_FOOD_STREAM, _CHANCE_STREAM, _FOOD_STREAM, _SHRINK_STREAM = range(5)
_GROUP_SIZE = 4
# The corners, then the sides. 0 is next to the low edge, 1 is central, 2 is next to the high edge.
_START_COLUMNS = (0, 0, 2, 2, 0, 1, 1, 2)
_START_ROWS = (0, 2, 0, 2, 1, 0, 2, 1)
_MIN_CELLS_FOR_CROWDED_FOOD = 121  # a smaller board with more than 4 snakes has only central food
_UP = Direction.UP.value


@jit_inline
def reset_board(game: Record, snakes: np.ndarray, cells: np.ndarray, trails: np.ndarray) -> None:
    """Start the board's next episode."""
    begin_episode(game)
    game.food_count, game.alive_count = 0, len(snakes)
    for cell in cells:
        cell.owner, cell.hazard_count, cell.has_food = NO_SEAT, 0, False
    first_group = hash_random_int(game.seed, _START_STREAM, -1, 2)
    for seat in range(len(snakes)):
        group = (first_group + seat // _GROUP_SIZE) % 2
        head, attempt = _sample_start_cell(game, group, seat), 0
        while cells[head].owner != NO_SEAT:
            attempt += 1
            head = _sample_start_cell(game, group, seat + attempt * len(snakes))
        spawn_snake(snakes, cells, trails, seat, head)
    if game.is_constrictor:
        return
    if len(snakes) <= _GROUP_SIZE or len(cells) >= _MIN_CELLS_FOR_CROWDED_FOOD:
        for seat in range(len(snakes)):
            _spawn_start_food(game, cells, seat, snakes[seat].head)
    _add_food(game, cells[(game.width - 1) // 2 * (game.width + 1)])


@jit_inline
def _sample_start_cell(game: Record, group: int, sample_index: int) -> int:
    index = group * _GROUP_SIZE + hash_random_int(
        game.seed, _START_STREAM, sample_index, _GROUP_SIZE
    )
    coordinates = (1, (game.width - 1) // 2, game.width - 2)
    return coordinates[_START_ROWS[index]] * game.width + coordinates[_START_COLUMNS[index]]


@interpretable
@jit
def spawn_snake(
    snakes: np.ndarray, cells: np.ndarray, trails: np.ndarray, seat: int, head: int
) -> None:
    """Stack the initial segments of `seat` on the cell `head`."""
    snake = snakes[seat]
    snake.head = trails[seat, 0] = head
    snake.head_index = snake.tail_index = snake.moves = 0
    snake.length, snake.stacked_count = START_LENGTH, START_LENGTH - 1
    snake.health, snake.heading = MAX_HEALTH, _UP
    snake.ending, snake.eliminated_by = Ending.RUNNING, NO_SEAT
    cells[head].owner, cells[head].trail_index = seat, 0


@jit_inline
def _spawn_start_food(game: Record, cells: np.ndarray, seat: int, head: int) -> None:
    """Add food on a random diagonal neighbor of `head` that is outward on at least one axis."""
    size, center = game.width, (game.width - 1) // 2
    head_x, head_y = head % size, head // size
    choice, candidate_count = 0, 0
    for diagonal in range(4):
        step_x, step_y = diagonal % 2 * 2 - 1, diagonal // 2 * 2 - 1
        x, y = head_x + step_x, head_y + step_y
        is_outward = step_x * (head_x - center) > 0 or step_y * (head_y - center) > 0
        is_corner = x % (size - 1) == 0 and y % (size - 1) == 0
        if is_outward and not is_corner and not cells[y * size + x].has_food:
            candidate_count += 1  # reservoir sampling
            sample_index = 4 * seat + diagonal
            if hash_random_int(game.seed, _START_FOOD_STREAM, sample_index, candidate_count) == 0:
                choice = y * size + x
    if candidate_count > 0:
        _add_food(game, cells[choice])


@jit_inline
def _add_food(game: Record, cell: Record) -> None:
    cell.has_food = True
    game.food_count += 1


@jit_inline
def spawn_food(
    game: Record, snakes: np.ndarray, cells: np.ndarray, spawn_chance: int, minimum_food: int
) -> None:
    """Add the shortfall from `minimum_food`, or else one food with `spawn_chance` - 1 percent."""
    spawn_count = minimum_food - game.food_count
    if spawn_count <= 0:
        roll = hash_random_int(game.seed, _CHANCE_STREAM, game.moves, 100)
        spawn_count = 1 if 100 - roll < spawn_chance else 0
    for _ in range(spawn_count):
        _spawn_one_food(game, snakes, cells)


@jit
def _spawn_one_food(game: Record, snakes: np.ndarray, cells: np.ndarray) -> None:
    """Add food on a uniformly random eligible cell, if there is one."""
    first_index = (game.moves << 32) + (game.food_count << 16)
    # Rejection sampling is fast unless the board is crowded. The fallback visits every cell.
    for attempt in range(8):
        cell = hash_random_int(game.seed, _FOOD_STREAM, first_index - attempt - 1, len(cells))
        if _is_food_eligible(game, snakes, cells, cell):
            _add_food(game, cells[cell])
            return
    choice, candidate_count = 0, 0
    for cell in range(len(cells)):
        if _is_food_eligible(game, snakes, cells, cell):
            candidate_count += 1
            if hash_random_int(game.seed, _FOOD_STREAM, first_index + cell, candidate_count) == 0:
                choice = cell
    if candidate_count > 0:
        _add_food(game, cells[choice])


@jit_inline
def _is_food_eligible(game: Record, snakes: np.ndarray, cells: np.ndarray, cell: int) -> bool:
    """Return whether `cell` is empty and not next to a living head. Adjacency does not wrap."""
    if cells[cell].has_food or cells[cell].owner != NO_SEAT:
        return False
    for snake in snakes:
        offset = abs(snake.head - cell)
        if snake.ending == Ending.RUNNING and (
            offset == game.width or (offset == 1 and max(snake.head, cell) % game.width != 0)
        ):
            return False
    return True


@jit
def shrink_safe_area(game: Record, cells: np.ndarray, shrink_count: int) -> None:
    """Mark as hazards the first `shrink_count` edge lines of the seed's sequence."""
    left, right, bottom, top = 0, game.width - 1, 0, game.height - 1
    for index in range(shrink_count):
        edge = hash_random_int(game.seed, _SHRINK_STREAM, index, 4)
        left, right = left + (edge == 0), right - (edge == 1)
        bottom, top = bottom + (edge == 2), top - (edge == 3)
        if left > right or bottom > top:
            break
    for y in range(game.height):
        for x in range(game.width):
            is_inside = left <= x <= right and bottom <= y <= top
            cells[y * game.width + x].hazard_count = 0 if is_inside else 1
