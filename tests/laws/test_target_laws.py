"""Python's fast footprints are those that the knowledge base defines."""

import json
import subprocess

from hypothesis import Phase, find, given, settings
from hypothesis import strategies as st
from support.plans import ARGUMENTS, arguments, record

from planlog._adapters.registry import performer
from planlog._core.footprints import footprint, lexically
from planlog._core.ports import Roots
from planlog._kb.routing import meaning, routes
from planlog._kb.wire import as_json, encode
from planlog._resources import resource_path

PATHS = st.lists(st.sampled_from(["a", "b c", "..", ".", "", "é", "it's"]), min_size=1, max_size=4).map("/".join)
PATHS = PATHS.filter(bool)
CLIMBING = [
    st.tuples(st.just("run"), record({"command": st.lists(PATHS, min_size=1)}, cwd=PATHS, write=st.lists(PATHS))),
    st.tuples(st.just("delete"), record({"path": PATHS})),
    st.tuples(st.just("index"), record({"scope": record({"path": PATHS})})),
]
STEPS = st.one_of(*(st.tuples(st.just(op), args) for op, args in ARGUMENTS.items()), *CLIMBING)
GOAL = """
set_stream(user_input, encoding(utf8)), set_stream(user_output, encoding(utf8)), prompt(_, ''), read(Steps),
forall(member([Name, Arguments], Steps),
       ( atom_string(Op, Name), step_footprint(Op, Arguments, footprint(Effects, Paths)),
         findall([E, T], ( member(E-Known, Effects), ( Known == unknown -> T = null ; T = Known ) ), Pairs),
         findall([A, P], ( member(Path, Paths), Path =.. [Access, P], atom_string(Access, A) ), Touched),
         writeq([Pairs, Touched]), nl ))
"""


def _by_prolog(steps):
    module = resource_path("prolog", "planlog", "authority", "targets.pl")
    command = ["swipl", "-q", "-f", "none", "-g", GOAL, "-t", "halt", module]
    lines = subprocess.run(command, input=f"{encode(steps)}.".encode(), capture_output=True, check=True).stdout
    return [[pairs, sorted(paths)] for pairs, paths in map(json.loads, as_json(lines.decode()).split("\n")[:-1])]


def _by_python(op, args):
    seen = footprint(meaning(op), args, _late(args), lexically)
    pairs = [[seen.effect, seen.target]] if seen.effect else [[inner, None] for inner in meaning(op).performs]
    accesses = {"write": seen.writes, "read": seen.reads, "copy": seen.copies, "enter": seen.enters, "open": seen.opens}
    return [pairs, sorted([access, path] for access, paths in accesses.items() for path in paths)]


def _late(args):
    return frozenset(key for key, value in args.items() if '{"expr": ' in json.dumps(value))


@settings(phases=[Phase.generate], max_examples=5)
@given(st.lists(st.tuples(STEPS, st.booleans()), min_size=60, max_size=60))
def test_the_fast_footprint_is_the_knowledge_bases(batch):
    steps = []
    for (op, written), set_by_host in batch:
        args = arguments({"steps": [{"id": "s", "op": op, "args": written}]})
        steps.append((op, args | dict.fromkeys(meaning(op).host_options, set_by_host)))
    assert [_by_python(*step) for step in steps] == _by_prolog(steps)


def test_every_effect_and_observation_is_in_the_registry(tmp_path):
    means = {"roots": Roots(str(tmp_path), str(tmp_path)), "tools": {}, "read_prolog": None, "defaults": {}}
    for route in routes():
        if route.effect_class != "orchestration":
            method = "observe" if route.effect_class == "observation" else "perform"
            assert hasattr(performer(route.name, means), method)


def test_the_laws_try_every_option_that_stands_in_a_target():
    for op, generated in ARGUMENTS.items():
        for key in set(meaning(op).widening) - set(meaning(op).host_options):
            assert find(generated, lambda args, key=key: key in args, settings=settings(phases=[Phase.generate]))
