"""Real projects in a draft, with what has been installed and built in the workspace before."""

import json
import os
import subprocess
import sys
import venv
from pathlib import Path

import pip
import pytest
from support.drafts import Drafting, sh
from support.project import details, kinds
from support.repositories import commit, init
from support.sites import certificate_for, needs, publish_wheel, serving, stand_in_resolver

pytestmark = pytest.mark.usefixtures("every_folder_is_large")


def state(folder):
    """Any write shows in the time of the last change."""
    return {path: path.lstat().st_ctime_ns for path in Path(folder).rglob("*")}


def outside(project, *argv):
    return subprocess.run(argv, cwd=project.root, capture_output=True, text=True, check=False)


def mended_in_the_draft(project, draft, command, file):
    """The tests fail, and pass after an edit, while the workspace stays as it is. Gives the output of the failure."""
    before, run = state(project.root), f"run({json.dumps(command)})."
    failed = draft.workspace.run(run)
    assert kinds(failed) == ["command_failed"]
    draft.run(f"edit(match('{file}', 'a - b'), 'a + b'). {run}")
    assert state(project.root) == before and draft.pending() == {file: "edited"}
    return failed.steps[0].result["stdout"] + failed.steps[0].result["stderr"]


def test_pytest_in_a_virtual_environment_with_an_editable_install(project, draft, overlays, monkeypatch):
    venv.create(project.root / ".venv", symlinks=True)
    [packages] = project.root.glob(".venv/lib/*/site-packages")
    # An editable install is this file. The second line lends the environment our own pytest.
    (packages / "calc.pth").write_text(f"{project.root}/src\n{Path(pytest.__file__).parents[1]}\n")
    project.write(".gitignore", ".venv\n__pycache__\n"), project.write("src/calc.py", "def add(a, b): return a - b\n")
    project.write("test_calc.py", "from calc import add\ndef test_add(): assert add(1, 2) == 3\n")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    command = [".venv/bin/python", "-m", "pytest", "--assert=plain", "--tb=no"]
    assert "1 failed" in mended_in_the_draft(project, draft, command, "src/calc.py")


@needs("npm")
def test_npm_test(project, draft, overlays):
    project.write(".gitignore", "node_modules\n"), project.write("add.js", "module.exports = (a, b) => a - b\n")
    project.write("package.json", '{"scripts": {"test": "expect-three"}}')
    script = "#!/usr/bin/env node\nrequire('assert').equal(require(process.cwd() + '/add')(1, 2), 3)\n"
    project.write("node_modules/expect-three/cli.js", script).chmod(0o755)
    (project.root / "node_modules/.bin").mkdir()
    (project.root / "node_modules/.bin/expect-three").symlink_to("../expect-three/cli.js")
    command = ["npm", "test", "--no-update-notifier"]
    assert "-1 == 3" in mended_in_the_draft(project, draft, command, "add.js")


@needs("cargo")
@pytest.mark.usefixtures("rust")
def test_cargo_test_with_an_existing_target(project, draft, overlays):
    project.write(".gitignore", "/target\n"), project.write("Cargo.toml", '[package]\nname = "p"\nedition = "2021"\n')
    project.write("src/lib.rs", "#[test] fn adds() { let (a, b) = (1, 2); assert_eq!(a - b, 3) }\n")
    command = ["cargo", "test", "--offline", "--lib"]
    assert "Compiling" in outside(project, *command).stderr
    said = mended_in_the_draft(project, draft, command, "src/lib.rs")
    assert "1 failed" in said and "Compiling" not in said


@needs("make")
@pytest.mark.parametrize("edited_in", ["draft", "workspace"])
def test_a_later_build_in_the_workspace_does_not_pass_for_the_drafts(project, draft, overlays, edited_in):
    project.write(".gitignore", "build\n"), project.write("source", "old"), project.write("other")
    project.write("Makefile", "build/deep/product: source\n\t@mkdir -p build/deep; rm -f $@; cp $< $@; printf made:\n")
    outside(project, "make")
    assert draft.sh("make -s; cat build/deep/product") == "old"
    if edited_in == "draft":
        draft.run("edit(source, new).")
    else:
        project.write("source", "new")
    outside(project, "make", "--always-make")
    own = "new" if edited_in == "draft" else "old"
    assert draft.sh("make -s; cat build/deep/product").removeprefix("made:") == own
    assert draft.sh("make -s; cat build/deep/product") == own
    assert (draft.tree / "other").stat().st_mtime_ns == (project.root / "other").stat().st_mtime_ns


