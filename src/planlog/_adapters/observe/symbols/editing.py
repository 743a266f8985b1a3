"""An edit at a definition, turned into the edit of a span that a programmer would mean by it."""

import re

from planlog._adapters.observe.symbols import languages
from planlog._adapters.observe.symbols.indentation import indented
from planlog._adapters.observe.symbols.soundness import python_fault
from planlog._adapters.observe.symbols.surroundings import Surroundings
from planlog._adapters.observe.symbols.symbol import ReadProlog, Symbol
from planlog._core.edits import Operation
from planlog._core.plan import Args
from planlog._core.problems import PlanError, refusal
from planlog._core.text import line_break, line_number

_GO_DECLARATION = re.compile(r"(?>\s|//[^\n]*+|/\*(?s:.*?)\*/)*+(?:func|const|var|type)\b")
_REST_OF_LINE = re.compile(rb"[ \t\f]*(\r?\n|\Z)")
_SEPARATORS = (b"{", b"}", b";", b",", b".")
_WITH_MATCH = "Name the place with match or lines instead."

_Edit = tuple[int, int, str]


def at_symbol(
    name: str, span: Args, operation: Operation, text: str, data: bytes, read_prolog: ReadProlog
) -> tuple[Args, str]:
    """The span and the text for the same operation. Raises `PlanError` where no edit would be right."""
    path = span["file"]
    there = [
        symbol
        for symbol in languages.symbols_in(path, data, read_prolog)
        if (symbol.start, symbol.end) == (span["start_byte"], span["end_byte"])
    ]
    symbol = next((symbol for symbol in there if symbol.name == name), None)
    if symbol is None or (not text and operation.startswith("insert")):
        # A reference is just the name.
        return span, text
    editor = _Editor(path, data, symbol)
    if operation.startswith("insert"):
        start, end, text = editor.insertion(text, after=operation == "insert_after")
    else:
        start, end, text = editor.replacement(text, is_shared=len(there) > 1)
    return {"file": path, "start_byte": start, "end_byte": end}, text


class _Editor:
    def __init__(self, path: str, data: bytes, symbol: Symbol) -> None:
        self._path, self._data, self._symbol = path, data, symbol
        self._language = languages.language_of(path)
        self._around = Surroundings(self._language, data, symbol)

    def replacement(self, text: str, *, is_shared: bool) -> _Edit:
        """The text stays as it is written, but nothing comes to stand twice."""
        data, around, end = self._data, self._around, self._symbol.end
        if is_shared or around.is_shared:
            raise self._refused(
                "shares its declaration with other names", "Replace the whole of it with match or lines."
            )
        if around.group and _GO_DECLARATION.match(text):
            raise self._refused("is one of a group in brackets", "Leave out the keyword, or use match or lines.")
        start = self._repeated_lead(text)
        if data[end : end + 1] in (b";", b",") and text.rstrip().endswith(data[end : end + 1].decode()):
            end += 1
        if self._language == "python" and around.starts_a_line(start):
            indentation = around.indentation(start).decode()
            shifted = indented(text, indentation, self._language).removeprefix(indentation)
            if shifted != text and self._breaks(start, end, text) and not self._breaks(start, end, shifted):
                text = shifted
        return start, end, text

    def insertion(self, text: str, *, after: bool) -> _Edit:
        around = self._around
        if around.group and _GO_DECLARATION.match(text):
            around.widen_to(around.group)
        if after and around.lacks_a_comma:
            if text.startswith(","):
                return around.end, around.end, text
            raise self._refused("has no comma after it", "Start the text with a comma, or insert before it.")
        lead = around.lead()
        # Where line breaks mean nothing, one can be put in after a bracket or a separator.
        is_breakable = self._language != "python" and (self._language, self._symbol.kind) != ("c", "macro")
        is_apart = is_breakable and around.text[around.line_start(lead) : lead].rstrip().endswith(_SEPARATORS)
        if not around.is_in_a_sequence or not (around.starts_a_line(lead) or is_apart):
            raise self._refused("shares its line or its statement with other code", _WITH_MATCH)
        indentation = around.indentation(lead).decode()
        lines = re.sub(r"\n[ \t]+\Z", "\n", indented(text, indentation, self._language))
        at, lines = self._after(lines, indentation, is_breakable) if after else self._before(lead, lines, indentation)
        return at, at, re.sub(r"\r?\n", self._ending(), lines)

    def _before(self, lead: int, lines: str, indentation: str) -> tuple[int, str]:
        if self._around.starts_a_line(lead):
            return self._around.line_start(lead), _ended(lines)
        return lead, f"\n{_ended(lines)}{indentation}"

    def _after(self, lines: str, indentation: str, is_breakable: bool) -> tuple[int, str]:
        tail = self._around.tail()
        rest = _REST_OF_LINE.match(self._around.text, tail)
        if rest is None:
            if not is_breakable:
                raise self._refused("shares its line with other code", _WITH_MATCH)
            return tail, f"\n{_ended(lines)}{indentation}"
        if lines.startswith(("\n", "\r\n")) and not lines.endswith("\n"):
            # Such text brings its own line break, at the front.
            return rest.start(1), lines
        return (rest.end(), _ended(lines)) if rest[1] else (rest.end(), f"\n{lines}")

    def _repeated_lead(self, text: str) -> int:
        """Where the decorators and comments start with which the new text starts too. Else the definition's start."""
        start, words = self._symbol.start, text.encode().split()
        lead = self._around.lead()
        for line in re.finditer(rb"\S.*", self._around.text[lead:start]):
            repeated = self._around.text[lead + line.start() : start].split()
            if words[: len(repeated)] == repeated:
                return lead + line.start()
        return start

    def _breaks(self, start: int, end: int, text: str) -> bool:
        return python_fault(self._data[:start] + text.encode() + self._data[end:]) is not None

    def _ending(self) -> str:
        """That of the definition's first line, or of the one above if it has none."""
        data, mark = self._data, line_break(self._data)
        at = data.find(mark, self._symbol.start) + 1 or data.rfind(mark) + 1
        return "\r\n" if data.endswith(b"\r\n", 0, at) else mark.decode()

    def _refused(self, why: str, hint: str) -> PlanError:
        place = f"{self._path}:{line_number(self._data, self._symbol.start)}"
        return refusal("unsupported", f"{self._symbol.name} at {place} {why}.", hint)


def _ended(lines: str) -> str:
    return lines if lines.endswith(("\n", "\r")) else lines + "\n"
