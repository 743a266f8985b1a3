"""Kill a real run with SIGKILL, then hold what is left against the promises.

`python -m support.crashes`, in the folder tests, runs the whole drill, with many more random kills than the tests make.
"""

import os
import random
import shlex
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

from support.repositories import git, init
from support.waiting import wait_until

import planlog

STAGES = {("judge", "return"), ("commit", "call"), ("commit", "return"), ("perform", "call"), ("perform", "return")}
SYSTEM_CALLS = {"fsync", "rename", "replace", "link", "unlink", "mkdir", "rmdir", "fork_exec"}


class Effect(NamedTuple):
    step: str
    pair: tuple[str, str]
    times: Callable[[Path], int]
    """How often it has taken effect, as the world tells. It is given the workspace."""
    settles_itself: bool = False


def lines(path):
    return len(path.read_text().splitlines()) if path.exists() else 0


def indexed(root):
    return int(any(receipt["status"] == "observed" for receipt in receipts_of(root, "index")))


EFFECTS = {
    "edit": Effect(
        "edit(match(f, a), insert_after(b)).", ("edit", "f"), lambda r: (r / "f").read_text().count("b"), True
    ),
    "create": Effect("create('new/deep/g', x).", ("create", "new/deep/g"), lambda r: lines(r / "new/deep/g"), True),
    "delete": Effect("delete(tree).", ("delete", "tree"), lambda r: int(not (r / "tree").exists()), True),
    "index": Effect("index(all).", ("index", "."), indexed, True),
    "run": Effect("run([sh, '-c', 'echo >> log']).", ("run", "sh -c 'echo >> log'"), lambda r: lines(r / "log")),
    "tool": Effect("tool(post, letter, []).", ("post", "letter"), lambda r: lines(r.parent / "posted")),
    "push": Effect(
        "sync_remote(push(origin, main)).",
        ("sync_remote", "push origin main"),
        lambda r: lines(r.parent / "remote/logs/refs/heads/main"),
    ),
}


def prepared(base, names):
    root = Path(tempfile.mkdtemp(dir=base)) / "work"
    (root / "tree/empty").mkdir(parents=True)
    (root / "tree/leaf.py").write_text("def leaf(): ...\n")
    (root / "f").write_text("a\n")
    if "push" in names:
        git(init(root.parent / "remote", "--bare"), "config", "core.logAllRefUpdates", "true")
        git(init(root), "commit", "--allow-empty", "-m", "One")
        git(root, "remote", "add", "origin", str(root.parent / "remote"))
    return root


def files_in(root):
    paths = (path for path in root.rglob("*") if ".git" not in path.parts)
    return {str(path.relative_to(root)): path.is_file() and path.read_bytes() for path in paths}


def workspace_for(root, names):
    """The host vouches for every pair, so nothing but the ledger stands between an effect and its repetition."""

    def post(_target, _value):
        with (root.parent / "posted").open("a") as letters:
            letters.write("sent\n")

    return planlog.Workspace(root, releases=[EFFECTS[name].pair for name in names], tools={"post": post})


def receipts_of(root, effect):
    return [receipt for receipt in planlog.Operator(root).receipts() if receipt["effect"] == effect]


def killed(work, *, at_point=None, after_seconds=None, every=1):
    """Do the work in a child process that dies at its nth point or after a time. False if it finished first."""
    child = os.fork()
    if child == 0:
        try:
            if at_point is not None:
                sys.setprofile(_killer(at_point, every))
            work()
            os._exit(0)
        finally:
            os._exit(1)
    if after_seconds is not None:
        time.sleep(after_seconds)
        os.kill(child, signal.SIGKILL)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert code in (0, -signal.SIGKILL)
    return code != 0


def _killer(point, every):
    """Points are the boundary's stages and, inside an adapter, the end of every nth call that changes the disk."""
    passed, dispatching, calls = 0, False, count(1)

    def profile(frame, event, callee):
        nonlocal passed, dispatching
        name, module = frame.f_code.co_name, frame.f_globals.get("__name__", "")
        if name == "perform" and module.startswith("planlog._adapters") and event in ("call", "return"):
            dispatching = event == "call"
        is_stage = (name, event) in STAGES and module.startswith(
            ("planlog._kb", "planlog._ledger", "planlog._adapters")
        )
        is_call = dispatching and event == "c_return" and callee.__name__ in SYSTEM_CALLS
        if is_stage or (is_call and next(calls) % every == 0):
            passed += 1
            if passed == point:
                os.kill(os.getpid(), signal.SIGKILL)

    return profile


def recovered(root, names, plan):
    """Take a killed run to its end as a person would, asserting the promises on the way. Gives its first status."""
    workspace, operator = workspace_for(root, names), planlog.Operator(root)
    first = operator.status().status
    assert first in ("invalid", "interrupted", "indeterminate", "completed")
    for effect in (EFFECTS[name] for name in names):
        assert effect.times(root) <= len(receipts_of(root, effect.pair[0])), "an effect ran without a receipt"
    report = workspace.run(plan, key="drill")
    if report.status == "indeterminate":
        [(step, effect)] = [
            (s, EFFECTS[n]) for s, n in zip(report.steps, names, strict=True) if s.status == "indeterminate"
        ]
        assert not effect.settles_itself
        assert workspace.run(plan).run == report.run
        _when_all_has_ended(operator, report.run)
        operator.resolve(report.run, step.id, "applied" if effect.times(root) else "retry")
        report = workspace.resume(report.run)
    assert report.status == "completed", report.to_json()
    assert [EFFECTS[name].times(root) for name in names] == [1] * len(names), "an effect ran twice, or never"
    assert not [name for name in files_in(root) if ".planlog" in name]
    return "not started" if first == "invalid" else first


