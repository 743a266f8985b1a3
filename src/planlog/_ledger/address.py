"""A PostgreSQL URL, read so that no part of its password can end up in a message."""

import re
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from planlog._core.problems import refusal

# libpq takes the rest of a password with a bare @, / or ? in it for the host or the database, and then quotes that.
_ONE_READING = re.compile(r"postgres(ql)?://([^@/?\0]*@)?[^@\0]*")
_STRAY_PASSWORD = re.compile(r"password\s*[=:]", re.IGNORECASE)
_SHAPES = {
    "user": re.compile(r"[^=:]*"),
    "host": re.compile(r"[^=@]*"),
    "port": re.compile(r"[0-9,]*"),
    "connect_timeout": re.compile(r"[0-9]{1,6}"),
    "dbname": re.compile(r"[^=]*"),
}


def read_address(address: str) -> dict[str, Any]:
    """libpq's connection parameters."""
    try:
        parameters = conninfo_to_dict(address) if _ONE_READING.fullmatch(address) else None
    except (psycopg.Error, ValueError):
        # Its message quotes the address, so it must not even be the context of ours.
        parameters = None
    if parameters is None or not all(_is_plain(name, str(value)) for name, value in parameters.items()):
        hint = (
            "Write postgresql://USER:PASSWORD@HOST:PORT/DATABASE?OPTION=VALUE, with %40 for @, %2F for /, %3F for ?, "
            "%25 for % and %26 for & inside a part. Or keep the password in ~/.pgpass."
        )
        raise refusal("setup", "The ledger's address cannot be read. It is not shown, as it may hold a password.", hint)
    return parameters


def shown(parameters: dict[str, Any]) -> str:
    """Where the ledger is, for people."""
    user, host, port, name = (parameters.get(part, "") for part in ("user", "host", "port", "dbname"))
    return f"postgresql://{user}{'@' * bool(user)}{host}{':' * bool(port)}{port}/{name}"


def _is_plain(name: str, value: str) -> bool:
    """Whether a value that messages may quote is free of a password that slipped in behind a wrong separator."""
    if name in ("password", "sslpassword"):
        return True
    return not _STRAY_PASSWORD.search(value) and (name not in _SHAPES or bool(_SHAPES[name].fullmatch(value)))
