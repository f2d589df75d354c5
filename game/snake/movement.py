"""Board geometry and snake movement, shared by Snake and the duel.

A board is a flat, row-major array of `Cell` values, padded with walls. A `cell` is an index into
it, and a `position` is (x, y). Each body cell stores the direction of the next segment, so the
body is a linked list from the tail to the head.
"""

import numpy as np

from game.runtime.jit import Record, interpretable, jit_allocating, jit_inline
from game.runtime.rng import hash_random_int
from game.snake.observation_layout import WINDOW_RADIUS
from game.snake.state import START_LENGTH, STEP_X, STEP_Y, Cell, Direction, Position

BORDER = WINDOW_RADIUS  # padding width, so that the `window` observation needs no bounds checks
NO_APPLE = -1

SNAKE_FIELDS = [
    ("size", np.int32),  # of its board
    ("head", np.int32),
    ("tail", np.int32),
    ("heading", np.int32),
    ("length", np.int32),
]

# Indexed by heading, then by relative action: turn left, go straight, turn right.
TURN_DIRECTIONS = np.array(
    [
        [Direction.DOWN, Direction.LEFT, Direction.UP],
        [Direction.UP, Direction.RIGHT, Direction.DOWN],
        [Direction.RIGHT, Direction.DOWN, Direction.LEFT],
        [Direction.LEFT, Direction.UP, Direction.RIGHT],
    ]
)
# Compiled code indexes an array without the branches that a tuple needs.
DX = np.array(STEP_X)
DY = np.array(STEP_Y)

INFINITY = 30_000  # exceeds every release time and distance, and fits in int16


def create_boards(board_count: int, size: int) -> np.ndarray:
    board = np.pad(np.zeros((size, size), np.uint8), BORDER, constant_values=Cell.WALL)
    return np.tile(board.ravel(), (board_count, 1))


def encode_positions(size: int, positions: np.ndarray | tuple[Position, ...]) -> np.ndarray:
    """Return the cell of each of `positions`."""
    return (np.array(positions, np.int64).reshape(-1, 2) + BORDER) @ (1, size + 2 * BORDER)


@jit_inline
def get_stride(size: int) -> int:
    return size + 2 * BORDER


@jit_inline
def get_cell(size: int, x: int, y: int) -> int:
    return (y + BORDER) * get_stride(size) + x + BORDER


