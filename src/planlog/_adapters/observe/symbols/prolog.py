"""Prolog's symbols. The reader counts characters; spans count bytes."""

from planlog._adapters.observe.symbols.symbol import ReadProlog, Symbol


def symbols(data: bytes, read_prolog: ReadProlog, uses_of: str | None) -> list[Symbol]:
    try:
        text, encoding = data.decode(), "utf-8"
    except UnicodeDecodeError:
        text, encoding = data.decode("latin-1"), "latin-1"
    found = [Symbol._make(row) for row in read_prolog(text) if row[1] or row[0] == uses_of]
    offsets, characters, size = {}, 0, 0
    for offset in sorted({offset for symbol in found for offset in (symbol.start, symbol.end)}):
        size += len(text[characters:offset].encode(encoding))
        offsets[offset], characters = size, offset
    return [one._replace(owners=tuple(one.owners), start=offsets[one.start], end=offsets[one.end]) for one in found]
