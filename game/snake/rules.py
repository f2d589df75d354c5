"""The rules of Snake, and the kernels that apply them to a batch.

For a batch of n boards:
    games        (n,) GAME records
    cells        (n, cells) uint8, as `movement` describes
    entry_times  (n, cells) int32, the move on which the head last entered each cell
"""

from enum import IntEnum

import numpy as np

from game.envs.game_record import GAME_FIELDS, begin_episode
from game.runtime.jit import Record, interpretable, jit, jit_inline
from game.snake import movement, spawning, topology
from game.snake.movement import NO_APPLE, SNAKE_FIELDS, TURN_DIRECTIONS
from game.snake.state import START_LENGTH, Cell, Direction

ACTION_BUFFER_SIZE = 32
REWARD_NAMES = (
    "apple_reward",
    "death_reward",
    "starve_reward",
    "step_reward",
    "win_reward",
    "stray_reward",
)


class Ending(IntEnum):
    RUNNING = 0
    WALL = 1
    SELF = 2
    WON = 3
    GOAL = 4
    STARVED = 5
    TIME = 6


GAME = np.dtype(
    [
        *GAME_FIELDS,
        *SNAKE_FIELDS,
        ("apple", np.int32),  # the nearest to the head
        ("hunger", np.int32),  # moves since the last apple
        ("move_limit", np.int32),  # 0 for no limit
        ("has_relative_controls", np.bool_),
        ("has_odd_lanes", np.bool_),
        ("recent_actions", np.int8, ACTION_BUFFER_SIZE),  # a ring buffer, indexed by move
        *((name, np.float64) for name in REWARD_NAMES),
        *topology.MODE_FIELDS,
    ],
    align=True,
)


@jit_inline
def get_hunger_limit(size: int) -> int:
    """Return the number of moves without an apple that truncates an episode."""
    return 2 * size * size


@jit_inline
def _clear_board(game: Record, cells: np.ndarray) -> None:
    if game.changes_board:
        for y in range(game.size):
            row_start = movement.get_cell(game.size, 0, y)
            for cell in range(row_start, row_start + game.size):
                cells[cell] = Cell.EMPTY
        game.block_count = 0
        return
    if game.length and game.apple != NO_APPLE:
        cells[game.apple] = Cell.EMPTY
    movement.remove_snake(game, cells)


