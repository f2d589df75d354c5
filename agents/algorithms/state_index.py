"""Maps discrete observations to the rows of a Q-table, and converts the table to a network."""

import numpy as np

from agents.policies.network import Network
from game.core.errors import ArenaError

MAX_STATE_COUNT = 10_000
_MAX_OBSERVATION_SIZE = 500


class OneHotIndex:
    def __init__(self, observation_size: int) -> None:
        self.capacity = observation_size

    def get_row(self, observation: np.ndarray) -> int:
        return int(observation.argmax())

    def make_network(self, q_values: np.ndarray) -> Network:
        """Return one linear layer, which acts as a lookup table on one-hot observations."""
        return Network([(q_values, np.zeros(q_values.shape[1]))])


class VisitedStateIndex:
    """Assigns a row to each integer-valued observation when it first occurs."""

    capacity = MAX_STATE_COUNT

    def __init__(self, observation_size: int) -> None:
        if observation_size > _MAX_OBSERVATION_SIZE:
            raise ArenaError(
                f"q-learning takes observations of at most {_MAX_OBSERVATION_SIZE} numbers, "
                f"not {observation_size:,}. Use --recipe dqn."
            )
        self._observation_size = observation_size
        self._rows: dict[tuple[float, ...], int] = {}

    @property
    def states(self) -> np.ndarray:
        """The observations, in the order of their rows."""
        return np.array([*self._rows], np.float32).reshape(-1, self._observation_size)

    def get_row(self, observation: np.ndarray) -> int:
        state = tuple(observation.ravel().tolist())
        if (row := self._rows.get(state)) is not None:
            return row
        if fractions := [value for value in state if value % 1]:
            raise ArenaError(
                f"q-learning needs observations of whole numbers, but one has {fractions[0]:g}. "
                "Use --recipe dqn."
            )
        if len(self._rows) == self.capacity:
            raise ArenaError(
                f"q-learning stores at most {self.capacity:,} distinct observations, and this "
                "game has more. Use --recipe dqn."
            )
        return self._rows.setdefault(state, len(self._rows))

    def make_network(self, q_values: np.ndarray) -> Network:
        if not len(states := self.states):
            return Network.create_zeros((self._observation_size, q_values.shape[1]))
        return _make_lookup_network(states, q_values[: len(states)])


class EnumeratedStateIndex:
    """Has a row for each of `states`, which are distinct flat observations."""

    def __init__(self, states: np.ndarray) -> None:
        self.capacity, self._states = len(states), states.astype(np.float32)
        self._rows = {state.tobytes(): row for row, state in enumerate(self._states)}

    def get_row(self, observation: np.ndarray) -> int:
        """Return the row of the nearest state. Only a final observation can be unlisted."""
        state = observation.astype(np.float32).ravel()
        if (row := self._rows.get(state.tobytes())) is not None:
            return row
        return int(np.abs(self._states - state).sum(axis=1).argmin())

    def make_network(self, q_values: np.ndarray) -> Network:
        states = self._states
        distances = (
            np.abs(states[:row] - states[row]).sum(axis=1) for row in range(1, len(states))
        )
        return _make_lookup_network(states, q_values, min(map(min, distances), default=1))


type StateIndex = OneHotIndex | VisitedStateIndex | EnumeratedStateIndex


def _make_lookup_network(states: np.ndarray, q_values: np.ndarray, radius: float = 1) -> Network:
    """Return a ReLU network that maps each of `states` to its row of `q_values`.

    Layer 1 has the units relu(x − v) and relu(v − x), whose sum is |x − v|, for each value v of
    each input x. Layer 2 has a unit per state, relu(1 − Σ|x − v| / `radius`), which is 1 there, and
    0 at any state that is at least `radius` away.
    """
    inputs, values = np.array(
        [(i, value) for i, column in enumerate(states.T) for value in np.unique(column)]
    ).T
    inputs = inputs.astype(int)
    selection = np.eye(states.shape[1])[:, inputs]
    has_value = (states[:, inputs] == values).T.astype(np.float32)
    return Network(
        [
            (np.hstack([selection, -selection]), np.hstack([-values, values])),
            (-np.vstack([has_value, has_value]) / radius, np.ones(len(states))),
            (q_values, np.zeros(q_values.shape[1])),
        ]
    )
