"""Watching a command for what it may use of memory, processes and disk."""

import os
import shutil
import time
from collections.abc import Sequence

import psutil

from planlog._adapters.sandbox.port import Launch
from planlog._adapters.sandbox.scratch import entries_under
from planlog._core.ports import Limits, Roots
from planlog._core.problems import Problem
from planlog._core.text import byte_size

DRAFT_PROCESSES = 4096
DRAFT_DISK = 100 * 10**9
_SHORTEST_REST = 0.02
_REST_FOR_WORK = 10
"""Looking may take a tenth of the time."""
_FREED_BY_OTHERS = 10**9
"""The disk's free space says when files are worth counting, but others may make this much room meanwhile."""


def limits_of(roots: Roots) -> Limits:
    if roots.draft is None:
        return roots.limits
    memory, processes, disk = roots.limits
    return Limits(
        memory or psutil.virtual_memory().total * 3 // 4,
        processes or DRAFT_PROCESSES,
        disk or max(1, min(DRAFT_DISK, shutil.disk_usage(roots.root).free * 9 // 10)),
    )


class Gauge:
    """`folders` are those on disk in which the command may write."""

    def __init__(self, limits: Limits, folders: Sequence[str], stamp: str) -> None:
        self._limits, self._folders = limits, folders
        self._due = self._files_due = 0.0
        if limits.disk:
            # The file system's clock is coarser than ours.
            os.utime(stamp)
            self._started, self._free = os.stat(stamp).st_ctime_ns, self._free_space()

    def exceeded(self, launch: Launch, *, last: bool = False) -> Problem | None:
        """Cheap enough to ask at any rate."""
        now, (memory, processes, disk) = time.monotonic(), self._limits
        if (memory or processes) and not last and now >= self._due:
            usage = launch.usage(exact=False)
            if processes and usage.processes > processes:
                return _problem(f"had more than {processes:,} processes", f"--max-processes {2 * processes}")
            if memory and usage.memory > memory and launch.usage(exact=True).memory > memory:
                return _problem(f"used more than {byte_size(memory)} of memory", f"--max-memory {_twice(memory)}")
            self._due = _after_a_rest(now)
        if disk and (last or now >= self._files_due):
            now = time.monotonic()
            if self._free - self._free_space() + _FREED_BY_OTHERS > disk:
                unnamed = 0 if last else launch.usage(exact=True).unnamed_files
                if self._written() + unnamed > disk:
                    return _problem(f"wrote more than {byte_size(disk)} to disk", f"--max-disk {_twice(disk)}")
            self._files_due = _after_a_rest(now)
        return None

    def _free_space(self) -> int:
        by_device = {os.stat(folder).st_dev: folder for folder in self._folders if os.path.exists(folder)}
        return sum(shutil.disk_usage(folder).free for folder in by_device.values())

    def _written(self) -> int:
        found = (status for folder in self._folders for _, status in entries_under(folder))
        new = {
            (status.st_dev, status.st_ino): status.st_blocks for status in found if status.st_ctime_ns > self._started
        }
        return sum(new.values()) * 512


def _after_a_rest(began: float) -> float:
    return began + max(_SHORTEST_REST, (time.monotonic() - began) * _REST_FOR_WORK)


def _twice(size: int) -> str:
    unit, letter = (10**9, "G") if size >= 10**9 else (10**6, "M")
    return f"{-(-2 * size // unit)}{letter}"


def _problem(excess: str, flag: str) -> Problem:
    """Its message follows the name of the program."""
    return Problem("limit_exceeded", excess, f"What it changed stays. If it needs that much, the host can give {flag}.")
