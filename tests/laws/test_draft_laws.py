"""Whatever is done in a draft, the workspace stays. After landing, the two hold the same files."""

import os
import random
import subprocess

import pytest
from support.drafts import Drafting, files_in, sh
from support.repositories import git, init

SEEDS = range(int(os.environ.get("DRAFT_SEEDS", 2)))
PATHS = ["a", "b", "d", "d/a", "d/e", "d/e/a", "with space", "é"]
COMMANDS = [
    "echo {n} > {p}",
    "echo {n} >> {p}",
    "printf '\\000{n}' > {p}",
    "rm -rf {p}",
    "mkdir -p {p}",
    "mv {p} {q}",
    "cp -R {p} {q}",
    "ln -s nowhere{n} {p}",
    "chmod +x {p}",
    "test -f {p} && chmod -x {p}",
    "git add -A; git -c user.name=t -c user.email=t@example.org commit -qm {n}",
]
OPS = ["create({p}, '{n}').", "edit({p}, '{n}').", "delete({p})."]


def filled(chance, text):
    return text.format(n=chance.randrange(4), p=repr(chance.choice(PATHS)), q=repr(chance.choice(PATHS)))


def script(chance):
    return "; ".join(filled(chance, command) for command in chance.choices(COMMANDS, k=5))


def step(chance):
    return filled(chance, chance.choice(OPS)) if chance.random() < 0.4 else sh(script(chance))


@pytest.mark.parametrize("seed", SEEDS)
def test_the_workspace_stays_until_a_landing_makes_the_two_alike(project, seed):
    chance, draft = random.Random(seed), Drafting(project)
    for path in ("a", "d/a", "d/e/a"):
        project.write(path, f"{path}\n")
    git(init(project.root), "add", "a")
    for _ in range(2):
        whole, files = project.snapshot(), files_in(project.root)
        for _ in range(5):
            draft.workspace.run(step(chance))
        assert project.snapshot() == whole
        landed = draft.land()
        assert (files_in(project.root), draft.pending()) == (files_in(draft.tree), {})
        if landed.run and chance.random() < 0.5:
            assert project.operator().undo(landed.run).passed
            assert files_in(project.root) == files


@pytest.mark.parametrize("seed", SEEDS)
def test_what_the_person_did_meanwhile_is_merged_or_settled_in_the_draft(project, seed):
    chance, draft = random.Random(seed), Drafting(project)
    for path in ("a", "d/a", "d/e/a"):
        project.write(path, f"{path}\n")
    init(project.root)
    for _ in range(3):
        draft.workspace.run(step(chance))
        subprocess.run(script(chance), shell=True, cwd=project.root, capture_output=True, check=False)
        whole = project.snapshot()
        if chance.random() < 0.5 and draft.workspace.check_landing().status != "invalid":
            draft.land()
            assert (draft.pending(), draft.workspace.update_draft().conflicts) == ({}, ())
        else:
            for path in draft.workspace.update_draft().conflicts:
                draft.sh(f"rm -rf '{path}' '{path}~workspace'")
            assert project.snapshot() == whole
            draft.land()
        assert (files_in(project.root), draft.pending()) == (files_in(draft.tree), {})
