"""Tunes glibc's allocator so that freed surfaces are returned to the operating system.

glibc raises its mmap threshold after a large block is freed. Later surfaces of varying sizes then
fragment the heap, by over 100 MB in a long session.
"""

import ctypes
import platform
import sys

_IS_GLIBC = sys.platform == "linux" and platform.libc_ver()[0] == "glibc"
_GLIBC = ctypes.CDLL(None) if _IS_GLIBC else None
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from malloc.h


def configure_allocator() -> None:
    if _GLIBC:
        _GLIBC.mallopt(_M_MMAP_THRESHOLD, 256 * 2**10)
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, 8 * 2**20)  # avoids resizing the heap on every frame


def trim_heap() -> None:
    """Release the free pages left by surfaces below the mmap threshold, such as snake tiles."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)
