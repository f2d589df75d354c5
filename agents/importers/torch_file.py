"""Reads the tensors of a `torch.save` file, without torch and without running any of its code.

The file is a zip of raw storages and one pickle. A pickle can call any global that it names, so
the unpickler allows only the few globals that a state dict uses.
"""

import io
import pickle
import pickletools
from collections import OrderedDict
from typing import Any
from zipfile import ZipFile

import numpy as np

from agents.specs.spaces import count_elements

MAX_BYTES = 200_000_000
_MAX_PICKLE_BYTES = 1_000_000
_STORAGE_DTYPES = {
    "FloatStorage": "<f4",
    "DoubleStorage": "<f8",
    "LongStorage": "<i8",
    "BoolStorage": "?",
}


class ForbiddenGlobalError(Exception):
    """The pickle names a global that is not allowed. The argument is its qualified name."""


def read_member(archive: ZipFile, name: str, max_bytes: int = MAX_BYTES) -> bytes:
    with archive.open(name) as member:
        content = member.read(max_bytes + 1)
    if len(content) > max_bytes:
        raise OverflowError(name)
    return content


def read_tensors(content: bytes) -> dict[str, np.ndarray]:
    with ZipFile(io.BytesIO(content)) as archive:
        tensors = dict(_RestrictedUnpickler(archive).load())
    if not all(isinstance(tensor, np.ndarray) for tensor in tensors.values()):
        raise TypeError("content is not a state dict")
    return tensors


def validate_memo_indices(pickle_bytes: bytes) -> None:
    """Raise ValueError for a large index, because an unpickler allocates its memo up to it."""
    for opcode, argument, _ in pickletools.genops(pickle_bytes):
        if opcode.name.endswith("PUT") and int(argument or 0) > len(pickle_bytes):
            raise ValueError(f"memo index {argument} is out of range")


class _RestrictedUnpickler(pickle.Unpickler):
    def __init__(self, archive: ZipFile) -> None:
        (pickle_name,) = (name for name in archive.namelist() if name.endswith("/data.pkl"))
        pickle_bytes = read_member(archive, pickle_name, _MAX_PICKLE_BYTES)
        validate_memo_indices(pickle_bytes)
        super().__init__(io.BytesIO(pickle_bytes))
        self._archive = archive
        self._directory = pickle_name.removesuffix("data.pkl")
        self._remaining_bytes = MAX_BYTES

    def find_class(self, module: str, name: str) -> Any:
        match module, name:
            case "collections", "OrderedDict":
                return OrderedDict
            case "torch", _ if name in _STORAGE_DTYPES:
                return name
            case "torch._utils", "_rebuild_tensor_v2":
                return lambda *arguments: _rebuild_tensor(*arguments[:4])
        raise ForbiddenGlobalError(f"{module}.{name}")

    def persistent_load(self, persistent_id: Any) -> np.ndarray:
        _, storage_type, key, *_ = persistent_id
        content = read_member(self._archive, f"{self._directory}data/{key}", self._remaining_bytes)
        self._remaining_bytes -= len(content)
        return np.frombuffer(content, _STORAGE_DTYPES[storage_type])


def _rebuild_tensor(storage: np.ndarray, offset: int, shape: tuple, strides: tuple) -> np.ndarray:
    if count_elements(shape) > len(storage):
        raise ValueError(f"shape {shape} exceeds a storage of length {len(storage)}")
    # NumPy rejects an offset or strides that exceed the buffer.
    size = storage.itemsize
    return np.ndarray(shape, storage.dtype, storage, size * offset, [size * n for n in strides])
