"""The file system that a confined command sees, as arguments for bubblewrap."""

import contextlib
import hashlib
import os
import re
import stat
from collections.abc import Collection, Iterable
from typing import Literal, NamedTuple

from planlog._adapters.paths import parents, within
from planlog._adapters.sandbox.port import TEMP_FOLDER, Bounds
from planlog._adapters.sandbox.warming import warm
from planlog._disk import put_unsynced

_KEPT_IN_RUN = ("/run/current-system", "/run/opengl-driver", "/run/media")
_KERNEL_SETTINGS = ("/proc/sys", "/proc/sysrq-trigger", "/sys")
"""Root may write these without any capability."""
_MOST_SHOWN_IN_TMP = 64
_MOST_REBUILT = 256


class _Mount(NamedTuple):
    access: Literal["read", "write", "cache", "private", "frame", "nothing"]
    """A `frame` is a folder in memory that holds other mounts, and is read-only once it does."""
    words: tuple[str, ...]
    """Those that come before the path."""
    upper: str | None = None
    """The folder on disk that commands have written there, unless it is one of the user's."""
    overlaid: bool = False


_MEMORY = _Mount("private", ("--tmpfs",))
_FRAME = _Mount("frame", ("--tmpfs",))


class Layout:
    """What holds from each path downwards, until a deeper one says otherwise."""

    def __init__(self, bounds: Bounds, mentions: Iterable[str], unlayered: Collection[str]) -> None:
        """`unlayered` has the folders that must do without an overlay."""
        self._bounds = bounds
        self._mounts = {"/": _reading("/")}
        self._add_temp(list(mentions))
        for path in (*_KEPT_IN_RUN, os.path.realpath("/etc/resolv.conf")):
            if within(path, "/run"):
                self._mounts[path] = _reading(path)
        self._add_caches(unlayered)
        self._add_writable(unlayered)
        self._mounts |= {"/dev": _Mount("private", ("--dev",)), "/proc": _Mount("private", ("--proc",))}
        self._mounts |= {"/run": _MEMORY, TEMP_FOLDER: _private(f"{bounds.temp}/own")}
        self._mounts |= {path: _reading(path) for path in _KERNEL_SETTINGS}
        self._hide()
        self._protect()
        self._mounts |= {at: _reading(real) for at, real in bounds.borrowed.items()}

    @property
    def overlaid(self) -> list[str]:
        return [path for path, mount in self._mounts.items() if mount.overlaid]

    def arguments(self) -> list[str]:
        ordered = sorted(self._mounts.items(), key=lambda item: item[0].split("/"))
        frames = [word for path, mount in ordered if mount.access == "frame" for word in ("--remount-ro", path)]
        return [word for path, mount in ordered for word in (*mount.words, path)] + frames

    def mount_points(self) -> dict[str, str]:
        """Clear the way to each mount in a folder that commands write, and give the points that are missing there.

        bubblewrap would follow a link that an earlier command has left, and would leave its own points behind.
        """
        missing = {}
        for path, mount in self._mounts.items():
            top = next((above for above in parents(path) if above in self._mounts), "/")
            if upper := self._mounts[top].upper:
                is_file = "bind" in mount.words[0] and not os.path.isdir(mount.words[1])
                for step in [*reversed([above for above in parents(path) if len(above) > len(top)]), path]:
                    entry, kind = upper + step.removeprefix(top), "file" if is_file and step == path else "folder"
                    if os.path.islink(entry) or (kind == "folder" and _is_other_than_folder(entry)):
                        os.unlink(entry)
                    if not os.path.lexists(entry) and not self._mounts[top].overlaid:
                        missing[entry] = kind
        return dict(sorted(missing.items()))

    def _add_temp(self, mentions: list[str]) -> None:
        temp, bounds = os.path.realpath("/tmp"), self._bounds
        if not within(temp, *bounds.writable):
            self._mounts[temp] = _private(own := f"{bounds.temp}/tmp")
            for name in _shown_in_temp(temp, [*bounds.writable, *mentions]):
                if not os.path.lexists(f"{own}/{name}") or any(
                    within(top, f"{temp}/{name}") for top in bounds.writable
                ):
                    self._mounts[f"{temp}/{name}"] = _reading(f"{temp}/{name}")

    def _add_caches(self, unlayered: Collection[str]) -> None:
        bounds = self._bounds
        caches = [cache for cache in bounds.caches if self._at(cache.path).access == "read"]
        for cache in [cache for cache in caches if os.path.isdir(cache.path) or self._make_room(cache.path)]:
            upper, work = f"{cache.kept_in}/upper", f"{cache.kept_in}/work"
            self._mounts[cache.path] = _private(upper)._replace(access="cache")
            if not os.path.isdir(cache.path):
                continue
            if cache.path in unlayered:
                uncopied = {*bounds.hidden, *bounds.unreadable, *bounds.replaced, *bounds.writable}
                self._mounts |= {path: _reading(path) for path in warm(cache, upper, uncopied)}
                continue
            os.makedirs(work, exist_ok=True)
            self._mounts[cache.path] = _Mount(
                "cache", ("--overlay-src", cache.path, "--overlay", upper, work), upper, True
            )
            # What is installed there is the user's to run, and a private copy would only seem to be installed.
            if os.path.isdir(programs := f"{cache.path}/bin") and not os.path.islink(programs):
                self._mounts[programs] = _reading(programs)

    def _make_room(self, path: str) -> bool:
        """For a mount on what the user lacks, without making it: the folder above is rebuilt from its entries."""
        folder = next(filter(os.path.lexists, parents(path)))
        if self._mounts.get(folder) == _FRAME:
            return True
        try:
            names = os.listdir(folder)
        except OSError:
            return False
        if folder == "/" or len(names) > _MOST_REBUILT or self._at(folder).access != "read":
            return False
        self._mounts[folder] = _FRAME
        for entry in (f"{folder}/{name}" for name in names):
            if os.path.islink(entry) or os.path.exists(entry):
                self._mounts.setdefault(entry, _as_it_is(entry))
        return True

    def _add_writable(self, unlayered: Collection[str]) -> None:
        bounds, lent = self._bounds, self._bounds.lent
        self._mounts |= {path: _Mount("write", ("--bind", bounds.on_disk(path))) for path in bounds.writable}
        if lent and lent.lower in unlayered and lent.reaches("."):
            lent.copy_all()
        elif lent and lent.reaches("."):
            layers = ("--overlay-src", lent.lower, "--overlay-src", lent.mask(), "--overlay", lent.upper, lent.work)
            self._mounts[lent.lower] = _Mount("write", layers, overlaid=True)

    def _hide(self) -> None:
        bounds = self._bounds
        # A read-only mount does not stop a connection, and what listens on a socket acts outside the sandbox.
        sockets = [path for path in _sockets() if self._at(path).access == "read"]
        for path in sorted({*bounds.hidden, *bounds.unreadable, *bounds.replaced, *sockets}):
            found = bounds.found(path)
            if self._at(path).access not in ("read", "write", "cache") or not found or os.path.realpath(found) != found:
                continue
            if os.path.isdir(found) and path not in bounds.unreadable:
                self._mounts[path] = _FRAME
            else:
                stand_in = self._stand_in(path, os.path.isdir(found))
                self._mounts[path] = _Mount("nothing", ("--ro-bind", stand_in))

    def _protect(self) -> None:
        bounds = self._bounds
        for path in sorted(bounds.protected):
            found = bounds.on_disk(path)
            if os.path.exists(found) and not os.path.islink(found) and self._at(path).access == "write":
                self._mounts[path] = _Mount("read", ("--ro-bind", found))
        # A mount point cannot be renamed, so this keeps each guarded path where it is.
        guarded = [*bounds.protected, *bounds.hidden, *bounds.unreadable, *bounds.replaced]
        for folder in {folder for path in guarded for folder in parents(path)} - self._mounts.keys():
            # Nor can a folder that an overlay has merged.
            found = bounds.on_disk(folder)
            if os.path.isdir(found) and self._at(folder).access == "write" and not bounds.is_lent(folder):
                self._mounts[folder] = _Mount("write", ("--bind", found))

    def _at(self, path: str) -> _Mount:
        return next(self._mounts[above] for above in (path, *parents(path)) if above in self._mounts)

    def _stand_in(self, path: str, is_folder: bool) -> str:
        data, mode = self._bounds.replaced.get(path, b""), 0 if path in self._bounds.unreadable else 0o400
        name = f"{self._bounds.scratch}/shown/{mode}-{'folder' if is_folder else hashlib.sha256(data).hexdigest()}"
        os.makedirs(os.path.dirname(name), exist_ok=True)
        if is_folder:
            os.makedirs(name, mode, exist_ok=True)
        elif not os.path.exists(name):
            put_unsynced(name, data)
        os.chmod(name, mode)
        return name


def _reading(source: str) -> _Mount:
    """What only happens to be on the machine may be gone by the time that it is mounted."""
    return _Mount("read", ("--ro-bind-try", source))


def _as_it_is(path: str) -> _Mount:
    return _Mount("nothing", ("--symlink", os.readlink(path))) if os.path.islink(path) else _reading(path)


def _private(folder: str) -> _Mount:
    os.makedirs(folder, exist_ok=True)
    os.chmod(folder, 0o755)  # An earlier command may have locked it.
    return _Mount("private", ("--bind", folder), folder)


def _is_other_than_folder(path: str) -> bool:
    return os.path.lexists(path) and not os.path.isdir(path)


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
    return [name for name in chosen if os.access(os.path.join(temp, name), os.R_OK)]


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
