"""Shell scripts as steps, and what they are seen to change."""

import json

from support.repositories import git, init


def sh(script, *options):
    return f"run(command([sh, '-c', {json.dumps(script)}], [{', '.join(options)}])). "


def result_of(project, script, *options):
    return project.release_and_run(sh(script, *options)).steps[0].result


def changes(result):
    return {each["path"]: each["change"] for each in result["changed"]}


def targets(listed):
    return sorted(change.target for change in listed)


def committed(project, **files):
    """Make the project a repository if it is none, and commit these files."""
    if not project.exists(".git"):
        init(project.root)
        git(project.root, "config", "user.name", "t"), git(project.root, "config", "user.email", "t@example.org")
    for name, content in files.items():
        project.write(name, content), git(project.root, "add", "--force", name)
    git(project.root, "commit", "-qm", "work")


def files(project):
    return {name: state for name, state in project.snapshot().items() if ".git" not in name.split("/")}
