import json
import subprocess
from itertools import combinations

from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from support.plans import ARGUMENTS, arguments, plans
from support.readers import SEEDS, hold_readers

from planlog._api.language import format_plan, parse
from planlog._core.problems import PlanError
from planlog._core.syntax.quoting import atom, quoted
from planlog._kb.routing import routes


def test_the_generated_plans_cover_every_op():
    assert set(ARGUMENTS) == {route.name for route in routes()}


@settings(max_examples=40)
@given(plans())
def test_print_then_parse_is_the_identity_and_spellings_agree(written):
    plan = parse(written)
    assert parse(json.dumps(written)).fingerprint == plan.fingerprint
    assert parse(plan.to_json()).steps == plan.steps
    for spelling in ("term", "json"):
        printed = format_plan(plan, spelling)
        assert parse(printed).fingerprint == plan.fingerprint
        assert parse(f"Here it is:\n```\n{printed}```\nThat's all.") == plan
        assert format_plan(printed) == printed


PIECES = [*(bytes([byte]) for byte in b"()[]{},.'\"\\%:=- \n\r\0\xff1aX"), b"```\n", b"/*", b"*/", b"\\ud800", b"expr("]


@st.composite
def damaged(draw):
    data = draw(st.sampled_from(SEEDS))
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(data)))
        data = data[:at] + draw(st.sampled_from([b"", *PIECES])) + data[at + draw(st.integers(0, 6)) :]
    return data


@settings(max_examples=200)
@given(st.binary(max_size=30) | damaged())
def test_any_bytes_give_a_plan_or_a_plan_error(data):
    hold_readers(data)


def test_a_fenced_reply_that_is_cut_anywhere_is_refused():
    reply = 'Sure, it\'s this:\n\n```prolog\ndelete(a).\ncreate(b, "x").\n```'
    assert len(parse(reply).steps) == 2
    for end in range(len(reply)):
        assert not _kinds(reply[:end]).isdisjoint({"syntax_error", "invalid_structure", "unknown_op"})


def _kinds(source):
    try:
        parse(source)
    except PlanError as error:
        return {fault.kind for fault in error.errors}
    return set()


@st.composite
def graphs(draw):
    """What each step requires, in a shuffled graph without cycles, and every step's ancestors."""
    order = draw(st.permutations(range(draw(st.integers(2, 8)))))
    needs, ancestors = {}, {}
    for rank, step in enumerate(order):
        needs[step] = draw(st.sets(st.sampled_from(order[:rank]), max_size=3)) if rank else set()
        ancestors[step] = needs[step].union(*(ancestors[need] for need in needs[step]))
    return needs, ancestors


def _graph(needs, ops):
    steps = [{"id": f"n{step}", "op": op, "args": args} for step, (op, args) in enumerate(ops)]
    edges = [{"step": f"n{step}", "requires": [f"n{need}" for need in needs[step]]} for step in needs]
    return {"steps": steps, "depends_on": edges}


@given(graphs(), st.data())
def test_writes_clash_exactly_when_two_that_overlap_have_no_order(graph, data):
    needs, ancestors = graph
    paths = [data.draw(st.sampled_from(["a", "a/b", "a/b/c", "a/d", "a.b", "e", "f", "g"])) for _ in needs]
    clash = any(
        (f"{paths[a]}/".startswith(f"{paths[b]}/") or f"{paths[b]}/".startswith(f"{paths[a]}/"))
        and not (a in ancestors[b] or b in ancestors[a])
        for a, b in combinations(needs, 2)
    )
    assert _kinds(_graph(needs, [("delete", {"path": path}) for path in paths])) == (
        {"unordered_writes"} if clash else set()
    )


