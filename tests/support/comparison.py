"""Prepares env results for `np.testing.assert_equal`."""

import numpy as np


def convert_to_lists(value):
    """Recursively convert tuples and object arrays in `value` to lists."""
    if isinstance(value, dict):
        return {key: convert_to_lists(item) for key, item in value.items()}
    if isinstance(value, tuple) or getattr(value, "dtype", None) is np.dtype(object):
        return [convert_to_lists(item) for item in value]
    return value