@needs("openssl")
def test_a_new_project_installs_and_tests_with_one_standing_release(project, draft, monkeypatch, tmp_path):
    stand_in_resolver(monkeypatch), publish_wheel(tmp_path / "index")
    commit(init(project.root), ".gitignore", ".venv\n__pycache__\n")
    with serving(tmp_path / "index", certificate := certificate_for("localhost", tmp_path / "index.pem")) as index:
        host = f"localhost:{index.server_port}"
        settings = {"PIP_CONFIG_FILE": os.devnull, "PIP_INDEX_URL": f"https://{host}/simple", "PIP_RETRIES": "0"}
        settings |= dict.fromkeys(["PIP_CERT", "REQUESTS_CA_BUNDLE"], certificate)
        # Our own pip, since installing another takes seconds.
        for name, value in {**settings, "PYTHONPATH": str(Path(pip.__file__).parents[1])}.items():
            monkeypatch.setenv(name, value)
        install = ".venv/bin/python -m pip install --disable-pip-version-check -r requirements.txt"
        project.operator(draft=draft.workspace.draft).release_pair("run", f"[network={host}] {install}")
        report = draft.run(f"""
            create('requirements.txt', "answer\\n").
            create('test_answer.py', "import answer\\nassert answer.N == 42\\n").
            run(['{sys.executable}', '-m', venv, '--without-pip', '.venv']).
            run(command({json.dumps(install.split())}, [network(['{host}'])])).
            run(['.venv/bin/python', 'test_answer.py']).
        """)
    installed = report.steps[3].result
    assert installed["hosts"] == [{"host": host, "allowed": True}] and "cache has been" not in installed["stderr"]
    assert draft.pending() == {"requirements.txt": "created", "test_answer.py": "created"}
    assert not project.exists(".venv") and ".cache" not in os.listdir(os.environ["HOME"])


def test_nothing_reaches_the_workspace_its_ignored_folders_its_git_or_another_draft(project, draft, overlays):
    commit(init(project.root), ".gitignore", "deps\n"), commit(project.root, "a", "a")
    project.write("deps/lib/f", "f"), project.write("deps/lib/g", "g")
    (
        (project.root / "deps/absolute").symlink_to(project.root / "a"),
        os.link(project.root / "a", project.root / "deps/twin"),
    )
    other = Drafting(project, "other")
    before = state(other.tree), state(project.root)
    assert draft.pending() == {}
    # Opening gives git's objects a hard link, which counts as a change.
    before[1].update({path: at for path, at in state(project.root / ".git/objects").items() if path.is_file()})
    draft.sh(f"""
        for name in lib/f absolute twin; do echo more >> deps/$name; done; chmod 600 deps/lib/g
        git -c user.name=t -c user.email=t@example.org commit -qam inside && git gc -q --prune=now || exit
        ln -s {project.root}/deps/lib shortcut; ! touch {other.tree}/a
    """)
    draft.run("edit('shortcut/g', new). edit('deps/absolute', new). delete('deps/lib/f').")
    assert draft.sh("cat a deps/lib/*; git clean -fdxq; rm -rf .git/objects; ls") == "newnewa\n"
    assert (state(other.tree), state(project.root)) == before
    assert other.sh("cat a deps/twin deps/lib/*; git log --oneline | wc -l") == "aafg2\n"


def test_a_hidden_file_in_a_lent_folder_stays_hidden(project, overlays):
    project.write(".gitignore", "deps\n"), project.write("deps/lib/key.pem", "hush"), project.write("deps/lib/f", "f")
    workspace = project.workspace(draft="t", policy="hide('**/*.pem').")
    assert workspace.run(sh("mv deps/lib deps/moved; cat deps/*/*")).steps[0].result["stdout"] == "f"


def test_a_reviewed_release_lapses_when_an_ignored_file_changes(project, draft, overlays):
    project.write(".gitignore", "deps\n.npmrc\n"), project.write("deps/tool", "old")
    for script in ("echo new > deps/tool", "echo newer > deps/tool", "echo a > .npmrc", "echo b > .npmrc"):
        held = draft.workspace.run(sh("true", network=["a.test"]))
        project.operator().release(run=held.run)
        draft.sh(script)
        assert details(project.workspace().resume(held.run)) == ["release-stale"]


def test_a_hint_knows_the_programs_in_the_draft(project, draft, overlays):
    project.write(".gitignore", "node_modules\n"), project.write("node_modules/.bin/lent-tool")
    draft.run("create('.venv/bin/own-tool', x).")
    for name in ("node_modules/.bin/lent-tool", ".venv/bin/own-tool"):
        assert name in draft.workspace.run(f"run(['{os.path.basename(name)}']).").errors[0].hint
