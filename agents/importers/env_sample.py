"""Tests a pair of observations against the regularities of an env's random episodes."""

from collections.abc import Sequence

import numpy as np

_RESET_MARGIN = 0.5  # as a fraction of the sampled range of initial values
_MAX_STEP_RATIO = 3  # a trained policy can change a feature faster than a random one
_MIN_CLIP = 5  # normalization's `clip_obs` can equal a value of the env by coincidence
_TOLERANCE = 1e-5
_MAX_FITTED_FEATURE_COUNT = 32


class EnvSample:
    """Observations are flat, and `row` is the one that is said to follow `previous`.

    A trained policy reaches states that the sample lacks, so an unseen value alone is no evidence.
    """

    def __init__(self, episodes: Sequence[np.ndarray]) -> None:
        episodes = [rows.reshape(len(rows), -1).astype(float) for rows in episodes]
        self._initial_rows = np.array([rows[0] for rows in episodes])
        self._rows = rows = np.concatenate(episodes)
        self._previous_rows = np.concatenate([episode[:-1] for episode in episodes])
        self._changes = np.concatenate([np.diff(episode, axis=0) for episode in episodes])
        self._is_cosine = _is_on_unit_circle(rows).all(axis=0) & (rows[:, 1:] % 1).any(axis=0)

    def is_initial(self, row: np.ndarray) -> bool:
        """Return whether `row` may be the observation of a reset."""
        low, high = self._initial_rows.min(axis=0), self._initial_rows.max(axis=0)
        margin = _RESET_MARGIN * (high - low)
        return bool(np.all((low - margin <= row) & (row <= high + margin)))

    def has_exact_values(self, row: np.ndarray, previous: np.ndarray) -> bool:
        """Return whether `row` matches the sample more exactly than a standardized one could."""
        # Standardization maps a constant feature to 0, which is a match only if it is a new value.
        can_match = (np.abs(row) < _MIN_CLIP) & ((row != 0) | ((previous != 0) & self._is_varying))
        return bool(
            (((self._rows == row).any(axis=0) | (row % 1 == 0)) & can_match).any()
            or (self._is_cosine & _is_on_unit_circle(row)).any()
        )

    def has_foreign_values(self, row: np.ndarray, previous: np.ndarray) -> bool:
        """Return whether `row` leaves the integers, or the unit circle, that the env keeps to."""
        is_integer = (self._rows % 1 == 0).all(axis=0) & (previous % 1 == 0) & self._is_varying
        return bool(
            not is_integral(row[is_integer & (previous != 0)])
            or np.count_nonzero(row[is_integer] % 1) > max(1, is_integer.sum() / 2)
            or (self._is_cosine & _is_on_unit_circle(previous) & ~_is_on_unit_circle(row)).any()
        )

    def has_jump(self, row: np.ndarray, previous: np.ndarray) -> bool:
        """Return whether features change far more than the sampled steps allow."""
        changes, change = self._changes, row - previous
        if not len(changes):
            return False
        limits = _MAX_STEP_RATIO * np.abs(changes).max(axis=0)
        is_jump = np.abs(change) > limits
        if len(row) <= _MAX_FITTED_FEATURE_COUNT < len(changes) / 2:
            # Some changes are linear in the previous observation, as a position's is in a speed.
            inputs = np.column_stack([self._previous_rows, np.ones(len(changes))])
            weights = np.linalg.lstsq(inputs, changes)[0]
            is_linear = (np.abs(inputs @ weights - changes) < _TOLERANCE).all(axis=0) & (limits > 0)
            is_predicted = np.abs(np.append(previous, 1) @ weights - change) < 10 * _TOLERANCE
            if (is_linear & is_predicted).any():
                return False
            is_jump |= is_linear
        is_continuous = (changes != 0).mean(axis=0) > 0.9
        ranges = np.ptp(self._rows, axis=0)
        if (is_continuous & (np.abs(change) > np.maximum(10 * limits, 3 * ranges))).any():
            return True  # unlike an angle's wraparound, this also far exceeds the feature's range
        return bool(is_jump[limits > 0].sum() >= max(2, np.count_nonzero(limits) / 3))

    @property
    def _is_varying(self) -> np.ndarray:
        return np.ptp(self._rows, axis=0) > 0


def is_integral(values: np.ndarray) -> bool:
    return np.array_equal(values, values.round())


def _is_on_unit_circle(rows: np.ndarray) -> np.ndarray:
    """Return whether each feature and the next are the cosine and sine of one angle."""
    return np.abs(np.hypot(rows[..., :-1], rows[..., 1:]) - 1) < _TOLERANCE
