"""What it takes for a plan's own git commands to work in the sandbox, and to leave nothing there that git would run."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from planlog._adapters.git import made
from planlog._adapters.git.folders import git_folders, small_file
from planlog._adapters.git.settings import configured
from planlog._adapters.paths import within
from planlog._adapters.sandbox.port import Bounds
from planlog._core.ports import Roots
from planlog._core.problems import Problem

KIND = "git_in_sandbox"
BY_HAND = "Make that change to git's settings yourself, or run the step with --unconfined."

_WAITS_FOR_A_PERSON = re.compile(r"(?i)(?:\w*_|HG|MAN)?(?:EDITOR|PAGER)|VISUAL")
# These outrank git's files and yield to `git -c`, so an editor that the command itself chooses is used.
_SETTINGS = {
    "core.editor": 'sh -c "${VISUAL:-${EDITOR:-true}} \\"\\$@\\"" editor',
    "sequence.editor": 'sh -c "$(git var GIT_EDITOR) \\"\\$@\\"" editor',
    # What detaches is killed with the command, and would leave its lock behind.
    "gc.autoDetach": "false",
    "maintenance.autoDetach": "false",
}
_UNWRITTEN_SETTINGS = re.compile(r"could not (?:write|commit) config file .*|unable to write upstream branch config")
_UNREMOVED_WORKTREE = re.compile(r"error: failed to delete '.*': (?:Device or resource busy|Read-only file system)")
_REMOVES_WORKTREES = re.compile(r"\bworktree\W+(?:remove|prune)\b")


def environment(inherited: Mapping[str, str], stated: Mapping[str, str]) -> dict[str, str]:
    """The variables of a command, with no editor or pager of the user's. `stated` are those that the plan sets."""
    kept = {name: value for name, value in inherited.items() if not _WAITS_FOR_A_PERSON.fullmatch(name)}
    variables = {**kept, "EDITOR": "true", "PAGER": "cat", **stated}
    count = int(text) if (text := variables.get("GIT_CONFIG_COUNT", "")).isdecimal() else 0
    theirs = {value.lower() for name, value in stated.items() if name.startswith("GIT_CONFIG_KEY_")}
    for key, value in _SETTINGS.items():
        if key.lower() not in theirs:
            variables |= {f"GIT_CONFIG_KEY_{count}": key, f"GIT_CONFIG_VALUE_{count}": value}
            count += 1
    return {**variables, "GIT_CONFIG_COUNT": str(count)}


def subcommand(argv: Sequence[str]) -> tuple[str, list[str], Sequence[str]]:
    """Of a command that is git: the folder that -C leads to, git's other options, and the words after them."""
    folder, options, at = "", list[str](), 1
    if os.path.basename(argv[0]) != "git":
        return folder, options, ()
    while at < len(argv) - 1 and argv[at].startswith("-"):
        width = 2 if argv[at] in ("-C", "-c", "--git-dir", "--work-tree") else 1
        if argv[at] == "-C":
            folder = os.path.join(folder, argv[at + 1])
        else:
            options += argv[at : at + width]
        at += width
    return folder, options, argv[at:]


