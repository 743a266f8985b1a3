"""The user's settings for the usual tools, as a command sees them: whole, except for the credentials in them."""

import os
import re

from planlog._adapters.paths import within
from planlog._adapters.sandbox.credentials import KNOWN_TOKEN, user_paths

_IN_USER_FOLDER = (
    ".bundle/config",
    ".bunfig.toml",
    ".cabal/config",
    ".cargo/config",
    ".cargo/config.toml",
    ".composer/config.json",
    ".condarc",
    ".curlrc",
    ".dbt/profiles.yml",
    ".gemrc",
    ".gitconfig",
    ".gradle/gradle.properties",
    ".hex/hex.config",
    ".hgrc",
    ".m2/settings.xml",
    ".mambarc",
    ".npmrc",
    ".nuget/NuGet/NuGet.Config",
    ".pip/pip.conf",
    ".pixi/config.toml",
    ".pydistutils.cfg",
    ".Renviron",
    ".terraformrc",
    ".wgetrc",
    ".yarnrc",
    ".yarnrc.yml",
)
_IN_CONFIG_FOLDER = (
    "composer/config.json",
    "conda/.condarc",
    "git/config",
    "go/env",
    "hatch/config.toml",
    "NuGet/NuGet.Config",
    "pdm/config.toml",
    "pip/pip.conf",
    "pnpm/rc",
    "pypoetry/config.toml",
    "uv/uv.toml",
)
_ON_MACHINE = ("/etc/npmrc", "/etc/pip.conf", "/etc/uv/uv.toml")
_NAMED_BY = (
    "$CARGO_HOME/config.toml",
    "$CONDARC",
    "$GIT_CONFIG_GLOBAL",
    "$GRADLE_USER_HOME/gradle.properties",
    "$NPM_CONFIG_USERCONFIG",
    "$npm_config_userconfig",
    "$PIP_CONFIG_FILE",
    "$UV_CONFIG_FILE",
)
_MOST_BYTES = 1 << 20
_QUOTE = re.compile(r'(?<!\\)"')

_NAME = r"""(?: (?i: token | secret | passw(?:or)?d | passphrase | credentials? | authident | extraheader | _auth
        | bearer | smtppass
        | (?:api|access|secret|private)[._-]?key | [._-](?:key|pass|pwd|pat) | sonar\.login )
    | (?<=[a-z])(?<!signing)(?:Key|Pass|Pwd|PAT) | (?<![\w.-])(?:auth|key|pass) ) \d*"""
_VALUE = r"""(?P<quoted> \"{3}[\s\S]*?\"{3} | '{3}[\s\S]*?'{3} | "(?:\\.|[^"\\])*" | '[^']*' )
    | [|>][+-]? \r?\n (?P<indent> [ \t]+ ) .* (?: \n (?P=indent) .* )*
    | (?! (?:true|false) \s*$ ) (?: \\\r?\n | [^\r\n] )+"""
_IN_TEXT = (
    rf"(?P<kept> {_NAME} [\"']? (?: [ \t]*[=:][ \t]* | [ \t]+(?=\") ) ) (?![ \t]) (?: {_VALUE} )",
    # Java's properties need no `=`.
    rf"(?P<kept> ^ (?=\S+[ \t]+[^\s=:\"]) [\w.-]*? {_NAME} [ \t]+ ) (?: {_VALUE} )",
    # Bundler names a login after its host, and curl calls it `user`.
    rf"(?P<kept> ^BUNDLE_(?!(?:BUILD|GEM|LOCAL|MIRROR)__) \w+__\S*:[ \t]+ ) (?: {_VALUE} )",
    rf"(?P<kept> ^-*(?:proxy-)?user [ \t=]+ (?=\S*:) ) (?: {_VALUE} )",
    r"(?P<kept> (?i:authorization:) ) [^\"'\r\n]+",
)
_IN_XML = (
    rf"(?P<kept> {_NAME} (?: \s [^<>]* )? > (?<!/>) (?=\s*[^<\s] | \s*<!\[) )"
    r" (?: <!\[CDATA\[ [\s\S]*? \]\]> | [^<] )+ (?=</)",
    r"(?P<kept> <name> [^<]* (?i:token|authorization|key) [^<]* </name> \s* <value> ) [^<]+",
    r"(?P<kept> key=\" (?: \w*Password | https?:[^\"]* ) \" \s+ value=\" (?!https?:) ) [^\"]+",
)
_ANYWHERE = (
    r"(?P<kept> :// ) [^/\s\"'<>:]* : [^/\s\"'<>]* @",
    r"(?P<kept> https?:// ) [^/\s\"'<>:@]{20,} @",
    r"(?P<kept> https?://[^/\s]+ ) /t/[\w-]{20,}",
    r"(?P<kept>) -----BEGIN[A-Z ]*PRIVATE\ KEY[\s\S]*?-----END[A-Z ]*-----",
    rf"(?P<kept>) (?<![\w/.-]) (?: {KNOWN_TOKEN} )",
)


def without_credentials(root: str) -> dict[str, bytes]:
    """By real path, the settings files that must not be shown as they are, each with what is shown."""
    named = map(os.path.expandvars, _NAMED_BY)
    shown = {}
    for path in filter(os.path.isfile, [*user_paths(_IN_USER_FOLDER, _IN_CONFIG_FOLDER), *_ON_MACHINE, *named]):
        try:
            with open(path, "rb") as file:
                data = file.read(_MOST_BYTES + 1)
        except OSError:
            continue
        real, cleaned = os.path.realpath(path), blanked(data)
        if os.path.isabs(path) and not within(root, real) and (cleaned != data or path.endswith("/.npmrc")):
            shown[real] = cleaned
    return shown


def blanked(data: bytes) -> bytes:
    """A secret's name stays, with an empty value: a build may ask for the setting, and the file must still parse."""
    if len(data) > _MOST_BYTES or b"\0" in data:
        return b""
    text = data.decode("latin-1")
    is_xml = text.removeprefix("\xef\xbb\xbf").lstrip().startswith("<")
    for pattern in (*(_IN_XML if is_xml else _IN_TEXT), *_ANYWHERE):
        text = re.sub(pattern, _blank, text, flags=re.VERBOSE | re.MULTILINE)
    return text.encode("latin-1")


def _blank(found: re.Match[str]) -> str:
    """A secret inside a longer string, as in git's helper = "!echo password=x", ends with that string at the latest."""
    text, start = found.string, found.end("kept")
    in_string = len(_QUOTE.findall(text, text.rfind("\n", 0, start) + 1, start)) % 2
    quoted = found.groupdict().get("quoted")
    if in_string and (not quoted or "\n" in quoted) and (end := _QUOTE.search(text, start, found.end())):
        return found["kept"] + '"' + found.re.sub(_blank, text[end.end() : found.end()])
    needs_quotes = quoted or found["kept"].endswith(": ")
    return found["kept"] + ('""' if needs_quotes else "")
