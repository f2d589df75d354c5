"""The park's exact solver as a player."""

from game.core.options import Options
from game.core.player import ActionAnalysis, Turn
from game.park.coach import ParkCoach


class ParkSolver:
    def __init__(self, rules: Options) -> None:
        self._oracle = ParkCoach(rules)

    def act(self, turn: Turn) -> int:
        return int(self._oracle.compute_q_tenths(turn.state).argmax())

    def analyze_turn(self, turn: Turn) -> ActionAnalysis:
        values = self._oracle.compute_q_tenths(turn.state) / 10
        return ActionAnalysis("value", values, float(values.max()), self._oracle.plan(turn.state))
