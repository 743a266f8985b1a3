"""The contents that git has stored, and how they relate to files in a working tree."""

import hashlib
import os
import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from planlog._adapters.git.program import Git
from planlog._adapters.process.child import Limits
from planlog._core.problems import refusal

FILE, PROGRAM, LINK, SUBMODULE = "100644", "100755", "120000", "160000"
LFS_POINTER = re.compile(rb"version https://git-lfs\.github\.com/spec/v1\noid (sha256:[0-9a-f]{64})\nsize \d+\n")
"""What Git LFS stores in place of a file."""

_BATCH_BYTES = 4 << 20
_BATCH_OBJECTS = 2000
_READING = Limits(seconds=600)


class Entry(NamedTuple):
    mode: str
    object: str
    size: int = 0


def tree(git: Git, commit: str, scope: str = ".") -> dict[str, Entry]:
    """The files, links and submodules that a commit has at or under a path."""
    entries = {}
    for row in git.ask("--literal-pathspecs", "ls-tree", "-rz", "--long", commit, "--", scope).split("\0")[:-1]:
        facts, _, path = row.partition("\t")
        mode, _, name, size = facts.split()
        entries[path] = Entry(mode, name, int(size) if size.isdigit() else 0)
    return entries


def lines(words: Iterable[str]) -> bytes:
    return "".join(f"{word}\n" for word in words).encode()


def sizes(git: Git, names: Iterable[str]) -> dict[str, int]:
    """Those that a partial clone lacks are left out."""
    rows = (row.split() for row in git.fed(lines(names)).ask("cat-file", "--batch-check").splitlines())
    return {row[0]: int(row[2]) for row in rows if len(row) == 3}


class Blobs:
    """Reads blobs a few megabytes ahead, in the order in which they will be asked for."""

    def __init__(self, git: Git, entries: Iterable[Entry]) -> None:
        self._git = git
        self._entries = list({entry.object: entry for entry in entries if entry.mode != SUBMODULE}.values())
        self._places = {entry.object: at for at, entry in enumerate(self._entries)}
        self._read: dict[str, bytearray] = {}

    def get(self, name: str) -> bytes | None:
        if name not in self._read:
            wanted, room, at = [name], _BATCH_BYTES, self._places[name] + 1
            for entry in self._entries[at : at + _BATCH_OBJECTS]:
                if entry.size <= room:
                    wanted.append(entry.object)
                    room -= entry.size
            self._read = {}
            _stream(self._git, wanted, lambda name, piece: self._read.setdefault(name, bytearray()).extend(piece))
        return bytes(self._read[name]) if name in self._read else None


def digests(git: Git, names: Iterable[str]) -> dict[str, set[str]]:
    """For each blob, the digests of the files that it stands for: its own, and the one that an LFS pointer names."""
    hashes: dict[str, hashlib._Hash] = {}
    starts: dict[str, bytes] = {}

    def take(name: str, piece: bytes) -> None:
        hashes.setdefault(name, hashlib.sha256()).update(piece)
        starts[name] = (starts.get(name, b"") + piece[:200])[:200]

    _stream(git, list(set(names)), take)
    found = {name: {f"sha256:{each.hexdigest()}"} for name, each in hashes.items()}
    for name, start in starts.items():
        if pointer := LFS_POINTER.fullmatch(start):
            found[name].add(pointer[1].decode())
    return found


def with_converted_endings(git: Git, paths: Sequence[str]) -> set[str]:
    """The paths at which git would store a text's CRLF as LF."""
    if not paths:
        return set()
    asked = git.fed(b"".join(os.fsencode(path) + b"\0" for path in paths))
    fields = asked.ask("check-attr", "--stdin", "-z", "text", "eol").split("\0")
    automatic = git.find("config", "--type=bool-or-str", "core.autocrlf") in ("true", "input")
    return {
        path
        for path, text, eol in zip(fields[::6], fields[2::6], fields[5::6], strict=False)
        if (automatic or eol in ("lf", "crlf") if text == "unspecified" else text != "unset")
    }


def without_returns(data: bytes) -> bytes:
    return data if b"\0" in data else data.replace(b"\r\n", b"\n")


def submodule_text(commit: str) -> bytes:
    return f"Subproject commit {commit}\n".encode()


def tracks_modes(git: Git) -> bool:
    return git.find("config", "--type=bool", "core.fileMode") != "false"


def _stream(git: Git, names: Sequence[str], take: Callable[[str, bytes], None]) -> None:
    """Hand over each blob in one piece or more, so that none has to fit into memory."""
    waiting, name, left = bytearray(), "", 0

    def hear(data: bytes) -> None:
        nonlocal name, left
        waiting.extend(data)
        while waiting and (left or b"\n" in waiting):
            if left:
                piece = bytes(waiting[:left])
                left -= len(piece)
                take(name, piece if left else piece[:-1])  # git ends each with a line break.
            else:
                piece = bytes(waiting[: waiting.index(b"\n") + 1])
                name, *facts = piece.decode().split()
                left = int(facts[1]) + 1 if len(facts) == 2 else 0
            del waiting[: len(piece)]

    if names and (git.fed(lines(names)).run("cat-file", "--batch", limits=_READING, take=hear).stop or left):
        raise refusal("unsupported", "git could not read the repository's contents.", "See what `git fsck` says.")