@interpretable
@jit_inline
def get_position(size: int, cell: int) -> tuple[int, int]:
    y = int(np.uint32(cell) // np.uint32(get_stride(size)))  # uint32 division is the fastest
    return cell - y * get_stride(size) - BORDER, y - BORDER


@jit_inline
def get_bit_index(size: int, cell: int) -> int:
    """Return the index of `cell` in a bitboard, which has no padding."""
    x, y = get_position(size, cell)
    return y * size + x


@jit_inline
def get_manhattan_distance(size: int, cell: int, other_cell: int) -> int:
    x, y = get_position(size, cell)
    other_x, other_y = get_position(size, other_cell)
    return abs(x - other_x) + abs(y - other_y)


@jit_inline
def get_offset(size: int, direction: int) -> int:
    """Return the change of the cell index for one step in `direction`."""
    return DY[direction] * get_stride(size) + DX[direction]


@jit_inline
def get_direction(offset: int) -> int:
    """Return the direction of a step by `offset`: the inverse of `get_offset`, for any stride."""
    return int(offset > 0) if abs(offset) == 1 else Direction.DOWN.value + (offset < 0)


@jit_inline
def get_target(snake: Record, direction: int) -> int:
    """Return the cell that the head enters with one step in `direction`."""
    return snake.head + get_offset(snake.size, direction)


@jit_inline
def follows_lane(x: int, y: int, direction: int) -> bool:
    """Return whether a step from (`x`, `y`) in `direction` follows a lane.

    Lanes orient the grid graph so that a snake on an even board cannot be trapped: even rows point
    left and odd rows right, even columns down and odd columns up. The rules do not enforce them.
    They appear in the `features` observation, and `stray_reward` is reward shaping for them.
    """
    lane = y if direction <= Direction.RIGHT else x
    return (lane ^ direction) & 1 == 0


@jit_inline
def follows_odd_lane(x: int, y: int, direction: int) -> bool:
    """Like `follows_lane`, for lanes that keep an odd board fillable. See docs/solvers.md.

    They are the lanes of the next smaller even board, with a row and a column inserted at index 1.
    """
    lane, offset = (y, x) if direction <= Direction.RIGHT else (x, y)
    if lane != 1:
        return follows_lane(x - (x > 1), y - (y > 1), direction)
    if offset <= 1:  # (1, 0) to (1, 1) to (0, 1), parallel to the path through the corner
        return direction == (Direction.LEFT if offset else Direction.DOWN)
    return (DX[direction] + DY[direction] > 0) == (offset % 2 == 0)  # pairs point at each other


@jit_inline
def is_lane_step(x: int, y: int, direction: int, has_odd_lanes: bool) -> bool:
    return follows_odd_lane(x, y, direction) if has_odd_lanes else follows_lane(x, y, direction)


@jit_inline
def reverse_direction(direction: int) -> int:
    return direction ^ 1


@jit_inline
def resolve_heading(snake: Record, direction: int) -> int:
    """Return `direction`, or the current heading if `direction` would reverse the snake."""
    return snake.heading if direction == reverse_direction(snake.heading) else direction


@jit_inline
def get_next_segment(size: int, cells: np.ndarray, cell: int) -> int:
    """Return the successor of the body cell `cell`, towards the head."""
    return cell + get_offset(size, cells[cell] - Cell.BODY)


@jit_inline
def is_safe(snake: Record, cells: np.ndarray, cell: int) -> bool:
    """Return whether the head can enter `cell`. The tail vacates its cell on the same move."""
    return cells[cell] <= Cell.APPLE or cell == snake.tail


@jit_inline
def move_head(snake: Record, cells: np.ndarray, target: int) -> None:
    cells[snake.head] = Cell.BODY + snake.heading
    snake.head = target
    cells[target] = Cell.HEAD
    snake.length += 1


@jit_inline
def move_tail(snake: Record, cells: np.ndarray, successor: int) -> None:
    cells[snake.tail] = Cell.EMPTY
    snake.tail = successor
    snake.length -= 1


@jit_inline
def advance_head(snake: Record, cells: np.ndarray) -> None:
    move_head(snake, cells, get_target(snake, snake.heading))


@jit_inline
def advance_tail(snake: Record, cells: np.ndarray) -> None:
    move_tail(snake, cells, get_next_segment(snake.size, cells, snake.tail))


@jit_inline
def spawn_snake(snake: Record, cells: np.ndarray, head: int, heading: int) -> None:
    snake.heading = heading
    snake.head = snake.tail = head - (START_LENGTH - 1) * get_offset(snake.size, heading)
    snake.length = 1
    while snake.length < START_LENGTH:
        advance_head(snake, cells)


@jit_inline
def remove_snake(snake: Record, cells: np.ndarray) -> None:
    """Clear the cells of `snake`, which is faster than clearing the whole board."""
    while snake.length > 1:
        advance_tail(snake, cells)
    if snake.length:
        cells[snake.head] = Cell.EMPTY


@jit_inline
def spawn_apple(size: int, cells: np.ndarray, seed: int, apple_index: int) -> int:
    """Add an apple by rejection sampling with (`seed`, `apple_index`), and return its cell."""
    attempt = 0
    while True:
        y, x = divmod(hash_random_int(seed, apple_index, attempt, size * size), size)
        cell = get_cell(size, x, y)
        if cells[cell] == Cell.EMPTY:
            cells[cell] = Cell.APPLE
            return cell
        attempt += 1


@interpretable
@jit_inline
def export_body(snakes: np.ndarray, index: int, cells: np.ndarray, body: np.ndarray) -> None:
    """Write the position of each segment of `snakes[index]` to `body`, head first."""
    snake, cell = snakes[index], snakes[index].tail
    for segment in range(snake.length - 1, -1, -1):
        body[segment, 0], body[segment, 1] = get_position(snake.size, cell)
        if segment:
            cell = get_next_segment(snake.size, cells, cell)


@jit_allocating
def compute_release_times(size: int, body: np.ndarray) -> np.ndarray:
    """Return, for each cell, the first move on which the head may enter it.

    It is 0 for an empty cell, 1 for the tail, 2 for the next segment, and so on.
    """
    release_times = np.full(get_stride(size) ** 2, INFINITY, np.int16)
    for y in range(size):
        release_times[get_cell(size, 0, y) : get_cell(size, size, y)] = 0
    for segment in range(len(body)):
        release_times[get_cell(size, body[segment, 0], body[segment, 1])] = len(body) - segment
    return release_times


@jit_allocating
def get_path_directions(path: np.ndarray) -> np.ndarray:
    """Return the direction from each cell of `path` to the next."""
    directions = np.empty(len(path) - 1, np.int64)
    for move in range(len(directions)):
        directions[move] = get_direction(path[move + 1] - path[move])
    return directions
