"""The park's transition function, and the kernels that apply it to a batch.

Arrays for a batch of n boards:
    games    (n,) GAME_DTYPE records
    cells    (n, cells) uint8 of Cell, row-major
    targets  (cells, 8) int16, from `build_move_targets`
"""

from enum import IntEnum

import numpy as np

from game.envs.game_record import GAME_FIELDS, begin_episode
from game.park.state import (
    FIRST_ATTACK,
    MOVES_PER_ANIMAL,
    REWARD_TENTHS,
    STEP_X,
    STEP_Y,
    Cell,
    Event,
)
from game.runtime.jit import Record, interpretable, jit, jit_inline
from game.runtime.rng import hash_random_int

NO_INDEX = -1
KIKO, KAY = 0, 1
HISTORY_LENGTH = 16
EVENT_TENTHS = np.array(REWARD_TENTHS)


class Ending(IntEnum):
    RUNNING = 0
    ESCAPED = 1
    CAUGHT = 2
    TIME = 3


GAME_DTYPE = np.dtype(
    [
        *GAME_FIELDS,
        ("animals", np.int32, 2),  # cell indices; NO_INDEX if Kay is absent
        ("exit", np.int32),
        ("move_limit", np.int32),
        ("last_action", np.int32),
        ("last_event", np.int32),
        ("walk_count", np.int32),  # walks on grass since the last item was collected
        ("visit_history", np.int16, HISTORY_LENGTH),  # ring buffer of `encode_visit` values
        ("shuffles_items", np.bool_),  # whether the seed permutes the level's items
    ],
    align=True,
)


def build_move_targets(shape: tuple[int, ...], wrap: bool) -> np.ndarray:
    """Return the target cell of each (cell, move), or NO_INDEX if it is out of bounds."""
    height, width = shape
    cells = np.arange(height * width)[:, None]
    targets = cells + np.array(STEP_Y) * width + STEP_X
    columns = cells % width + STEP_X
    in_bounds = (
        (targets >= 0) & (targets < cells.size) & (wrap | (columns >= 0) & (columns < width))
    )
    return np.where(in_bounds, targets, NO_INDEX).astype(np.int16)


@jit_inline
def classify_move(animal: int, move: int, content: int, is_exit: bool) -> int:
    """Return the Event when `animal` makes `move` (0 to 7) toward a cell that holds `content`."""
    if move >= FIRST_ATTACK:
        return Event.ATTACK.value if content == Cell.ROBOT else Event.ILLEGAL.value
    if is_exit:
        return Event.ESCAPE.value if animal == KIKO else Event.ILLEGAL.value
    if content == Cell.GRASS:
        return Event.WALK.value
    if content == Cell.BONE:
        return Event.BONE.value
    return Event.CAUGHT.value if content == Cell.ROBOT else Event.ILLEGAL.value


@jit_inline
def predict_event(
    game: Record, cells: np.ndarray, targets: np.ndarray, action: int
) -> tuple[int, int]:
    """Return the Event and the target cell of `action`, without applying it."""
    animal, move = divmod(action, MOVES_PER_ANIMAL)
    origin = game.animals[animal]
    target = NO_INDEX if origin == NO_INDEX else targets[origin, move]
    if target == NO_INDEX:
        return Event.ILLEGAL.value, target
    return classify_move(animal, move, cells[target], target == game.exit), target


@jit_inline
def encode_visit(animal: int, cell: int) -> int:
    return 2 * cell + animal


@jit_inline
def step_board(game: Record, cells: np.ndarray, targets: np.ndarray, action: int) -> float:
    """Apply `action` to one board and return the reward."""
    event, target = predict_event(game, cells, targets, action)
    if event <= Event.ESCAPE:
        animal = action // MOVES_PER_ANIMAL
        game.visit_history[game.walk_count % HISTORY_LENGTH] = encode_visit(
            animal, game.animals[animal]
        )
        game.walk_count = game.walk_count + 1 if event == Event.WALK else 0
        cells[target] = cells[game.animals[animal]]
        cells[game.animals[animal]] = Cell.GRASS
        game.animals[animal] = target
    game.moves += 1
    game.points += EVENT_TENTHS[event]
    game.last_action, game.last_event = action, event
    if event == Event.ESCAPE:
        game.ending = Ending.ESCAPED
    elif event == Event.CAUGHT:
        game.ending = Ending.CAUGHT
    elif game.moves >= game.move_limit:
        game.ending = Ending.TIME
    return EVENT_TENTHS[event] / 10


@jit_inline
def find_animals(cells: np.ndarray, animals: np.ndarray) -> None:
    """Write the cell index of each animal to `animals`."""
    animals[KAY] = NO_INDEX
    for cell in range(len(cells)):
        if cells[cell] == Cell.KIKO:
            animals[KIKO] = cell
        elif cells[cell] == Cell.KAY:
            animals[KAY] = cell


@jit_inline
def reset_board(game: Record, cells: np.ndarray, level: np.ndarray) -> None:
    begin_episode(game)
    game.walk_count = 0
    for cell in range(len(level)):
        cells[cell] = level[cell]
    find_animals(cells, game.animals)
    if game.shuffles_items:
        _shuffle_items(game, cells)


@jit_inline
def _shuffle_items(game: Record, cells: np.ndarray) -> None:
    """Fisher-Yates shuffle the cells between Kay and the exit. Four robots cannot block it."""
    first_cell = game.animals[KAY] + 1
    for cell in range(game.exit - 1, first_cell, -1):
        swap_cell = first_cell + hash_random_int(game.seed, 0, cell, cell - first_cell + 1)
        cells[cell], cells[swap_cell] = cells[swap_cell], cells[cell]


@interpretable
@jit
def reset_boards(
    games: np.ndarray, cells: np.ndarray, level: np.ndarray, indices: np.ndarray
) -> None:
    for i in indices:
        reset_board(games[i], cells[i], level)


@jit
def step_all(
    games: np.ndarray,
    cells: np.ndarray,
    targets: np.ndarray,
    actions: np.ndarray,
    rewards: np.ndarray,
) -> None:
    for i in range(len(games)):
        is_running = games[i].ending == Ending.RUNNING
        rewards[i] = step_board(games[i], cells[i], targets, actions[i]) if is_running else 0.0


@interpretable
@jit
def step_first(
    games: np.ndarray, cells: np.ndarray, targets: np.ndarray, action: int
) -> tuple[float, int, int]:
    """Step board 0 and return its reward, cumulative points and ending."""
    return step_board(games[0], cells[0], targets, action), games[0].points, games[0].ending


@interpretable
@jit
def write_destinations(
    games: np.ndarray, cells: np.ndarray, targets: np.ndarray, board: int, destinations: np.ndarray
) -> None:
    """Write the cell that each action moves an animal to, or NO_INDEX, to `destinations`."""
    for action in range(len(destinations)):
        event, target = predict_event(games[board], cells[board], targets, action)
        destinations[action] = target if event <= Event.ESCAPE else NO_INDEX


@interpretable
@jit
def write_action_masks(
    games: np.ndarray,
    cells: np.ndarray,
    targets: np.ndarray,
    indices: np.ndarray,
    masks: np.ndarray,
) -> None:
    """Set `masks` for the actions that move an animal, or for all actions if none does."""
    for row, i in enumerate(indices):
        has_legal_action = False
        for action in range(2 * MOVES_PER_ANIMAL):
            masks[row, action] = (
                predict_event(games[i], cells[i], targets, action)[0] <= Event.ESCAPE
            )
            has_legal_action |= masks[row, action]
        if not has_legal_action:
            masks[row] = True
