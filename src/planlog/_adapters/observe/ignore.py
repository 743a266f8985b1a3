"""git's ignore rules.

pathspec's patterns also match all that lies under a name, which gives wrong answers once a nested file takes a
folder back. A walk needs to ask about one entry alone, and in linear time, so the globs are turned into RE2 here.
"""

import codecs
import os
import re
from contextlib import suppress
from functools import cache, lru_cache

from planlog._adapters.git.folders import common_folder, own_folder, small_file

_TOKEN = re.compile(rb"\\.|\*+|\[[!^]?+\]?+(?>\[:[a-z]+:\]|\\.|[^\]\\])*+\]|.", re.DOTALL)
_MEMBER = re.compile(rb"(\[:[a-z]+:\])|\\?(.)(?:-\\?(.))?", re.DOTALL)
_CLASSES = b"alnum alpha blank cntrl digit graph lower print punct space upper xdigit".split()
_MAX_RULE_BYTES = 4096
_RULES_PER_SET = 500


class IgnoreFile:
    """The rules of one file. `folder` is where they apply: empty for the workspace, else ending in a slash.

    For a file above the workspace, `lead` is the way from its folder down to the workspace.
    """

    def __init__(self, folder: str, text: bytes, lead: str = "") -> None:
        self.source = folder, text, lead
        self._skip, self._lead = len(folder), lead
        lines = text.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").split(b"\n")
        rules = [rule for rule in map(_rule, lines) if rule]
        self._sets = [_RuleSet(rules[at : at + _RULES_PER_SET]) for at in range(0, len(rules), _RULES_PER_SET)]

    def verdict(self, path: str) -> bool | None:
        """Whether the last rule that matches ignores the path. A folder's path ends in a slash."""
        name = os.fsencode(self._lead + path[self._skip :])
        for rules in reversed(self._sets):
            if matched := rules.patterns.Match(name):
                return rules.ignores[int(max(matched))]
        return None


ignore_file = lru_cache(maxsize=256)(IgnoreFile)
"""Compiles the same rules once."""
Rules = tuple[IgnoreFile, ...]
"""The ignore files that apply in a folder, strongest first."""


def is_ignored(path: str, rules: Rules) -> bool:
    for file in rules:
        if (verdict := file.verdict(path)) is not None:
            return verdict
    return False


def outer_rules(root: str) -> Rules:
    """The rules of the repository that the workspace is a subfolder of. One that ignores the workspace has no say."""
    top, names = root, list[str]()
    while not os.path.lexists(os.path.join(top, ".git")):
        top, name = os.path.split(top)
        if not name:
            return ()
        names.insert(0, name + "/")
    if not names:
        return ()
    texts = [(0, _exclude_text(top))]
    for depth in range(len(names)):
        texts.insert(0, (depth, small_file(os.path.join(top, *names[:depth], ".gitignore"))))
        if is_ignored("", tuple(ignore_file("", text, "".join(names[at : depth + 1])) for at, text in texts)):
            return ()
    return tuple(ignore_file("", text, "".join(names[at:])) for at, text in texts if text)


def repository_rules(top: str, folder: str) -> Rules:
    text = _exclude_text(top)
    return (ignore_file(folder, text),) if any(line[:1] not in b"#" for line in text.splitlines()) else ()


def _exclude_text(top: str) -> bytes:
    own = own_folder(top)
    return small_file(os.path.join(common_folder(own), "info", "exclude")) if own else b""


class _RuleSet:
    def __init__(self, rules: list[tuple[bytes, bool]]) -> None:
        import re2

        options = re2.Options()
        options.encoding, options.dot_nl, options.log_errors = re2.Options.Encoding.LATIN1, True, False
        options.max_mem = 64 << 20
        self.patterns = re2.Set.FullMatchSet(options)
        self.ignores: list[bool] = []
        for pattern, ignores in rules:
            # In git too, a malformed rule matches nothing.
            with suppress(re2.error):
                self.patterns.Add(pattern)
                self.ignores.append(ignores)
        self.patterns.Compile()


def _rule(line: bytes) -> tuple[bytes, bool] | None:
    if line.startswith(b"#") or len(line) > _MAX_RULE_BYTES:
        return None
    tokens = _TOKEN.findall(line.removeprefix(b"!"))
    while tokens[-1:] == [b" "]:
        tokens.pop()
    folders_only = tokens[-1:] == [b"/"]
    if folders_only:
        tokens.pop()
    if not tokens or b"[" in tokens or tokens[-1] in (b"\\", b"\\/"):
        return None
    start = b"" if b"/" in b"".join(tokens) else b"(?:.*/)?"
    glob = _glob(tokens[1:] if tokens[0] == b"/" else tokens)
    return start + glob + (b"/" if folders_only else b"/?"), not line.startswith(b"!")


def _glob(tokens: list[bytes]) -> bytes:
    names: list[list[bytes]] = [[]]
    for token in tokens:
        if token in (b"/", b"\\/"):
            names.append([])
        else:
            names[-1].append(token)
    *folders, last = names
    leading = b"".join(b"(?:.*/)?" if _any_depth(name) else _name(name) + b"/" for name in folders)
    return leading + (b".*[^/]" if _any_depth(last) else _name(last))


def _any_depth(name: list[bytes]) -> bool:
    return len(name) == 1 and name[0].startswith(b"**")


def _name(tokens: list[bytes]) -> bytes:
    # A lone star must not match the nothing that follows a folder's slash.
    return b"[^/]+" if tokens == [b"*"] else b"".join(map(_piece, tokens))


def _piece(token: bytes) -> bytes:
    if token.startswith(b"*"):
        return b"[^/]*"
    if token == b"?":
        return b"[^/]"
    return _bracket(token[1:-1]) if token.startswith(b"[") else b"\\x%02x" % token[-1]


def _bracket(inside: bytes) -> bytes:
    """Spelled out byte by byte, because no range or class in git matches a slash."""
    negated = inside.startswith((b"!", b"^"))
    members: set[int] = set()
    for named, low, high in _MEMBER.findall(inside[negated:]):
        members.update(_class(named) if named else range(low[0], max(low, high)[0] + 1))
    left_out = (members if negated else set(range(256)) - members) | {ord("/")}
    return b"[^" + b"".join(b"\\x%02x" % byte for byte in sorted(left_out)) + b"]"


@cache
def _class(name: bytes) -> frozenset[int]:
    """The bytes in the likes of `[:upper:]`."""
    import re2

    if name[2:-2] not in _CLASSES:
        return frozenset()
    return frozenset(byte for byte in range(128) if re2.fullmatch(b"[" + name + b"]", bytes([byte])))
