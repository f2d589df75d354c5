"""Reads records from the raw pages of an SQLite file, without its header, schema or b-tree links.

Python's sqlite3 module does not expose SQLite's recovery extension. The layout is specified at
https://www.sqlite.org/fileformat.html.
"""

import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

type Record = tuple[int | None, tuple[Any, ...]]  # the rowid (None in an index), and the values

_MAGIC = b"SQLite format 3\0"
_DEFAULT_PAGE_SIZE = 4096
_INDEX_INTERIOR, _INDEX_LEAF, _TABLE_LEAF = 2, 10, 13
_INTEGER_SIZES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8}
_CONSTANTS = {0: None, 8: 0, 9: 1}
_FLOAT, _FIRST_BLOB = 7, 12


def read_user_version(content: bytes) -> int:
    """Return the header's `user_version`, or 0 if the header is corrupt."""
    return _read_uint(content, 60) if content.startswith(_MAGIC) else 0


def read_records(content: bytes) -> Iterator[Record]:
    """Yield each decodable table row and index entry outside page 1, which holds the schema."""
    pages = _split_pages(content)
    free_pages = _find_free_pages(pages) if content.startswith(_MAGIC) else set()
    for number, page in pages.items():
        has_records = page[0] in (_INDEX_INTERIOR, _INDEX_LEAF, _TABLE_LEAF)
        if number == 1 or number in free_pages or not has_records:
            continue
        first_pointer = 12 if page[0] == _INDEX_INTERIOR else 8
        end = min(first_pointer + 2 * _read_uint(page, 3, 2), len(page))
        for pointer in range(first_pointer, end, 2):
            with suppress(ValueError, LookupError, struct.error):  # this cell is corrupt
                yield _read_cell(pages, page, _read_uint(page, pointer, 2))


def _split_pages(content: bytes) -> dict[int, bytes]:
    page_size = _read_uint(content, 16, 2)
    if not content.startswith(_MAGIC) or page_size < 512 or page_size.bit_count() != 1:
        page_size = _DEFAULT_PAGE_SIZE
    offsets = range(0, len(content), page_size)
    return {number: content[start : start + page_size] for number, start in enumerate(offsets, 1)}


def _find_free_pages(pages: dict[int, bytes]) -> set[int]:
    """Return the freelist's page numbers. These pages may hold stale copies of rows."""
    free_pages: set[int] = set()
    number = _read_uint(pages[1], 32)
    while number in pages and number not in free_pages:
        trunk = pages[number]
        next_number, leaf_count = _read_uint(trunk, 0), _read_uint(trunk, 4)
        if trunk[0] or 8 + 4 * leaf_count > len(trunk):  # not a freelist trunk page
            break
        free_pages |= {number, *(_read_uint(trunk, 8 + 4 * i) for i in range(leaf_count))}
        number = next_number
    return free_pages


def _read_cell(pages: dict[int, bytes], page: bytes, offset: int) -> Record:
    page_size, rowid = len(pages[1]), None
    payload_size, offset = _read_varint(page, offset + 4 * (page[0] == _INDEX_INTERIOR))
    if payload_size > page_size * len(pages):
        raise ValueError(f"payload size {payload_size} exceeds the file size")
    max_local = (page_size - 12) * 64 // 255 - 23
    if page[0] == _TABLE_LEAF:
        rowid, offset = _read_varint(page, offset)
        max_local = page_size - 35
    local_size = payload_size
    if payload_size > max_local:
        min_local = (page_size - 12) * 32 // 255 - 23
        local_size = min_local + (payload_size - min_local) % (page_size - 4)
        local_size = local_size if local_size <= max_local else min_local
    payload = bytearray(page[offset : offset + local_size])
    overflow_number = _read_uint(page, offset + local_size)
    for _ in range(local_size, payload_size, page_size - 4):
        payload += pages[overflow_number][4:]
        overflow_number = _read_uint(pages[overflow_number], 0)
    if len(payload) < payload_size:
        raise ValueError(f"payload is truncated at {len(payload)} of {payload_size} bytes")
    return rowid, _decode_record(bytes(payload[:payload_size]))


def _decode_record(payload: bytes) -> tuple[Any, ...]:
    header_size, header_offset = _read_varint(payload, 0)
    offset = header_size
    values: list[Any] = []
    while header_offset < header_size:
        serial_type, header_offset = _read_varint(payload, header_offset)
        if serial_type >= _FIRST_BLOB:
            size, is_text = divmod(serial_type - _FIRST_BLOB, 2)
            field = payload[offset : offset + size]
            values.append(field.decode() if is_text else field)
        elif serial_type == _FLOAT:
            size = 8
            values.append(struct.unpack_from(">d", payload, offset)[0])
        elif size := _INTEGER_SIZES.get(serial_type, 0):
            values.append(int.from_bytes(payload[offset : offset + size], signed=True))
        else:
            values.append(_CONSTANTS[serial_type])
        offset += size
    if offset != len(payload):
        raise ValueError(f"record ends at byte {offset} of {len(payload)}")
    return tuple(values)


def _read_varint(content: bytes, offset: int) -> tuple[int, int]:
    """Return the value at `offset` and the offset after it."""
    value = 0
    for index in range(offset, offset + 8):
        value = value << 7 | content[index] & 0x7F
        if content[index] < 0x80:
            return value, index + 1
    return value << 8 | content[offset + 8], offset + 9


def _read_uint(content: bytes, offset: int, size: int = 4) -> int:
    return int.from_bytes(content[offset : offset + size])
