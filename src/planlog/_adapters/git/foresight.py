"""What a review can tell of a git command that the sandbox will keep from doing all its work."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from planlog._adapters.git.folders import git_folders
from planlog._adapters.git.in_sandbox import BY_HAND, KIND, subcommand
from planlog._adapters.git.program import Config, Git
from planlog._adapters.paths import within
from planlog._adapters.process.hints import is_too_wide
from planlog._core.problems import PlanError, Problem
from planlog._core.syntax.quoting import quoted

_WRITES_SETTINGS = re.compile(
    r"remote (?:add|remove|rm|rename|set-url|set-branches)|submodule (?:add|deinit|sync|set-url)|config (?:set|unset)"
    r"|sparse-checkout (?:init|set|disable)|lfs install|maintenance (?:register|start)|worktree (?:move|repair)"
)
_SETS_AN_UPSTREAM = re.compile(r"-u|-t|--track(?:=.*)?|--set-upstream(?:-to(?:=.*)?)?")
_NEEDS_A_STEP = re.compile(r"\bgit (?:worktree (?:remove|prune)|submodule update)\b")
_CREATING = frozenset(("-b", "-B", "-c", "-C", "--create", "--force-create"))
_RENAMING = frozenset(("-m", "-M", "--move"))
_CONFIG_ELSEWHERE = re.compile(r"-f|--file(?:=.*)?|--get.*|--list|-l|get|list")


def warnings(
    argv: Sequence[str], cwd: str, writes: Sequence[str], stated: Mapping[str, str], root: str
) -> tuple[Problem, ...]:
    folder, options, words = subcommand(argv)
    if not words and (needs := _NEEDS_A_STEP.search(" ".join(argv))):
        message = f"Inside another command, `{needs[0]}` fails, and may leave its work half done."
        return (Problem(KIND, message, "Run git as a step of its own, as in run([git, submodule, update])."),)
    where = os.path.join(cwd, folder)
    if not words or not os.path.isdir(where) or not git_folders(where):
        return ()
    git, plain = Git(root, folder=where), [word for word in words if not word.startswith("-")]
    with suppress(PlanError):
        found = [*_of_settings(git, words, plain), *_of_worktrees(git, plain, (root, *writes))]
        if not writes and not stated and _is_signed(git, options, words):
            hint = (
                "Give it an ssh agent: the options write(Socket) and env('SSH_AUTH_SOCK', Socket). See docs/sandbox.md."
            )
            found.append(("git is set to sign this, and the sandbox hides your keys and agents.", hint))
        return tuple(Problem(KIND, message, hint) for message, hint in found)
    return ()


def _of_settings(git: Git, words: Sequence[str], plain: list[str]) -> Iterator[tuple[str, str]]:
    verb, named = words[0], " ".join(plain[:2])
    sets_a_value = verb == "config" and (len(plain) > 2 or any(word.startswith("--unset") for word in words))
    if verb == "config" and any(map(_CONFIG_ELSEWHERE.fullmatch, words)):
        return
    if _WRITES_SETTINGS.fullmatch(named) or sets_a_value or _registers_a_submodule(git, words, named):
        yield f"`git {named}` changes git's settings, which no confined command may do.", BY_HAND
    elif verb == "branch" and not _RENAMING.isdisjoint(words):
        hint = "Start a branch of the new name with `git switch -c`, and delete the old one."
        yield "`git branch` will rename the branch and then fail, since it may not change git's settings.", hint
    elif verb in ("switch", "checkout", "branch", "push") and _sets_an_upstream(git, words, plain):
        hint = "Add --no-track and name the start, as in `git switch --no-track -c B origin/B`. " * (verb != "push")
        message = f"`git {verb}` cannot set the branch's upstream in the sandbox, although it may say that it has."
        yield message, f"{hint}Push with sync_remote(push(Remote, Branch)), which needs none."


def _sets_an_upstream(git: Git, words: Sequence[str], plain: list[str]) -> bool:
    verb, names = words[0], plain[1:]
    if any(map(_SETS_AN_UPSTREAM.fullmatch, words)):
        return True
    if verb == "push" or not names or not {"--", "--no-track", "--no-guess", "--detach", "-d", "-D"}.isdisjoint(words):
        return False
    remote_branches = git.ask("for-each-ref", "--format=%(refname:lstrip=2)", "refs/remotes/").split("\n")
    if verb == "branch" or not _CREATING.isdisjoint(words):
        tracks = len(names) == 2 and names[1] in remote_branches
    else:
        guessed = any(name.partition("/")[2] == names[0] for name in remote_branches)
        tracks = len(names) == 1 and guessed and not git.commit(f"refs/heads/{names[0]}")
    return tracks and Config(git).is_on("branch.autosetupmerge", True)


def _registers_a_submodule(git: Git, words: Sequence[str], named: str) -> bool:
    if named != "submodule init" and not (named == "submodule update" and "--init" in words):
        return False
    file = os.path.join(git.ask("rev-parse", "--show-toplevel"), ".gitmodules")
    keys = git.find("config", "--file", file, "--null", "--name-only", "--get-regexp", r"^submodule\..*\.url$") or ""
    config = Config(git)
    return any(config.last(key) is None for key in keys.split("\0")[:-1])


def _of_worktrees(git: Git, plain: list[str], writable: Sequence[str]) -> Iterator[tuple[str, str]]:
    if plain[:2] != ["worktree", "remove"] or len(plain) < 3:
        return
    checkout = os.path.realpath(os.path.join(git.folder, plain[2]))
    if os.path.isdir(checkout) and not within(parent := os.path.dirname(checkout), *writable):
        message = f"The worktree {checkout} is not inside what this command may write, so git cannot remove it."
        option = "" if is_too_wide(parent) else f", or add the option write({quoted(parent)})"
        yield message, f"Remove it yourself{option}."


def _is_signed(git: Git, options: list[str], words: Sequence[str]) -> bool:
    verb = words[0]
    if verb not in ("commit", "tag") or "gpgsign=false" in " ".join(options).lower():
        return False
    if not {"--no-gpg-sign", "--no-sign", "--list", "-l", "-d", "--delete"}.isdisjoint(words) or len(words) == 1:
        return False
    asked = r"-S\S*|--gpg-sign(?:=.*)?" if verb == "commit" else r"-s|--sign|-u"
    return any(re.fullmatch(asked, word) for word in words) or Config(git).is_on(f"{verb}.gpgsign")
