"""Where the usual tools keep what they download and build."""

import hashlib
import os
import shutil
from collections.abc import Collection, Iterator, Mapping
from functools import cache, partial
from typing import NamedTuple

from planlog._adapters.sandbox.port import Cache


class _Kind(NamedTuple):
    variable: str
    """It names the folder, if it is set."""
    in_home: str = ""
    tools: tuple[str, ...] = ()
    """Without one of these on the PATH, a folder that is missing stays so. None at all means any tool."""
    store: bool = False
    """Builds only read it, and need it: it is the sole copy of their dependencies."""
    environments: str = ""


_KINDS = (
    _Kind("XDG_CACHE_HOME", ".cache", environments="pypoetry/virtualenvs"),
    _Kind("POETRY_CACHE_DIR", environments="virtualenvs"),
    _Kind("npm_config_cache", ".npm"),
    _Kind("CARGO_HOME", ".cargo", ("cargo",), store=True),
    _Kind("GOMODCACHE", "", ("go",), store=True),
    _Kind("", "go/pkg", ("go",), store=True),
    _Kind("", ".m2", ("mvn", "mvnw"), store=True),
    _Kind("GRADLE_USER_HOME", ".gradle", ("gradle", "gradlew", "java"), store=True),
    _Kind("", ".ivy2", ("sbt",), store=True),
    _Kind("NUGET_PACKAGES", ".nuget/packages", ("dotnet",), store=True),
    _Kind("PUB_CACHE", ".pub-cache", ("dart", "flutter"), store=True),
    _Kind("", ".bundle/cache", ("bundle",)),
    _Kind("", ".yarn/berry", ("yarn",), store=True),
    _Kind("", ".local/share/pnpm/store", ("pnpm",)),
    _Kind("", ".local/share/virtualenv", ("virtualenv", "tox", "pre-commit")),
    _Kind("BUN_INSTALL_CACHE_DIR", ".bun/install/cache", ("bun",)),
    _Kind("CCACHE_DIR", ".ccache", ("ccache",)),
    *map(_Kind, ("NPM_CONFIG_CACHE", "PIP_CACHE_DIR", "UV_CACHE_DIR", "PRE_COMMIT_HOME")),
    *map(_Kind, ("GOCACHE", "YARN_CACHE_FOLDER", "DENO_DIR")),
)
_REBUILT = frozenset(
    """ccache composer deno go-build golangci-lint node-gyp pdm pip pip-tools pipenv pnpm pre-commit pypoetry sccache
    staticcheck uv yarn zig""".split()  # noqa: SIM905
)
"""In ~/.cache. The rest, such as browsers and models, is mostly read, and is costly to fetch again."""


def caches(environment: Mapping[str, str], kept_in: str, fetching: Collection[str]) -> Iterator[Cache]:
    """`fetching` holds the words of a command that has a network."""
    for kind, named in _folders(environment):
        path = os.path.realpath(named)
        if os.path.isdir(path) or (not os.path.lexists(path) and _is_installed(kind, environment.get("PATH"))):
            name = f"{os.path.basename(path)}-{hashlib.sha256(os.fsencode(path)).hexdigest()[:8]}"
            yield Cache(path, f"{kept_in}/{name}", partial(_starts_empty, kind, fetching), kind.environments)


def _folders(environment: Mapping[str, str]) -> Iterator[tuple[_Kind, str]]:
    home = environment.get("HOME", "")
    for kind in _KINDS:
        named = [environment.get(kind.variable, ""), f"{home}/{kind.in_home}" * bool(home and kind.in_home)]
        if kind.in_home == "go/pkg" and (tree := environment.get("GOPATH", "").partition(os.pathsep)[0]):
            named = [f"{tree}/pkg"]
        yield from ((kind, path) for path in named if os.path.isabs(path))


@cache
def _is_installed(kind: _Kind, search_path: str | None) -> bool:
    return not kind.tools or any(shutil.which(tool, path=search_path) for tool in kind.tools)


def _starts_empty(kind: _Kind, fetching: Collection[str], name: str) -> bool:
    if kind.store:
        return name != "bin" and any(os.path.basename(word) in kind.tools for word in fetching)
    return kind.in_home != ".cache" or name in _REBUILT
