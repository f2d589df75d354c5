"""A route that the solver follows over several turns."""

from dataclasses import replace

import numpy as np

from game.runtime.jit import jit_allocating
from game.snake.movement import DX, DY
from game.snake.state import SnakeState


class Plan:
    """An action sequence, and the states that it passes through."""

    def __init__(self, initial_state: SnakeState, actions: np.ndarray) -> None:
        self._initial_state = initial_state
        self.actions: list[int] = actions.tolist()
        self._trajectory = _compute_trajectory(initial_state.size, initial_state.body, actions)

    def find_action_index(self, state: SnakeState) -> int | None:
        """Return the index of the action for `state`, or None if `state` is not on the plan."""
        initial, index = self._initial_state, state.moves - self._initial_state.moves
        remaining_count = len(self.actions) - index
        if (
            index < 0
            or remaining_count <= 0
            or state.apples != initial.apples
            or (state.size, state.modes, state.blocks)
            != (initial.size, initial.modes, initial.blocks)
        ):
            return None
        body = self._trajectory[remaining_count : remaining_count + len(initial.body)]
        return index if state.body.tobytes() == body.tobytes() else None

    def get_final_state(self) -> SnakeState:
        """Return the state after a plan that ends on the apple, before the next apple spawns."""
        initial = self._initial_state
        body, moves = self._trajectory[: len(initial.body) + 1], initial.moves + len(self.actions)
        heading = self.actions[-1]
        return replace(initial, body=body, heading=heading, apple=None, apple_slots=(), moves=moves)


@jit_allocating
def _compute_trajectory(size: int, body: np.ndarray, actions: np.ndarray) -> np.ndarray:
    """Return `body` extended by the head's position after each of `actions`, newest first."""
    trajectory = np.empty((len(actions) + len(body), 2), body.dtype)
    for row in range(len(trajectory) - 1, -1, -1):
        if row >= len(actions):
            x, y = body[row - len(actions), 0], body[row - len(actions), 1]
        else:
            x, y = (x + DX[actions[-1 - row]]) % size, (y + DY[actions[-1 - row]]) % size
        trajectory[row, 0], trajectory[row, 1] = x, y
    return trajectory
