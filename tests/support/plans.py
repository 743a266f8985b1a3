"""Generated plans in the JSON spelling, and what a source's faults are."""

import pytest
from hypothesis import strategies as st

from planlog._api.language import parse
from planlog._core.problems import PlanError

AWKWARD = [
    "all",
    "true",
    "null",
    "table",
    "expr",
    "[]",
    "{}",
    "it's",
    'say "hi"',
    "a\\b",
    "```",
    "\n```\n",
    "%",
    "-1",
    "a. b",
]
texts = st.text(max_size=8) | st.sampled_from(AWKWARD)
names = texts.filter(lambda text: text and "\0" not in text)
words = st.sampled_from(["origin", "main", "feature/x", "v1.0"])
numbers = st.integers(-(2**53) + 1, 2**53 - 1) | st.floats(allow_nan=False, allow_infinity=False)
keys = texts.filter(lambda key: key != "expr")
values = st.recursive(
    st.none() | st.booleans() | numbers | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=6,
)


def record(required, **optional):
    return st.fixed_dictionaries(required, optional=optional)


def one(key, value):
    return record({key: value})


expressions = st.recursive(
    one("input", st.sampled_from(["given", "Given too"])) | one("literal", values | one("expr", values)),
    lambda inner: (
        one("field", st.tuples(inner, names | st.integers(0, 9)))
        | one("list", st.lists(inner, max_size=2))
        | one("object", st.dictionaries(texts, inner, max_size=2))
    ),
    max_leaves=3,
)
late = one("expr", expressions)
paths, prose = names | late, texts | late
symbols = record({"name": paths}, kind=st.just("class") | late, arity=st.integers(0, 9), occurrence=st.just("any"))
files = one("path", paths)
places = st.one_of(
    files,
    record({"path": paths, "match": paths}),
    record({"path": paths, "lines": st.tuples(st.just(1) | late, st.integers(1, 99))}),
    one("span", late | record({"file": paths, "start_byte": st.just(0), "end_byte": st.integers(0, 99)})),
    one("ref", symbols),
)
revisions = st.just("head") | late | one("committed", words) | one("branch", words | late)
sides = places | one("revision", revisions | one("remote", st.tuples(words, words)))
globs = one("glob", paths | st.sampled_from(["src/*.py", "/a/b/", "a/", "./*", "a/{b,c}/d", "../x/*", "a/./b//c"]))
versions = record({"path": paths, "basis": paths})
scopes = st.just("all") | files
stored = one("stored", paths)
contents = prose | one("executable", prose)
insertions = one("insert_before", prose) | one("insert_after", prose)
whole_contents = stored | one("executable", stored) | one("instruction", paths)
hosts = st.lists(st.sampled_from(["b.org", "A.org:8443", "10.0.0.1", "[::1]:80"]) | late, min_size=1, max_size=3)
ARGUMENTS = {
    "sync_remote": record({"op": st.just("fetch")}, remote=words | late, hooks=st.booleans() | late)
    | record({"op": st.sampled_from(["pull", "push"]), "remote": words}, branch=words | late)
    | record({"op": st.just("push"), "remote": words, "tag": words | late}, hooks=st.booleans()),
    "run": record(
        {"command": st.lists(paths, min_size=1, max_size=3) | late},
        cwd=paths,
        timeout=st.sampled_from([0.5, 30, 600]) | late,
        env=st.dictionaries(st.sampled_from(["CI", "true", "a b"]), paths, max_size=2),
        write=st.lists(paths, max_size=2),
        network=st.booleans() | late | hosts,
    ),
    "index": one("scope", scopes),
    "delete": files | versions,
    "edit": record({"target": places | record({"path": paths, "every": paths}), "content": contents | insertions})
    | record({"target": places, "content": one("instruction", paths)})
    | record({"target": files | versions, "content": whole_contents | one("mode", st.just("plain") | late)}),
    "create": record({"path": paths, "content": contents | whole_contents | one("link", paths) | one("copy", paths)}),
    "read": one("source", places | globs),
    "search": record(
        {"pattern": paths, "scope": scopes | globs},
        context=st.integers(0, 3),
        limit=st.just(5) | late,
        files=st.booleans() | late,
    ),
    "locate": one("symbol", symbols | record({"name": paths, "all": st.booleans() | late})),
    "diff": record({"left": sides, "right": sides}),
    "validate": one("spec", one("fingerprint", paths)),
    "delegate": record(
        {"task": paths, "caps": st.lists(st.sampled_from(["tool(read)", "tool(x-y)"]) | late, max_size=2)}
    ),
    "tool": record(
        {"name": st.just("publish") | late, "target": paths}, value=values | late | st.lists(late, max_size=2)
    ),
}


@st.composite
def plans(draw):
    """Every step comes after the one before it, directly or not, in an order that may differ from the written one."""
    ids = draw(st.lists(names | st.just("s1"), min_size=1, max_size=3, unique=True))
    ops = [draw(st.sampled_from(list(ARGUMENTS))) for _ in ids]
    steps = [{"id": name, "op": op, "args": draw(ARGUMENTS[op])} for name, op in zip(ids, ops, strict=True)]
    needs = [{"step": name, "requires": [ids[index]]} for index, name in enumerate(ids[1:])]
    if draw(st.booleans()):
        return {"steps": steps, "depends_on": needs}
    steps[0]["bind"] = "the first result"
    obligations = draw(st.lists(record({"step": st.sampled_from(ids), "satisfies": names}), max_size=1))
    return {"steps": draw(st.permutations(steps)), "depends_on": needs, "obligations": obligations}


def faults(source, read=parse):
    with pytest.raises(PlanError) as caught:
        read(source)
    return caught.value.errors


def underlined(fault):
    position = fault.position
    start = position.column - position.excerpt_column
    return position.excerpt[start : start + position.length]


def arguments(source):
    """The last step's normal arguments, as plain JSON."""
    return parse(source).to_json()["steps"][-1]["args"]
