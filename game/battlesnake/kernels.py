"""The kernels that apply the rules to a batch. Their arrays are the fields of `Boards`."""

import numpy as np

from game.battlesnake.rules import Ending, apply_moves, end_game, is_safe
from game.battlesnake.spawning import reset_board, shrink_safe_area, spawn_food
from game.runtime.jit import interpretable, jit


@interpretable
@jit
def reset_boards(
    games: np.ndarray,
    snakes: np.ndarray,
    cells: np.ndarray,
    trails: np.ndarray,
    indices: np.ndarray,
) -> None:
    for i in indices:
        reset_board(games[i], snakes[i], cells[i], trails[i])


@interpretable
@jit
def step_boards(
    games: np.ndarray,
    snakes: np.ndarray,
    cells: np.ndarray,
    trails: np.ndarray,
    neighbors: np.ndarray,
    directions: np.ndarray,
    rewards: np.ndarray,
    move_limit: int,
    food_spawn_chance: int,
    minimum_food: int,
    shrink_interval: int,
) -> None:
    """Step each running board. Zeroed `rewards` gets -1 for an elimination and 1 for a win.

    The last snakes draw, with no reward, if they are eliminated together. A `shrink_interval` of
    0 disables hazards.
    """
    for i in range(len(games)):
        game = games[i]
        if game.ending != Ending.RUNNING:
            continue
        apply_moves(game, snakes[i], cells[i], trails[i], neighbors, directions[i])
        is_draw = game.alive_count == 0 and not game.is_solo
        for seat in range(snakes.shape[1]):
            snake = snakes[i, seat]
            if snake.moves == game.moves and snake.ending != Ending.RUNNING and not is_draw:
                rewards[i, seat] = 1.0 if snake.ending == Ending.SURVIVED else -1.0
        if game.ending != Ending.RUNNING:
            continue
        spawn_food(game, snakes[i], cells[i], food_spawn_chance, minimum_food)
        if shrink_interval > 0 and game.moves % shrink_interval == 0:
            shrink_safe_area(game, cells[i], game.moves // shrink_interval)
        if game.moves == move_limit:
            end_game(game, snakes[i], Ending.TIME.value)


@interpretable
@jit
def write_action_masks(
    games: np.ndarray,
    snakes: np.ndarray,
    cells: np.ndarray,
    neighbors: np.ndarray,
    indices: np.ndarray,
    masks: np.ndarray,
) -> None:
    """Mark each seat's safe directions in zeroed `masks`, or all if none is safe."""
    for row, i in enumerate(indices):
        for seat in range(snakes.shape[1]):
            has_safe_move = False
            if snakes[i, seat].ending == Ending.RUNNING:
                for direction, target in enumerate(neighbors[snakes[i, seat].head]):
                    if is_safe(games[i], snakes[i], cells[i], seat, target):
                        masks[row, seat, direction] = has_safe_move = True
            if not has_safe_move:
                masks[row, seat] = True


@interpretable
@jit
def write_scores(snakes: np.ndarray, scores: np.ndarray) -> None:
    """Write the turns that each snake has survived, which exclude a fatal one."""
    for i in range(len(snakes)):
        for seat, snake in enumerate(snakes[i]):
            scores[i, seat] = snake.moves - (Ending.RUNNING < snake.ending < Ending.SURVIVED)
