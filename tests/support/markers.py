"""Pytest markers for optional dependencies."""

from importlib.util import find_spec

import pytest

requires_pettingzoo = pytest.mark.skipif(not find_spec("pettingzoo"), reason="requires PettingZoo")
requires_onnxruntime = pytest.mark.skipif(
    not find_spec("onnxruntime"), reason="requires onnxruntime"
)
