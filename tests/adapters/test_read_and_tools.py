import pytest
from support.files import Folder, Unwatched, refused

from planlog._adapters.observe.read import MAX_READ_BYTES, ReadObserver
from planlog._adapters.tools import ToolAdapter
from planlog._core.effects import Admitted, Effect


def read(base, data, **place):
    work = Folder(base)
    work.put("f", data)
    result = ReadObserver().observe({"source": {"path": "f", **place}}, work.view())
    return result["text"], result["truncated"], result["lossy"]


def test_read_keeps_endings_drops_the_mark_and_admits_a_loss(tmp_path):
    assert read(tmp_path, b"\xef\xbb\xbfa\r\nb") == ("a\r\nb", False, False)
    assert read(tmp_path, "a\n\u00e9\nc".encode("utf-16"), lines=(2, 2)) == ("\u00e9\n", False, False)
    assert read(tmp_path, b"caf\xe9") == ("caf\ufffd", False, True)
    assert refused(read, tmp_path, b"a", match="b").kind == "no_match"


def test_read_is_bounded_and_cuts_between_characters(tmp_path):
    assert read(tmp_path, "\u20ac" * MAX_READ_BYTES) == ("\u20ac" * (MAX_READ_BYTES // 3), True, False)


def call(tool):
    effect = Effect("tool", "publish", "draft", {"value": {"tags": ("a",)}})
    return ToolAdapter({"publish": tool}).perform(Admitted("a1", effect), Unwatched())


async def later(target, value):
    return target


@pytest.mark.parametrize(
    ("tool", "result"),
    [
        (lambda target, value: {target: value}, {"draft": {"tags": ["a"]}}),
        (lambda target, value: None, {"value": None}),
        (lambda target, value: {1}, {"value": "{1}"}),
        (lambda target, value: "\ud800", {"value": "?"}),
        (later, {"value": "draft"}),
    ],
)
def test_whatever_a_tool_returns_is_recorded_as_json(tool, result):
    assert call(tool) == ("observed", result, None)


def test_a_tool_that_raises_fails_its_step():
    outcome = call(lambda target, value: 1 / 0)
    assert (outcome.status, outcome.problem.kind) == ("failed", "tool_failed")
    assert "ZeroDivisionError" in outcome.problem.message


def test_an_unknown_tool_is_answered_with_the_known_ones():
    problem = refused(ToolAdapter({"publish": print}).ready, {"name": "post"})
    assert (problem.kind, "publish" in problem.hint) == ("unknown_tool", True)
