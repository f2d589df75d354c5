"""A counter-based random number generator: each value is a hash of a seed and an index."""

import numpy as np

from game.runtime.jit import jit_inline


@jit_inline
def _mix_bits(bits: np.uint64) -> np.uint64:
    """Apply one round of the SplitMix64 generator."""
    bits += np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@jit_inline
def hash_random_int(seed: int, stream: int, index: int, upper_bound: int) -> int:
    """Return element `index` of the random `stream` of `seed`, in [0, `upper_bound`)."""
    bits = _mix_bits(np.uint64(seed))
    # Uncompiled, NumPy converts a negative value to uint64 only from int64.
    bits = _mix_bits(bits ^ np.uint64(np.int64(stream)))
    bits = _mix_bits(bits ^ np.uint64(np.int64(index)))
    # Multiply-shift range reduction avoids a slow division.
    return int(np.int64((bits >> np.uint64(32)) * np.uint64(upper_bound) >> np.uint64(32)))
