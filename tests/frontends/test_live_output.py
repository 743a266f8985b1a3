import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from planlog._frontends.live_output import OutputFilter

PIECES = [
    "\x1b",
    "[",
    "]",
    "P",
    "\\",
    "\x07",
    "\x9b",
    "\x9d",
    "m",
    "31",
    "38;5",
    ";",
    ":",
    "8",
    "?",
    "\n",
    "é",
    "\u202e",
]
chunks = st.lists(st.sampled_from(PIECES).map(str.encode) | st.binary(max_size=2), max_size=30)


def shown(*pieces, colour=True):
    output = OutputFilter(colour)
    return "".join(map(output.feed, pieces)) + output.close()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a\tb\r\nc\x07\x08\x00\x7f\x85", "a\tb\nc"),
        ("\x1b[1;31mred\x1b[0m", "\x1b[1;31mred\x1b[0m"),
        ("\x1b[38;5;8;48;2;8;5;6ma\x1b[m", "\x1b[38;5;8;48;2;8;5;6ma\x1b[m"),
        ("\x1b[38:2::1:2:3mleft on", "\x1b[38:2::1:2:3mleft on\x1b[0m"),
        ("\x1b[8mhidden\x1b[5;32mblinking", "hidden\x1b[32mblinking\x1b[0m"),
        ("a\x1b[2J\x1b[1A\x1b[?1049h\x1b[>4;2m\x9b6n\x1bc\x1b(0b", "ab"),
        ("a\x1b]52;c;eA==\x07b\x1b]8;;file:x\x1b\\c\x1bP$qm\x1b\\d", "abcd"),
        ("\x1b]0;never closed\nnext line", "\nnext line"),
        ("cut\x1b[3", "cut"),
        ("a\u202eb\u2066c", "a\\u202eb\\u2066c"),
        ("日本語 👩\u200d💻", "日本語 👩\u200d💻"),
    ],
)
def test_only_text_and_colour_pass(text, expected):
    data = text.encode()
    assert shown(data) == shown(*(bytes([byte]) for byte in data)) == expected


def test_colour_can_be_off():
    assert shown(b"\x1b[31mred", colour=False) == "red"


def test_bytes_that_are_not_text_are_marked():
    assert shown(b"\xff\x9b2J\xc3") == "\ufffd\ufffd2J\ufffd"


def test_an_endless_sequence_is_dropped_whole():
    assert shown(b"\x1b[", *[b"1" * 65536] * 50, b"ma\x1b]", *[b"x" * 65536] * 50, b"\x07b") == "ab"


@given(chunks)
def test_chunks_do_not_matter_and_no_control_gets_through(pieces):
    text = shown(*pieces)
    assert text == shown(b"".join(pieces))
    plain = re.sub(r"\x1b\[[0-9;:]*m", "", text)
    assert plain == shown(*pieces, colour=False) and "\u202e" not in plain
    assert {character for character in plain if unicodedata.category(character) == "Cc"} <= {"\n", "\t"}
