"""The preview equals the result, and restoring gives the tree back."""

from hypothesis import given, settings
from hypothesis import strategies as st
from support.files import Folder, create, delete, edit

from planlog._core.edits import edited
from planlog._core.problems import PlanError

FILES = ["f", "*", "d/f", "d/g", "d/e/f", "~/f"]
LINKS = {"to-d": "d", "to-f": "f", "d/up": "..", "dangling": "n/f"}
PATHS = st.sampled_from([*FILES, *FILES, *LINKS, "d", "d/e", "n", "n/f", "n/m/f", "to-d/f", "f/f", "d/up/f"])
WORDS = ["one", "two", "\u00e9", " ", "\n", "\n", "\r\n", "\r"]
TEXT = st.lists(st.sampled_from(WORDS), max_size=8).map("".join)
BYTES = st.one_of(
    *(TEXT.map(lambda text, name=name: text.encode(name)) for name in ("utf-8", "utf-8-sig", "latin-1", "utf-16")),
    st.binary(max_size=12),
)
PLACES = st.sampled_from([{}, {"lines": (1, 1)}, {"lines": (2, 3)}, {"match": "one"}, {"match": "two\n"}])
OPERATIONS = st.sampled_from(["replace", "insert_before", "insert_after", "delete_block"])
STEPS = st.one_of(
    st.builds(lambda path, text, how, place: edit(path, text, how, **place), PATHS, TEXT, OPERATIONS, PLACES),
    st.builds(create, PATHS, TEXT),
    st.builds(delete, PATHS),
)
TREES = st.dictionaries(st.sampled_from(FILES), st.tuples(BYTES, st.sampled_from([0o644, 0o755, 0o600])), min_size=3)
PLANS = st.lists(STEPS, min_size=5, max_size=14)


def furnished(base, files):
    work = Folder(base)
    (work.root / "d").mkdir()
    for path, (data, mode) in files.items():
        work.put(path, data, mode)
    for path, destination in LINKS.items():
        (work.root / path).symlink_to(destination)
    return work


@settings(max_examples=25)
@given(TREES, PLANS)
def test_the_preview_equals_the_result(tmp_path_factory, files, steps):
    work = furnished(tmp_path_factory.mktemp("law"), files)
    before, view = work.tree(), work.view()
    previews = [work.preview(step, view) for step in steps]
    assert work.tree() == before
    untouched = {path: entry for path, entry in before.items() if not view.hides(path) and path not in view.written}
    for step, preview in zip(steps, previews, strict=True):
        assert work.preview(step) == preview
        if not preview.misfit:
            assert work.settle(work.do(step)) == "observed"
    after = work.tree()
    assert {path: after[path][1] for path in view.written} == view.written
    assert {path: after[path] for path in untouched} == untouched
    assert set(after) == {*untouched, *view.played_under(".")}


@settings(max_examples=20)
@given(TREES, PLANS)
def test_changing_and_restoring_gives_the_tree_back(tmp_path_factory, files, steps):
    work = furnished(tmp_path_factory.mktemp("law"), files)
    history = [(work.tree(), work.do(step)) for step in steps if not work.preview(step).misfit]
    for before, admitted in reversed(history):
        work.undo(admitted)
        assert work.tree() == before


@settings(max_examples=200)
@given(BYTES, BYTES, TEXT, OPERATIONS)
def test_an_edit_keeps_every_byte_around_its_match_or_is_refused(head, tail, content, operation):
    try:
        after = edited({"path": "f", "match": "<mark>"}, operation, content, head + b"<mark>" + tail)
    except PlanError as error:
        assert error.errors[0].kind in ("unsupported", "no_match")
        assert not (head + tail + content.encode()).isascii()
        return
    assert after.startswith(head)
    assert after.endswith(tail)
    middle = {"insert_before": f"{content}<mark>", "insert_after": f"<mark>{content}", "delete_block": ""}
    written = after[len(head) : len(after) - len(tail)].decode()
    assert written.replace("\r\n", "\n") == middle.get(operation, content).replace("\r\n", "\n")
