"""Remotes that refuse, vanish or stall, and syncs that are cut short."""

import fcntl
import os
import pickle
import socket
import subprocess
import sys
import termios
from pathlib import Path

import pytest
from support.repositories import commit, git, head, init, publish, script, with_remote
from support.syncing import ATTEMPT, adapter, effect, failure, perform, preview, refusing_server, sync
from support.waiting import wait_until

from planlog._adapters.git import connection, names

PERFORM = """
import pickle, sys
from support.syncing import perform
print(perform(*pickle.loads(bytes.fromhex(sys.argv[1]))).problem.message)
"""


@pytest.fixture
def repos(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return with_remote(tmp_path)


@pytest.fixture
def port():
    """A port of our own, which refuses connections until it is told to listen."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved


def in_a_process(work, op, **options):
    job = pickle.dumps((work, effect(work, op))).hex()
    return subprocess.Popen([sys.executable, "-c", PERFORM, job], cwd=Path(__file__).parents[1], **options)


def on_a_terminal(work, op):
    master, slave = os.openpty()
    controlled = {"start_new_session": True, "preexec_fn": lambda: fcntl.ioctl(slave, termios.TIOCSCTTY, 0)}
    with open(master), open(slave):
        return in_a_process(work, op, stdout=subprocess.PIPE, text=True, **controlled).communicate(timeout=20)[0]


def stall(repos, hook, then="true"):
    """Make the remote stop in a hook. Returns a file that exists while it waits; removing it lets the remote go on."""
    waiting = repos.remote / "waiting"
    wait = f"for _ in $(seq 1000); do [ -e {waiting} ] || break; sleep 0.02; done"
    script(repos.remote / "hooks" / hook, f"touch {waiting}; {wait}; {then}")
    return waiting


@pytest.mark.parametrize("login", ["me:s3cret", "s3cret", "me:s3cret%21", "me:s3cret@s3cret", "me:s3cret/s3cret"])
def test_no_password_from_a_url_is_shown_or_stored(repos, login):
    with refusing_server() as address:
        # An unescaped delimiter makes curl take part of the login for the host, so everything goes to our server.
        git(repos.work, "config", "http.proxy", f"http://{address}")
        git(repos.work, "remote", "set-url", "origin", f"http://{login}@{address}/r.git")
        for op in ("fetch", "push"):
            outcome = sync(repos.work, op)
            assert failure(outcome) and "s3cret" not in repr((outcome, preview(repos.work, op)))


def test_a_short_password_is_masked_without_garbling_the_words_around_it():
    said = names.quotation("fatal: bad port a in http://me:a@host/r", ["http://me:a@host/r"])
    assert said == 'git said: "fatal: bad port *** in http://host/r".'


@pytest.mark.usefixtures("each_git")
def test_a_refused_login_asks_nobody_even_on_a_terminal(repos, tmp_path, monkeypatch):
    askpass = script(tmp_path / "askpass", f"touch {tmp_path}/asked")
    git(repos.work, "config", "core.askPass", askpass)
    for name in ("GIT_ASKPASS", "SSH_ASKPASS"):
        monkeypatch.setenv(name, str(askpass))
    with refusing_server() as address:
        git(repos.work, "remote", "set-url", "origin", f"http://{address}/r.git")
        assert "refused the login" in on_a_terminal(repos.work, "pull")
    assert not (tmp_path / "asked").exists()


def test_ssh_has_no_terminal_to_ask_on(repos, tmp_path):
    ssh = script(tmp_path / "ssh", "if (: </dev/tty) 2>&-; then echo a terminal; else echo no terminal; fi >&2")
    git(repos.work, "config", "core.sshCommand", ssh)
    git(repos.work, "remote", "set-url", "origin", "127.0.0.1:r.git")
    assert "no terminal" in on_a_terminal(repos.work, "fetch")


@pytest.mark.parametrize("op", ["fetch", "pull", "push"])
def test_an_unreachable_remote(repos, port, op):
    address = f"127.0.0.1:{port.getsockname()[1]}"
    for url in (f"http://{address}/r", f"git://{address}/r", repos.remote.with_name("gone")):
        git(repos.work, "remote", "set-url", "origin", url)
        assert "cannot be reached" in failure(sync(repos.work, op))


@pytest.mark.parametrize("op", ["fetch", "push"])
def test_a_silent_remote_is_a_certain_failure(repos, port, monkeypatch, op):
    port.listen()
    git(repos.work, "remote", "set-url", "origin", f"http://127.0.0.1:{port.getsockname()[1]}/r")
    monkeypatch.setenv("PLANLOG_CONNECT_TIMEOUT", "0.2")
    assert "did not answer" in failure(sync(repos.work, op))
    monkeypatch.delenv("PLANLOG_CONNECT_TIMEOUT")
    answers = iter([False, False])
    outcome = sync(repos.work, op, cancelled=lambda: next(answers, True))
    assert (outcome.status, outcome.problem.kind) == ("failed", "interrupted")


def test_a_sync_that_is_cancelled_at_once_changes_nothing(repos):
    first, theirs = head(repos.work), publish(repos.other)
    for op in ("fetch", "pull", "push"):
        outcome = sync(repos.work, op, cancelled=lambda: True)
        assert (outcome.status, outcome.problem.kind) == ("failed", "interrupted")
    assert (head(repos.work, "origin/main"), head(repos.remote)) == (first, theirs)


def test_a_push_that_is_cancelled_or_times_out_midway_is_indeterminate(repos, monkeypatch):
    waiting = stall(repos, "pre-receive")
    commit(repos.work)
    assert sync(repos.work, "push", cancelled=waiting.exists).status == "indeterminate"
    monkeypatch.setattr(connection, "TRANSFER_SECONDS", 0.5)
    outcome = sync(repos.work, "push")
    assert (outcome.status, outcome.problem.kind) == ("indeterminate", "timeout")
    assert not adapter(repos.work).alive(ATTEMPT)


@pytest.mark.usefixtures("each_git")
@pytest.mark.parametrize(("hook", "status"), [("pre-receive", "indeterminate"), ("reference-transaction", "observed")])
def test_a_push_that_loses_its_connection_asks_the_remote(repos, hook, status):
    script(repos.remote / "hooks" / hook, 'case "$1" in prepar*) ;; *) kill -9 $PPID;; esac')
    commit(repos.work)
    assert sync(repos.work, "push").status == status


def test_a_talkative_remote_cannot_make_a_lost_push_look_refused(repos):
    script(repos.remote / "hooks/pre-receive", "seq 50000; sleep 0.2; kill -9 $PPID")
    commit(repos.work)
    assert sync(repos.work, "push").status == "indeterminate"


@pytest.mark.parametrize("accepted", [True, False])
def test_after_a_kill_a_push_settles_only_if_it_arrived(repos, accepted):
    waiting = stall(repos, "pre-receive", "true" if accepted else "false")
    before, mine = head(repos.work), commit(repos.work)
    push, later = effect(repos.work, "push"), adapter(repos.work)
    with in_a_process(repos.work, "push") as process:
        wait_until(waiting.exists)
        process.kill()
    assert later.alive(ATTEMPT) and later.settle(ATTEMPT, push) is None
    waiting.unlink()
    wait_until(lambda: not later.alive(ATTEMPT))
    settled = later.settle(ATTEMPT, push)
    if accepted:
        assert (settled.status, settled.result["before"], settled.result["after"]) == ("observed", before, mine)
    else:
        assert settled is None and head(repos.remote) == before


def test_settling_asks_the_push_url_and_changes_nothing(repos, tmp_path):
    elsewhere = init(tmp_path / "elsewhere.git", "--bare")
    git(repos.work, "config", "remote.origin.pushurl", elsewhere)
    push, later = effect(repos.work, "push"), adapter(repos.work)
    assert later.settle(ATTEMPT, push) is None and git(elsewhere, "for-each-ref") == ""
    assert perform(repos.work, push).status == "observed"
    git(repos.work, "update-ref", "-d", "refs/remotes/origin/main")
    assert later.settle(ATTEMPT, push).status == "observed"
    assert "origin/main" not in git(repos.work, "for-each-ref")
    assert later.settle(ATTEMPT, effect(repos.work, "pull")) is None
