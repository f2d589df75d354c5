"""Samples the time and memory that a bot's processes use."""

import sys
import time
from collections.abc import Callable, Hashable
from contextlib import suppress

import psutil

from agents.bots.supervision.processes import list_bot_children

SAMPLE_INTERVAL_SECONDS = 0.02
# A scan for children reads every process of the computer, so its cost limits its frequency.
_MIN_SCAN_INTERVAL_SECONDS, _MAX_SCAN_CPU_FRACTION = 0.25, 0.02
_CPU_TIME_RESOLUTION_SECONDS = 0.02
# Only Linux reports whether a thread is asleep or is waiting for a core. Elsewhere, an interval
# without CPU time could be either, so it counts for this fraction of its length.
_UNKNOWN_STATE_WEIGHT = 0.1
_RUNNABLE_STATUSES = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)


class UsageMeter:
    """Measures a move's CPU time and sleep, but not its wait for a core, which depends on load."""

    def __init__(self, host_pid: int) -> None:
        self.children: list[psutil.Process] = []  # as of the last scan
        self._host = psutil.Process(host_pid)
        self._sample_time = time.monotonic()
        self._next_scan_time = self._sample_time + _MIN_SCAN_INTERVAL_SECONDS
        self._move_id: Hashable = None
        self._move_seconds = 0.0
        self._cpu_seconds: dict[int, float] = {}  # by pid

    @property
    def is_sample_due(self) -> bool:
        return time.monotonic() - self._sample_time >= SAMPLE_INTERVAL_SECONDS

    def sample_move_seconds(self, move_id: Hashable) -> float:
        """Return a lower bound on the time used since `move_id` last changed."""
        now = time.monotonic()
        # The cap excludes time during which this process was suspended too.
        interval = min(now - self._sample_time, 5 * SAMPLE_INTERVAL_SECONDS)
        if now >= self._next_scan_time:
            self._scan_children()
        cpu_increase = self._read_cpu_increase()
        if move_id != self._move_id:
            self._move_seconds = 0.0
        elif cpu_increase > 0:
            self._move_seconds += cpu_increase
        elif sys.platform != "linux":
            self._move_seconds += interval * _UNKNOWN_STATE_WEIGHT
        elif not self._sum_values(_count_runnable_threads):
            self._move_seconds += interval
        self._move_id, self._sample_time = move_id, now
        return self._move_seconds - _CPU_TIME_RESOLUTION_SECONDS

    def exceeds_memory(self, max_bytes: int) -> bool:
        byte_count = self._sum_values(lambda process: process.memory_info().rss)
        if byte_count > max_bytes and sys.platform == "linux":
            # RSS counts the pages that forked processes share once for each. USS is slow to read.
            byte_count = self._sum_values(lambda process: process.memory_full_info().uss)
        return byte_count > max_bytes

    def _scan_children(self) -> None:
        start_time = time.process_time()
        self.children = list_bot_children(self._host.pid)
        interval = (time.process_time() - start_time) / _MAX_SCAN_CPU_FRACTION
        self._next_scan_time = time.monotonic() + max(interval, _MIN_SCAN_INTERVAL_SECONDS)

    def _read_cpu_increase(self) -> float:
        """Return the CPU time since the last sample, of the processes that were in it."""
        previous_seconds, self._cpu_seconds = self._cpu_seconds, {}

        def read_increase(process: psutil.Process) -> float:
            seconds = self._cpu_seconds[process.pid] = sum(process.cpu_times()[:2])
            return seconds - previous_seconds.get(process.pid, seconds)

        return self._sum_values(read_increase)

    def _sum_values(self, read_value: Callable[[psutil.Process], float]) -> float:
        total = 0.0
        for process in (self._host, *self.children):
            with suppress(psutil.Error):  # it has exited
                total += read_value(process)
        return total


def _count_runnable_threads(process: psutil.Process) -> int:
    statuses = (psutil.Process(thread.id).status() for thread in process.threads())
    return sum(status in _RUNNABLE_STATUSES for status in statuses)
