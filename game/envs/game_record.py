"""The fields that every game's record starts with, and their initialization for an episode.

All compiled rules import this module, so its imports are part of their cache key.
"""

import numpy as np

from game.core.seeds import FIRST_TEST_SEED
from game.runtime.jit import Record, jit_inline
from game.runtime.rng import hash_random_int

RUNNING = 0

GAME_FIELDS = [
    ("first_seed", np.int64),
    ("episodes", np.int64),  # episodes started since the board was seeded
    ("seed", np.int64),
    ("moves", np.int32),
    ("points", np.int32),
    ("tiebreak", np.int32),
    ("ending", np.int32),
]

_EPISODE_SEED_STREAM = -1  # a random stream that no game's rules use


@jit_inline
def begin_episode(game: Record) -> None:
    """Derive the board's next episode seed and reset the fields that all games share."""
    game.seed = game.first_seed
    if game.episodes > 0:
        game.seed = hash_random_int(
            game.first_seed, _EPISODE_SEED_STREAM, game.episodes, FIRST_TEST_SEED
        )
    game.episodes += 1
    game.moves = game.points = game.tiebreak = 0
    game.ending = RUNNING
