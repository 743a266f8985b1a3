"""What a sync would do, found without writing anything or reaching the remote."""

import os
from typing import Any

from planlog._adapters.git import exposure, names, objections
from planlog._adapters.git.repository import HEADS, TAGS, Repository
from planlog._adapters.git.sending import OutgoingCommits
from planlog._core.effects import ABSENT, Effect, Preview
from planlog._core.fingerprints import digest
from planlog._core.patches import joined
from planlog._core.plan import Args
from planlog._core.ports import Roots, View
from planlog._core.problems import PlanError, Problem, refusal
from planlog._core.text import counted

_MOST_NAMED = 20


def complete(root: str, args: Args) -> Args:
    op = args["op"]
    _require_names(args)  # Here too, before a URL's password or a space can become part of a target.
    if "remote" in args and (op == "fetch" or "branch" in args or "tag" in args):
        return args
    repository = Repository(root)
    if op == "fetch":
        return {**args, "remote": _remote_to_fetch(repository)}
    upstream = repository.upstream
    if upstream is None or args.get("remote", upstream.remote) != upstream.remote:
        raise _no_upstream(repository, op, args.get("remote"))
    completed: dict[str, Any] = {**upstream._asdict(), **args}
    if op == "push" and "branch" not in args:
        if repository.branch != upstream.branch:
            completed["source"] = repository.branch
        if objection := objections.to_a_bare_push(repository, upstream.remote):
            completed["objection"] = objection
    return completed


def preview(args: Args, view: View, roots: Roots) -> Preview:
    preview = Preview(
        {key: args[key] for key in args if key != "objection"}, opaque=args["op"] == "pull" or bool(args.get("hooks"))
    )
    # Each stage adds to the preview, so that a misfit that an earlier step will cure leaves the pins in place.
    try:
        _require_names(args)
        remote_pin = f"remote:{args['remote']}"
        pinned = [remote_pin, *([_commit_pin(args)] if args["op"] == "push" else [])]
        preview = preview._replace(pins=dict.fromkeys(pinned, ABSENT))
        repository = Repository(view.root)
        remote_urls = repository.urls(args["remote"], args["op"])
        options = repository.push_options if args["op"] == "push" else []
        pin, note = names.pin(remote_urls, options), ", ".join(map(names.shown, remote_urls))
        note += "".join(f", with the push option {names.printable(option)}" for option in options)
        preview = preview._replace(pins={**preview.pins, remote_pin: pin}, evidence={"url": pin}, note=note)
        if args["op"] == "pull":
            preview = _with_branch_to_move(preview, repository)
        if args["op"] == "push":
            preview = preview._replace(pins={**preview.pins, **_branch_pin(repository)})
            preview = _with_commits_to_send(preview, args, repository, view, roots)
            if preview.misfit:
                raise PlanError([preview.misfit])
            _require_no_skipped_hook(args, repository, view)
        if not args.get("hooks"):
            exposure.require_none(roots, repository, remote_urls, args["op"])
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
    if "tag" in args:
        names.require_branch(args["tag"], "tag")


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
    pins = {**preview.pins, **_branch_pin(repository)}
    return preview._replace(pins=pins, evidence={**preview.evidence, "local": repository.branch}, note=note)


def _branch_pin(repository: Repository) -> dict[str, str]:
    return {"branch:HEAD": digest(os.fsencode(repository.branch or ""))}


def _commit_pin(args: Args) -> str:
    return f"commit:{args.get('branch') or TAGS + args['tag']}"


