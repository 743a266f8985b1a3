import gc
import os
import pwd
import signal
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# Hypothesis also draws constants from the modules loaded so far, so a test's cases would depend on the tests before it.
providers._get_local_constants = lambda: providers._local_constants

# A job that a script starts in the background ignores Ctrl-C, and so would every process that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_xdist_auto_num_workers():
    """Many tests wait for a process or a server, and leave their core free meanwhile."""
    return (os.cpu_count() or 1) + 1


def pytest_collection_finish():
    gc.freeze()  # The collector need not go through thousands of tests again and again.


@pytest.fixture(scope="session")
def all_homes(tmp_path_factory):
    """pytest lists its whole temporary folder to number a new one, so these stay out of it."""
    return tmp_path_factory.mktemp("homes")


@pytest.fixture(autouse=True)
def scratch_homes(all_homes, monkeypatch):
    """No test sees the user's ledger, git settings or model key."""
    base = Path(tempfile.mkdtemp(dir=all_homes))
    (base / "user").mkdir()
    monkeypatch.setenv("HOME", str(base / "user"))
    monkeypatch.setenv("PLANLOG_HOME", str(base / "state"))
    for name in ("XDG_CONFIG_HOME", "PLANLOG_LEDGER", "PLANLOG_UNCONFINED", "PLANLOG_MODEL_KEY", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)
    for name in ("XDG_CACHE_HOME", "PLANLOG_OVERLAYS"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def project(tmp_path):
    from support.project import Project

    return Project(tmp_path)


@pytest.fixture(params=["sqlite", "postgres"])
def each_database(request, scratch_homes, monkeypatch):
    """Runs a test once on each database, by pointing PLANLOG_LEDGER at a new and empty ledger."""
    if request.param == "postgres":
        from support.postgres import shared_server

        monkeypatch.setenv("PLANLOG_LEDGER", shared_server().new_ledger())
    return request.param


@pytest.fixture(params=["overlays", "copies"])
def overlays(request, monkeypatch):
    """Runs a test with overlays, and as under a bubblewrap that has none."""
    from planlog._adapters.sandbox import working_sandbox

    if request.param == "copies":
        monkeypatch.setenv("PLANLOG_OVERLAYS", "0")
    elif not working_sandbox("/nowhere").overlays():
        pytest.skip("this bubblewrap has no overlays")
    return request.param == "overlays"


@pytest.fixture(params=["installed git", "newest git"])
def each_git(request, tmp_path_factory, monkeypatch):
    """Runs a test again on conda-forge's git, which scripts/setup keeps apart from the machine's own."""
    if request.param == "newest git":
        newest = request.config.rootpath / ".tools/git/bin/git"
        if not newest.exists():
            pytest.skip("The newest git is not installed. scripts/setup takes it from conda-forge.")
        folder = tmp_path_factory.mktemp("programs")
        (folder / "git").symlink_to(newest.resolve())
        monkeypatch.setenv("PATH", str(folder), prepend=":")


@pytest.fixture
def every_folder_is_large(monkeypatch):
    """So that a draft is lent an ignored folder of one file, which it would otherwise copy."""
    monkeypatch.setattr("planlog._adapters.copying._SMALL_ENTRIES", 0)


@pytest.fixture
def rust(monkeypatch):
    """rustup looks for its toolchains under HOME, which is a scratch folder here."""
    monkeypatch.setenv("RUSTUP_HOME", os.environ.get("RUSTUP_HOME", f"{pwd.getpwuid(os.getuid()).pw_dir}/.rustup"))
    monkeypatch.delenv("CARGO_HOME", raising=False)
