"""Which destinations a list of hosts opens, and how each is reached from this machine."""

import base64
import contextlib
import ipaddress
import re
import socket
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self
from urllib.parse import unquote, urlsplit

from planlog._adapters.sandbox.port import PROXY_ADDRESS

_NAME = re.compile(r"[a-z0-9_][a-z0-9_.-]{0,252}")
_USUAL_PORTS = (80, 443)
_PROXY_VARIABLES = "http_proxy https_proxy all_proxy npm_config_proxy npm_config_https_proxy"
_TOOL_VARIABLES = ("CARGO_HTTP_PROXY", "PIP_PROXY", "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY")
"""These win over a proxy in the tools' own settings files."""

_Address = ipaddress.IPv4Address | ipaddress.IPv6Address


class Destination(NamedTuple):
    host: str
    port: int

    @classmethod
    def of(cls, host: str, port: int) -> Self:
        """Raises `ValueError` for what is neither a name nor an address."""
        if _NAME.fullmatch(name := host.lower().removesuffix(".")):
            return cls(name, port)
        return cls(str(ipaddress.IPv6Address(host.partition("%")[0])), port)

    @property
    def entry(self) -> str:
        """The shortest way to name it in a list of hosts."""
        return str(self).rpartition(":")[0] if self.port in _USUAL_PORTS else str(self)

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


class Route(NamedTuple):
    addresses: Sequence[str]
    port: int
    proxied: bool = False
    login: Sequence[tuple[bytes, bytes]] = ()
    """Headers for the machine's own proxy."""


class Refused(Exception):
    def __init__(self, reason: str, needs: Destination) -> None:
        super().__init__(reason)
        self.needs = needs
        """What the list would have to name."""


class Hosts:
    def __init__(self, entries: Sequence[str], environment: Mapping[str, str]) -> None:
        self._allowed = {destination for entry in entries for destination in _destinations(entry)}
        self._environment = environment

    def route(self, destination: Destination, *, tunnel: bool) -> Route:
        """Raises `Refused`, or `OSError` if the way cannot be found."""
        if destination not in self._allowed:
            raise Refused(f"The command's target does not name {destination}.", destination)
        proxy = self._machines_proxy(destination, tunnel=tunnel)
        try:
            found = [_address(text) for text in resolve(destination.host)]
        except OSError:
            if proxy is None:
                raise
            return proxy  # Behind a company's proxy, only that may know the names outside.
        usable = [str(address) for address in found if self._may_reach(address)]
        if not usable:
            reason = f"{destination.host} leads to {found[0]}, a local address that the target does not name."
            raise Refused(reason, Destination(str(found[0]), destination.port))
        return proxy or Route(usable, destination.port)

    def variables(self, inherited: Mapping[str, str]) -> dict[str, str]:
        """Those that lead a command's tools to the proxy."""
        host, port = PROXY_ADDRESS
        # Servers that the command starts itself are on its own loopback, unless the target means the machine's.
        local = any(host == "localhost" or _is_loopback(host) for host, _ in self._allowed)
        direct = "" if local else "localhost,127.0.0.1,::1"
        values = dict.fromkeys(_PROXY_VARIABLES.split(), f"http://{host}:{port}")
        values |= {"no_proxy": direct, "npm_config_noproxy": direct or "none.invalid"}
        values |= {name.upper(): value for name, value in values.items()}
        java = [f"-D{scheme}.proxyHost={host} -D{scheme}.proxyPort={port}" for scheme in ("http", "https")]
        java += ["-Daether.connector.http.useSystemProperties=true", *["-Dhttp.nonProxyHosts="] * local]
        values |= {name: " ".join([inherited.get(name, ""), *java]).strip() for name in ("MAVEN_OPTS", "GRADLE_OPTS")}
        return {**values, **dict.fromkeys(_TOOL_VARIABLES, values["http_proxy"]), "NODE_USE_ENV_PROXY": "1"}

    def _may_reach(self, address: _Address) -> bool:
        """Private networks are fine. This machine, and the link on which a cloud serves its keys, must be named."""
        if not (address.is_loopback or address.is_link_local or address.is_unspecified):
            return True
        named = {host for host, _ in self._allowed}
        return address in map(_literal, named) or (address.is_loopback and "localhost" in named)

    def _machines_proxy(self, destination: Destination, *, tunnel: bool) -> Route | None:
        scheme = "https" if tunnel and destination.port != 80 else "http"
        setting = self._setting(f"{scheme}_proxy") or self._setting("all_proxy")
        if not setting or any(_exempts(rule, destination) for rule in re.split(r"[,\s]+", self._setting("no_proxy"))):
            return None
        try:
            url = urlsplit(setting if "://" in setting else f"http://{setting}")
            if url.scheme != "http" or not url.hostname:
                raise ValueError
            port = url.port or 80
        except ValueError:
            raise OSError(f"the machine's {scheme}_proxy is not an http:// address") from None
        login = base64.b64encode(f"{unquote(url.username or '')}:{unquote(url.password or '')}".encode())
        headers = [(b"Proxy-Authorization", b"Basic " + login)] if url.username else []
        return Route([url.hostname], port, True, headers)

    def _setting(self, name: str) -> str:
        return self._environment.get(name, self._environment.get(name.upper(), ""))


def resolve(host: str) -> list[str]:
    try:
        return [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
    except UnicodeError as error:
        raise OSError("that is no name of a host") from error


def _destinations(entry: str) -> list[Destination]:
    if _literal(entry):
        return [Destination.of(entry, port) for port in _USUAL_PORTS]
    url = urlsplit(f"//{entry}")
    return [Destination.of(url.hostname or "", port) for port in ([url.port] if url.port else _USUAL_PORTS)]


def _address(text: str) -> _Address:
    address = ipaddress.ip_address(text)
    return getattr(address, "ipv4_mapped", None) or address


def _literal(host: str) -> _Address | None:
    try:
        return _address(host)
    except ValueError:
        return None


def _is_loopback(host: str) -> bool:
    return (address := _literal(host)) is not None and address.is_loopback


def _exempts(rule: str, destination: Destination) -> bool:
    """Whether one entry of `no_proxy` covers it: all, a network, or a name with the names under it."""
    if address := _literal(destination.host):
        with contextlib.suppress(ValueError):
            return address in ipaddress.ip_network(rule.strip("[]"), strict=False)
    suffix = "." + rule.lower().lstrip("*.")
    return rule == "*" or f".{destination.host}".endswith(suffix) or f".{destination}".endswith(suffix)
