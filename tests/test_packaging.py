"""What users install works away from the checkout, with nothing but the dependencies that it declares."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
LOCK = (ROOT / "requirements-dev.lock").read_text()
OFFLINE = ("--no-index", "--no-build-isolation", "--no-compile")


def call(*argv, cwd, **variables):
    inherited = {name: value for name, value in os.environ.items() if not re.match("PYTHON|GIT_|PLANLOG_LEDGER", name)}
    done = subprocess.run(
        argv, cwd=cwd, env=inherited | variables, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def source(tmp_path):
    """A repository of the working tree as it is now, committed or not."""
    copy = tmp_path / "source"
    shutil.copytree(ROOT, copy, symlinks=True, ignore=shutil.ignore_patterns(".*", "__pycache__"))
    shutil.copy(ROOT / ".gitignore", copy)
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for words in (["init"], ["add", "."], ["commit", "--message", "Snapshot"]):
        call(*git, *words, cwd=copy, GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")
    return copy


def distributions_needed_by(requirements):
    found, seen, waiting = {}, set(), [(text, "") for text in requirements]
    while waiting:
        text, extra = entry = waiting.pop()
        requirement = Requirement(text)
        if entry in seen or (requirement.marker and not requirement.marker.evaluate({"extra": extra})):
            continue
        seen.add(entry)
        distribution = found[canonicalize_name(requirement.name)] = metadata.distribution(requirement.name)
        waiting += [(more, extra) for more in distribution.requires or () for extra in ("", *requirement.extras)]
    return found.values()


def lend(requirements, folder):
    """Link installed distributions into a folder, which takes the place of downloading them."""
    folder.mkdir(exist_ok=True)
    tops = {file.parts[0]: each for each in distributions_needed_by(requirements) for file in each.files}
    for top in tops.keys() - {"..", "__pycache__"}:
        (folder / top).symlink_to(tops[top].locate_file(top))
    return folder


def new_environment(folder):
    prefix = folder / "environment"
    venv.create(prefix, symlinks=True)
    return prefix


def pip_install(prefix, *arguments, **variables):
    pip = (sys.executable, "-m", "pip", "--python", prefix / "bin/python", "--disable-pip-version-check")
    call(*pip, "install", *arguments, cwd=prefix, **variables)


def site_packages(prefix):
    return Path(sysconfig.get_path("purelib", "venv", {"base": prefix}))


def offline_environment(folder):
    prefix = new_environment(folder)
    lend(PROJECT["project"]["dependencies"], site_packages(prefix))
    return prefix


def files_under(folder):
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {path for path in paths if "__pycache__" not in path.parts}


def assert_works_without(source, prefix):
    expected = files_under(source / "src/planlog")
    expected |= {name / path for name in (Path("prolog"), Path("grammar")) for path in files_under(source / name)}
    assert files_under(site_packages(prefix) / "planlog") == expected
    shutil.rmtree(source)

    workspace = prefix.parent / "workspace"
    workspace.mkdir()
    (workspace / "app.py").write_text("RETRIES = 1\n")
    (workspace / "fix.plan").write_text("""edit(match('app.py', "1"), "3").\nindex(all).\n""")

    def planlog(*words):
        home = str(prefix.parent / "home")
        return json.loads(call(prefix / "bin/planlog", *words, "--json", cwd=workspace, PLANLOG_HOME=home))

    assert [(row["route"], row["expert"]) for row in planlog("route", "edit/2")] == [("expert_owned", "write")]
    report = planlog("plan", "fix.plan")
    assert [check["name"] for check in report["checks"]] == ["edit@app.py", "index@."]
    planlog("release", "fix.plan", "--yes")
    assert planlog("run", "fix.plan")["status"] == "completed"
    assert (workspace / "app.py").read_text() == "RETRIES = 3\n"


def test_the_wheel_built_from_the_sdist_installs_and_runs(source, tmp_path):
    # Asked for neither format, build makes the sdist and then the wheel from it.
    call(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path / "dist", source, cwd=tmp_path)
    [wheel] = (tmp_path / "dist").glob("*.whl")
    prefix = offline_environment(tmp_path)
    pip_install(prefix, *OFFLINE, wheel)
    assert_works_without(source, prefix)


def test_a_git_url_installs_and_runs(source, tmp_path):
    backend = lend(PROJECT["build-system"]["requires"], tmp_path / "backend")
    prefix = offline_environment(tmp_path)
    pip_install(prefix, *OFFLINE, f"git+{source.as_uri()}", PYTHONPATH=str(backend))
    assert_works_without(source, prefix)


@pytest.mark.slow
def test_a_git_url_installs_with_the_newest_dependencies_from_the_index(source, tmp_path):
    prefix = new_environment(tmp_path)
    pip_install(prefix, f"git+{source.as_uri()}")
    assert_works_without(source, prefix)


def pins():
    lines = (line.partition("#")[0].strip() for line in LOCK.splitlines())
    return [Requirement(line) for line in lines if line]


def test_the_lock_holds_only_pins_and_names_no_host():
    assert "://" not in LOCK
    assert {tuple(bound.operator for bound in pin.specifier) for pin in pins()} == {("==",)}


def test_the_lock_meets_every_declared_requirement():
    locked = {(canonicalize_name(pin.name), bound.version) for pin in pins() for bound in pin.specifier}
    groups = [
        PROJECT["build-system"]["requires"],
        PROJECT["project"]["dependencies"],
        *PROJECT["project"].get("optional-dependencies", {}).values(),
        *PROJECT["dependency-groups"].values(),
    ]
    for requirement in (Requirement(text) for group in groups for text in group):
        versions = [version for name, version in locked if name == canonicalize_name(requirement.name)]
        met = any(requirement.specifier.filter(versions))
        assert met or requirement.name == "planlog", f"The lock does not meet {requirement}. Run scripts/lock."
