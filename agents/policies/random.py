"""The uniformly random baseline, which every game has."""

from copy import deepcopy

from gymnasium.spaces import Discrete, Space

from game.core.player import Action, Turn


class RandomPlayer:
    """Samples `action_space` from `turn.luck`, so its episodes are reproducible."""

    def __init__(self, action_space: Space) -> None:
        self._action_space = deepcopy(action_space)  # seeding modifies the space

    def act(self, turn: Turn) -> Action:
        space = self._action_space
        if isinstance(space, Discrete):
            return int(space.start) + turn.luck % int(space.n)
        space.seed(turn.luck)
        return space.sample()
