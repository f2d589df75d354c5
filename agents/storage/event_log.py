"""Reads scalars from TensorBoard's event files, which hold the only curve of a 0.1.0 run.

TensorBoard is an optional dependency. An event file is a sequence of TFRecords, each of which holds
an `Event` protocol buffer.
"""

import operator
import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

_HEADER_SIZE, _CHECKSUM_SIZE = 12, 4  # of a TFRecord; the header starts with a 64-bit length
# Field numbers in event.proto, summary.proto and tensor.proto.
_EVENT_TIME, _EVENT_STEP, _EVENT_SUMMARY = 1, 2, 5
_SUMMARY_VALUE, _VALUE_TAG, _VALUE_TENSOR, _TENSOR_FLOATS = 1, 1, 8, 5
_VARINT, _LENGTH_DELIMITED = 0, 2  # wire types
_SIZE_BY_WIRE_TYPE = {1: 8, 5: 4}


class ScalarEvent(NamedTuple):
    step_count: int
    elapsed_seconds: float  # wall-clock time, excluding the time between files
    value: float


def read_scalars(log_directory: Path, tag: str) -> list[ScalarEvent]:
    """Return the values of `tag` in the order of writing. A file is read up to any damage."""
    scalars: list[ScalarEvent] = []
    for path in sorted(log_directory.glob("events.out.tfevents.*")):
        time_origin = None
        with suppress(OSError, LookupError, TypeError, struct.error):
            for event in map(_parse_message, _split_records(path.read_bytes())):
                (timestamp,) = struct.unpack("<d", event[_EVENT_TIME])
                if time_origin is None:
                    time_origin = timestamp - (scalars[-1].elapsed_seconds if scalars else 0)
                summary = _parse_message(event.get(_EVENT_SUMMARY, b""))
                value = _parse_message(summary.get(_SUMMARY_VALUE, b""))
                if value.get(_VALUE_TAG) == tag.encode():
                    tensor = _parse_message(value[_VALUE_TENSOR])
                    (number,) = struct.unpack("<f", tensor[_TENSOR_FLOATS])
                    step_count = operator.index(event.get(_EVENT_STEP, 0))
                    scalars.append(ScalarEvent(step_count, timestamp - time_origin, number))
    return scalars


def _split_records(data: bytes) -> Iterator[bytes]:
    offset = 0
    while offset < len(data):
        (length,) = struct.unpack_from("<Q", data, offset)
        start = offset + _HEADER_SIZE
        yield data[start : start + length]
        offset = start + length + _CHECKSUM_SIZE


def _parse_message(data: bytes) -> dict[int, Any]:
    """Return each field by its number: an int if it is a varint, and otherwise bytes."""
    fields: dict[int, Any] = {}
    offset = 0
    while offset < len(data):
        key, offset = _read_varint(data, offset)
        number, wire_type = divmod(key, 8)
        if wire_type == _VARINT:
            fields[number], offset = _read_varint(data, offset)
            continue
        if wire_type == _LENGTH_DELIMITED:
            size, offset = _read_varint(data, offset)
        else:
            size = _SIZE_BY_WIRE_TYPE[wire_type]
        fields[number], offset = data[offset : offset + size], offset + size
    return fields


def _read_varint(data: bytes, offset: int) -> tuple[int, int]:
    """Return the value at `offset`, and the offset that follows it."""
    value = 0
    for index in range(10):
        value |= (data[offset + index] & 0x7F) << 7 * index
        if data[offset + index] < 0x80:
            break
    return value, offset + index + 1