def _when_all_has_ended(operator, run):
    from planlog._api.wiring import session

    with session(operator._wiring) as now:
        for attempt in now.ledger.run(run).attempts[-1:]:
            wait_until(lambda: not now.workspace.adapter(attempt.effect.op).alive(attempt.id))  # noqa: B023


def plan_of(names):
    return planlog.parse("\n".join(EFFECTS[name].step for name in names))


def at_every_point(base, name, every=1):
    """Gives the count of each status that a kill left."""
    names, found = [name], Counter()
    plan = plan_of(names)
    warm = prepared(base, names)
    assert workspace_for(warm, names).run(plan).passed
    while True:
        root = prepared(base, names)
        workspace = workspace_for(root, names)
        if not killed(lambda: workspace.run(plan, key="drill"), at_point=found.total() + 1, every=every):  # noqa: B023
            assert planlog.Operator(root).verify().passed
            return found
        found[recovered(root, names, plan)] += 1


def at_random(base, kills, seed=0):
    names, found, chance = list(EFFECTS), Counter(), random.Random(seed)
    plan = plan_of(names)
    for _ in range(2):
        root, started = prepared(base, names), time.monotonic()
        assert workspace_for(root, names).run(plan).passed
        usual = time.monotonic() - started
    while found.total() < kills:
        root = prepared(base, names)
        workspace = workspace_for(root, names)
        if killed(lambda: workspace.run(plan, key="drill"), after_seconds=chance.uniform(0, usual)):  # noqa: B023
            found[recovered(root, names, plan)] += 1
    assert planlog.Operator(root).verify().passed
    return found


SCRIPT = ["echo new > f", "rm -rf tree; echo file > tree", "mkdir -p new/deep; echo y > new/deep/g; ln -s f link"]


def _with_script(base, lines, names=()):
    """The effects with these names come before the script."""
    root, script = prepared(base, []), "; ".join(lines)
    pairs = [("run", shlex.join(["sh", "-c", script])), *(EFFECTS[name].pair for name in names)]
    plan = " ".join([*(EFFECTS[name].step for name in names), f'run([sh, "-c", "{script}"]).'])
    return root, files_in(root), partial(planlog.Workspace(root, releases=pairs).run, plan)


def halfway(base):
    """Die after each line of a script. The next call must find what it did, and take that back."""

    class Killer(planlog.Watcher):
        def output(self, step, stream, data):
            os.kill(os.getpid(), signal.SIGKILL)

    found = Counter()
    assert _with_script(base, SCRIPT)[2]().passed
    for done in range(len(SCRIPT) + 1):
        root, before, run = _with_script(base, [*SCRIPT[:done], "echo halfway", "sleep 60", *SCRIPT[done:]])
        assert killed(partial(run, watcher=Killer()))
        operator = planlog.Operator(root)
        report = operator.status()
        _when_all_has_ended(operator, report.run)
        assert (files_in(root) != before) == bool(done)
        assert operator.undo(None if done else report.run).passed
        assert files_in(root) == before
        assert len(operator.receipts()[0]["changed"]) == [0, 1, 3, 5][done]
        found[report.status] += 1
    assert operator.verify().passed
    return found


def undone_after(base, every=1):
    """Die at each point of a command: as the files are saved, as it runs, and as they are compared. Then undo."""
    found = Counter()
    assert _with_script(base, SCRIPT)[2]().passed
    while True:
        root, before, run = _with_script(base, SCRIPT)
        if not killed(run, at_point=found.total() + 1, every=every):
            return found
        operator = planlog.Operator(root)
        report = operator.status()
        if report.run:
            _when_all_has_ended(operator, report.run)
            assert operator.undo(report.run).passed
        assert files_in(root) == before
        found[report.status if report.run else "not started"] += 1


def undoing(base, stride=1):
    """Die at each point of the undo of three file ops and a command, and undo again."""
    found = Counter()
    while True:
        root, before, run = _with_script(base, SCRIPT, ["edit", "create", "delete"])
        operator = planlog.Operator(root)
        assert run().passed
        if not killed(operator.undo, at_point=stride * found.total() + 1):
            assert operator.verify().passed
            return found
        assert operator.undo().passed
        assert files_in(root) == before
        found[operator.status().status] += 1


def main(random_kills=300):
    with tempfile.TemporaryDirectory() as base:
        os.environ.update(HOME=base, PLANLOG_HOME=os.path.join(base, "state"))
        drills = {name: at_every_point(base, name) for name in EFFECTS} | {"random": at_random(base, random_kills)}
        drills |= {"halfway": halfway(base), "watched": undone_after(base), "undo": undoing(base)}
    for name, found in drills.items():
        print(f"{name:8}{found.total():5} kills survived: {dict(found)}")
    print(f"{'all':8}{sum(found.total() for found in drills.values()):5}")


if __name__ == "__main__":
    main()
