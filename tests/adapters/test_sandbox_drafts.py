"""A command in a draft: what it sees, what it is lent, and what it may use."""

import os
import shutil
import sys

import pytest
from support.commands import Shop

from planlog._adapters import copying
from planlog._adapters.sandbox.lending import Lent
from planlog._core.ports import Limits


@pytest.fixture
def real(tmp_path, monkeypatch):
    monkeypatch.setattr(copying, "_SMALL_ENTRIES", 5)
    shop = Shop(tmp_path / "work")
    shop.put("src/app", "code\n"), shop.put("web/index", "page\n"), shop.put("small/f", "small\n")
    for folder in ("deps", "web/modules"):
        shop.put(f"{folder}/pkg/lib", "lent\n")
        for number in range(10):
            shop.put(f"{folder}/many/{number}")
    (shop.root / "deps/alias").symlink_to("pkg")
    return shop


def drafted(real, **more):
    draft = real.drafted("deps", "web/modules", "small", **more)
    return draft, lambda: Lent(draft.roots)


def contents(shop):
    return {name: (shop.root / name).read_bytes() for name in shop.names() if (shop.root / name).is_file()}


def test_it_is_seen_at_the_workspace_path_and_the_workspace_stays(real, overlays):
    draft, lent = drafted(real)
    before = contents(real) | {"later": b"", "web/later": b""}
    real.put("later"), real.put("web/later")
    assert lent().borrowed == (["deps", "web/modules"] if overlays else []) and lent().changed() == []
    script = "pwd -P; ls . web; cat deps/pkg/lib small/f; echo x > deps/pkg/lib; rm -r deps/many; mv src source"
    seen = draft.sh(script).result["stdout"].split()
    assert seen == [str(real.root), *".: deps small src web web: index modules lent small".split()]  # noqa: SIM905
    assert draft.sh("cat deps/pkg/lib source/app; ls deps").result["stdout"].split() == ["x", "code", "alias", "pkg"]
    assert contents(real) == before and lent().changed() == ["deps"]


def test_a_lent_folder_can_be_deleted_and_made_anew(real, overlays):
    draft, lent = drafted(real)
    assert draft.sh("rm -r deps web && mkdir -p web/modules && touch web/modules/new").status == "observed"
    assert draft.names() == ["small", "small/f", "src", "src/app", "web", "web/modules", "web/modules/new"]
    assert draft.sh("mkdir deps; find deps web -type f").result["stdout"] == "web/modules/new\n"
    assert lent().changed() == ["deps", "web/modules"] and (real.root / "deps/pkg/lib").exists()


def test_plain_file_calls_work_on_what_is_surfaced(real, overlays):
    draft, lent = drafted(real)
    lent().surface("deps/alias/lib")
    assert (draft.root / "deps/alias/lib").read_text() == "lent\n" and lent().changed() == []
    draft.sh("rm deps/many/1; echo new > deps/many/2")
    lent().surface("deps/many")
    assert len(os.listdir(draft.root / "deps/many")) == 9 and (draft.root / "deps/many/2").read_text() == "new\n"
    lent().own("deps/pkg/lib"), lent().own("web")
    (draft.root / "deps/pkg/lib").unlink(), shutil.rmtree(draft.root / "web")
    assert draft.sh("find . -name lib -o -name web -o -name 1").result["stdout"] == ""


def test_what_was_lent_is_copied_when_overlays_go(real, monkeypatch):
    draft, lent = drafted(real)
    draft.sh("rm deps/many/1; echo x > deps/pkg/lib")
    monkeypatch.setenv("PLANLOG_OVERLAYS", "0")
    assert draft.sh("ls deps/many | wc -l; cat deps/alias/lib").result["stdout"].split() == ["9", "x"]
    assert (lent().borrowed, lent().changed()) == ([], ["deps"])


@pytest.mark.skipif(os.getuid() != 0, reason="only root can give a file to any group")
def test_a_folder_of_another_group_can_be_changed(real):
    for path in (real.root / "deps").rglob("*"):
        os.lchown(path, -1, 12345)
    draft, lent = drafted(real)
    assert draft.sh("echo more >> deps/pkg/lib").status == "observed" and "deps" not in lent().borrowed


def test_git_works_on_the_draft_and_its_settings_stay(real, overlays):
    real.with_repository().put(".gitignore", "deps\nmodules\n")
    draft, _ = drafted(real)
    outcome = draft.sh("git add -A && git commit -qm inside && git ls-files && git config a.b c")
    assert outcome.result["stdout"].split() == [".gitignore", "small/f", "src/app", "web/index"]
    assert "git's config" in outcome.problem.hint and "after the landing" in outcome.problem.hint
    assert real.git("log", "--format=%s") == "first"


def test_temporary_files_and_caches_last_for_the_draft_alone(real):
    draft, _ = drafted(real)
    places = "/tmp/left-by-a-draft $TMPDIR/f ~/.cache/f"
    assert draft.sh(f"touch {places}", run="one").status == draft.sh(f"cat {places}", run="two").status == "observed"
    assert real.sh(f"ls {places}").result["stdout"] == ""


HOG = "import time; held = bytes(range(256)) * 400_000; time.sleep(20)"


@pytest.mark.parametrize(
    ("limits", "script", "flag"),
    [
        (Limits(memory=50_000_000), f"{sys.executable} -Sc '{HOG}'", "--max-memory 100M"),
        (Limits(memory=20_000_000), "head -c 30000000 /dev/zero > /dev/shm/f; sleep 20", "--max-memory 40M"),
        (Limits(processes=5), "for n in 1 2 3 4 5 6 7 8; do (setsid sleep 20 &); done; sleep 20", "--max-processes"),
        (Limits(disk=1_000_000), "head -c 2000000 /dev/zero > deps/big", "--max-disk 2M"),
        (Limits(disk=1_000_000), "head -c 2000000 /dev/zero > /tmp/big; sleep 20", "--max-disk"),
        (Limits(disk=1_000_000), "exec 3> big; rm big; head -c 2000000 /dev/zero >&3; sleep 20", "--max-disk"),
    ],
    ids=["memory", "files in memory", "processes", "disk", "temporary files", "deleted files"],
)
def test_a_command_past_a_limit_is_ended_and_the_draft_goes_on(real, limits, script, flag):
    draft, _ = drafted(real, limits=limits)
    outcome = draft.sh(script)
    assert (outcome.status, outcome.problem.kind) == ("failed", "limit_exceeded") and flag in outcome.problem.hint
    assert draft.sh("sleep .1; echo more > src/app").status == "observed"


def test_memory_that_processes_share_counts_once(real):
    draft, _ = drafted(real, limits=Limits(memory=100_000_000))
    code = "import os, time; held = bytes(range(256)) * 150_000; os.fork(); os.fork(); time.sleep(.3)"
    assert draft.run(sys.executable, "-Sc", code).status == "observed"
