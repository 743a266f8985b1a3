"""The file system that a confined command sees, as arguments for bubblewrap."""

import contextlib
import os
import re
import stat
from collections.abc import Iterable
from typing import Literal

from planlog._adapters.paths import parents, within
from planlog._adapters.sandbox.port import TEMP_FOLDER, Bounds

_Access = Literal["read", "write", "private", "hidden", "devices", "processes"]
_OPTIONS = {"private": "--tmpfs", "devices": "--dev", "processes": "--proc"}
_KEPT_IN_RUN = ("/run/current-system", "/run/opengl-driver", "/run/media")
_KERNEL_SETTINGS = ("/proc/sys", "/proc/sysrq-trigger", "/sys")
"""Root may write these without any capability."""
_MOST_SHOWN_IN_TMP = 64


def mount_arguments(bounds: Bounds, mentions: Iterable[str]) -> list[str]:
    os.close(os.open(empty_file := os.path.join(bounds.scratch, "empty"), os.O_CREAT | os.O_RDONLY, 0o444))
    layout = _layout(bounds, mentions)
    arguments, last = [], []
    for path in sorted(layout, key=lambda path: path.split("/")):
        match layout[path]:
            case "write":
                arguments += ["--bind", path, path]
            case "read":
                # What only happens to be on the machine may be gone by now. What is protected must not be.
                arguments += ["--ro-bind" if path in bounds.protected else "--ro-bind-try", path, path]
            case "hidden" if os.path.isdir(path):
                arguments += ["--tmpfs", path]
                last += ["--remount-ro", path]
            case "hidden":
                arguments += ["--ro-bind", empty_file, path]
            case access:
                arguments += [_OPTIONS[access], path]
    return arguments + last


def _layout(bounds: Bounds, mentions: Iterable[str]) -> dict[str, _Access]:
    """What holds from each path downwards, until a deeper one says otherwise."""
    temp = os.path.realpath("/tmp")
    layout: dict[str, _Access] = {"/": "read"}
    if not within(temp, *bounds.writable):
        layout[temp] = "private"
        layout |= dict.fromkeys(_shown_in_temp(temp, [*bounds.writable, *mentions]), "read")
    for path in (*_KEPT_IN_RUN, os.path.realpath("/etc/resolv.conf")):
        if within(path, "/run"):
            layout[path] = "read"
    layout |= dict.fromkeys(bounds.writable, "write")
    layout |= {"/dev": "devices", "/proc": "processes", "/run": "private", TEMP_FOLDER: "private"}
    layout |= dict.fromkeys(_KERNEL_SETTINGS, "read")
    # A read-only mount does not stop a connection, and what listens on a socket acts outside the sandbox.
    sockets = [path for path in _sockets() if _access(path, layout) == "read"]
    for path in sorted([*bounds.hidden, *sockets]):
        if _access(path, layout) in ("read", "write"):
            layout[path] = "hidden"
    for path in sorted(bounds.protected):
        if os.path.exists(path) and not os.path.islink(path) and _access(path, layout) == "write":
            layout[path] = "read"
    # A mount point cannot be renamed, so this keeps each guarded path where it is.
    for path in [*bounds.protected, *bounds.hidden]:
        for folder in parents(path):
            if os.path.isdir(folder) and _access(folder, layout) == "write":
                layout[folder] = "write"
    return layout


def _access(path: str, layout: dict[str, _Access]) -> _Access:
    return next(layout[above] for above in (path, *parents(path)) if above in layout)


def _shown_in_temp(temp: str, mentions: list[str]) -> list[str]:
    """What the private /tmp shows of the real one. Each costs a mount, so in a crowded one the newest are chosen."""
    named = set(re.findall(r"/tmp/([^/\s:;'\"]+)", " ".join(mentions)))
    named.update(text.removeprefix(temp).split("/")[1] for text in mentions if text.startswith(temp + "/"))
    ages = {}
    with contextlib.suppress(OSError), os.scandir(temp) as entries:
        for entry in entries:
            with contextlib.suppress(OSError):
                if entry.is_dir(follow_symlinks=False) or entry.is_file(follow_symlinks=False):
                    ages[entry.name] = -entry.stat().st_mtime
    chosen = {*sorted(ages, key=ages.__getitem__)[:_MOST_SHOWN_IN_TMP], *(named & ages.keys())}
    return [path for name in chosen if os.access(path := os.path.join(temp, name), os.R_OK)]


def _sockets() -> set[str]:
    """The sockets on this machine that have a path."""
    try:
        with open("/proc/net/unix", "rb") as table:
            names = {os.fsdecode(line.rstrip(b"\n").split(None, 7)[-1]) for line in table if line.strip()}
    except OSError:
        return set()
    found = set()
    for name in names:
        with contextlib.suppress(OSError):
            if name.startswith("/") and stat.S_ISSOCK(os.stat(name).st_mode):
                found.add(os.path.realpath(name))
    return found
