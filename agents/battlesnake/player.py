"""The player that runs `search` with given weights and limits."""

import time

import numpy as np

from agents.battlesnake.evaluation import VALUE_SCALE, Layers
from agents.battlesnake.features import load_geometry
from agents.battlesnake.search import (
    MAX_SEATS,
    MAX_TURNS,
    NO_LIMIT,
    NO_VALUE,
    create_search,
    create_stack,
    run_search,
)
from game.battlesnake.boards import Boards, import_state
from game.battlesnake.state import Settings
from game.core.errors import ArenaError
from game.core.player import ActionAnalysis, Turn
from game.runtime.simd_bitboard import WIDE_SIZE

MAX_DISPLAYED_VALUE = 99.0  # a forced win is displayed as this value
_NODE_BUDGET = 2000  # about a millisecond a move


class SearchPlayer:
    """Acts from `turn.state` alone, under that state's rules. An instance is not thread-safe.

    By default a move searches about `node_budget` nodes in a duel, and fewer with more snakes, so
    it is deterministic. If `time_limit` is set, it searches for that many seconds instead.
    """

    def __init__(
        self,
        weights: np.ndarray,
        layers: Layers = (),
        *,
        node_budget: int = _NODE_BUDGET,
        max_turns: int = MAX_TURNS,
    ) -> None:
        self.time_limit: float | None = None
        self._node_budget = node_budget
        self._search = create_search(weights, layers, node_budget, max_turns)

    def act(self, turn: Turn) -> int:
        return self.search_board(import_state(turn.state), turn.seat, turn.state.settings)

    def analyze_turn(self, turn: Turn) -> ActionAnalysis:
        """Return the value of the selected move, and upper bounds for the others."""
        direction = self.act(turn)
        values = self._search["root_values"]
        scaled_values = (values / VALUE_SCALE).clip(-MAX_DISPLAYED_VALUE, MAX_DISPLAYED_VALUE)
        scores = np.where(values == NO_VALUE, np.nan, scaled_values)
        return ActionAnalysis("value", scores, float(scores[direction]), plan=(direction,))

    def search_board(self, root: Boards, seat: int, settings: Settings) -> int:
        """Return the best Direction for `seat` on the only board of `root`."""
        search, game = self._search, root.games[0]
        if max(game["width"], game["height"]) > WIDE_SIZE or root.snakes.size > MAX_SEATS:
            raise ArenaError(
                f"The search supports a width and height up to {WIDE_SIZE} and {MAX_SEATS} snakes, "
                f"got {game['width']}x{game['height']} and {root.snakes.size}."
            )
        if root.snakes["ending"][0, seat]:
            raise ArenaError(f"seat {seat} has been eliminated, so it has no move.")
        if self.time_limit is None:
            search["node_budget"] = self._node_budget // max(int(game["alive_count"]) - 1, 1)
            search["deadline"] = NO_LIMIT
        else:
            search["node_budget"] = NO_LIMIT
            search["deadline"] = time.monotonic_ns() + round(self.time_limit * 1e9)
        load_geometry(search["terrain"], root, settings.is_wrapped)
        run_search(search, create_stack(root), root, 0, seat)
        return int(search["best_direction"])
