"""Running a command: its result, its output, and its end."""

import json
import os
import signal
import subprocess
import sys
import tracemalloc
from pathlib import Path

import psutil
import pytest
from support.commands import Listener, Shop
from support.waiting import wait_until

from planlog._core.problems import PlanError

either_way = pytest.mark.parametrize("unconfined", [False, True], ids=["confined", "unconfined"])

# Children that leave the process group, their parent and the environment behind.
SCATTER = "(setsid sleep 60 &); env -i sleep 60 & (trap '' TERM; echo up > started; exec sleep 60) &"


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path / "work")


def working_in(shop):
    return [process for process in psutil.process_iter(["cwd"]) if process.info["cwd"] == shop.roots.root]


@either_way
def test_the_result_and_the_live_output_agree(shop, unconfined):
    watch = Listener()
    outcome = shop.sh("cat; echo out; echo err >&2", watch=watch, unconfined=unconfined)
    result = {"exit_code": 0, "stdout": "out\n", "stderr": "err\n", "truncated": False, "confined": not unconfined}
    assert (outcome.status, outcome.problem) == ("observed", None) and result.items() <= outcome.result.items()
    assert watch.heard == {"stdout": b"out\n", "stderr": b"err\n"}
    assert shop.names() == []


@either_way
def test_words_and_options_arrive_as_written(shop, unconfined):
    shop.put("sub/show", '#!/bin/sh\nprintf "%s|" "$PWD" "$GREETING" "$@"', 0o755)
    options = {"cwd": "sub", "env": {"GREETING": "a b\n"}, "unconfined": unconfined}
    outcome = shop.run("./show", "$HOME", "*", "", "--bind", "é", **options)
    assert outcome.result["stdout"] == f"{shop.root}/sub|a b\n|$HOME|*||--bind|é|"


@either_way
@pytest.mark.parametrize(
    ("argv", "code", "words"),
    [
        (["false"], 1, "exited with code 1"),
        (["sh", "-c", "kill -9 $$"], 137, "SIGKILL"),
        (["no-such-program"], 127, "on PATH"),
        (["--version"], 127, "could not be started"),
        (["ls -l"], 127, "never a shell string"),
        (["lint"], 127, "Did you mean '.venv/bin/lint'?"),
        (["./plain"], 126, "Make it executable"),
        (["true", "x" * 200_000], 126, "shorter arguments"),
    ],
    ids=range(8),
)
def test_a_failure_says_why(shop, unconfined, argv, code, words):
    shop.put("plain"), shop.put(".venv/bin/lint", mode=0o755)
    status, result, problem = shop.run(*argv, unconfined=unconfined)
    assert (status, result["exit_code"], problem.kind) == ("failed", code, "command_failed")
    assert words in problem.message + problem.hint


def test_a_flood_keeps_both_ends_in_bounded_memory(shop):
    shop.run("true")
    tracemalloc.start()
    result = shop.sh("echo first; head -c 200000000 /dev/zero; echo last").result
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result["truncated"] and result["stdout"].startswith("first\n") and result["stdout"].endswith("last\n")
    assert peak < 20_000_000


def test_binary_output_fits_in_a_report(shop):
    result = shop.sh("head -c 700000 /dev/urandom; head -c 3000000 /dev/urandom >&2").result
    assert result["truncated"] and len(json.dumps(result)) < 2_000_000


def test_long_output_below_the_limit_is_whole(shop):
    result = shop.run("seq", "100000").result
    assert not result["truncated"] and result["stdout"].split() == [str(n) for n in range(1, 100_001)]


@either_way
def test_children_end_with_the_command(shop, unconfined):
    outcome = shop.sh(f"{SCATTER} yes & until [ -s started ]; do sleep .01; done", unconfined=unconfined)
    assert outcome.status == "observed" and working_in(shop) == []


@either_way
@pytest.mark.parametrize(("network", "status"), [(False, "failed"), (True, "indeterminate")])
def test_a_timeout_ends_the_whole_tree(shop, unconfined, network, status):
    outcome = shop.sh(
        "(setsid sleep 60 &); exec >&- 2>&-; sleep 60", timeout=0.2, network=network, unconfined=unconfined
    )
    assert (outcome.status, outcome.problem.kind, working_in(shop)) == (status, "timeout", [])


@either_way
def test_a_cancelled_command_may_tidy_up_first(shop, unconfined):
    watch = Listener((shop.root / "started").exists)
    outcome = shop.sh(f"trap 'echo tidied; exit' TERM; {SCATTER} wait", watch=watch, unconfined=unconfined)
    assert (outcome.status, outcome.problem.kind, outcome.result["stdout"]) == ("failed", "interrupted", "tidied\n")
    assert working_in(shop) == []


