"""Builds a player's input from a state, for games that another engine runs."""

import numpy as np

from game.battlesnake.boards import import_state
from game.battlesnake.encoding import compute_action_masks, encode_observations
from game.battlesnake.state import MOVE_NAMES, BattlesnakeState
from game.core.options import Options
from game.core.player import Turn
from game.envs.user_functions import ObservationFunction

_FIRST_BOARD = np.zeros(1, np.int64)


def get_legal_actions(state: BattlesnakeState, seat: int) -> np.ndarray:
    """Return the action mask of `seat`. Raises ArenaError for an invalid `state`."""
    return compute_action_masks(import_state(state), _FIRST_BOARD)[0, seat]


def build_turn(
    state: BattlesnakeState, seat: int, options: Options, function: ObservationFunction | None
) -> Turn:
    """Return the turn of `seat`, observed by `function`, or else as the resolved `options` say."""
    boards = import_state(state)
    if function:
        (observation,) = function.compute_observations(
            [state.rotate_seats(seat)], lambda index: f"Turn {state.moves}"
        )
    else:
        seats = np.array([seat])
        observation = encode_observations(boards, options["observation"], _FIRST_BOARD, seats)[0, 0]
    legal = compute_action_masks(boards, _FIRST_BOARD)[0, seat]
    return Turn(seat, observation, legal, state, tuple(range(len(MOVE_NAMES))), state.moves)
