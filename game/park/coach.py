"""The exact solver as an oracle, for par, hints, reviews and level validation."""

from dataclasses import replace

import numpy as np

from game.core.options import Options
from game.park import rules
from game.park.solver import NEGATIVE_INFINITY, SolverInput, compute_action_values, solve_park
from game.park.state import MAX_SOLVER_CELLS, REWARD_TENTHS, Cell, Event, ParkState, is_item

_WALK_TENTHS = REWARD_TENTHS[Event.WALK]
# Rewards relative to a walk: a truncated episode earns the walk reward on every move, plus these.
_TRUNCATION_REWARDS = tuple(
    NEGATIVE_INFINITY
    if event in (Event.ESCAPE, Event.CAUGHT)
    else REWARD_TENTHS[event] - _WALK_TENTHS
    for event in Event
)
# With these rewards, a state's value is the negated number of moves to the exit.
_UNIT_COST_REWARDS = tuple(NEGATIVE_INFINITY if event == Event.CAUGHT else -1 for event in Event)


class Solution:
    """The values of all states reachable from `state`: any animal cells and any item subset."""

    def __init__(
        self,
        state: ParkState,
        rewards: tuple[int, ...] = REWARD_TENTHS,
        min_value: int = NEGATIVE_INFINITY,
    ) -> None:
        self._geometry = _get_geometry(state)
        items = np.flatnonzero(is_item(state.cells))
        self._problem = SolverInput(
            _get_terrain(state),
            items,
            rules.build_move_targets(state.cells.shape, state.wrap),
            state.exit_cell,
            np.array(rewards, np.int16),
            min_value,
        )
        self._entry_values = np.empty((1 << len(items), len(items), 2, MAX_SOLVER_CELLS), np.int16)
        solve_park(self._problem, self._entry_values)

    def covers_state(self, state: ParkState) -> bool:
        if _get_geometry(state) != self._geometry:
            return False
        terrain, current = self._problem.terrain, _get_terrain(state)
        return bool(np.all((current == terrain) | (current == Cell.GRASS) & is_item(terrain)))

    def compute_action_values(self, cells: np.ndarray) -> np.ndarray:
        """Return the Q-value of each action on `cells`, a board that this solution covers."""
        return compute_action_values(self._problem, self._entry_values, cells.ravel())


class ParkCoach:
    """Optimal Q-values, assuming that the move limit does not cut the optimal plan short.

    The values are upper bounds, so in a truncated episode the last move incurs the remaining
    regret. A park whose optimal plan from the start exceeds the move limit has no par.
    """

    def __init__(self, rule_options: Options | None = None) -> None:
        self._terminating: Solution | None = None
        self._truncating: Solution | None = None

    def move_values(self, state: ParkState) -> np.ndarray | None:
        """Return the Q-value of each action in points, or None if it is unknown."""
        if state.ending or not state.within_solver_reach:
            return None
        tenths = self.compute_q_tenths(state)
        if state.moves == 0 and self._roll_out(state)[1] != tenths.max():
            return None
        return tenths / 10

    def plan(self, state: ParkState) -> tuple[int, ...]:
        """Return the optimal actions from `state`, which must be within the solver's limits."""
        return self._roll_out(state)[0]

    def _roll_out(self, state: ParkState) -> tuple[tuple[int, ...], int]:
        """Return the greedy policy's actions and their return in tenths, under the move limit."""
        games = np.zeros(1, rules.GAME_DTYPE)
        games["exit"], games["move_limit"] = state.exit_cell, state.move_limit - state.moves
        current_state = replace(state, cells=state.cells.copy())
        boards = current_state.cells.reshape(1, -1)
        targets = rules.build_move_targets(state.cells.shape, state.wrap)
        rules.reset_boards(games, boards, state.cells.ravel(), np.arange(1))
        actions: list[int] = []
        tenths = ending = 0
        while not ending:
            actions.append(int(self.compute_q_tenths(current_state).argmax()))
            _, tenths, ending = rules.step_first(games, boards, targets, actions[-1])
            current_state.moves += 1
        return tuple(actions), tenths

    def compute_q_tenths(self, state: ParkState) -> np.ndarray:
        """Return each action's Q-value in tenths. `state` must be within the solver's limits."""
        if not (self._terminating and self._terminating.covers_state(state)):
            self._terminating = self._truncating = None  # free both tables before allocating
            self._terminating = Solution(state)
        tenths = self._terminating.compute_action_values(state.cells)
        # Truncation can beat termination when the exit is unreachable or distant.
        walk_return = _WALK_TENTHS * (state.move_limit - state.moves)
        max_item_bonus = _TRUNCATION_REWARDS[Event.ATTACK] * np.sum(state.cells == Cell.ROBOT)
        max_item_bonus += _TRUNCATION_REWARDS[Event.BONE] * np.sum(state.cells == Cell.BONE)
        if tenths.min() >= walk_return + max_item_bonus:
            return tenths
        if not (self._truncating and self._truncating.covers_state(state)):
            self._truncating = Solution(state, _TRUNCATION_REWARDS, min_value=0)
        return np.maximum(tenths, walk_return + self._truncating.compute_action_values(state.cells))


def _get_geometry(state: ParkState) -> tuple[object, ...]:
    return state.cells.shape, state.exit, state.wrap


def _get_terrain(state: ParkState) -> np.ndarray:
    cells = state.cells.ravel()
    return np.where((cells == Cell.KIKO) | (cells == Cell.KAY), Cell.GRASS, cells).astype(np.uint8)


def is_exit_reachable(state: ParkState) -> bool:
    """Return whether Kiko can exit: exact within the solver's limits, optimistic beyond them."""
    # Bones never block a path, and removing them shrinks the state space.
    state = replace(state, cells=np.where(state.cells == Cell.BONE, np.uint8(0), state.cells))
    if not state.within_solver_reach:
        return _is_exit_reachable_by_bfs(state)
    move_count = -Solution(state, _UNIT_COST_REWARDS).compute_action_values(state.cells).max()
    return bool(move_count <= state.move_limit)


def _is_exit_reachable_by_bfs(state: ParkState) -> bool:
    """Search a relaxation in which Kay never blocks and each robot may be present or absent."""
    cells = state.cells.ravel()
    targets = rules.build_move_targets(state.cells.shape, state.wrap).tolist()
    visited = frontier = {int(np.argmax(cells == Cell.KIKO))}
    for _ in range(state.move_limit):
        frontier = {
            target
            for origin in frontier
            for move, target in enumerate(targets[origin])
            if target != rules.NO_INDEX and _can_enter_cell(move, int(cells[target]))
        } - visited
        visited |= frontier
    return state.exit_cell in visited


def _can_enter_cell(move: int, content: int) -> bool:
    possible_contents = (content,) if content == Cell.HEDGE else (content, Cell.GRASS.value)
    return any(
        rules.classify_move(rules.KIKO, move, possible_content, False) <= Event.ESCAPE
        for possible_content in possible_contents
    )