def test_cancelling_while_the_sandbox_starts_leaves_nothing(shop):
    admitted = Path(shop.roots.home, "commands/early.json").exists
    for _ in range(5):
        outcome = shop.run("sleep", "60", watch=Listener(admitted), network=True, attempt="early")
        assert (outcome.status, outcome.problem.kind, working_in(shop)) == ("indeterminate", "interrupted", [])


@either_way
def test_ctrl_c_ends_the_tree_before_it_propagates(shop, unconfined):
    def press():
        if (shop.root / "started").exists():
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        shop.sh("(setsid sleep 60 &); touch started; sleep 60", watch=Listener(press), unconfined=unconfined)
    assert working_in(shop) == []


def crash(shop, script, unconfined):
    """Start the command under another planlog, and kill that one."""
    code = "import pathlib, sys; from support.commands import Shop; _, root, script, way = sys.argv\n"
    code += "Shop(pathlib.Path(root)).sh(script, attempt='lost', unconfined=way == 'True')"
    argv = [sys.executable, "-c", code, shop.root, script, str(unconfined)]
    with subprocess.Popen(argv, cwd=Path(__file__).parents[1]) as planlog:
        try:
            wait_until((shop.root / "started").exists)
            assert shop.adapter.alive("lost")
        finally:
            planlog.kill()


def test_a_confined_command_dies_with_planlog_and_the_next_one_tidies_up(shop):
    shop.with_repository()
    (shop.root / ".git/hooks").rename(shop.root / "samples")
    crash(shop, "touch started; sleep 60", unconfined=False)
    wait_until(lambda: not shop.adapter.alive("lost") and not working_in(shop))
    assert (shop.root / ".git/hooks").exists()
    shop.run("true")
    assert not (shop.root / ".git/hooks").exists()


@pytest.mark.parametrize(
    "script",
    ["setsid sh -c 'echo $$ > pid; mv pid started; exec sleep 60' & wait", "echo $$ > pid; exec env -i /bin/sh stay"],
)
def test_an_unconfined_command_is_known_to_outlive_planlog(shop, script):
    shop.put("stay", "sleep .1; mv pid started; exec sleep 60")
    crash(shop, script, unconfined=True)
    try:
        assert shop.adapter.alive("lost") and not shop.adapter.alive("another")
    finally:
        os.kill(int((shop.root / "started").read_text()), signal.SIGKILL)
    wait_until(lambda: not shop.adapter.alive("lost"))


def test_a_reused_process_id_is_not_the_command(shop):
    record = Path(shop.roots.home, "commands/old.json")
    record.parent.mkdir(parents=True)
    record.write_text(json.dumps({"mark": "m", "leader": [os.getpid(), psutil.Process().create_time() - 60]}))
    assert not shop.adapter.alive("old")


@either_way
def test_secrets_do_not_pass(shop, monkeypatch, unconfined):
    names = "PLANLOG_MODEL_KEY PLANLOG_LEDGER GH_TOKEN AWS_SECRET_ACCESS_KEY PGPASSWORD MYSQL_PWD npm_config__auth"
    secret = dict.fromkeys(names.split(), "hush") | {"DATABASE_URL": "postgresql://me:hush@db/x"}
    plain = "VIRTUAL_ENV GIT_AUTHOR_NAME TOKENIZERS_PARALLELISM KEYBOARD PYTHONPATH GIT_CONFIG_KEY_0"
    for name, value in (secret | dict.fromkeys(plain.split(), "plain") | {"GIT_CONFIG_COUNT": "1"}).items():
        monkeypatch.setenv(name, value)
    lines = shop.run("env", unconfined=unconfined).result["stdout"].splitlines()
    assert not any("hush" in line for line in lines)
    assert {f"PATH={os.environ['PATH']}", *(f"{name}=plain" for name in plain.split())} <= set(lines)
    assert "GH_TOKEN looks like a secret" in shop.sh(": ${GH_TOKEN?}", unconfined=unconfined).problem.hint


@pytest.mark.parametrize("env", [{"A": "a\0b"}, {"A=B": "c"}, {"": "c"}, {"A": "\ud800"}], ids=range(4))
def test_text_that_no_program_can_be_given_is_refused(shop, env):
    assert shop.preview("true", env=env).misfit.kind == "invalid_args"
    with pytest.raises(PlanError, match="invalid_args"):
        shop.run("true", env=env)


def test_a_home_that_cannot_be_written_starts_nothing(tmp_path):
    (tmp_path / "file").touch()
    shop = Shop(tmp_path / "work", home=tmp_path / "file/home")
    with pytest.raises(PlanError, match="setup"):
        shop.run("touch", "made")
    assert shop.names() == []
