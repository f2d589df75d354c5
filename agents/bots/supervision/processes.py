"""Finds and kills the processes that a bot starts, including those that outlive their parent.

An orphan is found by any of three properties, since each platform lacks one: an inherited
environment variable, the host's session on POSIX, and adoption by the worker on Linux.
"""

import ctypes
import os
import sys
import time
from collections.abc import Callable, Container, Iterable
from contextlib import suppress

import psutil

OWNER_VARIABLE = "ARENA_PROCESS_OWNER"  # a worker's unique id, with a suffix within a host
_HOST_SUFFIX = "/host"
_PR_SET_CHILD_SUBREAPER = 36  # from linux/prctl.h
_KILL_TIMEOUT_SECONDS = 10


def adopt_orphans() -> None:
    """On Linux, make this process the parent of its orphaned descendants."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def mark_as_host() -> None:
    """Make this process's future descendants identifiable."""
    os.environ[OWNER_VARIABLE] += _HOST_SUFFIX
    if sys.platform != "win32":
        os.setsid()


def list_descendants(pid: int) -> list[psutil.Process]:
    try:
        return psutil.Process(pid).children(recursive=True)
    except psutil.NoSuchProcess:
        return []


def list_bot_children(host_pid: int) -> list[psutil.Process]:
    """Return the host's descendants and, on Linux, the orphans that this worker has adopted."""
    if sys.platform != "linux":
        return list_descendants(host_pid)
    # An env may have started processes too. Those are in the worker's session.
    ignored_sessions = (os.getsid(0), None)
    return [
        process
        for process in list_descendants(os.getpid())
        if process.pid != host_pid and _get_session_id(process) not in ignored_sessions
    ]


def kill_bot_children(host_pid: int, known_children: Container[psutil.Process]) -> None:
    """Kill every process that the host has started. Call this in the worker."""
    owner = os.environ[OWNER_VARIABLE] + _HOST_SUFFIX

    def is_bot_child(process: psutil.Process) -> bool:
        is_member = _get_session_id(process) == host_pid or _get_owner(process) == owner
        return (is_member or process in known_children) and process.pid != host_pid

    _kill_all(lambda: [*list_bot_children(host_pid), *filter(is_bot_child, psutil.process_iter())])


def kill_worker_children(worker_pid: int, worker_id: str) -> None:
    """Kill every process that a worker or its hosts have started, even if the worker has exited."""

    def find_processes() -> list[psutil.Process]:
        owned_processes = [
            process
            for process in psutil.process_iter()
            if _get_owner(process).startswith(worker_id)
            and process.pid not in (worker_pid, os.getppid())
        ]
        parent_pids = [worker_pid, *(process.pid for process in owned_processes)]
        return owned_processes + [child for pid in parent_pids for child in list_descendants(pid)]

    _kill_all(find_processes)


def _kill_all(find_processes: Callable[[], Iterable[psutil.Process]]) -> None:
    """Kill until no live process is found, because one may start another before it is killed."""
    deadline, has_live_process = time.monotonic() + _KILL_TIMEOUT_SECONDS, True
    while has_live_process and time.monotonic() < deadline:
        has_live_process = False
        for process in find_processes():
            with suppress(psutil.Error):
                has_live_process |= process.status() != psutil.STATUS_ZOMBIE
                process.kill()
                process.wait(timeout=0)  # reaps an adopted process that has exited


def _get_owner(process: psutil.Process) -> str:
    try:
        return process.environ().get(OWNER_VARIABLE, "")
    except psutil.Error, OSError:  # it has exited, or is another user's
        return ""


def _get_session_id(process: psutil.Process) -> int | None:
    if sys.platform != "win32":
        with suppress(OSError):
            return os.getsid(process.pid)
    return None
