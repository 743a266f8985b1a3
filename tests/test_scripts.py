"""The scripts, in a scratch checkout whose PATH holds stand-ins for whatever would install something."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
SWIPL = shutil.which(os.environ.get("PLANLOG_SWIPL", "swipl"))
BASICS = ("bash", "cat", "cksum", "dirname", "env", "git", "ln", "mkdir", "rm", "tee")
PASSING_UNIT = ":- begin_tests(unit).\ntest(passes) :- true.\n{}\n:- end_tests(unit).\n"


class Machine:
    """Has everything, until a test takes it away. Each stand-in logs how it was called."""

    def __init__(self, folder):
        self.checkout, self.bin, self.log = folder / "a checkout", folder / "bin", folder / "log"
        shutil.copytree(ROOT / "scripts", self.checkout / "scripts")
        for name in ("pyproject.toml", "requirements-dev.lock"):
            shutil.copy(ROOT / name, self.checkout)
        self.bin.mkdir()
        for name in BASICS:
            (self.bin / name).symlink_to(shutil.which(name))
        (self.bin / "swipl").symlink_to(SWIPL)
        self.stand_in("id", "echo 0")
        self.stand_in("uname", "echo Linux")
        self.stand_in("bwrap")
        self.stand_in("chromium")
        self.stand_in("temporal")
        self.stand_in("node")
        self.stand_in("npm")
        self.stand_in(self.checkout / ".tools/git/bin/git")
        for name in ("python", "planlog"):
            self.stand_in(self.checkout / ".venv/bin" / name)

    def stand_in(self, name, body=""):
        path = self.bin / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        path.write_text(f'#!/bin/sh\necho "{path.name} $*" >>"{self.log}"\n{body}\n')
        path.chmod(0o755)

    def offers_swipl(self, manager, folder):
        self.stand_in(manager, f'mkdir -p "{folder}"; ln -sf "{SWIPL}" "{folder}/swipl"')

    def lacks(self, name):
        (self.bin / name).unlink()

    def run(self, script, *arguments, **variables):
        self.log.write_text("")
        return subprocess.run(
            [self.checkout / "scripts" / script, *arguments],
            cwd=self.bin,
            env={"PATH": str(self.bin), "HOME": str(self.bin.parent), **variables},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def called(self, words):
        return [line for line in self.log.read_text().splitlines() if words in line]


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


@pytest.mark.parametrize("changed", ["pyproject.toml", "requirements-dev.lock"])
def test_setup_is_silent_until_a_dependency_file_changes(machine, changed):
    machine.run("setup")
    again = machine.run("setup")
    assert (again.returncode, again.stdout, machine.called("pip install")) == (0, "", [])
    with (machine.checkout / changed).open("a") as file:
        file.write("# changed\n")
    assert "Installing" in machine.run("setup").stdout
    assert machine.called("--editable")


def test_a_failed_install_is_tried_again(machine):
    machine.stand_in(machine.checkout / ".venv/bin/python", 'test "$2" != pip')
    assert [machine.run("setup").returncode for _ in range(2)] == [1, 1]


def test_the_development_packages_wait_until_they_are_needed(machine):
    machine.run("setup", "--no-dev")
    assert machine.called("--editable") and not machine.called("--requirement")
    machine.run("setup")
    assert machine.called("--requirement")
    assert machine.run("setup", "--no-dev").stdout == ""


@pytest.mark.parametrize("user", [0, 1000])
def test_apt_comes_first_and_takes_sudo_only_when_needed(machine, user):
    machine.lacks("swipl")
    machine.stand_in("id", f"echo {user}")
    machine.stand_in("sudo", '"$@"')
    machine.offers_swipl("apt-get", machine.bin)
    machine.stand_in("brew")
    done = machine.run("setup")
    assert done.returncode == 0
    assert done.stdout.startswith("setup: SWI-Prolog 9.0.4+ is missing.")
    assert machine.called("swi-prolog-nox (>= 9.0.4)") and not machine.called("brew ")
    assert bool(machine.called("sudo ")) == (user != 0)


def test_conda_forge_is_the_last_resort_and_is_linked_into_the_venv(machine):
    machine.stand_in("swipl", "exit 1")
    machine.stand_in("apt-get", "exit 100")
    machine.stand_in("brew")
    machine.offers_swipl("micromamba", machine.checkout / ".tools/conda/bin")
    assert machine.run("setup").returncode == 0
    assert [line.split()[0] for line in machine.called("swi-prolog")] == ["apt-get", "brew", "micromamba"]
    assert machine.called("--override-channels --channel conda-forge")
    assert (machine.checkout / ".venv/bin/swipl").samefile(SWIPL)


def test_only_the_chosen_installers_are_used(machine):
    machine.lacks("swipl")
    machine.offers_swipl("apt-get", machine.bin)
    done = machine.run("setup", PLANLOG_INSTALLERS="conda")
    assert (done.returncode, machine.called("apt-get")) == (1, [])
    assert "SWI-Prolog 9.0.4+ is missing and could not be installed." in done.stdout


def test_setup_goes_on_without_a_sandbox(machine):
    machine.lacks("bwrap")
    done = machine.run("setup")
    assert done.returncode == 0
    assert "bubblewrap is missing" in done.stdout


@pytest.mark.parametrize(
    ("clause", "status"),
    [("", 0), ("test(fails) :- fail.", 1), ("test(broken) :- (.", 1), ("test(singleton) :- var(Lonely).", 1)],
)
def test_a_prolog_fault_fails_the_run_and_pytest_still_gets_its_arguments(machine, clause, status):
    (machine.checkout / "tests/prolog").mkdir(parents=True)
    (machine.checkout / "tests/prolog/test_unit.plt").write_text(PASSING_UNIT.format(clause))
    assert machine.run("test", "-k", "word").returncode == status
    assert machine.called("--numprocesses auto -k word")


def test_finding_no_prolog_test_is_a_failure(machine):
    done = machine.run("test")
    assert done.returncode == 1
    assert "no Prolog test" in done.stdout
