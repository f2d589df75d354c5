"""The arrays of `rules`, and their conversion from and to `BattlesnakeState`."""

from functools import cache
from typing import NamedTuple

import numpy as np

from game.battlesnake.rules import CELL, GAME, NO_SEAT, OFF_BOARD, SNAKE, Ending
from game.battlesnake.state import MOVE_VECTORS, BattlesnakeState, Settings, SnakeState
from game.core.errors import ArenaError
from game.snake.state import Position

MAX_SEARCH_DEPTH = 64  # turns that can be appended to a trail before it overwrites the body
_MAX_SIDE = 64
_MAX_SEATS = 64
_MAX_LENGTH = 10_000


class Boards(NamedTuple):
    """The arrays that `rules` describes. All but `neighbors` have a leading board axis."""

    games: np.ndarray
    snakes: np.ndarray
    cells: np.ndarray
    trails: np.ndarray
    neighbors: np.ndarray


@cache
def build_neighbors(width: int, height: int, is_wrapped: bool) -> np.ndarray:
    """Return the (cells, 4) table of adjacent cells. It is shared, so do not modify it."""
    y, x = np.divmod(np.arange(width * height)[:, None], width)
    vectors = np.array(MOVE_VECTORS)
    x, y = x + vectors[:, 0], y + vectors[:, 1]
    is_inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
    cells = y % height * width + x % width
    return np.where(is_inside | is_wrapped, cells, OFF_BOARD).astype(np.int16)


def create_boards(
    board_count: int, width: int, height: int, seat_count: int, settings: Settings
) -> Boards:
    """Return `board_count` empty boards."""
    games = np.zeros(board_count, GAME)
    games["width"], games["height"] = width, height
    games["hazard_damage"] = np.clip(settings.hazard_damage, -1000, 1000)
    games["is_constrictor"] = settings.is_constrictor
    games["is_solo"] = settings.ruleset == "solo" or seat_count == 1
    cells = np.zeros((board_count, width * height), CELL)
    cells["owner"] = NO_SEAT
    capacity = 1 << (width * height + MAX_SEARCH_DEPTH).bit_length()
    return Boards(
        games,
        np.zeros((board_count, seat_count), SNAKE),
        cells,
        np.zeros((board_count, seat_count, capacity), np.int16),
        build_neighbors(width, height, settings.is_wrapped),
    )


def import_state(state: BattlesnakeState) -> Boards:
    """Return one board that holds `state`, in which every living snake is RUNNING.

    Raises ArenaError for a state that the arrays cannot hold, because compiled code does not
    check bounds.
    """
    if not (1 <= state.width <= _MAX_SIDE and 1 <= state.height <= _MAX_SIDE):
        raise ArenaError(
            f"width and height must be from 1 to {_MAX_SIDE}, got {state.width} and {state.height}."
        )
    if len(state.snakes) > _MAX_SEATS:
        raise ArenaError(f"snakes must have at most {_MAX_SEATS} items, got {len(state.snakes)}.")
    boards = create_boards(1, state.width, state.height, len(state.snakes), state.settings)
    cells = boards.cells[0]
    cells["has_food"][_locate_cells(state, state.food, "food")] = True
    hazard_cells = _locate_cells(state, state.hazards, "hazards")
    cells["hazard_count"] = np.bincount(hazard_cells, minlength=len(cells)).clip(max=255)
    boards.games["moves"] = min(state.moves, 2**30)
    boards.games["food_count"] = cells["has_food"].sum()
    boards.games["alive_count"] = sum(snake.is_alive for snake in state.snakes)
    boards.snakes["eliminated_by"] = NO_SEAT
    for seat, snake in enumerate(state.snakes):
        if snake.is_alive:
            _import_snake(boards, seat, snake, _locate_cells(state, snake.body, "body"))
        else:
            boards.snakes["ending"][0, seat] = Ending[str(snake.ending).upper()]
    return boards


def _locate_cells(
    state: BattlesnakeState, positions: np.ndarray | tuple[Position, ...], name: str
) -> np.ndarray:
    x, y = np.asarray(positions).reshape(-1, 2).T
    if ((x < 0) | (x >= state.width) | (y < 0) | (y >= state.height)).any():
        raise ArenaError(f"{name} has a point outside the {state.width}x{state.height} board.")
    return (y * state.width + x).astype(np.intp)


def _import_snake(boards: Boards, seat: int, snake: SnakeState, body: np.ndarray) -> None:
    trail_length = len(body)
    while trail_length > 1 and body[trail_length - 2] == body[-1]:
        trail_length -= 1
    if not 1 <= len(body) <= _MAX_LENGTH or trail_length > boards.cells.shape[1]:
        raise ArenaError(f"A body of {len(body)} points does not fit the board.")
    trail = body[:trail_length][::-1]
    boards.trails[0, seat, :trail_length] = trail
    boards.cells["owner"][0, trail] = seat
    boards.cells["trail_index"][0, trail] = np.arange(trail_length)
    record = boards.snakes[0, seat]
    record["head"], record["head_index"] = body[0], trail_length - 1
    record["length"], record["stacked_count"] = len(body), len(body) - trail_length
    record["health"], record["heading"] = np.clip(snake.health, 0, 1000), snake.heading


def export_state(boards: Boards, index: int, settings: Settings) -> BattlesnakeState:
    """Return a snapshot of board `index`."""
    game, cells = boards.games[index], boards.cells[index]
    width = int(game["width"])
    food = cells["has_food"].nonzero()[0]
    hazards = np.arange(len(cells)).repeat(cells["hazard_count"])
    return BattlesnakeState(
        width,
        int(game["height"]),
        tuple(
            _export_snake(record, trail, width)
            for record, trail in zip(boards.snakes[index], boards.trails[index], strict=True)
        ),
        tuple([(cell % width, cell // width) for cell in food.tolist()]),
        tuple([(cell % width, cell // width) for cell in hazards.tolist()]),
        int(game["moves"]),
        settings,
    )


def _export_snake(record: np.void, trail: np.ndarray, width: int) -> SnakeState:
    head, head_index, tail_index, _, length, health, moves, heading, ending, eliminated_by, _ = (
        record.item()
    )
    trail_indices = np.maximum(np.arange(head_index, head_index - length, -1), tail_index)
    body = np.empty((length, 2), np.int16)
    body[:, 1], body[:, 0] = np.divmod(trail.take(trail_indices, mode="wrap"), width)
    if head == OFF_BOARD:
        neck_y, neck_x = divmod(trail.take(head_index - 1, mode="wrap"), width)
        body[0] = np.add((neck_x, neck_y), MOVE_VECTORS[heading])
    return SnakeState(
        body,
        health,
        heading,
        Ending(ending).name.lower() if ending else None,
        None if eliminated_by == NO_SEAT else eliminated_by,
        moves,
    )