def _with_commits_to_send(preview: Preview, args: Args, repository: Repository, view: View, roots: Roots) -> Preview:
    ref = TAGS + args["tag"] if "tag" in args else HEADS + args["branch"]
    local, sent = (args["tag"], repository.git.commit(ref)) if "tag" in args else _branch_to_send(args, repository)
    # A branch or tag that an earlier step has yet to make will most likely start from what is checked out.
    commit = repository.git.commit(sent or "HEAD") if sent or not view.certain else None
    if sent and not commit:
        raise refusal("unsupported", f"The tag {local} names no commit.", "Only a commit's changes can be reviewed.")
    if not sent:
        preview = preview._replace(misfit=_nothing_to_send(args, local))
    if not commit:
        return preview
    evidence = {**preview.evidence, "ref": ref, "commit": commit, "object": sent}
    outgoing = OutgoingCommits(roots, repository, Effect("", "", "", preview.payload, evidence), commit, view)
    lacking = len(outgoing.stretch.parents)
    words = [f'sends {names.printable(local) if sent else "HEAD"} at {commit[:12]} "{repository.subject(commit)}"']
    words.append(f"{counted(lacking, 'commit')} ahead of {_counted_from(args, repository)}")
    if lacking > len(outgoing.commits):
        words.append(f"of which the newest {len(outgoing.commits):,} are listed")
    if not view.certain:
        words.append("and what earlier steps commit")
    return preview._replace(
        pins={**preview.pins, _commit_pin(args): sent or ABSENT},
        evidence=evidence,
        note=f"{preview.note}; {', '.join(words)}{_left_behind(repository)}",
        diff=joined(each.diff for each in outgoing.commits),
        outgoing=outgoing,
        warnings=tuple(objections.warnings(args, repository, outgoing.stretch)),
    )


def _branch_to_send(args: Args, repository: Repository) -> tuple[str, str | None]:
    remote, branch = args["remote"], args["branch"]
    local = args.get("source", branch)
    commit = repository.git.commit(HEADS + local)
    if commit is None and repository.branch and repository.upstream == (remote, branch):
        local, commit = repository.branch, repository.git.commit("HEAD")
    if commit:
        _require_no_overwritten_ref(repository, remote, branch, local)
    return local, commit


def _nothing_to_send(args: Args, local: str) -> Problem:
    if "tag" in args:
        return Problem("not_found", f"There is no tag {local} to push.", "`git tag` lists the tags, and makes one.")
    hint = f"Commit on a local branch named {args['branch']}, or use sync_remote(push) to send the current branch."
    return Problem("not_found", f"There is no commit on a local branch {names.printable(local)} to push.", hint)


def _counted_from(args: Args, repository: Repository) -> str:
    remote: str = args["remote"]
    tracked = repository.tracked_commits(remote)
    alone = "branch" in args and set(tracked) == {repository.tracking_ref(remote, args["branch"])}
    return f"{remote}/{args['branch']}" if alone else remote


def _left_behind(repository: Repository) -> str:
    """Tests may have relied on an untracked file, which the remote will not get."""
    asked = ("ls-files", "-z", "--others", "--exclude-standard", "--directory", "--no-empty-directory")
    paths = repository.git.ask(*asked).split("\0")[:-1]
    named = ", ".join(map(names.printable, paths[:_MOST_NAMED]))
    more = f" and {len(paths) - _MOST_NAMED:,} more" if len(paths) > _MOST_NAMED else ""
    return f"; untracked: {named}{more}" if paths else ""


def _require_no_overwritten_ref(repository: Repository, remote: str, branch: str, local: str) -> None:
    # After a push git sets the ref that the fetch refspec maps the branch to, and no option stops it.
    mapped = repository.mapped_ref(remote, branch) or ""
    if mapped.startswith((HEADS, "refs/tags/")) and mapped != HEADS + local:
        message = f"git would overwrite the local {names.printable(mapped)} after this push."
        raise refusal("unsupported", message, f"Point remote.{remote}.fetch at refs/remotes/{remote}/.")


def _require_no_skipped_hook(args: Args, repository: Repository, view: View) -> None:
    if "hooks" in args:
        return
    hooks = repository.configured_hooks("pre-push")
    if os.path.isfile(hook := repository.pre_push_hook) and os.access(hook, os.X_OK):
        path = view.resolve(hook, follow=False)
        hooks += [path] if path.startswith("/") or view.kind(path) is not None else []
    if hooks:
        hint = "Write sync_remote(op(push, [hooks])) to run it outside the sandbox, or [no_hooks] to skip it."
        raise refusal("unsupported", f"This push would skip the pre-push hook {names.printable(hooks[0])}.", hint)
