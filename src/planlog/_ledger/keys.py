"""The home's Ed25519 key, which signs its releases, and the other keys that it trusts."""

import json
import os
import re
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from planlog._core.problems import refusal
from planlog._ledger.home import Home

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

_KEY_FILE, _TRUST_FILE = "signing.key", "trusted.json"
_PREFIX = "ed25519:"
_CONTEXT = b"planlog release 1\n"


class TrustedKey(NamedTuple):
    key: str
    name: str
    own: bool = False


class Keyring:
    """With `reviewers_only`, the home's own key is not trusted, so a worker cannot release work for itself."""

    def __init__(self, home: Home, *, reviewers_only: bool = False) -> None:
        self._home, self._reviewers_only = home, reviewers_only

    @cached_property
    def own(self) -> str:
        """The public key. It is made if there is none yet."""
        return _PREFIX + self._private.public_key().public_bytes_raw().hex()

    def signed(self, fields: dict[str, Any]) -> dict[str, Any]:
        return {"release": fields, "key": self.own, "signature": self._private.sign(_message(fields)).hex()}

    def trusted(self) -> list[TrustedKey]:
        """Read anew each time, so that a key that is removed stops covering at the next admission."""
        own = self.own if os.path.exists(os.path.join(self._home.path, _KEY_FILE)) else None
        others = [TrustedKey(key, name) for key, name in self._others().items() if key != own]
        return [TrustedKey(own, "this home", own=True), *others] if own and not self._reviewers_only else others

    def add(self, key: str, name: str) -> None:
        key = key.strip().lower()
        if not re.fullmatch(_PREFIX + "[0-9a-f]{64}", key):
            # It is not quoted, as it may be the private key.
            hint = f"A key is {_PREFIX} and 64 hex digits. Its owner sees it with `planlog trust list`."
            raise refusal("invalid_args", "That is not a public key.", hint)
        with self._home.trust_lock():
            others = self._others()
            self._store(others | {key: name or others.get(key, "")})

    def remove(self, key_or_name: str) -> None:
        with self._home.trust_lock():
            others = self._others()
            named = [key for key, name in others.items() if key == key_or_name.lower() or name == key_or_name != ""]
            if not named:
                hint = "See `planlog trust list`. To do without this home's own key, run with --reviewers-only."
                raise refusal("not_found", f"No added key is, or is named, {key_or_name}.", hint)
            self._store({key: name for key, name in others.items() if key not in named})

    @cached_property
    def _private(self) -> "Ed25519PrivateKey":
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

        path = os.path.join(self._home.path, _KEY_FILE)
        if not os.path.exists(path):
            self._home.make()
            self._home.put(_KEY_FILE, Ed25519PrivateKey.generate().private_bytes_raw().hex().encode())
        try:
            with self._home.in_use(), open(path, encoding="ascii") as file:
                return Ed25519PrivateKey.from_private_bytes(bytes.fromhex(file.read()))
        except ValueError as error:
            hint = "Restore it, or delete it to have a new one made. Releases signed with the old one then lapse."
            raise refusal("setup", f"The signing key {path} is damaged.", hint) from error

    def _others(self) -> dict[str, str]:
        path = os.path.join(self._home.path, _TRUST_FILE)
        try:
            with self._home.in_use(), suppress(FileNotFoundError, NotADirectoryError), open(path, "rb") as file:
                return {str(key): str(name) for key, name in json.load(file).items()}
        except (ValueError, AttributeError) as error:
            message = f"The list of trusted keys, {path}, is damaged."
            raise refusal("setup", message, "Delete it and add them again.") from error
        return {}

    def _store(self, others: dict[str, str]) -> None:
        self._home.put(_TRUST_FILE, json.dumps(others, indent=2).encode(), replace=True)


def signer(body: dict[str, Any]) -> str | None:
    """The key that signed a stored release, or None if the signature does not hold."""
    from cryptography.exceptions import InvalidSignature
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    try:
        key: str = body["key"]
        public = Ed25519PublicKey.from_public_bytes(bytes.fromhex(key.removeprefix(_PREFIX)))
        public.verify(bytes.fromhex(body["signature"]), _message(body["release"]))
    except (InvalidSignature, AttributeError, KeyError, TypeError, ValueError):
        return None
    return key


def _message(fields: dict[str, Any]) -> bytes:
    return _CONTEXT + json.dumps(fields, sort_keys=True, separators=(",", ":")).encode()
