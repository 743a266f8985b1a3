"""What a sync would do, found without writing anything or reaching the remote."""

import os

from planlog._adapters.git import exposure, names
from planlog._adapters.git.repository import HEADS, Repository
from planlog._core.effects import ABSENT, Preview
from planlog._core.fingerprints import digest
from planlog._core.plan import Args
from planlog._core.ports import View
from planlog._core.problems import PlanError, refusal
from planlog._core.text import counted


def complete(root: str, args: Args) -> Args:
    op = args["op"]
    _require_names(args)  # Here too, before a URL's password or a space can become part of a target.
    if "remote" in args and (op == "fetch" or "branch" in args):
        return args
    repository = Repository(root)
    if op == "fetch":
        return {**args, "remote": _remote_to_fetch(repository)}
    upstream = repository.upstream
    if upstream is None or args.get("remote", upstream.remote) != upstream.remote:
        raise _no_upstream(repository, op, args.get("remote"))
    completed = {**upstream._asdict(), **args}
    if op == "push" and "branch" not in args and repository.branch != upstream.branch:
        return {**completed, "source": repository.branch}
    return completed


def preview(args: Args, view: View) -> Preview:
    preview = Preview(dict(args), opaque=args["op"] == "pull" or bool(args.get("hooks")))
    # Each stage adds to the preview, so that a misfit that an earlier step will cure leaves the pins in place.
    try:
        _require_names(args)
        remote_pin = f"remote:{args['remote']}"
        pinned = [remote_pin, *([f"commit:{args['branch']}"] if args["op"] == "push" else [])]
        preview = preview._replace(pins=dict.fromkeys(pinned, ABSENT))
        repository = Repository(view.root)
        remote_urls = repository.urls(args["remote"], args["op"])
        pin, note = names.pin(remote_urls), ", ".join(map(names.shown, remote_urls))
        preview = preview._replace(pins={**preview.pins, remote_pin: pin}, evidence={"url": pin}, note=note)
        if args["op"] == "pull":
            preview = _with_branch_to_move(preview, repository)
        if args["op"] == "push":
            preview = _with_commit_to_send(preview, repository, view)
            _require_no_skipped_hook(args, repository, view)
        if not args.get("hooks"):
            exposure.require_none(repository, remote_urls, args["op"])
    except PlanError as error:
        if error.errors[0].kind == "setup":
            raise
        yet_to_be_made = () if view.certain else tuple(name for name, pin in preview.pins.items() if pin == ABSENT)
        return preview._replace(misfit=error.errors[0], unpinned=yet_to_be_made)
    return preview


def _require_names(args: Args) -> None:
    if "remote" in args:
        names.require_remote(args["remote"])
    if "branch" in args:
        names.require_branch(args["branch"])


def _remote_to_fetch(repository: Repository) -> str:
    if repository.upstream:
        return repository.upstream.remote
    if len(repository.remotes) == 1:
        return repository.remotes[0]
    if "origin" in repository.remotes:
        return "origin"
    raise _no_upstream(repository, "fetch", None)


def _no_upstream(repository: Repository, op: str, named_remote: str | None) -> PlanError:
    if not repository.remotes:
        return refusal("unresolved", "The repository has no remote.", "Add one with `git remote add origin URL`.")
    remote = "origin" if "origin" in repository.remotes else repository.remotes[0]
    branch = names.printable(repository.branch or "main")
    message = f"The branch {branch} has no upstream{' on that remote' if named_remote else ''}."
    if repository.branch is None:
        message = "HEAD is detached, so there is no upstream."
    explicit = f"sync_remote({op}('{remote}'" + ("))" if op == "fetch" else f", '{branch}'))")
    start = "Name it" if repository.branch or op == "fetch" else "Switch to a branch, or name one"
    return refusal("unresolved", message, f"{start}, as in {explicit}.")


def _with_branch_to_move(preview: Preview, repository: Repository) -> Preview:
    if repository.branch is None:
        message = "HEAD is detached, so there is no branch for the pull to move."
        raise refusal("unresolved", message, "Switch to a branch first, or use sync_remote(fetch).")
    note = f"{preview.note}; fast-forwards {names.printable(repository.branch)}"
    pins = {**preview.pins, "branch:HEAD": digest(os.fsencode(repository.branch))}
    return preview._replace(pins=pins, evidence={**preview.evidence, "local": repository.branch}, note=note)


def _with_commit_to_send(preview: Preview, repository: Repository, view: View) -> Preview:
    remote, branch = preview.payload["remote"], preview.payload["branch"]
    local = preview.payload.get("source", branch)
    commit = repository.git.commit(HEADS + local)
    if commit is None and repository.branch and repository.upstream == (remote, branch):
        local, commit = repository.branch, repository.git.commit("HEAD")
    if commit is None:
        hint = f"Commit on a local branch named {branch}, or use sync_remote(push) to send the current branch."
        raise refusal("not_found", f"There is no commit on a local branch {names.printable(local)} to push.", hint)
    _require_no_overwritten_ref(repository, remote, branch, local)
    sends = f'sends {names.printable(local)} at {commit[:12]} "{repository.subject(commit)}"'
    later = "" if view.certain else ", and what earlier steps commit"
    return preview._replace(
        pins={**preview.pins, f"commit:{branch}": commit},
        evidence={**preview.evidence, "commit": commit},
        note=f"{preview.note}; {sends}, {_distance(repository, remote, branch, commit)}{later}",
    )


def _distance(repository: Repository, remote: str, branch: str, commit: str) -> str:
    known = repository.git.commit(repository.tracking_ref(remote, branch))
    count = int(repository.git.ask("rev-list", "--count", commit, "--not", known or f"--remotes={remote}", "--"))
    return f"{counted(count, 'commit')} ahead of {f'{remote}/{branch}' if known else remote}"


def _require_no_overwritten_ref(repository: Repository, remote: str, branch: str, local: str) -> None:
    # After a push git sets the ref that the fetch refspec maps the branch to, and no option stops it.
    mapped = repository.mapped_ref(remote, branch) or ""
    if mapped.startswith((HEADS, "refs/tags/")) and mapped != HEADS + local:
        message = f"git would overwrite the local {names.printable(mapped)} after this push."
        raise refusal("unsupported", message, f"Point remote.{remote}.fetch at refs/remotes/{remote}/.")


def _require_no_skipped_hook(args: Args, repository: Repository, view: View) -> None:
    hook = repository.pre_push_hook
    if "hooks" in args or not (os.path.isfile(hook) and os.access(hook, os.X_OK)):
        return
    path = view.resolve(hook, follow=False)
    if path.startswith("/") or view.kind(path) is not None:
        hint = "Write sync_remote(op(push, [hooks])) to run it outside the sandbox, or [no_hooks] to skip it."
        raise refusal("unsupported", f"This push would skip the pre-push hook {names.printable(path)}.", hint)
