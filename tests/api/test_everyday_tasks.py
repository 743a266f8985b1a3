"""The plans in examples/everyday, on a small project. Each that changes something takes one review."""

import os
import subprocess
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples" / "everyday"
APP = "def fetch_user(name):\n    # TODO: cache\n    return name\n\n\nfetch_user('ann')\n"
CLIENT = "import http.client as h\nc = h.HTTPConnection('127.0.0.1', 8000)\nc.request('GET', '/build.sh')\n"


@pytest.fixture
def perform(project):
    project.write("src/app.py", APP), project.write("src/web/views.py", "fetch_user('bob')  # fetch_user\n")
    project.write("client.py", CLIENT + "print(c.getresponse().read().decode(), end='')  # TODO\n")
    project.write("build.sh", "make\n").chmod(0o755)

    def results(name):
        report = project.release_and_run((EXAMPLES / f"{name}.plan").read_text())
        assert report.status == "completed", report.to_json()
        return [step.result for step in report.steps]

    return results


def test_move_a_file(project, perform):
    before = project.snapshot()
    perform("move_a_file")
    assert (project.snapshot()["scripts/build.sh"], project.exists("build.sh")) == (before["build.sh"], False)
    assert project.operator().undo().passed and project.snapshot() == before


def test_replace_every_occurrence(project, perform):
    perform("replace_every_occurrence")
    assert project.read("src/app.py") == APP.replace("fetch_user", "load_user")


def test_list_files(perform):
    listed = [[entry["path"] for entry in result["entries"]] for result in perform("list_files")]
    assert listed == [["src/app.py", "src/web"], ["client.py", "src/app.py", "src/web/views.py"]]


def test_find_uses(perform):
    [found] = perform("find_uses")
    places = [(place["span"]["file"], place["line"]) for place in found["places"]]
    assert places == [("src/app.py", 6), ("src/web/views.py", 1)]


def test_search_by_glob(perform):
    [match] = perform("search_by_glob")[0]["matches"]
    assert [*match["before"], match["text"], *match["after"]] == APP.splitlines()[:3]


def test_push_a_tag(project, perform):
    def git(*words):
        return subprocess.check_output(["git", *words], cwd=project.root, text=True)

    Path(os.environ["HOME"], ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.invalid\n")
    git("init", "-q", "--bare", "../remote"), git("init", "-q"), git("remote", "add", "origin", "../remote")
    git("add", "."), git("commit", "-qm", "Start")
    perform("push_a_tag")
    assert git("-C", "../remote", "for-each-ref", "--format=%(refname) %(objecttype)") == "refs/tags/v1.0 tag\n"


def test_server_and_client(perform):
    assert perform("server_and_client")[0]["stdout"].endswith("make\n")
