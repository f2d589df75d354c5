"""Memory configuration and measurement for processes that host a WindowDriver."""

import os
from pathlib import Path

import arena
from game.ui.memory import configure_allocator
from game.ui.pauses import shorten_pauses


def configure_memory_like_arena() -> None:
    """Apply the garbage collector and allocator settings of the `arena` command."""
    arena._configure_runtime()
    configure_allocator()
    shorten_pauses()


def get_resident_megabytes() -> float:
    page_count = int(Path("/proc/self/statm").read_text().split()[1])
    return page_count * os.sysconf("SC_PAGE_SIZE") / 1e6
