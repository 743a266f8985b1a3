"""The workspace's source files as a view shows them, with the index as a cache."""

import re
from collections.abc import Iterable, Iterator

from planlog._adapters.changes.stamps import stamp_of
from planlog._adapters.observe.lines import Lines
from planlog._adapters.observe.symbols import languages
from planlog._adapters.observe.symbols.store import Store
from planlog._adapters.observe.symbols.symbol import ReadProlog, Symbol
from planlog._adapters.observe.walk import Walk, as_unicode
from planlog._core.fingerprints import digest
from planlog._core.ports import Roots, View

_PARSED_FOR_A_HINT_BYTES = 1_500_000
"""How much is parsed only to word an error well."""


class Sources:
    """The index cannot be stale. A file is passed over only while its stamp is as it was, and stored symbols are used
    only for the very bytes that they were made from.
    """

    def __init__(self, roots: Roots, view: View, read_prolog: ReadProlog) -> None:
        self._walk, self._written = Walk(roots, view), view.written
        self._read_prolog = read_prolog
        self._store = Store.for_reading(roots)

    def close(self) -> None:
        if self._store:
            self._store.close()

    def named(self, name: str, *, references: bool) -> Iterator[tuple[str, bytes, list[Symbol]]]:
        """Each file that holds the name: its path, its bytes, and the symbols of that name."""
        word, plain = whole_word(name), name.isidentifier() and name.isascii()
        paths = filter(languages.may_parse, self._walk.files("."))
        for path, data in self._parsable(paths if references else self._may_define(name, paths)):
            # A Prolog name can be spelled in Latin-1, or with escapes.
            if word.search(data) or (not plain and languages.is_prolog(path)):
                stored = None if references else self._stored(path, data)
                if stored is None:
                    stored = languages.symbols_in(path, data, self._read_prolog, name if references else None)
                yield path, data, [symbol for symbol in stored if symbol.name == name]

    def unparsed_mention(self, name: str, *, broken_too: bool = True) -> str | None:
        """Words about the first source file that holds the name and cannot be parsed."""
        word, spent, lines = whole_word(name), 0, Lines(self._walk)
        for path in filter(languages.is_source, self._walk.files(".")):
            if not any(word.search(block) for block in lines.blocks(path)):
                continue
            data = self._walk.text(path, languages.MAX_SOURCE_BYTES + 1)
            obstacle = "is not UTF-8" if data is None else languages.obstacle(path, data)
            if data and not obstacle and broken_too and spent < _PARSED_FOR_A_HINT_BYTES:
                spent += len(data)
                obstacle = "has a syntax error" if languages.may_hide(path, data, name) else None
            if obstacle:
                return f"{as_unicode(path)}, which {obstacle}"
        return None

    def names_like(self, name: str) -> set[str]:
        """Defined names to choose a near one from, out of the files that hold the most pieces of the name."""
        spelled = name.encode()
        pieces = {spelled[at : at + 5] for at in range(0, max(len(spelled) - 4, 1), 1 + len(spelled) // 12)}
        files = self._parsable(filter(languages.may_parse, self._walk.files(".")))
        ranked = sorted((-sum(piece in data for piece in pieces), len(data), path) for path, data in files)
        names: set[str] = set()
        spent = 0
        for _, size, path in ranked:
            if spent + size <= _PARSED_FOR_A_HINT_BYTES:
                spent += size
                data = self._walk.text(path, size) or b""
                symbols = self._stored(path, data) or languages.symbols_in(path, data, self._read_prolog)
                names.update(symbol.name for symbol in symbols)
        return names

    def _may_define(self, name: str, paths: Iterable[str]) -> Iterator[str]:
        without = self._store.stamps_without(name) if self._store else {}
        for path in self._written:
            without.pop(path, None)
        for path in paths:
            try:
                is_known = path in without and without[path] == hash(stamp_of(self._walk.status(path)))
            except OSError:
                is_known = False
            if not is_known:
                yield path

    def _parsable(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        for path in paths:
            data = self._walk.text(path, languages.MAX_SOURCE_BYTES + 1)
            if data and not languages.obstacle(path, data):
                yield path, data

    def _stored(self, path: str, data: bytes) -> list[Symbol] | None:
        entry = self._store.get(path) if self._store else None
        return entry.definitions.symbols() if entry and entry.digest == digest(data) else None


def whole_word(name: str) -> re.Pattern[bytes]:
    """The name as a whole word. The name comes first, because `re` skips quickly to a literal start."""
    literal = re.escape(name.encode())
    before = rb"(?<!\w" + literal + rb")" if name[:1].isalnum() or name[:1] == "_" else b""
    return re.compile(literal + before + (rb"(?!\w)" if name[-1:].isalnum() or name[-1:] == "_" else b""))
