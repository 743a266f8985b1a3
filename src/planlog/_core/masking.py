"""Keep secrets that nobody asked for out of what is shown."""

import re
from collections.abc import Iterator, Sequence

MASK = "***"

_DATA = r"(\.(json|ya?ml|toml|ini|cfg|conf|properties|txt|xml))?"
_SECRET_FILE = re.compile(
    rf"""(^|/)(\.env([._~-][^/]*)?|[^/]*\.(env|pem|key|tfvars|tfstate)|\.envrc|\.flaskenv|\.dev\.vars
    |\.(npm|pypi|net)rc|\.pgpass|\.htpasswd|\.git-credentials|id_(rsa|dsa|ecdsa|ed25519)|kubeconfig|\.kube/config
    |\.docker/config\.json|(client_secret|service[_-]?account)[^/]*\.json
    |\.?(secrets?|credentials)(\.\w+\.(json|ya?ml|toml)|{_DATA})|\.?secrets/[^/.]+{_DATA})$""",
    re.IGNORECASE | re.VERBOSE,
)
_EXAMPLE_FILE = re.compile(r"(^|[/._-])(example|sample|template|dist)(\.\w+)?$", re.IGNORECASE)
_YAML_FILE = re.compile(r"\.ya?ml(\.\w+)?$", re.IGNORECASE)
_NOT_A_NAME = r"""(?! ["']?[ \t]{0,8}[:=][ \t]{0,8}["']? [a-z]{2,20} (?:-[a-z]{0,20}\d{0,4}){1,8} (?![\w-]) )"""
"""Kubernetes and its like refer to a secret by such a name as `postgres-prod-v2`."""
_SECRET_NAME = rf"""(?: (?i: passw(?:or)?d | api[_-]?key | (?:access|api|auth)[_-]?token )
    | (?i: (?<!existing)secret(?:[_-]?access)?(?:[_-]?key)? ) {_NOT_A_NAME} )"""
_SECRET_VALUE = r"(?=[^\s\d]{0,80}\d) (?=[^\sa-zA-Z]{0,80}[a-zA-Z]) [\w+/=!@\#%^*~-]{8,200}"
"""Letters with a digit are neither a placeholder nor a number. With `&` or `;` a mask could hide a command."""
_LINE_END = r"(?: [ \t]{1,8}\# | [ \t\r]{0,8}$ )"
_TOKEN = re.compile(
    r"""\b(?P<token>(gh[oprsu]_|github_pat_|glpat-|xox[abprs]-|sk-|[rs]k_live_|hf_|npm_|pypi-)
        (?=[\w-]{0,80}\d)[\w-]{20,} | A[KS]IA[A-Z0-9]{16}\b)
    | PRIVATE\ KEY-----\\n(?P<key>[A-Za-z0-9+/=\\]{16,})
    | ://[^/\s:@]{0,80}:(?P<password>[\w.~%+=!*-]{6,200})@
    | \b[A-Z0-9_]{0,40}(TOKEN|SECRET|PASSWORD|API_KEY)=["']?(?P<value>[\w+/=-]{12,})["']?\s*$
    | (?=[APSaps])"""
    rf"""{_SECRET_NAME} ["']?[ \t]{{0,8}}[:=][ \t]{{0,8}}["'] (?P<setting>{_SECRET_VALUE}) ["'][,;]? {_LINE_END}""",
    re.VERBOSE | re.MULTILINE,
)
# In any other kind of file such a line may be a type's name, or a command.
_YAML_SECRET = re.compile(
    rf"""^[\ufeff \t\#:+-]{{0,80}}+ [\w./-]{{0,80}}? {_SECRET_NAME} :[ \t]{{1,8}}
    (?![*!]) (?P<bare>{_SECRET_VALUE}) {_LINE_END}""",
    re.VERBOSE | re.MULTILINE,
)
_SETTING = re.compile(
    r"""\ufeff?[\s\#;{-]{0,40}(export\s+)?["']?(?P<key>@?[\w./:-]{1,80}?)["']?\s{0,40}(=|:\s|(?<=["']):)\s*
    (?P<value>[^=\s].*)""",
    re.VERBOSE,
)
_NO_VALUE = re.compile(r"\s*([#;].*|\[[\w .:/-]*\]|[\[\]{},]*|-----[A-Z ]+-----|(export )?([A-Z0-9_]+|[a-z_]+)[=:])")
_HARMLESS = re.compile(r"""["']?(\d{0,5}|true|false|yes|no|on|off|null|[\[{])["']?,?""", re.IGNORECASE)
_SECRET_KEY = re.compile(r"pass|pin|secret|token|key", re.IGNORECASE)
_KEY_LINE = re.compile(r"[A-Za-z0-9+/]+=*")
_FRAGMENT = 8

