"""A note in the home for each command under way, for whoever comes after a crash."""

import contextlib
import json
import os
import secrets
from collections.abc import Iterator, Mapping
from typing import Any

import psutil

from planlog._adapters.process import family
from planlog._adapters.sandbox import stand_ins
from planlog._core.problems import refusal
from planlog._disk import put_unsynced


class Record:
    def __init__(self, path: str, root: str) -> None:
        self.mark = secrets.token_hex(16)
        self._path = path
        self.facts: dict[str, Any] = {"mark": self.mark, "root": root, "stand_ins": {}}
        self._note(owner=(os.getpid(), family.birth(os.getpid())))

    def stand_in(self, paths: Mapping[str, str]) -> None:
        if paths:
            self._note(stand_ins={**self.facts["stand_ins"], **paths})
            stand_ins.make(paths)

    def confined_by(self, program: str) -> None:
        with contextlib.suppress(OSError):
            self._note(sandbox=program)

    def started(self, pid: int) -> None:
        self._note(leader=(pid, family.birth(pid)))

    def _note(self, **facts: object) -> None:
        """Not synced: what it describes does not outlive the machine."""
        self.facts |= facts
        put_unsynced(self._path, json.dumps(self.facts).encode())


class Records:
    def __init__(self, home: str, root: str) -> None:
        self._home, self._root = home, root
        self._folder = os.path.join(home, "commands")

    @contextlib.contextmanager
    def keep(self, attempt: str) -> Iterator[Record]:
        try:
            for folder in (self._home, self._folder):
                os.makedirs(folder, mode=0o700, exist_ok=True)
            self._tidy()
            record = Record(self._path(attempt), self._root)
        except OSError as error:
            message = f"The command was not started, because {self._folder} cannot be written: {error.strerror}."
            raise refusal("setup", message, "Make room there, or set PLANLOG_HOME to another folder.") from error
        try:
            yield record
        finally:
            _close(self._path(attempt), record.facts)

    def survivors(self, attempt: str) -> list[str]:
        """The processes of the attempt's command that are still going, in words."""
        facts = _read(self._path(attempt))
        return [family.described(process) for process in _survivors(facts)] if facts else []

    def _tidy(self) -> None:
        """Take away what a killed planlog left in this workspace."""
        for name in os.listdir(self._folder):
            path = os.path.join(self._folder, name)
            facts = _read(path) if name.endswith(".json") else None
            if facts and facts["root"] == self._root and not _lives(facts["owner"]) and not _survivors(facts):
                _close(path, facts)

    def _path(self, attempt: str) -> str:
        return os.path.join(self._folder, f"{attempt}.json")


def _lives(identity: tuple[int, float | None]) -> bool:
    pid, born = identity
    return born is not None and family.birth(pid) == born


def _survivors(facts: Mapping[str, Any]) -> list[psutil.Process]:
    """A sandbox that lost its planlog while it was starting waits for ever, with no command in it. It is ended here."""
    leader = family.identify(facts["leader"][0]) if "leader" in facts and _lives(facts["leader"]) else []
    found = family.members(facts["mark"], None, leader)
    commands = [process for process in found if family.words(process)[:1] != [facts.get("sandbox")]]
    if commands or not found or _lives(facts["owner"]):
        return commands or found
    family.kill(lambda: family.members(facts["mark"], None, found))
    return family.living(found)


def _read(path: str) -> dict[str, Any] | None:
    try:
        with open(path, encoding="ascii") as file:
            return dict(json.load(file))
    except (FileNotFoundError, ValueError):
        return None


def _close(path: str, facts: Mapping[str, Any]) -> None:
    stand_ins.remove(facts["stand_ins"])
    with contextlib.suppress(FileNotFoundError):
        os.unlink(path)
