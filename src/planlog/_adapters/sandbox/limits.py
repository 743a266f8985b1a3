"""Watching a command for what it may use of memory, processes and disk."""

import os
import shutil
import time
from collections.abc import Sequence

import psutil

from planlog._adapters.folders import entries_under
from planlog._adapters.sandbox.port import Launch
from planlog._core.ports import Limits, Roots
from planlog._core.problems import Problem
from planlog._core.text import byte_size

DRAFT_PROCESSES = 4096
DRAFT_DISK = 100 * 10**9
_SHORTEST_REST = 0.02
_LONGEST_REST = 0.5
_REST_FOR_WORK = 10
"""Looking may take a tenth of the time."""
_FREED_BY_OTHERS = 10**9
"""Others may make this much room on the disk while a command fills it."""
_NEARLY_FULL = "What it wrote stays, and the disk is nearly full. Delete that, or make room in another way."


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
        self._due = self._memory_due = self._files_due = 0.0
        self._alarming = 0
        if limits.disk:
            # The file system's clock is coarser than ours.
            os.utime(stamp)
            self._started, self._free_at_first = os.stat(stamp).st_ctime_ns, self._free_space()

    def exceeded(self, launch: Launch, *, last: bool = False) -> Problem | None:
        """Cheap enough to ask at any rate."""
        if not last and time.monotonic() < self._due:
            return None
        self._due = time.monotonic() + _SHORTEST_REST
        return (None if last else self._of_processes(launch) or self._of_memory(launch)) or self._of_disk(launch, last)

    def _of_processes(self, launch: Launch) -> Problem | None:
        if (most := self._limits.processes) and launch.processes() > most:
            return _problem(f"had more than {most:,} processes", f"--max-processes {2 * most}")
        return None

    def _of_memory(self, launch: Launch) -> Problem | None:
        most, began = self._limits.memory, time.monotonic()
        if not most or began < self._memory_due:
            return None
        if launch.memory(exact=False) > most and launch.memory(exact=True) > most:
            return _problem(f"used more than {byte_size(most)} of memory", f"--max-memory {_twice(most)}")
        self._memory_due = min(_after_a_rest(began), time.monotonic() + _LONGEST_REST)
        return None

    def _of_disk(self, launch: Launch, last: bool) -> Problem | None:
        """Counting files is slow, so the disk's free space says when it is worth it, and when it cannot wait."""
        most, began = self._limits.disk, time.monotonic()
        if not most or self._free_at_first - (free := self._free_space()) + _FREED_BY_OTHERS <= most:
            return None
        if last or began >= self._files_due or free < self._alarming:
            written = self._written() + (0 if last else launch.unnamed_files())
            if written > most:
                problem = _problem(f"wrote more than {byte_size(most)} to disk", f"--max-disk {_twice(most)}")
                return problem if 2 * most < self._free_at_first else problem._replace(hint=_NEARLY_FULL)
            self._files_due, self._alarming = _after_a_rest(began), free - (most - written)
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
    return began + (time.monotonic() - began) * _REST_FOR_WORK


def _twice(size: int) -> str:
    unit, letter = (10**9, "G") if size >= 10**9 else (10**6, "M")
    return f"{-(-2 * size // unit)}{letter}"


def _problem(excess: str, flag: str) -> Problem:
    """Its message follows the name of the program."""
    return Problem("limit_exceeded", excess, f"What it changed stays. If it needs that much, the host can give {flag}.")
