"""A duel agent that runs iterative-deepening alpha-beta search with a fixed node budget."""

from collections.abc import Callable

import numpy as np

from game.core.options import Options
from game.core.player import ActionAnalysis, Turn
from game.runtime.jit import jit
from game.snake.bitboard import count_words
from game.snake.duel import minimax
from game.snake.duel.batch import DuelBatch
from game.snake.duel.minimax import MAX_DEPTH, MOVE_ORDER, NODE_OVERHEAD_WORDS, WIN_VALUE
from game.snake.duel.territory import load_snakes

# The budget bounds a move to well under 8 ms on every size. It is not a time limit, so that the
# search is deterministic.
WORD_BUDGET = 30_000
LENGTH_WEIGHT = 1.1  # relative to the whole territory; tuned in matches against other values
MAX_DISPLAYED_VALUE = 99.0  # a forced win is displayed as this value


class DuelSolver:
    def __init__(self, rules: Options, node_budget: int | None = None) -> None:
        self._batch = DuelBatch(1, rules)
        self._workspace = minimax.create_workspace(rules["size"], LENGTH_WEIGHT)
        node_cost = count_words(rules["size"]) + NODE_OVERHEAD_WORDS
        self._node_budget = node_budget or WORD_BUDGET // node_cost

    def act(self, turn: Turn) -> int:
        return self._run_search(turn)[0]

    def analyze_turn(self, turn: Turn) -> ActionAnalysis:
        """Return the exact value of the selected move, and upper bounds for the other moves."""
        move, values = self._run_search(turn)
        values = np.where(
            turn.legal, values.clip(-MAX_DISPLAYED_VALUE, MAX_DISPLAYED_VALUE), np.nan
        )
        return ActionAnalysis("value", values, float(values[move]), plan=(move,))

    def bind_batch(self, batch: DuelBatch, seat: int) -> Callable[[np.ndarray], np.ndarray]:
        def select_moves(indices: np.ndarray) -> np.ndarray:
            masks = batch.get_legal_actions(indices)[:, seat]
            boards = ((batch.games["apples"][i], batch.snakes[i], batch.cells[i]) for i in indices)
            return np.array(
                [
                    self._search_board(board, seat, mask)[0]
                    for board, mask in zip(boards, masks, strict=True)
                ]
            )

        return select_moves

    def _run_search(self, turn: Turn) -> tuple[int, np.ndarray]:
        return self._search_board(self._batch.load_state(turn.state), turn.seat, turn.legal)

    def _search_board(
        self, board: tuple[np.ndarray, np.ndarray, np.ndarray], seat: int, action_mask: np.ndarray
    ) -> tuple[int, np.ndarray]:
        """`board` holds the apples, snakes and cells, which the search restores."""
        values = np.full(4, np.nan)
        move = _search_iteratively(
            *board, self._workspace, seat, self._node_budget, action_mask, values
        )
        return move, values


@jit
def _search_iteratively(
    apples: np.ndarray,
    snakes: np.ndarray,
    cells: np.ndarray,
    searches: np.ndarray,
    seat: int,
    node_budget: int,
    action_mask: np.ndarray,
    values: np.ndarray,
) -> int:
    """Return the best move and write `values`. Each depth starts with the previous best move."""
    search, snake, opponent = searches[0], snakes[seat], snakes[1 - seat]
    minimax.reset_search(search, apples, snake, opponent, node_budget)
    load_snakes(search, snake, opponent, cells)
    best_move = snake.heading
    for depth in range(1, MAX_DEPTH + 1):
        best_value, viable_count = -np.inf, 0
        for move in MOVE_ORDER[snake.heading, best_move]:
            if not action_mask[move]:
                continue
            value = minimax.evaluate_move(
                search, snake, opponent, cells, move, depth, best_value, np.inf
            )
            if search.node_budget < 0:
                # Prefer an incompletely searched move to a proven loss.
                return move if values[best_move] <= -WIN_VALUE < values[move] else best_move
            values[move] = value
            viable_count += value > -WIN_VALUE
            if value > best_value:
                best_value, best_move = value, move
        if best_value >= WIN_VALUE or viable_count <= 1:  # a deeper search selects the same move
            break
    return best_move
