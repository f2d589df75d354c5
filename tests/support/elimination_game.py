"""A three-seat game in which seats are eliminated at different moves."""

import numpy as np
from gymnasium.spaces import Box, Discrete

from game.core.player import Turn
from game.core.simulation import Outcome, Simulation
from game.core.spec import GameSpec

SURVIVE, EXIT = 0, 1
SEAT_COUNT = 3
MAX_MOVES = 5


class EliminationSimulation(Simulation):
    """SURVIVE scores 1. EXIT eliminates the seat."""

    def __init__(self, rules, learners):
        self.active_seats = ()

    def reset(self, seed):
        self.active_seats = tuple(range(SEAT_COUNT))
        self._outcomes = [Outcome(0, 0)] * SEAT_COUNT

    def step(self, actions):
        assert tuple(sorted(actions)) == self.active_seats
        for seat, action in actions.items():
            outcome = self._outcomes[seat]
            move_count = outcome.moves + 1
            ending = "eliminated" if action == EXIT else "time" if move_count == MAX_MOVES else None
            self._outcomes[seat] = Outcome(outcome.score + (action == SURVIVE), move_count, ending)
        self.active_seats = tuple(s for s in self.active_seats if not self._outcomes[s].ending)

    def get_turn(self, seat):
        return Turn(seat, np.zeros(1, np.float32), np.ones(2, bool), self.get_state(), (0, 1))

    def get_state(self):
        return self.active_seats

    def get_outcomes(self):
        return tuple(self._outcomes)


ELIMINATION = GameSpec(
    id="elimination",
    title="Elimination",
    goal="Stay in.",
    rules_version=1,
    action_space=lambda rules: Discrete(2),
    observation_space=lambda options: Box(0, 1, (1,)),
    seat_count=lambda rules: SEAT_COUNT,
    endings={"eliminated": "Out", "time": "Out of time"},
    score_unit="points",
    watching_pace=4,
    simulation=f"{__name__}:EliminationSimulation",
    env="",
)
