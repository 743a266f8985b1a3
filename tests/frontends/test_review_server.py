"""The review command and its server, without a browser."""

import json
import re
import signal
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

import pytest
from support.browsing import actions_of, served
from support.waiting import wait_until

from planlog._frontends.cli.app import run as planlog


class Client:
    def __init__(self, url):
        self.address = urlsplit(url)
        self.origin = f"http://{self.address.netloc}"

    def send(self, path, form=None, query=None, **headers):
        connection = HTTPConnection(self.address.hostname, self.address.port, timeout=60)
        target = path if "?" in path else f"{path}?{self.address.query if query is None else query}"
        connection.request("GET" if form is None else "POST", target, form and urlencode(form), headers)
        answer = connection.getresponse()
        answer.text = answer.read().decode()
        connection.close()
        return answer

    def form(self):
        page = self.send("/").text
        return list(dict.fromkeys(re.findall(r'name="(seal|step)" value="([^"]+)"', page)))

    def act(self, path, form):
        """The text of the page that follows."""
        return self.send(self.send(path, form, Origin=self.origin).headers["Location"]).text


@pytest.fixture
def client(project):
    project.write("a.txt", "a\n")
    with served(actions_of(project, project.save("delete('a.txt')."))) as url:
        yield Client(url)


def test_every_address_needs_the_token(client):
    paths = ("/", "/plan", "/inbox", "/inbox/seal", "/runs/x", "/runs/x/progress", "/runs/x/receipts", "/other")
    wrong = ("", "token=", "token=%C3%A9%FF", client.address.query + "x")
    assert {client.send(path, query=query).status for path in paths for query in wrong} == {403}
    assert (client.address.hostname, client.send("/").status, client.send("/other").status) == ("127.0.0.1", 200, 404)


def test_only_the_page_itself_can_release(project, client):
    form, port = client.form(), client.address.port
    strangers = [
        {},
        {"Origin": "null"},
        {"Origin": f"http://127.0.0.1:{port + 1}"},
        {"Origin": f"http://other.test:{port}", "Host": f"other.test:{port}"},
        {"Origin": client.origin, "query": ""},
    ]
    assert {client.send("/plan/release", form, **headers).status for headers in strangers} == {403}
    assert client.send("/", Host="other.test").status == 403
    assert client.send("/plan/release").status == 405
    assert project.operator().releases() == []
    assert "Released 1 effect" in client.act("/plan/release", form)


def test_every_answer_forbids_foreign_content_and_frames(client):
    for answer in (client.send("/"), client.send("/other"), client.send("/", query="")):
        policy = answer.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
        assert answer.headers["Cache-Control"] == "no-store"


def test_a_bad_or_repeated_form_releases_no_more(project, client):
    form = client.form()
    assert "not a length of time" in client.act("/plan/release", [*form, ("ttl", "soon")])
    assert "Nothing was released" in client.act("/plan/release", [(k, v) for k, v in form if k != "seal"])
    assert "Nothing was released" in client.act("/plan/release", [(k, v) for k, v in form if k != "step"])
    assert "There is no run nope" in client.act("/runs/nope/undo", form)
    assert project.operator().releases() == []
    for _ in range(2):
        client.act("/plan/release", form)
    assert len(project.operator().releases()) == 1


def test_a_run_that_is_asked_for_without_a_release_is_held(project, client):
    assert "Nothing was run" in client.act("/plan/run", client.form())
    assert project.exists("a.txt")


def test_a_plan_with_a_late_target_runs_as_far_as_that_step(project):
    project.write("a.txt")
    plan = "said = run([printf, 'a.txt']).\ndelete(expr(field(input(said), stdout)))."
    actions = actions_of(project, project.save(plan))
    with served(actions) as url:
        client = Client(url)
        assert "will hold where a target is not known yet" in client.act("/plan/release", client.form())
        client.act("/plan/run", client.form())
        wait_until(lambda: not actions.job.going)
    assert project.operator().status().needed == [("delete", "a.txt")]


def test_the_command_prints_its_address_and_stops_a_run_in_good_order(project):
    plan = project.save("run([sh, '-c', 'touch started; sleep 600']).")
    vouched = project.save([{"effect": "run", "target": "sh -c 'touch started; sleep 600'"}], ".json")
    with project.start("review", plan, "--releases", vouched) as server:
        try:
            client = Client(json.loads(server.stdout.readline())["url"])
            assert "The host vouches for it." in client.send("/").text
            client.act("/plan/run", client.form())
            wait_until(lambda: project.exists("started"))
        finally:
            server.send_signal(signal.SIGINT)
        assert (server.wait(60), server.stdout.read()) == (0, "")
    assert project.operator().status().status == "interrupted"


@pytest.mark.parametrize(
    ("plan", "code", "shown"),
    [("create(b, hi).", 0, "release-missing"), ("delete('../x').", 4, "outside_workspace"), ("delete(", 2, None)],
)
def test_html_writes_the_page_and_nothing_else(project, plan, code, shown):
    out = project.base / "out.html"
    assert planlog(["review", project.save(plan), "--html", str(out), "--workspace", str(project.root)]) == code
    assert shown in out.read_text() if shown else not out.exists()
    assert (project.snapshot(), project.home.exists()) == ({}, False)


def test_a_bad_call_gets_one_error(project, client, capsys, monkeypatch):
    plan = project.save("delete('a.txt').")

    def kind(*arguments):
        assert planlog(["review", *arguments, "--workspace", str(project.root), "--json"]) in (2, 6)
        [error] = json.loads(capsys.readouterr().out)["errors"]
        return error["kind"]

    assert kind(plan, "--html", plan) == kind(plan, "--html", str(project.root)) == "invalid_args"
    assert kind("--run") == kind("--run", "nope") == kind("nope.plan") == "not_found"
    assert kind("--port", str(client.address.port)) == "setup"
    monkeypatch.setattr("planlog._api.health.find_spec", lambda name: None)
    assert kind(plan) == "setup"
