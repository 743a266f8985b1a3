"""What the processes in a sandbox use, read from its own /proc. Few users may make control groups."""

import contextlib
import os
import re
import stat

_OWN_MEMORY = re.compile(rb"^(?:RssAnon|RssShmem|VmSwap):\s+(\d+)", re.MULTILINE)
_SHARE_OF_MEMORY = re.compile(rb"^(?:Pss_Anon|Pss_Shmem|SwapPss):\s+(\d+)", re.MULTILINE)
_FOLDERS_IN_MEMORY = ("dev", "run")


def processes(init: int) -> list[str]:
    """Their folders. `init` is the sandbox's own first process, which does not count."""
    root = f"/proc/{init}/root"
    with contextlib.suppress(OSError):
        # Until the sandbox is set up, this is still the machine's own root.
        if os.stat(f"{root}/proc").st_dev not in (os.stat("/proc").st_dev, os.stat(root).st_dev):
            return [f"{root}/proc/{name}" for name in os.listdir(f"{root}/proc") if name.isdigit() and name != "1"]
    return []


def memory(init: int, *, exact: bool) -> int:
    found = processes(init)
    used = sum(_memory_of(process, exact=exact) for process in found)
    with contextlib.suppress(OSError):
        folders = [os.statvfs(f"/proc/{init}/root/{folder}") for folder in _FOLDERS_IN_MEMORY if found]
        used += sum((folder.f_blocks - folder.f_bfree) * folder.f_frsize for folder in folders)
    return used


def _memory_of(process: str, *, exact: bool) -> int:
    for name, pattern in [("smaps_rollup", _SHARE_OF_MEMORY)] * exact + [("status", _OWN_MEMORY)]:
        with contextlib.suppress(OSError), open(f"{process}/{name}", "rb") as file:
            if sizes := pattern.findall(file.read()):
                return sum(map(int, sizes)) << 10
    return 0


def unnamed_files(init: int) -> int:
    sizes = {}
    for process in processes(init):
        with contextlib.suppress(OSError):
            for descriptor in os.listdir(f"{process}/fd"):
                with contextlib.suppress(OSError):
                    status = os.stat(f"{process}/fd/{descriptor}")
                    if stat.S_ISREG(status.st_mode) and status.st_nlink == 0:
                        sizes[status.st_dev, status.st_ino] = status.st_blocks * 512
    return sum(sizes.values())