_Span = tuple[int, int]


def holds_secrets(path: str) -> bool:
    """Whether files of this name are where people keep secrets."""
    return bool(_SECRET_FILE.search(path)) and not _EXAMPLE_FILE.search(path)


def masked_line(path: str, line: str) -> str:
    return _covered(line, _values(path, line) if holds_secrets(path) else _tokens(path, line))


def may_hold_a_token(text: str) -> bool:
    return "PRIVATE KEY-----" in text or any(pattern.search(text) for pattern in (_TOKEN, _YAML_SECRET))


def masked_lines(path: str, lines: list[str], written: Sequence[str] | None, whole_file: bool) -> list[str]:
    """The lines of a file's hunks, each with its mark. The lines that need no mask are given back as they are.

    `written` is what a plan states, which is never masked. Of added lines, only what they took over from removed ones
    is then masked. With None nobody wrote them, and they are masked like the rest.
    """
    stated = "\n".join(written or ())
    found = list(_secrets(path, lines, whole_file))
    old = {line[a:b] for line, spans in zip(lines, found, strict=True) if line[:1] == "-" for a, b in spans}
    fragments = {value[at : at + _FRAGMENT] for value in old for at in range(max(len(value) - _FRAGMENT, 0) + 1)}
    shown = []
    for line, spans in zip(lines, found, strict=True):
        spans = [(a, b) for a, b in spans if line[a:b] not in stated]
        if line[:1] == "+" and written is not None:
            spans = [part for span in spans for part in _taken_over(line, span, fragments)]
        shown.append(_covered(line, spans))
    return shown


def _secrets(path: str, lines: list[str], whole_file: bool) -> Iterator[list[_Span]]:
    in_key = False
    for line in lines:
        body = line[1:]
        if "PRIVATE KEY-----" in body:
            in_key = "-----BEGIN" in body and "-----END" not in body
        if line[:1] == "\\":
            yield []
        elif in_key and _KEY_LINE.fullmatch(body.strip()):
            yield [(1, len(line))]
        else:
            yield [(a + 1, b + 1) for a, b in (_values if whole_file else _tokens)(path, body)]


def _tokens(path: str, line: str) -> list[_Span]:
    """What is a secret by its look."""
    found = [*_TOKEN.finditer(line), *(_YAML_SECRET.finditer(line) if _YAML_FILE.search(path) else ())]
    return sorted(next(span for span in map(each.span, each.groupdict()) if span[0] >= 0) for each in found)


def _values(path: str, line: str) -> list[_Span]:
    """All of a line but its key. A line that is not understood is masked whole."""
    line = line.rstrip()
    if setting := _SETTING.fullmatch(line):
        harmless = _HARMLESS.fullmatch(setting["value"]) and not _SECRET_KEY.search(setting["key"])
        return [] if harmless else [setting.span("value")]
    return _tokens(path, line) if _NO_VALUE.fullmatch(line) else [(0, len(line))]


def _taken_over(line: str, span: _Span, fragments: set[str]) -> list[_Span]:
    start, end = span
    windows = ((at, min(at + _FRAGMENT, end)) for at in range(start, max(end - _FRAGMENT, start) + 1))
    return [(a, b) for a, b in windows if line[a:b] in fragments] if fragments else []


def _covered(line: str, spans: list[_Span]) -> str:
    parts, at = [], -1
    for start, end in spans:
        if start > at:
            parts += [line[max(at, 0) : start], MASK]
        at = max(at, end)
    return "".join(parts) + line[max(at, 0) :]
