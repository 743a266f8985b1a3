"""A run whose targets become known one by one, so that its policy is asked again each time: 500 against 50."""

import tempfile
from pathlib import Path

from measure import Side, compare

import planlog

POLICY = r"""
deny(S, "keep the fixtures") :- writes(S, P), overlaps(P, 'tests/fixtures').
deny(S, "test after the last edit, before you push") :-
    effect(S, sync_remote, T), prefix("push ", T), \+ tested(S).
tested(S) :- after(S, T), effect(T, run, "pytest -q"), \+ (writes(W, _), \+ after(T, W)).
issue(S) :- effect(S, create, P), under(P, src).
issue(S) :- effect(S, name, _).
"""


def side(base, count):
    """A host's tool names each file. A command could, but starting it would hide the policy's share."""
    steps = (f"n{n} = tool(name, f{n}, []). create(expr(field(input(n{n}), path)), x)." for n in range(count))
    plan, folders = planlog.parse("\n".join(steps)), []
    tools = {"name": lambda target, _value: {"path": f"src/{target}"}}

    def run():
        workspace = planlog.Workspace(folders[-1], policy=POLICY, tools=tools, home=Path(base, "home"), ledger="")
        report = workspace.run(plan, staged=True)
        assert report.status == "completed", report.errors

    return Side(f"{count} targets", run, lambda: folders.append(tempfile.mkdtemp(dir=base)))


def main():
    with tempfile.TemporaryDirectory() as base:
        compare("500 late targets under a policy, time against 50", side(base, 500), side(base, 50), rounds=5)


if __name__ == "__main__":
    main()
