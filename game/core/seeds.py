"""The seed ranges for training, validation and testing."""

import secrets
from numbers import Integral

from game.core.errors import ArenaError

# Training, model selection included, stays below this seed. Published figures start at it.
FIRST_TEST_SEED = 1_000_000
FIRST_VALIDATION_SEED = 900_000
# The largest integer that every JSON parser represents exactly.
MAX_SEED = 2**53 - 1


def validate_seed(seed: object) -> int:
    if isinstance(seed, bool) or not isinstance(seed, Integral) or not 0 <= int(seed) <= MAX_SEED:
        raise ArenaError(f"seed must be an integer from 0 to {MAX_SEED}, got {seed!r:.40}.")
    return int(seed)


def generate_test_seed() -> int:
    """Return a random seed outside the training range."""
    return FIRST_TEST_SEED + secrets.randbelow(99 * FIRST_TEST_SEED)
