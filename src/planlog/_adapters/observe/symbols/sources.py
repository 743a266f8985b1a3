"""The workspace's source files as a view shows them, with the index as a cache."""

import re
from collections.abc import Iterator

from planlog._adapters.observe.symbols import languages
from planlog._adapters.observe.symbols.store import Store
from planlog._adapters.observe.symbols.symbol import ReadProlog, Symbol
from planlog._adapters.observe.walk import Walk, as_unicode
from planlog._core.fingerprints import digest
from planlog._core.ports import Roots, View

_PARSED_FOR_A_HINT_BYTES = 1_500_000
"""How much is parsed only to word an error well."""


class Sources:
    """Stored symbols are used only for the very bytes that they were made from, so they cannot be stale."""

    def __init__(self, roots: Roots, view: View, read_prolog: ReadProlog) -> None:
        self._walk = Walk(roots, view)
        self._read_prolog = read_prolog
        self._store = Store.for_reading(roots)

    def close(self) -> None:
        if self._store:
            self._store.close()

    def named(self, name: str, *, references: bool) -> Iterator[tuple[str, bytes, list[Symbol]]]:
        """Each file that holds the name: its path, its bytes, and the symbols of that name."""
        word, plain = whole_word(name), name.isidentifier() and name.isascii()
        for path, data in self._parsable():
            # A Prolog name can be spelled in Latin-1, or with escapes.
            if word.search(data) or (not plain and languages.is_prolog(path)):
                stored = None if references else self._stored(path, data)
                if stored is None:
                    stored = languages.symbols_in(path, data, self._read_prolog, name if references else None)
                yield path, data, [symbol for symbol in stored if symbol.name == name]

    def unparsed_mention(self, name: str) -> str | None:
        """Words about the first source file that holds the name and cannot be parsed."""
        word, spent = whole_word(name), 0
        for path in filter(languages.is_source, self._walk.files(".")):
            data = self._walk.start(path, languages.MAX_SOURCE_BYTES + 1) or b""
            obstacle = languages.obstacle(path, data)
            if not obstacle and spent < _PARSED_FOR_A_HINT_BYTES and word.search(data):
                spent += len(data)
                obstacle = "has a syntax error" if languages.may_hide(path, data, name) else None
            if obstacle and any(word.search(piece) for piece in self._walk.pieces(path, 64 << 20)):
                return f"{as_unicode(path)}, which {obstacle}"
        return None

    def names_like(self, name: str) -> set[str]:
        """Defined names to choose a near one from, out of the files that hold the most pieces of the name."""
        spelled = name.encode()
        pieces = {spelled[at : at + 5] for at in range(0, max(len(spelled) - 4, 1), 1 + len(spelled) // 12)}
        ranked = sorted((-sum(piece in data for piece in pieces), len(data), path) for path, data in self._parsable())
        names: set[str] = set()
        spent = 0
        for _, size, path in ranked:
            if spent + size <= _PARSED_FOR_A_HINT_BYTES:
                spent += size
                data = self._walk.start(path, size) or b""
                symbols = self._stored(path, data) or languages.symbols_in(path, data, self._read_prolog)
                names.update(symbol.name for symbol in symbols)
        return names

    def _parsable(self) -> Iterator[tuple[str, bytes]]:
        for path in filter(languages.may_parse, self._walk.files(".")):
            data = self._walk.start(path, languages.MAX_SOURCE_BYTES + 1)
            if data and not languages.obstacle(path, data):
                yield path, data

    def _stored(self, path: str, data: bytes) -> list[Symbol] | None:
        entry = self._store.get(path) if self._store else None
        return entry.symbols() if entry and entry.digest == digest(data) else None


def whole_word(name: str) -> re.Pattern[bytes]:
    """The name as a whole word. The name comes first, because `re` skips quickly to a literal start."""
    literal = re.escape(name.encode())
    before = rb"(?<!\w" + literal + rb")" if name[:1].isalnum() or name[:1] == "_" else b""
    return re.compile(literal + before + (rb"(?!\w)" if name[-1:].isalnum() or name[-1:] == "_" else b""))
