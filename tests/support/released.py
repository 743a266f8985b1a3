"""What a version of planlog offers and stores, seen from outside, so that later versions can be held to it.

The files in `tests/released/` were written by the versions that they are named after, and are never made again.
At a release, add that version's: `PYTHONPATH=tests python -m support.released`.
"""

import inspect
import json
import os
import re
import sqlite3
import subprocess
import tempfile
from contextlib import closing, suppress
from pathlib import Path
from unittest.mock import patch

import click
from starlette.applications import Starlette
from support.project import Project

import planlog
from planlog._frontends.cli import app
from planlog._resources import resource_path

RELEASED = Path(__file__).parents[1] / "released"
SPEC = """spec([subject(notes), require(r1, assertion(file_exists, args{path:notes}), [established]),
    optional(r2, assertion(command_succeeds, args{argv:[true]})), invariant(forbidden_effect(index))])."""
PERFORMED = [
    'edit(match(\'app.py\', "1"), "3").',
    "edit(lines('./app.py', 1, 1), insert_before(\"# é\\n\")).",
    'edit(ref(symbol_ref{name:main}), "def main(): pass").',
    "edit(span(source_span{file:'app.py', start_byte:0, end_byte:1}), insert_after(x)).",
    "edit('app.py', \"whole\").",
    "create('a//b/new.txt', \"text\").",
    "text = read('app.py'). create(copy, expr(input(text))).",
    "delete('old.log').",
    "delete('build/').",
    "index(all).",
    "index(build).",
    "run([true, 'a b', \"it's\", 007]).",
    "run(command([true], [timeout(5), network, write(build), env('B', '2'), env('A', 'x y'), cwd(build)])).",
    "tool(publish, 'draft-7', [1, 2.5, now]).",
]
ONLY_CHECKED = [
    "sync_remote(fetch(origin)). sync_remote(pull(origin, main)). sync_remote(push).",
    "sync_remote(op(push(origin, main), [hooks])). sync_remote(op(push(origin, 'a/b'), [no_hooks])).",
    "run(['[network]', make]). run(['cwd=a', '']). run(command([make], [cwd('.'), write('/tmp/a b')])).",
    "search('a+', all). search(b, path(all)). locate(main). diff(revision(head), 'a'). read(lines(a, 1, 2)).",
    "edit(a, instruction(shorter)). delegate(look, [tool(read)]). delete('~'). delete('*').",
    "plan_graph(steps([step(a, delete, delete(x), gone), step(b, read, read(y), seen)]),"
    " depends_on([depends_on(a, [b])]), obligations([obligation(step:a, satisfies:r1)])).",
]


def identities(base):
    """The fingerprint of each plan and effect, and each target."""
    found = {"spec": planlog.Operator(base).freeze(SPEC)}
    for text in ONLY_CHECKED:
        for unconfined in (False, True):
            report = planlog.check(text, unconfined=unconfined)
            found[f"{text} unconfined={unconfined}"] = [report.plan, *(check.name for check in report.checks)]
    for number, text in enumerate(PERFORMED):
        project = _furnished(base / str(number))
        pairs = project.workspace().check(text).needed
        report = project.workspace(releases=pairs, tools={"publish": lambda *_: None}).run(text)
        assert report.passed, report.errors
        found[text] = [report.plan, *(check.name for check in report.checks), report.steps[-1].fingerprint]
    return found


def _furnished(base):
    project = Project(base)
    for name, text in {"app.py": "N = 1\ndef main():\n    return\n", "old.log": "old\n", "build/out": ""}.items():
        project.write(name, text).chmod(0o644)
    return project


def bodies(base):
    """The rows of a history that stores every kind of value, with what differs from run to run blanked."""
    project = _furnished(base)
    operator, policy = project.operator(), Path(project.save("issue(S) :- effect(S, create, _).", ".pl"))
    spec = operator.freeze(SPEC)
    steps = f"step(c, create, create(notes, x), c), step(v, validate, validate('{spec}'), v)"
    checked = f"steps([{steps}]), depends_on([depends_on(v, [c])]), obligations([obligation(step:c, satisfies:r1)])"
    project.release_and_run(f"plan_graph({checked}).", key="job")
    operator.revoke(operator.release_pair("publish", "draft", uses=2))
    failing = project.workspace(releases=[("publish", "draft")], tools={"publish": lambda *_: 1 / 0})
    failing.run("tool(publish, draft, 1).")
    experts = {"delegate": lambda _: "create(draft, instruction(write)).", "create": lambda _: _DRAFTED}
    budget = planlog.Budget(steps=9, model_calls=8, output_bytes=7000, seconds=600)
    issuing = project.workspace(capabilities=["create", "delegate"], policy=policy, experts=experts, budget=budget)
    operator.undo(issuing.run("delegate(draft, [tool(create)]).").run)
    plan = "read('app.py'). run([true]). edit(match('app.py', '1'), expr(input(n))). delete('old.log')."
    held = project.workspace().run(plan, inputs={"n": "2"}, staged=True).run
    operator.release(run=held)
    assert project.workspace(policy="deny(S, no) :- step(S, index).").resume(held).passed
    tables = ("specs", "runs", "run_states", "notes", "attempts", "receipts", "releases", "revocations")
    with closing(sqlite3.connect(project.home / "ledger.sqlite")) as ledger:
        rows = {table: ledger.execute(f"SELECT body FROM {table} ORDER BY seq").fetchall() for table in tables}
    return {table: [json.loads(_blanked(text, base)) for (text,) in rows[table]] for table in tables}


