"""What the processes in a sandbox use, read from its own /proc. Few users may make control groups."""

import contextlib
import os
import re
import stat

from planlog._adapters.sandbox.port import Usage

_OWN_MEMORY = re.compile(rb"^(?:RssAnon|RssShmem|VmSwap):\s+(\d+)", re.MULTILINE)
_SHARE_OF_MEMORY = re.compile(rb"^(?:Pss_Anon|Pss_Shmem|SwapPss):\s+(\d+)", re.MULTILINE)
_FOLDERS_IN_MEMORY = ("dev", "run")


def usage_in(init: int, *, exact: bool) -> Usage:
    root = f"/proc/{init}/root"
    try:
        # Until the sandbox is set up, this is still the machine's own root.
        if os.stat(f"{root}/proc").st_dev in (os.stat("/proc").st_dev, os.stat(root).st_dev):
            return Usage()
        processes = [f"{root}/proc/{name}" for name in os.listdir(f"{root}/proc") if name.isdigit() and name != "1"]
        folders = [os.statvfs(f"{root}/{folder}") for folder in _FOLDERS_IN_MEMORY]
    except OSError:
        return Usage()
    memory = sum((folder.f_blocks - folder.f_bfree) * folder.f_frsize for folder in folders)
    memory += sum(_memory(process, exact=exact) for process in processes)
    return Usage(len(processes), memory, _unnamed_files(processes) if exact else 0)


def _memory(process: str, *, exact: bool) -> int:
    for name, pattern in [("smaps_rollup", _SHARE_OF_MEMORY)] * exact + [("status", _OWN_MEMORY)]:
        with contextlib.suppress(OSError), open(f"{process}/{name}", "rb") as file:
            if sizes := pattern.findall(file.read()):
                return sum(map(int, sizes)) << 10
    return 0


def _unnamed_files(processes: list[str]) -> int:
    sizes = {}
    for process in processes:
        with contextlib.suppress(OSError):
            for descriptor in os.listdir(f"{process}/fd"):
                with contextlib.suppress(OSError):
                    status = os.stat(f"{process}/fd/{descriptor}")
                    if stat.S_ISREG(status.st_mode) and status.st_nlink == 0:
                        sizes[status.st_dev, status.st_ino] = status.st_blocks * 512
    return sum(sizes.values())
