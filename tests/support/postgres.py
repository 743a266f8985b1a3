"""A real PostgreSQL server on loopback, in a scratch folder."""

import atexit
import functools
import glob
import itertools
import os
import pwd
import secrets
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import psycopg
from support.loopback import free_port

_CONDA = Path(__file__).parents[2] / ".tools/conda/bin"


@functools.cache
def shared_server():
    """One for each test process. A test that stops it must start it again."""
    server, owner = Server(), os.getpid()
    # A forked child inherits the handler.
    atexit.register(lambda: os.getpid() == owner and server.remove())
    server.start()
    return server


class Server:
    """Unless it is `durable` it never syncs, which only a power cut would show."""

    def __init__(self, *, durable=False):
        self.folder = Path(tempfile.mkdtemp(prefix="planlog-postgres-"))
        self.password, self.port = secrets.token_hex(12), free_port()
        self._durable, self._process, self._numbers = durable, None, itertools.count(1)
        (self.folder / "password").write_text(self.password)
        self._as_owner = {"cwd": self.folder, "stdin": subprocess.DEVNULL, "env": {"PATH": os.defpath, "LC_ALL": "C"}}
        if os.getuid() == 0:
            # PostgreSQL does not run as root.
            user = pwd.getpwnam("nobody")
            self._as_owner |= {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
            for path in (self.folder, self.folder / "password"):
                os.chown(path, user.pw_uid, user.pw_gid)
        # md5 saves the key stretching of SCRAM at each of the tests' many connections.
        options = ["-D", "data", "-U", "planlog", "-E", "UTF8", "-A", "md5", "--pwfile=password", "--no-sync"]
        done = subprocess.run([program("initdb"), *options], capture_output=True, text=True, **self._as_owner)
        assert done.returncode == 0, done.stderr

    @property
    def address(self):
        return f"postgresql://planlog:{self.password}@127.0.0.1:{self.port}/postgres"

    def new_ledger(self):
        """The address of an empty schema."""
        schema = f"ledger_{next(self._numbers)}"
        self.execute(f"CREATE SCHEMA {schema}")
        return f"{self.address}?options=-csearch_path%3D{schema}"

    def execute(self, sql, parameters=None):
        with psycopg.connect(self.address, autocommit=True, connect_timeout=60) as connection:
            cursor = connection.execute(sql, parameters)
            return cursor.fetchall() if cursor.description else []

    def drop_connections(self):
        """End planlog's connections, as a restart or a firewall would."""
        self.execute("SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE application_name = 'planlog'")

    def start(self):
        settings = {"listen_addresses": "127.0.0.1", "port": self.port, "unix_socket_directories": ""}
        if not self._durable:
            settings |= {"fsync": "off", "autovacuum": "off", "shared_buffers": "32MB"}
        command = [program("postgres"), "-D", "data", *(f"--{name}={value}" for name, value in settings.items())]
        with open(self.folder / "log", "ab") as log:
            self._process = subprocess.Popen(command, stdout=log, stderr=log, **self._as_owner)
        deadline = time.monotonic() + 120
        while True:
            try:
                return self.execute("SELECT 1")
            except psycopg.OperationalError:
                assert self._process.poll() is None and time.monotonic() < deadline, (self.folder / "log").read_text()
                time.sleep(0.03)

    def stop(self, *, crash=False):
        """After a `crash`, the next start has to recover from the write-ahead log."""
        if self._process:
            self._process.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
            self._process.wait(120)
            self._process = None

    def remove(self):
        self.stop(crash=True)
        shutil.rmtree(self.folder, ignore_errors=True)


def program(name):
    debian = sorted(glob.glob("/usr/lib/postgresql/*/bin"), reverse=True)
    initdb = shutil.which("initdb", path=os.pathsep.join([*debian, os.environ.get("PATH", ""), str(_CONDA)]))
    assert initdb, "PostgreSQL is not installed. Run scripts/setup."
    return os.path.join(os.path.dirname(os.path.realpath(initdb)), name)
