"""Real git repositories in scratch folders: a bare remote and clones of it."""

import os
import subprocess
from pathlib import Path
from typing import NamedTuple

IDENTITY = {"user.name": "Test", "user.email": "test@example.org"}


class Repositories(NamedTuple):
    remote: Path
    """Bare, with `a.txt` holding `one` on main."""
    work: Path
    other: Path
    """Somebody else's clone."""


def git(folder, *words):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    settings = [word for pair in IDENTITY.items() for word in ("-c", "=".join(pair))]
    done = subprocess.run(["git", *settings, *map(str, words)], cwd=folder, env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return os.fsdecode(done.stdout).strip()


def head(folder, ref="HEAD"):
    return git(folder, "rev-parse", ref)


def commit(folder, name="a.txt", text="two\n"):
    """Write and commit one file, even an ignored one. Returns the commit."""
    path = Path(folder, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    git(folder, "add", "--force", "--", name)
    git(folder, "commit", "--quiet", "--message", f"Write {name}")
    return head(folder)


def publish(folder, name="b.txt", text="theirs\n"):
    """Commit one file and push the current branch. Returns the commit."""
    made = commit(folder, name, text)
    git(folder, "push", "--quiet", "origin", "HEAD")
    return made


def init(folder, *options):
    Path(folder).mkdir(parents=True, exist_ok=True)
    git(folder, "init", "--quiet", "--template=", "--initial-branch=main", *options)
    return Path(folder)


def clone(remote, folder, *options):
    """A clone with an identity of its own, so that a plan can commit in it."""
    identity = [word for pair in IDENTITY.items() for word in ("--config", "=".join(pair))]
    git(Path(folder).parent, "clone", "--quiet", "--template=", *identity, *options, remote, folder)
    return Path(folder)


def with_remote(base):
    """Make `remote.git`, `work` and `other` in a folder. `work` may exist, if it is empty."""
    base = Path(base).resolve()
    remote = init(base / "remote.git", "--bare")
    other = init(base / "other")
    git(other, "remote", "add", "origin", remote)
    commit(other, "a.txt", "one\n")
    git(other, "push", "--quiet", "--set-upstream", "origin", "main")
    return Repositories(remote, clone(remote, base / "work"), other)


def script(path, body):
    """An executable shell script, such as a hook."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def snapshot(folder):
    """Every file under a folder, git's own too, with its bytes and the time of its last change."""
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}
