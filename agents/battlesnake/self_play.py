"""Plays games in which every seat runs one search, and turns them into training samples."""

from typing import NamedTuple

import numpy as np

from agents.battlesnake.evaluation import VALUE_SCALE
from agents.battlesnake.features import FEATURE_COUNT, compute_features, load_geometry
from agents.battlesnake.search import DECISIVE_VALUE, NO_VALUE, create_stack, run_search
from game.battlesnake.batch import BattlesnakeBatch
from game.battlesnake.boards import Boards
from game.battlesnake.rules import Ending
from game.runtime.jit import Record, jit

_MAX_LOG_ODDS = 12


class Samples(NamedTuple):
    features: np.ndarray  # a row for each turn of each living snake
    targets: np.ndarray  # the probability that the snake wins


def play_games(
    search: np.void,
    batch: BattlesnakeBatch,
    rng: np.random.Generator,
    exploration_rate: float,
    td_lambda: float,
) -> Samples:
    """Play `batch` to its end. The targets are TD(lambda) returns of the searches' values.

    On a turn, one snake makes a random move with probability `exploration_rate`.
    """
    boards, turns = batch.boards, []
    shape, stack = boards.snakes.shape, create_stack(boards)
    load_geometry(search["terrain"], boards, batch.settings.is_wrapped)
    while (is_alive := batch.get_endings() == Ending.RUNNING.value).any():
        features = np.empty((*shape, FEATURE_COUNT), np.float32)
        probabilities, directions = np.zeros(shape), np.zeros(shape, np.int64)
        is_exploring = rng.random(shape) < exploration_rate / shape[1]
        directions[is_exploring] = rng.integers(4, size=is_exploring.sum())
        _search_boards(search, stack, boards, features, probabilities, directions, is_exploring)
        batch.step_all(directions)
        turns.append((is_alive, features[is_alive], probabilities, is_exploring & is_alive))

    returns, parts = np.zeros(shape), []
    is_ongoing = np.zeros((shape[0], 1), bool)  # after the turn
    for is_alive, features, probabilities, is_exploring in reversed(turns):
        is_running = is_alive.any(axis=1, keepdims=True)
        if (is_last := (is_running & ~is_ongoing)[:, 0]).any():
            returns[is_last] = _get_results(batch, is_alive, probabilities)[is_last]
        # The return after a random move does not estimate the position before it.
        weights = td_lambda * ~is_exploring.any(axis=1, keepdims=True)
        returns, is_ongoing = weights * returns + (1 - weights) * probabilities, is_running
        parts.append((features, returns[is_alive]))
    return Samples(*map(np.concatenate, zip(*parts, strict=True)))


def _get_results(
    batch: BattlesnakeBatch, was_alive: np.ndarray, probabilities: np.ndarray
) -> np.ndarray:
    """Return each seat's share of the win, given the games' last turn."""
    has_won = batch.get_endings() == Ending.SURVIVED.value
    shares = np.where(has_won.any(axis=1, keepdims=True), has_won, was_alive)
    shares = shares / shares.sum(axis=1, keepdims=True).clip(min=1)
    return np.where(batch.games["ending"][:, None] == Ending.TIME.value, probabilities, shares)


@jit
def _search_boards(
    search: Record,
    stack: Boards,
    boards: Boards,
    features: np.ndarray,
    probabilities: np.ndarray,
    directions: np.ndarray,
    is_exploring: np.ndarray,
) -> None:
    """Write each living snake's features, probability of a win and move.

    An exploring snake keeps its move in `directions`, unless that is a proven loss.
    """
    root_ply = np.int64(0)
    for index in range(len(boards.games)):
        total = 0.0
        for seat in range(boards.snakes.shape[1]):
            if boards.snakes[index, seat].ending != Ending.RUNNING:
                continue
            run_search(search, stack, boards, index, seat)
            compute_features(search.terrain, stack, root_ply, seat, features[index, seat])  # type: ignore[arg-type]
            log_odds = search.root_values[search.best_direction] / VALUE_SCALE
            probability = 1 / (1 + np.exp(-max(-_MAX_LOG_ODDS, min(log_odds, _MAX_LOG_ODDS))))
            probabilities[index, seat] = probability
            total += probability
            random_direction = directions[index, seat]
            is_exploring[index, seat] &= (
                random_direction != search.best_direction
                and -DECISIVE_VALUE < search.root_values[random_direction] < NO_VALUE
            )
            if not is_exploring[index, seat]:
                directions[index, seat] = search.best_direction
        # The search is pessimistic for every seat, and normalization cancels that.
        for seat in range(boards.snakes.shape[1]):
            if total > 0:
                probabilities[index, seat] /= total
