"""Conversions between a board's arrays and the parts of a SnakeState that no kernel exports."""

import numpy as np

from game.runtime.jit import Record
from game.snake.movement import BORDER, NO_APPLE, encode_positions, get_path_directions
from game.snake.rules import Ending
from game.snake.state import Cell, Position, SnakeState


def fill_mode_fields(state: SnakeState, game: Record, cells: np.ndarray) -> None:
    """Set the `blocks`, `apple_slots` and `directions` of `state` from its board."""
    board = _get_interior(state.size, cells)
    if game["block_count"]:
        is_block = board == Cell.WALL.value
        state.blocks = tuple((x, y) for x, y in np.argwhere(is_block.T).tolist())
    apples = game["apples"][: state.modes.slot_count].tolist()
    state.apple_slots = tuple(_decode_apple(state.size, apple) for apple in apples)
    segments = board[state.body[1:, 1], state.body[1:, 0]]
    state.directions = tuple((segments - Cell.BODY.value).tolist())


def write_state(
    state: SnakeState, game: Record, cells: np.ndarray, entry_times: np.ndarray
) -> None:
    """Overwrite a board with `state`. Later apples follow the seed of the board."""
    size, body = state.size, encode_positions(state.size, state.body)
    _get_interior(size, cells)[:] = Cell.EMPTY.value
    cells[encode_positions(size, state.blocks)] = Cell.WALL.value
    cells[encode_positions(size, state.apples)] = Cell.APPLE.value
    directions = state.directions or get_path_directions(body[::-1].copy())[::-1]
    cells[body[0]], cells[body[1:]] = Cell.HEAD.value, np.add(directions, Cell.BODY.value)
    entry_times[body] = state.moves - np.arange(len(body))
    slots = state.apple_slots or (state.apple,)
    game["apples"][: len(slots)] = [_encode_apple(size, apple) for apple in slots]
    game["apple"], game["block_count"] = _encode_apple(size, state.apple), len(state.blocks)
    game["head"], game["tail"], game["length"] = body[0], body[-1], len(body)
    game["heading"], game["points"], game["moves"] = state.heading, state.score, state.moves
    game["hunger"], game["ending"] = state.hunger, Ending.RUNNING.value


def _get_interior(size: int, cells: np.ndarray) -> np.ndarray:
    """Return a (size, size) view of `cells`, without the padding."""
    return cells.reshape(size + 2 * BORDER, -1)[BORDER:-BORDER, BORDER:-BORDER]


def _encode_apple(size: int, apple: Position | None) -> int:
    return (apple[1] + BORDER) * (size + 2 * BORDER) + apple[0] + BORDER if apple else NO_APPLE


def _decode_apple(size: int, cell: int) -> Position | None:
    y, x = divmod(cell, size + 2 * BORDER)
    return None if cell == NO_APPLE else (x - BORDER, y - BORDER)
