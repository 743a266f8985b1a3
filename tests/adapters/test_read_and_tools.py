import pytest
from support.files import Folder, Unwatched, create, delete, refused
from support.observing import Project

from planlog._adapters.observe.read import MAX_READ_BYTES, ReadObserver
from planlog._adapters.tools import ToolAdapter
from planlog._core.effects import Admitted, Effect


def read(base, data, **place):
    work = Folder(base)
    work.put("f", data)
    result = ReadObserver(work.roots).observe({"source": {"path": "f", **place}}, work.view())
    return result["text"], result["truncated"], result["lossy"]


def test_read_keeps_endings_drops_the_mark_and_admits_a_loss(tmp_path):
    assert read(tmp_path, b"\xef\xbb\xbfa\r\nb") == ("a\r\nb", False, False)
    assert read(tmp_path, "a\n\u00e9\nc".encode("utf-16"), lines=(2, 2)) == ("\u00e9\n", False, False)
    assert read(tmp_path, b"caf\xe9") == ("caf\ufffd", False, True)
    assert refused(read, tmp_path, b"a", match="b").kind == "no_match"


def test_read_is_bounded_and_cuts_between_characters(tmp_path):
    assert read(tmp_path, "\u20ac" * MAX_READ_BYTES) == ("\u20ac" * (MAX_READ_BYTES // 3), True, False)


def test_lines_that_run_past_the_end_stop_there(tmp_path):
    assert [read(tmp_path, data, lines=(1, 200))[0] for data in (b"a\r\nb", b"", b"a\r")] == ["a\r\nb", "", "a\r"]
    assert read(tmp_path, "1\n2\n".encode("utf-16"), lines=(2, 9))[0] == "2\n"
    assert "has 2 lines" in refused(read, tmp_path, b"1\n2\n", lines=(3, 9)).message
    rows = [f"{number}\n" for number in range(1, 20_001)]
    assert read(tmp_path, "".join(rows), lines=(7000, 30_000))[0] == "".join(rows[6999:])


def test_a_folder_gives_its_own_entries_and_a_glob_the_files_that_search_walks(tmp_path):
    work = Project(tmp_path)
    for path in ("src/a.py", "src/a/b.py", "src/a.log", "src/out/c.py", "gone/d.py"):
        work.put(path)
    work.put(".gitignore", "out/\n*.log"), (work.root / "src/l.py").symlink_to("a")
    kinds = {"a": "folder", "a.log": "file", "a.py": "file", "l.py": "link", "out": "folder"}
    assert work.entries("src") == [(f"src/{name}", kind) for name, kind in kinds.items()]
    assert work.entries("src/**") == [("src/a.py", "file"), ("src/a/b.py", "file")]
    assert work.entries("src/out/*") == work.entries("src/l.py/*") == work.entries("no/*") == []
    view = work.view()
    for step in (delete("gone"), delete("src"), create("src/n.py"), create("link", {"link": "src"})):
        work.preview(step, view)
    assert work.entries(".", view) == [(".gitignore", "file"), ("link", "link"), ("src", "folder")]
    assert work.entries("*.py", view) == [("src/n.py", "file")]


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