_DRAFTED = {"target": {"path": "draft"}, "operation": "replace", "content": "drafted"}


def _blanked(text, base):
    text = re.sub(r"\b(run|rel|attempt)-[0-9a-f]{16,}", r"\1-ID", text.replace(str(base), "BASE"))
    text = re.sub(r'"(home|workspace|by|key|signature)":"(?!job")[^"]+"', r'"\1":"_"', text)
    text = re.sub(r'"issuer":"(?!rule )[^"]+"', '"issuer":"_"', text)
    text = re.sub(r'"(created|expires)":\d+', r'"\1":1', text)
    return re.sub(r'("spent":\[\d+,\d+),[^\]]+', r"\1,0", text)


def surface(base):
    project = _furnished(base)
    parts = (_python(project), _commands(app.planlog, "planlog"), _tools(project), _routes(project), _exports())
    return sorted({line for part in parts for line in part})


def _returned(project):
    operator = project.operator()
    [release] = operator.release("delete('old.log').")
    report = project.workspace().run("delete('old.log').")
    undone, invalid = operator.undo(), planlog.check("delete(")
    plan = planlog.parse("read(a).")
    return {
        "report": report,
        "report.checks[]": report.checks[0],
        "report.steps[]": report.steps[0],
        "plan": plan,
        "plan.steps[]": plan.steps[0],
        "problem.position": invalid.errors[0].position,
        "route()": planlog.route("edit"),
        "release()[]": release,
        "runs()[]": operator.runs()[0],
        "undo()": undone,
        "undo().restored[]": undone.restored[0],
        "verify()": operator.verify(),
        "trusted_keys()[]": operator.trusted_keys()[0],
        "Problem": invalid.errors[0],
        "Budget": planlog.Budget(),
    }


def tuple_fields(base):
    """The fields of the values that a program can unpack, as `surface` words them."""
    for name, value in _returned(_furnished(base)).items():
        yield from (f"python {name}.{field}" for field in _members(value) if field in getattr(value, "_fields", ()))


def _python(project):
    for name in planlog.__all__:
        yield from _offered(f"python {name}", getattr(planlog, name))
    for name, value in _returned(project).items():
        yield from (f"python {name}.{member}" for member in _members(value))


def _members(value):
    return [name for name in dir(value) if not (name.startswith("_") or hasattr((), name) or hasattr(Exception, name))]


def _offered(name, value):
    """An argument is listed by its name, by its place if it can be given by place, and as optional if it is."""
    yield name
    if callable(value):
        for place, parameter in enumerate(inspect.signature(value).parameters.values()):
            yield f"{name}({parameter.name})"
            if parameter.kind != parameter.KEYWORD_ONLY:
                yield f"{name}({parameter.name}) at {place}"
            if parameter.default is not parameter.empty:
                yield f"{name}({parameter.name}) optional"
    if inspect.isclass(value):
        for member in _members(value):
            yield from _offered(f"{name}.{member}", vars(value).get(member))


def _commands(command, name):
    yield f"command {name}"
    for parameter in command.params:
        if isinstance(parameter, click.Option):
            yield from (f"command {name} {flag}" for flag in (*parameter.opts, *parameter.secondary_opts))
            yield from (f"command {name} {parameter.opts[0]} {each}" for each in getattr(parameter.type, "choices", ()))
    arguments = sum(isinstance(parameter, click.Argument) for parameter in command.params)
    yield from (f"command {name} argument {place}" for place in range(arguments))
    for inner in command.list_commands(None) if isinstance(command, click.Group) else ():
        yield from _commands(command.get_command(None, inner), f"{name} {inner}")


def _tools(project):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "0"}}
    messages = [{"id": 1, "method": "initialize", "params": hello}, {"method": "notifications/initialized"}]
    with project.start("mcp", stdin=subprocess.PIPE) as server:
        for message in (*messages, {"id": 2, "method": "tools/list"}):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
        listed = next(answer for answer in map(json.loads, server.stdout) if answer.get("id") == 2)
        server.stdin.close()
    for tool in listed["result"]["tools"]:
        yield from (f"tool {tool['name']} {argument}" for argument in tool["inputSchema"]["properties"])


def _routes(project):
    routes = []

    def built(_, **given):
        routes.extend(given["routes"])
        raise SystemExit

    with patch.object(Starlette, "__init__", built), suppress(SystemExit):
        app.run(["review", "--workspace", str(project.root)])
    return [f"page {method} {re.sub(r'{.*?}', '{}', route.path)}" for route in routes for method in route.methods]


def _exports():
    goal = "module_property(planlog, exports(All)), forall(member(P, All), format('prolog ~q~n', [P]))"
    command = ["swipl", "-q", "-g", goal, "-t", "halt", str(resource_path("prolog", "planlog.pl"))]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()


if __name__ == "__main__":
    folder = RELEASED / planlog.__version__
    folder.mkdir()
    os.environ.pop("PLANLOG_LEDGER", None)
    for record in (identities, bodies, surface):
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["HOME"], os.environ["PLANLOG_HOME"] = scratch, f"{scratch}/home"
            (base := Path(scratch, "base").resolve()).mkdir()
            value = record(base)
            if record is surface:
                text = "\n".join(value)
            else:
                parts = value.items() if record is identities else ((k, v) for k in value for v in value[k])
                text = "\n".join(json.dumps(part, ensure_ascii=False) for part in parts)
            (folder / f"{record.__name__}.{'txt' if record is surface else 'jsonl'}").write_text(text + "\n")