@jit_inline
def _reset_board(game: Record, cells: np.ndarray, entry_times: np.ndarray) -> None:
    _clear_board(game, cells)
    begin_episode(game)
    center = movement.get_cell(game.size, game.size // 2, game.size // 2)
    movement.spawn_snake(game, cells, center, Direction.RIGHT.value)
    for age in range(START_LENGTH):
        entry_times[center - age] = -age
    spawning.spawn_initial_apples(game, cells)
    game.apple = spawning.find_nearest_apple(game)
    game.hunger = 0


@jit_inline
def _apply_move(
    game: Record, cells: np.ndarray, entry_times: np.ndarray, direction: int, has_modes: bool
) -> None:
    game.heading = movement.resolve_heading(game, direction)
    game.moves += 1
    game.hunger += 1
    target = movement.get_target(game, game.heading)
    if has_modes:
        target = topology.resolve_cell(game, target)
    if not movement.is_safe(game, cells, target):
        game.ending = Ending.WALL if cells[target] == Cell.WALL else Ending.SELF
        return
    if cells[target] == Cell.APPLE:
        _eat_apple(game, cells, target)
    elif has_modes:
        successor = topology.get_next_segment(game, cells, entry_times, game.tail)
        movement.move_tail(game, cells, successor)
        movement.move_head(game, cells, target)
        game.apple = spawning.find_nearest_apple(game)
    else:
        movement.advance_tail(game, cells)
        movement.move_head(game, cells, target)
    entry_times[game.head] = game.moves
    if has_modes and game.goal and game.points == game.goal:
        game.ending = Ending.GOAL
    elif game.apple == NO_APPLE:
        game.ending = Ending.WON
    elif game.hunger >= get_hunger_limit(game.size):
        game.ending = Ending.STARVED
    elif game.moves == game.move_limit:
        game.ending = Ending.TIME


@jit
def _eat_apple(game: Record, cells: np.ndarray, apple: int) -> None:
    cells[apple] = Cell.EMPTY
    movement.move_head(game, cells, topology.get_exit(game, apple))
    game.points += 1
    game.hunger = 0
    game.tiebreak = -game.moves  # at equal scores, the earlier last apple wins
    spawning.replace_apple(game, cells, topology.find_slot(game, apple))
    game.apple = spawning.find_nearest_apple(game)
    if game.has_walls and game.points % spawning.APPLES_PER_BLOCK == 0:
        spawning.spawn_block(game, cells)


@jit_inline
def _step_board(
    game: Record, cells: np.ndarray, entry_times: np.ndarray, action: int, has_modes: bool
) -> float:
    """Apply `action`, given in the game's controls, and return the reward.

    `has_modes` may always be true. A constant false lets LLVM remove the tests for modes.
    """
    previous_head = game.head
    game.recent_actions[game.moves % ACTION_BUFFER_SIZE] = action
    direction = TURN_DIRECTIONS[game.heading, action] if game.has_relative_controls else action
    _apply_move(game, cells, entry_times, direction, has_modes)
    reward = game.step_reward
    if game.hunger == 0:
        reward += game.apple_reward
    if game.ending == Ending.WON or game.ending == Ending.GOAL:
        reward += game.win_reward
    elif game.ending == Ending.WALL or game.ending == Ending.SELF:
        reward += game.death_reward
    elif game.ending == Ending.STARVED:
        reward += game.starve_reward
    if game.stray_reward and (game.size % 2 == 0 or game.has_odd_lanes):
        x, y = movement.get_position(game.size, previous_head)
        if not movement.is_lane_step(x, y, game.heading, game.has_odd_lanes):
            reward += game.stray_reward
    return reward


@interpretable
@jit
def reset_boards(
    games: np.ndarray, cells: np.ndarray, entry_times: np.ndarray, indices: np.ndarray
) -> None:
    for i in indices:
        _reset_board(games[i], cells[i], entry_times[i])


@jit
def step_boards(
    games: np.ndarray,
    cells: np.ndarray,
    entry_times: np.ndarray,
    actions: np.ndarray,
    rewards: np.ndarray,
) -> None:
    has_modes = games[0].changes_board or games[0].goal > 0  # the boards share their rules
    for i in range(len(games)):
        if games[i].ending != Ending.RUNNING:
            rewards[i] = 0.0
        elif has_modes:
            rewards[i] = _step_board(games[i], cells[i], entry_times[i], actions[i], True)
        else:
            rewards[i] = _step_board(games[i], cells[i], entry_times[i], actions[i], False)


@jit
def step_first_board(
    games: np.ndarray, cells: np.ndarray, entry_times: np.ndarray, action: int
) -> tuple[float, int, int]:
    """Step board 0, and return its reward, points and ending."""
    reward = _step_board(games[0], cells[0], entry_times[0], action, True)
    return reward, games[0].points, games[0].ending


@interpretable
@jit
def step_first_board_absolute(
    games: np.ndarray, cells: np.ndarray, entry_times: np.ndarray, direction: int
) -> int:
    """Step board 0 in `direction`, whatever its controls, and return its ending."""
    game = games[0]
    action = direction
    if game.has_relative_controls:
        turns, heading = TURN_DIRECTIONS[game.heading], movement.resolve_heading(game, direction)
        action = 0 if heading == turns[0] else 1 if heading == turns[1] else 2
    _step_board(game, cells[0], entry_times[0], action, True)
    return game.ending


@interpretable
@jit
def write_action_masks(
    games: np.ndarray, cells: np.ndarray, indices: np.ndarray, masks: np.ndarray
) -> None:
    """Mark the directions that are not immediately fatal, or all directions if each is fatal."""
    for row, i in enumerate(indices):
        game, has_safe_move = games[i], False
        for direction in range(4):
            masks[row, direction] = topology.is_safe_move(game, cells[i], direction)
            has_safe_move |= masks[row, direction]
        if not has_safe_move:
            masks[row] = True


@interpretable
@jit
def export_state(
    games: np.ndarray, cells: np.ndarray, entry_times: np.ndarray, index: int, body: np.ndarray
) -> tuple[int, int, int, int, int, int, int, int]:
    """Write the body of board `index` to `body`, and return the scalars of its SnakeState."""
    game, cell = games[index], games[index].tail
    for segment in range(game.length - 1, -1, -1):
        body[segment, 0], body[segment, 1] = movement.get_position(game.size, cell)
        if segment:
            cell = topology.get_next_segment(game, cells[index], entry_times[index], cell)
    x, y = movement.get_position(game.size, max(game.apple, 0))  # negative for NO_APPLE
    return game.length, game.heading, x, y, game.points, game.moves, game.hunger, game.ending
