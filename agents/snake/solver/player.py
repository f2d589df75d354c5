"""The solver as a Player. It plans once per apple, and replans if the state leaves the plan."""

from collections.abc import Callable
from functools import cache

import numpy as np

from agents.snake.solver.endgame import find_winning_route
from agents.snake.solver.lanes import TWIN_POSITIONS, build_lane_graph, count_lane_violations
from agents.snake.solver.pathfinder import can_survive, find_safe_route, select_stalling_action
from agents.snake.solver.plan import Plan
from agents.snake.solver.search import find_route
from game.core.options import Options
from game.core.player import ActionAnalysis, Turn
from game.envs.batch import Batch
from game.snake.movement import get_cell
from game.snake.rules import get_hunger_limit
from game.snake.state import START_LENGTH, STEP_X, STEP_Y, Direction, SnakeState

# A sprint that ends below this fraction of the board is faster without lanes, and rarely traps.
MAX_SPRINT_OCCUPANCY = 0.4


class SnakeSolver:
    """Fills every board by its lanes. With blocks or portals, or off lane, it is best effort."""

    def __init__(self, rules: Options | None = None) -> None:
        self._plan: Plan | None = None
        _precompile_kernels()

    def act(self, turn: Turn) -> int:
        self._plan, index = _update_plan(self._plan, turn.state)
        return self._plan.actions[index]

    def analyze_turn(self, turn: Turn) -> ActionAnalysis:
        unknown_values = np.full(len(Direction), np.nan)
        if turn.state.ending:
            return ActionAnalysis("value", unknown_values)
        plan, index = _update_plan(self._plan, turn.state)
        return ActionAnalysis("value", unknown_values, plan=tuple(plan.actions[index:]))

    def bind_batch(self, batch: Batch, seat: int) -> Callable[[np.ndarray], np.ndarray]:
        """Export a board's state only where it can have left its plan, which is rarely."""
        plans: dict[int, Plan] = {}
        pending_actions: list[list[int]] = [[] for _ in batch.all_indices]  # the next one is last
        planned_scores = [0] * len(pending_actions)

        def select_actions(indices: np.ndarray) -> np.ndarray:
            scores, actions = batch.get_points()[:, seat].tolist(), []
            for board in indices.tolist():
                if not pending_actions[board] or scores[board] != planned_scores[board]:
                    state = batch.get_state(board)
                    plans[board], index = _update_plan(plans.get(board), state)
                    end = index + 1 if state.modes.portals else None  # a plan ignores their jumps
                    pending_actions[board] = plans[board].actions[index:end][::-1]
                    planned_scores[board] = scores[board]
                actions.append(pending_actions[board].pop())
            return np.array(actions)

        return select_actions


def _update_plan(plan: Plan | None, state: SnakeState) -> tuple[Plan, int]:
    """Return `plan`, or a new one if `state` is not on it, and the index of its next action."""
    if plan and (index := plan.find_action_index(state)) is not None:
        return plan, index
    return (_create_lane_plan(state) if _uses_lanes(state) else _create_path_plan(state)), 0


def _uses_lanes(state: SnakeState) -> bool:
    modes, max_sprint_length = state.modes, MAX_SPRINT_OCCUPANCY * state.size**2
    is_short_sprint = modes.goal and START_LENGTH + modes.goal <= max_sprint_length
    return not (modes.walls or modes.portals or is_short_sprint)


def _create_path_plan(state: SnakeState) -> Plan:
    if (route := find_safe_route(state)) is not None:
        return Plan(state, route)
    head = tuple(state.body[0].tolist())
    non_eating_actions = tuple(
        a for a in range(4) if state.get_neighbor(head, a) not in state.apples
    )
    return Plan(state, np.array([select_stalling_action(state, non_eating_actions)]))


def _create_lane_plan(state: SnakeState) -> Plan:
    if state.size % 2 and len(state.apples) == 1 and (winning_route := find_winning_route(state)):
        return Plan(state, np.array(winning_route))
    # For half of the sizes the initial body points against its lane, so all lanes are reversed.
    graphs = [build_lane_graph(state.size, is_reversed) for is_reversed in (False, True)]
    violation_counts = [count_lane_violations(state.size, graph, state.body) for graph in graphs]
    successors, predecessors = graphs[::-1] if violation_counts[1] < violation_counts[0] else graphs
    is_in_lane = 0 in violation_counts
    if is_in_lane and _needs_gap(state) and (step := _find_gap_step(state, successors)) is not None:
        return Plan(state, np.array([step]))
    plan = Plan(state, _find_apple_route(state, successors, predecessors))
    if plan.actions and (is_in_lane or can_survive(plan.get_final_state())):
        return plan
    # Staying in lane where possible lets the tail clear the violations.
    lane_actions = tuple(_get_lane_exits(state, successors).values())
    return Plan(state, np.array([select_stalling_action(state, lane_actions)]))


def _find_apple_route(
    state: SnakeState, successors: np.ndarray, predecessors: np.ndarray
) -> np.ndarray:
    assert state.apple, "state.apple is None: a full board has no moves"
    max_moves = get_hunger_limit(state.size) - state.hunger
    if state.move_limit:
        max_moves = min(max_moves, state.move_limit - state.moves)
    body = state.body
    if _needs_gap(state):
        # An extra segment delays each release time by one move. On the apple, it blocks nothing.
        body = np.vstack([body, state.apple], dtype=body.dtype)
    return find_route(state.size, successors, predecessors, body, state.apple, max_moves)


def _needs_gap(state: SnakeState) -> bool:
    """Return whether the head must reach the apple with an empty cell between it and the tail.

    Eating on one twin while the tail is on the other blocks their only successor.
    """
    is_last_apple = len(state.body) + 1 == state.size**2
    return state.size % 2 == 1 and state.apple in TWIN_POSITIONS and not is_last_apple


def _find_gap_step(state: SnakeState, successors: np.ndarray) -> int | None:
    """Return an action that opens a gap or else follows the tail, or None if there is a gap."""
    exits, tail = _get_lane_exits(state, successors), tuple(state.body[-1].tolist())
    if tail not in exits:
        return None
    excluded = {state.apple, *map(tuple, state.body.tolist())}
    return next((exits[position] for position in exits if position not in excluded), exits[tail])


def _get_lane_exits(state: SnakeState, successors: np.ndarray) -> dict[tuple[int, int], int]:
    """Return the action that leads to each of the head's successors on the board, by position."""
    size, (x, y) = state.size, state.body[0].tolist()
    neighbors = {(x + STEP_X[action], y + STEP_Y[action]): action for action in range(4)}
    return {
        position: action
        for position, action in neighbors.items()
        if 0 <= min(position) <= max(position) < size
        and get_cell(size, *position) in successors[get_cell(size, x, y)]
    }


@cache
def _precompile_kernels() -> None:
    """Compile or load every kernel now, so that no move of the episode is delayed by it."""
    body = np.array([(3, 3), (2, 3), (1, 3)], np.int16)
    state = SnakeState(6, body, Direction.RIGHT.value, apple=(0, 0))
    _create_lane_plan(state)
    _create_path_plan(state)
    select_stalling_action(state)
