"""The folder that holds the ledger, keys, undo data and indexes, and the locks that go with it."""

import fcntl
import hashlib
import os
import shlex
import stat
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import cached_property

from planlog._core.problems import PlanError, refusal
from planlog._disk import entry_at, put_new

_PROBE_SECONDS = 1.0
_TRUST_SECONDS = 30.0


def home_path(given: str | os.PathLike[str] | None = None) -> str:
    path = given or os.environ.get("PLANLOG_HOME")
    if not path:
        from platformdirs import user_state_dir

        path = user_state_dir("planlog")
    return os.path.realpath(os.path.expanduser(path))


class Home:
    """It is made by the first write. Locks are flocks, which the system drops when their process dies."""

    def __init__(self, path: str, root: str) -> None:
        self.path, self._root = path, root

    @cached_property
    def host(self) -> str:
        """The machine's name when the home was made. A laptop's or a container's may change, and its record may not."""
        with suppress(OSError), open(os.path.join(self.path, "host"), encoding="utf-8", errors="replace") as file:
            if name := file.read().strip():
                return name
        return os.uname().nodename

    @property
    def id(self) -> str:
        return _named(self.host, self.path)

    @property
    def workspace(self) -> str:
        return _named(self.host, self._root)

    def way_back_to(self, workspace: str) -> str:
        path = workspace.removeprefix(f"{self.host}:")
        if path == workspace or "//" in path or os.path.lexists(path):
            return ""
        move = shlex.join(["mv", self._root, path])
        return f"Runs stay with the path where they were made. If this is that folder, give it its name back: {move}"

    def make(self) -> None:
        with self.in_use():
            os.makedirs(self.path, 0o700, exist_ok=True)
            if not os.path.exists(os.path.join(self.path, "host")):
                # An empty folder was made for us. One that is in use, such as /tmp, keeps its mode.
                if not os.listdir(self.path) and not os.stat(self.path).st_mode & stat.S_ISVTX:
                    os.chmod(self.path, 0o700)
                self.put("host", f"{self.host}\n".encode())

    def put(self, name: str, data: bytes, *, replace: bool = False) -> None:
        """Make a private file appear whole. Unless it is to be replaced, one that is there already stays."""
        with self.in_use(), suppress(FileExistsError), entry_at(self.path, name) as entry:
            put_new(entry, data, os.urandom(6).hex(), 0o600, replace=replace)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Turns the system's refusal into an error that names the home."""
        try:
            yield
        except OSError as error:
            message = f"planlog's home, {self.path}, cannot be used: {error.strerror or error}."
            raise refusal("setup", message, "Set PLANLOG_HOME to a folder that you can write.") from error

    @contextmanager
    def workspace_lock(self) -> Iterator[None]:
        """The folder itself is locked, which writes nothing into it and holds between homes and users."""
        busy = refusal("busy", "Another run is performing effects in this workspace.", "See `planlog status`.")
        with ExitStack() as held:
            descriptor = os.open(self._root, os.O_RDONLY | os.O_DIRECTORY)
            held.callback(os.close, descriptor)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                # A child that the host forked meanwhile shares the lock, and closing would not free it.
                held.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)
            except BlockingIOError:
                raise busy from None
            except OSError:
                # NFS locks only what is open for writing.
                name = hashlib.sha256(os.fsencode(self._root)).hexdigest()
                held.enter_context(self._file_lock(name, busy, patience=0))
            yield

    def run_lock(self, run: str) -> AbstractContextManager[None]:
        busy = refusal("busy", f"The run {run} is going on in another process.", "See `planlog status`.")
        return self._file_lock(run, busy, patience=_PROBE_SECONDS)

    def trust_lock(self) -> AbstractContextManager[None]:
        busy = refusal("busy", "Another process is changing the trusted keys.", "Try again.")
        return self._file_lock("trust", busy, patience=_TRUST_SECONDS)

    def is_running(self, run: str) -> bool:
        try:
            with open(self._lock_path(run), "rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    @contextmanager
    def _file_lock(self, name: str, busy: PlanError, patience: float) -> Iterator[None]:
        """`patience` outlasts a reader's probe, which holds the lock for an instant."""
        self.make()
        path, deadline = self._lock_path(name), time.monotonic() + patience
        while (descriptor := self._try_file(path)) is None:
            if time.monotonic() >= deadline:
                raise busy
            time.sleep(0.005)
        try:
            yield
        finally:
            with suppress(OSError):
                os.unlink(path)
            os.close(descriptor)

    def _try_file(self, path: str) -> int | None:
        with self.in_use():
            os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
            descriptor = os.open(path, os.O_CREAT | os.O_RDWR, 0o600)
        # The last holder removes the file, so the one that was opened may be nobody's by now.
        with suppress(BlockingIOError, FileNotFoundError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if os.path.samestat(os.fstat(descriptor), os.stat(path)):
                return descriptor
        os.close(descriptor)
        return None

    def _lock_path(self, name: str) -> str:
        return os.path.join(self.path, "locks", os.path.basename(name))


def _named(host: str, path: str) -> str:
    return f"{host}:{os.fsencode(path).decode(errors='backslashreplace')}"