class Guard:
    """Stands around one confined command. A path that it takes from `Bounds` is as the command sees it."""

    def __init__(self, roots: Roots, argv: Sequence[str], stated: Mapping[str, str]) -> None:
        self._roots, self._argv = roots, argv
        _, options, words = subcommand(argv)
        program = shutil.which("git") if argv[0] == "git" else None
        is_plain = program and not within(os.path.realpath(program), roots.shown) and not options and not stated
        self._verb = " ".join(word for word in words if not word.startswith("-")) if is_plain else ""
        self._compared: dict[str, bytes | None] = {}
        self._hooks = {folder: _listing(folder) for folder in _hook_folders(roots.root)}
        self._may_make_a_repository = made.before_a_command(roots)

    def fitted(self, bounds: Bounds, cwd: str) -> Bounds:
        """A file with a mount on it can be neither replaced nor removed, which some of git's commands must do.

        Where the command is git itself and one of those, such a file is compared afterwards instead.
        """
        protected, loosened = dict(bounds.protected), []
        if self._verb.startswith("submodule update"):
            loosened = [path for path in protected if re.search(r"/modules/.+/config$", path)]
        for own, entry in _linked_worktrees(bounds) if _REMOVES_WORKTREES.search(" ".join(self._argv)) else ():
            checkout = os.path.dirname(entry)
            if within(self._roots.shown, checkout) or within(cwd, checkout):
                continue
            if os.path.lexists(bounds.on_disk(entry)) and not within(checkout, *bounds.writable):
                protected[own] = None  # git would delete what it knows of a worktree that it cannot delete, or see.
            elif _REMOVES_WORKTREES.match(self._verb):
                loosened += [entry, *(path for path in protected if os.path.dirname(path) == own)]
        for path in loosened:
            if path in protected and not os.path.islink(real := bounds.on_disk(path)):
                self._compared[real] = _content(real)
                del protected[path]
        return bounds._replace(protected=protected)

    def put_back(self) -> list[str]:
        """Take back what the command must not have done, and name those paths."""
        changed = made.after_a_command(self._roots) if self._may_make_a_repository else []
        for path, content in self._compared.items():
            folder = os.path.dirname(path)
            if os.path.realpath(folder) != folder:
                _remove(folder if os.path.islink(folder) else None)
            elif os.path.isdir(folder) and (os.path.islink(path) or _content(path) != content):
                _remove(path)
                if content is not None:
                    with open(path, "xb") as file:
                        file.write(content)
            else:
                continue
            changed.append(path)
        return changed

    def warnings(self, output: str) -> Iterator[Problem]:
        if _UNWRITTEN_SETTINGS.search(output):
            message = (
                "git could not write its settings, which no confined command may change, whatever it went on to say."
            )
            hint = "A branch then has no upstream: name both in sync_remote(push(Remote, Branch)). " * (
                "upstream" in output or "set up to track" in output
            )
            updating = "`git submodule update` works as a step of its own. " * (
                "submodule" in output or "/modules/" in output
            )
            yield Problem(KIND, message, f"{hint}{updating}{BY_HAND}")
        if _UNREMOVED_WORKTREE.search(output):
            hint = "For one inside the workspace, run git as a step of its own. Remove one outside yourself."
            yield Problem(KIND, "git could not remove a worktree, or only a part of it.", hint)
        for folder, before in self._hooks.items():
            if differing := sorted({name for name, _ in before.items() ^ _listing(folder).items()}):
                shown = os.path.relpath(os.path.join(folder, differing[0]), self._roots.root)
                more = f" and {len(differing) - 1} more" * (len(differing) > 1)
                message = f"The command changed {shown}{more}, where core.hooksPath has git look for hooks."
                yield Problem(
                    "hooks_changed", message, "Read them before you next use git: they run with all your rights."
                )


def _linked_worktrees(bounds: Bounds) -> Iterator[tuple[str, str]]:
    """git's folder for each, and the `.git` file in its checkout."""
    for path in bounds.protected:
        if found := re.fullmatch(r"(.*/worktrees/[^/]+)/gitdir", path):
            named = os.fsdecode(small_file(bounds.on_disk(path))).rstrip("\r\n")
            yield found[1], os.path.normpath(os.path.join(found[1], named))


def _hook_folders(root: str) -> set[str]:
    """Husky names a folder `_`, whose hooks start those in the folder above it."""
    folders = git_folders(root)
    top = root
    while folders and top != "/" and not os.path.lexists(os.path.join(top, ".git")):
        top = os.path.dirname(top)
    named = (os.path.normpath(os.path.join(top, os.path.expanduser(path))) for path in configured(folders, "hooksPath"))
    return {folder.removesuffix("/_") for folder in named} if folders else set()


def _listing(folder: str) -> dict[str, tuple[int, bytes]]:
    """A hook lies at the top of its folder, or for husky one below."""
    found = {}
    for inner in ("", "_"):
        with suppress(OSError):
            for name in os.listdir(os.path.join(folder, inner)):
                if os.path.isfile(path := os.path.join(folder, inner, name)):
                    found[os.path.join(inner, name)] = os.stat(path).st_mode, small_file(os.path.realpath(path))
    return found


def _content(path: str) -> bytes | None:
    return small_file(path) if os.path.lexists(path) else None


def _remove(path: str | None) -> None:
    if path and os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path)
    elif path and os.path.lexists(path):
        os.unlink(path)
