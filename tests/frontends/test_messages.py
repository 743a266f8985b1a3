"""Trouble with names, streams and the machine gets a message that leads somewhere."""

import re
import signal
import subprocess
import sys

import pytest
from support.project import PLANLOG

import planlog
from planlog._kb.installation import find_installation


@pytest.mark.parametrize(
    ("real", "written"),
    [
        ("shot 1\u202fPM.txt", "shot 1 PM.txt"),
        ("cafe\u0301/menu", "caf\u00e9/menu"),
        ("a/\u200bnotes", "a/notes"),
        ("it\u2019s \u2013 here", "it's - here"),
        ("notes.txt ", "notes.txt"),
        ("Src/README.md", "src/readme.md"),
        ("settings.py", "setings.py"),
    ],
)
@pytest.mark.parametrize("step", ["read({}).", "edit({}, x).", "delete({}).", "search(x, {}).", "create(c, copy({}))."])
def test_a_missing_path_gets_the_near_name_as_a_plan_can_spell_it(project, real, written, step):
    project.write(real, "x"), project.write("other")
    [misfit] = project.workspace().plan(step.format(f'"{written}"')).warnings
    meant = re.match(r"Did you mean ('.*?')\?", misfit.hint)[1]
    assert misfit.kind == "not_found" and project.workspace().plan(step.format(meant)).warnings == ()


def test_a_missing_workspace_gets_the_near_name(project):
    with pytest.raises(planlog.PlanError) as caught:
        planlog.Workspace(f"{project.root.resolve()}\u200b")
    assert f"Did you mean '{project.root.resolve()}'?" in caught.value.errors[0].hint


def test_no_name_is_suggested_from_outside_or_when_none_is_near(project):
    (project.base / "Secret").write_text("x")
    (project.root / "up").symlink_to("..")
    project.write("other")
    for path in ("../secret", "up/secret", "absent"):
        assert "Did you mean" not in str(project.workspace().plan(f"read('{path}').").to_json())


@pytest.mark.parametrize(
    ("redirection", "code", "said"), [(">&-", 0, ""), ("<&- >&- 2>&-", 0, ""), (">/dev/full", 6, "No space left")]
)
@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_closed_or_full_stream_gives_no_traceback(project, redirection, code, said):
    line = ["sh", "-c", f'"$@" runs --json {redirection}', "sh", *PLANLOG]
    done = subprocess.run(line, cwd=project.root, capture_output=True, text=True, check=False)
    assert (done.returncode, len(done.stderr.splitlines())) == (code, bool(said)) and said in done.stderr


@pytest.mark.parametrize("module", ["click", "planlog._api.operator"])
def test_ctrl_c_during_start_up_is_answered_in_words(project, module):
    code = f"""
import os, sys
sys.addaudithook(lambda event, given: event == "import" and given[0] == {module!r} and os.kill(os.getpid(), 2))
from planlog._frontends.cli import main
main()"""
    done = subprocess.run(
        [sys.executable, "-c", code, "runs"],
        cwd=project.root,
        capture_output=True,
        text=True,
        check=False,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert (done.returncode, done.stderr.splitlines()[0]) == (5, "error[interrupted]: Interrupted.")


def test_the_prolog_of_ubuntu_22_04_is_refused_with_a_way_to_a_newer_one(tmp_path, monkeypatch):
    (program := tmp_path / "swipl").write_text("#!/bin/sh\necho 'PLVERSION=\"80402\";'\n")
    program.chmod(0o755)
    monkeypatch.setenv("PLANLOG_SWIPL", str(program))
    with pytest.raises(planlog.PlanError, match=r"8\.4\.2 .* too old") as caught:
        find_installation()
    assert "Ubuntu 22.04, whose own is too old: sudo add-apt-repository" in caught.value.errors[0].hint
