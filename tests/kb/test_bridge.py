"""Each test stands for a trap in pyswip or SWI-Prolog that the bridge keeps clear of."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import planlog
from planlog._kb.bridge import ask, ask_term

ROOT = Path(__file__).parents[2]


def python(code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code], env={**os.environ, **environment}, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


@pytest.mark.parametrize("text", ['a", halt, "', "X", "_", "~w %p \\", "\0\x1b\x7f\n", "\U0001f600\u2028", ":- halt."])
def test_text_crosses_both_ways_as_text(text):
    assert ask("evaluate", ["execute", [[text, text]], [["_", "_"]]])[2] == [
        [f"{text}@{text}", text == "_", "exact-release" if text == "_" else "release-missing"]
    ]


def test_a_variable_is_refused_rather_than_matched():
    with pytest.raises(planlog.PlanError, match="no answer"):
        ask_term("evaluate", '["execute", [["a", "b"]], [["a", Anything]]]')


def test_threads_get_their_own_answers():
    def covered(number):
        return planlog.check(f"delete(f{number}).", releases=[("delete", f"f{number // 3 * 3}")]).passed

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(covered, range(300))) == [number % 3 == 0 for number in range(300)]


def test_only_the_main_thread_gets_an_engine_of_its_own():
    code = """
import planlog, threading
check = lambda: print(planlog.check("delete(a).", releases=[("delete", "a")]).status)
for _ in range(5):
    check()
    thread = threading.Thread(target=check)
    thread.start()
    thread.join()
from pyswip import Prolog
print(next(Prolog.query("aggregate_all(count, (thread_property(T, status(_)), T \\\\== gc), N)"))["N"])
"""
    assert python(code).split() == ["covered"] * 10 + ["2"]


def test_a_wide_object_is_not_read_on_a_small_stack():
    code = """
import planlog, resource
resource.setrlimit(resource.RLIMIT_STACK, (1 << 20, 1 << 20))
planlog.parse("read(a).")
keys = ", ".join(f"k{number}: 1" for number in range(6000))
print(planlog.check("tool(t, x, _{" + keys + "}).", capabilities=["tool(t)"]).status)
"""
    assert python(code) == "held"


@pytest.mark.parametrize("flag", ["double_quotes, codes", "double_quotes, atom", "character_escapes, false"])
def test_a_hosts_own_syntax_changes_no_verdict(flag):
    code = f"""
from pyswip import Prolog
import planlog
list(Prolog.query("set_prolog_flag({flag})"))
for path in ["a\\nb", "c", ".git/config"]:
    plan = {{"steps": [{{"id": "s", "op": "delete", "args": {{"path": path}}}}]}}
    print(planlog.check(plan, releases=[("delete", "a\\nb"), ("delete", ".git/config")]).status)
"""
    assert python(code).split() == ["covered", "held", "denied"]


def test_no_second_prolog_is_loaded_beside_a_hosts(tmp_path):
    code = f"""
from pyswip import Prolog
import planlog, shutil
from planlog._kb import bridge
found = bridge.find_installation()
bridge.find_installation = lambda: found._replace(library=shutil.copy(found.library, {str(tmp_path)!r}))
print(planlog.check("delete(a).").status, {str(tmp_path)!r} in open("/proc/self/maps").read())
"""
    assert python(code) == "held False"


def test_a_host_may_have_a_query_of_its_own_open():
    code = """
from pyswip import Prolog
import planlog
for found in Prolog.query("member(X, [a, b, c])"):
    print(found["X"], planlog.check(f"delete({found['X']}).", releases=[("delete", "b")]).status)
"""
    assert python(code).splitlines() == ["a held", "b covered", "c held"]


def test_a_signal_handler_may_ask_while_the_main_thread_is_being_answered():
    code = """
import ctypes, faulthandler, planlog, signal
faulthandler.dump_traceback_later(60, exit=True)
plan, read = planlog.parse("delete(a)."), ctypes.string_at
planlog.check(plan)
signal.signal(signal.SIGUSR1, lambda *_: print(planlog.check("delete(b).", releases=[("delete", "b")]).status))
def interrupted(*arguments):
    ctypes.string_at = read
    signal.raise_signal(signal.SIGUSR1)
    return read(*arguments)
ctypes.string_at = interrupted
print(planlog.check(plan).status)
"""
    assert python(code).split() == ["covered", "held"]


def test_a_forked_child_gets_answers_on_every_thread():
    code = """
import os, planlog
from concurrent.futures import ThreadPoolExecutor
check = lambda: print(planlog.check("delete(a).").status, flush=True)
check(), check()
if child := os.fork():
    assert os.waitpid(child, 0)[1] == 0
check(), check(), ThreadPoolExecutor().submit(check).result()
"""
    assert python(code, PYTHONWARNINGS="ignore").split() == ["held"] * 8


def test_the_users_prolog_settings_and_locale_do_not_count(tmp_path):
    settings = tmp_path / "caf\u00e9's" / "swi-prolog"
    (settings / "lib").mkdir(parents=True)
    for name in ("init.pl", "lib/lists.pl"):
        (settings / name).write_text(":- halt(7).\n")
    code = "import sys, planlog; usual = sys.exit; print(planlog.check('delete(a).').status, sys.exit is usual)"
    assert python(code, XDG_CONFIG_HOME=str(settings.parent), LC_ALL="C") == "held True"


@pytest.mark.parametrize("module", ["authority/paths", "language/arguments"], ids=["at the start", "when needed"])
def test_a_knowledge_base_with_a_syntax_error_answers_nothing(tmp_path, module):
    copy = tmp_path / "it's here" / "planlog"
    shutil.copytree(ROOT / "src/planlog", copy, ignore=shutil.ignore_patterns("__pycache__"))
    for folder in ("prolog", "grammar"):
        shutil.copytree(ROOT / folder, copy / folder)
    code = "import planlog; print(planlog.check('tool(t, a, []).', releases=[('t', 'a')]).status)"
    assert python(code, PYTHONPATH=str(copy.parent)) == "covered"
    with (copy / f"prolog/planlog/{module}.pl").open("a") as source:
        source.write("fault(write, oops.\n")
    done = subprocess.run([sys.executable, "-c", code], cwd=copy.parent, capture_output=True, text=True)
    assert done.stdout == "unavailable\n"


@given(*[st.lists(st.text(st.sampled_from('a \n\r\0"\u00e9\U0001f600'), min_size=1, max_size=3), max_size=4)] * 2)
def test_pairs_mean_the_same_whether_they_cross_as_lines_or_as_a_term(wanted, released):
    names = [name.replace("\0", "") or "a" for name in wanted] or ["a"]
    steps = [{"id": f"s{at}", "op": "tool", "args": {"name": "t", "target": name}} for at, name in enumerate(names)]
    releases = [("t", name) for name in (*released, *names[1::2])] + [("", "")]
    report = planlog.check({"steps": steps}, releases=releases)
    assert [check.passed for check in report.checks] == [("t", name) in releases for name in names]
