"""A command that names its hosts reaches those, and nothing else."""

import base64
import os
import socket
import sys
import threading

import pytest
from support.commands import Shop
from support.sites import needs, serving, stand_in_resolver
from support.waiting import wait_until

from planlog._adapters.sandbox.hosts import Destination, Hosts, Refused
from planlog._adapters.sandbox.proxy import Proxy

pytestmark = needs("curl")


@pytest.fixture(autouse=True)
def names(monkeypatch):
    return stand_in_resolver(monkeypatch)


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path / "work")


@pytest.fixture
def served(tmp_path):
    files = Shop(tmp_path / "served")
    files.put("hello", "hello")
    return files


@pytest.fixture
def near(served):
    with serving(served.root) as server:
        yield server


@pytest.fixture
def far(served):
    with serving(served.root) as server:
        yield server


def test_named_hosts_and_no_others(shop, near, far):
    script = f"curl -s {near.host}/hello; curl -fs --noproxy '*' {far.host}/hello || curl -fs {far.host}/hello"
    outcome = shop.sh(script, network=[near.host], timeout=9)
    assert outcome.result["stdout"] == "hello" and far.seen == []
    assert {each["host"]: each["allowed"] for each in outcome.result["hosts"]} == {near.host: True, far.host: False}
    assert f"network({sorted([near.host, far.host])}), timeout(9)]))" in outcome.problem.hint
    wait_until(lambda: not any(thread.name == "planlog-proxy" for thread in threading.enumerate()))


def test_each_request_is_judged_by_its_address_and_never_by_a_header(shop, near, far):
    script = f"curl -s -H 'Host: {far.host}' {near.host}/hello --next -s -H 'Host: {near.host}' {far.host}/hello"
    assert shop.sh(script, network=[near.host]).result["stdout"].startswith("helloplanlog: ")
    assert [headers["Host"] for _, headers in near.seen] == [near.host] and far.seen == []


def test_large_bodies_pass_both_ways(shop, near):
    (shop.root / "sent").write_bytes(os.urandom(3_000_000))
    script = f"for way in '' -p; do curl -fsS $way --data-binary @sent {near.host}/ | cmp - sent || exit; done"
    assert shop.sh(script, network=[near.host]).status == "observed"


def test_a_command_reaches_its_own_servers(shop):
    code = """if True:
        import http.server, threading, urllib.request
        server = http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
        threading.Thread(target=server.handle_request).start()
        print(urllib.request.urlopen(f"http://localhost:{server.server_port}/").status)
    """
    result = shop.run(sys.executable, "-Sc", code, network=["example.org"]).result
    assert (result["stdout"], result["hosts"]) == ("200\n", [])


def test_it_starts_as_any_other_command_does(shop):
    script = "env | grep -vi -e prox -e _OPTS= -e PLANLOG_COMMAND; grep SigIgn /proc/self/status; ls /proc/self/fd"
    options = {"env": {"LANG": "C", "LC_ALL": ""}}
    plain, proxied = (shop.sh(script, **options, network=way).result["stdout"] for way in (False, ["example.org"]))
    assert sorted(plain.splitlines()) == sorted(proxied.splitlines())
    missing = shop.run("no-such-program", network=["example.org"])
    assert missing.result["exit_code"] == 127 and "on PATH" in missing.problem.hint


def test_a_host_that_cannot_be_reached_is_named(shop):
    outcome = shop.sh("curl -fs http://gone.test/", network=["gone.test"])
    assert outcome.result["hosts"] == [{"host": "gone.test:80", "allowed": True}]
    assert "gone.test:80 cannot be reached: no such name" in outcome.problem.hint


@pytest.mark.parametrize(
    ("found", "also", "reached"),
    [
        (["10.1.2.3"], [], ["10.1.2.3"]),
        (["127.0.0.1", "192.0.2.1"], [], ["192.0.2.1"]),
        (["127.0.0.9"], ["localhost"], ["127.0.0.9"]),
        (["169.254.7.7"], ["169.254.7.7"], ["169.254.7.7"]),
        (["::1"], ["[::1]:8080"], ["::1"]),
        *(([address], [], None) for address in ("127.0.0.1", "::1", "::ffff:127.0.0.1", "0.0.0.0", "::", "fe80::1%1")),
        (["169.254.7.7"], ["localhost"], None),
        (["127.0.0.2"], ["127.0.0.1"], None),
    ],
)
def test_a_name_that_leads_to_a_local_address(names, found, also, reached):
    """A route is only worked out. Nothing connects."""
    names["mirror.test"] = found
    rule, asked = Hosts(["mirror.test", *also], {}), Destination.of("Mirror.Test.", 443)
    if reached:
        assert rule.route(asked, tunnel=True).addresses == reached
    else:
        with pytest.raises(Refused, match="local address"):
            rule.route(asked, tunnel=True)


@pytest.mark.parametrize("asked", [("a.test", 22), ("b.test", 443), ("sub.a.test", 443), ("a.test.test", 443)])
def test_a_neighbour_is_not_named(asked):
    with pytest.raises(Refused):
        Hosts(["a.test", "b.test:8443"], {}).route(Destination(*asked), tunnel=True)


@pytest.mark.parametrize(
    ("no_proxy", "proxied"),
    [("", True), ("*", False), ("x, .corp.test", False), ("mirror.corp.test:443", False), ("orp.test,", True)],
)
def test_the_machines_exemptions_hold(names, no_proxy, proxied):
    names["mirror.corp.test"] = ["10.1.2.3"]
    rule = Hosts(["mirror.corp.test"], {"HTTPS_PROXY": "proxy.test:3128", "NO_PROXY": no_proxy})
    assert rule.route(Destination("mirror.corp.test", 443), tunnel=True).proxied == proxied


def test_the_machines_own_proxy_is_used_and_its_password_is_not_shown(shop, near, far, monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://me:hu%73h@{far.host}")
    assert "hush" not in shop.sh("curl -s http://outside.test/x; env", network=["outside.test"]).result["stdout"]
    [(line, headers)] = far.seen
    assert line == "GET http://outside.test/x HTTP/1.1"
    assert headers["Proxy-Authorization"] == f"Basic {base64.b64encode(b'me:hush').decode()}"
    with socket.create_server(("127.0.0.1", 0)) as listener, Proxy([near.host], {}) as upstream:
        socket.send_fds(upstream.door, [b"."], [listener.fileno()])
        monkeypatch.setenv("https_proxy", f"127.0.0.1:{listener.getsockname()[1]}")
        assert shop.sh(f"curl -sp {near.host}/hello", network=[near.host]).result["stdout"] == "hello"
        assert upstream.traffic().allowed == {near.host: True}


@pytest.mark.parametrize("line", ["GET / HTTP/1.1", "GET ftp://a/ HTTP/1.1", "CONNECT a:x HTTP/1.1", "\x16\x03\x01"])
def test_what_is_no_request_for_a_proxy_is_turned_away(line):
    with socket.create_server(("127.0.0.1", 0)) as listener, Proxy(["a"], {}) as proxy:
        socket.send_fds(proxy.door, [b"."], [listener.fileno()])
        with socket.create_connection(listener.getsockname()) as client:
            client.sendall(f"{line}\r\nHost: a\r\n\r\n".encode())
            assert client.recv(100).startswith(b"HTTP/1.1 400")
