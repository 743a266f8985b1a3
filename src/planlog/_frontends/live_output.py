"""A command's output, made safe for a terminal while it streams."""

import codecs
import re

_RESET = "\x1b[0m"
_LONGEST_SEQUENCE = 256

# ECMA-48: a control sequence, a control string, or a short escape. One that is broken ends where it stops making sense.
_SEQUENCE = re.compile(
    r"""(?:\x1b\[|\x9b) (?P<parameters>[\x20-\x3f]*) (?:(?P<final>[\x40-\x7e])|(?P<open_sequence>\Z))?
    | (?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f]) [^\x07\x18\x1a\x1b\x9c\n]* (?P<open_string>\Z)?
    | \x1b [\x20-\x2f]* (?:[\x30-\x7e]|(?P<open_escape>\Z))?""",
    re.VERBOSE,
)
_PARAMETERS = re.compile(r"[0-9:;]{0,100}")
# Weight, slant, underline and colours, but not blinking, hidden text or fonts.
_PLAIN_STYLES = {*range(5), 7, 9, *range(22, 30), *range(30, 38), *range(39, 48), 49, *range(90, 98), *range(100, 108)}
_ONE_STYLE = re.compile(r"([345]8;5;\d*|[345]8;2;\d*;\d*;\d*|[345]8;.*(?=;)|[\d:]*);")
_EXTENDED_COLOUR = re.compile(r"[34]8(?:[;:]5[;:]\d{1,3}|;2(?:;\d{1,3}){3}|:2:?(?::\d{1,3}){3})")

_CONTROLS = {*range(0x20), *range(0x7F, 0xA0)} - {ord("\n"), ord("\t")}
_REORDERING = (0x061C, 0x200E, 0x200F, *range(0x2028, 0x202F), *range(0x2066, 0x206A))
_SHOWN = {**dict.fromkeys(_CONTROLS), **{code: f"\\u{code:04x}" for code in _REORDERING}}


class OutputFilter:
    """Lets through text, newlines, tabs and, if asked, colour. Use one for each stream."""

    def __init__(self, colour: bool) -> None:
        self._colour = colour
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._unfinished = ""
        self._styled = False

    def feed(self, data: bytes) -> str:
        text, self._unfinished = self._unfinished + self._decoder.decode(data), ""
        shown, position = [], 0
        for sequence in _SEQUENCE.finditer(text):
            shown += [text[position : sequence.start()].translate(_SHOWN), self._kept(sequence)]
            position = sequence.end()
        return "".join(shown) + text[position:].translate(_SHOWN)

    def close(self) -> str:
        """What is left to show. It leaves the terminal in its own colours."""
        cut_off = self._decoder.decode(b"", final=True)
        rest = ("" if self._unfinished else cut_off) + (_RESET if self._styled else "")
        self._unfinished, self._styled = "", False
        return rest

    def _kept(self, sequence: re.Match[str]) -> str:
        if sequence.lastgroup in ("open_sequence", "open_string", "open_escape"):
            # Nothing of so long a sequence is shown, so its middle need not be held.
            self._unfinished = sequence[0][:_LONGEST_SEQUENCE]
            return ""
        parameters = sequence["parameters"]
        if not self._colour or sequence["final"] != "m" or not _PARAMETERS.fullmatch(parameters):
            return ""
        styles = [style for style in _ONE_STYLE.findall(parameters + ";") if _is_colour(style)]
        if not styles:
            return ""
        self._styled = styles[-1].strip("0") != ""
        return f"\x1b[{';'.join(styles)}m"


def _is_colour(style: str) -> bool:
    return int(style or 0) in _PLAIN_STYLES if style.isdigit() or not style else bool(_EXTENDED_COLOUR.fullmatch(style))
