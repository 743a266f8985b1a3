"""A file's bytes as lines and as text, whatever their encoding and line endings."""

import codecs
import time

_PIECE_BYTES = 1 << 20
WIDE_ENCODINGS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


def narrowed(data: bytes) -> tuple[bytes, str | None]:
    """UTF-16 or UTF-32 with a BOM as UTF-8, and the encoding that leads back. Any other bytes stay as they are."""
    for mark, encoding in WIDE_ENCODINGS:
        if data.startswith(mark):
            try:
                return data.decode(encoding).encode(), encoding
            except UnicodeError:
                continue
    return data, None


def line_break(data: bytes) -> bytes:
    """What ends a line. A carriage return does so only in a file without line feeds."""
    return b"\r" if b"\n" not in data and b"\r" in data else b"\n"


def line_number(data: bytes, offset: int) -> int:
    return data.count(line_break(data), 0, offset) + 1


def is_utf8(data: bytes) -> bool:
    """It goes by pieces, since text can take four times the room of its bytes."""
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        for start in range(0, len(data), _PIECE_BYTES):
            decoder.decode(data[start : start + _PIECE_BYTES], final=start + _PIECE_BYTES >= len(data))
    except UnicodeDecodeError:
        return False
    return True


def shown(data: bytes) -> str:
    """Text for people, in which a byte that is not UTF-8 stands as its escape."""
    return data.decode(errors="backslashreplace")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def byte_size(size: int) -> str:
    for limit, unit in ((10**9, "GB"), (10**6, "MB"), (10**3, "kB")):
        if size >= limit:
            return f"{size / limit:.1f} {unit}"
    return counted(size, "byte")


def timestamp(milliseconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(milliseconds // 1000)) + f".{milliseconds % 1000:03}Z"


def visible(text: str) -> str:
    """Each control character, direction mark and other unprintable stands as its escape."""
    if text.isprintable():
        return text
    return "".join(mark if mark.isprintable() else mark.encode("unicode_escape").decode() for mark in text)
