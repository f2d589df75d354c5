"""The learner of FrozenLake's `model` recipes."""

from agents.algorithms.state_index import EnumeratedStateIndex, StateIndex
from agents.algorithms.tabular import TabularModelLearner
from agents.classic.lake_observations import list_cell_observations
from game.core.errors import ArenaError


class LakeModelLearner(TabularModelLearner):
    def make_index(self) -> StateIndex:
        if not self.options.get("observation"):
            return super().make_index()
        if (observations := list_cell_observations(self.options)) is None:
            raise ArenaError("The observation no longer identifies the cell. Start a new run.")
        return EnumeratedStateIndex(observations)
