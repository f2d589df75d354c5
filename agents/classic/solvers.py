"""Solvers for the classics. They use the known dynamics and are not trained."""

from functools import cache

import numpy as np

from agents.classic.planning import GridPlanner
from game.classic.lake_oracle import LakeOracle
from game.classic.state import CAR_MOVE_LIMIT, CAR_POSITION_BOUNDS, GOAL_POSITION, MAX_CAR_SPEED
from game.core.options import Options
from game.core.player import ActionAnalysis, Turn

# Linear feedback gains for position, velocity, angle and angular velocity. The angle terms keep
# the cart under the pole. The first two push it outward, which tilts the pole toward the center.
_FEEDBACK_GAINS = np.array([0.3, 0.6, 6.0, 1.0])

_ENGINE_FORCE, _GRAVITY = 0.001, 0.0025
_GRID_SIZE = 400


class GreedySolver:
    """Takes the action that `analyze_turn` rates highest."""

    def analyze_turn(self, turn: Turn) -> ActionAnalysis:
        raise NotImplementedError

    def act(self, turn: Turn) -> int:
        return int(self.analyze_turn(turn).action_scores.argmax())


class CartPoleSolver(GreedySolver):
    def __init__(self, rules: Options) -> None:
        pass

    def analyze_turn(self, turn: Turn) -> ActionAnalysis:
        pushes_right = _FEEDBACK_GAINS @ turn.observation > 0
        return ActionAnalysis("probability", np.array([not pushes_right, pushes_right], float))


class MountainCarSolver(GreedySolver):
    def __init__(self, rules: Options) -> None:
        self._planner = _solve_mountain_car()

    def analyze_turn(self, turn: Turn) -> ActionAnalysis:
        values = self._planner.compute_action_values(turn.observation[None].astype(float))[0]
        return ActionAnalysis("value", values, float(values.max()))


class FrozenLakeSolver(GreedySolver):
    def __init__(self, rules: Options) -> None:
        self._oracle = LakeOracle(rules)

    def analyze_turn(self, turn: Turn) -> ActionAnalysis:
        values = self._oracle.move_values(turn.state)
        return ActionAnalysis("value", values, float(values.max()))


def step_cars(states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Vectorize MountainCar's step over `states` and all actions. A test checks equivalence."""
    position, velocity = states[:, :1], states[:, 1:]
    velocity = velocity + _ENGINE_FORCE * np.array([-1, 0, 1]) - _GRAVITY * np.cos(3 * position)
    velocity = velocity.clip(-MAX_CAR_SPEED, MAX_CAR_SPEED)
    position = (position + velocity).clip(*CAR_POSITION_BOUNDS)
    velocity[(position == CAR_POSITION_BOUNDS[0]) & (velocity < 0)] = 0
    return np.stack([position, velocity], axis=-1), (position >= GOAL_POSITION) & (velocity >= 0)


@cache
def _solve_mountain_car() -> GridPlanner:
    low, high = np.array([CAR_POSITION_BOUNDS, (-MAX_CAR_SPEED, MAX_CAR_SPEED)]).T
    return GridPlanner(step_cars, low, high, _GRID_SIZE, CAR_MOVE_LIMIT)