@settings(max_examples=50)
@given(graphs())
def test_a_step_can_use_exactly_its_ancestors_and_ready_steps_run_as_written(graph):
    needs, ancestors = graph
    for used in needs:
        ops = [("tool", {"name": "t", "target": "x", "value": {"expr": {"input": f"n{used}"}}})] * len(needs)
        try:
            parse(_graph(needs, ops))
        except PlanError as error:
            refused = {fault.step for fault in error.errors}
        assert refused == {f"n{step}" for step in needs if used not in ancestors[step]}
    expected = []
    while len(expected) < len(needs):
        expected.append(min(step for step in needs if step not in expected and needs[step] <= set(expected)))
    assert list(parse(_graph(needs, [("index", {"scope": "all"})] * len(needs))).order) == expected


# Each example starts swipl, so a batch is large and is not shrunk.
BATCHES = settings(phases=[Phase.generate])


def _swipl(goal, text):
    prepare = "set_stream(user_input, encoding(utf8)), set_stream(user_output, encoding(utf8)), prompt(_, '')"
    command = ["swipl", "-q", "-f", "none", "-g", f"{prepare}, {goal}", "-t", "halt"]
    return (
        subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout.decode().split("\n")[:-1]
    )


def _read_by_swipl(tokens):
    """The text of each token, or None where SWI-Prolog refuses it. Tokens travel as codes, and are read one by one."""
    goal = (
        "read(All), forall(member(Codes, All), (string_codes(S, Codes), "
        "(catch(term_string(t(T), S), _, fail) -> atom_codes(T, Out) ; Out = null), writeln(Out)))"
    )
    lines = _swipl(goal, f"{[[*map(ord, f't({token})')] for token in tokens]}.")
    texts = [None if codes is None else "".join(map(chr, codes)) for codes in map(json.loads, lines)]
    # SWI-Prolog takes some tokens that are never closed, by reading on past the end of its input.
    return [None if text and ") . \0" in text else text for text in texts]


def _read_by_us(token):
    try:
        return arguments(f"create(a, {token}).\n")["content"]
    except PlanError:
        return None


ESCAPES = [
    "\\",
    "\\\\",
    "\\x",
    "\\u",
    "\\U0001F600",
    "\\c",
    "\\\n",
    "\\e",
    "\\s",
    "\\0",
    "\\z",
    "\\ud800",
    "\\x110000\\",
]
fragments = st.sampled_from([*ESCAPES, "''", '""', "\\'", '\\"', "\\`", "41", "00e9", "7", "8", "n", " ", "\n", "\xa0"])
tokens = st.builds(
    lambda quote, parts: quote + "".join(parts) + quote,
    st.sampled_from("'\""),
    st.lists(fragments | st.characters(codec="utf-8", exclude_characters="'\"\r\0"), max_size=5),
)


@settings(BATCHES, max_examples=6)
@given(st.lists(tokens, min_size=120, max_size=120))
def test_quoted_text_reads_as_swipl_reads_it(batch):
    readings = zip(batch, map(_read_by_us, batch), _read_by_swipl(batch), strict=True)
    assert [(token, ours, theirs) for token, ours, theirs in readings if ours != theirs] == []


@settings(BATCHES, max_examples=4)
@given(st.lists(st.text(max_size=12), min_size=80, max_size=80))
def test_swipl_reads_what_we_write_and_we_read_what_it_writes(batch):
    assert _read_by_swipl([*map(atom, batch), *(quoted(text, '"') for text in batch)]) == batch * 2
    goal = "read(All), forall(member(Codes, All), (string_codes(S, Codes), writeq(S), nl))"
    assert [*map(_read_by_us, _swipl(goal, f"{[[*map(ord, text)] for text in batch]}."))] == batch


@settings(BATCHES, max_examples=4)
@given(st.lists(plans(), min_size=8, max_size=8))
def test_plans_that_we_print_are_ground_terms_to_swipl(batch):
    printed = [format_plan(plan, "term") for plan in batch]
    goal = "repeat, read(T), (T == end_of_file -> ! ; ground(T), writeln(ok), fail)"
    clauses = sum(1 if text.startswith("plan_graph") else len(parse(text).steps) for text in printed)
    assert _swipl(goal, "".join(printed)) == ["ok"] * clauses
