"""Decides whether a move of the duel loses by force, for the review of a lost game.

Moves are simultaneous, so the minimax search is paranoid: a move is safe only if it avoids a loss
against an opponent that knows it in advance. That search has a limited depth. A single-snake
search therefore complements it, and detects an enclosed region that takes longer to exhaust.
Neither search respawns apples.
"""

import numpy as np

from game.core.options import Options
from game.core.oracle import MoveAnalysis
from game.runtime.jit import jit
from game.snake.bitboard import count_words
from game.snake.duel import minimax
from game.snake.duel.batch import DuelBatch
from game.snake.duel.minimax import NODE_OVERHEAD_WORDS, WIN_VALUE
from game.snake.duel.state import MOVE_LIMIT, DuelState
from game.snake.duel.territory import load_snakes
from game.snake.movement import TURN_DIRECTIONS
from game.snake.oracle import SearchResult, search_escape
from game.snake.state import Direction, SnakeState

MAX_DEPTH = 16
WORD_BUDGET = 1_000_000  # per move, in the units of `minimax.NODE_OVERHEAD_WORDS`
_RANKING_DEPTH = 4  # of the search that orders the safe moves
_LENGTH_WEIGHT = 0.2  # low, so that territory determines that order


class DuelOracle:
    def __init__(self, rules: Options) -> None:
        self._batch = DuelBatch(1, rules)
        self._workspace = minimax.create_workspace(rules["size"], _LENGTH_WEIGHT)
        self._node_budget = WORD_BUDGET // (count_words(rules["size"]) + NODE_OVERHEAD_WORDS)

    def move_values(self, state: DuelState) -> np.ndarray | None:
        if state.snakes[0].ending:
            return None
        return self.analyze_move(state, 0, state.snakes[0].heading).values

    def analyze_move(self, state: DuelState, seat: int, action: int) -> MoveAnalysis:
        heading = state.snakes[seat].heading
        reversal = heading ^ 1  # the rules treat it as `heading`
        action = heading if action == reversal else action
        values, depths = np.empty(len(Direction)), {}
        for move in _list_moves(state, seat):
            value, depths[move] = self._search_bound(state, seat, move, -WIN_VALUE)
            is_lost = value <= -WIN_VALUE or (
                value < WIN_VALUE and _is_enclosed(state, seat, [move])
            )
            values[move] = -1 if is_lost else 0
        values[reversal] = values[heading]
        alternative = max(
            (move for move in depths if move != action and values[move] == 0),
            key=lambda move: self._evaluate_move(state, seat, move, _RANKING_DEPTH),
            default=None,
        )
        depth = 0 if alternative is None else depths[alternative]
        return MoveAnalysis(action, values, alternative, depth)

    def is_lost(self, state: DuelState, seat: int) -> bool:
        return _is_enclosed(state, seat, _list_moves(state, seat)) or any(
            self._search_bound(state, 1 - seat, move, WIN_VALUE - 1)[0] >= WIN_VALUE
            for move in _list_moves(state, 1 - seat)
        )

    def _search_bound(
        self, state: DuelState, seat: int, move: int, alpha: float
    ) -> tuple[float, int]:
        """Deepen a null-window search, which decides only whether `move` is better than `alpha`.

        Return the value and the depth of the last iteration that the node budget could complete.
        """
        value, max_depth = 0.0, min(MAX_DEPTH, MOVE_LIMIT - state.moves)
        for depth in range(1, max_depth + 1):
            deeper_value = self._evaluate_move(state, seat, move, depth, alpha, alpha + 1)
            if np.isnan(deeper_value):
                return value, depth - 1
            value = deeper_value
            if abs(value) >= WIN_VALUE:  # the game ends within `depth` moves
                break
        return value, max_depth

    def _evaluate_move(
        self,
        state: DuelState,
        seat: int,
        move: int,
        depth: int,
        alpha: float = -np.inf,
        beta: float = np.inf,
    ) -> float:
        """Return the minimax value of `move`, or NaN if the search exceeds the node budget."""
        board = self._batch.load_state(state)
        return _run_search(
            *board, self._workspace, seat, self._node_budget, move, depth, alpha, beta
        )


def _list_moves(state: DuelState, seat: int) -> list[int]:
    return TURN_DIRECTIONS[state.snakes[seat].heading].tolist()


def _is_enclosed(state: DuelState, seat: int, moves: list[int]) -> bool:
    """Return whether `seat` has no escape after any of `moves`, while its opponent has one."""
    return all(_search_escape(state, seat, move) == SearchResult.TRAPPED for move in moves) and any(
        _search_escape(state, 1 - seat, move) == SearchResult.ESCAPES
        for move in _list_moves(state, 1 - seat)
    )


def _search_escape(state: DuelState, seat: int, move: int) -> SearchResult:
    """Search as if the opponent's tail receded and its head occupied no further cell."""
    snake, opponent = state.snakes[seat], state.snakes[1 - seat]
    apple = min(state.apples, key=lambda apple: abs(snake.body[0] - apple).sum(), default=None)
    solo_state = SnakeState(
        state.size, snake.body, snake.heading, apple, moves=state.moves, move_limit=MOVE_LIMIT
    )
    return search_escape(solo_state, move, other_bodies=[opponent.body])[0]


@jit
def _run_search(
    apples: np.ndarray,
    snakes: np.ndarray,
    cells: np.ndarray,
    searches: np.ndarray,
    seat: int,
    node_budget: int,
    move: int,
    depth: int,
    alpha: float,
    beta: float,
) -> float:
    search, snake, opponent = searches[0], snakes[seat], snakes[1 - seat]
    minimax.reset_search(search, apples, snake, opponent, node_budget)
    load_snakes(search, snake, opponent, cells)
    value = minimax.evaluate_move(search, snake, opponent, cells, move, depth, alpha, beta)
    return value if search.node_budget >= 0 else np.nan
