"""The order of a review and its summary by file, the same in the terminal, on the page and in a client's dialog."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

from planlog._core.diffs import unified
from planlog._core.drafts import Evidence, Landing
from planlog._core.effects import NOTHING
from planlog._core.reports import Check, Report
from planlog._core.text import counted
from planlog._frontends.outline import Node, outline
from planlog._frontends.patches import EXECUTABLE, LINK, Patch, Verb, patches_of

FLAGS = (
    "failed",
    "deletion",
    "executable",
    "link",
    "CI or hook",
    "test",
    "push",
    "network",
    "unconfined",
    "writes outside",
    "hooks",
    "host tool",
    "merged",
    "ignored",
    "private",
)
"""Why something deserves a look, in the order in which it is put first."""

_AUTOMATION = re.compile(
    r"""(^|/) ( \.(github|gitea|forgejo)/(workflows|actions)/ | \.(circleci|buildkite|woodpecker|ci|husky|githooks)/
        | \.(gitlab-ci|travis|drone|cirrus|woodpecker|pre-commit-config|pre-commit-hooks)\.ya?ml$ | \.gitlab/ci/
        | (azure-pipelines|bitbucket-pipelines|cloudbuild|\.?appveyor|\.?lefthook)\.ya?ml$ | Jenkinsfile$
        | \.envrc$ | \.git(attributes|modules)$ | \.vscode/tasks\.json$ | \.devcontainer/ )""",
    re.VERBOSE,
)
_TESTS = re.compile(
    r"""(^|/) ( (tests?|specs?|__tests__|__snapshots__|testdata)/ | (test_[^/]*|conftest\.py|pytest\.ini|tox\.ini)$ )
        | ([._](test|spec)|[a-z]Tests?)\.\w+$""",
    re.VERBOSE,
)
_OPTIONS = re.compile(r"""\[((?:'[^']*'|"[^"]*"|[^'"\]])*)\] """)
_FLAG_OF_OPTION = {"network": "network", "unconfined": "unconfined", "write": "writes outside", "hooks": "hooks"}
_VERB_OF_OP: dict[str, Verb] = {"create": "created", "edit": "edited", "delete": "deleted"}
_SHORT_PLAN = 20
_MOVE_CANDIDATES = 20
_ALIKE_FILES = 0.6


@dataclass(eq=False)
class Entry:
    """A step, with the changes to files that it would make or has made."""

    node: Node
    path: str | None
    """The one file or folder that it writes, if it is such a step."""
    patches: list[Patch]
    moved_to: str = ""
    """Set for the deletion that ends a move. The file's patch is with the step that makes it."""
    flags: list[str] = field(default_factory=list)
    lands: bool = False
    """Whether it brings a draft's change."""
    empties: bool = False
    """Whether it removes a folder that a landing has left empty."""
    plain: bool = False
    """Whether its file says all that is to be said of it, in a review too long for a verdict on each step."""

    @property
    def implied(self) -> bool:
        """A step of a landing that follows from others: the end of a move, or the removal of an emptied folder."""
        return self.plain and (self.empties or (self.lands and bool(self.moved_to)))

    @property
    def caption(self) -> str:
        """What the files of a step that names none have to do with it."""
        if self.node.op == "sync_remote":
            return "sends" if "push" in self.flags else "brings"
        return "runs on the draft's changes to" if any(check.shown for check in self.node.checks) else "changed"


class FileLine(NamedTuple):
    """One file in the summary, with all the steps that change it."""

    path: str
    verb: str
    origin: str
    added: int
    removed: int
    files: int
    flags: list[str]
    steps: list[str]


class Totals(NamedTuple):
    files: int
    added: int
    removed: int


class Overview(NamedTuple):
    entries: list[Entry]
    """What deserves a look, then the files by path, then the other steps as they run."""
    files: list[FileLine]
    """What the plan's own steps name. What a command changed or a push sends stays with its step."""

    @property
    def emptied(self) -> list[str]:
        """The outermost of the folders that a landing removes."""
        folders = {each.path for each in self.entries if each.path and each.empties}
        return sorted(folder for folder in folders if folder.rpartition("/")[0] not in folders)


class Finding(NamedTuple):
    """A piece of evidence in words."""

    target: str
    ending: str
    files: str
    passed: bool
    current: bool


def overview(report: Report, performed: Mapping[str, str] = NOTHING) -> Overview:
    """`performed` has the diffs of the steps that are over."""
    entries = [_entry(node, performed) for node in outline(report)]
    if report.landing:
        _mark_landing(entries, report.landing)
    _join_moves(entries)
    first: dict[str | None, int] = {}
    for entry in entries:
        entry.plain = (entry.lands or len(entries) > _SHORT_PLAN) and _is_plain(entry)
        entry.flags = _ordered([*_step_flags(entry), *(flag for each in entry.patches for flag in flags_of(each))])
        path = entry.moved_to or entry.path
        first[path] = min(first.get(path, len(FLAGS)), _rank(entry.flags))

    def position(entry: Entry) -> tuple[int, bool, list[tuple[bool, str]]]:
        path = entry.moved_to or entry.path
        return (first[path], False, tree_order(path)) if path else (_rank(entry.flags), True, [])

    entries.sort(key=position)
    named = ((entry.node.name, patch) for entry in entries if entry.path for patch in entry.patches)
    return Overview(entries, by_file(named))


def finding(evidence: Evidence) -> Finding:
    target, code, current, changed = evidence
    ending = "passed" if code == 0 else "stopped" if code is None else f"exit {code}"
    other = f"changed {counted(changed, 'file')}" if changed else "on other files"
    return Finding(target, ending, "on exactly these files" if current else other, code == 0, current)


def outer_first(paths: Iterable[str]) -> list[str]:
    """For what a landing leaves out. Caches abound, and must not push a changed .venv or node_modules out of sight."""
    return sorted(paths, key=lambda path: (path.count("/"), path))


def in_order(patches: Iterable[Patch]) -> list[Patch]:
    """A remark about no one file, such as that the diff is cut, comes first."""
    return sorted(patches, key=lambda patch: (bool(patch.path), _rank(flags_of(patch)), tree_order(patch.path)))


def by_file(patches: Iterable[tuple[str, Patch]]) -> list[FileLine]:
    """Sum the patches of each file. Each comes with the name of its step."""
    groups: dict[str, list[tuple[str, Patch]]] = {}
    for step, patch in patches:
        groups.setdefault(patch.path, []).append((step, patch))
    return [_file_line(path, group) for path, group in groups.items() if path]


def totals(lines: Sequence[FileLine]) -> Totals:
    return Totals(*(sum(getattr(line, name) for line in lines) for name in Totals._fields))


def flags_of(patch: Patch) -> list[str]:
    paths = [patch.path + "/" * patch.is_folder, patch.origin]
    new_mode = patch.mode if patch.mode != patch.old_mode else ""
    found = {
        "deletion": patch.verb == "deleted",
        "executable": new_mode == EXECUTABLE,
        "link": patch.mode == LINK,
        "CI or hook": any(map(_AUTOMATION.search, paths)),
        "test": any(map(_TESTS.search, paths)),
    }
    return [flag for flag, holds in found.items() if holds] + [*patch.circumstances]


def tree_order(path: str) -> list[tuple[bool, str]]:
    """Folders before files, as a tree lists them."""
    *folders, name = path.split("/")
    return [*((False, folder) for folder in folders), (True, name)]


def _entry(node: Node, performed: Mapping[str, str]) -> Entry:
    if any(commit.diff for commit in node.commits):
        sent = ((commit, patch) for commit in node.commits for patch in in_order(patches_of(commit.diff)))
        return Entry(node, None, [replace(patch, commit=commit) for commit, patch in sent])
    shown = "".join(check.shown.diff for check in node.checks if check.shown)
    patches = patches_of(shown or performed.get(node.name, ""))
    path = node.checks[0].known_target if node.op in _VERB_OF_OP and node.checks else None
    if path is None:
        return Entry(node, None, in_order(patches))
    # A step whose content is not known yet still has its place among the files.
    patches = patches or [Patch()] * (node.step.status != "completed")
    for patch in (patch for patch in patches if not patch.path):
        patch.path, patch.verb = path, _VERB_OF_OP[node.op]
    return Entry(node, path, patches)


def _mark_landing(entries: Sequence[Entry], landing: Landing) -> None:
    """A landing knows what the diffs of its performed steps do not tell: the moves and the merges."""
    own, paths, lines = set(landing.steps), set(landing.paths), {line.path: line for line in landing.files}
    deleted = {entry.path: entry.patches[0] for entry in entries if entry.node.op == "delete" and entry.patches}
    for entry in (entry for entry in entries if entry.node.name in own):
        entry.lands, line = True, lines.get(entry.path or "")
        if entry.path not in paths:
            entry.patches, entry.empties = [], True
        elif line and line.origin in deleted and [patch.verb for patch in entry.patches] == ["created"]:
            modes = deleted[line.origin].old_mode, entry.patches[0].mode
            entry.patches = [Patch(line.path, "moved", line.origin, *modes)]
        notes = line.note.split(", ") if line else ()
        for patch in entry.patches:
            patch.circumstances = [note for note in notes if note in ("merged", "ignored", "private")]


def _is_plain(entry: Entry) -> bool:
    details = {check.detail for check in entry.node.checks}
    usual = entry.node.step.status in ("pending", "completed", "abandoned", "blocked")
    return entry.path is not None and usual and details <= {"release-missing", "exact-release"}


def _file_line(path: str, group: Sequence[tuple[str, Patch]]) -> FileLine:
    patches = [patch for _, patch in group]
    first, last = patches[0], patches[-1]
    verb = last.verb if last.verb == "deleted" else "replaced" if first.verb == "deleted" else first.verb
    added, removed = sum(patch.added for patch in patches), sum(patch.removed for patch in patches)
    flags = _ordered(flag for patch in patches for flag in flags_of(patch))
    steps = list(dict.fromkeys(step for step, _ in group))
    return FileLine(path, verb, first.origin, added, removed, max(patch.files for patch in patches), flags, steps)


def _step_flags(entry: Entry) -> Iterator[str]:
    if entry.node.step.status in ("failed", "indeterminate"):
        yield "failed"
    if entry.node.step.route == "host_tool":
        yield "host tool"
    elif entry.path is None:
        yield from (flag for check in entry.node.checks for flag in _target_flags(check))


def _target_flags(check: Check) -> Iterator[str]:
    options = _OPTIONS.match(check.target) if check.effect in ("run", "sync_remote") else None
    names = [word.partition("=")[0] for word in shlex.split(options[1])] if options else []
    yield from (_FLAG_OF_OPTION[name] for name in names if name in _FLAG_OF_OPTION)
    if check.effect == "sync_remote":
        yield "push" if check.target.startswith("push ", options.end() if options else 0) else "network"


def _ordered(flags: Iterable[str]) -> list[str]:
    return sorted(set(flags), key=FLAGS.index)


def _rank(flags: Sequence[str]) -> int:
    return FLAGS.index(flags[0]) if flags else len(FLAGS)


def _join_moves(entries: Sequence[Entry]) -> None:
    """A file that is made, and one that is deleted with the same or much the same lines, read as one move."""
    steps_at = Counter(entry.path for entry in entries)
    single = [entry for entry in entries if entry.path and len(entry.patches) == 1]
    # A path that another step writes too has not simply moved.
    gone = {each.path: each for each in single if each.path and steps_at[each.path] == 1 and each.node.op == "delete"}
    stated = {each.patches[0].origin for each in single}
    texts = {path: lines for path, end in gone.items() if path not in stated and (lines := _lines(end.patches[0]))}
    by_lines = {frozenset(lines.items()): path for path, lines in texts.items()}
    by_name: dict[str, list[str]] = {}
    for path in texts:
        by_name.setdefault(path.rpartition("/")[2], []).append(path)
    for entry in (each for each in single if gone and each.node.op == "create"):
        [patch] = entry.patches
        if patch.verb == "created" and (lines := _lines(patch)):
            named = by_name.get(patch.path.rpartition("/")[2], [])[:_MOVE_CANDIDATES]
            near = [by_lines.get(frozenset(lines.items()), ""), *named, *islice(texts, _MOVE_CANDIDATES)]
            scores = {path: _likeness(lines, texts[path]) for path in near if path in texts}
            if scores and scores[best := max(scores, key=scores.__getitem__)] >= _ALIKE_FILES:
                entry.patches = [patch := _moved(gone[best].patches[0], patch)]
        if patch.origin in gone:
            end = gone.pop(patch.origin)
            texts.pop(patch.origin, None)
            patch.verb, patch.files, end.moved_to, end.patches = "moved", end.patches[0].files, patch.path, []


def _lines(patch: Patch) -> Counter[str]:
    """Those of a file that is created or deleted, if all of them are shown."""
    return Counter(() if patch.notes or LINK in (patch.mode, patch.old_mode) else _whole(patch))


def _whole(patch: Patch) -> Iterator[str]:
    return (line.text + "\n" * (not line.unended) for hunk in patch.hunks for line in hunk)


def _likeness(one: Counter[str], other: Counter[str]) -> float:
    return 2 * (one & other).total() / (one.total() + other.total())


def _moved(old: Patch, new: Patch) -> Patch:
    texts = ["".join(_whole(patch)) for patch in (old, new)]
    before, after = (text.encode(errors="backslashreplace") for text in texts)
    patch = next(iter(patches_of(unified(before, after, old.path, new.path, written=texts))), Patch())
    patch.path, patch.origin, patch.old_mode, patch.mode = new.path, old.path, old.old_mode, new.mode
    patch.circumstances = new.circumstances
    return patch
