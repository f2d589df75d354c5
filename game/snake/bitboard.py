"""Sets of cells as bitboards, so that a breadth-first search (BFS) expands 64 cells at once.

Cell (x, y) is bit y × size + x of an array of uint64 words, which ends with a padding word of 0.
"""

import numpy as np

from game.runtime.jit import jit_inline
from game.snake.state import STEP_X, STEP_Y, Direction

ONE = np.uint64(1)
LAST_BIT = np.uint64(63)


def count_words(size: int) -> int:
    return -(-size * size // 64) + 1


def _pack_mask(mask: np.ndarray) -> np.ndarray:
    """Return the bitboard of a (size, size) boolean `mask`."""
    bits = np.zeros(64 * count_words(len(mask)), bool)
    bits[: mask.size] = mask.ravel()
    return np.packbits(bits, bitorder="little").view("<u8")


def build_entry_masks(size: int) -> np.ndarray:
    """Return, for each Direction, the cells that a step can enter: all but those of one edge."""
    y, x = np.indices((size, size))
    origins = [(x - dx, y - dy) for dx, dy in zip(STEP_X, STEP_Y, strict=True)]
    return np.array([_pack_mask((x >= 0) & (x < size) & (y >= 0) & (y < size)) for x, y in origins])


@jit_inline
def set_bit(words: np.ndarray, bit: int) -> None:
    words[np.uint64(bit >> 6)] |= ONE << np.uint64(bit & 63)


@jit_inline
def has_bit(words: np.ndarray, bit: int) -> bool:
    return words[np.uint64(bit >> 6)] >> np.uint64(bit & 63) & ONE != 0


@jit_inline
def set_only_bit(words: np.ndarray, bit: int) -> None:
    """Set `bit` and clear all other bits."""
    for index in range(len(words)):
        words[index] = np.uint64(index == bit >> 6) << np.uint64(bit & 63)


@jit_inline
def count_bits(words: np.ndarray) -> int:
    bit_count = 0
    for index in range(len(words) - 1):
        word = words[index]
        while word:  # LLVM compiles this loop to one popcount instruction
            word &= word - ONE
            bit_count += 1
    return bit_count


@jit_inline
def expand_region(
    region: np.ndarray, passable: np.ndarray, entry_masks: np.ndarray, size: int
) -> bool:
    """Add one BFS layer of `passable` cells to `region`, and return whether it grew."""
    # The shift by one row is split in two, because a shift by 64 bits is undefined.
    row_shift, carry_shift = np.uint64(size - 1), np.uint64(64 - size)
    lower, word, all_added = np.uint64(0), region[0], np.uint64(0)
    for i in range(len(region) - 1):
        upper = region[i + 1]
        adjacent = (word >> ONE | upper << LAST_BIT) & entry_masks[Direction.LEFT.value, i]
        adjacent |= (word << ONE | lower >> LAST_BIT) & entry_masks[Direction.RIGHT.value, i]
        adjacent |= (word << row_shift << ONE | lower >> carry_shift) & entry_masks[
            Direction.DOWN.value, i
        ]
        adjacent |= (word >> row_shift >> ONE | upper << carry_shift) & entry_masks[
            Direction.UP.value, i
        ]
        added = adjacent & passable[i] & ~word
        region[i] = word | added
        all_added |= added
        lower, word = word, upper
    return all_added != 0
