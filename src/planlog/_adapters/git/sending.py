"""The commits that a push would send: as far as is known for a review, and by the remote's own word at dispatch."""

import json
import os
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

from planlog._adapters.git import objects
from planlog._adapters.git.commits import MOST_LISTED, Differences, Stretch, state_of
from planlog._adapters.git.connection import Connection
from planlog._adapters.git.folders import small_file
from planlog._adapters.git.objects import FILE, LINK, PROGRAM, SUBMODULE, Entry
from planlog._adapters.git.repository import HEADS, Repository
from planlog._core.changes import ABSENT, Change, ChangeSet, FileState
from planlog._core.effects import Effect
from planlog._core.fingerprints import digest
from planlog._core.ports import Roots, View
from planlog._core.problems import PlanError, Problem
from planlog._core.pushes import Move, Sending

_LOOK_ONLY = ("fetch", "--refmap=", "--no-tags", "--no-prune", "--no-write-fetch-head", "--stdin")


class Correction:
    """What a remote turned out to have, where its tracking refs claim more.

    Without it the next review would believe those refs again, and never show what the push was held for.
    """

    def __init__(self, roots: Roots, effect: Effect) -> None:
        name = digest(os.fsencode(f"{roots.root}\0{effect.evidence['url']}\0{effect.evidence['ref']}"))
        self._path = os.path.join(roots.home, "syncs", "reported", name.removeprefix("sha256:"))

    def of(self, claimed: list[str]) -> list[str]:
        with suppress(ValueError):
            refuted, reported = json.loads(small_file(self._path))
            return reported if refuted == claimed else claimed
        return claimed

    def keep(self, claimed: list[str], reported: list[str]) -> None:
        os.makedirs(os.path.dirname(self._path), mode=0o700, exist_ok=True)
        with open(self._path, "w", encoding="ascii") as file:
            json.dump([claimed, reported], file)

    def drop(self) -> None:
        with suppress(OSError):
            os.unlink(self._path)


