"""Matrix products that skip the zeros of a wide, sparse input, such as a one-hot encoding."""

import numpy as np

from game.runtime.jit import jit

# Beyond these limits, a dense BLAS product is faster.
_MIN_COLUMN_COUNT, _MAX_DENSITY = 32, 0.25
_PROBE_ROW_COUNT = 16


def is_sparse(matrix: np.ndarray) -> bool:
    """Estimate from its first rows whether `matrix` is faster to multiply as a SparseMatrix."""
    if matrix.shape[1] < _MIN_COLUMN_COUNT:
        return False
    rows = matrix[:_PROBE_ROW_COUNT]
    return bool(np.count_nonzero(rows != 0) < _MAX_DENSITY * rows.size)


class SparseMatrix:
    """The column indices of each row's nonzero elements, beside the dense matrix."""

    def __init__(self, matrix: np.ndarray) -> None:
        self._matrix = matrix
        self._columns = np.empty(matrix.shape, np.uint32)
        self._counts = np.empty(len(matrix), np.int64)
        _find_nonzero_columns(matrix, self._columns, self._counts)

    def multiply(self, weights: np.ndarray, out: np.ndarray) -> None:
        """Write `matrix @ weights` to `out`."""
        _multiply(self._matrix, self._columns, self._counts, weights, out)

    def multiply_transposed(self, gradients: np.ndarray, out: np.ndarray) -> None:
        """Write `matrix.T @ gradients` to `out`."""
        out.fill(0)
        _accumulate_transposed(self._matrix, self._columns, self._counts, gradients, out)


@jit
def _find_nonzero_columns(matrix: np.ndarray, columns: np.ndarray, counts: np.ndarray) -> None:
    for row in range(len(matrix)):
        count = np.uint64(0)  # unsigned, so Numba omits the check for a negative index
        for column in range(matrix.shape[1]):
            columns[row, count] = column  # overwritten if zero, which avoids a branch
            count += np.uint64(matrix[row, column] != 0)
        counts[row] = count


@jit
def _multiply(
    matrix: np.ndarray,
    columns: np.ndarray,
    counts: np.ndarray,
    weights: np.ndarray,
    out: np.ndarray,
) -> None:
    for row in range(len(matrix)):
        out[row] = 0
        # Four columns per pass need a quarter of the loads and stores of `out`.
        unrolled_count = counts[row] // 4 * 4
        for i in range(0, unrolled_count, 4):
            a, b = columns[row, i], columns[row, i + 1]
            c, d = columns[row, i + 2], columns[row, i + 3]
            xa, xb, xc, xd = matrix[row, a], matrix[row, b], matrix[row, c], matrix[row, d]
            for j in range(out.shape[1]):
                partial_sum = xa * weights[a, j] + xb * weights[b, j]
                out[row, j] += partial_sum + (xc * weights[c, j] + xd * weights[d, j])
        for i in range(unrolled_count, counts[row]):
            column = columns[row, i]
            value = matrix[row, column]
            for j in range(out.shape[1]):
                out[row, j] += value * weights[column, j]


@jit
def _accumulate_transposed(
    matrix: np.ndarray,
    columns: np.ndarray,
    counts: np.ndarray,
    gradients: np.ndarray,
    out: np.ndarray,
) -> None:
    for row in range(len(matrix)):
        for i in range(counts[row]):
            column = columns[row, i]
            value = matrix[row, column]
            for j in range(out.shape[1]):
                out[column, j] += value * gradients[row, j]