class OutgoingCommits:
    """An `Outgoing`. `effect` is the push as it was previewed, and `tip` the commit that it would send."""

    def __init__(self, roots: Roots, repository: Repository, effect: Effect, tip: str, view: View) -> None:
        self._roots, self._repository, self._git, self._effect = roots, repository, repository.git, effect
        self._correction = Correction(roots, effect)
        self._claimed = Stretch.of(self._git, tip, repository.tracked_commits(effect.payload["remote"]).values())
        known = self._correction.of(self._claimed.base)
        self.stretch = self._claimed if known == self._claimed.base else Stretch.of(self._git, tip, known)
        self.listed = " ".join([tip, *self.stretch.base])
        self.commits = self.stretch.described(self._git, view.conceals)

    def confirm(self, cancelled: Callable[[], bool]) -> Problem | None:
        try:
            connection = Connection(self._roots, self._effect, cancelled)
            lacking = [self._lacking(connection, address).parents for address in connection.addresses]
            self.stretch = Stretch(self.stretch.tip, {key: value for each in lacking for key, value in each.items()})
            if self.stretch.parents.keys() - self._claimed.parents.keys():
                self._correction.keep(self._claimed.base, self.stretch.base)
            else:
                self._correction.drop()
        except PlanError as error:
            return error.errors[0]
        except OSError as error:
            return Problem("setup", f"{error.filename} cannot be written: {error.strerror}.", "Check its free space.")
        return None

    def beyond(self, listed: str, reviewed: Callable[[], Sequence[Effect]]) -> Iterator[Sending]:
        tip, *base = listed.split() or [""]
        shown = Stretch.of(self._git, tip, base) if tip and self._git.commit(tip) else Stretch(tip, {})
        unlisted = [commit for commit in self.stretch.parents if commit not in shown.parents]
        if not unlisted:
            return
        changes = self._changes(reviewed(), [*self.stretch.base, *([tip] if shown.parents else [])])
        displayed = _flat(shown.differences(self._git, list(shown.parents)[-MOST_LISTED:]))
        deleted = [change.path for change in changes if change.after is None]
        for batch in self.stretch.differences(self._git, unlisted):
            sent = _flat([batch])
            paths = {path for path, _, _ in sent}
            earlier = [each for each in displayed if each[0] in paths]
            made = self._in_gits_terms([change for change in changes if change.path in paths], [*sent, *earlier])
            yield Sending(_moves(sent), _moves([*earlier, *made]), deleted)

    def _changes(self, effects: Sequence[Effect], commits: list[str]) -> list[Change]:
        """What these file ops were shown to do. `commits` are on the remote or were listed.

        A review shows no content of a copy, so a copy is known only as far as its source is.
        """
        changes: dict[str, list[Change]] = {}
        stored = cache(lambda: [objects.tree(self._git, commit) for commit in commits])
        for effect in effects:
            [change] = ChangeSet.of_evidence(effect.evidence)
            found = [change]
            match effect.payload.get("content"):
                case {"link": target}:
                    found = [change._replace(after=FileState("link", digest(os.fsencode(target))))]
                case {"copy": source}:
                    found = [each for path in _at_or_under(source, changes) for each in changes[path]]
                    for tree in stored():
                        found += [Change(path, None, state_of(tree[path])) for path in _at_or_under(source, tree)]
                    found = [each._replace(path=change.path + each.path[len(source) :]) for each in found if each.after]
            for each in found:
                changes.setdefault(each.path, []).append(each)
        return [change for each in changes.values() for change in each]

    def _in_gits_terms(self, changes: Sequence[Change], among: Sequence["_Difference"]) -> list["_Difference"]:
        """A content that is none of these blobs keeps its digest as its name. A copy's source has a blob's id."""
        from planlog._adapters.git.contents import as_blobs

        seen: dict[str, set[str]] = {}
        blobs: dict[str, set[str]] = {}
        for change in changes:
            for name in set(change.digests) - {ABSENT}:
                (seen if ":" in name else blobs).setdefault(change.path, set()).add(name)
        for path, *sides in among:
            blobs.setdefault(path, set()).update(side.object for side in sides if side and side.mode != SUBMODULE)
        named = as_blobs(self._roots, seen, blobs)

        def entry(path: str, state: FileState | None) -> Entry | None:
            return state and Entry(state.git_mode, named.get((path, state.digest), state.digest))

        return [(path, entry(path, before), entry(path, after)) for path, before, after, _ in changes if after]

    def _lacking(self, connection: Connection, address: str) -> Stretch:
        answer = connection.contact("ls-remote", "--heads", "--tags", "--", address).output
        reported = {ref: name for name, ref in map(str.split, os.fsdecode(answer).split("\n")[:-1])}
        stretch = Stretch.of(self._git, self.stretch.tip, reported.values())
        if stretch.parents.keys() <= self._claimed.parents.keys():
            return stretch
        # A branch that has moved on since the last fetch is at a commit that is not here, and says nothing by its id.
        here, remote = objects.sizes(self._git, reported.values()), connection.remote
        tracked = self._repository.tracked_commits(remote)
        moved = [
            ref
            for ref, name in reported.items()
            if name not in here and self._repository.tracking_ref(remote, ref.removeprefix(HEADS)) in tracked
        ]
        return self._after_a_look(connection, address, moved, reported.values()) if moved else stretch

    def _after_a_look(self, connection: Connection, address: str, refs: list[str], tips: Iterable[str]) -> Stretch:
        """Fetch into a folder that is thrown away, since a push must not change the repository."""
        own = self._git.ask("rev-parse", "--path-format=absolute", "--git-path", "objects")
        with tempfile.TemporaryDirectory() as folder:
            os.mkdir(f"{folder}/info")
            with open(f"{folder}/info/alternates", "wb") as file:
                file.write(os.fsencode(own))
            variables = {"GIT_OBJECT_DIRECTORY": folder}
            looking = replace(connection.git, variables=variables).fed(os.fsencode("\n".join(refs) + "\n"))
            connection.require(connection.transfer(*_LOOK_ONLY, "--", address, git=looking))
            return Stretch.of(replace(self._git, variables=variables), self.stretch.tip, tips)


_Difference = tuple[str, Entry | None, Entry | None]


def _at_or_under(top: str, paths: Collection[str]) -> list[str]:
    return [top] if top in paths else [path for path in paths if path.startswith(f"{top}/")]


def _flat(batches: Iterable[dict[str, Differences]]) -> list[_Difference]:
    return [(path, *pair) for batch in batches for each in batch.values() for path, pair in each.items()]


def _moves(differences: Iterable[_Difference]) -> list[Move]:
    """The executable bit moves apart from the content, so that neither can pass for the other."""
    moves = []
    for path, *sides in differences:
        name = os.fsencode(path).decode(errors="backslashreplace")
        contents = [
            f"{side.mode * (side.mode in (LINK, SUBMODULE))} {side.object}" if side else ABSENT for side in sides
        ]
        modes = [PROGRAM if side and side.mode == PROGRAM else FILE for side in sides]
        moves += [Move(name, old, new) for old, new in (contents, modes)[: 2 if sides[1] else 1] if old != new]
    return list(dict.fromkeys(moves))
